"""The CPU time that a whole recording takes at default settings. Each part is counted, which leaves out noise."""

import contextlib
import math
from collections import defaultdict

from testbed import usage
from testbed.jdks import Jdk

from .cases import Case
from .contender import Contender, Turn
from .contest import Settings, rotate_turns, start_contenders
from .measures import Figures
from .profilers import Profile

_EARLY_S, _WHOLE_S = 5, 30


def _parts_ms(contender: Contender, profile: Profile, turns: list[Turn]) -> dict[str, float]:
    """So far. A profiler is loaded on the JVM's attach thread, and async-profiler writes its profile there."""
    attach_ns = usage.threads_cpu_ns(contender.jvm.pid, "Attach Listener")
    return {"allocating threads": sum(turn.lap.cost_ns for turn in turns) / 1e6,
            "other threads of the JVM, and pauses": (attach_ns + profile.agent_ns()) / 1e6,
            "its own process": profile.process_ns() / 1e6}


def headline(case: Case, jdk: Jdk, settings: Settings) -> Figures:
    """The JVMs do the same work, which takes the first of them 30 s."""
    figures: Figures = defaultdict(dict)
    turns: dict[str, list[Turn]] = {name: [] for name in settings.countable}
    if not turns:
        return figures

    def work_until(seconds: float) -> None:
        while sum(turn.work.elapsed_ns for turn in turns[contenders[0].profiler]) < seconds * settings.scale * 1e9:
            for contender in contenders:
                turns[contender.profiler].append(contender.turn(case.units_per_turn))

    with contextlib.ExitStack() as jvms:
        contenders = start_contenders(jvms, list(turns), case, jdk, settings.collector)
        rotate_turns(contenders, math.ceil(case.warm_up_turns * settings.scale), case.units_per_turn)
        with contextlib.ExitStack() as profilers:
            profiled = [(each, profilers.enter_context(each.profiled("512k"))) for each in contenders]
            work_until(_EARLY_S)
            for each, profile in profiled:
                early_ms = sum(_parts_ms(each, profile, turns[each.profiler]).values())
                figures[f"all counted CPU in the first {_EARLY_S * settings.scale:g} s, ms"][each.profiler] = [early_ms]
            work_until(_WHOLE_S)
        for each, profile in profiled:
            its_turns = turns[each.profiler]
            parts_ms = _parts_ms(each, profile, its_turns)
            threads_ms = sum(turn.work.threads_cpu_ns for turn in its_turns) / 1e6
            for name, value in {
                f"all counted CPU in {_WHOLE_S * settings.scale:g} s, ms": sum(parts_ms.values()),
                **{f"of that, {part}": ms for part, ms in parts_ms.items()},
                "cost on allocating threads, % of their time": 100 * parts_ms["allocating threads"] / threads_ms,
                "allocated, GiB": sum(turn.work.allocated_bytes for turn in its_turns) / (1 << 30),
            }.items():
                figures[name][each.profiler] = [value]
    return figures
