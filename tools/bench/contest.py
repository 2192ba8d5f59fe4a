"""One workload in a JVM for each profiler. They take short turns, so the machine's changes of speed reach all alike."""

import contextlib
import math
from dataclasses import dataclass

from testbed.jdks import Jdk

from .cases import Case
from .contender import Contender, Turn
from .measures import Figures, measure
from .profilers import Profile


@dataclass(frozen=True)
class Settings:
    profilers: list[str]
    collector: str
    intervals: list[str]
    scale: float


def _take_turns(contenders: list[Contender], count: int, units: int) -> dict[str, list[Turn]]:
    turns: dict[str, list[Turn]] = {contender.profiler: [] for contender in contenders}
    for index in range(count):
        first = index % len(contenders)
        for contender in contenders[first:] + contenders[:first]:
            turns[contender.profiler].append(contender.turn(units))
    return turns


def contest(case: Case, jdk: Jdk, settings: Settings) -> dict[str, Figures]:
    """The figures at each interval."""
    def take_turns(count: int) -> dict[str, list[Turn]]:
        return _take_turns(contenders, math.ceil(count * settings.scale), case.units_per_turn)

    figures = {}
    with contextlib.ExitStack() as jvms:
        contenders = [jvms.enter_context(Contender(profiler, case.workload, jdk, settings.collector))
                      for profiler in settings.profilers]
        for contender in contenders:
            contender.jvm.expect("^ready$")
        take_turns(case.warm_up_turns)
        unprofiled = take_turns(case.turns)
        for interval in settings.intervals:
            with contextlib.ExitStack() as profilers:
                profiles: dict[str, Profile] = {each.profiler: profilers.enter_context(each.profiled(interval))
                                                for each in contenders}
                take_turns(1)
                turns = take_turns(case.turns)
            figures[interval] = measure(unprofiled, turns, profiles)
            # JFR has no interval to set.
            contenders = [contender for contender in contenders if contender.profiler != "jfr"]
    return figures
