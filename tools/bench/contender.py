import contextlib
import os
import signal
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from testbed import jdks
from testbed.process import Process
from testbed.stopwatch import Lap, Stopwatch
from testbed.workloads import Work, Workload, work

from .profilers import PROFILERS, Profile, Target


@dataclass(frozen=True)
class Turn:
    work: Work
    lap: Lap
    profiler_cpu_ns: int  # of its own processes
    agent_ns: int


class Contender(contextlib.ExitStack):
    """One JVM and its profiler. Both are stopped between their turns, so they take nothing from the others'."""

    def __init__(self, profiler: str, workload: Workload, jdk: jdks.Jdk, collector: str) -> None:
        super().__init__()
        self.profiler = profiler
        self._jdk = jdk
        self._directory = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._stopwatch = Stopwatch(self._directory)
        self._profile = Profile()
        command = [jdk.java, self._stopwatch.flag(), *jdks.collectors(jdk.version)[collector], "-Xms1g", "-Xmx1g",
                   "-XX:+AlwaysPreTouch", *workload.command(jdk)]
        self.jvm = self.enter_context(Process(command, self._directory / "jvm", cwd=self._directory))

    def _signal(self, number: int) -> None:
        for pid in (self.jvm.pid, *self._profile.pids):
            os.kill(pid, number)

    def _cpu_ns(self) -> tuple[int, int]:
        return self._profile.process_ns(), self._profile.agent_ns()

    def turn(self, units: int) -> Turn:
        self._stopwatch.lap()
        before_ns = self._cpu_ns()
        self._signal(signal.SIGCONT)
        done = work(self.jvm, units)
        self._signal(signal.SIGSTOP)
        return Turn(done, self._stopwatch.lap(), *(after - before for before, after in zip(before_ns, self._cpu_ns())))

    @contextlib.contextmanager
    def profiled(self, interval: str) -> Iterator[Profile]:
        directory = Path(tempfile.mkdtemp(dir=self._directory))
        self._signal(signal.SIGCONT)
        with PROFILERS[self.profiler](Target(self._jdk, self.jvm.pid, interval, directory)) as self._profile:
            self._signal(signal.SIGSTOP)
            yield self._profile
            self._signal(signal.SIGCONT)
        self._profile = Profile()
        self._signal(signal.SIGSTOP)
