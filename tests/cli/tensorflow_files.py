"""Builds TensorFlow's files from its schemas' field numbers: graphs in both forms, SavedModels and checkpoints."""

import math
import struct

# The number in DataType, the name, and the letter of struct.
FLOAT, INT, BOOL = (1, "DT_FLOAT", "f"), (3, "DT_INT32", "i"), (10, "DT_BOOL", "?")
STRING, RESOURCE, VARIANT = (7, "DT_STRING", ""), (20, "DT_RESOURCE", ""), (21, "DT_VARIANT", "")


class Message(list):
    """Its fields, each as (number, name, value)."""

    def binary(self):
        out = b""
        for number, _, value in self:
            if isinstance(value, float):
                out += varint(number << 3 | 5) + struct.pack("<f", value)
            elif isinstance(value, int | tuple):
                out += varint(number << 3) + varint(value if isinstance(value, int) else value[0])
            else:
                payload = value.binary() if isinstance(value, Message) else as_bytes(value)
                out += varint(number << 3 | 2) + varint(len(payload)) + payload
        return out

    def text(self):
        out = ""
        for _, name, value in self:
            if isinstance(value, Message):
                out += f"{name} {{\n{value.text()}}}\n"
            elif isinstance(value, str | bytes):
                spelt = "".join(chr(byte) if bytes([byte]).isalnum() else f"\\{byte:03o}" for byte in as_bytes(value))
                out += f'{name}: "{spelt}"\n'
            else:
                out += f"{name}: {value[1] if isinstance(value, tuple) else str(value).lower()}\n"
        return out


def as_bytes(value):
    return value.encode() if isinstance(value, str) else value


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def each(number, name, values):
    return [(number, name, value) for value in values]


def entries(number, name, mapping):
    return each(number, name, (Message([(1, "key", key), (2, "value", value)]) for key, value in mapping.items()))


def shape(sizes):
    return Message(each(2, "dim", (Message([(1, "size", size)]) for size in sizes)))


def attribute(value):
    """A message is taken as the AttrValue itself."""
    if isinstance(value, Message):
        return value
    if isinstance(value, list):
        return Message([(1, "list", Message(attribute(item)[0] for item in value))])
    number, name = {str: (2, "s"), int: (3, "i"), float: (4, "f"), bool: (5, "b"), tuple: (6, "type")}[type(value)]
    return Message([(number, name, value)])


def callee(name):
    return Message([(10, "func", Message([(1, "name", name)]))])


def node(name, op, *inputs, **attributes):
    values = {key: attribute(value) for key, value in attributes.items()}
    return Message([(1, "name", name), (2, "op", op), *each(3, "input", inputs), *entries(5, "attr", values)])


def packed(values, dtype):
    return struct.pack(f"<{len(values)}{dtype[2]}", *values)


def const(name, values, sizes=None, dtype=FLOAT, waits=()):
    """Fewer values than elements are listed one by one, and the last stands for the rest."""
    sizes = [len(values)] if sizes is None else sizes
    if dtype == STRING:
        content = each(8, "string_val", values)
    elif len(values) == math.prod(sizes):
        content = [(4, "tensor_content", packed(values, dtype))]
    else:
        content = each(5, "float_val", values) if dtype == FLOAT else each(7, "int_val", values)
    tensor = Message([(1, "dtype", dtype), (2, "tensor_shape", shape(sizes)), *content])
    return node(name, "Const", *waits, dtype=dtype, value=Message([(8, "tensor", tensor)]))


def source(name, sizes, op="Placeholder", dtype=FLOAT):
    return node(name, op, dtype=dtype, shape=Message([(7, "shape", shape(sizes))]))


def function(name, inputs, nodes, results):
    returned = {f"result_{at}": result for at, result in enumerate(results)}
    arguments = (Message([(1, "name", key), (3, "type", dtype)]) for key, dtype in inputs.items())
    outputs = (Message([(1, "name", key)]) for key in returned)
    signature = Message([(1, "name", name), *each(2, "input_arg", arguments), *each(3, "output_arg", outputs)])
    return Message([(1, "signature", signature), *each(3, "node_def", nodes), *entries(4, "ret", returned)])


def graph(nodes, functions=()):
    library = Message(each(1, "function", functions))
    return Message([*each(1, "node", nodes), (2, "library", library), (4, "versions", Message([(1, "producer", 440)]))])


def meta_graph(content, restorer, inputs=None, outputs=None):
    """The ports of its signature are given by key, as the name of a tensor and its sizes."""

    def ports(number, name, mapping):
        infos = {
            key: Message([(1, "name", tensor), (2, "dtype", FLOAT), (3, "tensor_shape", shape(sizes))])
            for key, (tensor, sizes) in mapping.items()
        }
        return entries(number, name, infos)

    signatures = (
        {"serving_default": Message(ports(1, "inputs", inputs) + ports(2, "outputs", outputs))} if inputs else {}
    )
    return Message(
        [
            (1, "meta_info_def", Message([(4, "tags", "serve")])),
            (2, "graph_def", content),
            (3, "saver_def", Message([(3, "restore_op_name", restorer)])),
            *entries(5, "signature_def", signatures),
        ]
    )


def snappy(data):
    """A byte that comes four times more becomes a copy."""
    out, at = varint(len(data)), 0
    while at < len(data):
        repeats = data[at : at + 5] == data[at : at + 1] * 5
        out += bytes([0, data[at]]) + (b"\1\1" if repeats else b"")
        at += 5 if repeats else 1
    return out


def block(pairs):
    """With its trailer, whose checksum is left as zeros. That of the header is compressed."""
    out, last = b"", b""
    for key, value in pairs:
        kept = next((at for at, (a, b) in enumerate(zip(key, last, strict=False)) if a != b), min(len(key), len(last)))
        out += varint(kept) + varint(len(key) - kept) + varint(len(value)) + key[kept:] + value
        last = key
    out += struct.pack("<III", 0, 0, 2)
    return (out + b"\0" if last else snappy(out) + b"\1") + bytes(4)


def write_checkpoint(prefix, tensors):
    """Each of the floats and their sizes goes to a shard of its own, and to a block of its own in the index."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    header = Message([(1, "num_shards", len(tensors)), (3, "version", Message([(1, "producer", 1)]))])
    groups = [[(b"", header.binary())]]
    for shard, (key, (values, sizes)) in enumerate(sorted(tensors.items())):
        data = packed(values, FLOAT)
        prefix.with_name(f"{prefix.name}.data-{shard:05}-of-{len(tensors):05}").write_bytes(bytes(8) + data)
        entry = [(1, "", FLOAT), (2, "", shape(sizes)), (3, "", shard), (4, "", 8), (5, "", len(data))]
        groups.append([(key.encode(), Message(entry).binary())])
    out, handles = b"", []
    for pairs in groups:
        handles.append((pairs[-1][0], varint(len(out)) + varint(len(block(pairs)) - 5)))
        out += block(pairs)
    footer = b""
    for pairs in [], handles:
        footer += varint(len(out)) + varint(len(block(pairs)) - 5)
        out += block(pairs)
    index = prefix.with_name(prefix.name + ".index")
    index.write_bytes(out + footer.ljust(40, b"\0") + struct.pack("<Q", 0xDB4775248B80FB57))
    return index


KERNEL, BIAS = [0.5, -1.0, 0.25, 2.0], [0.125, -0.75]


def write_saved_model(folder, assigns=False):
    """It serves relu(x @ KERNEL + BIAS). Only the function that restores tells which key is which variable."""
    update = [node("update", "AssignAddVariableOp", "b", "x")] if assigns else []
    dense = function(
        "dense",
        {"x": FLOAT, "w": RESOURCE, "b": RESOURCE},
        [
            *update,
            node("dense/MatMul/ReadVariableOp", "ReadVariableOp", "w"),
            node("dense/MatMul", "MatMul", "x", "dense/MatMul/ReadVariableOp:value:0"),
            node("dense/BiasAdd/ReadVariableOp", "ReadVariableOp", "b", *(["^update"] if assigns else [])),
            node("dense/BiasAdd", "BiasAdd", "dense/MatMul:product:0", "dense/BiasAdd/ReadVariableOp:value:0"),
            node("dense/Relu", "Relu", "dense/BiasAdd:output:0"),
            node("unused", "Neg", "x"),
            node("NoOp", "NoOp", "^dense/MatMul/ReadVariableOp"),
            node("Identity", "Identity", "dense/Relu:activations:0", "^NoOp"),
        ],
        ["Identity:output:0"],
    )
    restore = function(
        "restore",
        {"file": STRING, "b": RESOURCE, "w": RESOURCE},
        [
            const("keys", ["layer/first", "layer/second"], dtype=STRING),
            const("slices", ["", ""], dtype=STRING),
            node("RestoreV2", "RestoreV2", "file", "keys:output:0", "slices:output:0", dtypes=[FLOAT, FLOAT]),
            node("copy", "Identity", "RestoreV2:tensors:1"),
            node("set_w", "AssignVariableOp", "w", "copy:output:0"),
            node("set_b", "AssignVariableOp", "b", "RestoreV2:tensors:0"),
        ],
        ["file"],
    )
    call = "StatefulPartitionedCall"
    nodes = [
        source("kernel", [2, 2], "VarHandleOp"),
        source("bias", [2], "VarHandleOp"),
        source("serving_default_x", [-1, 2]),
        source("saver_filename", [], dtype=STRING),
        node(call, call, "serving_default_x", "kernel", "bias", f=callee("dense"), Tout=[FLOAT]),
        node(call + "_1", call, "saver_filename", "bias", "kernel", f=callee("restore"), Tout=[STRING]),
    ]
    ports = {"x": ("serving_default_x:0", [-1, 2])}, {"y": (call + ":0", [-1, 2])}
    meta = meta_graph(graph(nodes, [dense, restore]), call + "_1", *ports)
    write_checkpoint(folder / "variables/variables", {"layer/first": (BIAS, [2]), "layer/second": (KERNEL, [2, 2])})
    model = Message([(1, "saved_model_schema_version", 1), (2, "meta_graphs", meta)])
    (folder / "saved_model.pb").write_bytes(model.binary())
    return model


def old_loop(carries_limit=False):
    """y is x, multiplied by KERNEL three times."""

    def enter(name, value, is_constant=False):
        return node(f"loop/{name}", "Enter", value, frame_name="loop", is_constant=is_constant)

    nodes = [source("x", [1, 2]), const("w", KERNEL, [2, 2]), const("zero", [0], [], INT), const("three", [3], [], INT)]
    nodes += [enter("w", "w", True), enter("limit", "three", True)]
    carried = [("i", "zero", "loop/add"), ("h", "x", "loop/MatMul")]
    if carries_limit:
        nodes.pop()
        carried.append(("n", "three", "loop/n"))
    for name, first, following in carried:
        nodes += [
            enter(f"Enter_{name}", first),
            node(f"loop/Merge_{name}", "Merge", f"loop/Enter_{name}", f"loop/Next_{name}"),
            node(f"loop/Switch_{name}", "Switch", f"loop/Merge_{name}", "loop/LoopCond"),
            node(f"loop/{name}", "Identity", f"loop/Switch_{name}:1"),
            node(f"loop/Next_{name}", "NextIteration", following),
        ]
    return [
        *nodes,
        node("loop/Less", "Less", "loop/Merge_i", "loop/Merge_n" if carries_limit else "loop/limit"),
        node("loop/LoopCond", "LoopCond", "loop/Less"),
        const("loop/one", [1], [], INT, ["^loop/i"]),
        node("loop/add", "Add", "loop/i", "loop/one"),
        node("loop/MatMul", "MatMul", "loop/h", "loop/w"),
        node("loop/Exit", "Exit", "loop/Switch_h"),
        node("y", "Identity", "loop/Exit"),
    ]


def old_conditional():
    """y is -x where the sum of x is positive, and else its square."""
    return [
        source("x", [2]),
        const("axes", [0], dtype=INT),
        const("zero", [0.0], []),
        node("sum", "Sum", "x", "axes"),
        node("test", "Greater", "sum", "zero"),
        node("cond/Switch", "Switch", "x", "test"),
        node("cond/Neg", "Neg", "cond/Switch:1"),
        node("cond/Square", "Square", "cond/Switch"),
        node("cond/Merge", "Merge", "cond/Square", "cond/Neg"),
        node("y", "Identity", "cond/Merge"),
    ]


def running_sums():
    """A While over lists, as a recurrent layer has it: y is the running sum of the 4 rows of x."""
    inputs = {"i": INT, "n": INT, "items": VARIANT, "sums": VARIANT, "total": FLOAT}
    test = function("test", inputs, [node("Less", "Less", "i", "n")], ["Less:z:0"])
    steps = [
        const("one", [1], [], INT),
        node("next", "AddV2", "i", "one:output:0"),
        node("item", "TensorListGetItem", "items", "i", "one:output:0"),
        node("sum", "AddV2", "total", "item:item:0"),
        node("set", "TensorListSetItem", "sums", "i", "sum:z:0"),
    ]
    body = function("body", inputs, steps, ["next:z:0", "n", "items", "set:output_handle:0", "sum:z:0"])
    operands = "zero", "four", "items", "sums", "start"
    nodes = [
        source("x", [4, 2]),
        const("zero", [0], [], INT),
        const("four", [4], [], INT),
        const("open", [-1], dtype=INT),
        const("start", [], [2]),
        node("items", "TensorListFromTensor", "x", "open"),
        node("sums", "TensorListReserve", "open", "four", element_dtype=FLOAT),
        node("while", "While", *operands, cond=callee("test"), body=callee("body"), T=list(inputs.values())),
        node("y", "TensorListStack", "while:3", "open"),
    ]
    return graph(nodes, [test, body])


def fuzz_targets(folder):
    saved = write_saved_model(folder / "saved")
    graphs = [graph(old_loop()), graph(old_conditional()), running_sums()]
    index = "saved/variables/variables.index"
    return [
        ("graph.pb", [content.binary() for content in graphs], ""),
        ("graph.pbtxt", [content.text().encode() for content in graphs], ""),
        ("saved/saved_model.pb", [saved.binary()], "saved"),
        (index, [(folder / index).read_bytes()], "saved"),
    ]
