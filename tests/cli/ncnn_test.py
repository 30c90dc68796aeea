"""ncnn: its files, the ways that it stores weights, and its layers against NumPy."""

import ncnn_files as files
from harness import REFERENCE, main
from layer_checks import FACE, LayerCase, convolved, normal, pooled, sigmoid, softmax
from ncnn_files import param
from oracle import np

SHARED = REFERENCE / "formats/ncnn"


def tagged(*arrays):
    return b"".join(files.tagged(array.ravel()) for array in arrays)


def plain(*arrays):
    return b"".join(files.plain(array.ravel()) for array in arrays)


class Layers(LayerCase):
    def check(self, x, cases, weights=b""):
        """Each case is a type, its parameters and its result. All read `x`."""
        sizes = " ".join(f"{key}={size}" for key, size in enumerate(reversed(x.shape)))
        lines = [f"{kind} l{at} 1 1 x y{at} {rest}" for at, (kind, rest, _) in enumerate(cases)]
        self.write("m.bin", weights)
        model = self.write("m.param", param(f"Input x 0 1 x {sizes}", *lines))
        self.assert_computes(model, {"x": x}, {f"y{at}": case[2] for at, case in enumerate(cases)})

    def test_convolutions(self):
        x, weight, bias, back = normal(4, 5, 5), normal(6, 2, 3, 3), normal(6), normal(6, 2, 2, 2)
        result = np.clip(convolved(x, weight, 2, 1, 2) + bias[:, None, None], 0, 1)
        spread = np.einsum("gchw,gocij->gohiwj", x.reshape(2, 2, 5, 5), back.reshape(2, 3, 2, 2, 2))
        cases = [
            ("ConvolutionDepthWise", "0=6 1=3 3=2 4=-233 5=1 6=108 7=2 9=3 -23310=2,0.0,1.0", result),
            ("DeconvolutionDepthWise", "0=6 1=2 3=2 6=48 7=2", spread.reshape(6, 10, 10)),
        ]
        self.check(x, cases, tagged(weight) + plain(bias) + tagged(back))

    def test_einsum_and_sampling(self):
        x = normal(2, 3, 3)
        grid = np.stack(np.meshgrid([1, 0], [-1, 0, 1]), -1).astype(np.float32)
        codes = ",".join(str(ord(letter)) for letter in "kij,kjl->il")
        lines = [
            "Input x 0 1 x 0=3 1=3 2=2",
            "Input grid 0 1 grid 0=2 1=2 2=3",
            f"Einsum e 2 1 x x y -23300=11,{codes}",
            "GridSample s 2 1 x grid z 2=1",
        ]
        expected = {"y": np.einsum("kij,kjl->il", x, x), "z": x[:, :, [2, 1]]}
        self.assert_computes(self.write("m.param", param(*lines)), {"x": x, "grid": grid}, expected)

    def test_open_sizes_are_those_of_the_model_that_it_is_compared_with(self):
        lines = ["Convolution c 1 1 x y 0=1 1=1 6=2"]
        models = []
        for name, sizes in ("open", ""), ("fixed", "0=5 1=7 2=2"):
            self.write(f"{name}.bin", tagged(np.array([1, 2])))
            models.append(self.write(f"{name}.param", param(f"Input x 0 1 x {sizes}", *lines)))
        self.assertIn("The outputs are the same", self.call("compare", *models, "--random").stdout)

    def test_a_layer_of_int8_rounds_its_input(self):
        x, weight, scales = normal(2, 3, 3), np.arange(-3, 3).reshape(3, 2, 1, 1), np.array([1, 2, 4])
        result = convolved(np.clip(np.round(x * 100), -127, 127), weight) / 100 / scales[:, None, None]
        content = files.tagged(weight.ravel(), "int8") + plain(scales, np.array([100]))
        self.check(x, [("Convolution", "0=3 1=1 6=6 8=2", result)], content)

    def test_pools_and_layers_that_move_elements(self):
        x = normal(4, 6, 6)
        tailed = np.pad(x, [(0, 0), (0, 1), (0, 1)])
        blocks = x.reshape(4, 3, 2, 3, 2)
        cases = [
            ("Pooling", "1=3 2=2", pooled(x, np.max, 3, 2, 3)),
            ("Pooling", "0=1 1=3 2=2", pooled(x, np.mean, 3, 2, 3)),
            ("Pooling", "0=1 1=3 2=2 6=1", pooled(tailed, np.mean, 3, 2, 3)),
            ("Pooling", "0=1 4=1", x.mean((1, 2))),
            ("Pooling", "0=1 7=1 8=2", pooled(x, np.mean, 3, 3, 2)),
            ("Permute", "0=3", x.transpose(1, 2, 0)),
            ("Permute", "0=4", x.transpose(2, 0, 1)),
            ("Reshape", "0=0 1=-1", x.reshape(24, 6)),
            ("Reshape", '6="*(0w,2),-1,0c"', x.reshape(4, 3, 12)),
            ("Crop", "-23309=1,1 -23310=1,-1 -23311=1,1", x[:, 1:-1]),
            ("Crop", "0=1 3=2 4=-233 5=3 7=2", x[:3, :4, 1:3]),
            ("Padding", "0=1 3=2 4=1", np.pad(x, [(0, 0), (1, 0), (0, 2)], "edge")),
            ("Interp", "0=1 1=2.0 2=2.0", x.repeat(2, 1).repeat(2, 2)),
            ("PixelShuffle", "0=2", x.reshape(2, 2, 6, 6).transpose(2, 0, 3, 1).reshape(1, 12, 12)),
            ("Reorg", "0=2", blocks.transpose(0, 2, 4, 1, 3).reshape(16, 3, 3)),
            ("ShuffleChannel", "0=2", x[[0, 2, 1, 3]]),
            ("Tile", "2=2,1", np.tile(x, (2, 1))),
            ("Flip", "-23300=1,2", x[..., ::-1]),
        ]
        self.check(x, cases)

    def test_arithmetic_and_norms(self):
        x, (scale, mean, bias), variance = normal(4, 3, 4), normal(3, 4), normal(4) ** 2
        standard = (x - x.mean(2, keepdims=True)) / np.sqrt(x.var(2, keepdims=True) + 0.001)
        cases = [
            ("BatchNorm", "0=4 1=0.1", ((x.T - mean) / np.sqrt(variance + 0.1) * scale + bias).T),
            ("LayerNorm", "0=4", standard * scale + bias),
            ("RMSNorm", "0=12 2=0", x / np.sqrt((x**2).mean((1, 2), keepdims=True) + 0.001)),
            ("PReLU", "0=4", np.where(x > 0, x, (x.T * scale).T)),
            ("BinaryOp", "0=7 1=1 2=1.5", 1.5 - x),
            ("UnaryOp", "0=4", x**2),
            ("HardSwish", "", x * np.clip(x * 0.2 + 0.5, 0, 1)),
            ("Swish", "", x * sigmoid(x)),
            ("Softmax", "0=1 1=1", softmax(x, 1)),
            ("Reduction", "0=3 1=0 -23303=1,1 5=1", x.mean(1)),
            ("Reduction", "0=3 1=0 -23303=1,2", x.mean(1)),
            ("BinaryOp", "0=2 1=1 2=2.f", 2 * x),
        ]
        self.check(x, cases, plain(scale, mean, variance, bias, scale, bias, scale))

    def test_a_vector_lines_up_with_the_channels(self):
        x, vector = normal(3, 2, 3), normal(3)
        self.write("m.bin", plain(vector))
        text = param("Input x 0 1 x 0=3 1=2 2=3", "MemoryData v 0 1 v 0=3", "BinaryOp m 2 1 x v y 0=2")
        self.assert_computes(self.write("m.param", text), {"x": x}, {"y": x * vector[:, None, None]})

    def test_products_and_attention(self):
        x, weights, biases = normal(3, 4), normal(4, 4, 4), normal(4, 4)
        q, k, v = ((x @ weights[at].T + biases[at]).reshape(3, 2, 2).transpose(1, 0, 2) for at in range(3))
        mixed = (softmax(q @ k.transpose(0, 2, 1) / np.sqrt(2), 2) @ v).transpose(1, 0, 2).reshape(3, 4)
        cases = [
            ("MultiHeadAttention", "0=4 1=2 2=16", mixed @ weights[3].T + biases[3]),
            ("Gemm", "0=2.0 3=1 5=1 6=1 8=4 9=4 10=4", 2 * (x @ weights[0].T + biases[0])),
        ]
        content = b"".join(tagged(w) + plain(b) for w, b in zip(weights, biases, strict=True))
        self.check(x, cases, content + tagged(weights[0], biases[0]))

    def test_attention_with_rotation_and_a_cache(self):
        x, past, angles, mask = normal(2, 3, 4), normal(2, 1, 4), normal(3, 2), normal(3, 4)
        cos, sin, low, high = np.cos(angles), np.sin(angles), x[..., :2], x[..., 2:]
        q = np.concatenate([low * cos - high * sin, low * sin + high * cos], -1)
        keys = np.concatenate([past, x], 1)
        text = param(
            "Input x 0 1 x 0=4 1=3 2=2",
            "Input others 0 4 cos sin mask past",
            "RotaryEmbed r 3 1 x cos sin q",
            "SDPA a 6 3 q x x mask past past y keys values 5=1 7=1",
        )
        inputs = {"x": x, "cos": cos, "sin": sin, "mask": mask, "past": past}
        expected = {"y": softmax(q @ keys.transpose(0, 2, 1) / 2 + mask, 2) @ keys, "keys": keys}
        self.assert_computes(self.write("m.param", text), inputs, expected)

    def test_recurrent_cells(self):
        x, weight, bias, recurrence = normal(3, 5), normal(4, 2, 5), normal(4, 2), normal(4, 2, 2)

        def lstm(steps):
            h = c = np.zeros(2)
            for step in steps:
                i, f, o, g = weight @ step + bias + recurrence @ h
                c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
                yield (h := sigmoid(o) * np.tanh(c))

        def gru(steps):
            h = np.zeros(2)
            for step in steps:
                r, u = sigmoid(weight[:2] @ step + bias[:2] + recurrence[:2] @ h)
                new = np.tanh(weight[2] @ step + bias[2] + r * (recurrence[2] @ h + bias[3]))
                yield (h := (1 - u) * new + u * h)

        both = np.concatenate([list(lstm(x)), list(lstm(x[::-1]))[::-1]], 1)
        content = tagged(*(np.stack([a, a]) for a in (weight, bias, recurrence)), weight[:3], bias, recurrence[:3])
        self.check(x, [("LSTM", "0=2 1=80 2=2", both), ("GRU", "0=2 1=30", list(gru(x)))], content)


class Files(LayerCase):
    def test_each_way_of_storing_weights_opens_from_either_file(self):
        x = normal(1, 4, 4)
        c = convolved(x, np.arange(-4, 5).reshape(1, 1, 3, 3)).ravel() + 0.5
        y = np.arange(8).reshape(2, 4) @ np.where(c > 0, c, c * 0.1)
        graph = self.write("m.param", files.SMALL)
        for kind in ("float32", "float16", "table"):
            weights = self.write("m.bin", files.small_weights(kind))
            self.assert_computes(weights if kind == "table" else graph, {"x": x}, {"y": y})
        graph.unlink()
        self.assert_computes(self.write("m.param.bin", files.SMALL_BINARY), {"blob_0": x}, {"blob_2": y})

    def test_a_custom_layer_with_weights_leaves_the_rest_without_values(self):
        model = self.write("m.param", param("Input x 0 1 x 0=4", "Mine m 1 1 x c", "InnerProduct fc 1 1 c y 0=2 2=8"))
        self.write("m.bin", files.tagged(range(8)))
        self.assertNotIn("no values", self.call("check", model).stdout)
        self.write("m.bin", bytes(8) + files.tagged(range(8)))
        self.assertIn("no values", self.call("check", model).stdout)

    def test_damage_is_placed(self):
        self.assertIn("line 5", self.call("check", self.write("a.param", files.SMALL[:-15]), code=1).stdout)
        self.write("b.bin", files.small_weights()[:-4])
        self.assertIn("ends early", self.call("check", self.write("b.param", files.SMALL), code=1).stdout)

    def test_real_files(self):
        model = SHARED / "face_rfb_320.param"
        self.assert_counts(model, 115, 273888)
        self.assert_counts(SHARED / "qwen3_0.6b_decoder.ncnn.param", 1012)
        self.assert_counts(SHARED / "squeezenet_ssd_int8.param", 118)
        sizes = ("--bind", "input_1=240,input_2=320")
        self.assertEqual(self.json("cost", model, *sizes)["macs"], self.json("cost", FACE)["macs"])
        self.call("compare", model, REFERENCE / "formats/caffe/face_rfb_320.prototxt", "--random", *sizes)


if __name__ == "__main__":
    main()
