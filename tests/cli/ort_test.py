"""ONNX Runtime's own format, against the runtime that writes and runs it."""

import oracle
from harness import REFERENCE, SAMPLES, Case, main, needs_reference
from oracle import np
from ort_files import small_model

SHARED = REFERENCE / "formats/ort"
LAYERS = """g (float[1, 3, 8, 8] x, bool c) => (float[1, 4, 6, 6] y) {
    features = Conv(x, w)
    active = Relu(features)
    y = If(c) <then_branch = a () => (float[1, 4, 6, 6] p) { p = Elu <alpha = 0.1> (active) },
               else_branch = b () => (float[1, 4, 6, 6] q) { q = Conv <pads = [1, 1, 1, 1]> (active, inner) }>
}"""


class Ort(Case):
    def written_by_runtime(self, source, level):
        options = oracle.onnxruntime.SessionOptions()
        options.graph_optimization_level = getattr(oracle.onnxruntime.GraphOptimizationLevel, level)
        options.log_severity_level = 3
        options.optimized_model_filepath = str(self.folder / "model.ort")
        oracle.onnxruntime.InferenceSession(str(source), options)
        return self.folder / "model.ort"

    def assert_saved_alike(self, path, inputs, *command):
        out = self.folder / "out.onnx"
        self.call(*(command or ["convert"]), path, "-o", out)
        oracle.check_model(out)
        oracle.assert_close(oracle.run(out, inputs), oracle.run(path, inputs))

    def small(self, content):
        (self.folder / "small.bin").write_bytes(content)
        return self.folder / "small.bin"

    @oracle.needs_runtime
    def test_what_the_runtime_writes_answers_the_same_once_saved(self):
        random = np.random.default_rng(0)
        weights = {"w": random.random((4, 3, 3, 3), np.float32), "inner": random.random((4, 4, 3, 3), np.float32)}
        for source in [oracle.parsed(self.folder / "a.onnx", LAYERS, weights=weights), SAMPLES / "branches.onnx"]:
            for level in ["ORT_DISABLE_ALL", "ORT_ENABLE_EXTENDED"]:
                path, inputs = self.written_by_runtime(source, level), oracle.random_inputs(source)
                self.call("check", path)
                self.assert_saved_alike(path, inputs)
                self.assert_saved_alike(path, inputs, "simplify")
                self.assert_saved_alike(path, inputs, "convert", "--sidecar")

    def test_nodes_are_sorted_and_a_cut_keeps_its_weights(self):
        path, out = self.small(small_model()), self.folder / "out.onnx"
        self.assertEqual(self.json("info", path)["format"], "ort")
        self.call("check", path)
        self.call("extract", path, "--to", "product", "-o", out)
        self.assertEqual(oracle.run(out, {"x": np.float32([[0, 1]])})["product"].tolist(), [list(range(40, 80))])

    @oracle.needs_runtime
    def test_the_runtime_can_be_its_engine(self):
        self.call("run", self.small(small_model()), "--random", "--engine", "onnxruntime")

    def test_a_newer_version_is_a_warning(self):
        self.assertIn("version 7 is newer", self.call("check", self.small(small_model("7"))).stdout)

    def test_a_cut_off_file_shows_the_rest_and_names_the_place(self):
        path = self.small(small_model()[:-40])
        self.call("find", path, "op:MatMul")
        self.assertRegex(self.call("check", path, code=1).stdout, r"byte [\d,]+.*truncated")
        self.call("convert", path, "-o", self.folder / "out.onnx", code=2)

    @needs_reference(SHARED)
    def test_a_real_file_keeps_its_nodes_when_its_first_names_are_cut_off(self):
        whole = self.json("cost", SHARED / "mnist.ort")
        path = self.small((SHARED / "mnist.ort").read_bytes()[:10_000])
        self.assertEqual(self.json("info", path)["ops"], self.json("info", SHARED / "mnist.ort")["ops"])
        self.assertEqual(self.json("cost", path)["macs"], whole["macs"])
        self.assertIn("at byte 10,000", self.call("check", path, code=1).stdout)

    @needs_reference(SHARED)
    @oracle.needs_runtime
    def test_real_files_answer_the_same_once_saved(self):
        noise = np.random.default_rng(0).normal
        self.assertEqual(self.json("info", SHARED / "mnist.ort")["parameters"], 5996)
        self.assert_saved_alike(SHARED / "mnist.ort", {"Input3": noise(size=(1, 1, 28, 28)).astype(np.float32)})
        state = np.zeros((2, 1, 64), np.float32)
        for rate in [8000, 16000]:
            inputs = {"input": noise(size=(1, 512)).astype(np.float32), "sr": np.array(rate), "h": state, "c": state}
            self.assert_saved_alike(SHARED / "silero_vad.ort", inputs)


if __name__ == "__main__":
    main()
