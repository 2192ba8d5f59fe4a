"""From turns to figures. docs/benchmark.md has the method."""

from collections import defaultdict
from collections.abc import Callable

from .contender import Turn
from .profilers import Profile

# The values of each measure, for each profiler.
Figures = dict[str, dict[str, list[float]]]
Turns = dict[str, list[Turn]]

_GIB = 1 << 30


def _ms_per_gib(ns: int, turn: Turn) -> float:
    return ns / 1e6 / (turn.work.allocated_bytes / _GIB)


_OF_EVENTS: dict[str, Callable[[Turn], float]] = {
    "cost on allocating threads, ms/GiB": lambda turn: _ms_per_gib(turn.lap.cost_ns, turn),
    "the same, % of their time": lambda turn: 100 * turn.lap.cost_ns / turn.work.threads_cpu_ns,
    "callback, µs/event": lambda turn: turn.lap.callback_ns / 1e3 / turn.lap.events,
    "events/GiB": lambda turn: turn.lap.events / (turn.work.allocated_bytes / _GIB),
}
_OF_OTHER_WORK: dict[str, Callable[[Turn], float]] = {
    "its thread and its work in pauses, ms/GiB": lambda turn: _ms_per_gib(turn.agent_ns, turn),
    "its own process, ms/GiB": lambda turn: _ms_per_gib(turn.profiler_cpu_ns, turn),
}


def measure(turns: Turns, profiles: dict[str, Profile]) -> Figures:
    figures: Figures = defaultdict(dict)
    for name, of in _OF_EVENTS.items():
        for profiler in turns:
            figures[name][profiler] = [of(turn) for turn in turns[profiler] if turn.lap.events]
    for profiler in turns:
        for name, of in _OF_OTHER_WORK.items():
            figures[name][profiler] = [of(turn) for turn in turns[profiler] if profiles[profiler].ended_ns]
        for name, value in profiles[profiler].facts.items():
            figures[name][profiler] = [value]
    figures["allocation, GiB/s"] = {profiler: [turn.work.allocated_bytes / _GIB / (turn.work.elapsed_ns / 1e9)
                                               for turn in its_turns] for profiler, its_turns in turns.items()}
    return figures
