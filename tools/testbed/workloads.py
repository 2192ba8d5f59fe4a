"""Programs that repeat a unit of work on command: see tests/programs/Units.java."""

from dataclasses import dataclass

from .artifacts import COMMONS_LANG_SOURCES, H2, Artifact
from .process import Process

_TIMEOUT_S = 1800


@dataclass(frozen=True)
class Workload:
    main: str
    arguments: tuple[str | Artifact, ...] = ()  # an artifact stands for the directory of its contents
    libraries: tuple[Artifact, ...] = ()

    def words(self) -> list[str]:
        """The main class and its arguments."""
        return [self.main, *(word if isinstance(word, str) else str(word.unpack()) for word in self.arguments)]

    def jars(self) -> list[str]:
        return [str(library.fetch()) for library in self.libraries]


@dataclass(frozen=True)
class Work:
    allocated_bytes: int
    elapsed_ns: int


def work(jvm: Process, units: int) -> Work:
    return Work(*map(int, jvm.ask(f"run {units}", _TIMEOUT_S).split()))


JAVAC = Workload("JavacDriver", (COMMONS_LANG_SOURCES,))
H2_DATABASE = Workload("H2Driver", libraries=(H2,))


def tight_loop(frames: int, threads: int) -> Workload:
    return Workload("TightLoop", (str(frames), str(threads)))
