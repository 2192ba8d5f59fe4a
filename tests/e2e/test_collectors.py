"""Tracking changes nothing in how the JVM collects, and claims only what a collection has shown."""

import re

import pytest
from harness import KIB, MIB, assert_covers, each_jdk, method_name, site_row, wait_until
from harness.observing import heap, jcmd, note_kinds, wait_for_report
from harness.scales import cases, scaled

LOG_GC = "-Xlog:gc:file=gc.log"


def gc_log(lab):
    return (lab.dir / "gc.log").read_text()


def live_bytes(report, *methods):
    return sum(row["bytes"]["estimate"] for row in report["rows"] if method_name(row["site"]) in methods)


@pytest.mark.full
@each_jdk()
def test_humongous_churn_has_only_its_own_full_collection(lab, jdk):
    recorder = lab.record(lab.java("HumongousChurn", jdk=jdk, flags=["-Xms1g", "-Xmx1g"])).wait()

    assert re.search(r"^G1 Old Generation=1$", recorder.stdout, re.MULTILINE)
    assert_covers(site_row(lab.report(recorder.path, "--view", "alloc"), "HumongousChurn.huge")["bytes"], 12_000 * MIB)
    assert live_bytes(lab.report(recorder.path), "HumongousChurn.huge") <= 13 * MIB  # three arrays


@each_jdk(11, 25)
def test_g1_reclaims_humongous_arrays_in_young_collections(lab, jdk):
    # With no marking, only young collections can reclaim them without a full one.
    jvm = lab.jvm("Sizes", jdk=jdk, flags=[*heap(128, 16), LOG_GC, "-XX:-G1UseAdaptiveIHOP",
                                           "-XX:InitiatingHeapOccupancyPercent=100"])
    recorder = lab.record(jvm, "-i", "128k")  # at 512k one run in 25 misses an array, beyond any number of sigmas
    jvm.ask(f"keep 1 2 {16 * KIB} {4 * MIB}")
    jvm.ask(f"mix 1 1 {512 * KIB} 1024,{4 * MIB}")
    jvm.ask(f"mix 1 1 {64 * KIB} 1024")
    recording = recorder.stop()

    assert "Pause Young" in gc_log(lab) and "Pause Full" not in gc_log(lab)
    live = lab.report(recording)
    assert_covers(site_row(live, "Sizes.site2")["bytes"], 16 * MIB)
    assert site_row(live, "Sizes.site1") is None
    assert_covers(site_row(lab.report(recording, "--view", "garbage"), "Sizes.site1")["bytes"], 512 * MIB)


@each_jdk(11, 17)
@pytest.mark.parametrize("counters", ["-XX:+UsePerfData", "-XX:-UsePerfData"])
def test_g1_s_marking_pauses_confirm_no_fresh_garbage(lab, jdk, counters):
    # A humongous array starts a marking, and the garbage follows while that runs.
    jvm = lab.jvm("Sizes", jdk=jdk, flags=[*heap(256, 64), LOG_GC, "-XX:-G1UseAdaptiveIHOP",
                                           "-XX:InitiatingHeapOccupancyPercent=10", counters])
    jvm.ask(f"keep 1 0 {16 * KIB} 32")
    jvm.ask("gc")
    recorder = lab.record(jvm, "-i", "8k")
    cleanups = gc_log(lab).count("Pause Cleanup")
    jvm.send(f"keep 1 1 {16 * KIB} {16 * MIB}\nmix 1 1 {8 * KIB} 1024,1024,1024")
    wait_until(lambda: gc_log(lab).count("Pause Cleanup") > cleanups, "the marking to end")
    jvm.finish()
    live = lab.report(recorder.wait().path)

    assert_covers(site_row(lab.report(recorder.path, "--view", "alloc"), "Sizes.site2")["bytes"], 8 * MIB)
    assert live_bytes(live, "Sizes.site2") == 0
    assert live["live"]["unexamined"]["samples"] > 0


@scaled("leak_mib", small=(17, 8), whole=32)
def test_a_slow_leak_outranks_fresh_garbage_with_no_forced_collection(lab, jdk, leak_mib):
    young_mib = 16 * leak_mib
    jvm = lab.jvm("Leaky", jdk=jdk, collector="parallel",
                  flags=[*heap(young_mib + 128, young_mib), "-XX:-UseAdaptiveSizePolicy", LOG_GC])
    recorder = lab.record(jvm, "-i", "128k")
    jvm.ask(f"hidden-leak {leak_mib}")
    # Ends with a known amount of garbage that no collection has seen.
    collections = gc_log(lab).count("Pause")
    while gc_log(lab).count("Pause") == collections:
        jvm.ask("churn 8")
    jvm.ask(f"churn {young_mib // 2}")
    live = lab.report(recorder.stop())

    assert method_name(live["rows"][0]["site"]) == "Leaky.leak"
    assert_covers(live["rows"][0]["bytes"], leak_mib * MIB)
    assert live["live"]["unexamined"]["bytes"]["estimate"] > 4 * leak_mib * MIB
    assert "Pause Full" not in gc_log(lab)
    basis = live["collections"]["basis"]
    assert (basis["kind"], basis["forced"], basis["number"]) == ("young", False, collections + 1)


@cases("jdk,collector,mib", [(11, "serial", 200), (17, "g1", 200), (25, "parallel", 200)], (21, "g1", 32))
def test_promoted_garbage_is_never_confirmed(lab, jdk, collector, mib):
    jvm = lab.jvm("Leaky", jdk=jdk, collector=collector, flags=[*heap(1024, 32), "-XX:MaxTenuringThreshold=1"])
    recorder = lab.record(jvm, "-i", "128k")
    for command in (f"leak {mib}", "churn 128", "release", "churn 128"):
        jvm.ask(command)
    live = lab.report(recorder.stop())

    row = site_row(live, "Leaky.leak")
    assert_covers(row["unchecked"]["bytes"], mib * MIB)
    assert row["unchecked"]["samples"] == row["samples"]
    assert live["collections"]["old_basis"] is None
    assert "unchecked" in note_kinds(live)


@cases("jdk,collector", [(11, "z"), (11, "serial"), (17, "parallel"), (21, "g1"), (21, "z"), (21, "shenandoah"),
                         (25, "shenandoah"), (25, "generational-shenandoah"), (25, "generational-z")],
       (17, "z"), (17, "shenandoah"))
def test_reports_in_the_middle_of_collections_show_the_leak_and_count_cycles(lab, jdk, collector):
    jvm = lab.jvm("Leaky", jdk=jdk, collector=collector, flags=["-Xms128m", "-Xmx128m", LOG_GC])
    recorder = lab.record(jvm, "-i", "128k")
    jvm.ask("leak 32")
    jvm.ask("gc")
    seen = 0
    for _ in range(2):
        jvm.send("churn 512")
        live = wait_for_report(lab, recorder, lambda report: report["collections"]["count"] > seen and report["rows"])
        seen = live["collections"]["count"]
        assert method_name(live["rows"][0]["site"]) == "Leaky.leak"
    jvm.finish()
    live = lab.report(recorder.wait().path)

    assert method_name(live["rows"][0]["site"]) == "Leaky.leak"
    assert_covers(live["rows"][0]["bytes"], 32 * MIB)
    assert "outside_heap" not in note_kinds(live)
    if collector != "g1":  # whose two marking pauses share a number in the log
        assert live["collections"]["count"] <= len(set(re.findall(r"GC\((\d+)\)", gc_log(lab))))


@each_jdk(21)
def test_with_epsilon_the_report_says_that_no_gc_has_run(lab, jdk):
    jvm = lab.jvm("Leaky", jdk=jdk, collector=None,
                  flags=["-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xms128m", "-Xmx128m"])
    recorder = lab.record(jvm, "-i", "64k")
    jvm.ask("settle")
    jvm.ask("leak 32")
    recording = recorder.stop()

    live = lab.report(recording)
    assert (live["jvm"]["collector"], live["rows"]) == ("Epsilon", [])
    assert "no_gc" in note_kinds(live)
    assert_covers(site_row(lab.report(recording, "--view", "alloc"), "Leaky.leak")["bytes"], 32 * MIB)


@each_jdk(21, since=21)
@pytest.mark.parametrize("cached_bytes", [7_900_000, 8_000_000], ids=["told-apart", "alike"])
def test_a_last_ditch_gc_that_moves_humongous_arrays_invents_no_leak(lab, jdk, cached_bytes):
    recorder = lab.record(lab.java("LastDitch", cached_bytes, 8_000_000, jdk=jdk, flags=["-Xmx256m"])).wait()
    live = lab.report(recorder.path)

    kept_bytes = int(recorder.expect(r"^keeps (\d+)")[1]) * 8_000_016
    assert site_row(lab.report(recorder.path, "--view", "alloc"), "LastDitch.cacheOne")
    assert live_bytes(live, "LastDitch.cacheOne") == 0
    if cached_bytes != 8_000_000:
        assert live_bytes(live, "LastDitch.keepOne") == pytest.approx(kept_bytes, rel=1e-4)
    else:
        assert live_bytes(live, "LastDitch.keepOne") + live["quality"]["lost_live_bytes"] >= kept_bytes
        assert "lost" in note_kinds(live)


@each_jdk(17)
@pytest.mark.parametrize("collector", ["parallel", "serial", "g1"])
def test_the_full_gc_of_a_class_histogram_is_counted(lab, jdk, collector):
    jvm = lab.jvm("Leaky", jdk=jdk, collector=collector, flags=heap(256, 32))
    recorder = lab.record(jvm)
    for command in ("leak 48", "gc", "release"):
        jvm.ask(command)
    jcmd(lab, jvm, "GC.class_histogram")
    jvm.ask("churn 128")
    collections = lab.report(recorder.stop(), "--view", "gc")["gc"]

    (freeing,) = [row for row in collections if any(site["site"]["method"] == "leak" for site in row["freed_rows"])]
    assert freeing["kind"] == "full"


@pytest.mark.parametrize("jdk,collector", [(17, "z"), (21, "shenandoah")])
def test_checked_jni_calls_keep_no_garbage_alive(lab, jdk, collector):
    jvm = lab.jvm("Leaky", jdk=jdk, collector=collector, flags=["-Xmx128m", "-Xcheck:jni"])
    recorder = lab.record(jvm, "-i", "64k")
    for command in ("gc", "settle", "leak 16", "churn 1024"):
        jvm.ask(command)
    live = lab.report(recorder.stop())

    assert_covers(site_row(live, "Leaky.leak")["bytes"], 16 * MIB)
    assert site_row(lab.report(recorder.path, "--view", "alloc"), "Leaky.churn")
    assert live_bytes(live, "Leaky.churn") < 4 * MIB  # what the thread had in hand at a marking's start
