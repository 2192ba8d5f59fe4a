"""Each figure compares JVMs that take turns, so that a machine whose speed drifts slows them alike."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median, quantiles

from testbed import usage, workloads
from testbed.artifacts import NETTY, ROCKSDB, async_profiler_library
from testbed.cache import HEAPSNOOP, PROJECT
from testbed.helper import Helper
from testbed.jdks import Jdk
from testbed.process import Process
from testbed.workloads import Workload

_SOURCES = PROJECT / "tools" / "bench" / "src"
PROGRAMS = {
    "rocksdb": Workload("RocksDriver", (), (ROCKSDB.fetch,), _SOURCES / "RocksDriver.java"),
    "netty": Workload("NettyDriver", (), tuple(jar.fetch for jar in NETTY), _SOURCES / "NettyDriver.java"),
}
_PAIRS_PER_UNIT = 100_000  # as in MallocLoop
_TURN_NS = 25_000_000


@contextlib.contextmanager
def _jvm(jdk: Jdk, workload: Workload, directory: Path, *flags: str) -> Iterator[Process]:
    directory.mkdir()
    command = [jdk.java, "-Xmx256m", "-Xms256m", f"-Djava.io.tmpdir={directory}", *flags, *workload.command(jdk)]
    with Process(command, directory / "jvm", cwd=directory) as jvm:
        jvm.expect("^ready$")
        yield jvm


@contextlib.contextmanager
def _recorder(jvm: Process, directory: Path) -> Iterator[Process]:
    command = [HEAPSNOOP, "record", jvm.pid, "--off-heap", "--force", "-o", directory / "profile.hsnp"]
    with Process(command, directory / "heapsnoop") as recorder:
        recorder.expect(r"^recording\b", "stderr")
        yield recorder
    (directory / "heapsnoop.err").unlink()
    Helper(jvm.pid).wait_until_idle()


def _cpu_ns(jvm: Process, units: int) -> int:
    before_ns = usage.cpu_ns(jvm.pid)
    workloads.work(jvm, units)
    return usage.cpu_ns(jvm.pid) - before_ns


def _own_ns(jvm: Process, recorder: Process) -> int:
    return usage.cpu_ns(recorder.pid) + usage.threads_cpu_ns(jvm.pid, "heapsnoop$")


def pair_ns(jdk: Jdk, size_bytes: int, rounds: int, directory: Path) -> tuple[float, float, float]:
    """What a malloc and its free take alone, and what heapsnoop and async-profiler add."""
    loop = Workload("MallocLoop", (str(size_bytes),), (), _SOURCES / "MallocLoop.java")
    nativemem = f"-agentpath:{async_profiler_library()}=start,nativemem=512k,file={directory}/other.jfr"
    with (_jvm(jdk, loop, directory / "alone") as alone, _jvm(jdk, loop, directory / "ours") as ours,
          _jvm(jdk, loop, directory / "theirs", nativemem) as theirs, _recorder(ours, directory) as recorder):
        turns = ((alone, 30), (ours, 30), (theirs, 5))
        for jvm, units in turns * 2:
            workloads.work(jvm, units)
        own_ns = usage.cpu_ns(recorder.pid)
        times = [[_cpu_ns(jvm, units) / units / _PAIRS_PER_UNIT for jvm, units in turns] for _ in range(rounds)]
        own_pair_ns = (usage.cpu_ns(recorder.pid) - own_ns) / (rounds * turns[1][1] * _PAIRS_PER_UNIT)
    alone_ns, ours_ns, theirs_ns = (median(turn[index] for turn in times) for index in range(len(turns)))
    return alone_ns, ours_ns - alone_ns + own_pair_ns, theirs_ns - alone_ns


def added_share(jdk: Jdk, workload: Workload, rounds: int, directory: Path) -> tuple[float, float, float]:
    """The CPU time that a recording adds to the program's threads, its standard error, and heapsnoop's own.

    Two JVMs differ by more than that, so each is recorded for half of the rounds. The median turn has neither a
    compaction nor the work of heapsnoop's process and of the helper's thread, which is counted in a run of its own.
    """
    with _jvm(jdk, workload, directory / "one") as one, _jvm(jdk, workload, directory / "other") as other:
        units = 1
        for _ in range(80):
            units = max(1, round(units * 2 * _TURN_NS / (_cpu_ns(one, units) + _cpu_ns(other, units))))
        halves, own_ns, busy_ns = [], 0, 0
        for traced, plain in (one, other), (other, one):
            with _recorder(traced, directory) as recorder:
                halves.append([math.log(_cpu_ns(traced, units) / _cpu_ns(plain, units)) for _ in range(rounds // 2)])
                own_ns -= _own_ns(traced, recorder)
                busy_ns += _cpu_ns(traced, rounds // 2 * units)
                own_ns += _own_ns(traced, recorder)
    # Of a median, by the quartiles.
    errors = [0.93 * (quantiles(half)[2] - quantiles(half)[0]) / math.sqrt(len(half)) for half in halves]
    return math.expm1(mean(median(half) for half in halves)), math.hypot(*errors) / 2, own_ns / busy_ns
