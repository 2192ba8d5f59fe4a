"""Compiles the programs in tests/programs/kotlin."""

import subprocess

from . import artifacts, jdks
from .cache import PROJECT, built

_SOURCES = sorted((PROJECT / "tests" / "programs" / "kotlin").glob("*.kt"))


def classpath() -> list[str]:
    """The programs, and Kotlin's standard library."""
    library = str(artifacts.KOTLIN_STDLIB.fetch())
    compiler = ":".join(str(artifact.fetch()) for artifact in artifacts.KOTLIN_COMPILER)
    kotlinc = [str(jdks.require(jdks.DEFAULT).java), "-XX:TieredStopAtLevel=1", "-cp", compiler,
               "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect", "-Werror", "-cp", library]
    classes = built("kotlin", _SOURCES, lambda out: subprocess.run([*kotlinc, "-d", out, *_SOURCES], check=True))
    return [str(classes), library]
