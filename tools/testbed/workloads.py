"""Programs that repeat a unit of work on command: see tests/programs/Units.java."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import corpus, programs, spring_shop
from .artifacts import COMMONS_LANG_SOURCES, H2, LUCENE, RHINO, SAXON, Artifact
from .cache import PROJECT
from .jdks import Jdk
from .process import Process

_TIMEOUT_S = 1800


@dataclass(frozen=True)
class Workload:
    main: str
    arguments: tuple[str | Artifact, ...] = ()  # an artifact stands for the directory of its contents
    libraries: tuple[Callable[[], Path | str], ...] = ()  # each gives a jar or a class path
    source: Path | None = None  # if it is not in tests/programs

    def words(self) -> list[str]:
        """The main class and its arguments."""
        return [self.main, *(word if isinstance(word, str) else str(word.unpack()) for word in self.arguments)]

    def jars(self) -> list[str]:
        return [str(library()) for library in self.libraries]

    def command(self, jdk: Jdk) -> list[str]:
        """What follows the JVM's flags."""
        classes = [str(programs.driver(self.source, self.jars()))] if self.source else []
        return ["-cp", ":".join([programs.classpath(jdk), *classes, *self.jars()]), *self.words()]


@dataclass(frozen=True)
class Work:
    allocated_bytes: int
    threads_cpu_ns: int
    elapsed_ns: int


def work(jvm: Process, units: int) -> Work:
    return Work(*map(int, jvm.ask(f"run {units}", _TIMEOUT_S).split()))


def _driver(main: str, library: Callable[[], Path | str], *arguments: str | Artifact) -> Workload:
    return Workload(main, arguments, (library,), PROJECT / "tools" / "bench" / "src" / f"{main}.java")


JAVAC = Workload("JavacDriver", (COMMONS_LANG_SOURCES,))
H2_DATABASE = Workload("H2Driver", libraries=(H2.fetch,))
LUCENE_INDEX = _driver("LuceneDriver", LUCENE.fetch, COMMONS_LANG_SOURCES)
SPRING = _driver("SpringDriver", spring_shop.jar)
SPRING_ON_VIRTUAL_THREADS = _driver("SpringDriver", spring_shop.jar, "--spring.threads.virtual.enabled=true")
KAFKA = _driver("KafkaDriver", corpus.classpath)
JACKSON = _driver("JacksonDriver", corpus.classpath)
XERCES = _driver("XercesDriver", corpus.classpath)
RHINO_SCRIPT = _driver("RhinoDriver", RHINO.fetch)
SAXON_XSLT = _driver("SaxonDriver", SAXON.fetch)


def tight_loop(frames: int, threads: int) -> Workload:
    return Workload("TightLoop", (str(frames), str(threads)))
