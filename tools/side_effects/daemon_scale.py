"""What the daemon writes and pushes, how soon it shows a small leak, and its memory with full tables."""

import contextlib
import http.server
import itertools
import json
import os
import re
import subprocess
import threading
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from testbed import daemon, programs, usage
from testbed.cache import HEAPSNOOP
from testbed.helper import Helper
from testbed.jdks import Jdk
from testbed.process import Process, wait_until
from testbed.workloads import Workload, work

TRICKLE = Workload("Trickle", ("1",))


class _CountingHandler(http.server.BaseHTTPRequestHandler):
    server: "_Receiver"

    def do_POST(self) -> None:
        self.server.sizes.append(len(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


class _Receiver(http.server.ThreadingHTTPServer):
    """Takes pushes on loopback, and keeps their sizes."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _CountingHandler)
        self.sizes: list[int] = []


@contextlib.contextmanager
def _pushing(directory: Path, settings: str = "", binary: Path = HEAPSNOOP) -> Iterator[tuple[Process, list[int]]]:
    with _Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        table = f'[pyroscope]\nurl = "http://127.0.0.1:{receiver.server_port}"\n'
        try:
            with daemon.running(directory, f"{settings}\n{table}", binary) as tracer:
                yield tracer, receiver.sizes
        finally:
            receiver.shutdown()


def _get(tracer: Process, path: str) -> bytes:
    body: bytes = urllib.request.urlopen(f"http://{daemon.address(tracer)}{path}").read()
    return body


def _count(tracer: Process, line: str) -> int:
    return len(re.findall(f"^{line}", tracer.stderr, re.MULTILINE))


def _signs_of_trickle(tracer: Process) -> list[str]:
    newest = re.findall(r"^recording process \d+ into (.*)", tracer.stderr, re.MULTILINE)[-1]
    report = subprocess.check_output([HEAPSNOOP, "report", newest, "--view", "leaks", "--format", "json"])
    signs = [f"its verdict is {row['verdict']}" for row in json.loads(report)["rows"]
             if row["site"]["method"] == "leak"]
    sites = re.findall(r"^heapsnoop_site_live_bytes(.*) (\S+)$", _get(tracer, "/metrics").decode(), re.MULTILINE)
    if sites and "Trickle.leak" in max(sites, key=lambda site: float(site[1]))[0]:
        signs.append("it is the top live site")
    return signs


def _output_of(name: str, settings: str, binary: Path, workload: Workload, jdk: Jdk, seconds: float,
               directory: Path) -> dict[str, float]:
    home = directory / f"{directory.name}-{name}"  # A daemon takes the JVMs that are marked with its directory's name.
    home.mkdir()
    command = [jdk.java, daemon.mark(home), "-XX:+UseG1GC", "-Xms1g", "-Xmx1g", *workload.command(jdk)]
    figures: dict[str, float] = {}
    with Process(command, home / "jvm", cwd=home) as jvm, _pushing(home, settings, binary) as (tracer, pushes):
        jvm.expect("^ready$")
        wait_until(lambda: work(jvm, 1) and _count(tracer, "tracing process"), "the JVM to be traced")
        started_s, units = time.monotonic(), 1
        while time.monotonic() - started_s < seconds:
            units = max(1, min(4 * units, int(units * 2e9 / work(jvm, units).elapsed_ns)))
            for sign in _signs_of_trickle(tracer) if workload is TRICKLE and not settings else ():
                figures.setdefault(f"seconds until {sign}", time.monotonic() - started_s)
    return figures | {f"files, KB: {name}": sum(path.stat().st_size for path in home.glob("store/*.hsnp")) / 1e3,
                      f"pushes, KB: {name}": sum(pushes) / 1e3}


def output(workload: Workload, jdk: Jdk, seconds: float, directory: Path) -> dict[str, float]:
    """Of the default daemon, and beside it of one with a fixed rate, which is the binary HEAPSNOOP_BASELINE if that is
    set. Each has a JVM of its own, since two versions cannot share one."""
    baseline = Path(os.environ.get("HEAPSNOOP_BASELINE", HEAPSNOOP))
    workload.command(jdk)  # builds the program once
    with ThreadPoolExecutor() as pool:
        fixed = pool.submit(_output_of, "fixed", "samples_per_second = 50", baseline, workload, jdk, seconds, directory)
        return _output_of("default", "", HEAPSNOOP, workload, jdk, seconds, directory) | fixed.result()


def memory(jdk: Jdk, jvm_count: int, directory: Path) -> dict[str, float]:
    """At 1 KiB and with no thinning, a few megabytes fill the watched set, and every sample reaches every table."""
    flags = ["-XX:+UseSerialGC", "-Xmx48m", "-XX:TieredStopAtLevel=1", daemon.mark(directory)]
    settings = 'interval = "1k"\nsamples_per_second = 100000\ncpu_percent = 1\nmin_age = 0'
    with contextlib.ExitStack() as cleanup:
        jvms = [cleanup.enter_context(Process([jdk.java, *flags, "-cp", programs.classpath(jdk), "Crowded"],
                                              directory / f"jvm-{number}", cwd=directory))
                for number in range(jvm_count)]
        tracer, _ = cleanup.enter_context(_pushing(directory, settings))
        wait_until(lambda: _count(tracer, "tracing process") == jvm_count, "all JVMs to be traced")
        pool = cleanup.enter_context(ThreadPoolExecutor(jvm_count))

        def tell(line: str) -> None:
            for jvm in jvms:  # In turn, since all at once would overflow the ring and be thinned.
                jvm.ask(line)

        def scrape() -> None:
            list(pool.map(_get, itertools.repeat(tracer), [f"/jvms/{jvm.pid}/debug/pprof/heap" for jvm in jvms]))
            _get(tracer, "/metrics")

        scrape()  # From the first request on, the daemon keeps stacks for scrapers.
        for _ in range(14):  # Of each KiB, 63% are sampled, and the helper thins at 6,144.
            tell("keep 700")
        tell("gc")
        for _ in range(6):
            tell("wander 700")
            list(pool.map(Process.ask, jvms, itertools.repeat("gc")))
        scrape()
        samples = re.findall(r"^heapsnoop_jvm_samples_total.* (\S+)$", _get(tracer, "/metrics").decode(), re.MULTILINE)
        figures = {"samples of a JVM": median(map(float, samples)),
                   "objects watched in a JVM": median(Helper(jvm.pid).state()["watched"] for jvm in jvms),
                   "files": _count(tracer, "recording process"),
                   "peak resident, MB": usage.resident_mb(tracer.pid, "VmHWM"),
                   "eBPF, MB": usage.bpf_mb(tracer.pid)}
    return figures
