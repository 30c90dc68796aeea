"""Darknet: the order of its weights, and its layers against NumPy."""

import darknet_files as files
from harness import REFERENCE, main
from layer_checks import LayerCase, convolved, normal, pooled, sigmoid, softmax
from oracle import np

SHARED = REFERENCE / "formats/darknet"


class Darknet(LayerCase):
    def check(self, x, config, result, *arrays, minor=2):
        self.write("m.weights", files.weights([n for array in arrays for n in array.ravel()], minor))
        self.assert_computes(self.write("m.cfg", config), {"input": x[None]}, result)

    def test_a_detector(self):
        x, weight, (bias, scale, mean), variance = normal(1, 4, 4), normal(6, 1, 3, 3), normal(3, 6), normal(6) ** 2
        c = ((convolved(x, weight, 1, 1).T - mean) / np.sqrt(variance + 1e-5) * scale + bias).T
        c = np.where(c > 0, c, c * 0.1)
        y = np.concatenate([(pooled(c, np.max, 2, 2, 2).repeat(2, 1).repeat(2, 2) + c)[3:], c[3:]])
        y[[0, 1, 4, 5]] = sigmoid(y[[0, 1, 4, 5]])
        self.check(x, files.SMALL, {"yolo_5": y[None]}, bias, scale, mean, variance, weight)

    def test_a_classifier_with_the_old_header(self):
        x, weight, bias = normal(2, 3, 3), normal(4, 18), normal(4)
        config = files.config(x.shape, "maxpool size=2", "connected output=4 activation=relu", "softmax", "cost")
        y = softmax(np.maximum(weight @ pooled(x, np.max, 2, 1, 3).ravel() + bias, 0), 0)
        self.check(x, config, {"cost_3": y.reshape(1, 4, 1, 1)}, bias, weight, minor=1)

    def test_the_old_reorg_keeps_its_odd_order(self):
        x = normal(4, 4, 6)
        k, j, i = np.indices(x.shape)
        y = x.ravel()[i * 2 + k % 2 + 12 * (j * 2 + k // 2)]
        self.check(x, files.config(x.shape, "reorg stride=2"), {"reorg_0": y.reshape(1, 16, 2, 3)})

    def test_a_gate_and_a_weighted_shortcut(self):
        x, weights = normal(2, 3, 3), normal(2, 2, 1, 1)
        sections = ("dropout", "avgpool", "scale_channels from=0", "shortcut from=-3 weights_type=per_channel")
        y = x * x.mean((1, 2), keepdims=True) * weights[0] + x * weights[1]
        self.check(x, files.config(x.shape, *sections), {"shortcut_3": y[None]}, weights)

    def test_recurrent_sections_have_the_weights_and_the_cost_of_their_inner_layers(self):
        for section, products, others in (
            ("rnn hidden=4 output=2", 3 * 4 + 4 * 4 + 4 * 2, 4 + 4 + 2),
            ("crnn hidden=4 output=2 size=1 batch_normalize=1", 3 * 4 + 4 * 4 + 4 * 2, 4 * (4 + 4 + 2)),
            ("gru output=2", 3 * (3 * 2 + 2 * 2), 6 * 2),
            ("lstm output=2", 4 * (3 * 2 + 2 * 2), 8 * 2),
            ("local filters=2", 3 * 2, 2),
        ):
            with self.subTest(section):
                model = self.write("m.cfg", files.config((3, 1, 1), section, "connected output=1"))
                self.write("m.weights", files.weights([0] * (products + others) + [7, 8, 9]))
                self.assertIn("no problems", self.call("check", model).stdout)
                cost = self.json("cost", model)
                self.assertEqual((cost["macs"], cost["parameters"]), (products + 2, products + others + 3))
                self.call("tensor", model, "connected_1:weight", "-o", self.folder / "w.npy")
                self.assertEqual(np.load(self.folder / "w.npy").tolist(), [[8, 9]])

    def test_either_file_and_the_folder_open_the_pair(self):
        weights = self.write("m_final.weights", files.weights([1] * files.SMALL_COUNT))
        self.assertIn(".cfg", self.call("info", weights, code=None).stderr)
        for opened in (self.write("m.cfg", files.SMALL), weights, self.folder):
            self.assertIn("no problems", self.call("check", opened).stdout)

    def test_weights_that_do_not_fit_are_reported(self):
        model = self.write("m.cfg", files.SMALL)
        for count, code, words in ((-1, 1, "ends early"), (1, 0, "last 4 bytes")):
            self.write("m.weights", files.weights([1] * (files.SMALL_COUNT + count)))
            self.assertIn(words, self.call("check", model, code=code).stdout)

    def test_a_text_in_the_place_of_a_number_is_reported(self):
        model = self.write("m.cfg", files.config((2, 3, 3), "dropout", 'route layers="-1"'))
        self.assertIn("where a number belongs", self.call("check", model, code=None).stdout)

    def test_a_key_in_capitals_is_passed_over_as_darknet_does(self):
        model = self.write("m.cfg", "[net]\nCHANNELS=2\n[upsample]\nStride=3\n")
        report = self.call("check", model, code=None).stdout
        for key in "CHANNELS", "Stride":
            self.assertIn(f'"{key}", which Darknet passes over', report)

    def test_real_files(self):
        self.assert_counts(SHARED / "yolo-fastest-1.1.weights", 131, 346062)
        self.assert_counts(SHARED / "yolov3.cfg", 107)


if __name__ == "__main__":
    main()
