"""What a command costs, and tables of that."""

import os
import resource
import shlex
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

Command = Sequence[object]


@dataclass(frozen=True)
class Cost:
    elapsed_s: float
    cpu_s: float
    peak_mb: float

    def cells(self) -> list[str]:
        # Linux starts a child's peak at its parent's.
        is_hidden = self.peak_mb <= _peak_mb(resource.getrusage(resource.RUSAGE_SELF))
        return [f"{self.elapsed_s:.3g}", f"{self.cpu_s:.3g}", f"{'at most ' * is_hidden}{self.peak_mb:.0f}"]


HEADINGS = ["Elapsed, s", "CPU, s", "Peak RSS, MB"]


def _peak_mb(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss * 1024 / 1e6


def execute(command: Command, directory: Path, stdin: str = "") -> Cost:
    """Discards the output, and raises RuntimeError if the command fails."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as errors:
        start_s = time.monotonic()
        with subprocess.Popen(words, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=errors,
                              text=True) as child:
            assert child.stdin
            child.stdin.write(stdin)
            child.stdin.close()
            _, status, usage = os.wait4(child.pid, 0)
            elapsed_s = time.monotonic() - start_s
            child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            raise RuntimeError(f"{shlex.join(words)} ended with status {child.returncode}:\n{errors.read()}")
    return Cost(elapsed_s, usage.ru_utime + usage.ru_stime, _peak_mb(usage))


def measure(commands: Sequence[Command], directory: Path, rounds: int) -> list[Cost]:
    """Each command's median times and highest peak, over interleaved runs."""
    all_rounds = [[execute(command, directory) for command in commands] for _ in range(rounds)]
    return [Cost(median(run.elapsed_s for run in runs), median(run.cpu_s for run in runs),
                 max(run.peak_mb for run in runs)) for runs in zip(*all_rounds)]


def markdown(headings: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in [headings, *rows]]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])
