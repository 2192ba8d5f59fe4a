import argparse
import contextlib
import itertools
import re
import tempfile
import time
import urllib.error
import urllib.request
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from testbed import daemon, jdks, programs, usage
from testbed.process import Process

_ROUND_S = 5
_FLAGS = ["-XX:+UseSerialGC", "-Xmx32m", "-Xmn4m", "-XX:TieredStopAtLevel=1", "-Xss256k"]


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/soak", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Runs the daemon with default settings on JVMs that keep loading and dropping classes, and of "
                    "which one is replaced every ten seconds. Scrapes it, and prints its memory each minute.")
    parser.add_argument("--minutes", type=int, default=20, help="how long")
    parser.add_argument("--jvms", type=int, default=50, help="how many at a time")
    return parser.parse_args()


def _scrape(url: str) -> None:
    try:
        urllib.request.urlopen(url).read()
    except urllib.error.HTTPError as error:
        if error.code != 404:  # The JVM is not traced yet, or no longer.
            raise


def _soak(directory: Path, jvm_count: int, minutes: int, cleanup: contextlib.ExitStack) -> None:
    jdk = jdks.require(jdks.DEFAULT)
    command = [jdk.java, *_FLAGS, daemon.mark(directory), "-cp", programs.classpath(jdk), "Loaders"]
    starts = (cleanup.enter_context(Process(command, directory / f"jvm-{number}", cwd=directory))
              for number in itertools.count())
    jvms = deque(itertools.islice(starts, jvm_count))
    with ThreadPoolExecutor(jvm_count) as scrapers, daemon.running(directory) as tracer:
        print("| Minute | JVMs traced | So far | Resident, MB | eBPF, MB | CPU, % of a core |\n" + "|---" * 6 + "|")
        started_s, cpu_before_ns = time.monotonic(), 0
        for round_number in range(1, minutes * 60 // _ROUND_S + 1):
            for index, jvm in enumerate(jvms):
                jvm.send("throw-away 10 200" + ("\ngc\nuncollected" if (round_number + index) % 12 == 0 else ""))
            if round_number % 2 == 0:
                leaving = jvms.popleft()
                if round_number % 4 == 0:
                    leaving.kill()
                else:
                    leaving.finish()
                jvms.append(next(starts))
            time.sleep(max(0.0, started_s + round_number * _ROUND_S - time.monotonic()))
            server = f"http://{daemon.address(tracer)}"
            urllib.request.urlopen(f"{server}/metrics").read()
            if round_number % 3 == 0:
                list(scrapers.map(_scrape, [f"{server}/jvms/{jvm.pid}/debug/pprof/allocs" for jvm in jvms]))
            if round_number * _ROUND_S % 60 == 0:
                begun, ended = (len(re.findall(line, tracer.stderr, re.MULTILINE))
                                for line in (r"^tracing process", r"^process \d+ has ended"))
                resident_mb, maps_mb = usage.resident_mb(tracer.pid), usage.bpf_mb(tracer.pid)
                cpu_ns = usage.cpu_ns(tracer.pid)
                print(f"| {round_number * _ROUND_S // 60} | {begun - ended} | {begun} | {resident_mb:.1f} "
                      f"| {maps_mb:.1f} | {(cpu_ns - cpu_before_ns) / 60e7:.1f} |", flush=True)
                cpu_before_ns = cpu_ns


def main() -> None:
    arguments = _parse_arguments()
    with tempfile.TemporaryDirectory() as directory, contextlib.ExitStack() as cleanup:
        _soak(Path(directory), arguments.jvms, arguments.minutes, cleanup)


main()
