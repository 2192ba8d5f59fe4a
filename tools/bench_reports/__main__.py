import argparse
import sys

from . import run

parser = argparse.ArgumentParser(
    prog="tools/python-as-root bench_reports", description="Times report, compare and check. Run tools/build first.",
    formatter_class=argparse.ArgumentDefaultsHelpFormatter)
parser.add_argument("--rounds", type=int, default=3, help="runs of each command")
parser.add_argument("--scale", type=float, default=1.0, help="multiplies the length of every recording")
arguments = parser.parse_args()
if arguments.rounds < 1 or arguments.scale <= 0:
    parser.error("--rounds and --scale must be above 0")
try:
    run(arguments.rounds, arguments.scale)
except (LookupError, OSError, RuntimeError) as error:
    sys.exit(f"bench_reports: {error}")
