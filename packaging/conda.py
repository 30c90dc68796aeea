"""conda.py BUILD TOOLCHAIN FOLDER makes a conda package of a build with conda-forge's toolchain."""

import hashlib
import json
import sys
import tarfile
import tempfile
from pathlib import Path

from staging import Package, install, loaded_by, loaded_on_demand, oldest_glibc, output_of, owners_in, version_of


def requirement_of(package: Package) -> list[str]:
    """What the package says that a program built against it needs, or else this release or a later one."""
    path = package.folder / "info/run_exports.json"
    exports = json.loads(path.read_text()) if path.exists() else {}
    own = [line for line in exports.get("weak", []) if line.split()[0] == package.name]
    return own or [f"{package.name} >={package.version}"]


def requirements_of(programs: list[Path], toolchain: Path) -> list[str]:
    libraries = set(loaded_on_demand(toolchain).values())
    for program in programs:
        direct = output_of("patchelf", "--print-needed", program).split()
        libraries |= {path for name, path in loaded_by(program, toolchain).items() if name in direct}
    owners = owners_in(toolchain)
    lines = {line for library in libraries for line in requirement_of(owners[library])}
    return sorted({*lines, "fonts-conda-forge", f"__glibc >={oldest_glibc(programs)}"})


def entry_of(file: Path, stage: Path) -> dict[str, str | int]:
    content = file.read_bytes()
    return {
        "_path": file.relative_to(stage).as_posix(),
        "path_type": "hardlink",
        "sha256": hashlib.sha256(content).hexdigest(),
        "size_in_bytes": len(content),
    }


def main(build: Path, toolchain: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        stage = Path(temporary)
        programs = [build / "bin" / program.name for program in install(build, stage)]
        index = {
            "name": "nodeglass",
            "version": version_of(build),
            "build": "0",
            "build_number": 0,
            "subdir": "linux-64",
            "license": "MIT",
            "depends": requirements_of(programs, toolchain),
        }
        paths = [entry_of(file, stage) for file in sorted(stage.rglob("*")) if file.is_file()]
        (stage / "info").mkdir()
        (stage / "info/index.json").write_text(json.dumps(index, indent=1))
        (stage / "info/paths.json").write_text(json.dumps({"paths_version": 1, "paths": paths}, indent=1))
        (stage / "info/files").write_text("".join(f"{path['_path']}\n" for path in paths))

        # With an index, the folder is a channel, from which an installer also resolves the requirements.
        package = folder / f"conda/linux-64/nodeglass-{index['version']}-0.tar.bz2"
        for subdir in ("linux-64", "noarch"):
            (folder / "conda" / subdir).mkdir(parents=True, exist_ok=True)
        with tarfile.open(package, "w:bz2") as archive:
            for part in sorted(stage.iterdir()):
                archive.add(part, part.name)
    record = {**index, "sha256": hashlib.sha256(package.read_bytes()).hexdigest(), "size": package.stat().st_size}
    (package.parent / "repodata.json").write_text(json.dumps({"packages": {package.name: record}}))
    (folder / "conda/noarch/repodata.json").write_text(json.dumps({"packages": {}}))
    print(package)


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
