import json
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from testbed import jdks, programs
from testbed.cache import HEAPSNOOP
from testbed.process import Process, wait_until

from .processes import working_in


class Recorder(Process):
    """A running `heapsnoop record`, which writes `path`."""

    path = None

    def stop(self):
        """Presses Ctrl-C, and returns the finished recording."""
        self.signal(signal.SIGINT)
        return self.wait().path


class Lab:
    """One test's directory and processes. Closing it kills them, and fails the test if a JVM crashed."""

    def __init__(self):
        # Not tmp_path, which other users cannot enter.
        self.dir = Path(tempfile.mkdtemp(prefix="heapsnoop-test-")).resolve()
        self.dir.chmod(0o755)
        self.keep_files = False
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def jdk(self, version=jdks.DEFAULT):
        """Skips the test if that JDK is missing, except in CI."""
        try:
            return jdks.require(version)
        except LookupError as missing:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(missing))

    def java(self, main, *arguments, jdk=jdks.DEFAULT, collector="g1", flags=(), jars=()):
        """The command line that runs a class of tests/programs or tests/workloads. collector=None adds no GC flag."""
        found = self.jdk(jdk)
        if collector not in (None, "g1") and not found.has(collector):
            pytest.skip(f"this build of JDK {jdk} has no collector {collector}")
        gc_flags = jdks.collectors(jdk)[collector] if collector else []
        classpath = ":".join([programs.classpath(found), *map(str, jars)])
        return [str(word) for word in (found.java, *gc_flags, *flags, "-cp", classpath, main, *arguments)]

    def start(self, *command, kind=Process, env=None, **popen_options):
        """Starts any command in the test's directory. `env` adds to the environment."""
        inherited = {name: value for name, value in os.environ.items()
                     if name != "JAVA_TOOL_OPTIONS" and not name.startswith("SUDO_")}
        process = kind(command, self.dir / f"process-{len(self._processes)}", env=inherited | (env or {}),
                       **{"cwd": self.dir, **popen_options})
        self._processes.append(process)
        return process

    def jvm(self, main, *arguments, **java_options):
        """Starts a program, and waits until it prints "ready". The options are those of java()."""
        jvm = self.start(*self.java(main, *arguments, **java_options))
        jvm.expect("^ready$")
        return jvm

    def heapsnoop(self, *arguments, status=0, **start_options):
        """Runs heapsnoop to its end, and checks its exit status."""
        return self.start(HEAPSNOOP, *arguments, **start_options).finish(status)

    def record(self, target, *options, **start_options):
        """Starts to record a Process, a pid or a command line, and returns once sampling is on."""
        path = self.dir / f"recording-{len(self._processes)}.hsnp"
        words = ["--", *target] if isinstance(target, list) else [getattr(target, "pid", target)]
        recorder = self.start(HEAPSNOOP, "record", "-o", path, *options, *words, kind=Recorder, **start_options)
        recorder.path = path
        recorder.expect(r"^recording\b", "stderr")
        return recorder

    def report(self, recording, *options):
        """The parsed JSON report."""
        return json.loads(self.heapsnoop("report", recording, "--format", "json", *options).stdout)

    def stacks(self, recording, *options):
        """The collapsed report: each value under a tuple of frames, root first and the allocated class last."""
        lines = self.heapsnoop("report", recording, "--format", "collapsed", *options).stdout.splitlines()
        return {tuple(frames.split(";")): int(value) for frames, value in (line.rsplit(" ", 1) for line in lines)}

    def transcript(self):
        return "\n".join(f"$ {process}\n[status {process.status}]\n{process.stdout[-1500:]}{process.stderr[-3000:]}"
                         for process in self._processes)

    def close(self):
        for process in reversed(self._processes):
            process.kill()
        # Their children may still write here, as a shell saves its history when it is hung up on.
        wait_until(lambda: not working_in(self.dir), f"the last process in {self.dir} to end")
        crash_logs = list(self.dir.glob("hs_err_pid*.log"))
        assert not crash_logs, f"a JVM crashed: {crash_logs[0]}\n{crash_logs[0].read_text(errors='replace')[:4000]}"
        if not self.keep_files:
            shutil.rmtree(self.dir)
