"""Comparing models: seeded edits of made and real ones under scrambled names, and what optimisers and quantisers do."""

import random

import made_models
from harness import REFERENCE, SAMPLES, Case, main, needs_reference
from oracle import np, onnx

MODELS = REFERENCE / "models"


def scramble(graph, chance):
    """Gives every node and value a meaningless name, and returns the nodes' new names by their old ones."""
    values = {"": ""}

    def value(name):
        return values.setdefault(name, f"v{chance.getrandbits(48)}")

    names = {node.name: f"n{chance.getrandbits(48)}" for node in graph.node}
    del graph.value_info[:]
    for named in [*graph.input, *graph.output, *graph.initializer]:
        named.name = value(named.name)
    for node in graph.node:
        node.name = names[node.name]
        node.input[:], node.output[:] = map(value, list(node.input)), map(value, list(node.output))
    return names


class Editor:
    """Makes edits that are not next to each other, so that there is only one right account of them."""

    def __init__(self, graph, chance):
        self.graph, self.chance = graph, chance
        self.added, self.removed, self.changed, self.touched = set(), set(), {}, set()
        self.weights = {tensor.name: tensor for tensor in graph.initializer}

    def readers(self, name):
        return [node for node in self.graph.node if name in node.input]

    def pick(self, fits):
        outputs = {output.name for output in self.graph.output}
        free = [n for n in self.graph.node if fits(n) and not {*n.input, *n.output} & (self.touched | outputs)]
        node = self.chance.choice(free)
        self.touched |= {*node.input, *node.output, *(r.output[0] for r in self.readers(node.output[0]))}
        return node

    def redirect(self, old, new):
        for reader in self.readers(old):
            reader.input[:] = [new if name == old else name for name in reader.input]

    def remove(self):
        node = self.pick(lambda n: n.op_type in ("Relu", "Sigmoid", "Softmax", "Erf", "Sqrt"))
        self.redirect(node.output[0], node.input[0])
        self.removed.add(node.name)
        self.graph.node.remove(node)

    def insert(self):
        node = self.pick(lambda n: n.op_type in ("Add", "MatMul", "Conv"))
        name = f"new{len(self.added)}"
        self.redirect(node.output[0], name)
        self.graph.node.insert(
            list(self.graph.node).index(node) + 1, onnx.helper.make_node("Abs", node.output, [name], name)
        )
        self.touched.add(name)
        self.added.add(name)

    def replace(self):
        node = self.pick(lambda n: n.op_type == "Add")
        node.op_type, self.changed[node.name] = "Sub", "operator"

    def set_attribute(self):
        node = self.pick(lambda n: n.op_type in ("BatchNormalization", "LayerNormalization", "Concat"))
        attribute = next(a for a in node.attribute if a.name in ("epsilon", "axis"))
        setattr(attribute, *(("f", 0.25) if attribute.name == "epsilon" else ("i", attribute.i + 1)))
        self.changed[node.name] = "attribute"

    def set_weight(self):
        node = self.pick(
            lambda n: (
                n.op_type in ("Conv", "MatMul") and n.input[1] in self.weights and len(self.readers(n.input[1])) == 1
            )
        )
        tensor = self.weights[node.input[1]]
        tensor.CopyFrom(
            onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor) + np.float32(0.01), tensor.name)
        )
        self.changed[node.name] = "weights"


class Diff(Case):
    cnn, fused, quantised = made_models.CNN, made_models.FUSED_CNN, made_models.QUANTISED_CNN
    seeds = {cnn: 15, made_models.ENCODER: 10}
    all_models = [*made_models.ALL, *SAMPLES.glob("*.onnx")]
    # The folded first stage loses its 4 norms and the 2 Relus that follow one, and its 4 convolutions change.
    folded_count = "6 removed · 4 changed"

    def test_random_edits_under_scrambled_names_are_reported_exactly(self):
        for path, seeds in self.seeds.items():
            for seed in range(seeds):
                chance, model = random.Random(seed), onnx.load(path)
                editor = Editor(model.graph, chance)
                for _ in range(5):
                    chance.choice(
                        [editor.remove, editor.insert, editor.replace, editor.set_attribute, editor.set_weight]
                    )()
                names = scramble(model.graph, chance)
                onnx.save(model, self.folder / "new.onnx")
                diff = self.json("diff", path, self.folder / "new.onnx", code=1)
                with self.subTest(model=path.name, seed=seed):
                    self.assertEqual(set(diff["added"]), {names[node] for node in editor.added})
                    self.assertEqual(set(diff["removed"]), editor.removed)
                    changed = {(node["old"], node["new"], *node["aspects"]) for node in diff["changed"]}
                    self.assertEqual(changed, {(node, names[node], how) for node, how in editor.changed.items()})
                    self.assertEqual(len(diff["weights_changed"]), list(editor.changed.values()).count("weights"))

    def test_a_model_against_itself_is_empty(self):
        for model in self.all_models:
            diff = self.json("diff", model, model)
            self.assertEqual(
                [diff[key] for key in ("added", "removed", "changed", "renamed", "weights_changed")], [[]] * 5
            )

    def test_the_errors_of_a_weight_are_numpys(self):
        model = onnx.load(self.cnn)
        tensor = model.graph.initializer[0]
        old = onnx.numpy_helper.to_array(tensor)
        new = (old + np.random.default_rng(0).normal(0, 0.01, old.shape)).astype(np.float32)
        tensor.CopyFrom(onnx.numpy_helper.from_array(new, tensor.name))
        onnx.save(model, self.folder / "new.onnx")
        [weight] = self.json("diff", self.cnn, self.folder / "new.onnx", code=1)["weights_changed"]
        a, b, norm = old.ravel().astype(float), new.ravel().astype(float), np.linalg.norm
        expected = [np.abs(a - b).max(), norm(a - b) / norm(a), a @ b / norm(a) / norm(b)]
        np.testing.assert_allclose([weight["max_error"], weight["relative_error"], weight["cosine"]], expected, 1e-9)

    def test_a_fusion_and_a_quantised_pair_are_one_change_each(self):
        def changes(other):
            return self.json("diff", self.cnn, other, code=1)["changes"]

        convolutions = self.json("info", self.cnn)["ops"]["Conv"]
        self.assertEqual([c["kind"] for c in changes(self.fused) if c["kind"] != "model"], ["fused"] * convolutions)
        pairs = [c for c in changes(self.quantised) if c["text"].startswith("QuantizeLinear + DequantizeLinear")]
        self.assertEqual(len(pairs), self.json("info", self.quantised)["ops"]["QuantizeLinear"])

    def test_it_draws_both_as_one_and_serves_git(self):
        old, new, out = self.cnn, self.fused, self.folder / "diff.svg"
        self.call("diff", old, new, "-o", out, code=1)
        self.assertIn(self.folded_count, out.read_text())
        convolutions = [node.op_type for node in onnx.load(old).graph.node].count("Conv")
        self.assertIn(
            f"{convolutions} fused", self.call("diff", "model.onnx", old, "0", "100644", new, "1", "100644").stdout
        )


@needs_reference(MODELS)
class ReferenceDiff(Diff):
    cnn, fused, quantised = (MODELS / f"small_cnn{kind}.onnx" for kind in ("", "_ort", "_qdq"))
    seeds = {cnn: 15, MODELS / "bert_base_ts.onnx": 5, MODELS / "llama32_kv_ts.onnx": 10}
    all_models = [*MODELS.glob("*.onnx"), *MODELS.glob("*.pt2"), *REFERENCE.glob("public/*/*.*[lexs]")]
    folded_count = "7 removed · 5 changed"


if __name__ == "__main__":
    main()
