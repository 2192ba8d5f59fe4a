"""Each experiment runs its own JVMs, and returns its figures by name."""

import contextlib
import math
import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from testbed import programs, usage
from testbed.cache import HEAPSNOOP
from testbed.helper import Helper
from testbed.jdks import Jdk
from testbed.process import Process
from testbed.workloads import H2_DATABASE, JAVAC, Workload, tight_loop

from . import daemon_cost, daemon_scale, zgc

Figures = dict[str, float]

_TIMEOUT_S = 1800


@dataclass(frozen=True)
class Setting:
    jdk: Jdk
    scale: float
    directory: Path

    def scaled(self, count: int) -> int:
        return math.ceil(count * self.scale)

    @contextlib.contextmanager
    def jvm(self, main: str) -> Iterator[Process]:
        # A heap that is resident from the start adds nothing to the growth of resident memory.
        flags = ["-XX:+UseG1GC", "-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch"]
        command = [self.jdk.java, *flags, "-cp", programs.classpath(self.jdk), main]
        with Process(command, self.directory / "jvm", cwd=self.directory) as jvm:
            jvm.expect("^ready$")
            yield jvm

    @contextlib.contextmanager
    def recording(self, jvm: Process, *options: str) -> Iterator[Process]:
        name = self.directory / f"heapsnoop-{time.monotonic_ns()}"
        with Process([HEAPSNOOP, "record", jvm.pid, "-o", f"{name}.hsnp", *options], name) as recorder:
            recorder.expect(r"^recording\b", "stderr")
            yield recorder
            recorder.signal(signal.SIGINT)
            recorder.wait(status=None)


def _pauses(setting: Setting) -> Figures:
    with setting.jvm("Loaders") as jvm:
        def longest_gap_ms() -> float:
            time.sleep(1)
            return int(jvm.ask("longest-gap")) / 1e6

        jvm.ask(f"keep {setting.scaled(50_000)}", _TIMEOUT_S)
        jvm.ask("gc")
        longest_gap_ms()
        figures = {"longest gap of a 1 ms heartbeat before, ms": longest_gap_ms()}
        with setting.recording(jvm):
            figures["longest gap during the attach, ms"] = longest_gap_ms()
        figures["longest gap during the detach, ms"] = longest_gap_ms()
    return figures


def _memory(setting: Setting) -> Figures:
    with setting.jvm("Sizes") as jvm:
        def fill_table() -> None:
            for command in ("release", "gc", "keep 1 0 131072 1024", "gc"):
                jvm.ask(command)

        fill_table()
        fill_table()
        before_mb = usage.resident_mb(jvm.pid)
        with setting.recording(jvm, "-i", "1k") as recorder:
            fill_table()
            helper = Helper(jvm.pid)
            figures = {"watched objects": float(helper.state()["watched"]),
                       "growth of the JVM's resident memory, MB": usage.resident_mb(jvm.pid) - before_mb}
            killed_s = time.monotonic()
            recorder.kill()
            helper.wait_until_idle()
            figures["from SIGKILL until the helper is idle, ms"] = (time.monotonic() - killed_s) * 1e3
    return figures


def _sweep(setting: Setting) -> Figures:
    with setting.jvm("Leaky") as jvm, setting.recording(jvm):
        helper = Helper(jvm.pid)

        def us_per_pause(command: str) -> float:
            before = helper.state()
            jvm.ask(command)
            time.sleep(0.3)
            after = helper.state()
            work_ns, pauses = (after[name] - before[name] for name in ("gc_callback_ns", "gc_callbacks"))
            return work_ns / pauses / 1e3

        def watch_32_000() -> None:
            # The objects that a finer recording has added stay watched for the first.
            with setting.recording(jvm, "-i", "64"):
                jvm.ask("leak 32")

        watch_32_000()
        figures = {"watched objects": float(helper.state()["watched"]),
                   "full GC that moves them, µs": us_per_pause("gc"),
                   "young GC beside them, µs": us_per_pause("churn 4096")}
        jvm.ask("release")
        figures["full GC that frees them, µs"] = us_per_pause("gc")
    return figures


def _unloading(setting: Setting) -> Figures:
    figures = {}
    with setting.jvm("Loaders") as jvm, setting.recording(jvm) as recorder:
        for quarter in range(1, 5):
            for _ in range(setting.scaled(25)):
                for command in ("throw-away 1000 32", "gc", "uncollected"):
                    jvm.ask(command)
            figures[f"heapsnoop's memory after {quarter}/4 of the classes, MB"] = usage.resident_mb(recorder.pid)
    return figures


def _virtual_threads(setting: Setting) -> Figures:
    thousands = setting.scaled(1000)
    with setting.jvm("ParkedThreads") as jvm:
        def ns_per_thread() -> float:
            jvm.ask(f"time-brief {thousands}", _TIMEOUT_S)  # Loading an agent can make the JVM compile again.
            return int(jvm.ask(f"time-brief {thousands}", _TIMEOUT_S)) / thousands / 1000

        figures = {"start, yield and end before the attach, ns": ns_per_thread()}
        with setting.recording(jvm):
            figures["during the recording, ns"] = ns_per_thread()
        Helper(jvm.pid).wait_until_idle()
        figures["after it, ns"] = ns_per_thread()
    return figures


def _daemon(workload: Workload) -> Callable[[Setting], Figures]:
    return lambda setting: daemon_cost.measure(workload, setting.jdk, 30 * setting.scale, setting.directory)


def _daemon_output(workload: Workload, seconds: int) -> Callable[[Setting], Figures]:
    return lambda setting: daemon_scale.output(workload, setting.jdk, seconds * setting.scale, setting.directory)


def _daemon_memory(setting: Setting) -> Figures:
    return daemon_scale.memory(setting.jdk, setting.scaled(50), setting.directory)


@dataclass(frozen=True)
class Experiment:
    run: Callable[[Setting], Figures]
    since: int = 11  # the first JDK that it applies to


EXPERIMENTS = {
    "pauses": Experiment(_pauses),
    "memory": Experiment(_memory),
    "sweep": Experiment(_sweep),
    "zgc-pauses": Experiment(lambda it: zgc.pauses(it.jdk, it.directory, it.recording), since=21),
    "zgc-spread": Experiment(lambda it: zgc.spread(it.jdk, it.directory, it.recording, it.scaled(8192)), since=21),
    "zgc-queue": Experiment(lambda it: zgc.queue(it.jdk, it.directory, it.recording, it.scaled(8192)), since=21),
    "unloading": Experiment(_unloading),
    "virtual-threads": Experiment(_virtual_threads, since=21),
    "daemon-javac": Experiment(_daemon(JAVAC)),
    "daemon-h2": Experiment(_daemon(H2_DATABASE)),
    "daemon-loop": Experiment(_daemon(tight_loop(100, 2))),
    "daemon-trickle": Experiment(_daemon(daemon_scale.TRICKLE)),
    "daemon-idle": Experiment(lambda it: daemon_cost.idle(it.jdk, 10 * it.scale, it.directory)),
    "daemon-output-trickle": Experiment(_daemon_output(daemon_scale.TRICKLE, 180)),
    "daemon-output-javac": Experiment(_daemon_output(JAVAC, 60)),
    "daemon-output-h2": Experiment(_daemon_output(H2_DATABASE, 60)),
    "daemon-memory": Experiment(_daemon_memory),
}
