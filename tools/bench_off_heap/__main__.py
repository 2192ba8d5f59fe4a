import argparse
import sys
from statistics import mean, stdev

from testbed import jdks

from .costs import PAIRS_PER_UNIT, PROGRAMS, cost_of, malloc_loop, nativemem_unit_ns

_MOST_ADDED_NS, _MOST_OF_NATIVEMEM, _MOST_SHARE = 10, 0.1, 0.01


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/benchmark-off-heap", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Measures the CPU time that `heapsnoop record --off-heap` adds, its own process included: to a "
                    "malloc and its free, beside async-profiler's nativemem=512k, and to RocksDB and Netty. "
                    "The status is 1 if a pair, or the threads of a program, miss the target.",
        epilog="A quick look: tools/benchmark-off-heap --sizes 64 --programs --seconds 10")
    parser.add_argument("--jdk", type=int, choices=jdks.MAIN, default=21, help="version")
    parser.add_argument("--sizes", nargs="*", type=int, default=[64, 4096, 65536], help="of the blocks, in bytes")
    parser.add_argument("--programs", nargs="*", choices=PROGRAMS, default=list(PROGRAMS), help="what to run")
    parser.add_argument("--seconds", type=int, default=40, help="for each pair of JVMs, and half for each size")
    parser.add_argument("--pairs", type=int, default=8, help="of JVMs, for each program")
    arguments = parser.parse_args()
    if arguments.seconds < 6 or arguments.pairs < 2:
        parser.error("--seconds must be 6 or more, and --pairs 2 or more")
    return arguments


def main() -> int:
    arguments = _parse_arguments()
    jdk = jdks.require(arguments.jdk)
    are_met = True
    print("| Block | Alone, ns a pair | heapsnoop adds | nativemem adds | Ratio |\n|---|---|---|---|---|")
    for size in arguments.sizes:
        cost = cost_of(jdk, malloc_loop(size), arguments.seconds / 2)
        alone = cost.unit_ns / PAIRS_PER_UNIT
        theirs = nativemem_unit_ns(jdk, malloc_loop(size)) / PAIRS_PER_UNIT - alone
        ours = alone * (cost.threads.value + cost.own)
        print(f"| {size:,} B | {alone:.0f} | {ours:.1f} ±{alone * cost.threads.error:.1f} | {theirs:.0f} | "
              f"{ours / theirs:.3f} |", flush=True)
        are_met &= ours <= min(_MOST_ADDED_NS, _MOST_OF_NATIVEMEM * theirs)
    print("\n| Program | Added to its threads | In the worst pair | heapsnoop's own |\n|---|---|---|---|")
    for name in arguments.programs:
        # Pairs differ by more than the rounds of one pair suggest.
        costs = [cost_of(jdk, PROGRAMS[name], arguments.seconds) for _ in range(arguments.pairs)]
        shares = [cost.threads.value for cost in costs]
        print(f"| {name} | {mean(shares):.2%} ±{stdev(shares) / len(shares) ** 0.5:.2%} | {max(shares):.2%} | "
              f"{mean(cost.own for cost in costs):.2%} |", flush=True)
        are_met &= mean(shares) < _MOST_SHARE
    print("\nAll targets are met." if are_met else "\nA target is missed.")
    return 0 if are_met else 1


try:
    sys.exit(main())
except (LookupError, OSError, RuntimeError) as error:
    sys.exit(f"tools/benchmark-off-heap: {error}")
