"""How each profiler joins a running JVM, and leaves it."""

import contextlib
import functools
import json
import os
import re
import resource
import signal
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from testbed import programs, usage
from testbed.artifacts import async_profiler_library
from testbed.cache import HEAPSNOOP
from testbed.helper import Helper
from testbed.jdks import Jdk
from testbed.process import Process


@dataclass(frozen=True)
class Target:
    jdk: Jdk
    pid: int
    interval: str  # "512k"
    directory: Path

    def jcmd(self, answer: str, *words: object) -> None:
        with Process([self.jdk.tool("jcmd"), self.pid, *words], self.directory / "jcmd") as jcmd:
            jcmd.wait().expect(answer)


@dataclass
class Profile:
    pids: list[int] = field(default_factory=list)  # the profiler's own processes
    agent_ns: Callable[[], int] = int  # its work so far in the JVM's pauses and on a thread of its own, if it tells
    facts: dict[str, float] = field(default_factory=dict)  # of the whole profile, once it has ended
    samples: int = 0  # likewise, if it tells
    ended_ns: int = 0  # the CPU time of those of its processes that have ended

    def process_ns(self) -> int:
        return self.ended_ns + sum(map(usage.cpu_ns, self.pids))


def _children_cpu_ns() -> int:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return round((used.ru_utime + used.ru_stime) * 1e9)


@contextlib.contextmanager
def _heapsnoop(target: Target, env: dict[str, str] | None = None, options: tuple[str, ...] = ()) -> Iterator[Profile]:
    recording = target.directory / "profile.hsnp"
    command = [HEAPSNOOP, "record", "-i", target.interval, "-o", recording, *options, target.pid]
    with Process(command, target.directory / "heapsnoop", env=env) as recorder:
        recorder.expect(r"^recording\b", "stderr")
        helper = Helper(target.pid)
        profile = Profile([recorder.pid],
                          lambda: helper.state()["gc_callback_ns"] + usage.threads_cpu_ns(target.pid, "heapsnoop$"))
        yield profile
        memory_mb = usage.resident_mb(recorder.pid, "VmHWM") + usage.bpf_mb(recorder.pid)
        before_ns = _children_cpu_ns()
        recorder.signal(signal.SIGINT)
        recorder.wait()
        profile.pids, profile.ended_ns = [], _children_cpu_ns() - before_ns
    helper.wait_until_idle()
    report = json.loads(subprocess.check_output([HEAPSNOOP, "report", recording, "--format", "json"]))
    quality = report["quality"]
    profile.samples = report["allocation"]["sampled"]["samples"]
    profile.facts = {
        "peak memory with eBPF maps, MB": memory_mb,
        "recording, bytes/sample": recording.stat().st_size / max(1, profile.samples),
        "samples dropped or incomplete": sum(map(quality.get, ("thinned_samples", "lost_samples", "failed_stacks"))),
    }


@contextlib.contextmanager
def _async_profiler(target: Target) -> Iterator[Profile]:
    library = async_profiler_library()
    target.jcmd("^return code: 0$", "JVMTI.agent_load", library, f'"start,alloc={target.interval},live"')
    yield Profile()
    target.jcmd("^return code: 0$", "JVMTI.agent_load", library, f'"stop,file={target.directory}/profile.collapsed"')


@contextlib.contextmanager
def _empty_agent(target: Target, extra: str = "") -> Iterator[Profile]:
    library = programs.native_library(programs.EMPTY_AGENT)
    target.jcmd("^return code: 0$", "JVMTI.agent_load", library, target.interval.removesuffix("k") + extra)
    yield Profile()
    target.jcmd("^return code: 0$", "JVMTI.agent_load", library, 0)


@contextlib.contextmanager
def _jfr(target: Target) -> Iterator[Profile]:
    """Only its allocation and old-object samples. Unthrottled it takes one for each TLAB."""
    settings = [f"+jdk.{event}#{setting}=true" for event in ("ObjectAllocationSample", "OldObjectSample")
                for setting in ("enabled", "stackTrace")]
    target.jcmd("^Started recording", "JFR.start", "name=benchmark", "settings=none", *settings,
                "+jdk.ObjectAllocationSample#throttle=off", "+jdk.OldObjectSample#cutoff=0ns")
    profile = Profile(agent_ns=lambda: usage.threads_cpu_ns(target.pid, "JFR Recorder"))
    yield profile
    recording = target.directory / "profile.jfr"
    target.jcmd("^Stopped recording", "JFR.stop", "name=benchmark", f"filename={recording}")
    summary = subprocess.check_output([target.jdk.tool("jfr"), "summary", recording], text=True)
    profile.samples = int(re.findall(r"jdk\.ObjectAllocationSample +(\d+)", summary)[0])


PROFILERS: dict[str, Callable[[Target], contextlib.AbstractContextManager[Profile]]] = {
    "heapsnoop": _heapsnoop,
    # As on a kernel that cannot turn a probe into a call.
    "heapsnoop-trap": functools.partial(_heapsnoop, env={**os.environ, "HEAPSNOOP_TRAP": "1"}),
    "heapsnoop-off-heap": functools.partial(_heapsnoop, options=("--off-heap",)),
    "heapsnoop-jvmti": functools.partial(_heapsnoop, options=("--stacks", "jvmti")),
    "async-profiler": _async_profiler,
    "jfr": _jfr,
    "empty": _empty_agent,
    "handles": functools.partial(_empty_agent, extra="+handles"),
}
