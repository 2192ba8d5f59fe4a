"""One JVM under one profiler."""

import math
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from testbed import jdks, programs
from testbed.process import Process
from testbed.workloads import work

from .cases import Case
from .profilers import PROFILERS, Target


@dataclass(frozen=True)
class Settings:
    collector: str
    interval: str
    scale: float


@dataclass(frozen=True)
class Run:
    allocated_bytes: int
    elapsed_ns: int
    cpu_s: float  # of the JVM and the profiler's own processes
    events: int  # calls of the profiler's SampledObjectAlloc callback
    callback_ns: int
    dropped_samples: int | None


def _cpu_s(pids: list[int]) -> float:
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")


def run(case: Case, jdk: jdks.Jdk, profiler: str, settings: Settings) -> Run:
    command = [
        jdk.java,
        # The stopwatch wraps the callbacks that are set after it has loaded.
        f"-agentpath:{programs.native_library(programs.STOPWATCH)}",
        *jdks.collectors(jdk.version)[settings.collector],
        *case.flags,
        "-cp",
        ":".join([programs.classpath(jdk), *case.workload.jars()]),
        *case.workload.words(),
    ]
    with tempfile.TemporaryDirectory() as directory, Process(command, Path(directory, "jvm"), cwd=directory) as jvm:
        jvm.expect("^ready$")
        work(jvm, math.ceil(case.warm_up_units * settings.scale))
        with PROFILERS[profiler](Target(jdk, jvm.pid, settings.interval, Path(directory))) as profile:
            pids = [jvm.pid, *profile.pids]
            cpu_before_s = _cpu_s(pids)
            done = work(jvm, math.ceil(case.units * settings.scale))
            cpu_s = _cpu_s(pids) - cpu_before_s
            jvm.finish()
        stopwatch = re.search(r"stopwatch events=(\d+) total_ns=(\d+)", jvm.stderr)
        if not stopwatch and profiler != "none":
            raise RuntimeError(f"the stopwatch saw no sample of {profiler}:\n{jvm.stderr}")
    events, callback_ns = map(int, stopwatch.groups()) if stopwatch else (0, 0)
    return Run(done.allocated_bytes, done.elapsed_ns, cpu_s, events, callback_ns, profile.dropped_samples)
