"""PaddlePaddle's files, and its operators against NumPy, on the evaluator and once converted on ONNX Runtime."""

import itertools

import oracle
import paddle_files as files
from harness import REFERENCE, Case, main, needs_reference
from oracle import np
from paddle_files import BIAS, DTYPES, WEIGHT, op, pir_op, pir_region, pir_type

SHARED = REFERENCE / "formats/paddle"
RANDOM = np.random.default_rng(0)
windows = np.lib.stride_tricks.sliding_window_view


def floats(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def normalized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def convolved(x, w, pads, stride=1):
    patches = windows(np.pad(x, [(0, 0), (0, 0), *pads]), w.shape[2:], (2, 3))[:, :, ::stride, ::stride]
    return np.einsum("nchwij,ocij->nohw", patches, w)


def step_of(mode, x, h, c, w, r, wb, rb):
    a, b = x @ w.T + wb, h @ r.T + rb
    if mode == "GRU":
        (ar, az, ac), (br, bz, bc) = np.split(a, 3, 1), np.split(b, 3, 1)
        z = sigmoid(az + bz)
        return z * h + (1 - z) * np.tanh(ac + sigmoid(ar + br) * bc), c
    i, f, g, o = np.split(a + b, 4, 1)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


class PaddleCase(Case):
    def write(self, name, content):
        (self.folder / name).write_bytes(content)
        return self.folder / name

    def evaluate(self, path, **inputs):
        for name, array in inputs.items():
            np.save(self.folder / f"{name}.npy", array)
        given = [f"{name}={self.folder}/{name}.npy" for name in inputs]
        outputs = self.json("eval", path, *(["--input", *given] if given else []), "-o", self.folder / "out")["outputs"]
        return [np.load(output["path"]) for output in outputs]

    def on_runtime(self, path, **inputs):
        self.call("convert", path, "-o", self.folder / "out.onnx", "--no-verify")
        oracle.check_model(self.folder / "out.onnx")
        return list(oracle.run(self.folder / "out.onnx", inputs).values())


class Files(PaddleCase):
    def assert_small(self, path):
        self.assertEqual(self.evaluate(path, x=np.float32([[1, 1]]))[0].tolist(), [[14, 26]])

    def test_either_file_and_the_folder_open_the_model(self):
        weights = self.write("m.pdiparams", BIAS + WEIGHT)
        for name, content in [("m.json", files.small_pir()), ("m.pdmodel", files.small_program_desc())]:
            for path in [self.write(name, content), weights, self.folder]:
                self.assert_small(path)
            self.assertRegex(self.call("find", self.folder / name, "op:MatMul").stdout, "/head/matmul")

    def test_an_old_folder_has_one_file_of_weights_or_one_for_each(self):
        self.write("__model__", files.small_program_desc())
        self.assert_small(self.write("__params__", BIAS + WEIGHT))
        (self.folder / "__params__").unlink()
        self.write("b", BIAS)
        self.assert_small(self.write("w", WEIGHT))
        self.assertEqual(self.on_runtime(self.folder, x=np.float32([[1, 1]]))[0].tolist(), [[14, 26]])

    def test_one_file_of_a_pair_opens_with_a_warning(self):
        for name, content in [("a.pdmodel", files.small_program_desc()), ("b.pdiparams", BIAS + WEIGHT)]:
            self.assertIn("is missing", self.call("check", self.write(name, content)).stdout)
            self.assertEqual(self.json("info", self.folder / name)["parameters"], 6)

    def test_the_weights_of_another_model_are_not_bound(self):
        path = self.write("m.pdmodel", files.small_program_desc())
        for content, fault in [
            (WEIGHT + BIAS, "in its place"),
            (BIAS + WEIGHT + BIAS, "3 tensors"),
            (BIAS + WEIGHT[:-1], "truncated"),
        ]:
            self.write("m.pdiparams", content)
            self.assertIn(fault, self.call("check", path, code=1).stdout)

    def test_a_cut_off_program_shows_its_start(self):
        for name, content, mark in [
            ("m.pdmodel", files.small_program_desc(), b"axis"),
            ("m.json", files.small_pir(), b"add_"),
        ]:
            path = self.write(name, content[: content.index(mark)])
            self.call("find", path, "op:MatMul")
            self.assertIn("truncated", self.call("check", path, code=1).stdout)

    def test_a_cut_in_the_versions_of_operators_is_reported(self):
        path = self.write("m.pdmodel", files.small_program_desc() + b"\x2a\x10\x0a")
        self.assertIn("truncated", self.call("check", path, code=1).stdout)

    def test_a_block_that_runs_itself_is_a_fault(self):
        loop = op("while", {"Condition": "c"}, {"Out": "c"}, sub_block=1)
        path = self.write("m.pdmodel", files.program_desc([], ["c"], [loop], ["c"], [[loop]]))
        self.assertIn("or of itself", self.call("check", path, code=1).stdout)

    def test_an_operand_that_a_meaning_does_not_know_is_not_passed_over(self):
        ops = [op("relu", {"X": "x", "Extra": "x"}, {"Out": "y"})]
        path = self.write("m.pdmodel", files.program_desc([files.variable("x", "float32", [2])], ["x"], ops, ["y"]))
        self.assertIn("Not understood", self.call("info", path).stdout)

    @needs_reference(SHARED)
    def test_real_files_have_their_counts_and_meanings(self):
        for name, nodes, parameters in [
            ("mtcnn_rnet.pdmodel", 23, 101203),
            ("ppocr_v3_det.pdiparams", 236, 592625),
            ("ppocr_v5_det.json", 431, 1171721),
        ]:
            info = self.json("info", SHARED / name)
            self.assertEqual((info["nodes"], info["parameters"]), (nodes, parameters))
            self.assertNotIn("Not understood", self.call("info", SHARED / name).stdout)
            self.call("check", SHARED / name)


class Operators(PaddleCase):
    """Each test makes one model, whose operands are all weights."""

    def setUp(self):
        super().setUp()
        self.weights, self.ops, self.outputs, self.expected = {}, [], [], []
        self.numbers = itertools.count(1)

    def assert_results(self, content):
        records = [
            files.record(array.dtype.name, array.shape, array.tobytes()) for _, array in sorted(self.weights.items())
        ]
        self.write("m.pdiparams", b"".join(records))
        path = self.write("m.model", content)
        self.call("check", path)
        for results in [self.evaluate(path), self.on_runtime(path)]:
            for (label, expected), result in zip(self.expected, results, strict=True):
                with self.subTest(label):
                    self.assertEqual((result.shape, result.dtype.kind), (expected.shape, expected.dtype.kind))
                    np.testing.assert_allclose(result, expected, 1e-4, 1e-5)


class ProgramDesc(Operators):
    def name_of(self, operand):
        if isinstance(operand, list):
            return [self.name_of(entry) for entry in operand]
        name = f"w{next(self.numbers)}"
        self.weights[name] = operand
        return name

    def expect(self, expected, kind, operands, **attributes):
        """`expected` is the result, or the results by slot. `operands` is X, or the operands by slot."""
        operands = operands if isinstance(operands, dict) else {"X": operands}
        results = {}
        for slot, arrays in (expected if isinstance(expected, dict) else {"Out": expected}).items():
            for array in arrays if isinstance(arrays, list) else [arrays]:
                self.outputs.append(f"v{next(self.numbers)}")
                results.setdefault(slot, []).append(self.outputs[-1])
                self.expected.append((f"{kind} {attributes}", np.asarray(array)))
        self.ops.append(
            op(kind, {slot: self.name_of(given) for slot, given in operands.items()}, results, **attributes)
        )

    def finish(self, bodies=()):
        variables = [files.variable(name, array.dtype.name, array.shape, True) for name, array in self.weights.items()]
        self.assert_results(files.program_desc(variables, [], self.ops, self.outputs, bodies))

    def test_convolutions_and_pools(self):
        x, w, last = floats(1, 2, 6, 6), floats(3, 2, 3, 3), (0, 2, 3, 1)
        both = {"Input": x, "Filter": w}
        self.expect(convolved(x, w, [(1, 1), (2, 2)]), "conv2d", both, paddings=[1, 2])
        self.expect(convolved(x, w, [(0, 1), (2, 3)]), "conv2d", both, paddings=[0, 1, 2, 3])
        self.expect(convolved(x, w, [(0, 1), (0, 1)], 2), "conv2d", both, strides=[2, 2], padding_algorithm="SAME")
        self.expect(
            convolved(x, w, [(0, 0)] * 2).transpose(last),
            "conv2d",
            {"Input": x.transpose(last), "Filter": w},
            data_format="NHWC",
            paddings=[1, 1],
            padding_algorithm="VALID",
        )
        up = floats(2, 3, 2, 2)
        spread = np.einsum("nchw,coij->nohiwj", x, up).reshape(1, 3, 12, 12)
        self.expect(spread, "conv2d_transpose", {"Input": x, "Filter": up}, strides=[2, 2])
        self.expect(
            np.pad(spread, [(0, 0), (0, 0), (0, 1), (0, 0)]),
            "conv2d_transpose",
            {"Input": x, "Filter": up},
            strides=[2, 2],
            output_size=[13, 12],
        )
        ring = windows(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=np.nan), (3, 3), (2, 3))
        window = {"ksize": [3, 3], "paddings": [1, 1]}
        self.expect(np.nanmax(ring, (4, 5)), "pool2d", x, pooling_type="max", **window)
        self.expect(np.nanmean(ring, (4, 5)), "pool2d", x, pooling_type="avg", exclusive=True, **window)
        self.expect(np.nansum(ring, (4, 5)) / 9, "pool2d", x, pooling_type="avg", exclusive=False, **window)
        self.expect(
            np.nanmax(ring, (4, 5))[..., 1::2, 1::2],
            "pool2d",
            x,
            pooling_type="max",
            ksize=[3, 3],
            strides=[2, 2],
            ceil_mode=True,
        )
        self.expect(
            x.reshape(1, 2, 2, 3, 3, 2).mean((3, 5)), "pool2d", x, pooling_type="avg", ksize=[2, 3], adaptive=True
        )
        self.expect(x.max((2, 3), keepdims=True), "pool2d", x, pooling_type="max", ksize=[2, 2], global_pooling=True)
        self.finish()

    def test_norms_resizing_and_padding(self):
        x, scale, bias, mean, var = floats(2, 4, 2, 3), floats(4), floats(4), floats(4), floats(4) ** 2
        affine = {"X": x, "Scale": scale, "Bias": bias}
        s, b, m, v = (array[:, None, None] for array in [scale, bias, mean, var])
        self.expect(
            {"Y": (x - m) / np.sqrt(v + 0.5) * s + b},
            "batch_norm",
            affine | {"Mean": mean, "Variance": var},
            epsilon=0.5,
            is_test=True,
        )
        self.expect({"Y": normalized(x, (2, 3)) * s + b}, "instance_norm", affine)
        self.expect({"Y": normalized(x.reshape(2, 2, -1), 2).reshape(x.shape) * s + b}, "group_norm", affine, groups=2)
        flat = floats(6)
        self.expect(
            {"Y": normalized(x, (2, 3)) * flat.reshape(2, 3)}, "layer_norm", {"X": x, "Scale": flat}, begin_norm_axis=2
        )
        self.expect(x * s + b, "affine_channel", affine)
        self.expect(x.repeat(2, 2).repeat(3, 3), "nearest_interp_v2", x, scale=[2.0, 3.0], align_corners=False)
        self.expect(x.repeat(2, 2).repeat(2, 3), "nearest_interp", x, scale=2.0, align_corners=False)
        row = np.float32([[[[0, 4]]]])
        self.expect(
            np.float32([[[[0, 1, 3, 4]]]]), "bilinear_interp_v2", {"X": row, "OutSize": np.int32([1, 4])}, align_mode=0
        )
        self.expect(np.float32([[[[0, 2, 4, 4]]]]), "bilinear_interp_v2", row, out_h=1, out_w=4, align_mode=1)
        self.expect(
            np.float32([[[[0, 2, 4]]]]),
            "bilinear_interp_v2",
            {"X": row, "SizeTensor": [np.int32([1]), np.int32([3])]},
            align_corners=True,
        )
        self.expect(
            np.pad(x, [(0, 0), (0, 0), (1, 0), (0, 2)], "reflect"), "pad2d", x, paddings=[1, 0, 0, 2], mode="reflect"
        )
        self.expect(
            np.pad(x[None], [(0, 0), (0, 0), (5, 6), (3, 4), (1, 2)], constant_values=7),
            "pad3d",
            x[None],
            paddings=[1, 2, 3, 4, 5, 6],
            value=7.0,
        )
        self.expect(
            x.reshape(2, 1, 2, 2, 2, 3).transpose(0, 1, 4, 2, 5, 3).reshape(2, 1, 4, 6),
            "pixel_shuffle",
            x,
            upscale_factor=2,
        )
        self.finish()

    def test_arithmetic(self):
        x, middle, w = floats(2, 3, 4) * 3, floats(3), floats(12, 5)
        self.expect(x - middle[:, None], "elementwise_sub", {"X": x, "Y": middle}, axis=1)
        self.expect(middle[:, None] / x, "elementwise_div", {"X": middle, "Y": x}, axis=1)
        self.expect(np.int64([2, 1]), "elementwise_mod", {"X": np.int64([-7, 7]), "Y": np.int64([3])})
        self.expect(x * 2 + 1, "scale", x, scale=2.0, bias=1.0, bias_after_scale=True)
        self.expect((x + 1) * 3, "scale", {"X": x, "ScaleTensor": np.float32([3])}, bias=1.0, bias_after_scale=False)
        self.expect(x @ x.transpose(0, 2, 1) / 2, "matmul", {"X": x, "Y": x}, transpose_Y=True, alpha=0.5)
        self.expect(x.reshape(2, 12) @ w, "mul", {"X": x, "Y": w})
        self.expect(
            np.maximum(x.reshape(2, 12) @ w + w[0], 0), "fc", {"Input": x, "W": w, "Bias": w[0]}, activation_type="relu"
        )
        self.expect(np.where(x > 0, x, x * middle[:, None]), "prelu", {"X": x, "Alpha": middle}, mode="channel")
        self.expect(np.where(x > 0, x, x / 4), "leaky_relu", x, alpha=0.25)
        self.expect(np.clip(x / 4 + 0.5, 0, 1), "hard_sigmoid", x, slope=0.25, offset=0.5)
        self.expect(x * np.clip(x + 3, 0, 6) / 6, "hard_swish", x)
        self.expect(x * sigmoid(x), "swish", x, beta=1.0)
        self.expect(np.clip(x, -1, 2), "clip", x, min=-1.0, max=2.0)
        self.expect(np.exp(x) / np.exp(x).sum(1, keepdims=True), "softmax", x, axis=1)
        self.expect(
            x * 0.75, "dropout", x, dropout_prob=0.25, is_test=True, dropout_implementation="downgrade_in_infer"
        )
        self.expect(x, "dropout", x, dropout_prob=0.25, is_test=True, dropout_implementation="upscale_in_train")
        self.expect(x * 3, "sum", [x, x, x])
        self.expect(x.mean(1, keepdims=True), "reduce_mean", x, dim=[1], keep_dim=True)
        self.expect(x.sum(), "reduce_sum", x, dim=[0], reduce_all=True, out_dtype=-1)
        self.expect((x > 0).all(2), "reduce_all", x > 0, dim=[2])
        self.expect(np.linalg.norm(x, axis=1), "p_norm", x, axis=1, porder=2.0)
        self.expect(x.argmax(1), "arg_max", x, axis=1, dtype=DTYPES["int32"])
        self.expect({"Out": -np.sort(-x)[..., :2], "Indices": np.argsort(-x)[..., :2]}, "top_k_v2", x, k=2)
        self.expect(x.cumsum(1), "cumsum", x, axis=1)
        self.finish()

    def test_shapes_and_indices(self):
        x, ids, table = floats(2, 1, 6), np.int64([[2, 0]]), floats(3, 4)
        self.expect(x.reshape(2, 3, 2), "reshape2", x, shape=[0, 3, -1])
        self.expect(
            x.reshape(4, 3), "reshape2", {"X": x, "ShapeTensor": [np.int32([4]), np.int32([-1])]}, shape=[-1, -1]
        )
        self.expect(x.reshape(2, 6), "flatten_contiguous_range", x, start_axis=0, stop_axis=1)
        self.expect(x.reshape(2, 6), "flatten", x, axis=2)
        self.expect(x[:, 0], "squeeze2", x, axes=[0, 1])
        self.expect(x[None, :, None], "unsqueeze2", x, axes=[1, 0])
        self.expect(x.transpose(2, 0, 1), "transpose2", x, axis=[2, 0, 1])
        self.expect(np.concatenate([x, -x], 2), "concat", {"X": [x, -x], "AxisTensor": np.int32([2])}, axis=0)
        self.expect({"Y": np.stack([x, -x], -1)}, "stack", [x, -x], axis=-1)
        self.expect(np.split(x, [1], 2), "split", x, sections=[1, -1], axis=2)
        self.expect(np.split(x, 3, 2), "split", x, sections=[], num=3, axis=2)
        self.expect(
            x[1, :, 2:], "slice", {"Input": x}, axes=[0, 2], starts=[1, 2], ends=[2, 2**31 - 1], decrease_axis=[0]
        )
        self.expect(
            x[..., 1:5:2],
            "strided_slice",
            {"Input": x, "StartsTensorList": [np.int32([1])]},
            axes=[2],
            starts=[-1],
            ends=[5],
            strides=[2],
        )
        self.expect(x[..., ::-1], "flip", x, axis=[2])
        self.expect(x.repeat(3, 1), "expand_v2", x, shape=[-1, 3, -1])
        self.expect(np.tile(x, [2, 1]), "tile", x, repeat_times=[2, 1])
        self.expect(table[[2, 0]], "gather", {"X": table, "Index": ids.T})
        self.expect(table[ids] * (ids != 0)[..., None], "lookup_table_v2", {"Ids": ids, "W": table}, padding_idx=0)
        self.expect(np.eye(3)[ids], "one_hot_v2", ids, depth=3, dtype=DTYPES["float32"])
        self.expect(np.triu(table, 1), "tril_triu", table, diagonal=1, lower=False)
        self.expect(
            np.full(2, 2**24 + 1),
            "fill_constant",
            {},
            shape=[2],
            dtype=DTYPES["int64"],
            value=2.0**24,
            str_value="16777217",
        )
        self.expect(
            np.ones((5, 2)),
            "fill_constant_batch_size_like",
            {"Input": x},
            shape=[5, -1],
            output_dim_idx=1,
            dtype=DTYPES["float32"],
            value=1.0,
        )
        self.expect(ids, "assign_value", {}, shape=[1, 2], dtype=DTYPES["int64"], fp32_values=[], int64_values=[2, 0])
        self.expect(np.int32([2, 1, 6]), "shape", {"Input": x})
        self.expect(x.astype(int), "cast", x, in_dtype=DTYPES["float32"], out_dtype=DTYPES["int64"])
        self.finish()

    def test_recurrent_layers(self):
        for mode, gates in [("LSTM", 4), ("GRU", 3)]:
            x, first = floats(3, 2, 5), [floats(4, 2, 2), floats(4, 2, 2)]
            cells = [
                [floats(2 * gates, width), floats(2 * gates, 2), floats(2 * gates), floats(2 * gates)]
                for width in [5, 5, 4, 4]
            ]
            y, last = x, []
            for layer in range(2):
                halves = np.zeros((2, 3, 2, 2))
                for direction, times in enumerate([[0, 1, 2], [2, 1, 0]]):
                    at = 2 * layer + direction
                    state = first[0][at], first[1][at]
                    for time in times:
                        state = step_of(mode, y[time], *state, *cells[at])
                        halves[direction, time] = state[0]
                    last.append(state)
                y = np.concatenate(halves, 2)
            count = 2 if mode == "LSTM" else 1
            weights = [array for part in [slice(2), slice(2, 4)] for cell in cells for array in cell[part]]
            self.expect(
                {"Out": y, "State": list(np.stack(last, 1))[:count]},
                "rnn",
                {"Input": x, "PreState": first[:count], "WeightList": weights},
                mode=mode,
                num_layers=2,
                hidden_size=2,
                is_bidirec=True,
            )
        self.finish()

    def test_a_loop_carries_what_it_assigns(self):
        limit = self.name_of(np.float32([20]))
        test = op("less_than", {"X": "sum", "Y": "limit"}, {"Out": "goes_on"})
        self.ops = [
            op("assign", {"X": limit}, {"Out": "limit"}),
            op("fill_constant", {}, {"Out": "sum"}, shape=[1], dtype=DTYPES["float32"], value=1.0),
            test,
            op("while", {"Condition": "goes_on", "X": ["sum", "limit"]}, {"Out": ["sum", "goes_on"]}, sub_block=1),
            op("scale", {"X": "limit"}, {"Out": "limit"}, scale=100.0),
        ]
        self.outputs, self.expected = ["sum"], [("while", np.float32([27]))]
        self.finish([[op("scale", {"X": "sum"}, {"Out": "sum"}, scale=3.0), test]])


class Pir(Operators):
    def number_of(self, operand):
        if operand is None or isinstance(operand, int):
            return operand or 0
        if isinstance(operand, list):
            return self.add("0.combine", operand)
        number = next(self.numbers)
        self.weights[f"w{number}"] = operand
        self.ops.append(files.pir_weight(number, f"w{number}", operand.dtype.name, operand.shape))
        return number

    def add(self, kind, operands, result=None, **attributes):
        numbers, number = [self.number_of(operand) for operand in operands], next(self.numbers)
        self.ops.append(pir_op(kind, numbers, {number: result or pir_type()}, **attributes))
        return number

    def expect(self, expected, kind, *operands, **attributes):
        self.outputs.append(self.add(kind, operands, **attributes))
        self.expected.append((kind, np.asarray(expected)))

    def sizes(self, *numbers):
        return self.add("full_int_array", [], value=list(numbers), dtype="int64")

    def number(self, value, dtype="float32"):
        return self.add("full", [], shape=[1], value=float(value), dtype=dtype)

    def test_settings_are_operands(self):
        x, scale, bias, mean, var = floats(2, 4, 2, 2), floats(2), floats(2), floats(2), floats(2) ** 2
        self.expect(
            (x - mean) / np.sqrt(var + 1e-5) * scale + bias,
            "batch_norm_",
            x,
            mean,
            var,
            scale,
            bias,
            data_format="NHWC",
            is_test=True,
        )
        self.expect(x.mean((2, 3), keepdims=True), "pool2d", x, self.sizes(2, 2), pooling_type="avg")
        self.expect(x.repeat(2, 2).repeat(2, 3), "nearest_interp", x, None, None, None, scale=[2.0, 2.0])
        self.expect(x.reshape(2, 16), "reshape", x, self.add("stack", [[np.array(2), np.array(-1)]], axis=0))
        self.expect(x.reshape(2, 4, 4), "flatten", x, start_axis=2, stop_axis=-1)
        self.expect(x[:, 1:3], "slice", x, self.sizes(1), [np.array(3)], axes=[1])
        self.expect(np.concatenate([x, -x], 1), "concat", [x, -x], self.number(1, "int32"))
        self.expect(x / 2 + 1, "scale", x, self.number(0.5), bias=1.0)
        self.expect(np.clip(x, 0, 1), "clip", x, self.number(0), self.number(1))
        self.expect(x * 0.75, "dropout", x, None, self.number(0.25), mode="downgrade_in_infer", is_test=True)
        self.expect(x.sum(1), "sum", x, self.sizes(1), keepdim=False, dtype="Undefined(ALL_DTYPE)")
        self.expect(x[..., None], "unsqueeze", x, self.sizes(-1))
        self.expect(x[[1]], "embedding", np.int64([1]), x, padding_idx=-1)
        self.expect(np.full(x.shape, 3), "full_like", x, self.number(3), dtype="int64")
        self.expect(np.arange(1, 7, 2), "arange", self.number(1), self.number(7), self.number(2), dtype="int64")
        halves = {"#": "0.t_vec", "D": [pir_type("float32", [2, 2, 2, 2])] * 2}
        self.expect(
            x[:, 2:], "0.slice", self.add("split_with_num", [x, self.number(1, "int32")], halves, num=2), index=1
        )
        self.assert_results(files.pir(self.ops, self.outputs))

    def test_loops_and_choices_have_regions(self):
        one, three, limit = (self.number_of(np.float32([number])) for number in [1, 3, 20])
        goes_on = self.add("less_than", [one, limit])
        body = [
            pir_op("multiply", [-1, three], {100: pir_type()}),
            pir_op("less_than", [100, limit], {101: pir_type()}),
            pir_op("2.yield", [101, 100], {}),
        ]
        self.expect(np.float32([27]), "while", goes_on, one, regions=[pir_region(body, [-1])])
        branches = [
            [pir_op(kind, [one, three], {number: pir_type()}), pir_op("2.yield", [number], {})]
            for number, kind in [(102, "subtract"), (103, "add")]
        ]
        self.expect(np.float32([-2]), "if", goes_on, regions=[pir_region(branch) for branch in branches])
        self.assert_results(files.pir(self.ops, self.outputs))


if __name__ == "__main__":
    main()
