from dataclasses import dataclass

from testbed.workloads import H2_DATABASE, JAVAC, Workload, tight_loop


@dataclass(frozen=True)
class Case:
    workload: Workload
    warm_up_units: int  # before the profiler starts
    units: int
    flags: tuple[str, ...] = ("-Xms1g", "-Xmx1g")


CASES = {
    "javac": Case(JAVAC, warm_up_units=6, units=10),
    "h2": Case(H2_DATABASE, warm_up_units=100, units=300),
    **{
        f"loop-{frames}x{threads}": Case(tight_loop(frames, threads), warm_up_units=8, units=32)
        for frames in (8, 30, 100, 1000)
        for threads in (1, 64)
    },
}
DEFAULT_CASES = ["javac", "h2", "loop-8x1", "loop-30x1"]
