"""Model Explorer's JSON: its containers, scopes, ports and types, and the operators of its TFLite adapter."""

import json

import explorer_files as files
import harness

SAMPLES = harness.REFERENCE / "formats/model-explorer"


class Graphs(harness.Case):
    def save(self, content, encoding="utf-8"):
        (self.folder / "graph.json").write_text(json.dumps(content, indent=1), encoding)
        return self.folder / "graph.json"

    def test_any_container_opens(self):
        collection = files.converted()
        for content in collection, [collection], collection["graphs"], collection["graphs"][0]:
            self.assertRegex(self.call("info", self.save(content, "utf-16")).stdout, r"Nodes +2\n")

    def test_the_top_graph_is_the_one_that_no_node_leads_into(self):
        text = self.call("info", self.save(files.plain())).stdout
        self.assertRegex(text, r"Nodes +4\n")
        self.assertRegex(text, r"Graphs +2\n")

    def test_metadata_gives_types(self):
        path = self.save(files.plain())
        self.assertIn("int32[?, 3]", self.call("node", path, "b").stdout)
        self.assertIn("float16[2, n]", self.call("node", path, "d").stdout)

    def test_attributes_are_numbers_to_a_search(self):
        self.assertIn("Left", self.call("find", self.save(files.plain()), "depth>2").stdout)

    def test_namespaces_are_scopes(self):
        drawing = self.export(self.save(files.plain()), "svg", "--depth", "0").read_text()
        self.assertIn(">block<", drawing)
        self.assertNotIn(">Join<", drawing)

    def test_a_converted_model_has_its_meanings(self):
        path = self.save(files.converted())
        self.call("check", path)
        self.call("find", path, "op:Conv")
        self.assertRegex(self.call("cost", path).stdout, r"MACs +1\.73 K")  # 4 × 4 × 4 × 27
        self.assertIn("[1, 64]", self.call("shapes", path).stdout)

    def test_an_unknown_option_takes_the_meaning_away(self):
        self.call("find", self.save(files.converted(groups="2")), "op:Conv", code=1)

    def test_well_known_operators_are_counted_from_their_shapes(self):
        def shaped(name, label, shape, *reads):
            port = {"id": "0", "attrs": [{"key": "tensor_shape", "value": f"float32{shape}"}]}
            return files.node(name, label, reads=reads) | {"outputsMetadata": [port]}

        nodes = [
            shaped("x", "x", [1, 4, 8, 8]),
            shaped("w", "w", [6, 2, 3, 3]),
            shaped("y", "aten.conv2d.default", [1, 6, 4, 4], "x", "w"),
            shaped("z", "aten.relu_.default", [1, 6, 4, 4], "y"),
        ]
        cost = self.json("cost", self.save({"id": "g", "nodes": nodes}))
        self.assertEqual((cost["macs"], cost["complete"]), (6 * 4 * 4 * 2 * 3 * 3, True))

    def test_the_tensor_type_of_a_dialect(self):
        port = {"id": "0", "attrs": [{"key": "tensor_shape", "value": "!spirv.arm.tensor<1x8xi8>"}]}
        path = self.save({"id": "g", "nodes": [files.node("x", "x") | {"outputsMetadata": [port]}]})
        self.assertEqual(self.json("shapes", path)["values"]["x"], {"dtype": "int8", "shape": [1, 8]})

    def test_a_line_before_the_json_is_named(self):
        path = self.save(files.plain())
        path.write_text("// A comment\n" + path.read_text())
        self.assertIn("comment", self.call("info", path, code=2).stderr)

    def test_an_edge_from_nowhere_is_reported(self):
        path = self.save({"id": "g", "nodes": [files.node("a", "A", reads=["gone"])]})
        self.assertIn('"gone"', self.call("check", path, code=1).stdout)

    def test_a_cut_off_file_shows_its_first_nodes(self):
        path = self.save(files.converted())
        path.write_text(path.read_text()[:-900])
        self.assertIn("truncated", self.call("check", path, code=1).stdout)
        self.assertIn("CONV_2D", self.call("info", path, code=None).stdout)

    @harness.needs_reference(SAMPLES)
    def test_samples(self):
        # The other 182 of its 304 nodes are 180 weights, the inputs and the outputs.
        text = self.call("info", SAMPLES / "coco-ssd.json").stdout
        self.assertRegex(text, r"(?s)Nodes +122\n.* 180 tensors")
        self.assertNotIn("Not understood", text)
        self.assertRegex(self.call("info", SAMPLES / "small_graph.json").stdout, r"Nodes +12\nEdges +12\n")


if __name__ == "__main__":
    harness.main()
