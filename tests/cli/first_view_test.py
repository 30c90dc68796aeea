"""Whatever the shape of a graph, its first view has 5 to 45 boxes and can be read in 1,100 × 900 pixels."""

import random

from harness import Case, main
from oracle import onnx


def node(kind, operands, result, **attributes):
    return onnx.helper.make_node(kind, operands, [result], f"n_{result}", **attributes)


def value(name):
    return onnx.helper.make_tensor_value_info(name, 1, [1, 8])


def long_name(number):
    """Without digits, by which inputs and outputs fold into families."""
    return "a_value_with_a_long_and_telling_name_" + "".join("abcdefghij"[int(digit)] for digit in str(number))


class FirstViewTest(Case):
    def save(self, nodes, inputs, outputs, **more):
        graph = onnx.helper.make_graph(nodes, "g", [*map(value, inputs)], [*map(value, outputs)])
        opsets = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid("local", 1)]
        onnx.save(onnx.helper.make_model(graph, opset_imports=opsets, **more), self.folder / "m.onnx")
        return self.folder / "m.onnx"

    def fan(self, count):
        arms = [node("HardSigmoid", ["hub"], f"arm{number}") for number in range(count)]
        nodes = [node("Abs", ["x"], "hub"), *arms, node("Sum", [arm.output[0] for arm in arms], "y")]
        return self.save(nodes, ["x"], ["y"])

    def readable(self, model):
        drawing = self.geometry(model)
        self.assertGreaterEqual(min(1100 / drawing["width"], 900 / drawing["height"]), 0.75)
        self.assertIn(len(drawing["boxes"]), range(5, 46))
        drawn = [name for box in drawing["boxes"] for name in box["nodes"] if name.startswith("n_")]
        self.assertCountEqual(drawn, [one.name for one in onnx.load(model).graph.node])
        return drawing

    def test_a_wide_row_keeps_two_boxes_beside_a_fold(self):
        nodes = [node("HardSigmoid", [f"x{number}"], f"y{number}") for number in range(18)]
        model = self.save(nodes, [one.input[0] for one in nodes], [one.output[0] for one in nodes])
        boxes = self.readable(model)["boxes"]
        [fold] = [box for box in boxes if box["label"] == "16 more in parallel"]
        self.assertEqual([box["label"] for box in boxes].count("HardSigmoid"), 2)
        inside = self.geometry(model, "--scope", fold["scope"])["boxes"]
        self.assertCountEqual([name for box in inside for name in box["nodes"]], fold["nodes"])

    def test_fans_of_any_width_are_readable(self):
        for count in (18, 36, 100, 1000):
            with self.subTest(count=count):
                self.readable(self.fan(count))

    def test_a_view_that_fits_is_not_folded(self):
        self.assertEqual([box["label"] for box in self.readable(self.fan(8))["boxes"]].count("HardSigmoid"), 8)

    def test_many_inputs_and_outputs_fold(self):
        inputs, outputs = [long_name(number) for number in range(14)], [long_name(number) for number in range(20, 34)]
        nodes = [node("Sum", inputs, "sum"), onnx.helper.make_node("Split", ["sum"], outputs, "n_split")]
        labels = {box["label"] for box in self.readable(self.save(nodes, inputs, outputs))["boxes"]}
        self.assertLessEqual({"more inputs", "Sum", "Split", "more outputs"}, labels)

    def test_stubs_count_as_boxes(self):
        nodes = [node("Sum", [f"v{at}", "a", "b"], f"v{at + 1}") for at in range(19)]
        self.readable(self.save(nodes, ["v0", "a", "b"], [nodes[-1].output[0]]))

    def test_random_graphs_are_readable(self):
        for seed in range(24):
            with self.subTest(seed=seed):
                chance = random.Random(seed)
                inputs = [long_name(number) for number in range(chance.choice([1, 3, 15]))]
                values, nodes = list(inputs), []
                reach = chance.choice([3, 20, 1000])
                for number in range(100, 100 + chance.choice([12, 20, 36, 150])):
                    operands = chance.choices(values[-reach:], k=chance.choice([1, 1, 2, 5]))
                    nodes.append(node(chance.choice(["Sum", "Max", "Min", "Mean"]), operands, long_name(number)))
                    values.append(long_name(number))
                read = {name for one in nodes for name in one.input}
                self.readable(self.save(nodes, inputs, [one.output[0] for one in nodes if one.output[0] not in read]))

    def test_a_model_of_one_call_shows_its_function(self):
        body = [node("Relu", ["a"], "b"), node("Neg", ["b"], "c")]
        function = onnx.helper.make_function("local", "f", ["a"], ["c"], body, [onnx.helper.make_opsetid("", 17)])
        model = self.save([node("f", ["x"], "y", domain="local")], ["x"], ["y"], functions=[function])
        [[inset]] = [box["bodies"] for box in self.geometry(model)["boxes"] if box.get("bodies")]
        self.assertLessEqual({"Relu", "Neg"}, {box["label"] for box in inset["drawing"]["boxes"]})


if __name__ == "__main__":
    main()
