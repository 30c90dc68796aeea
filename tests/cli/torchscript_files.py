"""Builds the archives of torch.jit.save without PyTorch, with code in the form that it prints."""

import io
import textwrap
import zipfile

from checkpoint_files import Call, Global, Storage, pickled, tensor, zip_of

LAYERS = """
class Net(Module):
  __parameters__ = []
  def forward(self: __torch__.Net,
    x: Tensor) -> Tensor:
    _0 = getattr(self, "0")
    y = (_0).forward(x, )
    if torch.ne(torch.dim(y), 4):
      ops.prim.RaiseException("no image", "builtins.ValueError")
    else:
      pass
    _1 = torch.relu_(y)
    _2 = ops.prim.NumToTensor(torch.size(y, 0))
    return torch.view(y, [int(_2), -1])
class Conv2d(Module):
  def forward(self: __torch__.Conv2d,
    input: Tensor) -> Tensor:
    weight = self.weight
    return torch.conv2d(input, weight, None, [1, 1], [0, 0])
"""

CONTROL = """
    rows = annotate(List[Tensor], [])
    h = torch.zeros([2], dtype=ops.prim.dtype(x))
    for i in range(torch.size(x, 0)):
      h0 = torch.add(torch.select(x, 0, i), h, alpha=2)
      _0 = torch.append(rows, h0)
      h = h0
    y = torch.stack(rows)
    if bool(torch.gt(torch.sum(y), 0)):
      _1 = torch.neg_(y)
      k = 1
    else:
      k = 2
    _2 = torch.lt(k, 100)
    while _2:
      k0 = torch.mul(k, 3)
      _2, k = torch.lt(k0, 100), k0
    return torch.add(y, k)
"""


def archive(code, attributes=None, *storages, version=10):
    members = {f"data/{storage.key}": storage.content for storage in storages}
    module = pickled(Call("__torch__.Net", state=attributes or {}))
    return zip_of(
        members | {"data.pkl": module, "code/__torch__.py": code, "constants.pkl": pickled(()), "version": str(version)}
    )


def forward(body, attributes=None, *storages, version=10):
    """Of a module whose one method takes x."""
    head = "class Net(Module):\n  def forward(self: __torch__.Net, x: Tensor) -> Tensor:\n"
    return archive(head + textwrap.indent(textwrap.dedent(body), "    "), attributes, *storages, version=version)


def layers(code=LAYERS):
    storage = Storage("0", [1, -1, 2, 0, 0, 3])
    return archive(code, {"0": Call("__torch__.Conv2d", state={"weight": tensor(storage, [2, 3, 1, 1])})}, storage)


def quantized(is_frozen):
    """A frozen module has its layers packed already, with their settings in a tensor."""
    codes = Storage("0", [1, -1, 2, 0, 4, 3], "QInt8", "b")
    settings = Storage("1", [2, 1, 1, 0, 0, 1, 1, 0, 0, 1, 0], "Short", "h")
    scheme = (Global("torch.per_tensor_affine"), 0.5, 0)
    weight = Call("torch._utils._rebuild_qtensor", codes, 0, (2, 3, 1, 1), (3, 1, 1, 1), scheme, False, {})
    state = ("2", [tensor(settings, [11]), weight], [None])
    held = Call("__torch__.torch.classes.quantized.Conv2dPackedParamsBase", state=state) if is_frozen else weight
    packed = "self.w" if is_frozen else "ops.quantized.conv2d_prepack(self.w, None, [1, 1], [0, 0], [1, 1], 1)"
    code = f"""
        q = torch.quantize_per_tensor(x, 0.25, 128, 13)
        return torch.dequantize(ops.quantized.conv2d_relu(q, {packed}, 0.3, 0))
    """
    return forward(code, {"w": held}, codes, settings)


def packed_for_phones():
    storage = Storage("0", [1, -1, 2, 0, 0, 3])
    context = Call("__torch__.torch.classes.xnnpack.LinearOpContext", state=(tensor(storage, [2, 3]), None, 0, 6))
    return forward("return ops.prepacked.linear_clamp_run(x, self.context)", {"context": context}, storage)


def fuzz_targets(folder):
    """A checksum turns away nearly every change to a member, so the code and the pickle are also fed unpacked."""
    archives = [layers(), forward(CONTROL), quantized(False), quantized(True), packed_for_phones()]
    targets = [("model.pt", archives, "")]
    for name, member, content in ("code", "code/__torch__.py", layers()), ("data", "data.pkl", quantized(True)):
        zipfile.ZipFile(io.BytesIO(content)).extractall(folder / name)
        seeds = [zipfile.ZipFile(io.BytesIO(archive)).read(f"model/{member}") for archive in archives]
        targets.append((f"{name}/model/{member}", seeds, f"{name}/model"))
    return targets
