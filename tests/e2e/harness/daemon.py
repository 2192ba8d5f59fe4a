"""Runs `heapsnoop daemon` on a test's own JVMs, and on no others."""

import json
import re
import signal
import time

from testbed import daemon as plain
from testbed.cache import HEAPSNOOP
from testbed.process import Process, wait_until


def mark(lab):
    """The JVM flag that this test's daemon matches."""
    return plain.mark(lab.dir)


def marked_jvm(lab, main, *arguments, flags=(), **java_options):
    return lab.jvm(main, *arguments, flags=[mark(lab), *flags], **java_options)


def write_config(lab, tables="", **settings):
    """Writes daemon.toml. The defaults make the daemon quick, and its sampling dense. None leaves a key out."""
    settings = {"min_age": "0s", "window": "1s", "samples_per_second": 5000, **settings}
    path = lab.dir / "daemon.toml"
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()
                            if value is not None) + tables)
    return path


def daemon_options(lab):
    return plain.options(lab.dir)


class Daemon(Process):
    """`address` is where it listens, and `dir` where it keeps its recordings."""

    address = dir = None

    def wait_until_tracing(self, jvm):
        self.expect(rf"^tracing process {jvm.pid}\b", "stderr")
        return jvm

    def recordings(self, jvm):
        """The paths of that JVM's files so far, oldest first."""
        return re.findall(rf"^recording process {jvm.pid} into (.*)$", self.stderr, re.MULTILINE)

    def wait_for_rotation(self, jvm):
        """Returns the path of the file that was the newest."""
        before = self.recordings(jvm)
        wait_until(lambda: len(self.recordings(jvm)) > len(before), "a rotation")
        return before[-1]

    def stop(self):
        self.signal(signal.SIGTERM)
        return self.wait()


def start_daemon(lab, tables="", prefix=(), env=None, **settings):
    """`settings` are top-level keys of the config file, `tables` its further text, and `prefix` a wrapper command."""
    config = write_config(lab, tables, **settings)
    daemon = lab.start(*prefix, HEAPSNOOP, "daemon", "--config", config, *daemon_options(lab), kind=Daemon, env=env)
    daemon.address = plain.address(daemon)
    daemon.dir = lab.dir / "store"
    return daemon


def collect_on_record(lab, daemon, jvm):
    """Has the JVM collect, and returns once its newest file knows of that, which is some time after its answer."""
    def has_arrived():
        report = lab.report(daemon.recordings(jvm)[-1])
        basis = report["collections"]["old_basis"]
        return basis and report["recording"]["start_unix_ns"] + basis["start_ns"] > asked_ns

    asked_ns = time.time_ns()
    jvm.ask("gc")
    wait_until(has_arrived, "the collection in the recording")
