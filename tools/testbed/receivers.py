"""Other projects' servers that take the daemon's exports."""

import os
import subprocess
from pathlib import Path

from .cache import DOWNLOADS, PROJECT, built, cached


def _unpacked(name: str) -> Path:
    """Debian's package is only unpacked, since installing a server would start it."""
    def unpack(directory: Path) -> None:
        directory.mkdir()
        command = ["apt-get", "download", "--quiet=2", name]
        if subprocess.run(command, cwd=directory, stderr=subprocess.DEVNULL).returncode != 0:
            raise RuntimeError(f"apt-get could not download {name}; run apt-get update")
        (package,) = directory.glob("*.deb")
        subprocess.run(["dpkg-deb", "--extract", package, directory], check=True)
        package.unlink()

    return cached(DOWNLOADS / "debian" / name, unpack)


def prometheus(program: str) -> Path:
    """`prometheus` or `promtool`."""
    return _unpacked("prometheus") / "usr" / "bin" / program


def tinyproxy() -> Path:
    return _unpacked("tinyproxy-bin") / "usr" / "bin" / "tinyproxy"


def collector() -> Path:
    """The OpenTelemetry Collector. Without optimization it builds sooner."""
    source = PROJECT / "tests" / "collector"

    def build(directory: Path) -> None:
        subprocess.run(["go", "build", "-gcflags=all=-N -l", "-ldflags=-s -w", "-o", directory / "collector"],
                       cwd=source, env=os.environ | {"CGO_ENABLED": "0"}, check=True)

    return built("collector", sorted(source.iterdir()), build) / "collector"
