"""Folders that are compiled as one source must not catch each other's calls.

A function that is private to a file is an overload for all that follows it there, and may silently be the better one.
"""

import itertools
import re

from harness import ROOT, Case, main

PRIVATE_BLOCK = re.compile(r"^namespace \{\n(.*?)^\} // namespace\n", re.DOTALL | re.MULTILINE)
DEFINED = re.compile(r"^[A-Za-z\[][^\n(=]*?[ *&]([a-z_0-9]+)\(", re.MULTILINE)
CALLED = re.compile(r"(?<![\w.>:])([a-z_0-9]+)(?:<\w+>)?\(")
COMMENT = re.compile(r"//.*")


def groups_of_folders():
    for level in (ROOT / "core", ROOT / "ui"):
        for words in re.findall(r"^share_source\((.*?)\)", (level / "CMakeLists.txt").read_text(), re.DOTALL | re.M):
            # Each format has a namespace of its own.
            yield [level / folder for folder in words.split()[1:] if not folder.startswith("formats/")]


def private_functions(file):
    return {name for block in PRIVATE_BLOCK.findall(file.read_text()) for name in DEFINED.findall(block)}


def called_functions(folder):
    return {name for file in folder.glob("*.cpp") for name in CALLED.findall(COMMENT.sub("", file.read_text()))}


class SharedSourcesTest(Case):
    def test_no_folder_calls_a_name_that_is_private_to_another(self):
        pairs = [pair for folders in groups_of_folders() for pair in itertools.permutations(folders, 2)]
        self.assertGreater(len(pairs), 20)
        caught = set()
        for own, other in pairs:
            called = called_functions(other)
            for file in own.glob("*.cpp"):
                caught |= {f"{file.relative_to(ROOT)}: {name}" for name in private_functions(file) & called}
        self.assertEqual("\n".join(sorted(caught)), "")


if __name__ == "__main__":
    main()
