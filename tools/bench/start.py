"""How soon heapsnoop has its first sample of a busy JVM that it has never seen."""

import json
import tempfile
import time
from pathlib import Path

from testbed.cache import HEAPSNOOP
from testbed.jdks import Jdk
from testbed.process import Process
from testbed.workloads import H2_DATABASE, work

from .measures import Figures


def first_sample(jdk: Jdk) -> Figures:
    command = [jdk.java, "-XX:+UseG1GC", "-Xmx1g", *H2_DATABASE.command(jdk)]
    with tempfile.TemporaryDirectory() as directory, Process(command, Path(directory, "jvm")) as jvm:
        jvm.expect("^ready$")
        work(jvm, 20)
        jvm.send("run 1000000")
        started_ns = time.time_ns()
        # `record` starts in the same way, but prints no sample's time.
        with Process([HEAPSNOOP, "stream", jvm.pid], Path(directory, "heapsnoop")) as stream:
            start, sample = (json.loads(stream.expect(rf'^(.*"event":"{kind}".*)\n')[1]) for kind in ("start", "alloc"))
    took_ns = start["unix_time_ns"] + sample["time_ns"] - started_ns
    return {"command's start to first sample, ms": {"heapsnoop": [took_ns / 1e6]}}
