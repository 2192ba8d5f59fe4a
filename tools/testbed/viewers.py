"""Other projects' tools that read heapsnoop's exports."""

import hashlib
import shutil
import subprocess
import tarfile
from pathlib import Path

from .cache import DOWNLOADS, cached

_SPEEDSCOPE = "speedscope@1.25.0"
_SPEEDSCOPE_SHA256 = "2831f1e0d26df914b477e522d78b8485511495a6af81a0b88158f8b48f9e0d03"


def speedscope() -> Path:
    """Its page. npm fetches it, so the user's registry settings hold."""
    def download(directory: Path) -> None:
        directory.mkdir()
        subprocess.run(["npm", "pack", "--silent", _SPEEDSCOPE], cwd=directory, check=True, stdout=subprocess.DEVNULL)
        (archive,) = directory.glob("*.tgz")
        if (found := hashlib.sha256(archive.read_bytes()).hexdigest()) != _SPEEDSCOPE_SHA256:
            raise RuntimeError(f"{_SPEEDSCOPE} has the SHA-256 {found}, not {_SPEEDSCOPE_SHA256}")
        with tarfile.open(archive) as package:
            package.extractall(directory)

    return cached(DOWNLOADS / "npm" / _SPEEDSCOPE, download) / "package" / "dist" / "release" / "index.html"


def pprof() -> Path:
    """The program behind `go tool pprof`. Newer Go builds it on first use, and sudo may hide go from the tests."""
    def copy(directory: Path) -> None:
        directory.mkdir()
        found = subprocess.run(["go", "tool", "-n", "pprof"], check=True, stdout=subprocess.PIPE, text=True)
        shutil.copy(found.stdout.strip(), directory / "pprof")

    return cached(DOWNLOADS / "go" / "pprof", copy) / "pprof"
