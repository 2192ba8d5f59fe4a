"""What will not work is said before a recording, and not only after it."""

import re

import pytest

EPSILON = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xmx64m", "-Xlog:disable"]


def warnings_of(recorder):
    return re.findall(r"^warning: (.*)", recorder.stderr.partition("recording process")[0], re.MULTILINE)


@pytest.mark.parametrize("flags,words", [
    (["-XX:+UseShenandoahGC", "-XX:+DisableExplicitGC"], "Shenandoah ignores"),
    pytest.param(EPSILON, "Epsilon never collects", marks=pytest.mark.full)])
def test_a_collector_that_will_not_collect(lab, flags, words):
    jvm = lab.jvm("Idle", collector=None, flags=flags)
    assert re.search(rf"^note +collector +{words}", lab.heapsnoop("doctor", jvm.pid).stdout, re.MULTILINE)
    recorder = lab.record(jvm, "--gc")
    (warning,) = warnings_of(recorder)
    assert warning.startswith(words)
    recorder.stop()
    assert "did not collect" in recorder.stderr


def test_the_jvm_of_a_command(lab):
    (warning,) = warnings_of(lab.record(lab.java("Idle", collector=None, flags=EPSILON)))
    assert "only allocations show" in warning


def test_a_heap_that_is_too_large_to_search(lab):
    jvm = lab.jvm("Leaky")
    jvm.ask("leak 64")
    recorder = lab.heapsnoop("record", jvm.pid, "-d", "100ms", "--why", "--max-pause", "1ms")
    (search,) = warnings_of(recorder)
    assert re.fullmatch(r".*--why will find no answer: .*; raise --max-pause", search)
