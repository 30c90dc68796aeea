"""Writes Darknet's .cfg and .weights."""

import struct


def config(sizes, *sections):
    """`sizes` are channels, height and width. A section is its type and its options, with spaces between."""
    net = "net channels={} height={} width={}".format(*sizes)
    blocks = [[f"[{words[0]}]", *words[1:], ""] for words in map(str.split, (net, *sections))]
    return "\n".join(line for block in blocks for line in block).encode()


def weights(numbers, minor=2):
    header = struct.pack("<3iQ" if minor >= 2 else "<3iI", 0, minor, 0, 1000)
    return header + struct.pack(f"<{len(numbers)}f", *numbers)


SMALL = config(
    (1, 4, 4),
    "convolutional filters=6 size=3 pad=1 batch_normalize=1 activation=leaky",
    "maxpool size=2 stride=2",
    "upsample stride=2",
    "shortcut from=0",
    "route layers=-1,0 groups=2 group_id=1",
    "yolo mask=0 classes=1 num=2",
)
SMALL_COUNT = 6 * 4 + 6 * 9
RECURRENT = config((2, 3, 3), "local size=2", "crnn hidden=2 pad=1 batch_normalize=1", "rnn", "gru", "lstm output=2")


def fuzz_targets(folder):
    content = weights([1] * SMALL_COUNT)
    (folder / "graph.weights").write_bytes(content)
    (folder / "trained.cfg").write_bytes(SMALL)
    return [("graph.cfg", [SMALL, RECURRENT], ""), ("trained.weights", [content], "trained.cfg")]
