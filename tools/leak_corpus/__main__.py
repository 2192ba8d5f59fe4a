import argparse
import itertools
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from testbed import corpus, jdks
from testbed.cache import PROJECT

from .runs import SECONDS, Run

_PARTS = ("tuning", "held_out")
_MODES = {"gc": True, "no-gc": False}


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/leak-corpus",
        description=f"Records each program of tests/corpus for {SECONDS} s, and counts the verdicts of `check 'no "
                    "leaks'`. Fails if a healthy program is called a leak, or a leaking one passes. Recordings are "
                    "kept, and only those that are missing are made.")
    parser.add_argument("--programs", nargs="+", choices=corpus.PROGRAMS, default=list(corpus.PROGRAMS), metavar="NAME")
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument("--jdk", type=int, default=21, help="17 or later; %(default)s by default")
    parser.add_argument("--collectors", nargs="+", default=["g1", "parallel", "z", "generational-z", "shenandoah"],
                        metavar="NAME", help="as in tools/testbed/jdks.py; %(default)s by default")
    parser.add_argument("--modes", nargs="+", choices=_MODES, default=list(_MODES))
    parser.add_argument("--jobs", type=int, default=16, help="JVMs at once, each with up to 400 MB; %(default)s")
    parser.add_argument("--recordings", type=Path, default=PROJECT / "build" / "leak-corpus", metavar="DIRECTORY")
    parser.add_argument("--undecided", action="store_true", help="show why runs are undecided, on stderr")
    arguments = parser.parse_args()
    if unknown := set(arguments.collectors) - set(known := jdks.collectors(arguments.jdk)):
        parser.error(f"JDK {arguments.jdk} has no {', '.join(unknown)}; give --collectors of {', '.join(known)}")
    return arguments


def _cell(results: list[str], right: str) -> str:
    counted = Counter(results)
    notes = [f"{counted[result]} {result}" for result in ("stopped", "leak", "no leak")
             if counted[result] and result != right]
    return f"{counted[right]} of {len(results)}" + (f" ({', '.join(notes)})" if notes else "")


def _print_table(results: dict[Run, str], parts: list[str]) -> None:
    """Each cell counts the right verdicts. The others are undecided, unless it says otherwise."""
    columns = [(part, leaks) for part in parts for leaks in (False, True)]
    headings = [f"{part.replace('_', ' ').capitalize()}, {'leaking' if leaks else 'healthy'}"
                for part, leaks in columns]
    print(f"| `--gc` | Collector | {' | '.join(headings)} |\n{'|---' * (2 + len(columns))}|")
    for (forces_gc, collector), group in itertools.groupby(results, lambda run: (run.forces_gc, run.collector)):
        runs = list(group)
        cells = [_cell([results[run] for run in runs if (run.program.part, run.program.leaks) == (part, leaks)],
                       "leak" if leaks else "no leak") for part, leaks in columns]
        print(f"| {'yes' if forces_gc else 'no'} | {collector} | {' | '.join(cells)} |")


def main() -> None:
    arguments = _parse_arguments()
    try:
        jdk = jdks.require(arguments.jdk)
    except LookupError as missing:
        sys.exit(f"tools/leak-corpus: {missing}")
    arguments.recordings.mkdir(parents=True, exist_ok=True)
    runs = [Run(corpus.PROGRAMS[name], jdk, collector, _MODES[mode], arguments.recordings.resolve())
            for mode, collector, name in itertools.product(arguments.modes, arguments.collectors, arguments.programs)
            if corpus.PROGRAMS[name].part in arguments.parts]
    if unrecorded := [run for run in runs if not run.recording.exists()]:
        corpus.classpath()
        with ThreadPoolExecutor(arguments.jobs) as pool:
            for recorded in [pool.submit(run.record) for run in unrecorded]:
                recorded.result()

    results, wrong = {}, 0
    for run in runs:
        results[run], output = run.judge()
        is_wrong = results[run] == ("no leak" if run.program.leaks else "leak")
        wrong += is_wrong
        if is_wrong or (arguments.undecided and results[run] in ("undecided", "stopped")):
            print(f"{'WRONG ' if is_wrong else ''}{run}\n{output}", file=sys.stderr)
    _print_table(results, arguments.parts)
    if wrong:
        sys.exit(f"{wrong} of {len(runs)} verdicts are wrong")


main()
