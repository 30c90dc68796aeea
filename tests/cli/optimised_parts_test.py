"""Parts and first views of models as optimisers and quantisers leave them, and of rarer layers."""

from harness import Case, main
from oracle import np, onnx
from parts_test import HEAD_SIZE, HEADS, WIDTH, Net

LAYER = ["RMSNorm", "Attention", "Add", "RMSNorm", "Gated MLP", "Add"]


class RuntimeNet(Net):
    """With ONNX Runtime's operators, and with modules where a test asks for them."""

    module = ""

    def op(self, kind, *operands, results=1, **attributes):
        outputs = super().op(kind, *operands, results=results, **attributes)
        if kind in ("SkipLayerNormalization", "QLinearAdd", "QLinearMul", "QLinearSoftmax"):
            self.nodes[-1].domain = "com.microsoft"
        self.nodes[-1].name = self.module + self.nodes[-1].name
        return outputs

    def layers(self, x, count):
        for layer in range(count):
            self.module = f"/layers.{layer}/" if self.module else ""
            x = self.op("Add", x, self.attention(self.rms_norm(x), modern=True))
            x = self.op("Add", x, self.feed_forward(self.rms_norm(x)))
        return x

    def feed_forward(self, x):
        return self.gated_mlp(x)

    def save(self, path, result, **inputs):
        model = onnx.load(super().save(path, result, **inputs))
        model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
        for given in model.graph.input:
            if given.name == "ids":
                given.type.tensor_type.elem_type = onnx.TensorProto.INT64
        onnx.save(model, path)
        return path


class DynamicNet(RuntimeNet):
    """As `quantize_dynamic` writes it."""

    def linear(self, x, rows, columns):
        small, scale, zero = self.op("DynamicQuantizeLinear", x, results=3)
        product = self.op("MatMulInteger", small, np.ones((rows, columns), np.int8), zero, np.int8(0))
        return self.op("Mul", self.op("Cast", product, to=1), self.op("Mul", scale, 0.1))

    def embedded(self):
        return self.op("DequantizeLinear", self.op("Gather", np.ones((50, WIDTH), np.uint8), "ids"), 0.1, np.uint8(0))


class OptimisedPartsTest(Case):
    def saved(self, net, result, **inputs):
        return net.save(self.folder / "m.onnx", result, **(inputs or {"x": [1, 8, WIDTH]}))

    def labels(self, model):
        boxes = self.geometry(model)["boxes"]
        return [box["label"] for box in boxes if box["kind"] not in ("input", "output", "stub", "frame")]

    def part_labels(self, model, kind):
        return [part["label"] for part in self.json("explain", model)["parts"] if part["kind"] == kind]

    def stacks(self, model):
        return [stack["size"] for stack in self.json("explain", model)["stacks"]]

    def test_a_quantised_table_is_an_embedding_and_the_first_layer_counts(self):
        net = DynamicNet()
        model = self.saved(net, net.layers(net.embedded(), 3), ids=[1, 8])
        self.assertTrue(self.json("explain", model)["summary"].startswith("Decoder-only transformer: 3 layers, width"))
        self.assertEqual(self.part_labels(model, "embedding"), ["Embedding · 50 × 24"])
        self.assertCountEqual(self.labels(model), ["Embedding", *LAYER, "2 more"])

    def test_quantised_experts_are_one_box(self):
        class Mixtures(DynamicNet):
            feed_forward = Net.experts

        net = Mixtures()
        labels = self.labels(self.saved(net, net.layers(net.embedded(), 3), ids=[1, 8]))
        self.assertCountEqual(labels, ["Embedding", *LAYER[:4], "Mixture of experts", "Add", "2 more"])

    def test_operators_on_quantised_values_make_the_same_parts(self):
        class Static(RuntimeNet):
            def op(self, kind, *operands, **attributes):
                if kind not in ("Add", "Mul", "MatMul", "Softmax"):
                    return super().op(kind, *operands, **attributes)
                plain, packing = super().op, (0.1, np.uint8(0))
                packed = [one for x in operands for one in (plain("QuantizeLinear", x, *packing), *packing)]
                extra = {"opset": 13} if kind == "Softmax" else {}
                result = plain("QLinear" + kind, *packed, *packing, **attributes, **extra)
                # The quantiser unpacks a value once more for each reader of its shape.
                plain("Shape", plain("DequantizeLinear", result, *packing))
                return plain("DequantizeLinear", result, *packing)

        net, x = Static(), "x"
        for _ in range(3):
            x = net.layer_norm(net.op("Add", x, net.attention(x)))
            x = net.layer_norm(net.op("Add", x, net.gelu_mlp(x)))
        model = self.saved(net, x)
        self.assertEqual(self.part_labels(model, "attention"), ["Attention · 6 heads"] * 3)
        self.assertEqual(self.part_labels(model, "norm"), ["LayerNorm"] * 6)
        self.assertEqual(self.part_labels(model, "mlp"), ["MLP · 24 → 40 → 24 · GELU"] * 3)

    def test_sums_that_are_fused_with_the_next_norm_leave_a_stack_whole(self):
        for is_last_fused in (False, True):
            net = RuntimeNet()
            x = net.linear("x", WIDTH, WIDTH)
            normed = net.op("LayerNormalization", x, np.ones(WIDTH))
            for sublayer in [net.attention, net.gelu_mlp] * 2 + [net.attention]:
                normed, _, _, x = net.op("SkipLayerNormalization", sublayer(normed), x, np.ones(WIDTH), results=4)
            y = net.gelu_mlp(normed)
            y = net.op("SkipLayerNormalization", y, x, np.ones(WIDTH)) if is_last_fused else net.op("Add", y, x)
            model = self.saved(net, y)
            self.assertEqual(self.stacks(model), [3])
            self.assertEqual(len(self.part_labels(model, "mlp")), 3)

    def test_half_of_a_layer_norm_is_no_rms_norm(self):
        net = RuntimeNet()
        centred = net.op("Sub", "x", net.op("ReduceMean", "x", axes=[-1]))
        y = net.linear(net.op("SimplifiedLayerNormalization", centred, np.ones(WIDTH)), WIDTH, WIDTH)
        model = self.saved(net, net.op("SimplifiedLayerNormalization", y, np.ones(WIDTH)))
        self.assertEqual(self.part_labels(model, "norm"), ["LayerNorm", "RMSNorm"])

    def test_operators_without_a_module_do_not_cut_their_block(self):
        class Rewritten(RuntimeNet):
            module = "/stem/"

            def rotated(self, x):
                module, self.module = self.module, ""
                turned = super().rotated(self.op("Mul", x, self.op("Cos", self.angles)))
                self.module = module
                return turned

        net = Rewritten()
        net.angles = net.op("Cast", "ids", to=1)
        model = self.saved(net, net.layers(net.linear("x", WIDTH, WIDTH), 3), x=[1, 8, WIDTH], ids=[8, HEAD_SIZE])
        self.assertCountEqual(self.labels(model), ["stem", *LAYER, "2 more"])

    def test_convolutions_that_lost_their_module_join_their_residual_block(self):
        class Folded(RuntimeNet):
            def conv(self, *arguments):
                module, self.module = self.module, ""
                result = super().conv(*arguments)
                self.module = module
                return result

        net, x, channels = Folded(), "x", 4
        for block in range(5):
            net.module = f"/{'abcde'[block]}/"
            x, channels = net.basic_block(x, channels, 2 * channels), 2 * channels
        model = self.saved(net, net.op("GlobalAveragePool", x), x=[1, 4, 64, 64])
        boxes = self.geometry(model, "--scope", "c", "--depth", "all")["boxes"]
        self.assertEqual([box["label"] for box in boxes].count("Conv"), 3)

    def test_constants_that_nothing_reads_are_one_box(self):
        net, x = RuntimeNet(), "x"
        for _ in range(30):
            net.op("Constant", value_float=6.0)
        for _ in range(4):
            x = net.basic_block(x, 4, 4)
        labels = self.labels(self.saved(net, x, x=[1, 4, 8, 8]))
        self.assertEqual(labels.count("Unused"), 1)
        self.assertNotIn("Constant", labels)

    def test_an_encoder_comes_first_in_any_order_of_the_nodes(self):
        net = RuntimeNet()
        y, memory = net.linear("y", WIDTH, WIDTH), net.linear("x", WIDTH, WIDTH)
        for layer in range(2):
            y = net.layer_norm(net.op("Add", y, net.attention(y, modern=True)))
            for _ in range(3 if layer == 0 else 0):
                memory = net.layer_norm(net.op("Add", memory, net.attention(memory)))
                memory = net.layer_norm(net.op("Add", memory, net.gelu_mlp(memory)))
            y = net.layer_norm(net.op("Add", y, net.attention(y, memory)))
            y = net.layer_norm(net.op("Add", y, net.gelu_mlp(y)))
        self.assertIn(
            ": 3 + 2 layers", self.json("explain", self.saved(net, y, x=[1, 5, WIDTH], y=[1, 8, WIDTH]))["summary"]
        )

    def test_a_mask_of_repeated_positions_is_causal(self):
        class Tiled(RuntimeNet):
            def mask(self):
                columns = self.op("Tile", np.arange(8).reshape(1, 8), [8, 1])
                return self.op("Where", self.op("LessOrEqual", columns, np.arange(8).reshape(8, 1)), 0.0, -1e9)

        net = Tiled()
        labels = self.part_labels(self.saved(net, net.attention("x", modern=True)), "attention")
        self.assertEqual(labels, ["Attention · 6 heads, 2 KV · RoPE · causal"])

    def test_a_mask_for_each_layer_goes_into_its_attention(self):
        class Masked(RuntimeNet):
            def mask(self):
                return self.op("Mul", self.op("Cast", self.op("Equal", "ids", 0), to=1), -1e9)

        net = Masked()
        self.assertNotIn("Mask", self.labels(self.saved(net, net.layers("x", 3), x=[1, 8, WIDTH], ids=[1, 8])))

    def test_queries_and_keys_of_unit_length_have_their_projections(self):
        class Cosine(RuntimeNet):
            def rotated(self, x):
                return self.op("Div", x, self.op("Clip", self.op("ReduceL2", x, axes=[-1]), 1e-12))

        net = Cosine()
        model = self.saved(net, net.layers(net.linear("x", WIDTH, WIDTH), 3))
        self.assertCountEqual(self.labels(model), ["MatMul", *LAYER, "2 more"])

    def test_a_convolution_before_each_projection_makes_no_cross_attention(self):
        class Convolved(RuntimeNet):
            def heads(self, x, count):
                image = self.op("Conv", self.op("Transpose", x, perm=[0, 2, 1]), np.ones((WIDTH, 1, 3)), group=WIDTH)
                return super().heads(self.op("Transpose", image, perm=[0, 2, 1]), count)

        net = Convolved()
        self.assertEqual(self.part_labels(self.saved(net, net.attention("x")), "attention"), ["Attention · 6 heads"])

    def test_heads_across_channels_do_not_have_the_size_of_the_sequence(self):
        net = RuntimeNet()
        q, k, v = (net.op("Transpose", net.heads("x", HEADS), perm=[0, 1, 3, 2]) for _ in "qkv")
        shares = net.softmax(net.op("MatMul", q, net.op("Transpose", k, perm=[0, 1, 3, 2])))
        mixed = net.op("Reshape", net.op("Transpose", net.op("MatMul", shares, v), perm=[0, 3, 1, 2]), [0, 0, WIDTH])
        parts = self.json("explain", self.saved(net, net.linear(mixed, WIDTH, WIDTH)))["parts"]
        self.assertEqual([part["facts"]["head_size"] for part in parts], [HEAD_SIZE])

    def test_latent_attention_is_no_cross_attention(self):
        class Latent(RuntimeNet):
            def heads(self, x, count):
                return super().heads(self.rms_norm(self.linear(x, WIDTH, WIDTH)), count)

        net = Latent()
        summary = self.json("explain", self.saved(net, net.layers(net.linear("x", WIDTH, WIDTH), 3)))["summary"]
        self.assertTrue(summary.startswith("Decoder-only transformer: 3 layers, width 24."), summary)

    def test_groups_of_experts_are_not_counted_as_those_chosen(self):
        net = RuntimeNet()
        scores = net.op("Sigmoid", net.linear("x", WIDTH, 8))
        best, _ = net.op("TopK", net.op("Reshape", scores, [1, 8, 2, 4]), [2], results=2)
        shares, _ = net.op(
            "TopK",
            net.op("Mul", scores, net.op("Reshape", net.op("ReduceMax", best, axes=[2, 3]), [1, 8, 1])),
            [3],
            results=2,
        )
        y = net.op(
            "Sum", *(net.op("Mul", net.gated_mlp("x"), share) for share in net.op("Split", shares, results=3, axis=-1))
        )
        self.assertEqual(self.part_labels(self.saved(net, y), "experts"), ["Mixture of experts · 8 experts · top 3"])

    def test_attention_may_be_linear(self):
        net = RuntimeNet()
        q, k, v = (net.heads("x", HEADS) for _ in "qkv")
        summary = net.op("MatMul", net.op("Transpose", net.op("Relu", k), perm=[0, 1, 3, 2]), v)
        mixed = net.op("Transpose", net.op("MatMul", net.op("Relu", q), summary), perm=[0, 2, 1, 3])
        model = self.saved(net, net.linear(net.op("Reshape", mixed, [0, 0, WIDTH]), WIDTH, WIDTH))
        self.assertEqual(self.part_labels(model, "attention"), ["Linear attention · 6 heads"])

    def test_a_layer_that_is_in_no_stack_is_counted_too(self):
        net = RuntimeNet()
        x = net.linear(net.attention("x"), WIDTH, WIDTH)
        self.assertIn(
            "3 layers and 1 more in no stack", self.json("explain", self.saved(net, net.layers(x, 3)))["summary"]
        )

    def test_layers_of_an_unknown_kind_are_a_stack_and_not_fully_connected(self):
        net = RuntimeNet()
        x = net.linear("x", WIDTH, WIDTH)
        for _ in range(4):
            normed = net.layer_norm(x)
            weights = net.op("Exp", net.linear(normed, WIDTH, WIDTH))
            sums = net.op("CumSum", net.op("Mul", weights, net.linear(normed, WIDTH, WIDTH)), 1)
            x = net.op("Add", x, net.linear(net.op("Div", sums, net.op("CumSum", weights, 1)), WIDTH, WIDTH))
            x = net.op("Add", x, net.gelu_mlp(net.layer_norm(x)))
        model = self.saved(net, x)
        self.assertRegex(self.json("explain", model)["summary"], r"^Graph of \d+ operators: Residual block ×4\.")
        self.assertLessEqual({"Arithmetic", "3 more"}, set(self.labels(model)))

    def test_a_stem_is_no_block_and_a_pool_in_a_block_is_its_stride(self):
        net = RuntimeNet()
        x = net.op("Relu", net.conv("x", 3, 4))
        for _ in range(2):
            x = net.op("Add", x, net.op("Relu", net.conv(x, 4, 4)))
        for block in range(3):
            y = net.op("Relu", net.conv(x, 4, 8, 1))
            if block == 0:
                x, y = (net.op("AveragePool", one, kernel_shape=[2, 2], strides=[2, 2]) for one in (x, y))
            x = net.op("Add", x, net.conv(y, 8, 4, 5))
        self.assertEqual(self.stacks(self.saved(net, x, x=[1, 3, 8, 8])), [2, 3])

    def test_joined_branches_do_not_have_the_width_of_one(self):
        net, x = RuntimeNet(), "x"
        for _ in range(3):
            half = net.conv(x, 8, 4)
            x = net.op("Add", x, net.op("Concat", half, net.conv(half, 4, 4, 5), axis=1))
        self.assertEqual(self.part_labels(self.saved(net, x, x=[1, 8, 8, 8]), "residual"), ["Residual block"] * 3)

    def test_the_side_of_an_image_is_no_width(self):
        net, x = RuntimeNet(), "x"
        for _ in range(2):
            x = net.op("Add", x, net.conv(x, WIDTH, WIDTH))
            tokens = net.op("Transpose", net.op("Reshape", x, [1, WIDTH, 25]), perm=[0, 2, 1])
            image = net.op("Reshape", net.op("Transpose", net.attention(tokens), perm=[0, 2, 1]), [1, WIDTH, 5, 5])
            x = net.op("Add", x, image)
        labels = self.part_labels(self.saved(net, x, x=[1, WIDTH, 5, 5]), "block")
        self.assertEqual(labels, ["Conv and attention block · 6 heads"] * 2)

    def test_a_tower_that_is_pooled_by_attention_is_no_decoder(self):
        net = RuntimeNet()
        left, right = (net.layers(net.linear(name, WIDTH, WIDTH), 2) for name in "xy")
        model = self.saved(
            net, net.op("Mul", net.attention("q", left), right), x=[1, 8, WIDTH], y=[1, 8, WIDTH], q=[1, 1, WIDTH]
        )
        self.assertTrue(self.json("explain", model)["summary"].startswith("Two transformers side by side"))

    def test_a_numbered_module_is_titled_by_its_stack(self):
        net, x, channels = RuntimeNet(), "x", 3
        for stage, blocks in enumerate((2, 3, 9, 2)):
            net.module = f"/stages.{stage}/down/"
            x, channels = net.conv(x, channels, 2 * channels, 5, 2), 2 * channels
            for block in range(blocks):
                net.module = f"/stages.{stage}/blocks.{block}/"
                x = net.basic_block(x, channels, channels)
        labels = self.labels(self.saved(net, x, x=[1, 3, 64, 64]))
        self.assertEqual([labels.count(f"Residual block ×{size}") for size in (2, 3)], [2, 1])

    def test_activations_around_a_layer_are_no_run(self):
        net, x = RuntimeNet(), "x"
        for block in range(4):
            y = x
            for layer in range(2):
                net.module = f"/blocks.{block}/{'ab'[layer]}/"
                y = net.conv(y, 4, 4, 1 + 2 * layer)
                net.module = f"/blocks.{block}/act{layer}/"
                y = net.op("Mul", y, net.op("Sigmoid", y))
            net.module = f"/blocks.{block}/"
            x = net.op("Add", x, y)
        self.assertEqual(self.labels(self.saved(net, x, x=[1, 4, 8, 8])), ["Conv", "SiLU"] * 2 + ["Add", "3 more"])


if __name__ == "__main__":
    main()
