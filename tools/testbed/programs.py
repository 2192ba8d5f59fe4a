"""Compiles the programs in tests/programs and tests/workloads, and the native libraries that JVMs load."""

import functools
import platform
import subprocess
from pathlib import Path

from . import jdks
from .cache import PROJECT, built

_PROGRAMS = PROJECT / "tests" / "programs"
_WORKLOADS = PROJECT / "tests" / "workloads"

STOPWATCH = PROJECT / "tools" / "bench" / "stopwatch.cpp"
EMPTY_AGENT = PROJECT / "tools" / "bench" / "empty_agent.cpp"
UPCALLS = _PROGRAMS / "upcalls.cpp"


def _sources(*directories: Path) -> list[Path]:
    return sorted(source for directory in directories for source in directory.glob("*.java"))


def _compile(release: int, compiler: jdks.Jdk, sources: list[Path], *options: str) -> Path:
    javac = [str(compiler.tool("javac")), "--release", str(release), "-g", "-Xlint:all", "-Werror", *options]
    return built(f"classes-{release}", sources, lambda out: subprocess.run([*javac, "-d", out, *sources], check=True))


@functools.cache
def _common_classes() -> Path:
    return _compile(11, jdks.require(jdks.DEFAULT), _sources(_PROGRAMS, _WORKLOADS))


@functools.cache
def classpath(jdk: jdks.Jdk) -> str:
    """The programs for this JDK: 21 and later add those in jdk21/, and 8 has only those in jdk8/."""
    default = jdks.require(jdks.DEFAULT)
    if jdk.version < 11:
        return str(_compile(8, default, _sources(_PROGRAMS / "jdk8")))
    common = str(_common_classes())
    if jdk.version < 21:
        return common
    return f"{common}:{_compile(21, jdks.find(21) or jdk, _sources(_PROGRAMS / 'jdk21'), '-cp', common)}"


def with_libraries(sources: list[Path], jars: list[str]) -> Path:
    """Compiles programs that need libraries, and JDK 17."""
    return _compile(17, jdks.require(jdks.DEFAULT), sources, "-Xlint:-classfile,-path", "-cp", ":".join(jars))


def driver(source: Path, jars: list[str]) -> Path:
    """The same for one that also uses tests/programs."""
    return with_libraries([source], [str(_common_classes()), *jars])


def native_library(source: Path, cpu: str = platform.machine()) -> Path:
    """Compiles one C++ file that uses JNI or JVMTI."""
    include = jdks.require(jdks.DEFAULT).home / "include"
    name = f"lib{source.stem}.so"
    signing = ["-mbranch-protection=standard"] if cpu == "aarch64" else []
    gxx = [f"{cpu}-linux-gnu-g++", "-std=c++20", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", *signing,
           f"-isystem{include}", f"-isystem{include}/linux", str(source)]
    return built(f"{source.stem}-{cpu}", [source],
                 lambda out: subprocess.run([*gxx, "-o", out / name], check=True)) / name


def line_of(program: str, text: str) -> int:
    """The number of the one line of a file in tests/programs that holds the text."""
    lines = (_PROGRAMS / program).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number
