"""TorchScript archives. Expected values are from NumPy and SOURCES.tsv."""

import io
import textwrap
import zipfile

from checkpoint_files import Call, Storage, pickled, tensor, zip_of
from harness import REFERENCE, Case, main, needs_reference
from oracle import np, run
from torchscript_files import CONTROL, LAYERS, archive, forward, layers, packed_for_phones, quantized


class ScriptCase(Case):
    def file(self, content):
        (self.folder / "model.pt").write_bytes(content)
        return self.folder / "model.pt"

    def evaluate(self, content, x, code=0):
        np.save(self.folder / "x.npy", x)
        out = self.folder / "out"
        result = self.call("eval", self.file(content), "--input", f"x={self.folder / 'x.npy'}", "-o", out, code=code)
        return result.stderr if code else np.load(out / "output_0.npy")


class Meanings(ScriptCase):
    def test_modules_are_unfolded_with_their_weights(self):
        x = np.random.default_rng(0).normal(size=(2, 3, 2, 2)).astype(np.float32)
        expected = np.maximum(np.einsum("oc,bchw->bohw", [[1, -1, 2], [0, 0, 3]], x), 0).reshape(2, -1)
        np.testing.assert_allclose(self.evaluate(layers(), x), expected, atol=1e-5)
        model = self.file(layers())
        self.assertIn("0/conv2d", self.call("find", model, "op:Conv").stdout)
        self.assertEqual(self.json("info", model)["inputs"][0]["shape"], ["batch", 3, "height", "width"])
        self.call("convert", model, "-o", self.folder / "model.onnx")
        np.testing.assert_allclose(*run(self.folder / "model.onnx", {"x": x}).values(), expected, atol=1e-5)

    def test_branches_and_loops(self):
        x = np.arange(6, dtype=np.float32).reshape(3, 2)
        rows = np.array([[0, 1], [2, 5], [8, 15]])
        np.testing.assert_array_equal(self.evaluate(forward(CONTROL), x), 243 - rows)
        np.testing.assert_array_equal(self.evaluate(forward(CONTROL), -x), 162 - rows)

    def test_unpacking_tells_the_length_of_a_list(self):
        code = "a, b, = torch.split(x, 2)\nv, i = torch.max(torch.sub(b, a), 0)\nreturn torch.add(v, i)"
        self.assertEqual(self.evaluate(forward(code), np.float32([1, 2, 4, 8])), 7)

    def test_a_short_axis_gives_fewer_chunks(self):
        code = "a, b, = torch.chunk(x, 3)\nreturn torch.sub(b, a)"
        np.testing.assert_array_equal(self.evaluate(forward(code), np.float32([1, 2, 4, 8])), [3, 6])

    def test_a_traced_number_does_not_widen_integers_to_float64(self):
        half = Storage("0", [0.5], "Double", "d")
        head = "class Net(Module):\n  def forward(self: __torch__.Net, x: Tensor) -> Tensor:\n"
        members = {"data.pkl": pickled(Call("__torch__.Net", state={})), "version": "10"}
        members |= {"constants.pkl": pickled((tensor(half, []),)), "constants/0": half.content}
        members["code/__torch__.py"] = head + "    return torch.mul(x, CONSTANTS.c0)"
        result = self.evaluate(zip_of(members), np.int32([3]))
        self.assertEqual((result.dtype, result[0]), (np.float32, 1.5))

    def test_an_enumeration_settles_a_branch(self):
        code = """\
            class Sign(Enum):
              KEEP = "+"
              TURN = "-"
            class Net(Module):
              def forward(self: __torch__.Net, x: Tensor) -> Tensor:
                if torch.eq(self.sign, __torch__.Sign.TURN):
                  y = torch.neg(x)
                else:
                  y = x
                return y"""
        for value, expected in ("+", 2), ("-", -2):
            sign = Call("__torch__.Sign")
            sign.arguments = value
            self.assertEqual(self.evaluate(archive(textwrap.dedent(code), {"sign": sign}), np.float32([2])), expected)

    def test_dictionaries_and_sums_of_lists(self):
        code = 'd = torch.dict()\ntorch._set_item(d, "out", torch.mul(x, torch.sum([2, 3])))\nreturn d'
        self.assertEqual(self.evaluate(forward(code), np.float32([2])), 10)

    def test_a_dictionary_of_pairs_with_numbered_keys(self):
        code = 'd = torch.dict([(str(0), x), (str(1), torch.neg(x))])\nreturn torch._add_relu(d["1"], d["1"])'
        np.testing.assert_array_equal(self.evaluate(forward(code), np.float32([2, -3])), [0, 6])

    def test_lists_whose_length_only_a_run_tells(self):
        code = """
            rows = annotate(List[Tensor], [])
            for i in range(torch.size(x, 0)):
              _0 = torch.append(rows, torch.select(x, 0, i))
            _1 = torch._set_item(rows, -1, torch.tensor([torch.size(x, 1), torch.size(x, 0)], dtype=6))
            return torch.stack(rows)"""
        np.testing.assert_array_equal(self.evaluate(forward(code), np.ones((3, 2), "f")), [[1, 1], [1, 1], [2, 3]])

    def test_a_signal_that_is_lifted_to_an_image(self):
        storage = Storage("0", [1, -1, 2, 0])
        code = """
            y = torch.conv2d(torch.unsqueeze(x, 2), self.w, None, [1, 1], [0, 0], [1, 1], 1)
            if torch.eq(torch.size(y), torch.size(torch.relu(y))):
              z = torch.squeeze(y, 2)
            else:
              z = x
            return z"""
        content = forward(code, {"w": tensor(storage, [2, 2, 1, 1])}, storage)
        self.assertEqual(self.json("info", self.file(content))["inputs"][0]["shape"], ["batch", 2, "width"])
        np.testing.assert_array_equal(self.evaluate(content, np.float32([[[1], [3]]])), [[[-2], [2]]])

    def test_a_quantised_layer_rounds_to_its_grid(self):
        x = np.float32([0.3, -0.8, 1.1, 2, 0, -1]).reshape(1, 3, 1, 2)
        weight = np.array([[1, -1, 2], [0, 4, 3]]) * 0.5
        product = np.einsum("oc,bchw->bohw", weight, np.round(x / 0.25) * 0.25)
        expected = np.round(np.maximum(product, 0) / 0.3) * 0.3
        for is_frozen in False, True:
            np.testing.assert_allclose(self.evaluate(quantized(is_frozen), x), expected, atol=1e-6)
            cost = self.json("cost", self.file(quantized(is_frozen)), "--bind", "batch=1,height=1,width=2")
            self.assertEqual(cost["macs"], 12)

    def test_a_layer_that_is_packed_for_phones(self):
        x = np.float32([[1, 2, 3], [0, 0, -1]])
        expected = np.clip(x @ np.array([[1, -1, 2], [0, 0, 3]]).T, 0, 6)
        np.testing.assert_allclose(self.evaluate(packed_for_phones(), x), expected)

    def test_a_tensor_of_listed_numbers(self):
        result = self.evaluate(forward("return torch.mul(x, torch.tensor([0.5, 2.]))"), np.float32([2, 3]))
        self.assertEqual((result.dtype, list(result)), (np.float32, [1, 6]))

    def test_an_archive_without_methods_has_its_weights(self):
        model = self.file(layers("class Net(Module):\n  __parameters__ = []\n"))
        self.assertEqual(self.json("info", model)["parameters"], 6)
        self.call("check", model)

    def test_an_archive_that_has_lost_its_directory_is_read(self):
        class Stream(io.BytesIO):
            """Without seeking, the sizes follow each member, as PyTorch has them."""

            def seek(self, *_):
                raise OSError

        stream = Stream()
        with zipfile.ZipFile(io.BytesIO(layers())) as whole, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as copy:
            for name in whole.namelist():
                copy.writestr(name, whole.read(name))
        model = self.file(stream.getvalue()[:-100])
        self.assertIn("directory", self.call("check", model, code=1).stdout)
        self.assertIn("0/conv2d", self.call("find", model, "op:Conv").stdout)

    def test_an_assigned_attribute_is_an_input_and_an_output(self):
        model = self.file(forward("self.n = torch.add(self.n, 1)\nreturn torch.mul(x, self.n)", {"n": 0}))
        info = self.json("info", model)
        self.assertEqual([value["name"] for value in info["inputs"]], ["x", "self.n"])
        self.assertEqual(len(info["outputs"]), 2)

    def test_what_is_not_known_is_not_guessed(self):
        x = np.arange(4)
        self.assertIn("view", self.evaluate(forward("_0 = torch.zero_(torch.select(x, 0, 0))\nreturn x"), x, 2))
        self.assertIn("view", self.evaluate(forward("_0 = torch.zero_(torch.to(x, 4))\nreturn x"), x, 2))
        self.assertIn("does not read", self.evaluate(forward("return torch.relu(x, 3)"), x, 2))
        self.assertIn("before 1.7", self.evaluate(forward("return torch.div(x, 2)", version=3), x, 2))


class Damage(ScriptCase):
    def complaint(self, content):
        return self.call("check", self.file(content), code=1).stdout

    def test_broken_code_keeps_what_comes_before(self):
        self.assertIn("line 12", self.complaint(layers(LAYERS.replace("torch.relu_(y)", "torch.relu_(y) ?"))))
        self.call("find", self.folder / "model.pt", "op:Conv")

    def test_each_cut_shows_what_precedes_it(self):
        content = layers()
        model = self.file(content[: content.index(b"model/constants.pkl")])
        self.assertIn("constants.pkl", self.call("check", model, code=1).stdout)
        self.call("find", model, "op:Conv")
        model = self.file(content[: content.index(b"model/code/")])
        self.assertEqual(self.json("info", model)["parameters"], 6)
        model = self.file(content[: content.index(b"model/data.pkl")])
        self.assertRegex(self.call("info", model).stdout, "data/0 +24 bytes")
        self.assertIn("directory", self.call("check", model, code=1).stdout)

    def test_recursion_names_the_limit(self):
        self.assertIn("limit of 400", self.complaint(forward("return (self).forward(x, )")))

    def test_an_endless_list_names_the_limit(self):
        self.assertIn("limit of 10,000,000", self.complaint(forward("return torch.mul([0], 99999999999)")))

    def test_the_first_form_is_refused_by_name(self):
        model = self.file(zip_of({"version": "1", "model.json": "{}", "code/model.py": ""}))
        self.assertIn("PyTorch 1.2", self.call("info", model, code=2).stderr)


@needs_reference(REFERENCE / "formats/torchscript")
class RealFiles(Case):
    def test_all_is_understood(self):
        for name, count in {"alike_t.pt": 83_216, "silero_vad.jit": 545_282}.items():
            model = REFERENCE / "formats/torchscript" / name
            self.assertEqual(self.json("info", model)["parameters"], count)
            self.assertNotIn("Not understood", self.call("check", model).stdout)


if __name__ == "__main__":
    main()
