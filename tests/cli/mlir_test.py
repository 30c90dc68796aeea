"""MLIR's text: its syntax, its weights, and the meanings of its dialects against NumPy and ONNX Runtime."""

import mlir_files as files
from compiler_text import TextCase
from harness import REFERENCE, main, needs_reference
from oracle import np

SAMPLES = REFERENCE / "formats/mlir"


def tensor(*shape):
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


def function(inputs, body, result):
    arguments = ", ".join(f"%{name}: {tensor(*array.shape)}" for name, array in inputs.items())
    return f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"


def windows(x, *sizes):
    """[n, h, w, c] to [n, h, w, c, kh, kw]"""
    return np.lib.stride_tricks.sliding_window_view(x, sizes, (1, 2))


class Reading(TextCase):
    def test_tuples_are_taken_apart(self):
        x = self.random(2)
        self.assert_computes(files.TUPLES, {"x": x}, [x - np.exp(x), np.exp(x)])

    def test_weights_in_every_form(self):
        expected = [[1.5, -np.inf], [3, -4], [5, 6], np.full((3, 4), 0.25), [True, False, True]]
        self.assert_computes(files.WEIGHTS, {}, expected, converts=False)
        # Elided and external weights count. The splat is one number.
        self.assertEqual(self.json("info", self.write(files.WEIGHTS))["parameters"], 2 + 2 + 2 + 3 + 100 + 2)

    def test_unknown_operations_keep_their_operands_and_types(self):
        model = self.write(files.UNKNOWN)
        info = self.json("info", model)
        self.assertEqual(info["ops_all"], {"my.pair": 1, "my.inner": 1, "my.odd": 1})
        self.assertEqual(info["edges"], 3)
        values = self.json("shapes", model)["values"]
        self.assertEqual(values["a"], {"dtype": "float16", "shape": [2]})
        self.assertEqual(values["b"], {"dtype": "int8", "shape": [4]})
        self.assertIn("no problems", self.call("check", model).stdout)

    def test_locations_are_scopes(self):
        lines = [
            f'%{at + 1} = math.{name} %{at} : tensor<2xf32> loc("net/{scope}/{name}"("model.py":1:2))'
            for at, (scope, name) in enumerate(
                [("encoder", "exp"), ("encoder", "sin"), ("head", "cos"), ("head", "tanh")]
            )
        ]
        model = self.write("func.func @main(%0: tensor<2xf32>) {\n" + "\n".join(lines) + "\nreturn %4 : tensor<2xf32>}")
        self.assertIn(">encoder<", self.export(model, "svg", "--depth", "all").read_text())

    def test_other_encodings_and_line_ends(self):
        plain = self.json("info", self.write(files.LOOP))
        for text in (files.LOOP.replace("\n", "\r\n").encode("utf-8-sig"), files.LOOP.encode("utf-16")):
            self.assertEqual(self.json("info", self.write(text)), plain)

    def test_bytecode_is_refused_by_name(self):
        self.assertIn("MLIR bytecode", self.call("info", self.write(b"ML\xefR\x0dMLIR"), code=None).stderr)

    def test_a_cut_file_shows_what_came_before(self):
        model = self.write(files.TORCH[: files.TORCH.index("%n =") + 30])
        self.assertEqual(self.json("info", model)["ops"], {"linear": 1, "add": 1})
        self.assertIn("line 14", self.call("check", model, code=1).stdout)
        self.assert_survives_cuts(files.LINALG)

    def test_nesting_is_limited(self):
        result = self.call("check", self.write("module {" * 100_000), code=None)
        self.assertIn("limit of 400", result.stdout + result.stderr)


class Meanings(TextCase):
    def test_a_loop_that_calls_a_function(self):
        x = self.random(3, 3)
        self.assert_computes(files.LOOP, {"x": x}, [-x @ x @ x])
        self.assertEqual(self.json("cost", self.write(files.LOOP))["macs"], 2 * 27)

    def test_branches_and_loops_that_read_from_outside(self):
        x, y = self.random(2), tensor(2)
        body = f"""%zero = arith.constant 0 : index
            %one = arith.constant 1 : index
            %three = arith.constant 3 : index
            %0 = scf.for %i = %zero to %three step %one iter_args(%sum = %x) -> ({y}) {{
              %first = arith.cmpi eq, %i, %zero : index
              %next = scf.if %first -> ({y}) {{
                %1 = arith.mulf %sum, %x : {y}
                scf.yield %1 : {y}
              }} else {{
                %1 = arith.addf %sum, %x : {y}
                scf.yield %1 : {y}
              }}
              scf.yield %next : {y}
            }}
            %which = stablehlo.constant dense<7> : tensor<i32>
            %y = "stablehlo.case"(%which) ({{ stablehlo.return %x : {y} }}, {{ stablehlo.return %0 : {y} }})
                : (tensor<i32>) -> {y}"""
        self.assert_computes(function({"x": x}, body, y), {"x": x}, [x * x + 2 * x])

    def test_the_bodies_of_linalg(self):
        x, w = self.random(3, 4), self.random(5, 4)
        sums = np.where(x > 0, np.exp(x), 0).sum(1, keepdims=True)
        self.assert_computes(files.LINALG, {"x": x, "w": w}, [x @ w.T + 1, sums, (w[:3] - sums).T])
        self.assertEqual(self.json("cost", self.write(files.LINALG))["macs"], 3 * 4 * 5)

    def test_the_raw_axes_of_a_convolution_and_the_sizes_of_iree(self):
        text = """func.func @main(%x: tensor<1x3x2xf32>, %w: tensor<4x2x1xf32>) -> tensor<1x4x3xf32> {
            %n = arith.constant 1 : index
            %m = flow.tensor.transfer %x : tensor<1x3x2xf32>{%n} to #hal.device.promise<@device>
            %y = "stablehlo.convolution"(%m, %w) {dimension_numbers = #stablehlo.conv<raw
                input_batch_dimension = 0, input_feature_dimension = 2, input_spatial_dimensions = [1],
                kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 0,
                kernel_spatial_dimensions = [2], output_batch_dimension = 0, output_feature_dimension = 1,
                output_spatial_dimensions = [2]>} : (tensor<1x3x2xf32>, tensor<4x2x1xf32>) -> tensor<1x4x3xf32>
            return %y : tensor<1x4x3xf32>
        }"""
        x, w = self.random(1, 3, 2), self.random(4, 2, 1)
        self.assert_computes(text, {"x": x, "w": w}, [np.einsum("bsi,oi->bos", x, w[..., 0])])

    def test_aten(self):
        x, w = self.random(2, 6), self.random(4, 6)
        self.assert_computes(files.TORCH, {"x": x, "w": w}, [(x @ w.T + 1).reshape(2, 2, 2).mean(-1)])

    def test_tosa(self):
        x, w, b = self.random(1, 5, 6, 2), self.random(3, 2, 3, 2), self.random(3)
        patches = windows(np.pad(x, [(0, 0), (0, 0), (1, 2), (0, 0)]), 2, 3)[:, :, ::2]
        y = np.maximum(np.einsum("nhwcij,fijc->nhwf", patches, w) + b, -1)
        self.assert_computes(files.TOSA, {"x": x, "w": w, "b": b}, [y.reshape(1, 2, 2, 2, 2, 3).mean((2, 4))])

    def test_the_transposed_convolution_of_tosa(self):
        inputs = {"x": self.random(1, 2, 2, 2), "w": self.random(3, 3, 3, 2), "b": self.random(3)}
        y = np.zeros((1, 6, 5, 3)) + inputs["b"]
        for i, j in np.ndindex(2, 2):
            y[0, 2 * i + 1 : 2 * i + 4, 2 * j : 2 * j + 3] += np.einsum(
                "c,fijc->ijf", inputs["x"][0, i, j], inputs["w"]
            )
        settings = "out_pad = array<i64: 1, 0, 0, 0>, stride = array<i64: 2, 2>"
        body = f"%y = tosa.transpose_conv2d %x, %w, %b {{{settings}}} : () -> {tensor(*y.shape)}"
        self.assert_computes(function(inputs, body, tensor(*y.shape)), inputs, [y])

    def test_the_named_operations_of_linalg(self):
        x = self.random(1, 5, 5, 2)
        patches = windows(x, 2, 2)[:, ::2, ::2]
        cases = [
            ("conv_2d_nhwc_hwcf", (2, 2, 2, 3), lambda w, z: z + np.einsum("nhwcij,ijcf->nhwf", patches, w), (3,)),
            ("depthwise_conv_2d_nhwc_hwc", (2, 2, 2), lambda w, z: z + np.einsum("nhwcij,ijc->nhwc", patches, w), (2,)),
            (
                "depthwise_conv_2d_nhwc_hwcm",
                (2, 2, 2, 3),
                lambda w, z: z + np.einsum("nhwcij,ijcm->nhwcm", patches, w),
                (2, 3),
            ),
            ("pooling_nhwc_max", (2, 2), lambda _, z: np.maximum(z, patches.max((4, 5))), (2,)),
            ("pooling_nhwc_sum", (2, 2), lambda _, z: z + patches.sum((4, 5)), (2,)),
        ]
        for name, shape, compute, channels in cases:
            with self.subTest(name):
                inputs = {"x": x, "w": self.random(*shape), "z": self.random(1, 2, 2, *channels)}
                result = tensor(1, 2, 2, *channels)
                body = f"""%y = linalg.{name} {{strides = dense<2> : vector<2xi64>}}
                    ins(%x, %w : {tensor(*x.shape)}, {tensor(*shape)}) outs(%z : {result}) -> {result}"""
                self.assert_computes(function(inputs, body, result), inputs, [compute(inputs["w"], inputs["z"])])

    def test_slices_and_pads_of_tensor(self):
        x = self.random(4, 6)
        body = """%c = arith.constant 9.0 : f32
            %one = arith.constant 1 : index
            %0 = tensor.extract_slice %x[%one, 1] [1, 3] [1, 2] : tensor<4x6xf32> to tensor<3xf32>
            %1 = tensor.pad %0 low[1] high[0] {
            ^bb0(%i: index):
              tensor.yield %c : f32
            } : tensor<3xf32> to tensor<4xf32>
            %2 = tensor.expand_shape %1 [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>
            %3 = tensor.insert_slice %2 into %x[2, 0] [2, 2] [1, 3] : tensor<2x2xf32> into tensor<4x6xf32>
            %y = tensor.collapse_shape %3 [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>"""
        y = x.copy()
        y[2:, ::3] = np.append(9, x[1, 1::2]).reshape(2, 2)
        self.assert_computes(function({"x": x}, body, tensor(24)), {"x": x}, [y.ravel()])


@needs_reference(SAMPLES)
class RealFiles(TextCase):
    def test_counts_and_meanings(self):
        counts = {"bert_linalg": 593, "resnet18_tosa": 357, "resnet34_stablehlo": 1001, "toy_llama_torch": 3800}
        for name, count in counts.items():
            with self.subTest(name):
                path = SAMPLES / f"{name}.mlir"
                self.assertEqual(self.assert_mostly_understood(path)["properties"]["Operations"], str(count))
                self.assertIn("no problems", self.call("check", path).stdout)

    def test_resnet_18_has_its_known_macs(self):
        self.assertEqual(self.json("cost", SAMPLES / "resnet18_tosa.mlir")["macs"], 1_814_073_344)


if __name__ == "__main__":
    main()
