"""heapsnoop's page beside the flame graph of async-profiler's converter, each from its own recording of one program."""

import json
import math
import subprocess
from pathlib import Path

from testbed import jdks
from testbed.artifacts import JFR_CONVERTER, async_profiler_library
from testbed.cache import HEAPSNOOP
from testbed.workloads import Workload

from .costs import HEADINGS, Command, execute, markdown, measure

# The sampling interval, and units of work.
_RUNS = [("512k", 2), ("16k", 12)]


def _record_both(directory: Path, jdk: jdks.Jdk, workload: Workload, interval: str, units: int) -> None:
    """In two JVMs, since only one agent at a time may sample."""
    program = ["-XX:+UseG1GC", "-Xms1g", "-Xmx1g", *workload.command(jdk)]
    library = async_profiler_library()
    ours: Command = [HEAPSNOOP, "record", "-i", interval, "-o", "run.hsnp", "--force", "--", jdk.java]
    theirs: Command = [jdk.java, f"-agentpath:{library}=start,alloc={interval},live,file=run.jfr"]
    for launcher in (ours, theirs):
        execute([*launcher, *program], directory, f"run {units}\n")


def _samples(directory: Path, convert: Command) -> tuple[int, int]:
    report = subprocess.check_output([HEAPSNOOP, "report", directory / "run.hsnp", "--format", "json", "--top", "1"])
    execute([*convert, "run.jfr", "run.collapsed"], directory)
    with open(directory / "run.collapsed", "rb") as lines:
        theirs = sum(int(line.rpartition(b" ")[2]) for line in lines)
    return json.loads(report)["allocation"]["sampled"]["samples"], theirs


def race(directory: Path, rounds: int, scale: float, workload: Workload) -> str:
    jdk = jdks.require(jdks.DEFAULT)
    convert = [jdk.java, "-jar", JFR_CONVERTER.fetch(), "--alloc"]
    rows = []
    for interval, units in _RUNS:
        _record_both(directory, jdk, workload, interval, math.ceil(units * scale))
        costs = measure([[HEAPSNOOP, "report", "run.hsnp", "-o", "ours.html", "--force"],
                         [*convert, "--total", "run.jfr", "theirs.html"]], directory, rounds)
        for name, file, samples, cost in zip(["heapsnoop", "jfr-converter"], ["run.hsnp", "run.jfr"],
                                             _samples(directory, convert), costs):
            rows.append([interval, name, f"{samples:,}", f"{(directory / file).stat().st_size / samples:.1f}",
                         *cost.cells(), f"{cost.elapsed_s / costs[0].elapsed_s:.1f}"])
    return markdown(["Interval", "Tool", "Samples", "Bytes a sample", *HEADINGS, "Times heapsnoop's"], rows)
