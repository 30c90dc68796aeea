"""Finding a model in what is opened: folders, shards and archives, sound and damaged."""

import json
import struct
import zipfile

import samples
from harness import SAMPLES, Case, main

WEIGHT = "archive/data/weights/weight_0"


class SourceCase(Case):
    def subfolder(self, name="model"):
        (self.folder / name).mkdir()
        return self.folder / name

    def shards(self, folder, names, index=None):
        """Shard n has a weight of 2^n elements, so that the count of parameters tells which were read."""
        for number, name in enumerate(names):
            samples.safetensors(folder / name, {f"layers.{number}.weight": [1 << number]})
        if index:
            weight_map = {f"layers.{number}.weight": name for number, name in enumerate(names)}
            samples.write(folder / index, json.dumps({"weight_map": weight_map}))
        return [folder / name for name in names]

    def summary(self, path):
        info = self.json("info", path)
        return info["format"], info["nodes"], info["parameters"], info["warnings"]


class Shards(SourceCase):
    def assert_whole_from_each(self, paths):
        for path in [*paths, paths[0].parent]:
            self.assertEqual(self.summary(path)[2:], ((1 << len(paths)) - 1, []), path)

    def test_numbers_of_any_width_and_start_need_no_index(self):
        for case, (spelling, numbers) in enumerate(
            [
                ("m-{:05}-of-00002", [0, 1, 2]),
                ("m-{:05}-of-00003", [0, 1, 2]),
                ("m-{:05}-of-000003", [1, 2, 3]),
                ("m-{}-of-10.fp16", range(1, 11)),
            ]
        ):
            names = [spelling.format(number) + ".safetensors" for number in numbers]
            self.assert_whole_from_each(self.shards(self.subfolder(str(case)), names))

    def test_an_index_joins_shards_of_any_name(self):
        names = ["embedding.safetensors", "layers.safetensors", "head.safetensors"]
        self.assert_whole_from_each(self.shards(self.folder, names, "model.safetensors.index.fp16.json"))

    def test_an_index_tells_of_a_missing_first_shard(self):
        names = [f"m-0000{number}-of-00002.safetensors" for number in range(3)]
        paths = self.shards(self.folder, names, "m.safetensors.index.json")
        paths[0].unlink()
        self.assertIn(names[0], self.summary(paths[1])[3][0])

    def test_an_index_of_other_files_or_a_damaged_one_is_passed_over(self):
        self.shards(self.folder, ["a.safetensors", "b.safetensors"], "a.safetensors.index.json")
        samples.write(self.folder / "broken.safetensors.index.json", '{"weight_map": {')
        lone = samples.safetensors(self.folder / "lone.safetensors", {"w": [7]})
        self.assertEqual(self.summary(lone)[2:], (7, []))

    def test_a_missing_shard_is_named_in_the_width_of_the_others(self):
        [first] = self.shards(self.folder, ["m-001-of-000002.safetensors"])
        self.assertIn("m-002-of-000002.safetensors", self.summary(first)[3][0])


class Folders(SourceCase):
    def test_a_folder_opens_as_the_one_model_in_it(self):
        def onnx(folder):
            return samples.write(folder / "Model.ONNX", (SAMPLES / "branches.onnx").read_bytes())

        makers = (samples.rlx, samples.mxnet, samples.openvino, samples.tflite, samples.pt2, samples.gguf, onnx)
        for make in makers:
            folder = self.subfolder(make.__name__)
            model = make(folder)
            # A vocabulary has every word that a probe looks for.
            words = ["nodes", "op", "null", "heads", "mir", "dims", "arg_nodes", "weight_map"]
            samples.write(folder / "vocab.json", json.dumps({word: at for at, word in enumerate(words)}))
            samples.write(folder / "training_args.bin", b"\x80\x02}q\x00.")
            self.assertEqual(self.summary(f"{folder}/"), self.summary(model), make)

    def test_the_epochs_of_a_checkpoint_are_one_model(self):
        model = samples.mxnet(self.folder)
        for epoch in (1, 2):
            samples.write(self.folder / f"net-000{epoch}.params", (self.folder / "net-0000.params").read_bytes())
        self.assertEqual(self.json("info", self.folder), self.json("info", model))

    def test_an_unpacked_export_reads_as_the_packed_one(self):
        packed, folder = samples.pt2(self.folder), self.subfolder()
        with zipfile.ZipFile(packed) as archive:
            archive.extractall(folder)
        for path in (folder, folder / "archive"):
            self.assertEqual(self.summary(path), self.summary(packed))
            self.assertEqual(self.json("tensor", path, "fc.weight", "--values")["values"], list(range(6)))
            self.call("check", path)

    def test_a_member_outside_the_folder_is_not_read(self):
        with zipfile.ZipFile(samples.pt2(self.folder)) as archive:
            archive.extractall(self.folder)
        (self.folder / WEIGHT).rename(self.folder / "outside")
        listing = self.folder / "archive/data/weights/model_weights_config.json"
        listing.write_text(listing.read_text().replace("weight_0", "../../../outside"))
        self.assertIn("outside", self.call("check", self.folder / "archive", code=1).stdout)

    def test_a_text_file_is_looked_at_if_there_is_no_other_model(self):
        samples.write(self.folder / "labels.txt", "cat\ndog\n")
        dump = "HloModule m\nENTRY main {\n  x = f32[2] parameter(0)\n  ROOT y = f32[2] negate(x)\n}\n"
        samples.write(self.folder / "module_0001.txt", dump)
        self.assertEqual(self.json("info", self.folder)["ops"], {"negate": 1})
        model = samples.gguf(self.folder)
        self.assertEqual(self.summary(self.folder), self.summary(model))

    def test_a_folder_of_several_models_names_them(self):
        names = [make(self.folder).name for make in (samples.gguf, samples.openvino)]
        message = self.call("info", self.folder, code=2).stderr
        for words in ["2 models", *names]:
            self.assertIn(words, message)

    def test_a_folder_without_a_model_says_what_it_has_instead(self):
        self.assertIn("no model", self.call("info", self.folder, code=2).stderr)
        samples.write(self.folder / "model.safetensors", "version https://git-lfs.github.com/spec/v1\n")
        self.assertIn('"model.safetensors" is a Git LFS pointer', self.call("info", self.folder, code=2).stderr)


class DamagedMembers(SourceCase):
    def repacked(self, method):
        with zipfile.ZipFile(samples.pt2(self.folder)) as source:
            with zipfile.ZipFile(self.folder / "repacked.pt2", "w", method) as archive:
                for name in source.namelist():
                    archive.writestr(name, source.read(name))
        return self.folder / "repacked.pt2"

    def flip(self, path, name, at=5):
        with zipfile.ZipFile(path) as archive:
            header = archive.getinfo(name).header_offset
        with path.open("r+b") as file:
            file.seek(header + 26)
            file.seek(sum(struct.unpack("<HH", file.read(4))) + at, 1)
            byte = file.read(1)[0]
            file.seek(-1, 1)
            file.write(bytes([byte ^ 1]))
        return path

    def test_a_flipped_bit_in_a_weight_is_reported_and_never_read(self):
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            model = self.repacked(method)
            self.call("check", model)
            self.flip(model, WEIGHT)
            self.assertEqual(self.summary(model)[2], 6)
            self.assertIn(f'"{WEIGHT}" is damaged', self.call("check", model, code=1).stdout)
            self.assertIn(WEIGHT, self.call("tensor", model, "fc.weight", "--values", code=2).stderr)

    def test_a_flipped_bit_in_a_large_weight_is_found_by_check_alone(self):
        model = self.flip(samples.pt2(self.folder, 17 << 20), WEIGHT, 65 << 20)
        self.assertEqual(self.summary(model)[3], [])
        self.assertIn("checksum", self.call("check", model, code=1).stdout)

    def test_a_graph_that_still_parses_is_not_trusted(self):
        model = self.flip(samples.pt2(self.folder), "archive/models/model.json")
        self.assertIn("checksum", self.call("info", model, code=2).stderr)

    def test_an_archive_without_checksums_is_sound(self):
        model = samples.without_checksums(samples.pt2(self.folder))
        self.call("check", model)
        self.assertEqual(self.json("tensor", model, "fc.weight", "--values")["values"], list(range(6)))

    def test_a_cut_off_archive_is_named(self):
        model = samples.pt2(self.folder)
        model.write_bytes(model.read_bytes()[:-30])
        self.assertIn("truncated", self.call("check", model, code=1).stdout)
        model.write_bytes(model.read_bytes()[:60])
        self.assertIn("truncated", self.call("info", model, code=2).stderr)


if __name__ == "__main__":
    main()
