"""Runs clang-tidy on every source of the build, and passes over those that it has already found clean."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CLEAN = BUILD / "tidy"
TOOLS = ROOT / "build-tidy/bin"


def flags_of(command: str) -> list[str]:
    """Without GCC's precompiled header, which clang cannot read, without warnings, and at one level of -O."""
    command = re.sub(r" -[WO]\S+| -fno-\S+| --param\S+| -include \S*cmake_pch\S*", "", command)
    words = shlex.split(command)
    return ["-w", *words[1 : words.index("-o")]]


def precompile(entry: dict[str, str]) -> tuple[str, list[str]]:
    """The header that an entry precompiles for GCC, and the flags with which clang reads its own form of it."""
    header = entry["file"].removesuffix(".cxx")
    output = str(CLEAN / (hashlib.sha256(header.encode()).hexdigest() + ".pch"))
    compiler = [str(TOOLS / "clang++-22"), "--no-default-config", "-fpch-instantiate-templates"]
    subprocess.run([*compiler, *flags_of(entry["command"]), header, "-o", output], cwd=entry["directory"], check=True)
    return header, ["-include-pch", output]


def fingerprint(source: Path) -> str:
    """Of the settings, the source and all of our headers that it includes."""
    files = [ROOT / ".clang-tidy", source]
    for file in files:
        for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
            if (ROOT / name).exists() and ROOT / name not in files:
                files.append(ROOT / name)
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def is_clean(entry: dict[str, str], precompiled: dict[str, list[str]]) -> bool:
    stamp = CLEAN / fingerprint(Path(entry["file"]))
    if stamp.exists():
        return True
    command = [str(TOOLS / "clang-tidy"), "--quiet", entry["file"], "--", *flags_of(entry["command"])]
    command += next((flags for header, flags in precompiled.items() if header in entry["command"]), [])
    result = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True, check=False)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def is_ours(source: Path) -> bool:
    return source.is_relative_to(BUILD / "combined") or not source.is_relative_to(BUILD)


def main() -> int:
    CLEAN.mkdir(exist_ok=True)
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    ours = [entry for entry in entries if is_ours(Path(entry["file"]))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        precompiled = dict(pool.map(precompile, [entry for entry in entries if "cmake_pch" in entry["file"]]))
        clean = sum(pool.map(lambda entry: is_clean(entry, precompiled), ours))
    print(f"clang-tidy: {clean} of {len(ours)} sources are clean")
    return 0 if clean == len(ours) else 1


if __name__ == "__main__":
    sys.exit(main())
