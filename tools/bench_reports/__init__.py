"""The speed and memory of the commands that read recordings. docs/benchmark.md has the figures."""

import os
import tempfile
from pathlib import Path

from testbed.workloads import JAVAC, Workload

from . import converter, synthetic


def run(rounds: int, scale: float, workload: Workload = JAVAC) -> None:
    """Prints Markdown tables. `scale` multiplies the length of every recording."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        os.chown(directory, int(os.environ.get("SUDO_UID", -1)), -1)  # heapsnoop writes as the user who ran sudo
        print(f"\n### Reports, by the number of samples\n\n{synthetic.growth(directory, rounds, scale)}", flush=True)
        print(f"\n### Reports on unusual recordings\n\n{synthetic.extremes(directory, rounds, scale)}", flush=True)
        print(f"\n### HTML for a run of {workload.main}\n\n{converter.race(directory, rounds, scale, workload)}",
              flush=True)
