"""Other projects' servers that take the daemon's exports."""

import os
import subprocess
from pathlib import Path

from .cache import DOWNLOADS, PROJECT, built, cached


def prometheus(program: str) -> Path:
    """`prometheus` or `promtool`. Debian's package is only unpacked, since installing it would start a service."""
    def unpack(directory: Path) -> None:
        directory.mkdir()
        command = ["apt-get", "download", "--quiet=2", "prometheus"]
        if subprocess.run(command, cwd=directory, stderr=subprocess.DEVNULL).returncode != 0:
            raise RuntimeError("apt-get could not download prometheus; run apt-get update")
        (package,) = directory.glob("*.deb")
        subprocess.run(["dpkg-deb", "--extract", package, directory], check=True)
        package.unlink()

    return cached(DOWNLOADS / "debian" / "prometheus", unpack) / "usr" / "bin" / program


def collector() -> Path:
    """The OpenTelemetry Collector. Without optimization it builds sooner."""
    source = PROJECT / "tests" / "collector"

    def build(directory: Path) -> None:
        subprocess.run(["go", "build", "-gcflags=all=-N -l", "-ldflags=-s -w", "-o", directory / "collector"],
                       cwd=source, env=os.environ | {"CGO_ENABLED": "0"}, check=True)

    return built("collector", sorted(source.iterdir()), build) / "collector"
