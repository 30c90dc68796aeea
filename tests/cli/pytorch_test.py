"""PyTorch exports: their weights, shapes and cost. Expected values are from PyTorch's documentation."""

import json
import struct
import zipfile

from exports import DType, Graph, Program
from harness import Case, main


def zeros(count):
    return bytes(4 * count)


class ExportCase(Case):
    def setUp(self):
        super().setUp()
        self.program = Program()

    def model(self, *outputs):
        return self.program.returning(*outputs).save(self.folder / "model.pt2")

    def types(self, *outputs):
        values = self.json("shapes", self.model(*outputs), "--no-declared")["values"]
        return [values[output.name] for output in outputs]

    def shapes(self, *outputs):
        return [value["shape"] for value in self.types(*outputs)]


class WeightsTest(ExportCase):
    def test_views_of_the_same_elements_count_once(self):
        p = self.program
        p.weight("row", [4], zeros(40), offset=8)
        table = p.weight("table", [10, 4], "row")
        head = p.weight("head", [10, 4], "row")
        p.weight("turned", [4, 10], "row", strides=[1, 4])
        rows = p.aten("embedding", weight=table, indices=p.input("ids", [3], "int64"))
        model = self.model(p.aten("linear", input=rows, weight=head))
        self.assertEqual(self.json("info", model)["parameters"], 40)
        self.assertEqual(self.json("cost", model)["parameters"], 40)
        self.assertEqual(self.json("tensor", model, "head")["shape"], [10, 4])

    def test_parts_of_one_member_all_count(self):
        p = self.program
        even = p.weight("even", [3], zeros(8), strides=[2])
        odd = p.weight("odd", [2], "even", strides=[2], offset=1)
        last = p.weight("last", [3], "even", offset=5)
        self.assertEqual(self.json("info", self.model(p.aten("cat", tensors=[even, odd, last])))["parameters"], 8)

    def test_an_archive_of_2_1_is_refused_by_name(self):
        program = {"graph_module": {"graph": {}, "signature": {"inputs_to_parameters": {}}}, "schema_version": 1}
        with zipfile.ZipFile(self.folder / "old.pt2", "w") as archive:
            archive.writestr("serialized_exported_program.json", json.dumps(program))
        self.assertIn("PyTorch 2.1", self.call("info", self.folder / "old.pt2", code=2).stderr)

    def test_a_weight_of_a_negative_size_has_no_values(self):
        weight = self.program.weight("w", [-(2**63)], zeros(2), strides=[1])
        self.assertIn('"w"', self.call("check", self.model(self.program.aten("relu", input=weight)), code=1).stdout)

    def test_unsigned_weights(self):
        narrow = self.program.weight("narrow", [2], struct.pack("<2I", 7, 4_000_000_000), "uint32")
        wide = self.program.weight("wide", [1], struct.pack("<Q", 2**63 + 1), "uint64")
        model = self.model(narrow, wide)
        self.assertEqual(self.json("tensor", model, "narrow", "--values")["values"], [7, 4_000_000_000])
        self.assertEqual(self.json("tensor", model, "wide", "--values")["values"], [2**63 + 1])

    def test_big_endian_weights_are_not_misread(self):
        model = self.model(self.program.weight("w", [1], struct.pack(">f", 1)))
        with zipfile.ZipFile(model, "a") as archive:
            archive.writestr("m/byteorder", "big")
        result = self.call("tensor", model, "w", "--values", code=None)
        self.assertIn("big-endian", result.stdout + result.stderr)

    def test_an_empty_member_is_a_tensor_on_the_meta_device_and_a_short_one_is_damaged(self):
        p = self.program
        y = p.aten("linear", input=p.input("x", [2, 4]), weight=p.weight("w", [3, 4], b""))
        self.call("check", self.model(y))
        self.assertEqual(self.json("info", self.model(y))["parameters"], 12)
        p.members["w"] = zeros(11)
        self.assertIn("does not fit", self.call("check", self.model(y), code=1).stdout)


class ShapesTest(ExportCase):
    def test_a_convolution_needs_no_batch(self):
        p = self.program
        y = p.aten("conv2d", input=p.input("x", [3, 8, 8]), weight=p.weight("w", [4, 3, 3, 3], zeros(108)))
        pooled = p.aten("max_pool2d", self=y, kernel_size=[4], ceil_mode=True)
        self.assertEqual(self.shapes(y, pooled), [[4, 6, 6], [4, 2, 2]])
        self.assertEqual(self.json("cost", self.model(y))["macs"], 6 * 6 * 4 * 27)
        self.assertIn(y.name, self.call("find", self.model(y), "op:Conv").stdout)

    def test_sizes_are_computed_with_their_symbols(self):
        p = self.program
        x = p.input("x", ["n", "t", 8])
        n, t = p.size(x, 0), p.size(x, 1)
        rows = p.python("_operator.mul", n, t)
        half = p.python("math.trunc", p.python("_operator.truediv", t, 2, kind="float"))
        results = [
            p.aten("view", self=x, size=[rows, -1, 2]),
            p.aten("expand", self=p.aten("arange", end=t), size=[n, 1, -1]),
            p.aten("zeros", size=[p.python("_operator.floordiv", t, 4), half]),
            p.aten("upsample_nearest1d.vec", input=p.aten("mT", self=x), output_size=None, scale_factors=[2.0]),
            p.aten("chunk", 3, self=x, chunks=3, dim=-1)[2],
        ]
        expected = [["n*t", 4, 2], ["n", 1, "t"], ["t//4", "t//2"], ["n", 8, "2*t"], ["n", "t", 2]]
        self.assertEqual(self.shapes(*results), expected)

    def test_the_range_of_a_symbol_simplifies_a_slice(self):
        p = self.program
        x = p.input("x", ["t"])
        first = p.aten("slice", self=p.weight("places", [16], zeros(16)), dim=0, start=0, end=p.size(x, 0))
        self.assertEqual(self.shapes(first), [["min(16, t)"]])
        p.ranges["t"] = (2, 16)
        last = p.aten("slice", self=x, dim=0, start=-1, end=2**63 - 1)
        self.assertEqual(self.shapes(first, last), [["t"], [1]])

    def test_dtypes_are_promoted_as_in_torch_result_type(self):
        p = self.program
        of = {name: p.input(name, [2], name) for name in "bool uint8 int8 int32 int64 float16 bfloat16".split()}
        of |= {f"one {name}": p.input(f"one_{name}", [], name) for name in ["int64", "float64"]}
        cases = [
            ("add", "int32", 5, "int32"),
            ("add", "int32", "one int64", "int32"),
            ("add", "int32", "int64", "int64"),
            ("add", "bool", 1, "int64"),
            ("add", "uint8", "int8", "int16"),
            ("mul", "int64", 0.5, "float32"),
            ("mul", "int64", "float16", "float16"),
            ("mul", "float16", "one float64", "float16"),
            ("mul", "int32", "one float64", "float64"),
            ("mul", "float16", "bfloat16", "float32"),
            ("div", "int64", 2, "float32"),
            ("add_", "int32", "int64", "int32"),
            ("ge", "int32", 0.5, "bool"),
        ]
        results = [p.aten(name, self=of[a], other=of.get(b, b)) for name, a, b, _ in cases]
        self.assertEqual([value["dtype"] for value in self.types(*results)], [case[-1] for case in cases])

    def test_a_conflict_and_a_failing_assertion_are_reported(self):
        p = self.program
        x = p.input("x", [2, 5])
        is_long = p.python("_operator.gt", p.size(x, 1), 7, kind="bool")
        p.aten("_assert_scalar", 0, self=is_long, assert_msg="too short")
        y = p.aten("linear", input=x, weight=p.weight("w", [3, 4], zeros(12)))
        report = self.call("check", self.model(y), code=1).stdout
        self.assertIn("too short", report)
        self.assertIn("5 and 4", report)

    def test_attention_in_training_has_a_cost_and_no_values(self):
        p = self.program
        q = p.input("q", ["n", 2, 5, 4])
        y = p.aten("scaled_dot_product_attention", query=q, key=q, value=q, attn_mask=None, dropout_p=0.1)
        self.assertEqual(self.json("cost", self.model(y))["macs"], f"{2 * 2 * 5 * 5 * 4}*n")
        refusal = self.call("eval", self.model(y), "--random", "--bind", "n=1", "-o", self.folder / "out", code=2)
        self.assertIn("random", refusal.stderr)

    def test_autocast_converts_the_operands_in_its_body(self):
        body = Graph("inner")
        a = body.input("a", [2, 2])
        product = body.declare(body.aten("mm", self=a, mat2=a), [2, 2], "bfloat16")
        total = body.declare(body.aten("add", self=product, other=a), [2, 2])
        settings = ["cpu", DType("bfloat16"), True, False]
        x = self.program.input("x", [2, 2])
        results = self.program.higher_order("wrap_with_autocast", 2, *settings, body.returning(product, total), x)
        self.assertEqual([value["dtype"] for value in self.types(*results)], ["bfloat16", "float32"])

    def test_a_spelled_out_norm_is_found(self):
        p = self.program
        x = p.input("x", [2, 4])
        mean = p.aten("mean.dim", self=p.aten("pow", self=x, exponent=2), dim=[-1], keepdim=True)
        y = p.aten("mul", self=x, other=p.aten("rsqrt", self=p.aten("add", self=mean, other=1e-6)))
        self.assertIn(y.name, self.call("find", self.model(y), "@RMSNorm").stdout)

    def test_decomposed_attention_is_found(self):
        p = self.program
        q = p.input("q", [6, 4, 4])
        scores = p.aten("view", self=p.aten("bmm", self=q, mat2=q), size=[2, 3, 4, 4])
        shares = p.aten("_softmax", self=p.aten("add", self=scores, other=p.input("mask", [4, 4])), dim=-1)
        batched = p.aten("view", self=p.aten("expand", self=shares, size=[2, 3, 4, 4]), size=[6, 4, 4])
        y = p.aten("bmm", self=batched, mat2=q)
        self.assertIn(y.name, self.call("find", self.model(y), "@Attention").stdout)

    def test_a_complex_rotation_has_types(self):
        p = self.program
        angles = p.input("angles", [3])
        pairs = p.aten("view_as_complex", self=p.input("x", ["n", 3, 2]))
        turned = p.aten("mul", self=pairs, other=p.aten("polar", abs=angles, angle=angles))
        types = self.types(turned, p.aten("view_as_real", self=turned))
        self.assertEqual([(t["dtype"], t["shape"]) for t in types], [("complex64", ["n", 3]), ("float32", ["n", 3, 2])])

    def test_an_out_argument_is_not_taken_for_an_operand(self):
        p = self.program
        x = p.input("x", [2])
        joined = p.aten("cat.out", tensors=[x, x], dim=0, out=p.input("room", [4]))
        self.assertEqual(self.shapes(joined), [None])

    def test_a_new_input_shape_reaches_every_size(self):
        p = self.program
        x = p.input("x", [2, 6])
        y = p.declare(p.aten("view", self=x, size=[p.size(x, 0), -1, 2]), [2, 3, 2])
        values = self.json("shapes", self.model(y), "--shape", "x=n,10")["values"]
        self.assertEqual(values[y.name]["shape"], ["n", 5, 2])


if __name__ == "__main__":
    main()
