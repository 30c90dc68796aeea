"""XLA's HLO text: its syntax, and its meanings against NumPy and ONNX Runtime."""

import hlo_files as files
from compiler_text import TextCase
from harness import REFERENCE, main, needs_reference
from oracle import np

SAMPLES = REFERENCE / "formats/hlo"


class Modules(TextCase):
    def test_fusions_tuples_and_layouts(self):
        x = self.random(2, 3)
        self.assert_computes(files.OPTIMISED, {"x": x}, [np.tanh(x).sum(1) + 1, np.tanh(x).T.ravel()])
        self.assertEqual(self.json("info", self.write(files.OPTIMISED))["ops"], {"fusion": 1, "copy": 1, "bitcast": 1})

    def test_names_of_operators_are_scopes(self):
        self.assertIn(">head<", self.export(self.write(files.OPTIMISED), "svg", "--depth", "all").read_text())

    def test_loops_branches_and_calls(self):
        x = self.random(2, 2)
        power = np.linalg.matrix_power(np.array([[1, 2], [-3, 0.5]]), 3)
        self.assert_computes(files.CONTROL, {"x": x}, [np.exp(x), -x @ power])
        self.assertEqual(self.json("cost", self.write(files.CONTROL))["macs"], 3 * 8)

    def test_a_conversion_out_of_range(self):
        """The expected values are JAX's."""
        text = """HloModule m
            ENTRY main {{
              x = f32[3] parameter(0)
              narrow = {}[3] convert(x)
              ROOT y = f32[3] convert(narrow)
            }}"""
        x = np.float32([-1000, 2.5, 1000])
        for dtype, expected in ("s8", [-128, 2, 127]), ("u8", [0, 2, 255]), ("f8e4m3fn", [np.nan, 2.5, np.nan]):
            self.assert_computes(text.format(dtype), {"x": x}, [expected], converts=dtype != "f8e4m3fn")

    def test_windows_and_slices(self):
        x, w = self.random(1, 6, 2), self.random(3, 2, 4)
        patches = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (0, 1), (0, 0)]), 3, 1)[:, ::2]
        expected = [
            np.einsum("nwck,kcf->nwf", patches, w),
            x.reshape(1, 3, 2, 2).max(2),
            x[:, [4, 5]].transpose(1, 0, 2),
            np.reshape([7, x[0, 1, 1], 7, x[0, 3, 1]], (1, 4, 1)),
        ]
        self.assert_computes(files.WINDOWS, {"x": x, "w": w}, expected)

    def test_a_product_written_as_a_convolution_counts_no_padding(self):
        text = """HloModule m
            ENTRY main {
              x = f32[2,3,1] parameter(0)
              w = f32[3,4,5] parameter(1)
              y = f32[2,4,5] convolution(x, w), window={size=4 pad=3_3 rhs_reversal=1}, dim_labels=bf0_i0o->b0f
            }"""
        x, w = self.random(2, 3, 1), self.random(3, 4, 5)
        self.assert_computes(text, {"x": x, "w": w}, [np.einsum("bi,iho->bho", x[..., 0], w)])
        self.assertEqual(self.json("cost", self.write(text))["macs"], 2 * 3 * 4 * 5)

    def product(self, x, w, result, settings):
        x_type, w_type, y_type = (f"f32{list(shape)}" for shape in (x.shape, w.shape, result.shape))
        text = f"""HloModule m
            ENTRY main {{
              x = {x_type} parameter(0)
              w = {w_type} parameter(1)
              y = {y_type} convolution(x, w), {settings}
            }}"""
        self.assert_computes(text, {"x": x, "w": w}, [result])
        return self.write(text)

    def test_the_products_of_a_tpu_are_products(self):
        """XLA's dot_as_convolution_util gives the windows for axes that are kept, summed and of the batch."""
        origin = 'metadata={op_name="jit(f)/convnext/dot_general"}'
        x, w = self.random(3, 4, 2, 5), self.random(3, 4, 5, 6)
        for window in "stride=2x3 lhs_dilate=3x4", "stride=3x4 pad=2_2x3_3 lhs_dilate=2x3 rhs_reversal=1x1":
            model = self.product(x, w, x @ w, f"window={{size=3x4 {window}}}, dim_labels=01bf_01io->01bf, {origin}")
            self.assertEqual(self.json("cost", model)["macs"], 3 * 4 * 2 * 5 * 6)
        w = self.random(1, 2, 5, 6)
        result = np.einsum("bshd,hdo->bso", x, w[0])[..., None]
        model = self.product(x, w, result, f"window={{size=1x2}}, dim_labels=b01f_01io->b0f1, {origin}")
        self.assertRegex(self.call("node", model, "y").stdout, r"Meaning +MatMul")
        self.call("find", model, "op:MatMul")

    def test_a_real_convolution_of_one_element_stays_one(self):
        x, w = self.random(2, 3, 5), self.random(1, 5, 6)
        settings = 'window={size=1}, dim_labels=b0f_0io->b0f, metadata={op_name="jit(f)/dot/conv_general_dilated"}'
        self.call("find", self.product(x, w, x @ w[0], settings), "op:Conv")

    def test_groups_of_the_batch(self):
        x, w = self.random(4, 3, 5), self.random(1, 5, 6)
        result = np.concatenate([x[:2] @ w[0, :, :3], x[2:] @ w[0, :, 3:]], -1)
        self.product(x, w, result, "window={size=1}, dim_labels=b0f_0io->b0f, batch_group_count=2")

    def test_asynchronous_operations_and_calls_of_libraries(self):
        x, w = self.random(2, 3), self.random(4, 3)
        product = 2 * x @ w.T
        self.assert_computes(files.LIBRARIES, {"x": x, "w": w}, [-x, product[:1], np.sort(product)[:, :1:-1]])
        self.assertEqual(self.json("cost", self.write(files.LIBRARIES))["macs"], 2 * 3 * 4)

    def test_a_convolution_of_cudnn(self):
        x, w = self.random(1, 4, 4, 2), self.random(3, 2, 2, 2)
        expected = np.einsum("bhiwjc,oijc->bhwo", x.reshape(1, 2, 2, 2, 2, 2), w)
        self.assert_computes(files.CUDNN, {"x": x, "w": w}, [expected])
        scaled = files.CUDNN.replace(": 1 }", ": 0.5 }")
        biased = files.CUDNN.replace("convForward", "convBiasActivationForward").replace("(x, w)", "(x, w, b)")
        for text in scaled, biased.replace("  conv =", "  b = f32[3] parameter(2)\n  conv ="):
            model = self.write(text)
            self.assertEqual(self.json("cost", model)["macs"], 12 * 8)
            self.assertIn("a bias, an", self.call("eval", model, "--random", "-o", self.folder, code=2).stderr)

    def test_collectives_have_a_cost_and_no_values(self):
        model = self.write(files.COLLECTIVES)
        self.assertIn("no problems", self.call("check", model).stdout)
        cost = self.json("cost", model)
        self.assertEqual((cost["flops"], cost["complete"]), (8 * 3, True))
        self.assertIn("across devices", self.call("eval", model, "--random", "-o", self.folder, code=2).stderr)

    def test_batch_normalisation_and_its_gradient(self):
        text = """HloModule m
            ENTRY main {
              x = f32[5,2] parameter(0)
              s = f32[2] parameter(1)
              g = f32[5,2] parameter(2)
              n = (f32[5,2], f32[2], f32[2]) batch-norm-training(x, s, s), epsilon=0.01, feature_index=1
              y = f32[5,2] get-tuple-element(n), index=0
              m = f32[2] get-tuple-element(n), index=1
              v = f32[2] get-tuple-element(n), index=2
              z = f32[5,2] batch-norm-inference(x, s, s, m, v), epsilon=0.01, feature_index=1
              d = (f32[5,2], f32[2], f32[2]) batch-norm-grad(x, s, m, v, g), epsilon=0.01, feature_index=1
              dx = f32[5,2] get-tuple-element(d), index=0
              ROOT out = (f32[5,2], f32[5,2], f32[5,2]) tuple(y, z, dx)
            }"""
        x, s, g = self.random(5, 2), self.random(2), self.random(2, 5).T.copy()

        def normal(x):
            return (x - x.mean(0)) / np.sqrt(x.var(0) + 0.01) * s + s

        steps = np.eye(10).reshape(10, 5, 2) * 1e-6
        slopes = [((normal(x + step) - normal(x - step)) * g).sum() / 2e-6 for step in steps]
        self.assert_computes(text, {"x": x, "s": s, "g": g}, [normal(x), normal(x), np.reshape(slopes, (5, 2))])

    def test_a_module_without_its_first_line(self):
        text = files.WINDOWS.replace("HloModule windows", "// A comment").replace("ENTRY ", "")
        self.assertIn("convolution", self.json("info", self.write(text))["ops"])

    def test_other_encodings_and_line_ends(self):
        plain = self.json("info", self.write(files.OPTIMISED))
        for text in (files.OPTIMISED.replace("\n", "\r\n").encode("utf-8-sig"), files.OPTIMISED.encode("utf-16")):
            self.assertEqual(self.json("info", self.write(text)), plain)

    def test_a_cut_file_shows_its_largest_computation(self):
        model = self.write(files.OPTIMISED[: files.OPTIMISED.index("ENTRY")])
        self.assertIn('largest computation is shown, "fused"', self.call("check", model, code=1).stdout)
        self.assert_survives_cuts(files.OPTIMISED)

    def test_reading_goes_on_after_a_damaged_line(self):
        model = self.write(files.WINDOWS.replace("f32[] constant(7)", "f32[x] constant(7)"))
        self.assertIn('line 17: "x" is no size', self.call("check", model, code=1).stdout)
        self.assertIn("pad", self.json("info", model)["ops"])


@needs_reference(SAMPLES)
class RealFiles(TextCase):
    def test_counts_and_meanings(self):
        for name, counts in {"bert_training": ("725", "833"), "gpt2_2layers": ("328", "372")}.items():
            with self.subTest(name):
                path = SAMPLES / f"{name}.hlo"
                properties = self.assert_mostly_understood(path)["properties"]
                self.assertEqual((properties["Instructions of the entry"], properties["Instructions"]), counts)
                self.assertIn("no problems", self.call("check", path).stdout)

    def test_a_module_that_is_cut_short(self):
        path = SAMPLES / "llama3_tpu_first_2000_lines.txt"
        self.assert_mostly_understood(path)
        self.assertEqual([node["op_type"] for node in self.json("cost", path)["left_out"]], ["custom-call"])
        self.assertIn("line 2000", self.call("check", path, code=1).stdout)


if __name__ == "__main__":
    main()
