"""The verdict of `no leaks` on shapes that mislead. tools/leak-corpus has many more."""

import pytest
from testbed.helper import Helper
from testbed.process import wait_until

PASS, FAIL, UNDECIDED = 0, 1, 3
NO_YOUNG_GC = ["-Xms512m", "-Xmn400m"]


def record(lab, way, flags=("-Xmx256m", "-Xmn16m")):
    jvm = lab.jvm("Keepers", way, flags=list(flags), collector="g1")
    recorder = lab.record(jvm, "--gc", "-i", "64k")
    jvm.ask("start")
    return recorder.stop()


@pytest.mark.parametrize("options,interval_kib", [((), 64), (("-i", "512k"), 512)])
def test_gc_samples_a_slow_jvm_more_finely_unless_the_interval_is_given(lab, options, interval_kib):
    jvm = lab.jvm("Leaky", jdk=25)
    recorder = lab.record(jvm, "--gc", *options)
    wait_until(lambda: Helper(jvm.pid).state()["jvm_interval_bytes"] <= interval_kib << 10, "the interval")
    jvm.ask("leak 8")
    samples = lab.report(recorder.stop())["total"]["samples"]
    expected = (8 << 10) / interval_kib
    assert samples == pytest.approx(expected, abs=5 * expected**0.5)  # 5 sigmas


def test_a_cache_whose_entries_outlive_the_recording_is_no_leak(lab):
    recording = record(lab, "expiring")
    lab.heapsnoop("check", recording, "no leaks", status=PASS)
    report = lab.report(recording, "--view", "leaks")
    assert report["verdict"] == "no_leak"
    assert report["heap_change"]["after_bytes"] == pytest.approx(report["heap_change"]["before_bytes"], abs=2 << 20)


@pytest.mark.parametrize("way", ["weak", pytest.param("finalizable", marks=pytest.mark.full)])
def test_what_references_let_go_of_is_no_leak(lab, way):
    lab.heapsnoop("check", record(lab, way, NO_YOUNG_GC), "no leaks", status=PASS)


@pytest.mark.full
def test_a_sliding_window_is_no_leak_in_any_range(lab):
    recording = record(lab, "window")
    since_ns = lab.report(recording, "--view", "leaks")["heap_change"]["to_ns"]
    for tenths in range(9):
        assert lab.report(recording, "--view", "leaks", "--from", f"{since_ns * tenths // 10_000}us")["rows"] == []


@pytest.mark.full
@pytest.mark.parametrize("way", ["steps", "stopped", "shrinking"])
def test_what_stays_never_passes(lab, way):
    result = lab.heapsnoop("check", record(lab, way), "no leaks", status=None)
    assert result.status in ((FAIL, UNDECIDED) if way == "steps" else (UNDECIDED,))
    assert "Keepers.payload" in result.stdout


def test_a_leak_does_not_hide_in_the_room_of_finalizable_garbage(lab):
    jvm = lab.jvm("Keepers", "steady", flags=NO_YOUNG_GC, collector="g1")
    jvm.ask("litter")
    recorder = lab.record(jvm, "--gc", "-i", "64k")
    jvm.ask("start")
    assert "Keepers.payload" in lab.heapsnoop("check", recorder.stop(), "no leaks", status=FAIL).stdout


@pytest.mark.full
def test_a_queue_that_falls_behind_is_a_leak_and_a_window_is_none(lab):
    backlog, window = (lab.record(lab.jvm("Ticking", way, collector="g1"), "--gc", "-i", "64k", "-d", "20s")
                       for way in ("backlog", "window"))
    assert "falls behind" in lab.heapsnoop("check", backlog.wait().path, "no leaks", status=FAIL).stdout
    lab.heapsnoop("check", window.wait().path, "no leaks", status=PASS)


@pytest.mark.parametrize("collector", ["generational-z", *(pytest.param(name, marks=pytest.mark.full)
                                                           for name in ("g1", "parallel", "z", "shenandoah"))])
def test_an_array_is_a_leak_between_its_resizes_only_while_it_fills(lab, collector):
    recorders = []
    for last_ms in (20_000, 6_500):
        jvm = lab.jvm("Appender", str(last_ms), jdk=21, flags=["-Xmx256m"], collector=collector)
        recorders.append(lab.record(jvm, "--gc", "-d", "10s"))
        jvm.ask("start")
    filling, stopped = (recorder.wait().path for recorder in recorders)
    assert "Appender.run" in lab.heapsnoop("check", filling, "no leaks", status=FAIL).stdout
    lab.heapsnoop("check", stopped, "no leaks", status=UNDECIDED)


@pytest.mark.full
@pytest.mark.parametrize("way", ["weak", "finalizable"])
def test_a_quiet_program_that_exits_without_collecting_has_no_leak(lab, way):
    recording = lab.record(lab.java("Ticking", way, "3", flags=NO_YOUNG_GC, collector="g1"), "--gc").wait().path
    assert all(each["forced"] for each in lab.report(recording, "--view", "gc")["gc"])
    lab.heapsnoop("check", recording, "no leaks", status=PASS)
