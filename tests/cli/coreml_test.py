"""Core ML: networks, programs, packages and pipelines, against NumPy and the formulas of the specification."""

import coreml_files as files
import harness
from coreml_files import FLOAT16, FLOAT32, INT4, INT8, INT32, UINT1, UINT3, UINT8, array, floats, layer, value
from oracle import np, run

SAMPLES = harness.REFERENCE / "formats/coreml"
RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def weight(numbers):
    return {1: numbers.astype("<f4").tobytes()}


def constant(numbers):
    return value(FLOAT32, numbers.shape, numbers.ravel().tolist())


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def windows(x, size, stride=1):
    return np.lib.stride_tricks.sliding_window_view(x, (size, size), (-2, -1))[..., ::stride, ::stride, :, :]


def convolved(x, filters, before, after):
    padded = np.pad(x, [(0, 0), (0, 0), (before, after), (before, after)])
    return np.einsum("nchwij,ocij->nohw", windows(padded, filters.shape[-1]), filters)


def packed(numbers, bits):
    columns = np.unpackbits(numbers.astype(np.uint8).reshape(-1, 1), axis=1, bitorder="little")
    return np.packbits(columns[:, :bits], bitorder="little").tobytes()


def lstm(x, weights, recursions, biases):
    """Its gates are input, forget, output and cell."""
    hidden = memory = np.zeros((x.shape[1], recursions.shape[-1]))
    steps = []
    for row in x:
        i, f, o, z = (row @ w.T + hidden @ r.T + b for w, r, b in zip(weights, recursions, biases, strict=True))
        memory = sigmoid(f) * memory + sigmoid(i) * np.tanh(z)
        hidden = sigmoid(o) * np.tanh(memory)
        steps.append(hidden)
    return np.stack(steps)


class Case(harness.Case):
    def save(self, model):
        (self.folder / "model.mlmodel").write_bytes(files.message(model))
        return self.folder / "model.mlmodel"

    def expect(self, path, x, *wanted):
        np.save(self.folder / "x.npy", np.asarray(x, np.float32))
        self.call("eval", path, "--input", f"x={self.folder / 'x.npy'}", "-o", self.folder / "out")
        for at, expected in enumerate(wanted):
            result = np.load(self.folder / f"out/output_{at}.npy")
            self.assertEqual(result.shape, np.shape(expected), f"output {at}")
            np.testing.assert_allclose(result, expected, 1e-3, 1e-4, err_msg=f"output {at}")


class Networks(Case):
    def expect_layers(self, x, *cases):
        """Each case is the number of a layer, its settings and its result."""
        layers = [layer(f"y{at}", ["x"], kind, settings) for at, (kind, settings, _) in enumerate(cases)]
        path = self.save(files.network(layers, [array("x", *x.shape)], [one[1] for one in layers]))
        self.expect(path, x, *(case[2] for case in cases))

    def test_windows(self):
        x, filters, bias = normal(1, 2, 4, 4), normal(3, 2, 2, 2), normal(3)
        conv = {1: 3, 2: 2, 20: (2, 2), 90: weight(filters)}
        spread = np.einsum("nchw,ocij->nohiwj", x, filters).reshape(1, 3, 8, 8)
        edged = np.pad(x, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=-np.inf)
        self.expect_layers(
            x,
            (100, conv | {51: {}, 70: 1, 91: weight(bias)}, convolved(x, filters, 0, 1) + bias[:, None, None]),
            (100, conv | {51: {1: 1}}, convolved(x, filters, 1, 0)),
            (100, conv | {50: {1: {10: [{1: 2, 2: 1}] * 2}}}, convolved(x, filters, 2, 1)),
            (100, conv | {30: (2, 2), 50: {}, 60: 1, 90: weight(filters.swapaxes(0, 1))}, spread),
            (120, {20: (2, 2), 32: {}}, windows(edged, 3, 2).max((-2, -1))),
            (120, {1: 1, 60: 1}, x.mean((2, 3), keepdims=True)),
            (210, {1: (2, 1)}, x.repeat(2, 2)),
        )

    def test_five_axes(self):
        x = normal(2, 1, 3, 2, 4)
        last = x.transpose(0, 1, 3, 4, 2)
        self.expect_layers(
            x,
            (301, {1: 1}, last.reshape(2, 1, 24, 1, 1)),
            (300, {1: (2, 6, 2), 2: 1}, last.reshape(2, 1, 6, 2, 2).transpose(0, 1, 4, 2, 3)),
            (310, {1: (3, 1, 2, 0)}, x.swapaxes(0, 4)),
            (175, {}, np.exp(x) / np.exp(x).sum(2, keepdims=True)),
            (280, {1: 7, 3: 1}, x.max((3, 4), keepdims=True)),
            (220, {1: 7, 2: 0.5, 4: 1.0, 5: 2.0}, np.maximum(2 * x + 1, 0.5)),
            (350, {1: 1, 2: -1, 3: 1, 4: 2}, x[..., 1:-1]),
            (825, {2: 0.25}, x < 0.25),
        )

    def test_compressed_weights(self):
        x, matrix = normal(1, 3), normal(2, 3).astype(np.float16)
        levels, table = np.array([[5, 0, 7], [2, 6, 1]]), normal(8)
        bits = np.packbits(np.unpackbits(levels.astype(np.uint8).reshape(-1, 1), axis=1)[:, 5:]).tobytes()
        linear = {30: bits, 40: {1: 3, 101: {1: floats([0.5, 2]), 2: floats([-1, 3])}}}
        self.expect_layers(
            x,
            (140, {1: 3, 2: 2, 20: {2: matrix.tobytes()}}, x @ matrix.T),
            (140, {1: 3, 2: 2, 20: linear}, x @ (levels * [[0.5], [2]] + [[-1], [3]]).T),
            (140, {1: 3, 2: 2, 20: {30: bits, 40: {1: 3, 102: weight(table)}}}, x @ table[levels].T),
            (1045, {5: 3, 6: 2, 8: weight(matrix)}, x @ matrix.T),
        )

    def test_lstm(self):
        x, parts = normal(4, 2, 3), (normal(4, 5, 3), normal(4, 5, 5), normal(4, 5))
        numbered = {
            first + at: weight(part[gate])
            for first, part in zip((1, 20, 40), parts, strict=True)
            for at, gate in enumerate((0, 1, 3, 2))
        }
        settings = {1: 3, 2: 5, 10: [{40: {}}, {30: {}}, {30: {}}], 15: {10: 1, 20: 1, 30: 1}, 20: numbered}
        expected = lstm(x, parts[0], parts[1], parts[2] + [[0], [1], [0], [0]])
        self.expect_layers(x[..., None, None], (420, settings, expected[..., None, None]))

    def test_a_branch_assigns_a_blob_again(self):
        doubling = {1: [layer("twice", ["y"], 231, {1: 2.0}, ["y"])]}
        layers = [layer("y", ["x"], 230, {1: 1.0}), layer("if", ["x"], 605, {1: doubling}, [])]
        path = self.save(files.network(layers, [array("x", 1)], ["y"]))
        self.expect(path, [3], [8])
        self.expect(path, [0], [1])

    def test_a_classifier_of_images_gives_its_scores(self):
        image = {1: "x", 3: {4: {1: 2, 2: 1, 3: 30}}}
        content = {
            1: [layer("scores", ["x"], 301, {})],
            2: {1: "x", 10: {10: 0.5, 20: 1.0, 22: 3.0}},
            100: {1: list("abcdef")},
        }
        outputs = [{1: "label", 3: {3: {}}}, {1: "scores", 3: {6: {2: {}}}}]
        path = self.save(files.model(403, content, [image], outputs, {11: "label", 12: "scores"}))
        self.expect(path, np.full((1, 1, 3, 1, 2), 2), np.reshape([2, 2, 1, 1, 4, 4], (1, 1, 6, 1, 1)))

    def test_it_converts_to_onnx(self):
        path, x = self.save(files.small_network()), normal(1, 1, 3, 4, 4)
        self.call("convert", path, "-o", self.folder / "out.onnx")
        self.expect(path, x, run(self.folder / "out.onnx", {"x": x})["y"])

    def test_a_cut_off_file_shows_its_first_layers(self):
        path = self.save(files.small_network())
        path.write_bytes(path.read_bytes()[:-30])
        self.assertIn("truncated", self.call("check", path, code=1).stdout)
        self.assertIn("conv", self.call("find", path, "op:Conv", code=None).stdout)

    def test_a_weight_of_the_wrong_size_is_reported(self):
        dense = layer("y", ["x"], 140, {1: 3, 2: 2, 20: weight(normal(5))})
        path = self.save(files.network([dense], [array("x", 3)], ["y"]))
        self.assertIn("it has 5 elements", self.call("check", path, code=1).stdout)

    def test_nesting_is_limited(self):
        inner = b""
        for _ in range(70):
            inner = files.message({1: layer("if", ["x"], 605, {1: inner}, [])})
        path = self.save(files.model(500, inner, [array("x", 1)], []))
        self.assertIn("limit of 64", self.call("check", path, code=1).stdout)


class Programs(Case):
    def expect_operations(self, x, *cases):
        """Each case is a type, its operands, its settings and its result."""
        block = files.Block()
        names = [
            block.add(kind, f"y{at}", np.shape(result), operands, **settings)
            for at, (kind, operands, settings, result) in enumerate(cases)
        ]
        path = self.save(files.program(block, {"x": x.shape}, names))
        self.call("check", path)
        self.expect(path, x, *(case[3] for case in cases))

    def test_operations(self):
        x, filters, gamma, matrix = normal(1, 2, 4, 4), normal(3, 2, 2, 2), normal(2), normal(5, 4)
        own = {"x": "x"}
        normed = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * gamma[:, None, None]
        scores = np.exp(x @ x.swapaxes(2, 3) / 2)
        bounds = {"begin": (0, 1, 3, 0), "end": (1, 2, 0, 3), "stride": (1, 1, -2, 1)}
        masks = {"end_mask": (False, False, True, False), "squeeze_mask": (False, True, False, False)}
        self.expect_operations(
            x,
            ("conv", own | {"weight": constant(filters)}, {"pad_type": "same_lower"}, convolved(x, filters, 1, 0)),
            ("linear", own | {"weight": constant(matrix)}, {}, x @ matrix.T),
            ("matmul", own | {"y": "x"}, {"transpose_x": True}, x.swapaxes(2, 3) @ x),
            ("layer_norm", own | {"gamma": constant(gamma)}, {"axes": (1,)}, normed),
            ("pad", own, {"pad": (1, 2), "mode": "reflect"}, np.pad(x, [(0, 0)] * 3 + [(1, 2)], "reflect")),
            ("slice_by_index", own, bounds | masks, x[:, 1, 3::-2, :3]),
            ("reshape", own, {"shape": (-1, 0)}, x.reshape(-1, 4)),
            ("concat", {"values": ["x", "x"]}, {"axis": 1, "interleave": True}, x.repeat(2, 1)),
            (
                "scaled_dot_product_attention",
                dict.fromkeys(("query", "key", "value"), "x"),
                {},
                scores / scores.sum(3, keepdims=True) @ x,
            ),
        )

    def test_lstm(self):
        x, parts, zeros = normal(4, 2, 3), (normal(4, 5, 3), normal(4, 5, 5), normal(4, 5)), constant(np.zeros((2, 5)))
        weights = {
            name: constant(np.concatenate(part))
            for name, part in zip(("weight_ih", "weight_hh", "bias"), parts, strict=True)
        }
        operands = {"x": "x", "initial_h": zeros, "initial_c": zeros} | weights
        self.expect_operations(x, ("lstm", operands, {"output_sequence": True}, lstm(x, *parts)))

    def test_compressed_weights_are_decoded(self):
        levels, scales, tables = RANDOM.integers(0, 8, (4, 6)), normal(2, 3), normal(2, 1, 8, 1)
        mask, halves, rows = levels > 3, normal(4, 6).astype(np.float16), normal(4)
        nonzero, palette = normal(mask.sum()), normal(4)
        sparse = np.zeros((4, 6))
        sparse[mask] = nonzero
        shape = value(INT32, [2], [4, 6])
        affine = {
            "quantized_data": value(INT8, [4, 6], packed(levels, 8)),
            "zero_point": value(INT8, [], b"\2"),
            "scale": constant(rows),
            "axis": value(INT32, [], [0]),
        }
        cases = [
            ("cast", {"source_val": value(FLOAT16, [4, 6], halves.tobytes())}, halves),
            ("affine_dequantize", affine, (levels - 2) * rows[:, None]),
            (
                "blockwise_shift_scale",
                {"data": value(INT4, [4, 6], packed(levels - 4, 4)), "scale": constant(scales)},
                (levels - 4) * scales.repeat(2, 0).repeat(2, 1),
            ),
            (
                "lut_to_dense",
                {"indices": value(UINT8, [6], packed(levels, 2)), "lut": constant(palette), "shape": shape},
                palette[levels % 4],
            ),
            (
                "lut_to_dense",
                {"indices": value(UINT3, [4, 6], packed(levels, 3)), "lut": constant(tables)},
                tables.reshape(2, 8)[np.arange(4)[:, None] // 2, levels],
            ),
            (
                "sparse_to_dense",
                {"nonzero_data": constant(nonzero), "mask": value(UINT1, [4, 6], packed(mask, 1))},
                sparse,
            ),
        ]
        block = files.Block()
        for at, (kind, operands, _) in enumerate(cases):
            block.add(f"constexpr_{kind}", f"w{at}", [4, 6], operands)
            block.add("add", f"y{at}", [4, 6], {"x": "x", "y": f"w{at}"})
        path = self.save(files.program(block, {"x": [1]}, [f"y{at}" for at in range(len(cases))]))
        self.assertRegex(self.call("info", path).stdout, r"Nodes +6\n")
        self.expect(path, [0], *(case[2] for case in cases))

    def test_loops_and_conditions_run(self):
        path = self.save(files.looping_program())
        self.expect(path, [1, 1], [64, 64])
        self.expect(path, [1, 2], [-64, -128])

    def test_an_unknown_parameter_is_not_passed_over(self):
        block = files.Block()
        block.add("relu", "y", [2], {"x": "x"}, ceiling=6.0)
        self.assertIn("with this ceiling", self.call("cost", self.save(files.program(block, {"x": [2]}, ["y"]))).stdout)


class Packages(Case):
    def setUp(self):
        super().setUp()
        self.package = files.package(self.folder / "net.mlpackage", *files.small_program())
        self.weights = self.package / "Data/com.apple.CoreML/weights/weight.bin"

    def test_each_of_its_files_opens_it(self):
        x = normal(1, 3, 4, 4)
        expected = convolved(x, np.reshape(files.ramp(54), (2, 3, 3, 3)), 1, 1) @ [[4, 1], [3, 2], [2, 3], [1, 4]]
        for path in self.package, self.package / "Manifest.json", self.weights, self.weights.parents[1]:
            self.expect(path, x, expected)

    def test_a_damaged_or_missing_manifest_leaves_the_model(self):
        manifest = self.package / "Manifest.json"
        manifest.write_bytes(manifest.read_bytes()[:30])
        for path in manifest, self.package:
            self.assertRegex(self.call("check", path, code=1).stdout, "manifest is truncated.*line")
            self.call("find", path, "op:Conv")
        manifest.unlink()
        self.assertIn("manifest is missing", self.call("check", self.package, code=1).stdout)

    def test_missing_weights_leave_the_graph(self):
        self.weights.unlink()
        self.assertIn("weight.bin", self.call("check", self.package).stdout)
        self.assertRegex(self.call("cost", self.package).stdout, r"Parameters +62\b")

    def test_cut_off_weights_are_reported(self):
        self.weights.write_bytes(self.weights.read_bytes()[:200])
        self.assertIn("ends early", self.call("check", self.package, code=1).stdout)

    def test_weights_outside_the_package_are_refused(self):
        model = self.weights.parents[1] / "model.mlmodel"
        model.write_bytes(model.read_bytes().replace(b"/weights/", b"/../../a/"))
        self.assertIn("outside", self.call("check", self.package, code=1).stdout)


class Pipelines(Case):
    def test_its_models_run_in_turn(self):
        x = normal(1, 1, 3, 4, 4)
        self.expect(self.save(files.small_network()), x)
        first = np.load(self.folder / "out/output_0.npy")
        self.expect(self.save(files.small_pipeline()), x[0, 0], 3 * first.ravel())

    def test_another_kind_is_a_named_box(self):
        trees = files.model(302, {}, [array("y", 2)], [array("z", 2)])
        for model in trees, files.small_pipeline(trees):
            self.call("check", self.save(model))
            self.assertIn("treeEnsembleRegressor", self.call("info", self.save(model)).stdout)


@harness.needs_reference(SAMPLES)
class Samples(harness.Case):
    def test_counts(self):
        # 358 of the program's 471 operations are constants.
        for name, count in (
            ("basic_pitch.mlpackage", 113),
            ("pose_hourglass.mlmodel", 844),
            ("sentiment_pipeline.mlmodel", 2),
        ):
            text = self.call("info", SAMPLES / name).stdout
            self.assertRegex(text, rf"Nodes +{count}\n")
            self.assertEqual("Not counted" in self.call("cost", SAMPLES / name).stdout, count == 2)
            self.call("check", SAMPLES / name)


if __name__ == "__main__":
    harness.main()
