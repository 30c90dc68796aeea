"""What the conda package and the archive share: the installed program, and where its libraries come from."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    # Where it is unpacked, with its licence texts and what it asks of those that link it.
    folder: Path


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def version_of(build: Path) -> str:
    return output_of(build / "bin/nodeglass", "--version").split()[1]


def install(build: Path, stage: Path) -> list[Path]:
    """Returns the programs, which find their libraries beside their own folder."""
    output_of("cmake", "--install", build, "--component", "program", "--prefix", stage, "--strip")
    programs = sorted((stage / "bin").iterdir())
    for program in programs:
        output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib:$ORIGIN/../lib/graphviz", program)
    return programs


def owners_in(toolchain: Path) -> dict[Path, Package]:
    """The package of each file of a conda environment."""
    owners = {}
    for path in (toolchain / "conda-meta").glob("*.json"):
        record = json.loads(path.read_text())
        package = Package(record["name"], record["version"], record["license"], Path(record["extracted_package_dir"]))
        owners.update({toolchain / file: package for file in record["files"]})
    return owners


def loaded_by(binary: Path, toolchain: Path) -> dict[str, Path]:
    """By the name that is asked for, all that it loads of the toolchain, directly or not."""
    found = re.findall(r"^\s*(\S+) => (/.*) \(0x", output_of("ldd", binary), re.MULTILINE)
    resolved = {name: Path(path).resolve() for name, path in found}
    return {name: path for name, path in resolved.items() if path.is_relative_to(toolchain)}


def loaded_on_demand(toolchain: Path) -> dict[str, Path]:
    """By the name that is asked for, the libraries that no program lists."""
    libzip = (toolchain / "lib/libzip.so").resolve()
    return {
        "libhdf5.so": (toolchain / "lib/libhdf5.so").resolve(),
        output_of("patchelf", "--print-soname", libzip).strip(): libzip,
    }


def oldest_glibc(binaries: list[Path]) -> str:
    """The oldest release that has all that they ask for."""
    asked = re.findall(r"GLIBC_2\.(\d+)", output_of("readelf", "--version-info", *binaries))
    return f"2.{max(map(int, asked))}"
