from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from testbed import spring_shop
from testbed.artifacts import COMMONS_LANG_SOURCES, Artifact
from testbed.workloads import H2_DATABASE, JAVAC, Workload, tight_loop

_LUCENE = Artifact("org.apache.lucene:lucene-core:9.12.3",
                   "b64a3f8098a7572034fb30085cdee01b34ec81fb0e5a31b471536af58dc6c01b")


@dataclass(frozen=True)
class Case:
    workload: Workload
    units_per_turn: int
    warm_up_turns: int
    turns: int  # in each phase


def _driver(main: str, library: Callable[[], Path], *arguments: Artifact) -> Workload:
    return Workload(main, arguments, (library,), Path(__file__).parent / "src" / f"{main}.java")


CASES = {
    "javac": Case(JAVAC, units_per_turn=1, warm_up_turns=8, turns=5),
    "h2": Case(H2_DATABASE, units_per_turn=25, warm_up_turns=8, turns=9),
    "lucene": Case(_driver("LuceneDriver", _LUCENE.fetch, COMMONS_LANG_SOURCES), 5, warm_up_turns=10, turns=9),
    "spring": Case(_driver("SpringDriver", spring_shop.jar), units_per_turn=10, warm_up_turns=15, turns=9),
    **{
        f"loop-{frames}x{threads}": Case(tight_loop(frames, threads), units_per_turn=4, warm_up_turns=3, turns=7)
        for frames in (8, 30, 100, 1000)
        for threads in (1, 64)
    },
}
