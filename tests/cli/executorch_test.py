"""ExecuTorch programs: what is read of them, and that their kernels compute what NumPy does."""

from executorch_files import JUMP, Program, data_file, small_program
from harness import REFERENCE, Case, main
from oracle import np
from samples import floats, write

REAL = REFERENCE / "formats/executorch"


class ProgramCase(Case):
    def setUp(self):
        super().setUp()
        self.program = Program()
        self.method = self.program.method()
        self.random = np.random.default_rng(0)
        self.fed, self.expected = [], []

    def floats(self, *shape):
        return self.random.normal(size=shape).astype(np.float32)

    def input(self, array):
        self.fed.append(array)
        return self.method.input(array.shape, array.dtype.name)

    def weight(self, array):
        return self.method.constant(array.shape, array.tobytes(), array.dtype.name)

    def result(self, array, label):
        array = np.asarray(array)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.method.outputs.append(self.method.tensor(array.shape, array.dtype.name))
        self.expected.append((label, array))
        return self.method.outputs[-1]

    def expect(self, target, arguments, *arrays):
        arguments = [self.weight(item) if isinstance(item, np.ndarray) else item for item in arguments]
        return self.method.call(target, arguments, *(self.result(array, target) for array in arrays))

    def saved(self, inline=False):
        return write(self.folder / "model.pte", self.program.content(inline))

    def assert_computes(self, model=None):
        model = model or self.saved()
        self.assertIn("no problems", self.call("check", model).stdout)
        for at, array in enumerate(self.fed):
            np.save(self.folder / f"{at}.npy", array)
        given = [f"input_{at}={self.folder}/{at}.npy" for at in range(len(self.fed))]
        outputs = self.json("eval", model, "--input", *given, "-o", self.folder / "out")["outputs"]
        for output, (label, array) in zip(outputs, self.expected, strict=True):
            found = np.load(output["path"])
            self.assertEqual((found.dtype, found.shape), (array.dtype, array.shape), label)
            np.testing.assert_allclose(found, array, 1e-4, 1e-5, err_msg=label)

    def nodes(self, model):
        return [node for node in self.json("node", model, "--all") if not node["is_variable"]]


class Kernels(ProgramCase):
    def test_images(self):
        a, w, b = self.floats(1, 2, 4, 4), self.floats(3, 2, 1, 1), self.floats(3)
        x, expect = self.input(a), self.expect
        mixed = np.einsum("nchw,oc->nohw", a, w[:, :, 0, 0])
        window = [[0, 0], [1, 1], False, [0, 0], 1]
        expect("convolution.out", [x, w, b, [2, 2], *window], mixed[:, :, ::2, ::2] + b[:, None, None])
        expect("convolution.out", [x, w.swapaxes(0, 1), None, [1, 1], [0, 0], [1, 1], True, [0, 0], 1], mixed)
        tiles = a.reshape(1, 2, 2, 2, 2, 2)
        expect("avg_pool2d.out", [x, [2, 2], [], [0, 0], False, True, None], tiles.mean((3, 5)))
        pooled, places = self.result(tiles.max((3, 5)), "max_pool"), self.method.tensor([1, 2, 2, 2], "int64")
        self.method.call("max_pool2d_with_indices.out", [x, [2, 2], [2, 2], [0, 0], [1, 1], False], pooled, places)
        mean, var, empty = self.floats(2), np.float32([2, 3]), np.zeros(0, np.float32)
        normal = (a - mean[:, None, None]) / np.sqrt(var + 0.5)[:, None, None]
        expect("_native_batch_norm_legit_no_training.out", [x, None, None, mean, var, 0.1, 0.5], normal, empty, empty)
        scale = 1 / np.sqrt(a.var() + 0.5)
        moments = [[a.mean()]], [[scale]]
        expect("native_group_norm.out", [x, None, None, 1, 2, 16, 1, 0.5], (a - a.mean()) * scale, *moments)
        expect("upsample_nearest2d.vec_out", [x, None, [2.0, 1.0]], a.repeat(2, 2))
        expect("upsample_bilinear2d.vec_out", [x, [2, 2], True, None], a[:, :, ::3, ::3])
        expect("constant_pad_nd.out", [x, [1, 0], 2.0], np.pad(a, [(0, 0)] * 3 + [(1, 0)], constant_values=2))
        expect("reflection_pad2d.out", [x, [1, 0, 0, 0]], np.pad(a, [(0, 0)] * 3 + [(1, 0)], "reflect"))
        expect("dim_order_ops::_to_dim_order_copy.out", [x, False, [0, 2, 3, 1]], a)
        self.assert_computes()
        self.call("convert", self.saved(), "-o", self.folder / "model.onnx")
        self.assert_computes(self.folder / "model.onnx")

    def test_arithmetic_and_reductions(self):
        a, w, b = self.floats(3, 4), self.floats(4, 2), self.floats(2)
        x, expect = self.input(a), self.expect
        expect("addmm.out", [b, x, w, 2, 3], 2 * b + 3 * a @ w)
        expect("mm.out", [x, w], a @ w)
        expect("add.out", [x, a, 2], 3 * a)
        expect("rsub.Scalar_out", [x, 1.0, 2], 1 - 2 * a)
        expect("pow.Scalar_out", [2.0, x], 2**a)
        expect("div.Scalar_mode_out", [x, 0.5, "floor"], a // 0.5)
        expect("clamp.out", [x, None, 0.5], a.clip(None, 0.5))
        expect("clamp.Tensor_out", [x, None, -a], np.minimum(a, -a))
        expect("hardtanh.out", [x, 0.0, 0.5], a.clip(0, 0.5))
        expect("leaky_relu.out", [x, 0.25], np.maximum(a, a / 4))
        expect("gelu.out", [x, "tanh"], a / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (a + 0.044715 * a**3))))
        mask = expect("gt.Scalar_out", [x, 0], a > 0)
        expect("where.self_out", [mask, x, -a], abs(a))
        expect("masked_fill.Scalar_out", [x, mask, 7], np.where(a > 0, 7, a))
        expect("_softmax.out", [x, 0, False], np.exp(a) / np.exp(a).sum(0))
        mean, scale = a.mean(1, keepdims=True), 1 / np.sqrt(a.var(1, keepdims=True) + 0.5)
        expect("native_layer_norm.out", [x, [4], None, a[0], 0.5], (a - mean) * scale + a[0], mean, scale)
        expect("mean.out", [x, [1], True, None], mean)
        expect("mean.dtype_out", [x, None], a.mean())
        expect("sum.IntList_out", [mask, [0], False, 6], (a > 0).sum(0, np.float32))
        expect("var.correction_out", [x, [0], 1, False], a.var(0, ddof=1))
        expect("any.out", [mask, 1, False], (a > 0).any(1))
        expect("argmax.out", [x, None, False], a.argmax())
        expect("max.dim_max", [x, 1, False], a.max(1), a.argmax(1))
        expect("max.unary_out", [x], a.max())
        expect("cumsum.out", [x, 1, None], a.cumsum(1))
        expect("topk.values", [x, 2, 1, False, True], np.sort(a)[:, :2], np.argsort(a)[:, :2])
        self.assert_computes()

    def test_shapes_places_and_new_tensors(self):
        a, rows = self.floats(3, 4), np.int64([2, 0])
        x, expect = self.input(a), self.expect
        expect("view_copy.out", [x, [2, -1]], a.reshape(2, 6))
        expect("permute_copy.out", [x, [1, 0]], a.T)
        expect("expand_copy.out", [x, [2, -1, 4], False], np.stack([a, a]))
        expect("unsqueeze_copy.out", [x, 1], a[:, None])
        expect("squeeze_copy.dims_out", [a[None, :, None], [2]], a[None])
        expect("cat.out", [[x, x], 1], np.hstack([a, a]))
        expect("slice_copy.Tensor_out", [x, 1, 1, None, 2], a[:, 1::2])
        expect("select_copy.int_out", [x, 1, -1], a[:, -1])
        parts = [self.result(part, "split") for part in (a[:, :1], a[:, 1:])]
        self.method.kernel("split_with_sizes_copy.out", x, [1, 3], 1, parts, parts)
        expect("embedding.out", [x, rows, -1, False, False], a[rows])
        expect("index_select.out", [x, 1, rows], a[:, rows])
        expect("index.Tensor_out", [x, [None, self.weight(rows)]], a[:, rows])
        expect("index_put.out", [x, [self.weight(rows)], -a[rows], True], a * [[0], [1], [0]])
        expect("scatter.value_out", [x, 1, np.zeros((3, 1), np.int64), 0.0], a * [0, 1, 1, 1])
        expect("repeat.out", [x, [2, 1]], np.tile(a, (2, 1)))
        expect("roll.out", [x, [1], [1]], np.roll(a, 1, 1))
        expect("tril.out", [x, 1], np.tril(a, 1))
        expect("_to_copy.out", [x, False, None], a.astype(np.int32))
        expect("dim_order_ops::_to_dim_order_copy.out", [x, False, [0, 1]], a.astype(np.int64))
        expect("arange.start_out", [1, 7, 2], np.int32([1, 3, 5]))
        expect("full.out", [[2], 3], np.float32([3, 3]))
        expect("full.out", [[], 3], np.int32(3))
        expect("full_like.out", [x, 1, None], np.ones((3, 4), bool))
        expect("scalar_tensor.out", [2], np.int64(2))
        self.assert_computes()

    def test_quantisation(self):
        a, table, rows = self.floats(2, 4), np.int8([[1, 2, 3, 4], [-5, 6, 7, 8]]), np.int64([[1, 0, 1]])
        x, expect = self.input(a), self.expect
        steps = (np.round(a * 64) + 3).clip(-100, 100).astype(np.int8)
        for space in ("quantized_decomposed", "cortex_m"):
            y = expect(f"{space}::quantize_per_tensor.out", [x, 1 / 64, 3, -100, 100, 1], steps)
            more = [None] if space != "cortex_m" else []
            expect(f"{space}::dequantize_per_tensor.out", [y, 0.5, 3, -100, 100, 1, *more], (steps - 3.0) / 2)
        scales = np.float32([[1, 2], [3, 4]])
        by_channel = [table, scales[0], None, 0, -128, 127, 1, None]
        expect("quantized_decomposed::dequantize_per_channel.out", by_channel, table * np.float32([[1], [2]]))
        real = table * scales.repeat(2, 1)
        expect("quantized_decomposed::embedding_byte.out", [table, scales, None, -128, 127, rows], real[rows])
        self.assert_computes()

    def test_sizes_that_the_graph_computes(self):
        a, method = self.floats(3, 4), self.method
        x, size, twice = self.input(a), method.value(0), method.value(0)
        method.kernel("sym_size.int", x, 0, size)
        method.kernel("executorch_prim::mul.Scalar", size, 2, twice)
        method.kernel("executorch_prim::et_view.default", x, [twice, 2], self.result(a.reshape(6, 2), "view"))
        self.expect("slice_copy.Tensor_out", [x, 1, 0, size, 1], a[:, :3])
        self.assert_computes()

    def test_a_cache_is_updated_and_attended_to(self):
        old, new, method = self.floats(1, 8, 2, 4), self.floats(1, 2, 2, 4), self.method
        cache, update, start = self.input(old), self.input(new), method.value(0)
        method.kernel("_local_scalar_dense", self.input(np.int64(3)), start)
        method.call("llama::update_cache.out", [update, cache, start], method.tensor([1]))
        self.expect("clone.out", [cache, None], np.concatenate([old[:, :3], new, old[:, 5:]], 1))
        self.assert_computes()
        method.call(
            "llama::custom_sdpa.out", [update, cache, cache, 3, None, 0.0, True, None], method.tensor(new.shape)
        )
        heads, queries, keys, features = 2, 2, 5, 4
        self.assertEqual(self.json("cost", self.saved())["macs"], 2 * heads * queries * keys * features)

    def test_fixed_point_kernels_have_a_cost_and_no_values(self):
        method = self.method
        x, filters = method.input([1, 4, 6, 6], "int8"), self.weight(np.ones((8, 3, 3, 4), np.int8))
        scales = self.weight(np.ones(8, np.int32))
        arguments = [x, filters, None, [2, 2], [1, 1], [1, 1], 0, 0, scales, scales, -128, 127]
        method.outputs = [method.call("cortex_m::quantized_conv2d.out", arguments, method.tensor([1, 8, 3, 3], "int8"))]
        self.assertEqual(self.json("cost", self.saved())["macs"], 8 * 3 * 3 * 36)
        self.assertIn("fixed point", self.call("run", self.saved(), "--random", code=None).stderr)

    def test_a_kernel_with_other_arguments_has_no_meaning(self):
        x = self.method.input([2])
        self.method.outputs = [self.method.call("add.out", [x, x, 1, 5], self.method.tensor([2]))]
        self.assertIn("Not understood", self.call("info", self.saved()).stdout)


class Flow(ProgramCase):
    def test_a_view_is_found_by_its_address(self):
        a, method = self.floats(3, 4), self.method
        first = method.call("neg.out", [self.input(a)], method.tensor([3, 4]))
        second = method.call("exp.out", [method.tensor([12], at=first)], method.tensor([12]))
        method.call("sqrt.out", [second], method.tensor([12], at=first))
        self.expect("t_copy.out", [method.tensor([2, 6], at=first)], np.exp(-a / 2).reshape(2, 6).T)
        self.assert_computes()

    def test_a_write_in_place_is_seen_through_views(self):
        a, method = self.floats(3, 4), self.method
        x = self.input(a)
        view = method.tensor([12], at=x)
        self.expect("clone.out", [view, None], a.ravel())
        method.kernel("copy_", x, self.weight(2 * a), False, method.tensor([3, 4], at=x))
        self.expect("clone.out", [view, None], 2 * a.ravel())
        self.assert_computes()

    def test_a_tensor_that_nothing_writes_is_a_state(self):
        x, state = self.method.input([2]), self.method.tensor([2])
        self.method.outputs = [self.method.call("mul.out", [x, state], self.method.tensor([2]))]
        self.call("check", self.saved())
        self.assertEqual(self.json("info", self.saved())["parameters"], 0)

    def test_jumps_are_a_choice(self):
        a, method = self.floats(3), self.method
        x, flag = self.input(a), self.input(np.array(True))
        method.choose(
            flag,
            self.result(-a, "then"),
            lambda: method.call("neg.out", [x], method.tensor([3])),
            lambda: method.call("mul.out", [x, self.weight(a)], method.tensor([3])),
        )
        self.assert_computes()
        self.fed[1], self.expected = np.array(False), [("else", a * a)]
        self.assert_computes()

    def test_a_jump_back_is_a_loop_that_is_not_counted(self):
        method = self.method
        x = method.input([2, 2])
        y = method.call("mm.out", [x, x], method.tensor([2, 2]))
        method.instruction(JUMP, method.call("any.all_out", [y], method.tensor([], "bool")), 0)
        method.outputs = [y]
        self.assertEqual([node["op_type"] for node in self.nodes(self.saved())], ["loop"])
        self.call("check", self.saved())
        self.assertIn("not counted", self.call("cost", self.saved()).stdout)

    def test_a_delegate_reads_views_and_gives_several_results(self):
        method = self.method
        x = method.input([4])
        y = method.call("neg.out", [x], method.tensor([4]))
        view = method.tensor([2, 2], at=y)
        results = [method.tensor([4], at=x), method.tensor([5])]
        method.delegate("VulkanBackend", [method.constant([2]), view, *results])
        method.outputs = results
        node = self.nodes(self.saved())[-1]
        self.assertEqual((node["op_type"], node["num_inputs"], node["num_outputs"]), ("VulkanBackend", 2, 2))
        self.assertIn(">VulkanBackend<", self.export(self.saved(), "svg").read_text())


class Files(ProgramCase):
    def tensor(self, model, name):
        self.call("tensor", model, name, "-o", self.folder / "tensor.npy")
        return np.load(self.folder / "tensor.npy")

    def test_constants_are_inline_or_in_a_segment_and_in_any_order(self):
        self.method.constant([5])
        self.method.outputs = [self.method.constant([2, 3, 4], order=[2, 0, 1])]
        for inline in (False, True):
            found = self.tensor(self.saved(inline), "value_1")
            np.testing.assert_array_equal(found, np.arange(24).reshape(4, 2, 3).transpose(1, 2, 0))

    def test_either_file_of_a_pair_finds_the_other(self):
        self.program = small_program()
        self.assertIn('"model.ptd", which holds the weights, is missing', self.call("check", self.saved()).stdout)
        data = write(self.folder / "model.ptd", data_file({"other": ([1], floats(1)), "bias": ([3], floats(3))}))
        for path in (self.saved(), data, self.folder):
            self.assertIn("no problems", self.call("check", path).stdout)
        np.testing.assert_array_equal(self.tensor(data, "convolution_0:bias"), [0, 1, 2])
        self.saved().unlink()
        self.assertEqual(self.json("info", data)["parameters"], 4)

    def test_other_methods_are_functions_or_metadata(self):
        self.program = small_program()
        self.program.methods.reverse()
        other = self.program.method("encode")
        other.outputs = [other.call("neg.out", [other.input([2])], other.tensor([2]))]
        info = self.json("info", self.saved())
        self.assertEqual(info["metadata"], {"get_max_seq_len": "128"})
        self.assertIn("forward, encode", self.call("info", self.saved()).stdout)

    def test_a_cut_off_file_shows_its_graph(self):
        model = write(self.folder / "cut.pte", small_program().content()[:-3])
        self.assertIn("it is truncated", self.call("check", model, code=1).stdout)
        self.assertEqual(len(self.nodes(model)), 3)

    def test_a_method_whose_name_is_cut_off_is_shown(self):
        self.need_reference(REAL)
        model = write(self.folder / "cut.pte", (REAL / "lstm.pte").read_bytes()[:1646])
        self.assertIn("at byte 1,646", self.call("check", model, code=1).stdout)
        self.assertEqual(len(self.nodes(model)), 1)

    def test_real_programs(self):
        self.need_reference(REAL)
        for name, nodes, parameters in [("linear_xnnpack", 1, 0), ("lstm", 1, 108), ("mobilenet_v2_ethosu", 53, 0)]:
            model = REAL / f"{name}.pte"
            self.assertEqual((len(self.nodes(model)), self.json("info", model)["parameters"]), (nodes, parameters))
            self.assertIn("no problems", self.call("check", model).stdout)


if __name__ == "__main__":
    main()
