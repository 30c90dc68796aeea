"""Keras' files and the meanings of its layers, against NumPy."""

import json
import zipfile

import harness
import keras_files as k
from keras_files import Dataset, call2, call3, functional, layer, operation, source, tensor
from oracle import has_runtime, np, onnx, run

SAMPLES = harness.REFERENCE / "formats/keras"
RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape).astype("f4")


def stored(array, layout="contiguous"):
    return Dataset(array.shape, array.flat, layout)


def named(name, *arrays):
    return {f"{name}/w{at}:0": stored(array) for at, array in enumerate(arrays)}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def lstm(x, kernel, recurrent, bias, gate=sigmoid):
    h = c = np.zeros((len(x), len(recurrent)))
    steps = []
    for step in x.swapaxes(0, 1):
        i, f, new, o = np.split(step @ kernel + h @ recurrent + bias, 4, -1)
        c = gate(f) * c + gate(i) * np.tanh(new)
        h = gate(o) * np.tanh(c)
        steps.append(h)
    return np.stack(steps, 1)


class Case(harness.Case):
    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    def assert_gives(self, path, x, *expected):
        np.save(self.folder / "x.npy", x)
        self.call("eval", path, "--input", f"x={self.folder / 'x.npy'}", "-o", self.folder / "out")
        for at, array in enumerate(expected):
            ours = np.load(self.folder / f"out/output_{at}.npy")
            self.assertEqual(ours.shape, array.shape)
            np.testing.assert_allclose(ours, array, 1e-4, 1e-4)

    def one_layer(self, kind, x, weights, version="2.4.0", keywords=None, **settings):
        layers = [source("x", *x.shape[1:]), layer(kind, "it", call2("x", **keywords or {}), **settings)]
        return self.write("m.h5", k.legacy({"it": named("it", *weights)}, functional("m", layers, ["it"]), version))


class FilesTest(Case):
    def test_every_layout_of_a_dataset_is_read(self):
        kernel = normal(3, 5)
        for layout in "contiguous", "compact", "deflated", "big":
            with self.subTest(layout):
                path = self.write("w.h5", k.legacy({"fc": {"fc/kernel:0": stored(kernel, layout)}}))
                self.call("tensor", path, "fc.kernel", "-o", self.folder / "out.npy")
                np.testing.assert_array_equal(np.load(self.folder / "out.npy"), kernel)

    def test_a_layer_of_qkeras_has_a_cost_and_no_values(self):
        path = self.one_layer("QDense", normal(1, 3), [normal(3, 2), normal(2)], units=2, kernel_quantizer="binary")
        self.assertEqual(self.json("cost", path, "--bind", "batch=1")["macs"], 6)
        self.assertIn("quantisers", self.call("eval", path, "--random", "-o", self.folder, code=2).stderr)

    def test_operations_of_tensorflow_on_images(self):
        x = normal(1, 2, 2, 4)
        for function, keywords, expected in (
            ("nn.depth_to_space", {"block_size": 2}, x.reshape(2, 2, 2, 2).swapaxes(1, 2).reshape(1, 4, 4, 1)),
            ("image.resize", {"size": [4, 6], "method": "nearest"}, x.repeat(2, 1).repeat(3, 2)),
            ("compat.v1.gather", {"indices": [3, 0], "axis": 3}, x[..., [3, 0]]),
            ("math.l2_normalize", {"axis": -1}, x / np.linalg.norm(x, axis=-1, keepdims=True)),
            ("one_hot", {"depth": 2}, x.astype(int)[..., None] == np.arange(2)),
        ):
            with self.subTest(function):
                layers = [source("x", 2, 2, 4), layer("TFOpLambda", "it", call2("x", **keywords), function=function)]
                self.assert_gives(self.write("m.json", functional("m", layers, ["it"])), x, expected)

    def test_a_size_that_is_a_text_is_reported(self):
        path = self.write("m.json", functional("m", [source("x", "3"), layer("ReLU", "it", call2("x"))], ["it"]))
        result = self.call("check", path, code=None)
        self.assertIn("whole number", result.stdout + result.stderr)

    def test_a_dataset_in_another_file_is_not_followed(self):
        path = self.write("w.h5", k.hdf5({"far": Dataset((2,), layout="external")}))
        result = self.call("tensor", path, "far", "--values", code=None)
        self.assertIn("another file", result.stdout + result.stderr)

    def test_an_archive_finds_weights_by_class_and_position(self):
        x, first, second = normal(2, 3), normal(3, 3), normal(3, 2)
        layers = [
            source("x", 3),
            layer("Dense", "dense_1", call3(tensor("x")), call3(tensor("dense_1")), units=3, use_bias=False),
            layer("Dense", "dense", call3(tensor(("dense_1", 1, 0))), units=2, use_bias=False),
        ]
        config = functional("m", layers, ["dense"])
        datasets = {"layers/dense/vars/0": stored(first), "layers/dense_1/vars/0": stored(second, "deflated")}
        datasets["optimizer/vars/0"] = Dataset((9,))
        (self.folder / "unpacked").mkdir()
        for name, content in k.members(config, datasets).items():
            self.write("unpacked/" + name, content)
        packed = self.write("packed.keras", k.archive(config, datasets, zipfile.ZIP_DEFLATED))
        for path in self.write("m.keras", k.archive(config, datasets)), packed, self.folder / "unpacked":
            self.assert_gives(path, x, x @ first @ first @ second)
        self.assertRegex(self.call("info", packed).stdout, r"Parameters +15 ")

    def test_an_archive_of_keras_2_13_skips_a_number_after_each_layer_with_weights(self):
        x, kernels = normal(2, 3), normal(3, 3, 3)
        dense = [layer("Dense", name, units=3, use_bias=False) for name in "abc"]
        groups = [f"_layer_checkpoint_dependencies\\dense{end}/vars/0" for end in ("", "_2", "_4")]
        datasets = dict(zip(groups, map(stored, kernels), strict=True))
        path = self.write("m.keras", k.archive(k.sequential("m", [source("x", 3), *dense]), datasets))
        self.assert_gives(path, x, x @ kernels[0] @ kernels[1] @ kernels[2])

    def test_a_layer_that_a_nested_model_shares(self):
        x, (shared, other) = normal(2, 3), normal(2, 3, 3)
        first = layer("Dense", "a", call2("inner"), units=3, use_bias=False)
        inner = k.sequential("inner", [source("y", 3), first], call2("x"))
        # Keras 2 may repeat the entry of the outer model, with its calls.
        inner["config"]["layers"][1] = first
        last = layer("Dense", "b", call2("a"), units=3, use_bias=False)
        config = functional("m", [source("x", 3), inner, first, last], ["b"])
        # Keras 3 keeps a number for the shared layer, and Keras 2.19 does not.
        for group in "dense_1", "dense":
            datasets = {
                "layers/sequential/layers/dense/vars/0": stored(shared),
                f"layers/{group}/vars/0": stored(other),
            }
            path = self.write("m.keras", k.archive(config, datasets))
            self.assert_gives(path, x, x @ shared @ shared @ other)
            self.assertEqual(self.json("info", path)["parameters"], 18)

    def test_a_layer_norm_that_only_scales_lacks_no_weight(self):
        config = k.sequential("m", [source("x", 3), layer("LayerNormalization", "it", axis=[-1], rms_scaling=True)])
        path = self.write("m.keras", k.archive(config, {"layers/layer_normalization/vars/0": stored(normal(3))}))
        self.assertNotIn("lacks it", self.call("check", path).stdout)

    def test_layers_with_a_cost_and_no_values(self):
        window = {"filters": 5, "kernel_size": [3, 3], "strides": [2, 2], "activation": "tanh"}
        for kind, shape, settings, result, macs, parameters in (
            ("ConvLSTM2D", (4, 9, 8, 3), window, [4, 3, 5], 4 * 12 * 9 * 8 * 20, 9 * 8 * 20 + 20),
            ("CuDNNLSTM", (4, 3), {"units": 2}, [2], 4 * 5 * 8, 5 * 8 + 16),
            ("CuDNNGRU", (4, 3), {"units": 2}, [2], 4 * 5 * 6, 5 * 6 + 12),
        ):
            with self.subTest(kind):
                layers = [source("x", *shape), layer(kind, "it", call2("x"), **settings)]
                path = self.write("m.json", functional("m", layers, ["it"]))
                cost = self.json("cost", path, "--bind", "batch=1")
                self.assertEqual((cost["macs"], cost["parameters"]), (macs, parameters))
                self.assertEqual(self.json("shapes", path)["values"]["it"]["shape"], ["batch", *result])

    def test_texts_become_rows_of_numbers(self):
        layers = [source("x", 1, dtype="string")]
        layers.append(layer("TextVectorization", "it", call2("x"), split="whitespace", output_sequence_length=7))
        values = self.json("shapes", self.write("m.json", functional("m", layers, ["it"])))["values"]
        self.assertEqual(values["it"], {"dtype": "int64", "shape": ["batch", 7]})

    def test_a_crop_of_the_centre(self):
        x = normal(1, 5, 4, 2)
        self.assert_gives(self.one_layer("CenterCrop", x, [], height=2, width=2), x, x[:, 1:3, 1:3])

    def test_groups_of_queries_share_a_head(self):
        x, q, key, v, o = normal(1, 5, 3), normal(3, 4, 2), normal(3, 2, 2), normal(3, 2, 2), normal(4, 2, 3)
        queries, keys, values = (np.einsum("tm,mhd->htd", x[0], w) for w in (q, key.repeat(2, 1), v.repeat(2, 1)))
        expected = np.einsum("htd,hdm->tm", softmax(queries @ keys.swapaxes(1, 2) / np.sqrt(2)) @ values, o)
        settings = {"head_dim": 2, "num_query_heads": 4, "num_key_value_heads": 2, "use_bias": False}
        layers = [source("x", 5, 3), layer("GroupQueryAttention", "it", call2("x", "x"), **settings)]
        parts = {"query": q, "key": key, "value": v, "output": o}
        datasets = {f"layers/grouped_query_attention/_{name}_dense/vars/0": stored(w) for name, w in parts.items()}
        self.assert_gives(
            self.write("m.keras", k.archive(functional("m", layers, ["it"]), datasets)), x, expected[None]
        )

    def test_either_file_of_a_pair_finds_the_other(self):
        config, weights = k.small_model()
        graph = self.write("net.json", config)
        self.assertIn("is missing", self.call("check", graph).stdout)
        self.assertRegex(self.call("info", graph).stdout, r"Parameters +59 ")
        for path in self.write("net_weights.h5", k.legacy(weights)), graph, self.folder:
            self.assertIn("no problems", self.call("check", path).stdout)
            self.assertIn("head/dense", self.call("find", path, "op:Gemm").stdout)

    def test_a_nested_model_gets_its_weights_by_name_or_else_in_order(self):
        x, kernel, gamma, mean, variance = normal(2, 3), normal(3, 3), normal(3), normal(3), normal(3) ** 2
        inner = [source("in", 3), layer("BatchNormalization", "bn", center=False, epsilon=0.01)]
        inner.append(layer("Dense", "fc", units=3, use_bias=False))
        twice = k.sequential("inner", inner, call2("x"), call2(("inner", 1, 0)))
        config = functional("m", [source("x", 3), twice], [("inner", 2, 0)])

        def once(x):
            return ((x - mean) / np.sqrt(variance + 0.01) * gamma) @ kernel

        for suffix in "", "_1":
            arrays = {"bn%s/gamma": gamma, "fc%s/kernel": kernel, "bn%s/mean": mean, "bn%s/variance": variance}
            weights = {"inner": {name % suffix: stored(array) for name, array in arrays.items()}}
            self.assert_gives(self.write("m.h5", k.legacy(weights, config)), x, once(once(x)))
        self.call("node", self.folder / "m.h5", "inner@2/fc")

    def test_a_layer_of_the_users_is_not_taken_for_its_namesake(self):
        own = layer("Dense", "own", call3(tensor("x")), units=9) | {"module": None}
        config = functional("m", [source("x", 3), own, layer("ReLU", "relu", call3(tensor("own", 7)))], ["relu"])
        path = self.write("m.keras", k.archive(config, {"layers/dense/vars/0": Dataset((3, 7))}))
        self.assertRegex(self.call("check", path).stdout, r"Not understood\n.*Dense")
        self.assertRegex(self.call("shapes", path).stdout, r"relu .*\[batch, 7\]")

    def test_a_lambda_is_not_run(self):
        code = f"open({str(self.folder / 'ran')!r}, 'w')"
        path = self.one_layer("Lambda", normal(1, 2), [], function=[code, None, None], function_type="lambda")
        self.assertRegex(self.call("check", path).stdout, r"Not understood\n.*Lambda")
        self.assertFalse((self.folder / "ran").exists())

    def test_keras_1(self):
        convolution = {"nb_filter": 4, "nb_row": 3, "nb_col": 3, "border_mode": "valid", "dim_ordering": "th"}
        layers = [
            layer("Convolution2D", "conv", batch_input_shape=[None, 1, 5, 5], **convolution),
            layer("Flatten", "flat"),
            layer("Dense", "fc", output_dim=2, bias=False),
        ]
        config = {"class_name": "Sequential", "keras_version": "1.2.2"}
        config["config"] = k.sequential("m", layers)["config"]["layers"]
        self.assertRegex(self.call("info", self.write("m.json", config)).stdout, r"Parameters +112 ")

    def test_an_archive_that_is_cut_off_shows_its_graph(self):
        whole = k.archive(k.small_model()[0], {"layers/conv2d/vars/0": Dataset((3000,))})
        path = self.write("m.keras", whole[:-3000])
        self.assertIn("is truncated", self.call("check", path, code=1).stdout)
        self.assertIn("conv", self.call("find", path, "op:Conv").stdout)

    def test_a_file_that_is_cut_off_shows_its_graph(self):
        config, weights = k.small_model()
        whole = k.legacy(weights, config)
        path = self.write("m.h5", whole[:-3000])
        self.assertIn("is truncated", self.call("check", path, code=1).stdout)
        self.assertIn("conv", self.call("find", path, "op:Conv").stdout)
        for at in range(8, len(whole), len(whole) // 25):
            self.write("m.h5", whole[:at] + b"\xff" * 16 + whole[at + 16 :])
            self.assertIn(self.call("check", path, code=None).returncode, (0, 1, 2))

    def test_the_seeds_open(self):
        for name, seeds, opened in k.fuzz_targets(self.folder):
            for seed in seeds:
                self.write(name, seed)
                self.call("info", self.folder / (opened or name))

    @harness.needs_reference(SAMPLES)
    def test_real_files(self):
        for name, counts in {
            "birdnet.keras": r"Nodes +91\n.*\n.* 229,508 .* 128 tensors",
            "resnet8.h5": r"Nodes +29\n.*\n.* 78,666 .* 48 tensors",
            "tiramisu67.json": r"Nodes +300\n",
        }.items():
            self.assertRegex(self.call("info", SAMPLES / name).stdout, counts)
            self.call("check", SAMPLES / name)


class MeaningsTest(Case):
    def test_same_padding_puts_the_odd_one_last(self):
        x, kernel, bias = normal(2, 6, 3), normal(3, 3, 4), normal(4)
        path = self.one_layer("Conv1D", x, [kernel, bias], filters=4, kernel_size=[3], strides=[2], padding="same")
        padded = np.pad(x, ((0, 0), (0, 1), (0, 0)))
        self.assert_gives(path, x, sum(padded[:, at : at + 5 : 2] @ kernel[at] for at in range(3)) + bias)

    def test_a_depthwise_multiplier_keeps_the_results_of_a_channel_together(self):
        x, kernel = normal(1, 4, 3), normal(2, 3, 2)
        path = self.one_layer("DepthwiseConv1D", x, [kernel], kernel_size=[2], depth_multiplier=2, use_bias=False)
        self.assert_gives(path, x, sum(x[:, at : at + 3, :, None] * kernel[at] for at in range(2)).reshape(1, 3, 6))

    def test_a_transposed_convolution(self):
        x, kernel = normal(1, 4, 3), normal(3, 2, 3)
        settings = {"filters": 2, "kernel_size": [3], "strides": [2], "padding": "same", "use_bias": False}
        full = np.zeros((1, 9, 2))
        for at in range(3):
            full[:, at : at + 7 : 2] += x @ kernel[at].T
        self.assert_gives(self.one_layer("Conv1DTranspose", x, [kernel], **settings), x, full[:, :8])

    def test_time_distributed(self):
        x = normal(2, 3, 4, 5)
        path = self.one_layer("TimeDistributed", x, [], layer=layer("GlobalMaxPooling1D", "inner"))
        self.assert_gives(path, x, x.max(2))

    def test_a_bidirectional_lstm(self):
        x = normal(2, 4, 3)
        forward, backward = ([normal(3, 8), normal(2, 8), normal(8)] for _ in range(2))
        inner = layer("LSTM", "lstm", units=2, activation="tanh", recurrent_activation="sigmoid", return_sequences=True)
        path = self.one_layer("Bidirectional", x, forward + backward, layer=inner, merge_mode="concat")
        self.assert_gives(path, x, np.concatenate([lstm(x, *forward), lstm(x[:, ::-1], *backward)[:, ::-1]], -1))

    def test_the_hard_sigmoid_is_that_of_the_version(self):
        x, weights = normal(2, 4, 3), [normal(3, 8), normal(2, 8), normal(8)]
        for version, slope in ("2.2.4", 0.2), ("3.1.0", 1 / 6):
            path = self.one_layer(
                "LSTM", x, weights, version, units=2, activation="tanh", recurrent_activation="hard_sigmoid"
            )
            self.call("convert", path, "-o", self.folder / "m.onnx")
            [cell] = [node for node in onnx.load(self.folder / "m.onnx").graph.node if node.op_type == "LSTM"]
            written = {entry.name: onnx.helper.get_attribute_value(entry) for entry in cell.attribute}
            self.assertEqual(written["activations"][0], b"HardSigmoid")
            self.assertAlmostEqual(written["activation_alpha"][0], slope)
            # The evaluator lacks an LSTM with activations of its own.
            if not has_runtime():
                continue
            expected = lstm(x, *weights, gate=lambda z, slope=slope: np.clip(slope * z + 0.5, 0, 1))[:, -1]
            np.testing.assert_allclose(run(self.folder / "m.onnx", {"x": x})["it"], expected, 1e-4, 1e-4)

    def test_causal_attention(self):
        x, projections, out = normal(2, 5, 4), [normal(4, 2, 3) for _ in range(3)], normal(2, 3, 4)
        keywords = {"value": ["x", 0, 0], "use_causal_mask": True}
        path = self.one_layer(
            "MultiHeadAttention", x, [*projections, out], keywords=keywords, num_heads=2, key_dim=3, use_bias=False
        )
        query, key, value = (np.einsum("btd,dhs->bhts", x, w) for w in projections)
        shares = softmax(np.where(np.tri(5), query @ key.swapaxes(2, 3) / np.sqrt(3), -np.inf))
        self.assert_gives(path, x, np.einsum("bhts,hsd->btd", shares @ value, out))
        self.assertIn("Attention · 2 heads · causal", self.call("explain", path).stdout)

    def test_no_values_are_given_under_a_mask(self):
        layers = [source("x", 3, 2), layer("Masking", "mask"), layer("GlobalAveragePooling1D", "pool")]
        result = self.call(
            "eval", self.write("m.json", k.sequential("m", layers)), "--random", "-o", self.folder, code=2
        )
        self.assertIn("under a mask", result.stderr)

    def test_a_merge_adds_axes_after_the_batch(self):
        x = normal(3, 3, 2)
        layers = [
            source("x", 3, 2),
            layer("GlobalMaxPooling1D", "pool", call2("x")),
            layer("Multiply", "gate", call2("x", "pool")),
        ]
        self.assert_gives(self.write("m.json", functional("m", layers, ["gate"])), x, x * x.max(1)[:, None])

    def test_operations_of_keras_3_and_of_tensorflow(self):
        x = normal(2, 4, 3)
        every_other = {"start": None, "stop": None, "step": 2}
        ellipsis = {"class_name": "__ellipsis__"}
        layers = [
            source("x", 4, 3),
            operation("Subtract", "a", call3(2, tensor("x"))),
            operation(
                "GetItem", "b", call3(tensor("x"), [ellipsis, {"class_name": "__slice__", "config": every_other}, -1])
            ),
            layer("TFOpLambda", "c", ["_CONSTANT_VALUE", -1, [1, 2, 3], {"y": ["x", 0, 0]}], function="math.truediv"),
            layer(
                "SlicingOpLambda",
                "d",
                ["x", 0, 0, {"slice_spec": [ellipsis, None, every_other]}],
                function="__operators__.getitem",
            ),
            layer("TFOpLambda", "e", ["x", 0, 0, {"num_or_size_splits": [1, 3], "axis": 1}], function="split"),
            layer("TensorFlowOpLayer", "f", call2("x"), node_def={"op": "Sub"}, constants={"0": 0.5}),
        ]
        path = self.write("m.json", functional("m", layers, ["a", "b", "c", "d", ("e", 0, 1), "f"]))
        self.assert_gives(path, x, 2 - x, x[..., ::2, -1], [1, 2, 3] / x, x[..., None, ::2], x[:, 1:], 0.5 - x)


if __name__ == "__main__":
    harness.main()
