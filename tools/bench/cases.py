from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from testbed import spring_shop
from testbed.artifacts import COMMONS_LANG_SOURCES, Artifact
from testbed.workloads import H2_DATABASE, JAVAC, Workload, tight_loop

_LUCENE = Artifact("org.apache.lucene:lucene-core:9.12.3",
                   "b64a3f8098a7572034fb30085cdee01b34ec81fb0e5a31b471536af58dc6c01b")
_RHINO = Artifact("org.mozilla:rhino:1.7.15", "2427fdcbc149ca0a25ccfbb7c71b01f39ad42708773a47816cd2342861766b63")
_SAXON = Artifact("net.sf.saxon:Saxon-HE:10.9", "491d8edf4ec811d15c2b2417b007218b9b938f15e4dfbad004025beb4e70e960")


@dataclass(frozen=True)
class Case:
    workload: Workload
    units_per_turn: int
    warm_up_turns: int
    turns: int  # in each phase


def _driver(main: str, library: Callable[[], Path], *arguments: Artifact) -> Workload:
    return Workload(main, arguments, (library,), Path(__file__).parent / "src" / f"{main}.java")


CASES = {
    "javac": Case(JAVAC, units_per_turn=1, warm_up_turns=7, turns=4),
    "h2": Case(H2_DATABASE, units_per_turn=12, warm_up_turns=16, turns=12),
    "lucene": Case(_driver("LuceneDriver", _LUCENE.fetch, COMMONS_LANG_SOURCES), 4, warm_up_turns=16, turns=10),
    "spring": Case(_driver("SpringDriver", spring_shop.jar), units_per_turn=8, warm_up_turns=20, turns=10),
    # Nothing is tuned on these two.
    "rhino": Case(_driver("RhinoDriver", _RHINO.fetch), units_per_turn=40, warm_up_turns=10, turns=10),
    "saxon": Case(_driver("SaxonDriver", _SAXON.fetch), units_per_turn=15, warm_up_turns=12, turns=10),
    **{
        f"loop-{frames}x{threads}": Case(tight_loop(frames, threads), units, warm_up_turns=8 // units, turns=6)
        for frames, units in ((8, 4), (30, 4), (100, 2), (1000, 1))
        for threads in (1, 64)
    },
}
