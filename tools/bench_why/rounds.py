"""One JVM with a full heap, and the rounds in which each tool pauses it once."""

import contextlib
import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from testbed import jdks, programs
from testbed.cache import HEAPSNOOP
from testbed.process import Process

T = TypeVar("T")

_TIMEOUT_S = 1800
_SETTLE_S = 0.5
_MS_PER_UNIT = {"ms": 1, "s": 1000}


@dataclass(frozen=True)
class Search:
    """One run of `why --tree`."""

    estimated_pause_ms: float
    own_pause_ms: float
    elapsed_s: float
    peak_resident_bytes: int
    heap_bytes: int
    objects: int


@dataclass(frozen=True)
class Round:
    """The gaps are the longest that the JVM's heartbeat saw meanwhile."""

    idle_gap_ms: float
    search_gap_ms: float
    histogram_gap_ms: float
    dump_gap_ms: float
    search: Search


@dataclass(frozen=True)
class FullHeap:
    jvm: Process
    jdk: jdks.Jdk
    directory: Path

    def run_round(self, why_options: Sequence[str]) -> Round:
        dump = self.directory / "heap.hprof"
        idle_ms, _ = self._gap_during(lambda: None)
        search_ms, search = self._gap_during(lambda: self._search(why_options))
        histogram_ms, _ = self._gap_during(lambda: self._jcmd("Total", "GC.class_histogram", "-all"))
        dump_ms, _ = self._gap_during(lambda: self._jcmd("file created", "GC.heap_dump", "-all", str(dump)))
        dump.unlink()
        return Round(idle_ms, search_ms, histogram_ms, dump_ms, search)

    def _gap_during(self, action: Callable[[], T]) -> tuple[float, T]:
        time.sleep(_SETTLE_S)
        self.jvm.ask("longest-gap")
        result = action()
        time.sleep(_SETTLE_S)
        return int(self.jvm.ask("longest-gap")) / 1e6, result

    def _jcmd(self, success: str, *command: str) -> None:
        """jcmd's status is 0 even when the command has failed."""
        with Process([self.jdk.tool("jcmd"), self.jvm.pid, *command], self._log()) as jcmd:
            if success not in jcmd.finish(timeout_s=_TIMEOUT_S).stdout:
                raise RuntimeError(f"{jcmd} has failed:\n{jcmd.stdout}")

    def _search(self, options: Sequence[str]) -> Search:
        command = [str(HEAPSNOOP), "why", str(self.jvm.pid), "--tree", "--format", "json", "--max-pause", "10m"]
        out, err = self._log(), self._log()
        start = time.monotonic()
        with out.open("w") as stdout, err.open("w") as stderr:
            with subprocess.Popen([*command, *options], stdout=stdout, stderr=stderr) as why:
                _, status, usage = os.wait4(why.pid, 0)
        elapsed_s = time.monotonic() - start
        estimate = re.search(r"for about ([\d.]+) (m?s)\b", err.read_text())
        if status != 0 or not estimate:
            raise RuntimeError(f"heapsnoop why has failed:\n{err.read_text()}")
        report = json.loads(out.read_text())
        objects = sum(branch["retained"]["objects"] for branch in report["tree"] if branch["parent"] is None)
        return Search(float(estimate[1]) * _MS_PER_UNIT[estimate[2]], report["pauses"]["total_ns"] / 1e6, elapsed_s,
                      usage.ru_maxrss * 1024, report["heap_used_bytes"], objects)

    def _log(self) -> Path:
        return self.directory / f"log-{time.monotonic_ns()}"


@contextlib.contextmanager
def full_heap(jdk: jdks.Jdk, mib: int, directory: Path) -> Iterator[FullHeap]:
    # Filling copies each object once, and leaves no concurrent marking behind to compete for the CPUs.
    size = f"{mib + mib // 4 + 256}m"
    flags = ["-XX:+UseG1GC", f"-Xms{size}", f"-Xmx{size}", "-Xmn64m", "-XX:MaxTenuringThreshold=0",
             "-XX:-G1UseAdaptiveIHOP", "-XX:InitiatingHeapOccupancyPercent=100"]
    command = [jdk.java, *flags, "-cp", programs.classpath(jdk), "SmallObjects"]
    with Process(command, directory / "jvm", cwd=directory) as jvm:
        jvm.expect("^ready$")
        jvm.ask(f"fill {mib}", _TIMEOUT_S)
        yield FullHeap(jvm, jdk, directory)
