"""Caffe: its files, how they find each other, and its layers against NumPy."""

import caffe_files as files
from caffe_files import header, layer
from harness import REFERENCE, main
from layer_checks import FACE, LayerCase, convolved, normal, pooled, softmax
from oracle import np

SHARED = REFERENCE / "formats/caffe"


class Layers(LayerCase):
    def check(self, x, text, expected, **blobs):
        weights = [
            files.binary_layer(name, "Any", blobs=[files.blob(a.shape, a.ravel()) for a in arrays])
            for name, arrays in blobs.items()
        ]
        if weights:
            self.write("m.caffemodel", b"".join(weights))
        self.assert_computes(self.write("m.prototxt", header(x.shape) + text), {"x": x}, expected)

    def test_layers_in_place_run_in_turn(self):
        x, weight, bias = normal(1, 4, 7, 7), normal(6, 2, 3, 3), normal(6)
        mean, variance, scale, shift, slope = normal(6), normal(6) ** 2, normal(6), normal(6), normal(6)
        dense, offset = normal(3, 96), normal(3)
        window = "convolution_param { num_output: 6 kernel_size: 3 stride: 2 pad: 1 group: 2 }"
        text = (
            layer("conv", "Convolution", "x", "c", window)
            + layer("norm", "BatchNorm", "c", "c")
            + layer("scale", "Scale", "c", "c", "scale_param { bias_term: true }")
            + layer("leak", "PReLU", "c", "c")
            + layer("fc", "InnerProduct", "c", "y", "inner_product_param { num_output: 3 }")
        )
        c = convolved(x[0], weight, 2, 1, 2).T + bias
        c = (c - mean / 2) / np.sqrt(variance / 2 + 1e-5) * scale + shift
        y = dense @ np.where(c > 0, c, c * slope).T.ravel() + offset
        blobs = {"norm": [mean, variance, np.array([2])], "scale": [scale, shift], "leak": [slope]}
        self.check(x, text, {"y": y[None]}, conv=[weight, bias], fc=[dense, offset], **blobs)

    def test_the_norm_of_segnet_and_the_dropout_of_faster_rcnn(self):
        x, scale, shift = normal(1, 2, 3, 3), normal(1, 2, 1, 1), normal(1, 2, 1, 1)
        text = layer("bn", "BN", "x", "n", "bn_param { bn_mode: INFERENCE }")
        text += layer("drop", "Dropout", "n", "y", "dropout_param { dropout_ratio: 0.25 scale_train: false }")
        self.check(x, text, {"y": (x * scale + shift) * 0.75}, bn=[scale, shift])

    def test_shapes_go_on_after_a_mask_and_after_regions_from_python(self):
        text = (
            layer("pool", "Pooling", "x", "p mask", "pooling_param { kernel_size: 2 stride: 2 }")
            + layer("up", "Upsample", "p mask", "u", "upsample_param { scale: 2 pad_out_h: true }")
            + layer("propose", "Python", "u", "rois")
            + layer("regions", "ROIPooling", "u rois", "r", "roi_pooling_param { pooled_h: 3 pooled_w: 3 }")
            + layer("fc", "InnerProduct", "r", "y", "inner_product_param { num_output: 4 bias_term: false }")
        )
        model = self.write("m.prototxt", header([1, 2, 5, 6]) + text)
        self.assertEqual(self.json("shapes", model)["values"]["u"]["shape"], [1, 2, 5, 6])
        self.assertEqual(self.json("info", model)["parameters"], 4 * 2 * 3 * 3)

    def test_interpolation_keeps_the_corners(self):
        x = normal(1, 2, 3, 3)
        halves = np.array([[2, 0, 0], [1, 1, 0], [0, 2, 0], [0, 1, 1], [0, 0, 2]]) / 2
        cases = {
            "a": ("zoom_factor: 2", halves @ x @ halves.T),
            "b": ("height: 5 width: 3", halves @ x),
            "c": ("shrink_factor: 2", x[..., ::2, ::2]),
        }
        text = "".join(layer(y, "Interp", "x", y, f"interp_param {{ {case[0]} }}") for y, case in cases.items())
        self.check(x, text, {y: case[1] for y, case in cases.items()})

    def test_pools_round_up_and_count_only_the_padding(self):
        x = normal(1, 2, 6, 6)
        padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
        cases = {
            "a": ("pool: MAX kernel_size: 3 stride: 2", pooled(x, np.max, 3, 2, 3)),
            "b": ("pool: AVE kernel_size: 3 stride: 2", pooled(x, np.mean, 3, 2, 3)),
            "c": ("pool: AVE kernel_size: 3 stride: 2 pad: 1", pooled(padded, np.mean, 3, 2, 4)),
            "d": ("pool: AVE kernel_size: 3 stride: 2 round_mode: FLOOR", pooled(x, np.mean, 3, 2, 2)),
            "e": ("pool: AVE global_pooling: true", x.mean((2, 3), keepdims=True)),
        }
        text = "".join(layer(n, "Pooling", "x", n, f"pooling_param {{ {s} }}") for n, (s, _) in cases.items())
        self.check(x, text, {name: result for name, (_, result) in cases.items()})

    def test_layers_without_weights(self):
        x = normal(2, 4, 3, 3)
        squares = np.pad(x**2, [(0, 0), (1, 1), (0, 0), (0, 0)])
        cases = {
            "Softmax": ("", softmax(x, 1)),
            "Power": ("power: 2 scale: 3 shift: 1", (3 * x + 1) ** 2),
            "Exp": ("base: 2 shift: 1", 2 ** (x + 1)),
            "Permute": ("order: 2", x.transpose(2, 0, 1, 3)),
            "Reshape": ("shape { dim: 0 dim: -1 } axis: 1", x.reshape(2, 4, 9)),
            "Flatten": ("axis: 1 end_axis: 2", x.reshape(2, 12, 3)),
            "Tile": ("axis: 2 tiles: 2", np.tile(x, (1, 1, 2, 1))),
            "Reduction": ("operation: ASUM axis: 2 coeff: 2", 2 * abs(x).sum((2, 3))),
            "ArgMax": ("axis: 1", x.argmax(1)[:, None]),
            "ShuffleChannel": ("group: 2", x[:, [0, 2, 1, 3]]),
            "LRN": ("local_size: 3 alpha: 3", x / (1 + squares[:, :4] + squares[:, 1:5] + squares[:, 2:]) ** 0.75),
        }
        text = "".join(layer(k, k, "x", k, f"own_param {{ {s} }}") for k, (s, _) in cases.items())
        text += layer("slice", "Slice", "x", "a b c", "slice_param { slice_point: [1, 2] }")
        text += layer("sum", "Eltwise", "a b", "sum", "eltwise_param { coeff: 1 coeff: -2 }")
        expected = {kind: result for kind, (_, result) in cases.items()}
        self.check(x, text, expected | {"c": x[:, 2:], "sum": x[:, :1] - 2 * x[:, 1:2]})

    def test_ssd_layers(self):
        x, scale = normal(1, 3, 1, 1), normal(3)
        text = layer("n", "Normalize", "x", "n", "norm_param { across_spatial: false channel_shared: false }")
        text += layer("p", "PriorBox", "x x", "p", "prior_box_param { min_size: 4 aspect_ratio: 4 img_size: 10 }")
        boxes = [0.3, 0.3, 0.7, 0.7, 0.1, 0.4, 0.9, 0.6, 0.4, 0.1, 0.6, 0.9]
        expected = {"n": x / np.linalg.norm(x) * scale[:, None, None], "p": [[boxes, [0.1] * 12]]}
        self.check(x, text, expected, n=[scale])

    def test_loss_and_accuracy(self):
        x, labels = normal(4, 3), np.array([0, 1, 2, 0])
        text = layer("in", "DummyData", "", "x l", "dummy_data_param { shape { dim: [4, 3] } shape { dim: 4 } }")
        text += layer("loss", "SoftmaxWithLoss", "x l", "loss") + layer("hits", "Accuracy", "x l", "hits")
        expected = {"loss": -np.log(softmax(x, 1)[range(4), labels]).mean(), "hits": (x.argmax(1) == labels).mean()}
        self.assert_computes(self.write("m.prototxt", text), {"x": x, "l": labels.astype(np.float32)}, expected)

    def test_a_setting_of_a_fork_is_not_guessed_at(self):
        model = self.write("m.prototxt", files.SMALL_TEXT.replace("kernel_size: 3", "kernel_size: 3 hole: 2"))
        self.assertIn("hole", self.call("cost", model, "--json").stdout)


class Files(LayerCase):
    def test_a_caffemodel_runs_alone_in_each_form(self):
        x = normal(1, 1, 4, 4)
        c = np.maximum(convolved(x[0], np.arange(18).reshape(2, 1, 3, 3)) + np.arange(2)[:, None, None], 0)
        y = np.arange(24).reshape(3, 8) @ c.ravel() + np.arange(3)
        for form in ({}, {"old": True}, {"packed": False}):
            self.assert_computes(self.write("m.caffemodel", files.small_binary(**form)), {"x": x}, {"y": y[None]})

    def test_a_text_alone_has_the_shapes_of_its_weights(self):
        self.assert_counts(self.write("m.prototxt", files.SMALL_TEXT), 3, 47)

    def test_files_of_other_names_pair_by_their_layers(self):
        text = self.write("deploy.prototxt", files.SMALL_TEXT.replace('"relu"', '"renamed"'))
        self.write("run_iter_900.caffemodel", files.small_binary())
        weights = self.write("run_iter_1000.caffemodel", files.small_binary())
        solver = self.write("solver.prototxt", 'net: "models/deploy.prototxt" base_lr: 1')
        for opened in (text, weights, solver, self.folder):
            self.assertIn(weights.name, self.call("info", opened).stdout)
            self.call("node", opened, "renamed")

    def test_the_test_phase_is_wired_and_the_rest_is_shown(self):
        model = self.write("solver.prototxt", files.SOLVER)
        self.assertEqual(self.json("shapes", model)["values"]["y"]["shape"], [2, 3])
        self.assertNotIn("noise", self.call("node", model, "fc").stdout)
        self.call("node", model, "noise")

    def test_damage_is_placed_and_the_rest_is_shown(self):
        for name, content, place in (
            ("a.prototxt", files.SMALL_TEXT[:-20], "line 5"),
            ("b.caffemodel", files.small_binary()[:-20], "at byte"),
        ):
            model = self.write(name, content)
            self.assertIn(place, self.call("check", model, code=1).stdout)
            self.assertIn("ReLU", self.call("info", model, code=None).stdout)

    def test_the_first_form_of_layers_is_refused_by_name(self):
        model = self.write("m.prototxt", 'layers { layer { name: "a" type: "conv" } top: "a" }')
        self.assertIn("V0", self.call("info", model, code=None).stderr)

    def test_real_files(self):
        self.assert_counts(SHARED / "face_rfb_320.prototxt", 110, 273888)
        self.assert_counts(SHARED / "googlenet_train_val.prototxt", 166)
        self.assert_counts(SHARED / "lenet_v1_solver.prototxt", 12)
        model = SHARED / "face_rfb_320.caffemodel"
        self.assertEqual(self.json("cost", model)["macs"], self.json("cost", FACE)["macs"])
        self.assertRegex(self.call("compare", FACE, model, "--random", code=None).stdout, r"scores +same")


if __name__ == "__main__":
    main()
