from dataclasses import dataclass

from testbed.workloads import (H2_DATABASE, JACKSON, JAVAC, KAFKA, LUCENE_INDEX, RHINO_SCRIPT, SAXON_XSLT, SPRING,
                               SPRING_ON_VIRTUAL_THREADS, XERCES, Workload, tight_loop)


@dataclass(frozen=True)
class Case:
    workload: Workload
    units_per_turn: int
    warm_up_turns: int
    turns: int  # at each interval
    first_jdk: int = 11
    is_real: bool = True
    has_virtual_threads: bool = False


CASES = {
    "javac": Case(JAVAC, units_per_turn=1, warm_up_turns=7, turns=4),
    "h2": Case(H2_DATABASE, units_per_turn=12, warm_up_turns=16, turns=12),
    "lucene": Case(LUCENE_INDEX, units_per_turn=4, warm_up_turns=16, turns=10),
    "spring": Case(SPRING, units_per_turn=8, warm_up_turns=20, turns=10),
    "spring-virtual": Case(SPRING_ON_VIRTUAL_THREADS, units_per_turn=8, warm_up_turns=20, turns=10, first_jdk=21,
                           has_virtual_threads=True),
    "kafka": Case(KAFKA, units_per_turn=20, warm_up_turns=16, turns=10),
    "rhino": Case(RHINO_SCRIPT, units_per_turn=40, warm_up_turns=8, turns=10),
    # Nothing is tuned on these three.
    "saxon": Case(SAXON_XSLT, units_per_turn=15, warm_up_turns=10, turns=10),
    "jackson": Case(JACKSON, units_per_turn=20, warm_up_turns=10, turns=10),
    "xerces": Case(XERCES, units_per_turn=20, warm_up_turns=10, turns=10),
    **{
        f"loop-{frames}x{threads}": Case(tight_loop(frames, threads), units, warm_up_turns=8 // units, turns=6,
                                         is_real=False)
        for frames, units in ((8, 4), (30, 4), (100, 2), (1000, 1))
        for threads in (1, 64)
    },
}
