"""Checks on what heapsnoop did, and did not do, to a process."""

import re
from pathlib import Path

from .statistics import KIB, MIB, assert_estimate


def helpers_in(pid):
    """The paths of the helper libraries that a process has mapped."""
    return set(re.findall(r"/\S*/libheapsnoop[^/\s]*\.so", Path(f"/proc/{pid}/maps").read_text()))


def refusal(process, cause):
    """Checks that heapsnoop has failed with one sentence of cause and remedy, and returns it."""
    process.finish(1)
    assert process.stdout == ""
    assert re.fullmatch(r"heapsnoop: .+; .+\n", process.stderr)
    assert re.search(cause, process.stderr)
    return process.stderr


def refusing(call, action):
    """The words before a command that run it under a seccomp filter. `action` is libseccomp's, as "ERRNO(1)"."""
    return ["/usr/bin/python3", "-Ic", "import os, seccomp, sys; rules = seccomp.SyscallFilter(seccomp.ALLOW); "
            f"rules.add_rule(seccomp.{action}, '{call}'); rules.load(); os.execv(sys.argv[1], sys.argv[1:])"]


def assert_unharmed(jvm):
    """The program still answers, and the JVM has put nothing, such as a thread dump, into its output."""
    assert jvm.ask("ping") == "pong"
    assert set(getattr(jvm, "process", jvm).stdout.split("\n")) <= {"ready", "pong", "done", ""}


def allocated_bytes(lab, recording, method):
    return sum(value for stack, value in lab.stacks(recording, "--view", "alloc").items() if method in stack)


def assert_holds_only(lab, recording, method, mib, interval_bytes=64 * KIB):
    """The recording has that much from Leaky.leak or Leaky.churn, and nothing from the other."""
    other, = {"Leaky.leak", "Leaky.churn"} - {method}
    # How exact the estimate is has tests of its own. JDK 11's sampler may be off by this much.
    assert_estimate(allocated_bytes(lab, recording, method), mib * MIB, interval_bytes, bias=0.15)
    assert allocated_bytes(lab, recording, other) == 0


def assert_can_record(lab, jvm):
    """Records a JVM that runs Leaky, and checks the result and the JVM."""
    recorder = lab.record(jvm, "-i", "64k")
    jvm.ask("churn 64")
    recording = recorder.stop()
    assert_holds_only(lab, recording, "Leaky.churn", 64)
    assert_unharmed(jvm)
    return recording
