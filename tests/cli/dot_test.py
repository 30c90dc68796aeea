"""DOT: its labels, clusters and kinds of graph, and what is left of a damaged file."""

import dot_files as files
import harness

SAMPLES = harness.REFERENCE / "formats/dot"


class Graphs(harness.Case):
    def save(self, text, encoding="utf-8"):
        (self.folder / "graph.txt").write_bytes(text.encode(encoding))
        return self.folder / "graph.txt"

    def expect_counts(self, path, nodes, edges):
        self.assertRegex(self.call("info", path, code=None).stdout, rf"Nodes +{nodes}\n(.*\n)?Edges +{edges}\n")

    def test_it_opens_however_it_was_saved(self):
        for ending, encoding in ("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16"):
            self.expect_counts(self.save(files.CLUSTERS.replace("\n", ending), encoding), 5, 5)

    def test_labels_of_each_kind(self):
        path = self.save(files.CLUSTERS)
        for name, kind, rest in (
            ("a", "Load", "size 3 & more"),
            ("b", "Mix", "left | right"),
            ("c", "Scale", "by 2; out: (1, 3)"),
        ):
            text = self.call("node", path, name).stdout
            self.assertIn(kind, text)
            self.assertIn(rest, text)
        self.assertRegex(self.call("info", path).stdout, r"\n +add +1\n")

    def test_attributes_are_numbers_to_a_search(self):
        self.assertIn("Load", self.call("find", self.save(files.CLUSTERS), "threads>3").stdout)

    def test_clusters_are_scopes(self):
        drawing = self.export(self.save(files.CLUSTERS), "svg", "--depth", "0").read_text()
        self.assertIn(">encoder<", drawing)
        self.assertNotIn(">Scale<", drawing)

    def test_an_undirected_ring_is_sound(self):
        self.expect_counts(self.save(files.UNDIRECTED), 3, 3)
        self.call("check", self.save(files.UNDIRECTED))

    def test_a_cycle_is_drawn(self):
        self.expect_counts(self.save(files.RING), 3, 4)
        self.export(self.save(files.RING), "svg")

    def test_further_graphs_are_kept(self):
        self.assertIn("later", self.call("find", self.save("digraph { a } digraph second { later }"), "later").stdout)

    def test_a_cut_off_file_shows_what_precedes_the_fault(self):
        path = self.save(files.CLUSTERS[: files.CLUSTERS.index("</B>")])
        self.assertIn("line 10", self.call("check", path, code=1).stdout)
        self.expect_counts(path, 2, 0)

    def test_a_fault_in_the_middle_is_placed(self):
        path = self.save("digraph {\n a -> b\n b -> -> c\n c -> d\n}")
        self.assertIn("line 3", self.call("check", path, code=1).stdout)
        self.expect_counts(path, 2, 1)

    def test_other_text_is_not_taken_for_it(self):
        for text in 'graph { node { input: "x" } }', "graph of the year":
            result = self.call("info", self.save(text), code=None)
            self.assertNotRegex(result.stdout + result.stderr, "Format +DOT|syntax error")

    def test_a_network_with_shapes_has_operators_and_a_cost(self):
        path = self.save(files.NETWORK)
        self.assertIn("no problems", self.call("check", path).stdout)
        self.assertEqual(self.json("shapes", path)["values"]["scores"], {"dtype": "float32", "shape": [2, 4, 5, 5]})
        cost = self.json("cost", path)
        macs = {node["name"]: node["macs"] for node in cost["nodes"]}
        self.assertEqual((macs["scores"], macs["fc"]), (2 * 4 * 5 * 5 * 3, 2 * 4 * 5 * 5 * 7))
        # The drawing has no size of a kernel.
        self.assertEqual(cost["unknown"], ["conv"])
        self.assertIn("conv", self.call("find", path, "op:Conv").stdout)
        self.assertIn("mul", self.call("find", path, "op:Reshape").stdout)
        self.assertIn("drawing", self.call("eval", path, "--random", "--value", "fc", "-o", self.folder, code=2).stderr)

    def test_a_custom_call_has_its_type_and_no_cost(self):
        labels = {"p": "p0", "bits": "or.1", "call": "custom-call.2"}
        nodes = "".join(f'{name} [label="{label}\\nu32[2,8]"];' for name, label in labels.items())
        path = self.save(f"digraph {{ {nodes} p -> bits -> call }}")
        self.assertIn("no problems", self.call("check", path).stdout)
        self.assertEqual(self.json("cost", path)["unknown"], ["call"])

    def test_the_names_within_a_fusion(self):
        labels = {"p": "p0", "inner": "Parameter 3", "turned": "negate.4.clone.1"}
        nodes = "".join(f'{name} [label="{label}\\nf32[2,8]"];' for name, label in labels.items())
        info = self.json("info", self.save(f"digraph {{ {nodes} p -> inner -> turned }}"))
        self.assertEqual((info["ops"], info["not_understood"]), ({"p0": 1, "parameter": 1, "negate": 1}, []))

    def test_a_name_alone_makes_no_operator(self):
        self.call("find", self.save("digraph { load -> relu }"), "family:Activation", code=1)

    @harness.needs_reference(SAMPLES)
    def test_the_drawing_of_a_resnet(self):
        self.assertEqual(self.json("info", SAMPLES / "resnet_nested.gv")["not_understood"], [])
        self.assertRegex(self.call("explain", SAMPLES / "resnet_nested.gv").stdout, r"16 +Residual block")

    @harness.needs_reference(SAMPLES)
    def test_samples(self):
        self.expect_counts(SAMPLES / "gpt2_hlo.dot", 344, 431)
        self.expect_counts(SAMPLES / "resnet_nested.gv", 177, 192)
        self.assertRegex(self.call("info", SAMPLES / "resnet_nested.gv").stdout, r"Clusters +24\n")


if __name__ == "__main__":
    harness.main()
