"""nodeglass has no Qt, and hands over to nodeglass-window for what needs it."""

import shutil
import subprocess
from pathlib import Path

from harness import PROGRAM, SAMPLES, Case, main

MODEL = min(SAMPLES.glob("*.onnx"))
PNG = b"\x89PNG\r\n\x1a\n"


class Programs(Case):
    def alone(self, *words, path=""):
        """Runs a copy that has no nodeglass-window beside it."""
        environment = {"HOME": str(self.folder), "PATH": str(path or self.folder)}
        command = [shutil.copy(PROGRAM, self.folder), *words]
        return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)

    def test_it_starts_without_qt_and_libzip(self):
        libraries = subprocess.run(["ldd", PROGRAM], capture_output=True, text=True, check=True).stdout
        self.assertIn("libgvc", libraries)
        self.assertNotIn("libQt", libraries)
        self.assertNotIn("libzip", libraries)

    def test_alone_it_draws_as_text(self):
        result = self.alone("export", MODEL, "-o", self.folder / "alone.svg")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual((self.folder / "alone.svg").read_text(), self.export(MODEL, "svg").read_text())

    def test_alone_it_says_what_a_picture_needs(self):
        result = self.alone("export", MODEL, "-o", self.folder / "out.png")
        self.assertEqual(result.returncode, 2)
        self.assertIn("nodeglass-window", result.stderr)
        self.assertFalse((self.folder / "out.png").exists())

    def test_it_finds_the_other_on_the_path(self):
        result = self.alone("export", MODEL, "-o", self.folder / "out.png", path=Path(PROGRAM).parent)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertTrue((self.folder / "out.png").read_bytes().startswith(PNG))

    def test_a_link_to_it_finds_the_other(self):
        (self.folder / "link").symlink_to(PROGRAM)
        command = [self.folder / "link", "export", MODEL, "-o", self.folder / "out.png"]
        subprocess.run(command, env={"HOME": str(self.folder), "PATH": str(self.folder)}, check=True)
        self.assertTrue((self.folder / "out.png").read_bytes().startswith(PNG))


if __name__ == "__main__":
    main()
