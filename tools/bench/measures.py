"""From turns to figures. docs/benchmark.md has the method."""

from collections import defaultdict
from collections.abc import Callable
from statistics import median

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


def _growth(of: Callable[[Turn], float], profiler: str, unprofiled: Turns, turns: Turns) -> list[float]:
    """Each turn against that of the JVM with no profiler, over the same ratio while no profiler runs."""
    def ratios(phase: Turns) -> list[float]:
        return [of(own) / of(control) for own, control in zip(phase[profiler], phase["none"])]

    before = median(ratios(unprofiled))
    return [ratio / before for ratio in ratios(turns)]


def measure(unprofiled: Turns, turns: Turns, profiles: dict[str, Profile]) -> Figures:
    figures: Figures = defaultdict(dict)
    profilers = [profiler for profiler in turns if profiler != "none"]
    for name, of in _OF_EVENTS.items():
        for profiler in profilers:
            figures[name][profiler] = [of(turn) for turn in turns[profiler] if turn.lap.events]
    for profiler in profilers:
        if "none" in turns:
            cpu = _growth(lambda turn: turn.jvm_cpu_ns + turn.profiler_cpu_ns, profiler, unprofiled, turns)
            figures["all added CPU, %"][profiler] = [100 * (ratio - 1) for ratio in cpu]
            elapsed = _growth(lambda turn: turn.work.elapsed_ns, profiler, unprofiled, turns)
            figures["throughput lost, %"][profiler] = [100 * (1 - 1 / ratio) for ratio in elapsed]
        for name, of in _OF_OTHER_WORK.items():
            figures[name][profiler] = [of(turn) for turn in turns[profiler] if profiles[profiler].ended_ns]
        for name, value in profiles[profiler].facts.items():
            figures[name][profiler] = [value]
    figures["allocation, GiB/s"] = {profiler: [turn.work.allocated_bytes / _GIB / (turn.work.elapsed_ns / 1e9)
                                               for turn in its_turns] for profiler, its_turns in turns.items()}
    return figures
