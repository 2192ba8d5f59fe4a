"""One workload in a JVM for each profiler. They take short turns, so the machine's changes of speed reach all alike."""

import contextlib
import math
from dataclasses import dataclass

from testbed.jdks import Jdk

from .cases import Case
from .contender import Contender
from .measures import Figures, Turns, measure


@dataclass(frozen=True)
class Settings:
    profilers: list[str]
    collector: str
    intervals: list[str]
    scale: float

    @property
    def countable(self) -> list[str]:
        """JFR works inside the JVM's own code, where nothing can time it."""
        return [profiler for profiler in self.profilers if profiler != "jfr"]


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
    def take_turns(count: int) -> Turns:
        return rotate_turns(contenders, math.ceil(count * settings.scale), case.units_per_turn)

    figures = {}
    with contextlib.ExitStack() as jvms:
        contenders = start_contenders(jvms, settings.countable, case, jdk, settings.collector)
        take_turns(case.warm_up_turns)
        for interval in settings.intervals:
            with contextlib.ExitStack() as profilers:
                profiles = {each.profiler: profilers.enter_context(each.profiled(interval)) for each in contenders}
                turns = take_turns(case.turns)
            figures[interval] = measure(turns, profiles)
    return figures
