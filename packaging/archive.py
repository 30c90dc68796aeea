"""archive.py BUILD TOOLCHAIN FOLDER packs a build with conda-forge's toolchain and all that it loads but glibc."""

import platform
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from staging import Package, install, loaded_by, loaded_on_demand, oldest_glibc, owners_in, version_of

HERE = Path(__file__).parent
PLUGINS = [
    "platforms/libqxcb.so",
    "platforms/libqwayland.so",
    "platforms/libqoffscreen.so",
    "wayland-shell-integration/libxdg-shell.so",
    "wayland-decoration-client/libbradient.so",
    "imageformats/libqjpeg.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
]


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def write_licences(packages: set[Package], folder: Path) -> None:
    folder.mkdir(parents=True)
    lines = sorted(f"{package.name} {package.version}: {package.licence}\n" for package in packages)
    heading = "These packages of conda-forge are inside, unchanged. Their sources are named in its recipes.\n\n"
    (folder / "README").write_text(heading + "".join(lines))
    for package in packages:
        if (package.folder / "info/licenses").exists():
            shutil.copytree(package.folder / "info/licenses", folder / package.name)


def fill(stage: Path, build: Path, toolchain: Path) -> list[Path]:
    """Returns all programs and libraries."""
    programs = install(build, stage)
    plugins = [toolchain / "lib/qt6/plugins" / plugin for plugin in PLUGINS]
    libraries = loaded_on_demand(toolchain)
    for binary in [*(build / "bin" / program.name for program in programs), *plugins, *libraries.values()]:
        libraries |= loaded_by(binary, toolchain)
    for name, library in libraries.items():
        copy(library, stage / library.parent.relative_to(toolchain) / name)
    font = toolchain / "fonts/DejaVuSans.ttf"
    for file in [*plugins, font]:
        copy(file, stage / file.relative_to(toolchain))
    keymaps = (toolchain / "share/X11/xkb").resolve()
    shutil.copytree(keymaps, stage / "share/xkb")

    owners = owners_in(toolchain)
    taken = [*libraries.values(), *plugins, font, keymaps / "rules/evdev"]
    write_licences({owners[file] for file in taken}, stage / "share/licences")
    copy(HERE / "archive-launcher.sh", stage / "nodeglass")
    copy(HERE / "archive-fonts.conf", stage / "share/fonts.conf")
    (stage / "bin/qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = lib/qt6/plugins\n")
    return [*programs, *plugins, *libraries.values()]


def main(build: Path, toolchain: Path, folder: Path) -> None:
    name = f"nodeglass-{version_of(build)}-linux-{platform.machine()}"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        glibc = oldest_glibc(fill(Path(temporary) / name, build, toolchain))
        with tarfile.open(folder / f"{name}.tar.gz", "w:gz", compresslevel=6) as archive:
            archive.add(Path(temporary) / name, name)
    print(f"{folder / name}.tar.gz, for glibc {glibc} or later")


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
