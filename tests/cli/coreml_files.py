"""Builds Core ML models from the numbers of their fields, with the standard library alone."""

import json
import math
import struct

FLOAT16, FLOAT32, INT8, INT32, INT4, UINT8, UINT4, UINT1, UINT3, BOOL, STRING = 10, 11, 21, 23, 25, 31, 35, 37, 39, 1, 2
WEIGHTS = "@model_path/weights/weight.bin"


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """A dictionary is a message, a list a repeated field, and a tuple packed whole numbers."""
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    if isinstance(value, dict):
        value = message(value)
    elif isinstance(value, tuple):
        value = b"".join(map(varint, value))
    elif isinstance(value, str):
        value = value.encode()
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(fields):
    return b"".join(field(number, fields[number]) for number in sorted(fields))


def floats(numbers, code="f"):
    return struct.pack(f"<{len(numbers)}{code}", *numbers)


def array(name, *shape):
    return {1: name, 3: {5: {1: shape, 2: 65568}}}


def model(kind, content, inputs, outputs, description=None):
    return {1: 7, 2: {1: inputs, 10: outputs} | (description or {}), kind: content}


def layer(name, inputs, kind, settings, outputs=None):
    return {1: name, 2: inputs, 3: [name] if outputs is None else outputs, kind: settings}


def network(layers, inputs, outputs, exact=True):
    return model(500, {1: layers, 5: int(exact)}, inputs, [array(name) for name in outputs])


def tensor_type(dtype, shape):
    return {1: {1: dtype, 2: len(shape), 3: [{1: {1: size}} for size in shape]}}


def value(dtype, shape, elements):
    if isinstance(elements, bytes):
        content = {7: {1: elements}}
    elif dtype == FLOAT32:
        content = {1: {1: floats(elements)}}
    elif dtype == STRING:
        content = {4: {1: list(elements)}}
    else:
        content = {3 if dtype == BOOL else 2: {1: tuple(elements)}}
    return {2: tensor_type(dtype, shape), 3: {1: content}}


def entries(mapping):
    return [{1: key, 2: item} for key, item in mapping.items()]


class Block:
    """Each constant becomes a const operation, as coremltools writes them."""

    def __init__(self, prefix=""):
        self.prefix = prefix
        self.operations = []
        self.blobs = bytearray(struct.pack("<II56x", 0, 2))

    def const(self, content):
        name = f"{self.prefix}const_{len(self.operations)}"
        self.operations.append({1: "const", 3: {1: name, 2: content[2]}, 5: entries({"val": content})})
        return name

    def blob(self, dtype, shape, content):
        place = len(self.blobs)
        self.blobs += struct.pack("<IIQQ40x", 0xDEADBEEF, 2, len(content), place + 64) + content
        self.blobs += bytes(-len(self.blobs) % 64)
        return {2: tensor_type(dtype, shape), 5: {1: WEIGHTS, 2: place}}

    def setting(self, item):
        items, shape = (item, [len(item)]) if isinstance(item, tuple) else ([item], [])
        dtype = {bool: BOOL, int: INT32, float: FLOAT32, str: STRING}[type(items[0])]
        return self.const(value(dtype, shape, items))

    def add(self, kind, name, shape, operands, /, dtype=FLOAT32, blocks=(), attributes=None, **settings):
        """`operands` are names, lists of names or values. A list of `name` goes with one of (dtype, shape)."""
        bound = {key: self.const(item) if isinstance(item, dict) else item for key, item in operands.items()}
        bound |= {key: self.setting(item) for key, item in settings.items()}
        results = zip(name, shape, strict=True) if isinstance(name, list) else [(name, (dtype, shape))]
        arguments = {
            key: {1: [{1: n} for n in ([names] if isinstance(names, str) else names)]} for key, names in bound.items()
        }
        outputs = [{1: result, 2: tensor_type(*of)} for result, of in results]
        self.operations.append(
            {1: kind, 2: entries(arguments), 3: outputs, 4: list(blocks), 5: entries(attributes or {})}
        )
        return name

    def close(self, outputs, inputs=None):
        return {1: named(inputs or {}), 2: outputs, 3: self.operations}


def named(types):
    return [{1: name, 2: tensor_type(*of)} for name, of in types.items()]


def program(block, inputs, outputs):
    types = {name: (FLOAT32, shape) for name, shape in inputs.items()}
    function = {1: named(types), 2: "CoreML6", 3: entries({"CoreML6": block.close(outputs)})}
    described = [array(name, *shape) for name, shape in inputs.items()]
    return model(502, {1: 1, 2: entries({"main": function})}, described, [array(name) for name in outputs])


def package(folder, content, blobs):
    data = folder / "Data/com.apple.CoreML"
    (data / "weights").mkdir(parents=True)
    (data / "model.mlmodel").write_bytes(message(content))
    (data / "weights/weight.bin").write_bytes(blobs)
    manifest = {"itemInfoEntries": {"A": {"path": "com.apple.CoreML/model.mlmodel"}}, "rootModelIdentifier": "A"}
    (folder / "Manifest.json").write_text(json.dumps(manifest))
    return folder


def ramp(*shape):
    return [math.sin(at + 1) for at in range(math.prod(shape))]


def small_network():
    quantized = {30: bytes(range(8)), 40: {1: 4, 101: {1: floats([0.5, 0.25]), 2: floats([-1, 1])}}}
    layers = [
        layer(
            "conv",
            ["x"],
            100,
            {1: 2, 2: 3, 51: {}, 70: 1, 90: {2: floats(ramp(2, 3, 3, 3), "e")}, 91: {1: floats([1, 2])}},
        ),
        layer("relu", ["conv"], 130, {10: {}}),
        layer("pool", ["relu"], 120, {1: 1, 10: (2, 2), 20: (2, 2), 30: {}}),
        layer("dense", ["pool"], 140, {1: 8, 2: 2, 20: quantized}),
        layer("y", ["dense"], 175, {}),
    ]
    return network(layers, [array("x", 3, 4, 4)], ["y"], exact=False)


def small_program():
    block = Block()
    weight = block.blob(FLOAT32, [2, 3, 3, 3], floats(ramp(2, 3, 3, 3)))
    block.add("conv", "conv", [1, 2, 4, 4], {"x": "x", "weight": weight}, pad_type="same", strides=(1, 1))
    table = {
        "indices": value(UINT8, [2], b"\x1b\xe4"),
        "lut": value(FLOAT32, [4], [1, 2, 3, 4]),
        "shape": value(INT32, [2], [2, 4]),
    }
    block.add("constexpr_lut_to_dense", "w", [2, 4], {}, attributes=table)
    block.add("linear", "y", [1, 2, 4, 2], {"x": "conv", "weight": "w"})
    return program(block, {"x": [1, 3, 4, 4]}, ["y"]), bytes(block.blobs)


def looping_program():
    """Doubles x while its sum is under 100, and then negates it if the sum is over 150."""
    block, test, body, then, otherwise = Block(), Block("t"), Block("b"), Block("y"), Block("n")
    test.add("reduce_sum", "sum", [], {"x": "a"})
    test.add("less", "goes_on", [], {"x": "sum"}, BOOL, y=100.0)
    body.add("mul", "doubled", [2], {"x": "b", "y": block.setting(2.0)})
    bodies = [test.close(["goes_on"], {"a": (FLOAT32, [2])}), body.close(["doubled"], {"b": (FLOAT32, [2])})]
    block.add("while_loop", "grown", [2], {"loop_vars": ["x"]}, blocks=bodies)
    block.add("reduce_sum", "total", [], {"x": "grown"})
    block.add("greater", "is_large", [], {"x": "total"}, BOOL, y=150.0)
    then.add("mul", "negated", [2], {"x": "grown"}, y=-1.0)
    block.add("cond", "y", [2], {"pred": "is_large"}, blocks=[then.close(["negated"]), otherwise.close(["grown"])])
    return program(block, {"x": [2]}, ["y"])


def small_pipeline(last=None):
    second = last or network([layer("z", ["y"], 231, {1: 3.0})], [array("y", 2)], ["z"])
    return model(202, {1: [small_network(), second], 2: ["first", "second"]}, [array("x", 3, 4, 4)], [array("z", 2)])


def fuzz_targets(folder):
    content, blobs = small_program()
    package(folder / "seed.mlpackage", content, blobs)
    members = ["seed.mlpackage/Manifest.json", "seed.mlpackage/Data/com.apple.CoreML/weights/weight.bin"]
    return [
        ("seed.mlmodel", [message(one) for one in (small_network(), looping_program(), small_pipeline())], ""),
        ("seed.mlpackage/Data/com.apple.CoreML/model.mlmodel", [message(content)], "seed.mlpackage"),
        *((member, [(folder / member).read_bytes()], "seed.mlpackage") for member in members),
    ]
