"""TensorFlow's graphs, SavedModels and checkpoints, against NumPy and ONNX Runtime."""

import shutil

import harness
import oracle
import tensorflow_files as tf
from oracle import np
from tensorflow_files import INT, const, graph, node, source

SAMPLES = harness.REFERENCE / "formats/tensorflow"
KERNEL = np.reshape(tf.KERNEL, (2, 2))


def numbers(*shape):
    return np.random.default_rng(len(shape) + sum(shape)).normal(size=shape).astype(np.float32)


def weight(name, array):
    return const(name, array.ravel().tolist(), array.shape, INT if array.dtype.kind == "i" else tf.FLOAT)


def windows(x, size, stride, fill=0.0):
    """[batch, height, width, channels, size, size], padded as SAME is: the odd one goes to the end."""
    totals = [max((-(-length // stride) - 1) * stride + size - length, 0) for length in x.shape[1:3]]
    padded = np.pad(x, [(0, 0), *((total // 2, total - total // 2) for total in totals), (0, 0)], constant_values=fill)
    return np.lib.stride_tricks.sliding_window_view(padded, (size, size), (1, 2))[:, ::stride, ::stride]


class Case(harness.Case):
    def write(self, content, name="graph.pb"):
        path = self.folder / name
        path.write_bytes(content.text().encode() if name.endswith("txt") else content.binary())
        return path

    def assert_computes(self, model, x, expected, converts=True):
        np.save(self.folder / "x.npy", x)
        self.call("eval", model, "--input", f"x={self.folder / 'x.npy'}", "-o", self.folder / "out")
        results = [np.load(self.folder / "out/output_0.npy")]
        if converts:
            self.call("convert", model, "-o", self.folder / "out.onnx")
            results += oracle.run(self.folder / "out.onnx", {"x": x}).values()
        for result in results:
            self.assertEqual(result.shape, np.shape(expected))
            np.testing.assert_allclose(result, expected, 1e-4, 1e-5)


class Operators(Case):
    def check(self, op, x, operands, expected, **attributes):
        weights = [weight(f"w{at}", np.asarray(operand)) for at, operand in enumerate(operands)]
        last = node("y", op, "x", *(f"w{at}" for at in range(len(operands))), **attributes)
        with self.subTest(op=op, **attributes):
            self.assert_computes(self.write(graph([source("x", x.shape), *weights, last])), x, expected)

    def check_both_layouts(self, op, x, operands, expected, **attributes):
        self.check(op, x, operands, expected, **attributes)
        order = (0, 3, 1, 2)
        moved = {key: [v[at] for at in order] if isinstance(v, list) else v for key, v in attributes.items()}
        self.check(op, x.transpose(order), operands, expected.transpose(order), data_format="NCHW", **moved)

    def test_windows_slide_in_both_layouts(self):
        x, w = numbers(2, 6, 5, 3), numbers(3, 3, 3, 2)
        same = {"strides": [1, 2, 2, 1], "padding": "SAME"}
        self.check_both_layouts("Conv2D", x, [w], np.einsum("nhwcij,ijco->nhwo", windows(x, 3, 2), w), **same)
        each = np.einsum("nhwcij,ijcm->nhwcm", windows(x, 3, 2), w).reshape(2, 3, 3, 6)
        self.check_both_layouts("DepthwiseConv2dNative", x, [w], each, **same)
        for op, combine in ("MaxPool", np.nanmax), ("AvgPool", np.nanmean):
            self.check_both_layouts(op, x, [], combine(windows(x, 3, 2, np.nan), (4, 5)), ksize=[1, 3, 3, 1], **same)

    def test_channels_are_normalised_in_both_layouts(self):
        x, (scale, bias, mean, root) = numbers(2, 4, 5, 3), numbers(4, 3)
        operands = [scale, bias, mean, root**2]
        self.check_both_layouts("BiasAdd", x, [bias], x + bias)
        expected = (x - mean) / np.sqrt(root**2 + 1e-4) * scale + bias
        self.check_both_layouts("FusedBatchNormV3", x, operands, expected, is_training=False)
        trained = (x - x.mean((0, 1, 2))) / np.sqrt(x.var((0, 1, 2)) + 1e-4) * scale + bias
        self.check("FusedBatchNormV3", x, operands, trained)

    def test_elements_and_axes(self):
        x, w = numbers(2, 3, 4), numbers(2, 5, 4)
        self.check("BatchMatMulV2", x, [w], x @ w.transpose(0, 2, 1), adj_y=True)
        self.check("LeakyRelu", x, [], np.maximum(x, 0.2 * x))
        self.check("FloorMod", x, [-0.7], x % -0.7)
        self.check("Mean", x, [[-1, 0]], x.mean((0, 2), keepdims=True), keep_dims=True)
        self.check(
            "StridedSlice",
            x,
            [[1, 0, 0], [2, 0, 0], [1, 1, -2]],
            x[1, :, ::-2],
            begin_mask=6,
            end_mask=6,
            shrink_axis_mask=1,
        )
        self.check("GatherV2", x, [[[2], [0]], 1], np.stack([x[0, [2]], x[1, [0]]]), batch_dims=1)
        pads = [[0, 0], [1, 2], [2, 0]]
        self.check("MirrorPad", x, [pads], np.pad(x, pads, "symmetric"), mode="SYMMETRIC")
        self.check("MatrixBandPart", x, [-1, 0], np.tril(x))

    def test_a_layout_that_is_not_handled_is_named(self):
        nodes = [source("x", [1, 2, 2, 4]), node("y", "DepthToSpace", "x", block_size=2, data_format="NCHW_VECT_C")]
        self.assertIn(
            "NCHW_VECT_C", self.call("eval", self.write(graph(nodes)), "--random", "-o", self.folder, code=None).stderr
        )


class Graphs(Case):
    def test_text_and_binary_agree_and_a_short_list_repeats_its_last(self):
        content = graph([source("x", [4]), const("w", [1.5, -2.0], [4]), node("y", "Mul", "x:0", "w")])
        for name in "graph.pb", "graph.pbtxt":
            self.assert_computes(self.write(content, name), numbers(4), numbers(4) * [1.5, -2, -2, -2], False)

    def test_text_may_have_comments_lists_and_any_encoding(self):
        text = """# a comment\r\nnode < name: 'x'
            op: "Place" "holder" attr { key: "dtype" value { type: DT_FLOAT } } >
            node: { name: "y", op: "AddV2", input: ["x", "x"] }"""
        for encoding in "utf-8", "utf-8-sig", "utf-16":
            (self.folder / "graph").write_text(text, encoding)
            self.assert_computes(self.folder / "graph", numbers(2), 2 * numbers(2), False)

    def test_a_caret_is_a_control_dependency(self):
        model = self.write(graph([source("x", [2]), node("first", "Neg", "x"), node("y", "Abs", "x", "^first")]))
        self.assertIn("first", self.call("node", model, "y").stdout)
        self.assert_computes(model, numbers(2), np.abs(numbers(2)), False)

    def test_an_old_loop_becomes_a_body_with_its_trips_counted(self):
        model = self.write(graph(tf.old_loop()))
        self.assertIn("no problems", self.call("check", model).stdout)
        self.assertRegex(self.call("cost", model).stdout, r"MACs +12\n")
        self.assert_computes(model, numbers(1, 2), numbers(1, 2) @ KERNEL @ KERNEL @ KERNEL)

    def test_a_limit_that_an_old_loop_carries_still_counts_its_trips(self):
        """A frozen graph of TensorFlow 2 has its loops so."""
        model = self.write(graph(tf.old_loop(carries_limit=True)))
        self.assertRegex(self.call("cost", model).stdout, r"MACs +12\n")
        self.assert_computes(model, numbers(1, 2), numbers(1, 2) @ KERNEL @ KERNEL @ KERNEL)

    def test_the_gradient_of_a_filter_costs_what_its_convolution_does(self):
        nodes = [tf.source("x", [2, 5, 5, 3]), tf.source("dy", [2, 4, 4, 6]), const("size", [2, 2, 3, 6], dtype=INT)]
        nodes.append(node("y", "Conv2DBackpropFilter", "x", "size", "dy", strides=[1, 1, 1, 1], padding="VALID"))
        self.assertEqual(self.json("cost", self.write(graph(nodes)))["macs"], 2 * 4 * 4 * 6 * 2 * 2 * 3)

    def test_the_gradient_of_a_broadcast_over_an_open_batch(self):
        nodes = [tf.source("x", [-1, 3]), const("bias", [3], dtype=INT), node("shape", "Shape", "x")]
        nodes += [node("axes", "BroadcastGradientArgs", "bias", "shape"), node("y", "Sum", "x", "axes")]
        self.assertEqual(self.json("shapes", self.write(graph(nodes)))["values"]["y"]["shape"], [3])

    def test_a_spectrogram(self):
        nodes = [tf.source("x", [12, 2]), node("y", "AudioSpectrogram", "x", window_size=6, stride=3)]
        frames = np.lib.stride_tricks.sliding_window_view(numbers(12, 2).T, 6, 1)[:, ::3]
        expected = np.abs(np.fft.rfft(frames * np.hanning(7)[:6], 8))
        self.assert_computes(self.write(graph(nodes)), numbers(12, 2), expected)

    def test_an_irregular_loop_is_no_damage_and_is_not_evaluated(self):
        model = self.write(graph([*tf.old_loop(), node("stray", "NextIteration", "loop/h")]))
        self.assertIn("no problems", self.call("check", model).stdout)
        self.assertIn(
            "outside a regular loop", self.call("eval", model, "--random", "-o", self.folder, code=None).stderr
        )

    def test_augmentation_and_gradients_have_types(self):
        nodes = [
            source("x", [2, 4, 4, 3]),
            source("turns", [2, 8]),
            const("size", [5, 6], [2], INT),
            const("places", [1, 0], [2], INT),
            node("turned", "ImageProjectiveTransformV2", "x", "turns", "size"),
            node("joined", "DynamicStitch", "places", "turns"),
        ]
        values = self.json("shapes", self.write(graph(nodes)))["values"]
        self.assertEqual((values["turned"]["shape"], values["joined"]["shape"][1:]), ([2, 5, 6, 3], [8]))

    def test_recurrence_on_a_gpu_and_spectra_have_types(self):
        """The shapes are those that TensorFlow infers."""
        nodes = [
            source("x", [7, 2, 8]),
            source("h", [2, 2, 5]),
            const("length", [8], [1], INT),
            node("rnn", "CudnnRNN", "x", "h", "h", "x", rnn_mode="lstm", direction="bidirectional"),
            node("spectrum", "RFFT", "x", "length"),
            node("size", "ComplexAbs", "spectrum"),
            node("signal", "IRFFT", "spectrum", "length"),
        ]
        values = self.json("shapes", self.write(graph(nodes)))["values"]
        for name, shape in ("rnn", [7, 2, 10]), ("size", [7, 2, 5]), ("signal", [7, 2, 8]):
            self.assertEqual(values[name], {"dtype": "float32", "shape": shape})

    def test_an_old_conditional_takes_either_branch(self):
        model = self.write(graph(tf.old_conditional()))
        self.assert_computes(model, np.float32([3, -1]), [-3, 1])
        self.assert_computes(model, np.float32([-3, 1]), [9, 1])

    def test_a_while_fills_a_list(self):
        self.assert_computes(self.write(tf.running_sums()), numbers(4, 2), numbers(4, 2).cumsum(0))

    def test_calls_that_double_at_each_level_end(self):
        def level(at):
            calls = [node("a", f"f{at + 1}", "x"), node("b", f"f{at + 1}", "a:result_0:0")]
            return tf.function(f"f{at}", {"x": tf.FLOAT}, calls, ["b:result_0:0"])

        model = self.write(graph([source("x", [1]), node("y", "f0", "x")], map(level, range(60))))
        self.assertIn("limit", self.call("check", model, code=1).stdout)

    def test_a_file_that_is_cut_off_shows_its_start_and_the_place(self):
        for name, place in ("graph.pb", "at byte"), ("graph.pbtxt", "line "):
            model = self.write(graph(tf.old_conditional()), name)
            model.write_bytes(model.read_bytes()[:-130])
            self.assertIn(place, self.call("check", model, code=1).stdout)
            self.assertIn("sum", self.call("find", model, "op:ReduceSum").stdout)


class SavedModels(Case):
    def setUp(self):
        super().setUp()
        self.model = self.folder / "saved"
        self.content = tf.write_saved_model(self.model)
        self.expected = np.maximum(numbers(3, 2) @ KERNEL + tf.BIAS, 0)

    def test_the_signature_is_shown_with_its_variables_as_weights(self):
        info = self.json("info", self.model)
        self.assertEqual((info["nodes"], info["parameters"]), (3, 6))
        self.assertEqual(info["functions"], ["dense", "restore", "whole graph"])
        self.call("tensor", self.model, "dense/BiasAdd:bias")
        self.assert_computes(self.model, numbers(3, 2), self.expected)

    def test_each_of_its_files_opens_it(self):
        for name in (
            "saved_model.pb",
            "variables",
            "variables/variables.index",
            "variables/variables.data-00001-of-00002",
        ):
            self.assert_computes(self.model / name, numbers(3, 2), self.expected, False)

    def test_its_fields_may_come_in_any_order(self):
        self.content[1][2].reverse()
        self.write(self.content, "saved/saved_model.pb")
        self.assert_computes(self.model / "saved_model.pb", numbers(3, 2), self.expected, False)

    def test_it_may_be_text(self):
        (self.model / "saved_model.pb").unlink()
        self.write(self.content, "saved/saved_model.pbtxt")
        self.assert_computes(self.model, numbers(3, 2), self.expected, False)

    def test_a_variable_that_is_assigned_is_not_taken_for_a_weight(self):
        tf.write_saved_model(self.model, assigns=True)
        self.assertIn("assigned", self.call("eval", self.model, "--random", "-o", self.folder, code=None).stderr)

    def test_what_is_missing_or_damaged_is_named(self):
        index = self.model / "variables/variables.index"
        (self.model / "variables/variables.data-00000-of-00002").unlink()
        self.assertIn("data-00000-of-00002", self.call("check", self.model, code=1).stdout)
        index.write_bytes(index.read_bytes()[:-9])
        self.assertIn("footer", self.call("check", self.model, code=1).stdout)
        shutil.rmtree(index.parent)
        self.assertIn("variables.index", self.call("check", self.model).stdout)
        self.assertEqual(self.json("info", self.model)["parameters"], 6)

    def test_a_cut_index_opens_the_model(self):
        index = self.model / "variables/variables.index"
        index.write_bytes(index.read_bytes()[:40])
        self.assertIn("footer at byte 40", self.call("check", index, code=1).stdout)
        self.assertEqual(self.json("info", index)["nodes"], 3)

    def test_a_real_checkpoint_that_is_cut(self):
        self.need_reference(SAMPLES)
        model = shutil.copytree(SAMPLES / "kws_saved_model", self.folder / "kws", copy_function=shutil.copyfile)
        shard, index = sorted(model.glob("variables/*"))
        for size, words in (320_000, "graph of objects"), (230_000, "does not need"):
            shard.write_bytes(shard.read_bytes()[:size])
            self.assertIn(words, self.call("check", model, code=1).stdout)
        # Its one block is whole.
        index.write_bytes(index.read_bytes()[:-50])
        self.assertIn("141 tensors", self.call("info", index).stdout)

    def test_a_checkpoint_opens_alone_and_with_its_meta_graph(self):
        index = tf.write_checkpoint(self.folder / "run/model.ckpt-7", {"w": (tf.KERNEL, [2, 2])})
        self.assertEqual(self.json("info", index)["parameters"], 4)
        nodes = [source("x", [3, 2]), source("w", [2, 2], "VariableV2"), node("y", "MatMul", "x", "w")]
        self.write(tf.meta_graph(graph(nodes), ""), "run/model.ckpt-7.meta")
        self.assert_computes(index.parent, numbers(3, 2), numbers(3, 2) @ KERNEL, False)

    def test_the_fuzz_seeds_open(self):
        for name, seeds, opened in tf.fuzz_targets(self.folder):
            for seed in seeds:
                (self.folder / name).write_bytes(seed)
                self.call("check", self.folder / (opened or name))


@harness.needs_reference(SAMPLES)
class RealFiles(Case):
    def test_their_counts(self):
        for name, patterns in {
            "kws_crnn.pb": ["Nodes in the file +151", r"75,479 \(.* in 50 tensors"],
            "training_graph.pbtxt": ["Nodes in the file +338"],
            "kws_saved_model": ["file +289", "197 functions, 1,883 nodes", "141 tensors, 72,429 elements"],
        }.items():
            info = self.call("info", SAMPLES / name).stdout
            self.assertNotIn("Not understood", info)
            self.assertIn("no problems", self.call("check", SAMPLES / name).stdout)
            for pattern in patterns:
                self.assertRegex(info, pattern)


if __name__ == "__main__":
    harness.main()
