"""Everything that the daemon spends on a busy JVM and on idle ones, as a share of a core."""

import contextlib
import re
import time
from collections.abc import Callable
from pathlib import Path

from testbed import daemon, programs, usage
from testbed.helper import Helper
from testbed.jdks import Jdk
from testbed.process import Process, wait_until
from testbed.stopwatch import Stopwatch
from testbed.workloads import Workload, work


def measure(workload: Workload, jdk: Jdk, seconds: float, directory: Path) -> dict[str, float]:
    stopwatch = Stopwatch(directory)
    command = [jdk.java, stopwatch.flag(), daemon.mark(directory), "-XX:+UseG1GC", "-Xms1g", "-Xmx1g",
               *workload.command(jdk)]
    with Process(command, directory / "jvm", cwd=directory) as jvm, daemon.running(directory) as tracer:
        jvm.expect("^ready$")
        while not re.search(r"^tracing process", tracer.stderr, re.MULTILINE):
            work(jvm, 1)
        started_ns, daemon_before_ns, allocated_bytes = time.monotonic_ns(), usage.cpu_ns(tracer.pid), 0
        units, jvm_before_ns = 1, usage.cpu_ns(jvm.pid)
        while (elapsed_ns := time.monotonic_ns() - started_ns) < seconds * 1e9:
            done = work(jvm, units)
            allocated_bytes += done.allocated_bytes
            units = max(1, int(units * 1e9 / done.elapsed_ns))
        jvm_ns = usage.cpu_ns(jvm.pid) - jvm_before_ns
        parts_ns = {"the daemon's process": usage.cpu_ns(tracer.pid) - daemon_before_ns,
                    "the helper's thread": usage.threads_cpu_ns(jvm.pid, "heapsnoop$"),
                    "inside pauses": Helper(jvm.pid).state()["gc_callback_ns"],
                    "allocating threads": stopwatch.lap().cost_ns}
    parts_ns["in all"] = sum(parts_ns.values())
    return {"allocation, MB/s": allocated_bytes / elapsed_ns * 1e3,
            "the JVM, thousandths of a core": jvm_ns / elapsed_ns * 1e3,
            **{f"{name}, thousandths of a core": ns / elapsed_ns * 1e3 for name, ns in parts_ns.items()}}


def idle(jdk: Jdk, seconds: float, directory: Path) -> dict[str, float]:
    count = 5

    def millionths(cpu_ns: Callable[[], int]) -> float:
        time.sleep(2)  # for what follows a start or an attach
        before_ns = cpu_ns()
        time.sleep(seconds)
        return (cpu_ns() - before_ns) / seconds / 1e3

    command = [jdk.java, daemon.mark(directory), "-Xmx32m", "-cp", programs.classpath(jdk), "Idle"]
    with daemon.running(directory, "min_age = 0") as tracer, contextlib.ExitStack() as cleanup:
        alone = millionths(lambda: usage.cpu_ns(tracer.pid))
        jvms = [cleanup.enter_context(Process(command, directory / f"jvm-{number}", cwd=directory))
                for number in range(count)]
        wait_until(lambda: tracer.stderr.count("\ntracing process") == count, "all JVMs to be traced")
        traced = millionths(lambda: usage.cpu_ns(tracer.pid) +
                            sum(usage.threads_cpu_ns(jvm.pid, "heapsnoop$") for jvm in jvms))
    return {"the daemon with no JVM, millionths of a core": alone,
            "each idle JVM, with its helper's thread, millionths of a core": (traced - alone) / count}
