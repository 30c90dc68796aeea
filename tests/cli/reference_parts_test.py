"""The parts of real exports are those that their PyTorch modules hold, with their names and without."""

import json

from harness import REFERENCE, Case, main, needs_reference
from oracle import onnx

TRUTH = REFERENCE / "wild/parts.json"


def erase_names(graph, names):
    def plain(name):
        return name and names.setdefault(name, f"v{len(names)}")

    for value in (*graph.input, *graph.output, *graph.value_info, *graph.initializer):
        value.name = plain(value.name)
    for number, node in enumerate(graph.node):
        node.name = f"n{number}"
        # To onnx 1.12, a node's metadata is an unknown field.
        if hasattr(node, "metadata_props"):
            node.ClearField("metadata_props")
        else:
            node.DiscardUnknownFields()
        node.input[:] = map(plain, node.input)
        node.output[:] = map(plain, node.output)
        for attribute in node.attribute:
            if attribute.type == onnx.AttributeProto.GRAPH:
                erase_names(attribute.g, names)


@needs_reference(TRUTH)
class ReferencePartsTest(Case):
    def test_counts_equal_those_of_the_modules(self):
        for name, truth in json.loads(TRUTH.read_text()).items():
            model = onnx.load(REFERENCE / name, load_external_data=False)
            erase_names(model.graph, {})
            (self.folder / "nameless.onnx").write_bytes(model.SerializeToString())
            for path in (REFERENCE / name, self.folder / "nameless.onnx"):
                with self.subTest(model=name, file=path.name):
                    self.check(self.json("explain", path), truth)
                    self.check_first_view(self.geometry(path))

    def check_first_view(self, drawing):
        self.assertIn(len(drawing["boxes"]), range(5, 46))
        self.assertGreaterEqual(min(1100 / drawing["width"], 900 / drawing["height"]), 0.75)

    def check(self, report, truth):
        kinds = [part["kind"] for part in report["parts"]]
        heads = sorted({part["facts"]["heads"] for part in report["parts"] if part["kind"] == "attention"})
        found = {"attention": kinds.count("attention"), "norm": kinds.count("norm"), "rope": "rope" in kinds}
        self.assertEqual(found | {"heads": heads}, {key: truth[key] for key in (*found, "heads")})
        if "repeats" in truth:
            sizes = [stack["size"] for stack in report["stacks"]]
            self.assertEqual(sizes, truth["repeats"])


if __name__ == "__main__":
    main()
