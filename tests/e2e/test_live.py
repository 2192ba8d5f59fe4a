"""What `live`, `alloc` and `garbage` show for programs whose answer is known."""

import pytest
from harness import (GIB, KIB, MIB, assert_covers, assert_estimate, each_collector, each_jdk, method_name,
                     site_row)

HEAP = ["-Xms512m", "-Xmx512m"]


@each_collector((11, "g1"), (11, "parallel"), (17, "g1"), (17, "z"), (17, "shenandoah"), (21, "serial"),
                (21, "generational-z"), (25, "g1"), (25, "parallel"), (25, "generational-z"),
                (25, "generational-shenandoah"))
def test_leak_hidden_in_100_times_as_much_garbage_ranks_first(lab, jdk, collector):
    jvm = lab.jvm("Leaky", jdk=jdk, collector=collector, flags=HEAP)
    recorder = lab.record(jvm)
    jvm.ask("hidden-leak 48")
    jvm.ask("churn 1024")  # twice the heap, so that a collection has examined all of the leak
    recording = recorder.stop()

    live = lab.report(recording)
    leak = live["rows"][0]
    assert (method_name(leak["site"]), leak["class"]) == ("Leaky.leak", "byte[]")
    assert_covers(leak["bytes"], 48 * MIB)
    assert_covers(leak["objects"], 48 * KIB)
    # About 100 samples give 20% to each side. An interval that covers by being huge is no answer.
    assert leak["bytes"]["high"] - leak["bytes"]["low"] < 0.8 * leak["bytes"]["estimate"]
    assert live["quality"]["lost_samples"] == live["quality"]["lost_live_bytes"] == 0
    assert_covers(site_row(lab.report(recording, "--view", "alloc"), "Leaky.churn")["bytes"], (4800 + 1024) * MIB)
    assert site_row(lab.report(recording, "--view", "garbage"), "Leaky.leak") is None
    jvm.finish()


@each_collector((11, "z"), (17, "parallel"), (21, "g1"), (21, "shenandoah"), (25, "serial"), (25, "generational-z"))
def test_forced_collection_tells_released_objects_from_kept_ones(lab, jdk, collector):
    jvm = lab.jvm("Leaky", jdk=jdk, collector=collector, flags=HEAP)
    recorder = lab.record(jvm, "--gc", "-i", "128k")
    for command in ("leak 128", "gc", "release", "leak 32"):
        jvm.ask(command)
    recording = recorder.stop()

    live = lab.report(recording)
    assert_covers(site_row(live, "Leaky.leak")["bytes"], 32 * MIB)
    assert live["live"]["unchecked"]["samples"] == 0
    assert live["collections"]["old_basis"]["forced"]
    assert_covers(site_row(lab.report(recording, "--view", "garbage"), "Leaky.leak")["bytes"], 128 * MIB)


@each_jdk(11, 21)
def test_late_leak_is_found_although_the_jvm_exits_after_its_last_collection(lab, jdk):
    recorder = lab.record(lab.java("LateLeak", jdk=jdk, flags=["-Xmx4g"]))
    live = lab.report(recorder.wait().path)

    assert_covers(site_row(live, "LateLeak.cache")["bytes"], 2 * GIB)
    assert_covers(site_row(live, "LateLeak.leak")["bytes"], 256 * MIB)
    churn = site_row(live, "LateLeak.churn")
    assert churn is None or churn["samples"] == 1  # the program keeps its last piece of garbage


@each_jdk(17)
def test_collection_is_forced_when_the_jvm_exits_first(lab, jdk):
    jvm = lab.jvm("Leaky", jdk=jdk, flags=["-Xms1g", "-Xmn512m"])
    recorder = lab.record(jvm, "--gc", "-i", "128k")
    jvm.ask("leak 64")
    jvm.finish()
    live = lab.report(recorder.wait().path)

    assert_covers(site_row(live, "Leaky.leak")["bytes"], 64 * MIB)
    assert live["collections"]["basis"]["forced"]
    assert all(each["forced"] for each in lab.report(recorder.path, "--view", "gc")["gc"])


def test_objects_that_no_collection_has_examined_are_not_live(lab):
    jvm = lab.jvm("Leaky", flags=["-Xms1g", "-Xmn512m"])
    recorder = lab.record(jvm)
    jvm.ask("churn 128")
    live = lab.report(recorder.stop())

    assert live["collections"]["count"] == 0
    assert live["rows"] == []
    assert_estimate(live["live"]["unexamined"]["bytes"]["estimate"], 128 * MIB)


@pytest.mark.parametrize("jdk,collector,options,liveness", [
    (17, "g1", ["--no-live"], "off_by_request"),
    (25, "generational-z", ["--no-live"], "off_by_request"),
])
def test_only_allocations_are_reported_without_live_tracking(lab, jdk, collector, options, liveness):
    jvm = lab.jvm("Leaky", jdk=jdk, collector=collector, flags=HEAP)
    recorder = lab.record(jvm, *options)
    jvm.ask("leak 128")
    jvm.ask("gc")
    recording = recorder.stop()

    live = lab.report(recording)
    assert live["recording"]["liveness"] == liveness
    assert live["rows"] == []
    assert "live_off" in [note["kind"] for note in live["notes"]]
    assert_covers(site_row(lab.report(recording, "--view", "alloc"), "Leaky.leak")["bytes"], 128 * MIB)
