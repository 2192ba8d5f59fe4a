"""Reads what tools/bench/stopwatch.cpp has timed in a JVM."""

import array
from dataclasses import dataclass
from pathlib import Path

from . import programs

# What the stopwatch does not see of a sample: the allocation's slow path and the posting of the event. The benchmark's
# empty agent costs real programs about this much.
_JVM_NS_PER_EVENT = 1000


@dataclass(frozen=True)
class Lap:
    events: int  # calls of the profiler's SampledObjectAlloc callback
    callback_ns: int

    @property
    def cost_ns(self) -> int:
        return self.callback_ns + _JVM_NS_PER_EVENT * self.events


class Stopwatch:
    def __init__(self, directory: Path) -> None:
        self._path = directory / "stopwatch"
        self._path.touch()

    def flag(self) -> str:
        return f"-agentpath:{programs.native_library(programs.STOPWATCH)}={self._path}"

    def lap(self) -> Lap:
        """Since the last call. The slowest 0.1% are mostly threads that lost the CPU, and count as the next slowest."""
        words = array.array("I")
        with open(self._path, "r+b") as file:
            words.fromfile(file, 1)
            words.fromfile(file, words.pop())
            file.seek(0)
            file.write(bytes(words.itemsize))
        durations_ns = sorted(words)
        kept = len(words) * 999 // 1000
        return Lap(len(words), sum(durations_ns[:kept]) + sum(durations_ns[kept:kept + 1]) * (len(words) - kept))
