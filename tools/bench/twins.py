"""Two JVMs that do the same work at the same time and swap CPUs, so that drifts in speed slow them alike."""

import contextlib
import math
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median, quantiles

from testbed import usage
from testbed.jdks import Jdk
from testbed.process import Process
from testbed.workloads import Workload, work

from .profilers import PROFILERS, Profile, Target

_TURN_NS = 100_000_000  # the helper limits samples by the second, so the breaks between turns must be a small part
_Rounds = list[list[int]]


@dataclass(frozen=True)
class Share:
    """Of the CPU time of a program's threads."""

    value: float
    error: float  # the standard error


@dataclass(frozen=True)
class Cost:
    unit_ns: float  # alone
    threads: Share
    own: float  # the profiler's process and its threads in the JVM, as a share of the JVM's CPU time
    samples_per_second: float  # of that time


def _log_ratio(rounds: _Rounds) -> Share:
    logs = [math.log(first_ns / second_ns) for first_ns, second_ns in rounds]
    low, middle, high = quantiles(logs)
    return Share(middle, 0.93 * (high - low) / math.sqrt(len(logs)))


def _turn_ns(jvm: Process, cpu: int, units: int) -> int:
    """Only Java threads count, which leaves out the noise of compilers, collections and RocksDB's compactions."""
    for thread in os.listdir(f"/proc/{jvm.pid}/task"):
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), {cpu})
    return work(jvm, units).threads_cpu_ns


class Twins(contextlib.ExitStack):
    def __init__(self, jdk: Jdk, workload: Workload, flags: list[str]) -> None:
        super().__init__()
        self._cpus = sorted(os.sched_getaffinity(0))[:2]
        if len(self._cpus) < 2:
            raise RuntimeError("this needs two CPUs")
        self._jdk = jdk
        self._units = 1
        self._directory = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._jvms = [self._start(workload, flags, self._directory / name) for name in ("one", "other")]
        for jvm in self._jvms:
            jvm.expect("^ready$")

    def _start(self, workload: Workload, flags: list[str], directory: Path) -> Process:
        directory.mkdir()
        command = [self._jdk.java, f"-Djava.io.tmpdir={directory}", *flags, *workload.command(self._jdk)]
        return self.enter_context(Process(command, directory / "jvm", cwd=directory))

    def _round_ns(self, jvms: list[Process]) -> list[int]:
        """What each of the two takes for a turn on each of two CPUs."""
        with ThreadPoolExecutor() as pool:
            turns = [list(pool.map(_turn_ns, jvms, cpus, [self._units] * 2)) for cpus in (self._cpus, self._cpus[::-1])]
        return [sum(of_jvm) for of_jvm in zip(*turns)]

    def _rounds(self, jvms: list[Process], seconds: float) -> _Rounds:
        rounds: _Rounds = []
        end_s = time.monotonic() + seconds
        while len(rounds) < 2 or time.monotonic() < end_s:
            rounds.append(self._round_ns(jvms))
        return rounds

    def _profiled(self, profiler: str, jvm: Process) -> contextlib.AbstractContextManager[Profile]:
        return PROFILERS[profiler](Target(self._jdk, jvm.pid, "512k", Path(tempfile.mkdtemp(dir=self._directory))))

    def warm_up(self, seconds: float) -> None:
        end_s = time.monotonic() + seconds
        while time.monotonic() < end_s:
            self._units = max(1, round(self._units * 4 * _TURN_NS / sum(self._round_ns(self._jvms))))

    def _start_and_stop(self, profiler: str, jvm: Process) -> None:
        with self._profiled(profiler, jvm):
            pass

    def prime(self, profiler: str) -> None:
        for jvm in self._jvms:
            self._start_and_stop(profiler, jvm)

    def lasting_cost(self, profiler: str, seconds: float) -> Share:
        """What stays once it has left. Neither JVM may have had a profiler yet."""
        phases = [_log_ratio(self._rounds(self._jvms, seconds / 4))]
        for jvm, share in zip(self._jvms, (2, 4)):
            self._start_and_stop(profiler, jvm)
            phases.append(_log_ratio(self._rounds(self._jvms, seconds / share)))
        neither, one, both = phases
        return Share(math.expm1(one.value - (neither.value + both.value) / 2),
                     math.hypot(one.error, neither.error / 2, both.error / 2))

    def cost(self, profiler: str, seconds: float) -> Cost:
        """Two JVMs differ by more than a profiler costs, so each has it for half of the time."""
        halves, own_ns, busy_ns, samples = [], 0, 0, 0.0
        for traced, plain in self._jvms, self._jvms[::-1]:
            with self._profiled(profiler, traced) as profile:
                own_ns -= profile.process_ns() + profile.agent_ns()
                busy_ns -= usage.cpu_ns(traced.pid)
                halves.append(self._rounds([traced, plain], seconds / 2))
                own_ns += profile.process_ns() + profile.agent_ns()
                busy_ns += usage.cpu_ns(traced.pid)
            samples += profile.samples
        ratios = [_log_ratio(half) for half in halves]
        threads = Share(math.expm1(mean(each.value for each in ratios)),
                        math.hypot(*(each.error for each in ratios)) / 2)
        unit_ns = median(plain_ns for half in halves for _, plain_ns in half) / 2 / self._units
        return Cost(unit_ns, threads, own_ns / busy_ns, samples / busy_ns * 1e9)
