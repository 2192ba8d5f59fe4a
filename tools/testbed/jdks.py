import functools
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .cache import DOWNLOADS, cached

SUPPORTED = (11, 17, 21, 25)
DEFAULT = 17  # Debian's, which tools/build installs
TOO_OLD = 8

_EXPERIMENTAL = "-XX:+UnlockExperimentalVMOptions"


def collectors(version: int) -> dict[str, list[str]]:
    """The collectors of a JDK version, with the flags that select them. A vendor may leave one out: see Jdk.has."""
    flags = {
        "g1": ["-XX:+UseG1GC"],
        "parallel": ["-XX:+UseParallelGC"],
        "serial": ["-XX:+UseSerialGC"],
        "shenandoah": [_EXPERIMENTAL, "-XX:+UseShenandoahGC"],
    }
    if version <= 21:
        flags["z"] = [_EXPERIMENTAL, "-XX:+UseZGC"]
    if version == 21:
        flags["generational-z"] = ["-XX:+UseZGC", "-XX:+ZGenerational"]
    if version >= 25:
        flags["generational-z"] = ["-XX:+UseZGC"]
        flags["generational-shenandoah"] = ["-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational"]
    return flags


@dataclass(frozen=True)
class Jdk:
    version: int
    home: Path

    def tool(self, name: str) -> Path:
        return self.home / "bin" / name

    @property
    def java(self) -> Path:
        return self.tool("java")

    @functools.cache
    def has(self, collector: str) -> bool:
        flags = collectors(self.version).get(collector)
        if flags is None:
            return False
        return subprocess.run([self.java, *flags, "-version"], capture_output=True).returncode == 0


def _from_system(version: int) -> Path | None:
    # Debian's own comes first.
    for release in sorted(Path("/usr/lib/jvm").glob("*/release"), key=lambda path: "openjdk" not in path.parent.name):
        is_jdk = (release.parent / "bin" / "javac").exists()
        if is_jdk and re.search(rf'^JAVA_VERSION="(1\.)?{version}\b', release.read_text(), re.MULTILINE):
            return release.parent.resolve()
    return None


def _from_conda_forge(version: int) -> Path | None:
    prefix = DOWNLOADS / f"jdk-{version}"
    if not prefix.exists() and not shutil.which("micromamba"):
        return None
    # The dependencies are fonts and X11. A headless JVM needs only the system's libc, libstdc++ and zlib.
    create = ["micromamba", "create", "--quiet", "--yes", "--no-deps", "--channel", "conda-forge", f"openjdk={version}"]
    cached(prefix, lambda partial: subprocess.run([*create, "--prefix", partial], check=True))
    return (prefix / "bin" / "javac").resolve().parents[1]


@functools.cache
def find(version: int) -> Jdk | None:
    """Returns the JDK, after fetching it if need be; None if it is not installed and there is no micromamba."""
    home = _from_system(version) if version == DEFAULT else _from_conda_forge(version) or _from_system(version)
    return Jdk(version, home) if home else None


def require(version: int) -> Jdk:
    if jdk := find(version):
        return jdk
    raise LookupError(f"JDK {version} is missing: install it under /usr/lib/jvm, or install micromamba to fetch it")
