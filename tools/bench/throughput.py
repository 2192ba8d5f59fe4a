"""What each profiler takes from a warm program, effects on the CPU's caches included."""

from collections import defaultdict

from testbed import jdks

from .cases import Case
from .contest import Settings
from .measures import Figures
from .twins import Twins

_WARM_UP_S, _MEASURED_S = 20, 24


def throughput(case: Case, jdk: jdks.Jdk, settings: Settings) -> Figures:
    figures: Figures = defaultdict(dict)
    flags = [*jdks.collectors(jdk.version)[settings.collector], "-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch",
             "-Xlog:jfr+startup=off"]
    with Twins(jdk, case.workload, flags) as twins:
        if case.has_virtual_threads:
            twins.warm_up(2 * _WARM_UP_S * settings.scale)
            lasting = twins.lasting_cost("heapsnoop", 2 * _MEASURED_S * settings.scale)
            figures["added to its threads for good, %"]["heapsnoop"] = [100 * lasting.value]
            figures["the standard error of that"]["heapsnoop"] = [100 * lasting.error]
        # JFR's first start makes the JVM compile much of its code again.
        if "jfr" in settings.profilers:
            twins.prime("jfr")
        twins.warm_up(_WARM_UP_S * settings.scale)
        for profiler in settings.profilers:
            cost = twins.cost(profiler, _MEASURED_S * settings.scale)
            for name, value in {
                "added to its threads, %": 100 * cost.threads.value,
                "its standard error": 100 * cost.threads.error,
                "the profiler's own threads and process, %": 100 * cost.own,
                "samples a second of CPU": cost.samples_per_second,
            }.items():
                figures[name][profiler] = [value] if value else []
    return figures
