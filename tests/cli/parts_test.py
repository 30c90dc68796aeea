"""Parts and stacks of models that are built here from their papers' formulas, with no name that says anything."""

import re
from collections import Counter

import samples
from harness import Case, main
from oracle import np, onnx

WIDTH, HEADS, KV_HEADS, HEAD_SIZE = 24, 6, 2, 4


class Net:
    def __init__(self):
        self.nodes, self.weights = [], []

    def op(self, kind, *operands, results=1, **attributes):
        number = len(self.nodes)
        names = [self.constant(x) if not isinstance(x, str) else x for x in operands]
        outputs = [f"v{number}_{port}" for port in range(results)]
        self.nodes.append(onnx.helper.make_node(kind, names, outputs, f"n{number}", **attributes))
        return outputs[0] if results == 1 else outputs

    def constant(self, value):
        array = np.asarray(value)
        name = f"c{len(self.weights)}"
        self.weights.append(onnx.numpy_helper.from_array(array.astype("f") if array.dtype.kind == "f" else array, name))
        return name

    def linear(self, x, rows, columns):
        return self.op("MatMul", x, np.ones((rows, columns)))

    def rms_norm(self, x):
        mean = self.op("ReduceMean", self.op("Pow", x, 2.0), axes=[-1])
        return self.op("Mul", self.op("Div", x, self.op("Sqrt", self.op("Add", mean, 1e-6))), np.ones(WIDTH))

    def layer_norm(self, x):
        centred = self.op("Sub", x, self.op("ReduceMean", x, axes=[-1]))
        variance = self.op("ReduceMean", self.op("Mul", centred, centred), axes=[-1])
        scaled = self.op("Div", centred, self.op("Sqrt", self.op("Add", variance, 1e-5)))
        return self.op("Add", self.op("Mul", scaled, np.ones(WIDTH)), np.ones(WIDTH))

    def heads(self, x, count):
        split = self.op("Reshape", self.linear(x, WIDTH, count * HEAD_SIZE), [0, 0, count, HEAD_SIZE])
        return self.op("Transpose", split, perm=[0, 2, 1, 3])

    def rotated(self, x):
        low, high = self.op("Split", x, results=2, axis=-1)
        swapped = self.op("Concat", self.op("Neg", high), low, axis=-1)
        table = np.ones((8, HEAD_SIZE))
        return self.op("Add", self.op("Mul", x, table), self.op("Mul", swapped, table))

    def repeated(self, x):
        wide = self.op("Expand", self.op("Unsqueeze", x, [2]), [1, 1, HEADS // KV_HEADS, 1, 1])
        return self.op("Reshape", wide, [0, HEADS, -1, HEAD_SIZE])

    def attention(self, x, memory=None, modern=False):
        q = self.heads(x, HEADS)
        k, v = (self.heads(memory or x, KV_HEADS if modern else HEADS) for _ in "kv")
        if modern:
            q, k, v = self.rotated(q), self.repeated(self.rotated(k)), self.repeated(v)
        scores = self.op("Mul", self.op("MatMul", q, self.op("Transpose", k, perm=[0, 1, 3, 2])), 0.5)
        if modern:
            scores = self.op("Add", scores, self.mask())
        mixed = self.op("Transpose", self.op("MatMul", self.softmax(scores), v), perm=[0, 2, 1, 3])
        return self.linear(self.op("Reshape", mixed, [0, 0, WIDTH]), WIDTH, WIDTH)

    def mask(self):
        return np.triu(np.full((8, 8), -1e9), 1)

    def softmax(self, x):
        return self.op("Softmax", x, axis=-1)

    def gated_mlp(self, x):
        gate = self.linear(x, WIDTH, 40)
        silu = self.op("Mul", gate, self.op("Sigmoid", gate))
        return self.linear(self.op("Mul", silu, self.linear(x, WIDTH, 40)), 40, WIDTH)

    def gelu_mlp(self, x):
        hidden = self.linear(x, WIDTH, 40)
        gate = self.op("Add", self.op("Erf", self.op("Div", hidden, 2**0.5)), 1.0)
        return self.linear(self.op("Mul", self.op("Mul", hidden, gate), 0.5), 40, WIDTH)

    def experts(self, x):
        shares, chosen = self.op("TopK", self.op("Softmax", self.linear(x, WIDTH, 3)), [2], results=2)
        weights = self.op("ScatterElements", np.zeros((1, 8, 3)), chosen, shares, axis=-1)
        each = self.op("Split", weights, results=3, axis=-1)
        return self.op("Sum", *(self.op("Mul", self.gated_mlp(x), share) for share in each))

    def conv(self, x, channels, wider, kernel=3, stride=1):
        weight = np.ones((wider, channels, kernel, kernel))
        return self.op("Conv", x, weight, pads=[kernel // 2] * 4, strides=[stride] * 2)

    def basic_block(self, x, channels, wider):
        stride = 1 if channels == wider else 2
        y = self.conv(self.op("Relu", self.conv(x, channels, wider, 3, stride)), wider, wider)
        return self.op("Relu", self.op("Add", y, x if stride == 1 else self.conv(x, channels, wider, 1, stride)))

    def save(self, path, result, **inputs):
        given = [onnx.helper.make_tensor_value_info(name, 1, shape) for name, shape in inputs.items()]
        output = onnx.helper.make_empty_tensor_value_info(result)
        graph = onnx.helper.make_graph(self.nodes, "g", given, [output], self.weights)
        onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)]), path)
        return path


class CompiledNet(Net):
    def softmax(self, x):
        powers = self.op("Exp", self.op("Sub", x, self.op("ReduceMax", x, axes=[-1])))
        return self.op("Div", powers, self.op("Expand", self.op("ReduceSum", powers, [-1]), [1, HEADS, 8, 8]))


class PagedNet(Net):
    def heads(self, x, count):
        """With a step between the projection and the attention that no recogniser knows."""
        return self.op("GatherElements", super().heads(x, count), np.zeros((1, count, 8, HEAD_SIZE), np.int64), axis=2)


class CompilerNet(Net):
    """As XLA has it: weights are inputs, and attention divides last."""

    def __init__(self):
        super().__init__()
        self.given = {}

    def linear(self, x, rows, columns):
        name = f"p{len(self.given)}"
        self.given[name] = [rows, columns]
        return self.op("MatMul", x, name)

    def attention(self, x):
        q, k, v = (self.heads(x, HEADS) for _ in "qkv")
        scores = self.op("MatMul", q, self.op("Transpose", k, perm=[0, 1, 3, 2]))
        powers = self.op("Exp", self.op("Sub", scores, self.op("ReduceMax", scores, axes=[-1])))
        mixed = self.op("Div", self.op("MatMul", powers, v), self.op("ReduceSum", powers, [-1]))
        joined = self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, WIDTH])
        return self.linear(joined, WIDTH, WIDTH)


class PartsTest(Case):
    def decoder(self, layers, mixtures=(), kind=Net):
        net = kind()
        x = net.linear("x", WIDTH, WIDTH)
        for layer in range(layers):
            x = net.op("Add", x, net.attention(net.rms_norm(x), modern=True))
            x = net.op("Add", x, (net.experts if layer in mixtures else net.gated_mlp)(net.rms_norm(x)))
        return net.save(self.folder / "m.onnx", net.linear(net.rms_norm(x), WIDTH, 50), x=[1, 8, WIDTH])

    def encoder_and_decoder(self):
        net = Net()
        memory, y = "x", net.linear("y", WIDTH, WIDTH)
        for _ in range(3):
            memory = net.layer_norm(net.op("Add", memory, net.attention(memory)))
            memory = net.layer_norm(net.op("Add", memory, net.gelu_mlp(memory)))
        for _ in range(2):
            y = net.layer_norm(net.op("Add", y, net.attention(y, modern=True)))
            y = net.layer_norm(net.op("Add", y, net.attention(y, memory)))
            y = net.layer_norm(net.op("Add", y, net.gelu_mlp(y)))
        return net.save(self.folder / "m.onnx", y, x=[1, 5, WIDTH], y=[1, 8, WIDTH])

    def resnet(self):
        net = Net()
        x, channels = net.op("Relu", net.conv("x", 3, 4, 7)), 4
        for wider, blocks in ((4, 2), (8, 4), (16, 3)):
            for _ in range(blocks):
                x, channels = net.basic_block(x, channels, wider), wider
        return net.save(self.folder / "m.onnx", net.op("GlobalAveragePool", x), x=[1, 3, 32, 32])

    def parts(self, report, kind):
        return [part for part in report["parts"] if part["kind"] == kind]

    def labels(self, model, *options):
        boxes = self.geometry(model, *options)["boxes"]
        return [box["label"] for box in boxes if box["kind"] not in ("input", "output", "stub")]

    def test_a_decoder_is_counted_and_described(self):
        report = self.json("explain", self.decoder(5))
        kinds = Counter(part["kind"] for part in report["parts"])
        self.assertEqual([kinds[kind] for kind in ("attention", "norm", "mlp", "rope")], [5, 11, 5, 10])
        for part in self.parts(report, "attention"):
            self.assertEqual(part["label"], "Attention · 6 heads, 2 KV · RoPE · causal")
            self.assertEqual([part["facts"][key] for key in ("heads", "kv_heads", "head_size")], [6, 2, 4])
        self.assertEqual({part["label"] for part in self.parts(report, "mlp")}, {"Gated MLP · 24 → 40 → 24 · SiLU"})
        self.assertEqual([stack["size"] for stack in report["stacks"]], [5])
        self.assertTrue(report["summary"].startswith("Decoder-only transformer: 5 layers, width 24."))

    def test_a_mask_that_is_a_band_makes_attention_windowed(self):
        rows, columns = np.arange(8).reshape(8, 1), np.arange(8).reshape(1, 8)
        ones = np.ones((8, 8), bool)

        def causal(net):
            return net.op("LessOrEqual", columns, rows)

        def both(net, first, second):
            return net.op("And", first, second)

        bands = {
            "shifted positions": lambda net: both(net, causal(net), net.op("Greater", columns, net.op("Sub", rows, 3))),
            "distance": lambda net: both(net, causal(net), net.op("Less", net.op("Sub", rows, columns), 3)),
            "both ways": lambda net: net.op("LessOrEqual", net.op("Abs", net.op("Sub", rows, columns)), 2),
            "two triangles": lambda net: net.op("Trilu", net.op("Trilu", ones, upper=0), -2),
            "stored": lambda net: np.triu(np.tril(ones), -2),
        }
        triangles = {
            "plain": causal,
            "after a cache": lambda net: both(
                net, net.op("Trilu", ones, upper=0), net.op("LessOrEqual", columns, net.op("Add", rows, 3))
            ),
            "stored triangle": lambda net: np.tril(ones),
        }
        for name, seen in (bands | triangles).items():

            class Masked(Net):
                def mask(self, seen=seen):
                    return self.op("Where", seen(self), 0.0, -1e9)

            with self.subTest(name):
                found = self.parts(self.json("explain", self.decoder(2, kind=Masked)), "attention")
                self.assertEqual([bool(part["facts"].get("windowed")) for part in found], [name in bands] * 2)

    def test_attention_is_the_same_with_its_softmax_spelled_out(self):
        found = self.parts(self.json("explain", self.decoder(2, kind=CompiledNet)), "attention")
        self.assertEqual([part["label"] for part in found], ["Attention · 6 heads, 2 KV · RoPE · causal"] * 2)

    def test_attention_whose_projections_are_not_found_is_not_called_cross(self):
        found = self.parts(self.json("explain", self.decoder(2, kind=PagedNet)), "attention")
        self.assertEqual([part["facts"]["cross"] for part in found], [False, False])

    def test_the_stages_add_up_to_the_whole(self):
        model = self.decoder(3)
        stages, cost = self.json("explain", model)["stages"], self.json("cost", model)
        self.assertEqual([stage["label"] for stage in stages], ["Linear", "Transformer layer ×3", "RMSNorm, Linear"])
        for key in ("macs", "parameters"):
            self.assertEqual(sum(stage[key] for stage in stages), cost[key])

    def test_layers_of_two_kinds_are_one_stack(self):
        report = self.json("explain", self.decoder(4, mixtures=(1, 3)))
        self.assertEqual([stack["size"] for stack in report["stacks"]], [4])
        self.assertEqual([part["facts"] for part in self.parts(report, "experts")], [{"experts": 3, "chosen": 2}] * 2)

    def test_an_encoder_is_told_from_its_decoder(self):
        report = self.json("explain", self.encoder_and_decoder())
        self.assertEqual([stack["size"] for stack in report["stacks"]], [3, 2])
        self.assertEqual(sum(part["facts"]["cross"] for part in self.parts(report, "attention")), 2)
        self.assertEqual([part["label"] for part in self.parts(report, "norm")], ["LayerNorm"] * 12)
        self.assertTrue(report["summary"].startswith("Encoder-decoder transformer: 3 + 2 layers"))

    def test_a_change_of_width_ends_a_stage(self):
        report = self.json("explain", self.resnet())
        self.assertEqual([stack["size"] for stack in report["stacks"]], [2, 4, 3])
        self.assertEqual(len(self.parts(report, "residual")), 9)

    def test_a_unit_length_is_no_norm_and_a_classifier_no_attention(self):
        net = Net()
        length = net.op("Sqrt", net.op("ReduceSum", net.op("Pow", "x", 2.0), [-1]))
        shares = net.op("Softmax", net.op("MatMul", net.op("Div", "x", length), "y"))
        report = self.json("explain", net.save(self.folder / "m.onnx", shares, x=[2, 4], y=[4, 3]))
        self.assertEqual(report["parts"], [])

    def test_parts_can_be_searched(self):
        model = self.decoder(2)
        report = self.json("explain", model)
        for query, kind in (("part:attention", "attention"), ("part:RMSNorm", "norm")):
            found = set(re.findall(r"\bn\d+\b", self.call("find", model, query).stdout))
            self.assertEqual(found, {name for part in self.parts(report, kind) for name in part["nodes"]})

    def test_the_first_view_has_each_stack_in_its_true_size(self):
        for model, expected in ((self.decoder(12), ["×12"]), (None, ["×2", "×4", "×3"])):
            boxes = self.geometry(model or self.resnet())["boxes"]
            labels = [box["label"] for box in boxes]
            self.assertEqual(re.findall(r" (×\d+)", " ".join(labels)), expected)
            self.assertFalse([label for label in labels if "…" in label or "block." in label])

    def test_spelled_out_cells_are_recognised(self):
        net = Net()
        gates = net.op("Add", net.linear("x", 8, 32), net.linear("h", 8, 32))
        i, f, g, o = net.op("Split", gates, results=4, axis=-1)
        kept = net.op("Mul", net.op("Sigmoid", f), "c")
        c = net.op("Add", kept, net.op("Mul", net.op("Sigmoid", i), net.op("Tanh", g)))
        h = net.op("Mul", net.op("Sigmoid", o), net.op("Tanh", c))
        r, z = (net.op("Sigmoid", net.op("Add", net.linear(h, 8, 8), net.linear("s", 8, 8))) for _ in "rz")
        n = net.op("Tanh", net.op("Add", net.linear(h, 8, 8), net.op("Mul", r, net.linear("s", 8, 8))))
        s = net.op("Add", n, net.op("Mul", z, net.op("Sub", "s", n)))
        model = net.save(self.folder / "m.onnx", s, **{name: [1, 8] for name in "xhcs"})
        labels = [part["label"] for part in self.parts(self.json("explain", model), "recurrent")]
        self.assertEqual(labels, ["LSTM cell · hidden 8", "GRU cell · hidden 8"])

    def test_a_gru_may_reset_its_state_before_its_layer(self):
        def joined(net):
            gates = net.op("Sigmoid", net.linear(net.op("Concat", "x", "h", axis=1), 16, 16))
            r, z = net.op("Split", gates, results=2, axis=1)
            n = net.op("Tanh", net.linear(net.op("Concat", "x", net.op("Mul", r, "h"), axis=1), 16, 8))
            return net.op("Add", net.op("Mul", z, "h"), net.op("Mul", net.op("Sub", 1.0, z), n))

        def apart(net, resets=True):
            r, z = (net.op("Sigmoid", net.op("Add", net.linear("x", 8, 8), net.linear("h", 8, 8))) for _ in "rz")
            state = net.op("Mul", r, "h") if resets else "h"
            n = net.op("Tanh", net.op("Add", net.linear("x", 8, 8), net.linear(state, 8, 8)))
            return net.op("Add", net.op("Mul", net.op("Sub", 1.0, z), "h"), net.op("Mul", z, n))

        for cell, count in ((joined, 1), (apart, 1), (lambda net: apart(net, resets=False), 0)):
            net = Net()
            report = self.json("explain", net.save(self.folder / "m.onnx", cell(net), x=[1, 8], h=[1, 8]))
            self.assertEqual(
                [part["label"] for part in self.parts(report, "recurrent")], ["GRU cell · hidden 8"] * count
            )
            for part in self.parts(report, "recurrent"):
                self.assertEqual(len(part["nodes"]), len(net.nodes))

    def test_attention_that_pools_is_no_layer_of_a_stack(self):
        net = Net()
        x = net.linear("x", WIDTH, WIDTH)
        for stage, layers in enumerate((2, 3, 4)):
            if stage > 0:
                some = net.op("Slice", net.op("Reshape", x, [1, -1, 2, WIDTH]), [0], [1], [2])
                x = net.attention(net.op("Reshape", some, [1, -1, WIDTH]), x)
                x = net.op("Add", x, net.gelu_mlp(x))
            for _ in range(layers):
                x = net.op("Add", x, net.attention(x))
                x = net.op("Add", x, net.gelu_mlp(x))
        mean = net.op("ReduceMean", x, axes=[1])
        y = net.op("Add", net.linear(mean, WIDTH, 5), net.linear(mean, WIDTH, 5))
        report = self.json("explain", net.save(self.folder / "m.onnx", y, x=[1, 16, WIDTH]))
        self.assertEqual([stack["size"] for stack in report["stacks"]], [2, 3, 4])
        self.assertEqual(sum(part["facts"].get("pools", False) for part in self.parts(report, "attention")), 2)
        self.assertNotIn("n" + mean[1:-2], report["stacks"][-1]["nodes"])

    def test_fire_modules_are_stacked_whole(self):
        net = Net()
        x, channels = net.op("Relu", net.conv("x", 3, 8)), 8
        for wider, modules in ((16, 2), (32, 3)):
            x = net.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
            for _ in range(modules):
                narrow = net.op("Relu", net.conv(x, channels, 2, 1))
                branches = [net.op("Relu", net.conv(narrow, 2, wider // 2, kernel)) for kernel in (1, 3)]
                x, channels = net.op("Concat", *branches, axis=1), wider
        model = net.save(self.folder / "m.onnx", net.op("Relu", net.conv(x, 32, 10, 1)), x=[1, 3, 16, 16])
        report = self.json("explain", model)
        stacks = [(stack["label"], len(stack["nodes"])) for stack in report["stacks"]]
        self.assertEqual(stacks, [("Fire module ×2", 14), ("Fire module ×3", 21)])
        self.assertEqual([part["facts"]["width"] for part in self.parts(report, "block")], [16, 16, 32, 32, 32])

    def test_two_layers_of_a_head_are_no_stack_beside_residual_blocks(self):
        net = Net()
        x = net.basic_block(net.basic_block(net.conv("x", 3, 4, 7), 4, 4), 4, 4)
        heads = []
        for _ in range(2):
            tower = net.op("Relu", net.conv(net.op("Relu", net.conv(x, 4, 6)), 6, 6))
            heads.append(net.conv(tower, 6, 2, 1))
        report = self.json(
            "explain", net.save(self.folder / "m.onnx", net.op("Concat", *heads, axis=1), x=[1, 3, 8, 8])
        )
        self.assertEqual([stack["label"] for stack in report["stacks"]], ["Residual block ×2"])

    def test_what_a_branch_computes_for_nobody_stays_in_its_box(self):
        net = Net()
        x, votes = net.linear("x", 4, 4), []
        for voter in range(4):
            hidden = net.op("Relu", net.linear(x, 4, 5 + voter))
            scores = net.op("Softmax", net.linear(hidden, 5 + voter, 3))
            net.op("Cast", net.op("Reshape", net.op("ArgMax", scores), [-1]), to=1)
            votes.append(net.op("Mul", scores, 0.25))
        labels = self.labels(net.save(self.folder / "m.onnx", net.op("Sum", *votes), x=[1, 4]))
        self.assertEqual(Counter(labels), {"MatMul": 1, "Parallel branches": 1, "MLP": 4, "Sum": 1})

    def test_single_reshapes_join_the_layers_that_they_serve(self):
        net = Net()
        x = net.layer_norm(net.op("Reshape", net.linear("x", 6, 12), [1, -1, WIDTH]))
        x = net.layer_norm(net.op("Reshape", net.op("ReduceMax", net.gelu_mlp(x), axes=[1]), [1, WIDTH]))
        labels = self.labels(net.save(self.folder / "m.onnx", net.gelu_mlp(x), x=[1, 8, 6]))
        self.assertEqual(labels, ["MatMul", "LayerNorm", "MLP", "ReduceMax", "LayerNorm", "MLP"])

    def test_a_loop_or_an_if_names_the_cells_within_it(self):
        net, branches = Net(), {}
        for name in ("then_branch", "else_branch"):
            weight = np.ones((1, 3 * 8, 8))
            result = onnx.helper.make_empty_tensor_value_info(net.op("GRU", "x", weight, weight, hidden_size=8))
            branches[name] = onnx.helper.make_graph(net.nodes[-1:], name, [], [result])
        chosen = net.op("If", np.array(True), **branches)
        del net.nodes[:2]
        picture = self.export(net.save(self.folder / "m.onnx", chosen, x=[5, 1, 8]), "svg").read_text()
        self.assertEqual(picture.count(">GRU<"), 3)

    def test_a_selective_scan_is_a_state_space_cell(self):
        net = Net()
        wide = net.op("Transpose", net.linear("x", 4, 6), perm=[0, 2, 1])
        u = net.op("Transpose", net.op("Conv", wide, np.ones((6, 1, 1)), group=6), perm=[0, 2, 1])
        step = net.op("Unsqueeze", net.op("Softplus", net.linear(u, 6, 6)), [3])
        state = net.op("Add", net.op("Mul", net.op("Exp", net.op("Mul", step, -np.ones((6, 5)))), "h"), step)
        y = net.linear(net.op("ReduceSum", state, [3], keepdims=0), 6, 4)
        report = self.json("explain", net.save(self.folder / "m.onnx", y, x=[1, 1, 4], h=[1, 1, 6, 5]))
        self.assertEqual([part["facts"] for part in self.parts(report, "state_space")], [{"hidden": 6, "state": 5}])

    def chunked_scan(self, net, x):
        """As in Mamba-2: the step sizes come from the first projection, and are summed before the Exp."""
        u, steps = net.op("Split", net.linear(x, WIDTH, 12), results=2, axis=-1)
        u = net.op("Conv", net.op("Transpose", u, perm=[0, 2, 1]), np.ones((6, 1, 1)), group=6)
        decay = net.op("Exp", net.op("CumSum", net.op("Mul", net.op("Softplus", steps), -np.ones(6)), 1))
        return net.linear(net.op("Mul", decay, net.op("Transpose", u, perm=[0, 2, 1])), 6, WIDTH)

    def test_state_spaces_and_attention_take_turns_in_one_stack(self):
        net = Net()
        x = net.linear("x", WIDTH, WIDTH)
        for layer in range(6):
            normal = net.rms_norm(x)
            x = net.op("Add", x, net.attention(normal) if layer % 3 == 1 else self.chunked_scan(net, normal))
            x = net.op("Add", x, net.gated_mlp(net.rms_norm(x)))
        report = self.json("explain", net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH]))
        self.assertEqual([stack["label"] for stack in report["stacks"]], ["Hybrid layer ×6"])
        self.assertEqual(len(self.parts(report, "state_space")), 4)

    def test_one_expert_may_be_chosen_by_an_argmax(self):
        for width, found in ((WIDTH, [{"experts": 3, "chosen": 1}]), (4, [])):
            net = Net()
            chosen = net.op("ArgMax", net.op("Softmax", net.linear("x", WIDTH, 3)), axis=-1)
            y = np.zeros((1, 8, width))
            for expert in range(3):
                result = net.linear(net.op("Relu", net.linear("x", WIDTH, 40)), 40, width)
                y = net.op("Where", net.op("Equal", chosen, expert), result, y)
            report = self.json("explain", net.save(self.folder / "m.onnx", y, x=[1, 8, WIDTH]))
            self.assertEqual([part["facts"] for part in self.parts(report, "experts")], found)

    def test_a_deep_condition_does_not_break_the_stack_that_it_modulates(self):
        net, x = Net(), "x"
        condition = net.op("Relu", net.gelu_mlp(net.gelu_mlp("t")))
        for _ in range(6):
            pieces = net.op("Split", net.linear(condition, WIDTH, 6 * WIDTH), results=6, axis=-1)
            for layer, (shift, scale, gate) in ((net.attention, pieces[:3]), (net.gelu_mlp, pieces[3:])):
                y = net.op("Add", net.op("Mul", net.layer_norm(x), net.op("Add", scale, 1.0)), shift)
                x = net.op("Add", x, net.op("Mul", gate, layer(y)))
        model = net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH], t=[1, 1, WIDTH])
        self.assertLessEqual({"Transformer layer ×6", "1 of 6", "Modulation"}, set(self.labels(model)))

    def test_layers_that_refine_boxes_and_sample_at_them_are_one_stack(self):
        """The decoder of a Deformable DETR."""
        net, points = Net(), 2
        x, boxes = net.linear("x", WIDTH, WIDTH), net.op("Sigmoid", net.linear("x", WIDTH, 2))
        for _ in range(3):
            x = net.layer_norm(net.op("Add", x, net.attention(x)))
            values = net.op("Transpose", net.linear("memory", WIDTH, WIDTH), perm=[0, 2, 1])
            offsets = net.op("Reshape", net.linear(x, WIDTH, HEADS * points * 2), [HEADS, 8, points, 2])
            grid = net.op("Add", offsets, net.op("Unsqueeze", boxes, [2]))
            sampled = net.op("GridSample", net.op("Reshape", values, [HEADS, HEAD_SIZE, 4, 4]), grid)
            shares = net.softmax(net.op("Reshape", net.linear(x, WIDTH, HEADS * points), [1, 8, HEADS, points]))
            mixed = net.op("ReduceSum", net.op("Mul", sampled, net.op("Reshape", shares, [HEADS, 1, 8, points])), [-1])
            x = net.layer_norm(net.op("Add", x, net.linear(net.op("Reshape", mixed, [1, 8, WIDTH]), WIDTH, WIDTH)))
            x = net.layer_norm(net.op("Add", x, net.gelu_mlp(x)))
            boxes = net.op("Sigmoid", net.op("Add", net.linear(x, WIDTH, 2), net.op("Log", boxes)))
        model = net.save(self.folder / "m.onnx", boxes, x=[1, 8, WIDTH], memory=[1, 16, WIDTH])
        crossing = [part["facts"] for part in self.parts(self.json("explain", model), "attention")][1::2]
        facts = {"heads": HEADS, "kv_heads": HEADS, "head_size": HEAD_SIZE, "cross": True, "deformable": True}
        self.assertEqual(crossing, [facts] * 3)
        self.assertIn("Decoder layer ×3", self.labels(model))

    def test_the_sample_opens_within_a_numbered_module(self):
        net, x = Net(), "x"
        for stage, layers in enumerate((2, 5, 3)):
            first = len(net.nodes)
            x = net.linear(x, WIDTH, WIDTH)
            for _ in range(layers):
                x = net.op("Add", x, net.attention(net.layer_norm(x)))
                x = net.op("Add", x, net.gelu_mlp(net.layer_norm(x)))
            for node in net.nodes[first:]:
                node.name = f"/stages.{stage}/{node.name}"
        for module in "abcd":
            x = net.op("Neg", x)
            net.nodes[-1].name = f"/{module}/Neg"
        model = net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH])
        self.assertIn("2 + 5 + 3 layers", self.json("explain", model)["summary"])
        self.assertIn("1 of 5", self.labels(model))

    def test_layers_are_counted_where_every_third_is_of_another_kind(self):
        net, x = Net(), "x"
        for layer in range(12):
            x = net.op("Add", x, net.attention(net.layer_norm(x), "image" if layer % 3 == 2 else None))
            x = net.op("Add", x, net.gelu_mlp(net.layer_norm(x)))
        report = self.json("explain", net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH], image=[1, 5, WIDTH]))
        self.assertIn(": 12 layers", report["summary"])
        self.assertEqual(report["stacks"][0]["label"], "Group of 3 layers ×4")

    def test_heads_may_talk_to_each_other(self):
        class Talking(Net):
            def across_heads(self, x):
                mixed = self.linear(self.op("Transpose", x, perm=[0, 2, 3, 1]), HEADS, HEADS)
                return self.op("Transpose", mixed, perm=[0, 3, 1, 2])

            def softmax(self, x):
                return self.across_heads(super().softmax(self.across_heads(x)))

        found = self.parts(self.json("explain", self.decoder(2, kind=Talking)), "attention")
        self.assertEqual([part["facts"]["heads"] for part in found], [HEADS] * 2)

    def test_heads_that_are_rows_share_one_key(self):
        net = Net()
        q = net.op("Reshape", net.linear("x", WIDTH, WIDTH), [0, -1, HEAD_SIZE])
        k, v = (net.linear("x", WIDTH, HEAD_SIZE) for _ in "kv")
        shares = net.softmax(net.op("MatMul", q, net.op("Transpose", k, perm=[0, 2, 1])))
        y = net.linear(net.op("Reshape", net.op("MatMul", shares, v), [0, -1, WIDTH]), WIDTH, WIDTH)
        [found] = self.parts(self.json("explain", net.save(self.folder / "m.onnx", y, x=[2, 8, WIDTH])), "attention")
        self.assertEqual((found["facts"]["heads"], found["facts"]["kv_heads"]), (HEADS, 1))

    def test_the_reshape_of_a_memory_is_in_no_cross_attention(self):
        net, x = Net(), "x"
        memory = net.op("Transpose", "image", perm=[0, 2, 1])
        for _ in range(2):
            x = net.op("Add", x, net.attention(net.layer_norm(x), memory))
        report = self.json("explain", net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH], image=[1, WIDTH, 5]))
        self.assertEqual(["n0" in part["nodes"] for part in self.parts(report, "attention")], [False] * 2)

    def test_positions_that_a_module_adds_are_no_residual(self):
        net = Net()
        x = net.linear("x", WIDTH, WIDTH)
        for layer in range(3):
            first = len(net.nodes)
            mixed = net.attention(net.op("Add", x, "positions"))
            for node in net.nodes[first:]:
                node.name = f"/layer.{layer}/a/{node.name}"
            first = len(net.nodes)
            x = net.op("Add", x, mixed)
            x = net.op("Add", x, net.gelu_mlp(x))
            for node in net.nodes[first:]:
                node.name = f"/layer.{layer}/{node.name}"
        model = net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH], positions=[1, 8, WIDTH])
        notes = [box.get("note") for box in self.geometry(model)["boxes"] if box["label"] == "Attention"]
        self.assertEqual(notes, [""])

    def test_a_copy_for_each_reader_gets_no_box(self):
        model = self.folder / "m.param"
        model.write_text("7767517\n4 5\nInput x 0 1 x\nSplit s 1 2 x a b\nReLU r 1 1 a c\nEltwise e 2 1 b c y 0=1\n")
        self.assertNotIn("Split", self.labels(model))
        self.assertIn("Split", self.labels(model, "--hide", "none"))

    def test_a_norm_that_ends_with_a_cast_leaves_the_next_part_its_box(self):
        class Casting(Net):
            def rms_norm(self, x):
                return self.op("Cast", self.op("Cast", super().rms_norm(x), to=10), to=1)

        self.assertLessEqual({"RMSNorm", "Attention", "Gated MLP"}, set(self.labels(self.decoder(3, kind=Casting))))

    def test_the_tables_of_rotations_are_titled_so(self):
        class Turning(Net):
            tables = None

            def rotated(self, x):
                if not self.tables:
                    first = len(self.nodes)
                    angles = self.op("Mul", np.arange(8.0).reshape(8, 1), np.ones(HEAD_SIZE))
                    self.tables = self.op("Cos", angles), self.op("Sin", angles)
                    for node in self.nodes[first:]:
                        node.name = f"/tables/{node.name}"
                low, high = self.op("Split", x, results=2, axis=-1)
                swapped = self.op("Concat", self.op("Neg", high), low, axis=-1)
                return self.op("Add", self.op("Mul", x, self.tables[0]), self.op("Mul", swapped, self.tables[1]))

        self.assertIn("Rotary positions", self.labels(self.decoder(3, kind=Turning)))

    def test_a_nameless_stem_joins_no_module(self):
        net = Net()
        x = net.conv("x", 3, 4)
        for module in "abc":
            first = len(net.nodes)
            x = net.basic_block(x, 4, 4)
            for node in net.nodes[first:]:
                node.name = f"/{module}/{node.name}"
        model = net.save(self.folder / "m.onnx", x, x=[1, 3, 8, 8])
        module = {name for box in self.geometry(model, "--scope", "a")["boxes"] for name in box["nodes"]}
        self.assertEqual(module, {node.name for node in net.nodes if node.name.startswith("/a/")})

    def test_a_detector_has_a_backbone_a_neck_and_a_head(self):
        net = Net()
        features = ["x"]
        for _ in range(4):
            features.append(net.op("Relu", net.conv(features[-1], 4, 4, stride=2)))
        levels = [features.pop()]
        for _ in range(2):
            larger = net.op("Resize", levels[-1], "", [1.0, 1.0, 2.0, 2.0])
            levels.append(net.op("Relu", net.conv(net.op("Concat", larger, features.pop(), axis=1), 8, 4)))
        scores = [net.op("Flatten", net.conv(net.op("Relu", net.conv(level, 4, 4)), 4, 2, 1)) for level in levels]
        model = net.save(self.folder / "m.onnx", net.op("Concat", *scores, axis=1), x=[1, 4, 64, 64])
        labels = [box["label"] for box in self.geometry(model)["boxes"]]
        self.assertEqual(
            [label for label in labels if label in ("Backbone", "Neck", "Head")], ["Backbone", "Neck", "Head"]
        )

    def test_a_detector_without_a_neck_has_a_backbone_and_a_head(self):
        net = Net()
        x, offsets = "x", []
        for _ in range(4):
            x = net.op("Relu", net.conv(net.op("Relu", net.conv(x, 4, 4, stride=2)), 4, 4))
            offsets.append(net.op("Reshape", net.conv(x, 4, 4, 1), [1, -1, 4]))
        centres, sizes = net.op("Split", net.op("Concat", *offsets, axis=1), results=2, axis=-1)
        sizes = net.op("Exp", sizes)
        boxes = net.op("Concat", net.op("Sub", centres, sizes), net.op("Add", centres, sizes), axis=-1)
        labels = self.labels(net.save(self.folder / "m.onnx", boxes, x=[1, 4, 64, 64]))
        self.assertEqual([labels[0], *labels[-2:]], ["Backbone", "Head", "Box decoding"])

    def test_a_two_stage_detector_is_drawn_in_its_steps(self):
        net = Net()

        def best(boxes, scores):
            boxes = net.op("Mul", net.op("Reshape", boxes, [1, -1, 4]), 2.0)
            chosen = net.op("NonMaxSuppression", boxes, net.op("Reshape", scores, [1, 1, -1]), [10])
            return net.op("Gather", net.op("Squeeze", boxes, [0]), net.op("Gather", chosen, 2, axis=1))

        x, features = net.op("Relu", net.conv("x", 3, 4, 7)), []
        for channels in (4, 8, 16):
            x = net.basic_block(net.basic_block(x, channels, 2 * channels), 2 * channels, 2 * channels)
            features.append(x)
        top = net.conv(x, 32, 4, 1)
        lower = net.op("Add", net.conv(features[1], 16, 4, 1), net.op("Resize", top, "", [1.0, 1.0, 2.0, 2.0]))
        levels = [net.conv(level, 4, 4) for level in (top, lower)]
        shared = [net.constant(np.ones((count, 4, 1, 1))) for count in (4, 1)]
        heads = [[net.op("Flatten", net.op("Conv", level, weight)) for level in levels] for weight in shared]
        proposals = best(*(net.op("Concat", *head, axis=1) for head in heads))
        images = net.op("Cast", net.op("Gather", proposals, 0, axis=1), to=7)
        pooled = net.op("RoiAlign", levels[1], proposals, images, output_height=2, output_width=2)
        hidden = net.op("Relu", net.linear(net.op("Flatten", pooled), 16, 8))
        result = best(net.linear(hidden, 8, 4), net.linear(hidden, 8, 1))
        model = net.save(self.folder / "m.onnx", result, x=[1, 3, 64, 64])

        labels, nms = self.labels(model), "Box decoding and NMS"
        self.assertEqual(labels[-6:], ["Neck", "Proposal head", nms, "RoI align", "Box head", nms])
        self.assertEqual(labels[0], "Backbone")
        report = self.json("explain", model)
        self.assertEqual([stack["size"] for stack in report["stacks"]], [2, 2, 2])
        self.assertTrue(report["summary"].startswith("Two-stage convolutional detector"))

    def test_a_compilers_graph_has_the_same_parts(self):
        net = CompilerNet()
        x = "x"
        for _ in range(3):
            x = net.op("Add", x, net.attention(net.rms_norm(x)))
            x = net.op("Add", x, net.gelu_mlp(net.rms_norm(x)))
        report = self.json("explain", net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH], **net.given))
        self.assertEqual([part["label"] for part in self.parts(report, "attention")], ["Attention · 6 heads"] * 3)
        self.assertEqual(len(self.parts(report, "mlp")), 3)
        self.assertEqual([stack["size"] for stack in report["stacks"]], [3])

    def test_a_matrix_product_that_is_written_as_a_convolution_is_none(self):
        for x, w, y, window, origin, is_convolution in (
            ("2,3,8", "3,8,5", "2,1,5", "size=3", "dot_general", False),
            ("2,1,8", "3,8,5", "2,3,5", "size=3 pad=2_2 rhs_reversal=1", "", False),
            ("2,6,8", "1,8,5", "2,6,5", "size=1", "dot_general", False),
            ("2,6,8", "1,8,5", "2,6,5", "size=1", "conv_general_dilated", True),
            ("2,6,8", "3,8,5", "2,6,5", "size=3 pad=1_1", "", True),
        ):
            model = self.folder / "m.hlo"
            model.write_text(
                f"HloModule m\nENTRY main {{\n  x = f32[{x}] parameter(0)\n  w = f32[{w}] parameter(1)\n"
                f"  ROOT y = f32[{y}] convolution(x, w), window={{{window}}}, dim_labels=b0f_0io->b0f, "
                f'metadata={{op_name="{origin}"}}\n}}\n'
            )
            with self.subTest(window=window, origin=origin):
                self.assertEqual("onvolution" in self.json("explain", model)["summary"], is_convolution)

    def test_a_decoder_of_stored_queries_has_all_its_layers(self):
        net = Net()
        memory, y = net.linear("x", WIDTH, WIDTH), net.constant(np.ones((1, 5, WIDTH)))
        for _ in range(3):
            y = net.layer_norm(net.op("Add", y, net.attention(y)))
            y = net.layer_norm(net.op("Add", y, net.attention(y, memory)))
            y = net.layer_norm(net.op("Add", y, net.gelu_mlp(y)))
        report = self.json("explain", net.save(self.folder / "m.onnx", y, x=[1, 8, WIDTH]))
        self.assertEqual([part["facts"]["cross"] for part in self.parts(report, "attention")], [False, True] * 3)
        self.assertEqual([stack["label"] for stack in report["stacks"]], ["Decoder layer ×3"])

    def test_attention_beside_an_mlp_is_a_transformer_layer(self):
        net = Net()
        x = net.linear("x", WIDTH, WIDTH)
        for _ in range(3):
            normal = net.layer_norm(x)
            x = net.op("Add", net.op("Add", net.gelu_mlp(normal), net.attention(normal)), x)
        report = self.json("explain", net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH]))
        self.assertEqual([stack["label"] for stack in report["stacks"]], ["Transformer layer ×3"])

    def test_two_towers_are_told_from_two_stacks_in_a_row(self):
        for is_apart in (True, False):
            net, ends = Net(), []
            for name in "xy":
                x = net.linear(name if is_apart or not ends else ends[0], WIDTH, WIDTH)
                for _ in range(2):
                    x = net.op("Add", x, net.attention(net.rms_norm(x)))
                    x = net.op("Add", x, net.gelu_mlp(net.rms_norm(x)))
                ends.append(x)
            model = net.save(self.folder / "m.onnx", net.op("Mul", *ends), x=[1, 8, WIDTH], y=[1, 8, WIDTH])
            self.assertEqual("side by side" in self.json("explain", model)["summary"], is_apart)

    def test_a_mixer_layer_has_both_its_mlps(self):
        net = Net()
        x = net.linear("x", WIDTH, WIDTH)
        for _ in range(3):
            tokens = net.op("Transpose", net.layer_norm(x), perm=[0, 2, 1])
            mixed = net.linear(net.op("Relu", net.linear(tokens, 8, 16)), 16, 8)
            x = net.op("Add", x, net.op("Transpose", mixed, perm=[0, 2, 1]))
            x = net.op("Add", x, net.gelu_mlp(net.layer_norm(x)))
        report = self.json("explain", net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH]))
        self.assertEqual([stack["label"] for stack in report["stacks"]], ["Mixer layer ×3"])

    def test_patches_are_embedded_and_merged(self):
        net = Net()
        x = net.op("Transpose", net.op("Conv", "x", np.ones((6, 3, 4, 4)), strides=[4, 4]), perm=[0, 2, 3, 1])
        quarters = [net.op("Slice", x, [row, column], [8, 8], [1, 2], [2, 2]) for row in (0, 1) for column in (0, 1)]
        x = net.linear(net.layer_norm(net.op("Concat", *quarters, axis=-1)), WIDTH, 12)
        labels = [
            part["label"]
            for part in self.json("explain", net.save(self.folder / "m.onnx", x, x=[1, 3, 32, 32]))["parts"]
        ]
        self.assertEqual(labels, ["Patch embedding · 4×4 · 3 → 6", "Patch merging · 6 → 12", "LayerNorm"])

    def test_a_stage_may_end_with_its_stride(self):
        net = Net()
        x, channels = net.conv("x", 3, 4), 4
        for wider, blocks in ((4, 3), (8, 4), (16, 2)):
            for block in range(blocks):
                stride = 2 if block == blocks - 1 and wider < 16 else 1
                y = net.conv(net.op("Relu", net.conv(x, channels, wider, 3, stride)), wider, wider)
                shortcut = x if (channels, stride) == (wider, 1) else net.conv(x, channels, wider, 1, stride)
                x, channels = net.op("Relu", net.op("Add", y, shortcut)), wider
        report = self.json("explain", net.save(self.folder / "m.onnx", x, x=[1, 3, 32, 32]))
        self.assertEqual([stack["size"] for stack in report["stacks"]], [3, 4, 2])

    def test_stacks_lie_between_a_stem_and_a_head(self):
        net = Net()
        x = net.op("MaxPool", net.op("Relu", net.conv("x", 3, 4, 7)), kernel_shape=[2, 2], strides=[2, 2])
        for channels in (4, 8, 16, 32):
            for _ in range(3):
                x = net.basic_block(x, channels, channels)
            x = net.conv(net.op("Relu", net.op("Mul", x, 2.0)), channels, 2 * channels, 3, 2)
        x = net.linear(net.op("Flatten", net.op("GlobalAveragePool", x)), 64, 10)
        labels = self.labels(net.save(self.folder / "m.onnx", x, x=[1, 3, 64, 64]))
        self.assertEqual(labels, ["Stem", *["Residual block ×3", "Downsample"] * 3, "Residual block ×3", "Head"])

    def test_modules_that_cut_across_parts_are_titled_by_them(self):
        net = Net()

        def within(scope, first):
            for node in net.nodes[first:]:
                node.name = f"/{scope}/{node.name}"
            return len(net.nodes)

        x = net.linear("x", WIDTH, WIDTH)
        for layer in range(4):
            first = len(net.nodes)
            x = net.layer_norm(net.op("Add", x, net.attention(x)))
            first = within(f"layer.{layer}/a", first)
            hidden = net.op("Relu", net.linear(x, WIDTH, 40))
            first = within(f"layer.{layer}/b", first)
            x = net.layer_norm(net.op("Add", x, net.linear(hidden, 40, WIDTH)))
            within(f"layer.{layer}/c", first)
        model = net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH])
        notes = {box["label"]: box.get("note") for box in self.geometry(model)["boxes"]}
        self.assertEqual([notes["Attention"], notes["MLP"]], ["with LayerNorm and residual"] * 2)
        module = {name for box in self.geometry(model, "--scope", "layer.1/b")["boxes"] for name in box["nodes"]}
        self.assertEqual(module, {node.name for node in net.nodes if node.name.startswith("/layer.1/b/")})

    def test_a_module_that_every_block_calls_does_not_merge_them(self):
        net = Net()
        x = "x"
        for layer in range(4):
            first = len(net.nodes)
            x = net.op("Add", x, net.attention(net.rms_norm(x)))
            middle = len(net.nodes)
            x = net.op("Add", x, net.gelu_mlp(net.rms_norm(x)))
            for at, node in enumerate(net.nodes[first:], first):
                node.name = f"/layers/{'shared' if at < middle else f'ffn_{layer}'}/{node.name}"
        model = net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH])
        self.assertLessEqual({"Transformer layer ×4", "1 of 4", "Attention", "MLP"}, set(self.labels(model)))
        module = {name for box in self.geometry(model, "--scope", "layers/shared")["boxes"] for name in box["nodes"]}
        self.assertEqual(module, {node.name for node in net.nodes if "/shared/" in node.name})

    def test_blocks_of_branches_end_where_those_are_joined(self):
        net = Net()
        x = net.conv("x", 3, 8)
        for _ in range(3):
            long = net.op("Relu", net.conv(net.op("Relu", net.conv(net.conv(x, 8, 4, 1), 4, 4)), 4, 4))
            x = net.op("Concat", net.conv(x, 8, 4, 1), long, axis=1)
        report = self.json("explain", net.save(self.folder / "m.onnx", net.op("GlobalAveragePool", x), x=[1, 3, 8, 8]))
        self.assertEqual([(stack["size"], len(stack["nodes"])) for stack in report["stacks"]], [(3, 21)])

    def test_a_stack_of_hundreds_shows_one_block(self):
        labels = self.labels(self.decoder(310))
        self.assertLessEqual({"Transformer layer ×310", "1 of 310", "Attention", "309 more"}, set(labels))

    def test_recurrent_layers_take_their_transposes_with_them(self):
        net = Net()
        x = net.op("Transpose", "x", perm=[1, 0, 2])
        for kind, gates in (("LSTM", 4), ("GRU", 3), ("RNN", 1)):
            weight = np.ones((1, gates * 8, 8))
            x = net.op("Transpose", net.op(kind, x, weight, weight, hidden_size=8), perm=[0, 2, 1, 3])
            x = net.op("Reshape", x, [0, 0, -1])
        self.assertEqual(self.labels(net.save(self.folder / "m.onnx", x, x=[1, 5, 8])), ["LSTM", "GRU", "RNN"])

    def test_a_model_within_an_if_is_in_sight(self):
        net, branches = Net(), {}
        for name in ("then_branch", "else_branch"):
            first, x = len(net.nodes), "x"
            for _ in range(6):
                x = net.op("Add", x, net.attention(net.rms_norm(x)))
                x = net.op("Add", x, net.gelu_mlp(net.rms_norm(x)))
            result = onnx.helper.make_empty_tensor_value_info(net.linear(x, WIDTH, 5))
            branches[name] = onnx.helper.make_graph(net.nodes[first:], name, [], [result])
        net.nodes = []
        chosen = net.op("If", net.op("Greater", net.op("ReduceSum", "x", keepdims=0), 0.0), **branches)
        for node in net.nodes:
            node.input[:] = [name.replace("v", "top") for name in node.input]
            node.output[:] = [name.replace("v", "top") for name in node.output]
        drawing = self.geometry(net.save(self.folder / "m.onnx", chosen.replace("v", "top"), x=[1, 8, WIDTH]))
        [bodies] = [box["bodies"] for box in drawing["boxes"] if box["label"] == "If"]
        for body in bodies:
            self.assertIn("Transformer layer ×6", [box["label"] for box in body["drawing"]["boxes"]])
        self.assertGreaterEqual(min(1100 / drawing["width"], 900 / drawing["height"]), 0.75)

    def test_what_is_only_measured_gets_no_box(self):
        net = Net()
        size = net.op("Shape", net.op("Transpose", "x"))
        model = net.save(self.folder / "m.onnx", net.op("Reshape", net.op("Relu", "x"), size), x=["n", 3])
        self.assertEqual(self.labels(model), ["Relu", "Reshape"])

    def test_operators_between_layers_do_not_cut_their_module(self):
        net = Net()
        x = net.linear("x", WIDTH, WIDTH)
        for layer in range(6):
            first = len(net.nodes)
            x = net.op("Add", x, net.attention(net.rms_norm(x)))
            x = net.op("Add", x, net.gelu_mlp(net.rms_norm(x)))
            for node in net.nodes[first:]:
                node.name = f"/encoder/layers.{layer}/{node.name}"
            x = net.op("Identity", x)
            net.nodes[-1].name = f"/Identity_{layer}"
        boxes = self.geometry(net.save(self.folder / "m.onnx", x, x=[1, 8, WIDTH]))["boxes"]
        self.assertIn("Transformer layer ×6", [box["label"] for box in boxes])
        self.assertFalse([box for box in boxes if box.get("name", "").startswith("encoder (")])

    def test_weights_are_listed_as_the_model_runs_them(self):
        layer = ["input_layernorm", "self_attn.q_proj", "self_attn.k_proj", "self_attn.o_proj"]
        layer += ["post_attention_layernorm", "mlp.up_proj", "mlp.down_proj"]
        order = ["model.embed_tokens", *(f"model.layers.{n}.{name}" for n in (2, 10) for name in layer)]
        order += ["model.norm", "lm_head"]
        for names in (sorted(order), order):
            model = samples.safetensors(self.folder / "w.safetensors", {f"{name}.weight": [2] for name in names})
            boxes = sorted(self.geometry(model, "--depth", "all")["boxes"], key=lambda box: box["y"])
            self.assertEqual([name for box in boxes for name in box["nodes"]], order)

    def test_weights_keep_the_order_of_their_bytes(self):
        order = ["stft", "conv", "lstm", "final"]
        model = samples.safetensors(self.folder / "w.safetensors", {f"{name}.weight": [2] for name in order})
        boxes = sorted(self.geometry(model)["boxes"], key=lambda box: box["y"])
        self.assertEqual([name for box in boxes for name in box["nodes"]], order)

    def test_a_block_alone_has_one_way_in(self):
        model = self.decoder(3)
        block = next(box["scope"] for box in self.geometry(model)["boxes"] if box["label"] == "1 of 3")
        drawing = self.geometry(model, "--scope", block)
        stubs = {box["id"] for box in drawing["boxes"] if box["kind"] == "stub"}
        entering = [edge["from"] for edge in drawing["edges"] if edge["from"] in stubs]
        self.assertEqual((len(entering), len(set(entering))), (2, 1))

    def test_a_figure_has_the_folds_of_the_screen(self):
        net, skips = Net(), []

        def module(name, x, channels):
            first = len(net.nodes)
            x = net.op("Relu", net.conv(net.op("Relu", net.conv(x, channels, 4)), 4, 4))
            for node in net.nodes[first:]:
                node.name = f"/{name}/{node.name}"
            return x

        x = module("first", "x", 4)
        for level in range(4):
            skips.append(x)
            x = module(f"down.{level}", net.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]), 4)
        for level in range(4):
            x = net.op("ConvTranspose", x, np.ones((4, 4, 2, 2)), strides=[2, 2])
            x = module(f"up.{level}", net.op("Concat", skips.pop(), x, axis=1), 8)
        model = net.save(self.folder / "m.onnx", x, x=[1, 4, 32, 32])
        on_screen = self.labels(model)
        for options in (["--detail", "full"], ["--detail", "compact", "--print"], ["--page-width", "2000"]):
            with self.subTest(options):
                self.assertEqual(self.labels(model, *options), on_screen)

    def test_a_figure_takes_its_options_from_the_command_line(self):
        model = self.resnet()
        options = ["--detail", "titles", "--print", "--left-right", "--page-width", "700", "--label", "x=Image"]
        drawing = self.geometry(model, *options)
        self.assertLessEqual(drawing["width"], 700)
        self.assertIn("Image", [box["label"] for box in drawing["boxes"]])
        self.assertIn(
            "BOX=TEXT", self.call("export", model, "-o", self.folder / "o.svg", "--label", "x", code=2).stderr
        )


if __name__ == "__main__":
    main()
