"""Debian packages as a source of media, with the licence of each file."""

import re
import subprocess
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from streamer.files import cache_folder

PERMISSIVE = re.compile(r"public-domain|CC0(-1\.0)?|CC-BY-\d\.\d|BSD-\d(-clause)?", re.IGNORECASE)
# Lists of its own let apt fetch from any release, and leave those of the system alone.
APT_PLACES = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists", "Cache": ""}


def unpacked(package: str, release: str = "bookworm") -> Path:
    """The package's files. It is downloaded and never installed, so this needs `apt-get` but not root."""
    folder = cache_folder("stock") / release / package
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            Path(scratch, "lists/partial").mkdir(parents=True)
            Path(scratch, "sources.list").write_text(f"deb http://deb.debian.org/debian {release} main\n")
            apt = ["apt-get", "-qq", *(f"-oDir::{name}={Path(scratch, place)}" for name, place in APT_PLACES.items())]
            subprocess.run([*apt, "update"], check=True)
            subprocess.run([*apt, "download", package], cwd=scratch, check=True)
            (archive,) = Path(scratch).glob("*.deb")
            subprocess.run(["dpkg-deb", "--extract", archive, Path(scratch, "files")], check=True)
            Path(scratch, "files").rename(folder)
    return folder


def is_permissive(name: str, copyright_file: str) -> bool:
    """Whether a copyright file in Debian's machine-readable format lets anyone use the source file `name`."""
    licence = ""
    for paragraph in copyright_file.split("\n\n"):  # the last that matches holds
        files = re.match(r"\s*Files:(.*?)\n\S", paragraph, re.DOTALL)
        if files and any(fnmatch(name, pattern) for pattern in [*files[1].split(), files[1].strip()]):
            licence = re.findall(r"^License: *(.*)", paragraph, re.MULTILINE)[0]
    return bool(PERMISSIVE.fullmatch(licence.strip()))


def permissive_files(package: str, installed: str, pattern: str, source: str = "") -> list[Path]:
    """Those that match `pattern` in the folder `installed`, which the package's source calls `source`."""
    root = unpacked(package)
    terms = (root / "usr/share/doc" / package / "copyright").read_text()
    paths = sorted((root / installed).glob(pattern))
    return [path for path in paths if is_permissive(str(source / path.relative_to(root / installed)), terms)]
