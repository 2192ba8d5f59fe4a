import argparse
import math
import sys
import tempfile
from pathlib import Path
from statistics import median

from testbed import jdks

from .experiments import EXPERIMENTS, Experiment, Figures, Setting


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/benchmark-side-effects", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Measures the pauses of an attach with 50,000 classes, the helper's memory with a full table, "
                    "its work in a pause with 32,000 watched objects, the pauses and cycles of generational ZGC, "
                    "heapsnoop's memory over 100,000 unloaded classes, the cost to a million virtual threads, "
                    "all that the daemon spends on a busy JVM and an idle one, the size of its files and pushes, "
                    "how soon it shows a small leak, and its memory with 50 JVMs whose tables are full.",
        epilog="A quick look: tools/benchmark-side-effects --jdks 21 --rounds 1 --scale 0.05")
    parser.add_argument("--jdks", nargs="+", type=int, choices=jdks.MAIN, default=[21, 25], help="versions")
    parser.add_argument("--experiments", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS), help="what to run")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each experiment")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the counts and durations")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.scale <= 0:
        parser.error("--rounds and --scale must be above 0")
    return arguments


def _run(experiment: Experiment, version: int, scale: float) -> Figures:
    with tempfile.TemporaryDirectory() as directory:
        return experiment.run(Setting(jdks.require(version), scale, Path(directory)))


def main() -> None:
    arguments = _parse_arguments()
    print(f"Rounds {arguments.rounds}, scale {arguments.scale:g}", flush=True)
    for name in arguments.experiments:
        for version in arguments.jdks:
            if version < EXPERIMENTS[name].since:
                continue
            runs = [_run(EXPERIMENTS[name], version, arguments.scale) for _ in range(arguments.rounds)]
            print(f"\n### {name}, JDK {version}\n\n| Measure | Median | Least | Most |\n|---|---|---|---|")
            for measure in dict.fromkeys(measure for run in runs for measure in run):
                values = [run.get(measure, math.inf) for run in runs]  # a time that never came
                cells = (f"{value:,.1f}" for value in (median(values), min(values), max(values)))
                print(f"| {measure} | {' | '.join(cells)} |", flush=True)


try:
    main()
except (LookupError, OSError, RuntimeError) as error:
    sys.exit(f"tools/benchmark-side-effects: {error}")
