"""NumPy's .npz and .npy as files of weights, against what NumPy writes."""

import shutil

import harness
from numpy_files import fuzz_targets, npy, npz
from oracle import np

SAMPLES = harness.REFERENCE / "formats/npz"


class NumPyTest(harness.Case):
    def values(self, path, name):
        self.call("tensor", path, name, "-o", self.folder / "out.npy")
        return np.load(self.folder / "out.npy")

    def test_a_cut_off_archive_shows_the_arrays_before_the_cut(self):
        arrays = {name: np.random.default_rng(0).normal(size=1000) for name in ("first", "second", "third")}
        path = self.folder / "cut.npz"
        for save in np.savez, np.savez_compressed:
            save(path, **arrays)
            path.write_bytes(path.read_bytes()[:12000])
            self.assertRegex(self.call("check", path, code=1).stdout, "truncated|too early")
            np.testing.assert_array_equal(self.values(path, "first"), arrays["first"])
            self.call("tensor", path, "second", "--values", code=2)

    def test_every_order_and_packing_reads_as_numpy_does(self):
        plain = np.arange(24, dtype="f4").reshape(2, 3, 4)
        arrays = {
            "plain": plain,
            "block/columns": np.asfortranarray(plain),
            "block/big": np.asfortranarray(plain.astype(">i8")),
            "half": np.array(1.5, "f2"),
            "flags": plain > 7,
            "words": np.array(["a", "größe"]),
        }
        for save in np.savez, np.savez_compressed:
            save(self.folder / "w.npz", **arrays)
            for name, array in arrays.items():
                with self.subTest(name):
                    np.testing.assert_array_equal(self.values(self.folder / "w.npz", name.replace("/", ".")), array)

    def test_an_archive_of_deeply_nested_names_is_the_model_of_a_folder_without_another(self):
        np.savez(self.folder / "w.npz", **{"0/block/conv/W": np.eye(3)})
        np.testing.assert_array_equal(self.values(self.folder, "0.block.conv.W"), np.eye(3))

    def test_one_array_is_named_after_its_file(self):
        np.save(self.folder / "table.npy", np.eye(3, 2, order="F"))
        np.testing.assert_array_equal(self.values(self.folder / "table.npy", "table"), np.eye(3, 2))

    def test_objects_and_records_are_listed_without_values(self):
        path = self.folder / "w.npz"
        np.savez(path, things=np.array([{}, None, 1], object), rows=np.zeros(2, "i4,f4"))
        self.assertRegex(self.call("info", path).stdout, r"rows +record +2\n +things +object +3")
        result = self.call("tensor", path, "things", "--values", code=None)
        self.assertIn("never loads", result.stdout + result.stderr)

    def test_a_damaged_member_leaves_the_others(self):
        path = self.folder / "w.npz"
        path.write_bytes(npz({"cut": npy("<f4", (9,), bytes(8)), "junk": b"?", "sound": npy("|u1", (2,), b"\1\2")}))
        report = self.call("check", path, code=1).stdout
        self.assertIn("too early for its shape 9", report)
        self.assertIn('member "junk.npy"', report)
        self.assertEqual(self.values(path, "sound").tolist(), [1, 2])

    def test_an_input_beside_a_model_is_no_second_model(self):
        shutil.copy(next(harness.SAMPLES.glob("*.onnx")), self.folder)
        np.save(self.folder / "input.npy", np.zeros(2))
        self.assertIn("ONNX", self.call("info", self.folder).stdout)

    def test_the_seeds_open(self):
        for name, seeds, _ in fuzz_targets(self.folder):
            for seed in seeds:
                (self.folder / name).write_bytes(seed)
                self.call("check", self.folder / name)

    @harness.needs_reference(SAMPLES)
    def test_real_files(self):
        self.assertRegex(self.call("info", SAMPLES / "waifu2x_resnet10.npz").stdout, r"409,731 .* 26 tensors")
        self.assertRegex(self.call("info", SAMPLES / "note_events.npz").stdout, r"object +28×5")


if __name__ == "__main__":
    harness.main()
