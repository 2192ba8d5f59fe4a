"""Each figure compares two JVMs that work at the same time and swap CPUs, so that drifts in speed slow them alike."""

import contextlib
import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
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
PAIRS_PER_UNIT = 100_000  # as in MallocLoop
_TURN_NS = 100_000_000  # the helper limits samples by the second, so the breaks between turns must be a small part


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


def _turn_ns(jvm: Process, cpu: int, units: int) -> int:
    """Only Java threads count, which leaves out the noise of RocksDB's compactions."""
    for thread in os.listdir(f"/proc/{jvm.pid}/task"):
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), {cpu})
    return workloads.work(jvm, units).threads_cpu_ns


def _round_ns(jvms: list[Process], units: int) -> list[int]:
    """What each of the two takes for a turn on each of two CPUs."""
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2:
        raise RuntimeError("this needs two CPUs")
    with ThreadPoolExecutor() as pool:
        turns = [list(pool.map(_turn_ns, jvms, order, [units] * 2)) for order in (cpus, cpus[::-1])]
    return [sum(of_jvm) for of_jvm in zip(*turns)]


def _own_ns(jvm: Process, recorder: Process) -> int:
    return usage.cpu_ns(recorder.pid) + usage.threads_cpu_ns(jvm.pid, "heapsnoop$")


@dataclass(frozen=True)
class Cost:
    """What a recording adds, as shares of the program's CPU time."""

    unit_ns: float  # alone
    threads: float
    error: float  # the standard error of that
    own: float  # heapsnoop's process and the helper's thread


def cost_of(jdk: Jdk, workload: Workload, rounds: int, directory: Path) -> Cost:
    """Two JVMs differ by more than a recording costs, so each is recorded for half of the rounds."""
    with _jvm(jdk, workload, directory / "one") as one, _jvm(jdk, workload, directory / "other") as other:
        units = 1
        for _ in range(30):
            units = max(1, round(units * 4 * _TURN_NS / sum(_round_ns([one, other], units))))
        halves, alone_ns, own_ns, busy_ns = [], [], 0, 0
        for traced, plain in (one, other), (other, one):
            with _recorder(traced, directory) as recorder:
                own_ns -= _own_ns(traced, recorder)
                busy_ns -= usage.cpu_ns(traced.pid)
                taken_ns = [_round_ns([traced, plain], units) for _ in range(rounds // 2)]
                own_ns += _own_ns(traced, recorder)
                busy_ns += usage.cpu_ns(traced.pid)
            halves.append([math.log(traced_ns / plain_ns) for traced_ns, plain_ns in taken_ns])
            alone_ns += [plain_ns / 2 / units for _, plain_ns in taken_ns]
    # Of a median, by the quartiles.
    errors = [0.93 * (quantiles(half)[2] - quantiles(half)[0]) / math.sqrt(len(half)) for half in halves]
    return Cost(median(alone_ns), math.expm1(mean(median(half) for half in halves)), math.hypot(*errors) / 2,
                own_ns / busy_ns)


def malloc_loop(size_bytes: int) -> Workload:
    return Workload("MallocLoop", (str(size_bytes),), (), _SOURCES / "MallocLoop.java")


def nativemem_unit_ns(jdk: Jdk, workload: Workload, directory: Path) -> float:
    agent = f"-agentpath:{async_profiler_library()}=start,nativemem=512k,file={directory}/other.jfr"
    with _jvm(jdk, workload, directory / "theirs", agent) as jvm:
        return median([_cpu_ns(jvm, 1) for _ in range(20)][5:])
