"""Unpacks the newest JDKs from Debian's unstable suite, with the libc that they need. Nothing is installed."""

import shutil
import subprocess
from pathlib import Path

from . import debian

RUNTIME = ["libc6", "libstdc++6", "libgcc-s1", "zlib1g"]  # all that a headless JVM needs


def unpack_jdk(version: int, directory: Path, destination: Path) -> None:
    """Leaves a JDK in `directory`/jdk that runs once `directory` has been renamed to `destination`."""
    root, home = directory / "root", directory / "jdk"
    packages = [f"openjdk-{version}-jre-headless", f"openjdk-{version}-jdk-headless", *RUNTIME]
    debian.archive("unstable").extract(packages, root)
    next(root.glob(f"usr/lib/jvm/java-{version}-openjdk-*")).rename(home)
    for link in [path for path in home.rglob("*") if path.is_symlink() and path.readlink().is_absolute()]:
        packaged = root / link.readlink().relative_to("/")
        if packaged.is_file():
            link.unlink()
            shutil.copy(packaged, link)
    loader = next(root.glob("usr/lib/*-linux-gnu/ld-linux*"))
    loader.parent.rename(home / "runtime")
    shutil.rmtree(root)
    for program in [*(home / "bin").iterdir(), home / "lib" / "jspawnhelper"]:
        # Unlike a RUNPATH, an RPATH also holds for the libraries that the program loads.
        subprocess.run(["patchelf", "--set-interpreter", destination / "jdk" / "runtime" / loader.name, "--force-rpath",
                        "--set-rpath", "$ORIGIN/../runtime:$ORIGIN/../lib", program], check=True)
