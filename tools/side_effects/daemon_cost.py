"""Everything that the daemon spends on one busy JVM, as a share of a core."""

import re
import time
from pathlib import Path

from testbed import daemon, usage
from testbed.helper import Helper
from testbed.jdks import Jdk
from testbed.process import Process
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
