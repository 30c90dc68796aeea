"""Parts that functions, fusions and custom calls cut apart or hide."""

from harness import Case, main
from oracle import np, onnx
from parts_test import HEAD_SIZE, HEADS, KV_HEADS, WIDTH, Net


class FunctionNet(Net):
    """Each operator is a call of a function that all its like share, with its attributes handed on."""

    def __init__(self):
        super().__init__()
        self.functions = {}

    def op(self, kind, *operands, results=1, **attributes):
        outputs = super().op(kind, *operands, results=results, **attributes)
        call = self.nodes[-1]
        ins, outs = [f"a{at}" for at in range(len(operands))], [f"r{at}" for at in range(results)]
        inner = onnx.helper.make_node(kind, ins, outs)
        for attribute in call.attribute:
            inner.attribute.add(name=attribute.name, ref_attr_name=attribute.name, type=attribute.type)
        signature = (kind, len(ins), results, *attributes)
        name = self.functions[signature].name if signature in self.functions else f"f{len(self.functions)}"
        opsets = [onnx.helper.make_opsetid("", 17)]
        self.functions[signature] = onnx.helper.make_function("local", name, ins, outs, [inner], opsets, attributes)
        call.op_type, call.domain = name, "local"
        return outputs

    def save(self, path, result, **inputs):
        return with_functions(super().save(path, result, **inputs), self.functions.values())


def with_functions(path, functions):
    model = onnx.load(str(path))
    model.functions.extend(functions)
    model.opset_import.append(onnx.helper.make_opsetid("local", 1))
    onnx.save(model, str(path))
    return path


def decoder(net, x, layers):
    for _ in range(layers):
        x = net.op("Add", x, net.attention(net.rms_norm(x), modern=True))
        x = net.op("Add", x, net.gated_mlp(net.rms_norm(x)))
    return x


PROJECTIONS = "".join(
    f"  w{n} = f32[24,{width}] parameter({at})\n"
    f"  p{n} = f32[2,8,{width}] dot(x, w{n}), lhs_contracting_dims={{2}}, rhs_contracting_dims={{0}}\n"
    f"  {n} = f32[2,8,{width // 4},4] reshape(p{n})\n"
    for at, (n, width) in enumerate((("q", 24), ("k", 24), ("v", 24)), 1)
)


def hlo(computations, mixing):
    """`mixing` makes "mixed" of q, k and v, which are 2 × 8 tokens × 6 heads × 4."""
    return (
        f"HloModule m\n{computations}ENTRY main {{\n  x = f32[2,8,24] parameter(0)\n{PROJECTIONS}{mixing}"
        "  turned = f32[2,8,6,4] transpose(mixed), dimensions={0,2,1,3}\n  joined = f32[2,8,24] reshape(turned)\n"
        "  wo = f32[24,24] parameter(4)\n"
        "  ROOT y = f32[2,8,24] dot(joined, wo), lhs_contracting_dims={2}, rhs_contracting_dims={0}\n}\n"
    )


FUSIONS = """plus {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}
one {
  a = f32[2,8,6,4] parameter(0)
  b = f32[2,8,6,4] parameter(1)
  s = f32[2,6,8,8] dot(a, b), lhs_batch_dims={0,2}, rhs_batch_dims={0,2}, lhs_contracting_dims={3}, \
rhs_contracting_dims={3}
  ROOT e = f32[2,6,8,8] exponential(s)
}
two {
  e = f32[2,6,8,8] parameter(0)
  zero = f32[] constant(0)
  ROOT sum = f32[2,6,8] reduce(e, zero), dimensions={3}, to_apply=plus
}
three {
  e = f32[2,6,8,8] parameter(0)
  sum = f32[2,6,8] parameter(1)
  c = f32[2,8,6,4] parameter(2)
  wide = f32[2,6,8,8] broadcast(sum), dimensions={0,1,2}
  shares = f32[2,6,8,8] divide(e, wide)
  ROOT m = f32[2,6,8,4] dot(shares, c), lhs_batch_dims={0,1}, rhs_batch_dims={0,2}, lhs_contracting_dims={3}, \
rhs_contracting_dims={1}
}
"""

STABLEHLO = """module {
  func.func @main(%q: tensor<1x6x8x4xf32>, %k: tensor<1x6x8x4xf32>, %v: tensor<1x6x8x4xf32>) -> tensor<1x6x8x4xf32> {
    %0 = stablehlo.dot_general %q, %k, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3] : \
(tensor<1x6x8x4xf32>, tensor<1x6x8x4xf32>) -> tensor<1x6x8x8xf32>
    %1 = call @f(%0) : (tensor<1x6x8x8xf32>) -> tensor<1x6x8x8xf32>
    %2 = stablehlo.dot_general %1, %v, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2] : \
(tensor<1x6x8x8xf32>, tensor<1x6x8x4xf32>) -> tensor<1x6x8x4xf32>
    return %2 : tensor<1x6x8x4xf32>
  }
  func.func private @f(%x: tensor<1x6x8x8xf32>) -> tensor<1x6x8x8xf32> {
    %0 = stablehlo.exponential %x : tensor<1x6x8x8xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [3] : \
(tensor<1x6x8x8xf32>, tensor<f32>) -> tensor<1x6x8xf32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1, 2] : (tensor<1x6x8xf32>) -> tensor<1x6x8x8xf32>
    %3 = stablehlo.divide %0, %2 : tensor<1x6x8x8xf32>
    return %3 : tensor<1x6x8x8xf32>
  }
}
"""

SHAPE = 'attr { key: "shape" value { shape { dim { size: 1 } dim { size: 6 } dim { size: 8 } dim { size: 4 } } } }'
GRAPH_DEF = "".join(
    f'node {{ name: "{name}" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} {SHAPE} }}\n'
    for name in "qkv"
) + (
    """node { name: "s" op: "BatchMatMulV2" input: "q" input: "k" attr { key: "adj_y" value { b: true } } }
node { name: "p" op: "PartitionedCall" input: "s" attr { key: "f" value { func { name: "f" } } }
  attr { key: "Tin" value { list { type: DT_FLOAT } } } attr { key: "Tout" value { list { type: DT_FLOAT } } } }
node { name: "y" op: "BatchMatMulV2" input: "p" input: "v" }
library { function {
  signature { name: "f" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "r" type: DT_FLOAT } }
  node_def { name: "n" op: "Softmax" input: "x" }
  ret { key: "r" value: "n:softmax:0" } } }
"""
)


class SpreadPartsTest(Case):
    def attentions(self, model):
        parts = [part for part in self.json("explain", model)["parts"] if part["kind"] == "attention"]
        return [tuple(part["facts"].get(fact) for fact in ("heads", "kv_heads", "head_size")) for part in parts]

    def written(self, suffix, text):
        model = self.folder / f"m.{suffix}"
        model.write_text(text)
        return model

    def test_a_function_for_each_operator_changes_nothing(self):
        found = []
        for net in (Net(), FunctionNet()):
            model = net.save(self.folder / "m.onnx", decoder(net, net.linear("x", WIDTH, WIDTH), 3), x=[1, 8, WIDTH])
            report = self.json("explain", model)
            titles = [box["label"] for box in self.geometry(model)["boxes"] if box.get("scope")]
            found.append((report["summary"].split(" MACs")[0], report["parts"], titles))
            self.assertEqual(self.attentions(model), [(HEADS, KV_HEADS, HEAD_SIZE)] * 3)
            self.assertIn(net.nodes[-12].name, self.call("find", model, "part:block").stdout)
        self.assertEqual(*found)

    def test_a_stack_within_a_call_titles_it_and_is_no_stage(self):
        inner, net = Net(), Net()
        result = decoder(inner, "x", 3)
        constants = [onnx.helper.make_node("Constant", [], [one.name], value=one) for one in inner.weights]
        opsets = [onnx.helper.make_opsetid("", 17)]
        function = onnx.helper.make_function("local", "f", ["x"], [result], constants + inner.nodes, opsets)
        y = net.op("f", net.op("Relu", "x"), domain="local")
        model = with_functions(net.save(self.folder / "m.onnx", y, x=[1, 8, WIDTH]), [function])
        report = self.json("explain", model)
        self.assertEqual(([stack["size"] for stack in report["stacks"]], report["stages"]), ([3], []))
        self.assertEqual(len(self.attentions(model)), 3)
        self.assertIn(">Transformer layer ×3<", self.export(model, "svg").read_text())

    def test_each_call_takes_the_branch_that_its_operands_choose(self):
        def branch(kind):
            node = onnx.helper.make_node(kind, ["x", "w"], [kind])
            return onnx.helper.make_graph([node], kind, [], [onnx.helper.make_empty_tensor_value_info(kind)])

        choice = onnx.helper.make_node(
            "If", ["c"], ["y"], then_branch=branch("ConvTranspose"), else_branch=branch("Conv")
        )
        opsets = [onnx.helper.make_opsetid("", 17)]
        function = onnx.helper.make_function("local", "f", ["x", "w", "c"], ["y"], [choice], opsets)
        net, x = Net(), "x"
        for is_transposed in (False, True):
            x = net.op("f", x, np.ones((2, 2, 3, 3)), np.array(is_transposed), domain="local")
        model = with_functions(net.save(self.folder / "m.onnx", x, x=[1, 2, 9, 9]), [function])
        self.assertEqual([part["facts"]["transposed"] for part in self.json("explain", model)["parts"]], [False, True])

    def test_calls_that_multiply_without_end_are_left_closed(self):
        opsets = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid("local", 1)]
        call = onnx.helper.make_node("f", ["a"], ["b"], domain="local")
        again = onnx.helper.make_node("f", ["b"], ["c"], domain="local")
        net = Net()
        model = net.save(self.folder / "m.onnx", net.op("f", net.rms_norm("x"), domain="local"), x=[1, 8, WIDTH])
        with_functions(model, [onnx.helper.make_function("local", "f", ["a"], ["c"], [call, again], opsets)])
        self.assertEqual(self.call("find", model, "part:norm").stdout.count("Sqrt"), 1)

    def test_attention_over_three_fusions(self):
        mixing = (
            "  e = f32[2,6,8,8] fusion(q, k), kind=kOutput, calls=one\n"
            "  sum = f32[2,6,8] fusion(e), kind=kInput, calls=two\n"
            "  mixed = f32[2,6,8,4] fusion(e, sum, v), kind=kOutput, calls=three\n"
        )
        self.assertEqual(self.attentions(self.written("hlo", hlo(FUSIONS, mixing))), [(6, 6, 4)])

    def test_a_custom_call_is_attention_if_its_target_says_so(self):
        for target, found in (("__cudnn$fmhaSoftmax", [(6, 6, 4)]), ("__cudnn$fmhaSoftmaxBackward", []), ("k", [])):
            mixing = f'  mixed = f32[2,6,8,4] custom-call(q, k, v), custom_call_target="{target}"\n'
            with self.subTest(target):
                self.assertEqual(self.attentions(self.written("hlo", hlo("", mixing))), found)

    def test_a_softmax_in_a_function_of_mlir_or_tensorflow(self):
        for suffix, text in (("mlir", STABLEHLO), ("pbtxt", GRAPH_DEF)):
            with self.subTest(suffix):
                self.assertEqual(self.attentions(self.written(suffix, text)), [(6, 6, 4)])


if __name__ == "__main__":
    main()
