"""`compare` gives a verdict and names the node at fault, and `diff` groups what is equal."""

import numpy_onnx
from harness import REFERENCE, SAMPLES, Case, main, needs_reference
from oracle import engines, has_runtime, needs_runtime, np, onnx, parsed, random_inputs, run

RANDOM = np.random.default_rng(0)
HEAD = "g (float[1,3,8,8] x) => (float[1,4,8,8] y)"
LAYERS = "a = Conv<pads=[1,1,1,1]>({x}, k) r = Relu(a) y = Conv(r, m)"
WEIGHTS = {"k": RANDOM.normal(size=(6, 3, 3, 3)).astype("f"), "m": RANDOM.normal(size=(4, 6, 1, 1)).astype("f")}


def renamed(model):
    """Every node and inner value gets another name."""
    graph = model.graph
    kept = {value.name for value in [*graph.input, *graph.output]} | {""}
    names = {}

    def other(name):
        return name if name in kept else names.setdefault(name, f"t{len(names)}")

    def rename(inner):
        del inner.value_info[:]
        for value in [*inner.initializer, *inner.input, *inner.output]:
            value.name = other(value.name)
        for node in inner.node:
            node.name = other("node " + node.name + str(node.output))
            node.input[:], node.output[:] = map(other, list(node.input)), map(other, list(node.output))
            for attribute in node.attribute:
                if attribute.HasField("g"):
                    rename(attribute.g)

    rename(graph)
    return model


def spoil(model, share):
    """Adds noise to the weight that lies this far along the model, and gives the names of its readers."""
    weights = {
        w.name: w for w in model.graph.initializer if w.data_type == 1 and len(w.dims) > 1 and min(w.dims[:2]) > 1
    }
    names = [name for node in model.graph.node for name in node.input if name in weights]
    weight = weights[names[int(share * len(names))]]
    array = onnx.numpy_helper.to_array(weight)
    noise = np.random.default_rng(1).normal(size=array.shape) * array.std()
    weight.CopyFrom(onnx.numpy_helper.from_array((array + noise).astype("f"), weight.name))
    return {node.name for node in model.graph.node if weight.name in node.input}


class CompareTest(Case):
    def model(self, name, graph, **weights):
        return parsed(self.folder / f"{name}.onnx", graph, weights=weights)

    def plain(self):
        return self.model("old", f"{HEAD} {{ {LAYERS.format(x='x')} }}", **WEIGHTS)

    def clipping(self):
        pair = "q = QuantizeLinear(x, scale) d = DequantizeLinear(q, scale)"
        return self.model("new", f"{HEAD} {{ {pair} {LAYERS.format(x='d')} }}", scale=np.float32(1 / 255), **WEIGHTS)

    def find_the_spoiled(self, path, share, *options):
        model = renamed(onnx.load(path))
        readers = spoil(model, share)
        onnx.save(model, self.folder / "new.onnx")
        result = self.json("compare", path, self.folder / "new.onnx", "--random", *options, code=None)
        self.assertEqual((result["same_interface"], result["same_weights"]), (True, False))
        self.assertIn(result["culprits"][0]["node"], readers)

    def test_a_renamed_copy_is_the_same(self):
        onnx.save(renamed(onnx.load(SAMPLES / "transformer.onnx")), self.folder / "new.onnx")
        result = self.json("compare", SAMPLES / "transformer.onnx", self.folder / "new.onnx", "--random")
        self.assertEqual(
            [result[key] for key in ("same", "same_interface", "same_weights", "culprits")], [True] * 3 + [[]]
        )
        self.assertGreater(len(result["pairs"]), 20)

    def test_channels_may_be_last_behind_any_number_of_axes_of_one(self):
        body = f"t = Reshape(x, ins) u = Transpose<perm=[0,3,1,2]>(t) {LAYERS.format(x='u').replace('y =', 'v =')}"
        body += " w = Transpose<perm=[0,2,3,1]>(v) y = Reshape(w, outs)"
        for ones in ([], [1], [1, 1]):
            ins, outs = (",".join(map(str, [*ones, 8, 8, channels])) for channels in (3, 4))
            shapes = {"ins": np.array([1, 8, 8, 3]), "outs": np.array([*ones, 8, 8, 4])}
            new = self.model("new", f"g (float[{ins}] x) => (float[{outs}] y) {{ {body} }}", **shapes, **WEIGHTS)
            for pair in [(self.plain(), new), (new, self.plain())]:
                self.assertTrue(self.json("compare", *pair, "--random")["same"])

    def test_a_step_that_differs_in_one_element_is_no_culprit(self):
        head = "g (float[100000] x) => (float[100000] y)"
        six = np.float32(6)
        old = self.model("old", f"{head} {{ c = Min(x, six) r = Relu(c) y = Tanh(r) }}", six=six)
        new = self.model("new", f"{head} {{ r = Relu(x) c = Min(r, six) y = Tanh(c) }}", six=six)
        x = RANDOM.normal(size=100_000).astype("f")
        x[1] = 50
        np.save(self.folder / "x.npy", x)
        result = self.json("compare", old, new, "--input", f"x={self.folder / 'x.npy'}")
        self.assertEqual((result["same"], result["culprits"]), (True, []))

    def test_a_difference_that_the_next_node_undoes_is_no_culprit(self):
        head = "g (float[64] x) => (float[64] y)"
        body = f"{head} {{ a = Mul(x, k) b = Abs(a) y = Mul(b, m) }}"
        old = self.model("old", body, k=np.float32(2), m=np.float32(3))
        for m, blamed in [(3, []), (4, ["y"])]:
            new = self.model("new", body, k=np.float32(-2), m=np.float32(m))
            result = self.json("compare", old, new, "--random", code=None)
            self.assertEqual([culprit["node"] for culprit in result["culprits"]], blamed)

    def test_the_figures_are_numpys(self):
        old, new = self.plain(), self.clipping()
        inputs = random_inputs(old)
        np.save(self.folder / "x.npy", inputs["x"])
        compute = run if has_runtime() else numpy_onnx.outputs
        a, b = (compute(path, inputs)["y"].astype("d").ravel() for path in (old, new))
        cosine = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
        expected = [np.abs(a - b).max(), cosine, 20 * np.log10(np.linalg.norm(a) / np.linalg.norm(a - b))]
        for engine in engines():
            words = ["compare", old, new, "--input", f"x={self.folder / 'x.npy'}", "--engine", engine]
            result = self.json(*words, code=1)
            np.testing.assert_allclose(
                [result["outputs"][0][key] for key in ("max_abs", "cosine", "snr_db")], expected, 1e-4
            )
            [culprit] = result["culprits"]
            self.assertEqual(culprit["node"], "q")
            self.assertIn("[0, 1]", culprit["reason"])
            self.assertIn(f"{100 * np.mean(np.abs(inputs['x'] - 0.5) > 0.5 + 0.5 / 255):.3g}%", culprit["reason"])
            self.assertTrue(self.json(*words, "--atol", 1.01 * expected[0])["same"])

    def test_the_reader_of_a_spoiled_weight_is_named(self):
        for path in [SAMPLES / "transformer.onnx", self.plain()]:
            for share in (0, 0.6):
                self.find_the_spoiled(path, share)

    def test_the_culprit_is_extracted_with_its_inputs(self):
        old = self.plain()
        new = self.model("new", f"{HEAD} {{ {LAYERS.format(x='x')} }}", k=WEIGHTS["k"], m=2 * WEIGHTS["m"])
        inputs = random_inputs(old)
        np.savez(self.folder / "in.npz", **inputs)
        out = self.folder / "bug.onnx"
        self.call("compare", old, new, "--input", self.folder / "in.npz", "--extract", out, code=1)
        self.assertEqual([node.op_type for node in onnx.load(out).graph.node], ["Conv"])
        np.testing.assert_allclose(run(out, np.load(f"{out}.npz"))["y"], run(new, inputs)["y"], 1e-3, 1e-3)
        self.call("compare", old, new, "--random", "--extract", old, code=2)

    def test_another_order_of_axes(self):
        turn = "t = Transpose<perm=[0,3,1,2]>(x)"
        new = self.model(
            "new", f"g (float[1,8,8,3] x) => (float[1,4,8,8] y) {{ {turn} {LAYERS.format(x='t')} }}", **WEIGHTS
        )
        result = self.json("compare", self.plain(), new, "--random")
        self.assertEqual((result["same"], result["same_interface"]), (True, False))

    def test_outputs_pair_by_their_known_sizes(self):
        old = self.model(
            "old",
            "g (float[3,2] x) => (float[3,2] a, float[3,1] b) { a = Abs(x) b = ReduceSum(x, k) }",
            k=np.array([1]),
        )
        new = self.model(
            "new",
            "g (float[?,2] x) => (float[?,1] p, float[?,2] q) { q = Abs(x) p = ReduceSum(x, k) }",
            k=np.array([1]),
        )
        self.assertTrue(self.json("compare", old, new, "--random")["same"])

    def test_like_outputs_under_other_names_pair_by_their_numbers(self):
        old = self.model("old", "g (float[9] x) => (float[9] a, float[9] b) { a = Abs(x) b = Cos(x) }")
        new = self.model("new", "g (float[9] x) => (float[9] p, float[9] q) { q = Abs(x) p = Cos(x) }")
        result = self.json("compare", old, new, "--random")
        self.assertIn('output "a" → "q"', result["interface_changes"])

    def test_a_further_step_at_the_end_is_the_culprit(self):
        old = self.model("old", "g (float[9] x) => (float[9] y) { y = Abs(x) }")
        new = self.model("new", "g (float[9] x) => (float[9] y) { a = Abs(x) y = Cos(a) }")
        self.assertEqual(self.json("compare", old, new, "--random", code=1)["culprits"][0]["node"], "y")

    def test_a_small_weight_is_a_weight(self):
        graph = "g (float[3] x) => (float[3] y) { y = Add(x, b) }"
        old, new = (self.model(f"m{k}", graph, b=np.array([1, 2, k], "f")) for k in (3, 4))
        self.assertFalse(self.json("compare", old, new, "--random", code=1)["same_weights"])

    def test_a_choice_between_near_equals_is_named(self):
        graph = "g (float[2] x) => (float y) { s = Add(x, b) k = ArgMax<keepdims=0>(s) y = Gather(table, k) }"
        table = np.array([1, 5], "f")
        old = self.model("old", graph, b=np.array([1, 1.000001], "f"), table=table)
        new = self.model("new", graph, b=np.array([1.000001, 1], "f"), table=table)
        [culprit] = self.json("compare", old, new, "--input", "x=0,0", code=1)["culprits"]
        self.assertEqual(culprit["node"], "y")

    @needs_runtime
    def test_one_model_at_two_levels_of_optimisation(self):
        model = self.plain()
        result = self.json(
            "compare", model, model, "--random", "--engine", "onnxruntime", "--new-engine", "onnxruntime:cpu:all"
        )
        self.assertTrue(result["same"])
        self.assertNotEqual(*result["engines"])

    def test_a_diff_opens_with_the_verdict_and_groups_equal_changes(self):
        def layers(name, activation):
            steps = " ".join(
                f"a{k} = MatMul(x{k}, w{k}) b{k} = {activation}(a{k}) c{k} = MatMul(b{k}, u{k}) "
                f"x{k + 1} = Add(c{k}, x{k})"
                for k in range(5)
            )
            weights = {
                f"{letter}{k}": np.random.default_rng(k).normal(size=(8, 8)).astype("f")
                for letter in "wu"
                for k in range(5)
            }
            return self.model(name, f"g (float[2,8] x0) => (float[2,8] x5) {{ {steps} }}", **weights)

        old, new = layers("old", "Relu"), layers("new", "Tanh")
        lines = self.call("diff", old, new, code=1).stdout.splitlines()
        self.assertEqual(
            lines[0], "On random inputs the outputs differ. The interface is the same, and the weights are the same."
        )
        self.assertIn("Operators: Relu −5, Tanh +5", lines)
        [group] = self.json("diff", old, new, code=1)["groups"]
        self.assertTrue(group["text"].startswith("in each of 5 layers: "), group)
        self.assertIsNone(self.json("diff", old, new, "--no-run", code=1)["same_outputs"])

    def test_swapped_operands_are_no_change_and_axes_no_weights(self):
        graph = "g (float[2,4] x) => (float[?] y) {{ a = Abs(x) s = {0} p = {1} y = ReduceSum<keepdims=0>(p, axes) }}"

        def model(name, first, second, axis=0):
            return self.model(name, graph.format(first, second), w=np.arange(4, dtype="f"), axes=np.array([axis]))

        old = model("old", "Add(a, x)", "Mul(s, w)")
        self.assertEqual(self.json("diff", old, model("new", "Add(x, a)", "Mul(w, s)"))["changes"], [])
        diff = self.json("diff", old, model("new", "Add(a, x)", "Mul(s, w)", 1), code=1)
        self.assertEqual((diff["weights_changed"], diff["changed"][0]["aspects"]), ([], ["attribute"]))
        self.json("diff", model("old", "Sub(a, x)", "Mul(s, w)"), model("new", "Sub(x, a)", "Mul(s, w)"), code=1)

    @needs_reference(REFERENCE)
    def test_the_reference_models(self):
        models = REFERENCE / "models"
        result = self.json("compare", models / "small_cnn.onnx", models / "small_cnn_qdq.onnx", "--random", code=1)
        [quantiser] = [n.name for n in onnx.load(models / "small_cnn_qdq.onnx").graph.node if n.input[0] == "image"]
        self.assertEqual(result["culprits"][0]["node"], quantiser)
        self.assertTrue(
            self.json("compare", models / "bert_base_ts.onnx", models / "bert_base_dynamo.onnx", "--random")["same"]
        )
        self.assertTrue(
            self.json("compare", models / "small_cnn.pt2", models / "small_cnn_ort.onnx", "--random")["same"]
        )
        for name in ["bert_base_ort", "gpt2_kv_ts", "mobilenet_v3_small_ts", "t5_small_ts"]:
            with self.subTest(name):
                self.find_the_spoiled(models / f"{name}.onnx", 0.5)


if __name__ == "__main__":
    main()
