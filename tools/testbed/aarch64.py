"""Fetches the libraries that a cross build for aarch64 links, and prints their directory."""

import hashlib
from pathlib import Path

from . import debian
from .cache import DOWNLOADS, PROJECT, cached


def libraries() -> Path:
    names = (PROJECT / "tools" / "packages" / "aarch64-libraries.txt").read_text()
    return cached(DOWNLOADS / f"arm64-libraries-{hashlib.sha256(names.encode()).hexdigest()[:12]}",
                  lambda root: debian.archive(None, "arm64").extract(names.split(), root))


if __name__ == "__main__":
    print(libraries())
