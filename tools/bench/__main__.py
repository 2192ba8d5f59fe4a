import argparse
import os
import platform
import re
import sys
from pathlib import Path

from testbed import jdks

from .cases import CASES, DEFAULT_CASES, Case
from .profilers import PROFILERS
from .run import Run, Settings, run
from .table import table


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/benchmark", description="Measures heapsnoop's cost beside async-profiler's, in interleaved runs.",
        epilog="A quick look: tools/benchmark --workloads h2 --rounds 1 --scale 0.5",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--jdks", nargs="+", type=int, choices=jdks.SUPPORTED, default=[21], help="versions")
    parser.add_argument("--workloads", nargs="+", choices=CASES, default=DEFAULT_CASES, metavar="NAME",
                        help=f"of {', '.join(CASES)}; loops are FRAMESxTHREADS")
    parser.add_argument("--profilers", nargs="+", choices=PROFILERS, default=list(PROFILERS), help="what to compare")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each profiler")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the length of warm-up and measurement")
    parser.add_argument("--interval", default="512k", help="both profilers' sampling interval")
    parser.add_argument("--collector", default="g1", help="g1, parallel, serial, z, generational-z or shenandoah")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.scale <= 0:
        parser.error("--rounds and --scale must be above 0")
    for version in arguments.jdks:
        if not jdks.require(version).has(arguments.collector):
            parser.error(f"JDK {version} has no collector {arguments.collector}")
    return arguments


def _machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{len(os.sched_getaffinity(0))} CPUs of {model[1] if model else platform.machine()}, " \
           f"Linux {platform.release()}"


def _compare(case: Case, jdk: jdks.Jdk, profilers: list[str], rounds: int, settings: Settings) -> dict[str, list[Run]]:
    runs: dict[str, list[Run]] = {profiler: [] for profiler in profilers}
    for index in range(rounds):
        first = index % len(profilers)  # so that drift in the machine's speed favours no one
        for profiler in profilers[first:] + profilers[:first]:
            print(f"round {index + 1} of {rounds}: {profiler}", file=sys.stderr)
            runs[profiler].append(run(case, jdk, profiler, settings))
    return runs


def main() -> None:
    arguments = _parse_arguments()
    settings = Settings(arguments.collector, arguments.interval, arguments.scale)
    print(f"{_machine()}; collector {settings.collector}, interval {settings.interval}, rounds {arguments.rounds}, "
          f"scale {settings.scale:g}", flush=True)
    for version in arguments.jdks:
        for name in arguments.workloads:
            runs = _compare(CASES[name], jdks.require(version), arguments.profilers, arguments.rounds, settings)
            print(f"\n### {name}, JDK {version}\n\n{table(runs)}", flush=True)


try:
    main()
except (LookupError, OSError, RuntimeError) as error:
    sys.exit(f"tools/benchmark: {error}")
