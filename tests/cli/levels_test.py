"""A folder of core/ or ui/ includes only the folders on lower levels, and only the lowest knows the system."""

import re
import unittest

from harness import ROOT, main

# Each format's own folder. They share one level, so none includes another.
A_FORMAT = "core/formats/*"

# The lowest first.
LEVELS = [
    ["core/platform"],
    ["core/base"],
    ["core/io"],
    ["core/tensor", "core/layout"],
    ["core/ops"],
    ["core/graph"],
    ["core/rules"],
    ["core/kernels"],
    ["core/meaning", "core/fast"],
    ["core/shapes", "core/eval"],
    ["core/cost", "core/match", "core/rewrite"],
    ["core/parts", "core/simplify", "core/runtimes"],
    ["core/analysis", "core/search"],
    ["core/convert", "core/fuse"],
    ["core/codec"],
    [A_FORMAT],
    ["core/formats"],
    ["core/edit"],
    ["core/outline"],
    ["core/view"],
    ["core/scene"],
    ["core/overlay", "core/diff"],
    ["core/run"],
    ["core/report"],
    ["core/api"],
    ["ui/widgets"],
    ["ui/document"],
    ["ui/models"],
    ["ui/canvas", "ui/plots", "ui/views"],
    ["ui/dialogs"],
    ["ui/panels"],
    ["ui/actions"],
    ["ui/window"],
]
LEVEL_OF = {folder: level for level, folders in enumerate(LEVELS) for folder in folders}
INCLUDE = re.compile(r'^\s*#\s*include\s*(?:"([^"]+)"|<((?:core|ui|app)/[^>]+)>)', re.MULTILINE)
SUFFIXES = (".h", ".cpp", ".inc", ".in")

# Only core/platform may have these. Any other header that ends in ".h" is taken for the system's.
LIBRARY_HEADERS = "core|ui|app|fmt|unicode|re2|flatbuffers|google|pybind11|graphviz|zip|png|hdf5|gvc|gvplugin|cgraph"
UNPORTABLE = re.compile(
    rf"#\s*include\s*<(?!(?:{LIBRARY_HEADERS})\b)[^>]+\.h>"
    r"|\b(?:__builtin_\w+|__attribute__|__u?int128\w*|long\s+double)\b"
    r"|\b(?:memmem|fmemopen|mkdtemp|strnlen|strcasecmp|ssize_t)\b"
    r"|\bSIG(?:XFSZ|PIPE|KILL|BUS|ALRM)\b|\b(?:_WIN32|__linux__|__APPLE__|__x86_64__)\b|\"/proc/"
    # On Windows these misread UTF-8, or never end: utf8_path.h and remove_tree() have the way.
    r"|\b(?:fs|filesystem)::path\(|\.string\(\)|<fstream>|\b(?:fs|filesystem)::remove_all\b"
)
# It is compiled for several widths of vector. An inline function of the library, such as std::sqrt, would be too,
# and the linker could then choose a copy that the processor cannot run.
VECTOR_LOOPS = "core/fast/vector_loops.h"
VECTOR_BUILTINS = {"__builtin_sqrtf", "__builtin_isnan", "__builtin_inff", "__builtin_fabsf"}


def unportable_in(path, text):
    if folder_of(path) == "core/platform":
        return []
    code = re.sub(r"(^|\s)//.*", "", text)
    return [found for found in UNPORTABLE.findall(code) if path != VECTOR_LOOPS or found not in VECTOR_BUILTINS]


def folder_of(path):
    return path.rpartition("/")[0]


def level_of(folder):
    return LEVEL_OF.get(A_FORMAT if folder_of(folder) == "core/formats" else folder)


def includes_of(text):
    return [quoted or bracketed for quoted, bracketed in INCLUDE.findall(text)]


def only_forwards(text):
    code = [line for line in text.splitlines() if line and not line.startswith(("//", "#pragma once"))]
    return len(code) == len(includes_of(text)) == 1


def faults_in(sources, released=()):
    """`sources` has the text of each file by its path. A released header that has moved forwards, and is exempt."""
    forwarding = {path for path in released if only_forwards(sources.get(path, ""))}
    faults = []
    for path, text in sorted(sources.items()):
        if path in forwarding:
            continue
        own = level_of(folder_of(path))
        if own is None:
            faults.append(f"{path}: its folder has no level")
            continue
        for included in includes_of(text):
            other = level_of(folder_of(included))
            if included in forwarding:
                faults.append(f"{path}: {included} only forwards")
            elif other is None:
                faults.append(f"{path}: {included} has no level")
            elif other > own:
                faults.append(f"{path}: {included} is above it")
            elif other == own and folder_of(included) != folder_of(path):
                faults.append(f"{path}: {included} is beside it")
    return faults


class Levels(unittest.TestCase):
    def check_tree(self, name):
        files = [path for path in (ROOT / name).rglob("*") if path.suffix in SUFFIXES]
        sources = {path.relative_to(ROOT).as_posix(): path.read_text() for path in files}
        released = (ROOT / "packaging/public-headers.txt").read_text().splitlines()
        self.assertTrue(sources)
        faults = faults_in(sources, released)
        self.assertEqual(len(faults), 0, "\n" + "\n".join(faults))

    def test_no_include_of_the_core_climbs(self):
        self.check_tree("core")

    def test_no_include_of_the_window_climbs(self):
        self.check_tree("ui")

    def test_no_code_tests_for_a_dialect(self):
        """The released fields are null for ONNX. Only dialect_of() reads them, and only makers of models set them."""
        files = [path for name in ("core", "ui", "app") for path in (ROOT / name).rglob("*") if path.suffix in SUFFIXES]
        users = {path.name for path in files if re.search(r"(\.|->)dialect\b", path.read_text())}
        self.assertEqual(users, {"operator.cpp", "model_data.cpp", "reading.cpp", "adoption.cpp"})

    def test_only_the_platform_layer_knows_the_system_and_the_compiler(self):
        files = [path for name in ("core", "ui", "app") for path in (ROOT / name).rglob("*") if path.suffix in SUFFIXES]
        sources = {path.relative_to(ROOT).as_posix(): path.read_text() for path in files}
        self.assertEqual([(path, found) for path, text in sources.items() for found in unportable_in(path, text)], [])

    def test_each_kind_of_unportable_code_is_found(self):
        for code in [
            "#include <unistd.h>",
            "#include <sys/stat.h>",
            "#include <windows.h>",
            "__builtin_bswap64(x)",
            "::memmem(a, 1, b, 1)",
            "long double x;",
            "#ifdef _WIN32",
            "fs::path(name)",
            "folder.string()",
        ]:
            with self.subTest(code=code):
                self.assertEqual(len(unportable_in("core/io/a.cpp", code)), 1)
                self.assertEqual(len(unportable_in(VECTOR_LOOPS, code)), 1)
                self.assertEqual(unportable_in("core/platform/a.cpp", code), [])
        self.assertEqual(unportable_in("core/io/a.cpp", "#include <zip.h> // no long double\n#include <cstdio>"), [])

    def test_the_table_names_only_folders_that_exist(self):
        self.assertEqual([folder for folder in LEVEL_OF if not list(ROOT.glob(folder))], [])

    def test_each_kind_of_fault_is_found(self):
        for path, included, fault in [
            ("core/base/a.h", "core/graph/b.h", "is above it"),
            ("core/api/a.h", "ui/widgets/b.h", "is above it"),
            ("core/formats/onnx/a.h", "core/formats/b.h", "is above it"),
            ("core/shapes/a.h", "core/eval/b.h", "is beside it"),
            ("core/formats/onnx/a.h", "core/formats/gguf/b.h", "is beside it"),
            ("ui/window/a.h", "app/cli/b.h", "has no level"),
            ("ui/panels/a.h", "../window/b.h", "has no level"),
            ("ui/a.h", "ui/widgets/b.h", "its folder has no level"),
            ("core/new/a.h", "core/base/b.h", "its folder has no level"),
        ]:
            with self.subTest(path=path, included=included):
                [found] = faults_in({path: f'#include "{included}"\n'})
                self.assertTrue(found.endswith(fault), found)

    def test_a_released_header_is_exempt_only_while_it_just_forwards(self):
        path, text = "core/base/old.h", '#pragma once\n\n#include "core/graph/new.h"\n'
        self.assertEqual(faults_in({path: text}, [path]), [])
        self.assertEqual(len(faults_in({path: text + "struct More {};\n"}, [path])), 1)


if __name__ == "__main__":
    main()
