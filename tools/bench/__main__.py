"""The benchmark. Workloads, profilers and measures are each a table: in cases.py, profilers.py and measures.py."""
import argparse
import os
import platform
import re
import sys
from pathlib import Path

import bench_reports
from testbed import jdks

from .cases import CASES
from .contest import Settings, contest
from .headline import headline
from .profilers import PROFILERS
from .start import first_sample
from .table import table
from .throughput import throughput

_PARTS = ["headline", "throughput", "profilers", "start", "reports"]
_STARTS_PER_ROUND = 5


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/benchmark", description="Measures heapsnoop beside async-profiler and JFR, in interleaved turns.",
        epilog="A quick look: tools/benchmark --parts headline --jdks 21 --workloads h2",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS, help="what to measure")
    parser.add_argument("--jdks", nargs="+", type=int, choices=jdks.MAIN, default=[17, 21, 25], help="versions")
    parser.add_argument("--workloads", nargs="+", choices=CASES, default=list(CASES), metavar="NAME",
                        help="loops are FRAMESxTHREADS")
    parser.add_argument("--profilers", nargs="+", choices=PROFILERS, help="what to compare",
                        default=["heapsnoop", "async-profiler", "jfr"])
    parser.add_argument("--intervals", nargs="+", default=["512k", "16k"], help="of heapsnoop and async-profiler")
    parser.add_argument("--rounds", type=int, default=1, help="sets of fresh JVMs")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of turns")
    parser.add_argument("--collector", default="g1", help="g1, parallel, serial, z, generational-z or shenandoah")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.scale <= 0:
        parser.error("--rounds and --scale must be above 0")
    if "throughput" in arguments.parts and "jfr" in arguments.profilers and min(arguments.jdks) < 17:
        parser.error("JFR samples allocations only from JDK 17 on; leave jfr out of --profilers")
    for version in arguments.jdks:
        if not jdks.require(version).has(arguments.collector):
            parser.error(f"JDK {version} has no collector {arguments.collector}")
    return arguments


def _machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{len(os.sched_getaffinity(0))} CPUs of {model[1] if model else platform.machine()}, " \
           f"Linux {platform.release()}"


def _show(title: str, text: str) -> None:
    print(f"\n### {title}\n\n{text}", flush=True)


def main() -> None:
    arguments = _parse_arguments()
    settings = Settings(list(dict.fromkeys(arguments.profilers)), arguments.collector, arguments.intervals,
                        arguments.scale)
    print(f"{_machine()}; collector {settings.collector}, rounds {arguments.rounds}, scale {settings.scale:g}",
          flush=True)
    for jdk in map(jdks.require, arguments.jdks):
        workloads = [name for name in arguments.workloads if jdk.version >= CASES[name].first_jdk]
        for name in workloads if "headline" in arguments.parts else []:
            if CASES[name].is_real:
                recordings = [headline(CASES[name], jdk, settings) for _ in range(arguments.rounds)]
                _show(f"{name}, JDK {jdk.version}, a whole recording", table(recordings, settings.profilers))
        for name in workloads if "throughput" in arguments.parts else []:
            pairs = [throughput(CASES[name], jdk, settings) for _ in range(arguments.rounds)]
            _show(f"{name}, JDK {jdk.version}, throughput", table(pairs, settings.profilers))
        for name in workloads if "profilers" in arguments.parts else []:
            rounds = [contest(CASES[name], jdk, settings) for _ in range(arguments.rounds)]
            for interval in settings.intervals:
                _show(f"{name}, JDK {jdk.version}, {interval}",
                      table([figures[interval] for figures in rounds], settings.profilers))
        if "start" in arguments.parts:
            starts = [first_sample(jdk) for _ in range(arguments.rounds * _STARTS_PER_ROUND)]
            _show(f"start, JDK {jdk.version}", table(starts, ["heapsnoop"]))
    if "reports" in arguments.parts:
        bench_reports.run(arguments.rounds, arguments.scale)


try:
    main()
except (LookupError, OSError, RuntimeError) as error:
    sys.exit(f"tools/benchmark: {error}")
