from collections.abc import Callable
from dataclasses import dataclass

from testbed.programs import JVM_NS_PER_EVENT

from .run import Run

_GIB = 1 << 30


@dataclass(frozen=True)
class Measure:
    name: str
    of: Callable[[Run], float | None]  # None where it does not apply
    baseline: str | None  # the profiler that the ratio divides by


def _thread_cost_ms_per_gib(run: Run) -> float | None:
    cost_ns = run.callback_ns + JVM_NS_PER_EVENT * run.events
    return cost_ns / 1e6 / (run.allocated_bytes / _GIB) if run.events else None


MEASURES = [
    Measure("cost on allocating threads, ms/GiB", _thread_cost_ms_per_gib, "async-profiler"),
    Measure("callback, µs/event", lambda run: run.callback_ns / 1e3 / run.events if run.events else None,
            "async-profiler"),
    Measure("events/GiB", lambda run: run.events / (run.allocated_bytes / _GIB) or None, "async-profiler"),
    Measure("elapsed, s", lambda run: run.elapsed_ns / 1e9, "none"),
    Measure("CPU of JVM and profiler, s", lambda run: run.cpu_s, "none"),
    Measure("samples dropped or incomplete", lambda run: run.dropped_samples, None),
]
