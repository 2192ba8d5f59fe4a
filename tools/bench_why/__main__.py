import argparse
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from testbed import jdks

from .rounds import Round, full_heap

_GIB = 1 << 30


@dataclass(frozen=True)
class Measure:
    name: str
    of: Callable[[Round], float]
    decimals: int = 0
    at_most: float | None = None


MEASURES = (
    Measure("longest gap while idle, ms", lambda it: it.idle_gap_ms),
    Measure("pause of `why --tree`, ms", lambda it: it.search_gap_ms),
    Measure("its own figure, ms", lambda it: it.search.own_pause_ms),
    Measure("its estimate, ms", lambda it: it.search.estimated_pause_ms),
    Measure("pause of `GC.class_histogram -all`, ms", lambda it: it.histogram_gap_ms),
    Measure("pause of `GC.heap_dump -all`, ms", lambda it: it.dump_gap_ms),
    Measure("pause over the histogram's", lambda it: it.search_gap_ms / it.histogram_gap_ms, 3, at_most=0.5),
    Measure("pause over the dump's", lambda it: it.search_gap_ms / it.dump_gap_ms, 3, at_most=0.1),
    Measure("whole command, s a GiB", lambda it: it.search.elapsed_s / it.search.heap_bytes * _GIB, 2, at_most=10),
    Measure("peak resident memory over the heap in use",
            lambda it: it.search.peak_resident_bytes / it.search.heap_bytes, 2, at_most=2.5),
)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/benchmark-why", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Measures `heapsnoop why --tree`, and jcmd's histogram and heap dump, on one heap of small "
                    "objects. Each pause is the longest gap between the beats of a thread in the JVM. "
                    "The status is 1 if a median misses its target.",
        epilog="A quick look: tools/benchmark-why --gib 0.25 --rounds 1")
    parser.add_argument("--gib", nargs="+", type=float, default=[2, 8], help="sizes of the heap in use")
    parser.add_argument("--jdks", nargs="+", type=int, choices=jdks.MAIN, default=[21], help="versions")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each tool on each heap")
    parser.add_argument("--dump-dir", type=Path, default=Path(tempfile.gettempdir()),
                        help="takes the heap dump, which is larger than the heap")
    parser.add_argument("--copy-dir", help="is passed on to heapsnoop")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or min(arguments.gib) <= 0:
        parser.error("--rounds and --gib must be above 0")
    return arguments


def _print_table(version: int, rounds: list[Round]) -> bool:
    """Returns whether all targets are met."""
    search = rounds[0].search
    print(f"\n### {search.heap_bytes / _GIB:.2f} GiB in {search.objects / 1e6:.1f} million objects, JDK {version}\n\n"
          "| Measure | Median | Least | Most | Target |\n|---|---|---|---|---|")
    are_met = True
    for measure in MEASURES:
        values = [measure.of(it) for it in rounds]
        cells = [f"{value:,.{measure.decimals}f}" for value in (median(values), min(values), max(values))]
        verdict = ""
        if measure.at_most is not None:
            is_met = median(values) <= measure.at_most
            verdict = f"{measure.at_most:g}: {'met' if is_met else 'MISSED'}"
            are_met &= is_met
        print(f"| {measure.name} | {' | '.join(cells)} | {verdict} |", flush=True)
    return are_met


def main() -> int:
    arguments = _parse_arguments()
    options = ["--copy-dir", arguments.copy_dir] if arguments.copy_dir else []
    are_met = True
    for gib in arguments.gib:
        for version in arguments.jdks:
            with (tempfile.TemporaryDirectory(dir=arguments.dump_dir) as directory,
                  full_heap(jdks.require(version), round(gib * 1024), Path(directory).resolve()) as heap):
                are_met &= _print_table(version, [heap.run_round(options) for _ in range(arguments.rounds)])
    print("\nAll targets are met." if are_met else "\nA target is missed.")
    return 0 if are_met else 1


try:
    sys.exit(main())
except (LookupError, OSError, RuntimeError) as error:
    sys.exit(f"tools/benchmark-why: {error}")
