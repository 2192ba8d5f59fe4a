"""Sizes and questions a JVM, and follows a recording that is still being written."""

import re
from pathlib import Path

from testbed.process import TIMEOUT_S, wait_until

from .statistics import MIB


def heap(mib, young_mib):
    """Flags for a heap that touches few pages and never changes size."""
    return [f"-Xms{mib}m", f"-Xmx{mib}m", f"-Xmn{young_mib}m"]


def jcmd(lab, jvm, *command):
    tool = Path(jvm.command[0]).with_name("jcmd")
    return lab.start(tool, "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", jvm.pid, *command).finish().stdout


def jni_references(lab, jvm):
    """The numbers of global and of weak references, once they are steady: a compilation holds some while it lasts."""
    readings = []

    def is_steady():
        found = re.search(r"JNI global refs: (\d+), weak refs: (\d+)", jcmd(lab, jvm, "Thread.print"))
        readings.append((int(found[1]), int(found[2])))
        return readings[-1] in readings[:-1]

    wait_until(is_steady, "the number of JNI references to settle")
    return readings[-1]


def note_kinds(report):
    return {note["kind"] for note in report["notes"]}


def relative_width(figure):
    return (figure["high"] - figure["low"]) / figure["estimate"]


def wait_for_report(lab, recorder, condition, *options, timeout_s=TIMEOUT_S):
    """Returns the first report of a growing recording that meets the condition."""
    seen_bytes = 0

    def look():
        nonlocal seen_bytes
        previous_bytes, seen_bytes = seen_bytes, recorder.path.stat().st_size
        return seen_bytes != previous_bytes and condition(report := lab.report(recorder.path, *options)) and report

    return wait_until(look, "the recording to catch up", timeout_s)


def wait_for_allocation(lab, recorder, mib):
    """Waits until the file holds a reading of the JVM's counter of that much, and so all that came before."""
    return wait_for_report(lab, recorder, lambda report: (report["allocation"]["jvm_bytes"] or 0) >= mib * MIB)
