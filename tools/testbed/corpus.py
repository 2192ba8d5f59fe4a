"""The programs of tests/corpus. A program's folders say whether it leaks, and whether the rules were tuned on it."""

import functools
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import programs
from .cache import PROJECT, built

_CORPUS = PROJECT / "tests" / "corpus"
_BUILD_CLASSPATH = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"


@dataclass(frozen=True)
class Program:
    name: str
    part: str  # "tuning" or "held_out"
    leaks: bool


PROGRAMS = {source.stem: Program(source.stem, source.parts[-3], source.parts[-2] == "leaking")
            for source in sorted(_CORPUS.glob("src/*/*/*.java"))}


@functools.cache
def classpath() -> str:
    def resolve(directory: Path) -> None:
        subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", _CORPUS, _BUILD_CLASSPATH,
                        f"-Dmdep.outputFile={directory}/classpath"], check=True)

    jars = (built("corpus-libraries", [_CORPUS / "pom.xml"], resolve) / "classpath").read_text()
    return f"{programs.with_libraries(sorted(_CORPUS.rglob('*.java')), jars.split(':'))}:{jars}"
