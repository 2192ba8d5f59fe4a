"""One workload in a JVM for each profiler. They take short turns, so the machine's changes of speed reach all alike."""

import contextlib
import math
from dataclasses import dataclass

from testbed.jdks import Jdk

from .cases import Case
from .contender import Contender
from .measures import Figures, Turns, measure
from .profilers import Profile


@dataclass(frozen=True)
class Settings:
    profilers: list[str]
    collector: str
    intervals: list[str]
    scale: float


def start_contenders(jvms: contextlib.ExitStack, profilers: list[str], case: Case, jdk: Jdk,
                     collector: str) -> list[Contender]:
    contenders = [jvms.enter_context(Contender(profiler, case.workload, jdk, collector)) for profiler in profilers]
    for contender in contenders:
        contender.jvm.expect("^ready$")
    return contenders


def rotate_turns(contenders: list[Contender], count: int, units: int) -> Turns:
    turns: Turns = {contender.profiler: [] for contender in contenders}
    for index in range(count):
        first = index % len(contenders)
        for contender in contenders[first:] + contenders[:first]:
            turns[contender.profiler].append(contender.turn(units))
    return turns


def contest(case: Case, jdk: Jdk, settings: Settings) -> dict[str, Figures]:
    """The figures at each interval."""
    def take_turns(count: float) -> Turns:
        return rotate_turns(contenders, math.ceil(count * settings.scale), case.units_per_turn)

    def take_profiled_turns(count: int, interval: str) -> tuple[Turns, dict[str, Profile]]:
        with contextlib.ExitStack() as profilers:
            profiles = {each.profiler: profilers.enter_context(each.profiled(interval)) for each in contenders}
            turns = take_turns(count)
        return turns, profiles

    figures = {}
    with contextlib.ExitStack() as jvms:
        contenders = start_contenders(jvms, settings.profilers, case, jdk, settings.collector)
        # JFR's first start makes the JVM compile much of its code again.
        take_profiled_turns(1, settings.intervals[0])
        take_turns(case.warm_up_turns)
        before = take_turns(case.turns / 2)
        for interval in settings.intervals:
            turns, profiles = take_profiled_turns(case.turns, interval)
            after = take_turns(case.turns / 2)
            figures[interval] = measure({name: before[name] + after[name] for name in after}, turns, profiles)
            before = after
            # JFR has no interval to set.
            contenders = [contender for contender in contenders if contender.profiler != "jfr"]
    return figures
