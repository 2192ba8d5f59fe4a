"""The programs that use malloc, and what heapsnoop and async-profiler's nativemem add to them."""

import tempfile
from pathlib import Path
from statistics import median

from bench.twins import Cost, Twins
from testbed import usage, workloads
from testbed.artifacts import NETTY, ROCKSDB, async_profiler_library
from testbed.cache import PROJECT
from testbed.jdks import Jdk
from testbed.process import Process
from testbed.workloads import Workload

_SOURCES = PROJECT / "tools" / "bench" / "src"
PROGRAMS = {
    "rocksdb": Workload("RocksDriver", (), (ROCKSDB.fetch,), _SOURCES / "RocksDriver.java"),
    "netty": Workload("NettyDriver", (), tuple(jar.fetch for jar in NETTY), _SOURCES / "NettyDriver.java"),
}
PAIRS_PER_UNIT = 100_000  # as in MallocLoop
_FLAGS = ["-Xmx256m", "-Xms256m"]
_WARM_UP_S = 6


def cost_of(jdk: Jdk, workload: Workload, seconds: float) -> Cost:
    with Twins(jdk, workload, _FLAGS) as twins:
        twins.warm_up(_WARM_UP_S)
        cost = twins.cost("heapsnoop-off-heap", seconds)
    return cost


def malloc_loop(size_bytes: int) -> Workload:
    return Workload("MallocLoop", (str(size_bytes),), (), _SOURCES / "MallocLoop.java")


def _unit_ns(jvm: Process) -> int:
    before_ns = usage.cpu_ns(jvm.pid)
    workloads.work(jvm, 1)
    return usage.cpu_ns(jvm.pid) - before_ns


def nativemem_unit_ns(jdk: Jdk, workload: Workload) -> float:
    with tempfile.TemporaryDirectory() as directory:
        agent = f"-agentpath:{async_profiler_library()}=start,nativemem=512k,file={directory}/other.jfr"
        with Process([jdk.java, *_FLAGS, agent, *workload.command(jdk)], Path(directory, "jvm")) as jvm:
            jvm.expect("^ready$")
            return median([_unit_ns(jvm) for _ in range(20)][5:])
