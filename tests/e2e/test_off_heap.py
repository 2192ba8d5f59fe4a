"""--off-heap: what is sampled, and what the views make of it."""

import json
import re
import time

import pytest
from harness import KIB, MIB, assert_covers, assert_estimate, each_collector, each_jdk
from harness.daemon import mark, start_daemon
from harness.observing import wait_for_report
from harness.off_heap import ALLOCATORS, first_method, held_bytes, leaks_command, start_mallocs
from harness.pages import page_of, size_of
from harness.profiles import read_pprof
from harness.receivers import fetch, metric, wait_for_window
from harness.reports import site_row
from testbed import programs, workloads
from testbed.cache import HEAPSNOOP
from testbed.process import wait_until

FUNCTIONS = ["malloc", "calloc", "realloc", "memalign", "aligned_alloc", "posix_memalign", "strdup", "new", "sized-new",
             "new[]", "mmap", "mremap"]
WAYS = ["netty", "direct", "deflater", "rocks", "ffm"]


def full(*values):
    return [pytest.param(value, marks=pytest.mark.full) for value in values]


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_each_function_is_sampled_and_its_frees_are_followed(lab, allocator):
    jvm = start_mallocs(lab, allocator, loaded=False)
    recorder = lab.record(jvm, "--off-heap", "-i", "64k", "--ring", "16m")
    jvm.ask("load")
    jvm.ask("churn 1 1")
    if allocator != "glibc":  # a lazily bound library shows only then which allocator it uses
        wait_until(lambda: jvm.ask("redirected") == "true", "the redirection")
    for function in FUNCTIONS:
        jvm.ask(f"leak {function} 256 {32 * KIB}")
    jvm.ask(f"release {256 * len(FUNCTIONS)}")
    for function in FUNCTIONS:
        jvm.ask(f"leak {function} 256 {32 * KIB}")
    recording = recorder.stop()

    stacks = lab.stacks(recording, "--off-heap")
    for kind, functions in ("malloc", 10), ("mmap", 2):
        held = sum(size for stack, size in stacks.items() if "Mallocs.leak" in stack and stack[-1] == kind)
        assert_estimate(held, functions * 8 * MIB, 64 * KIB)
    assert_estimate(held_bytes(lab, recording, "Mallocs.leak", "--view", "garbage"), (96 + 8 + 2) * MIB, 64 * KIB)


@each_jdk(17)
@pytest.mark.parametrize("flags", [[], *full(["-Xint"], ["-Xcomp", "-XX:TieredStopAtLevel=1"])], ids=str)
def test_a_stack_has_its_java_and_native_frames(lab, jdk, flags):
    jvm = start_mallocs(lab, jdk=jdk, flags=[*flags, "-Xcheck:jni"])
    recorder = lab.record(jvm, "--off-heap")
    jvm.ask(f"leak malloc 4 {16 * MIB}")
    jvm.ask(f"thread 2 {16 * MIB}")
    recording = recorder.stop()

    stacks = {tuple(frame.split("(")[0] for frame in stack): size
              for stack, size in lab.stacks(recording, "--off-heap").items()}
    (java, java_bytes), (own, own_bytes) = sorted(stacks.items(), key=lambda item: -item[1])[:2]
    assert (java[0], java_bytes) == ("Mallocs.main", 64 * MIB)
    assert java[-6:] == ("Mallocs.leak", "Mallocs.keep", "Java_Mallocs_keep", "mallocs::keep", "mallocs::allocate",
                         "malloc")
    assert (own[0], own[-3:], own_bytes) == ("[no Java frames]", ("mallocs::keep", "mallocs::allocate", "malloc"),
                                             32 * MIB)
    assert not [stack for stack in lab.stacks(recording, "--view", "alloc") if stack[-1] in ("malloc", "mmap")]
    assert "WARNING" not in jvm.stdout


def test_what_the_jvm_allocates_for_heapsnoop_is_not_the_programs(lab):
    jvm = lab.jvm("TightLoop", 8, 1, flags=["-Xmx64m"])
    workloads.work(jvm, 1)
    recorder = lab.record(jvm, "--off-heap", "--stacks", "verify")
    workloads.work(jvm, 4)
    recording = recorder.stop()
    assert lab.report(recording, "--view", "alloc")["total"]["bytes"]["estimate"] > 100 * MIB
    assert held_bytes(lab, recording, "TightLoop.allocate", "--view", "alloc") < 4 * MIB


def test_a_mapping_counts_as_far_as_it_is_mapped(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap")
    jvm.ask(f"leak mmap 2 {64 * MIB}")
    for part in "0 4", "24 32", "10 14", "12 16":
        jvm.ask(f"unmap {part}")
    assert held_bytes(lab, recorder.stop(), "Java_Mallocs_keep", "--include", "class:mmap") == \
        pytest.approx(2 * 28 * MIB, abs=KIB)


@each_collector((17, "g1"))
def test_the_java_heap_is_not_counted_as_a_mapping(lab, jdk, collector):
    jvm = lab.jvm("Leaky", jdk=jdk, collector=collector, flags=["-Xms8m", "-Xmx400m"])
    recorder = lab.record(jvm, "--off-heap")
    jvm.ask("leak 200")
    assert lab.report(recorder.stop(), "--off-heap")["total"]["bytes"]["estimate"] < 50 * MIB


def test_churn_of_one_size_does_not_hide_blocks_of_another(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap")
    jvm.ask(f"churn 4000000 {64 * KIB}")
    jvm.ask(f"leak malloc 16384 {4 * KIB}")
    recording = recorder.stop()
    assert_estimate(held_bytes(lab, recording, "Mallocs.leak"), 64 * MIB)
    churn = site_row(lab.report(recording, "--off-heap", "--view", "alloc"), "Mallocs.churn", "malloc")
    assert_covers(churn["bytes"], 4_000_000 * 64 * KIB)
    assert churn["samples"] < 5000


def record_with_older_blocks(lab, command):
    jvm = start_mallocs(lab)
    jvm.ask(f"older 1000 {64 * KIB}")
    recorder = lab.record(jvm, "--off-heap", "--gc")
    jvm.ask(command)
    return recorder.stop()


@pytest.mark.parametrize("cache,status", [("grows", 1), ("evicts", 0)])
def test_a_cache_that_only_replaces_older_blocks_is_no_leak(lab, cache, status):
    recording = record_with_older_blocks(lab, f"cache 900 {cache}")
    assert_estimate(held_bytes(lab, recording, "Mallocs.cache"), 900 * 64 * KIB)
    lab.heapsnoop("check", recording, "--off-heap", "no leaks", status=status)
    text = " ".join(lab.heapsnoop("report", recording, "--off-heap", "--view", "leaks").stdout.split())
    assert ("took the place of older blocks" in text) == (cache == "evicts")


def test_a_block_that_realloc_keeps_growing_is_a_leak_at_its_true_rate(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap", "--gc")
    start_s = time.monotonic()
    jvm.ask("append 1000")
    rate = 1000 * 64 * KIB / (time.monotonic() - start_s)
    leaks = lab.report(recorder.stop(), "--off-heap", "--view", "leaks")
    assert (leaks["verdict"], first_method(leaks)) == ("leak", "Mallocs.enlarge")
    assert rate / 2 < leaks["rows"][0]["bytes_per_second"]["estimate"] < rate * 2


def test_the_interval_allows_for_a_leak_among_blocks_of_a_busy_size(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap", "--gc")
    jvm.ask(f"leak mmap 1 {MIB * 4}")
    for _ in range(30):
        jvm.ask(f"churn 1000000 {64 * KIB}")
        jvm.ask(f"leak malloc 32 {64 * KIB}")
    assert lab.report(recorder.stop(), "--off-heap")["total"]["bytes"]["high"] > 64 * MIB


@pytest.mark.full
def test_blocks_that_are_freed_through_a_pointer_from_dlsym_are_no_leak(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap", "--gc")
    jvm.ask("cache 900 unseen")
    recording = recorder.stop()
    assert held_bytes(lab, recording, "Mallocs.cache") < 4 * MIB
    assert lab.report(recording, "--off-heap", "--view", "leaks")["verdict"] != "leak"


@pytest.mark.full
def test_such_frees_do_not_make_a_leak_of_a_cache_beside_them(lab):
    recording = record_with_older_blocks(lab, "both 900")
    verdict = lab.heapsnoop("check", recording, "--off-heap", "no leaks", status=3).stdout
    assert "FFM or JNA" in " ".join(verdict.split())


def test_a_cache_does_not_hide_growth_that_has_no_samples(lab):
    recording = record_with_older_blocks(lab, "trickle by-pointer 900 cache")
    verdict = lab.heapsnoop("check", recording, "--off-heap", "no leaks", status=3).stdout
    assert "malloc" in verdict and "Mallocs" not in verdict


def test_a_leak_in_a_range_that_was_reserved_earlier_is_not_cleared(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap", "--gc")
    jvm.ask("trickle commit 900")
    assert first_method(lab.report(recorder.stop(), "--off-heap", "--view", "leaks")) == "Mallocs.keep"


@pytest.mark.full
def test_reservations_do_not_make_a_leak_of_a_cache_beside_them(lab):
    recording = record_with_older_blocks(lab, "trickle reserve 900 cache")
    lab.heapsnoop("check", recording, "--off-heap", "no leaks", status=3)


@pytest.mark.full
def test_a_leak_is_not_cleared_after_more_than_the_resident_memory_was_unmapped(lab):
    jvm = start_mallocs(lab)
    jvm.ask(f"leak mmap 4 {256 * MIB}")
    recorder = lab.record(jvm, "--off-heap", "--gc")
    time.sleep(1.5)
    jvm.ask("release 4")
    time.sleep(1)
    jvm.ask("cache 3000 grows")
    leaks = lab.report(recorder.stop(), "--off-heap", "--view", "leaks", "--from", "3s")
    assert first_method(leaks) == "Mallocs.keep"


@pytest.mark.full
def test_frees_that_went_unseen_before_a_recording_do_not_count_against_it(lab):
    jvm = start_mallocs(lab)
    lab.record(jvm, "--off-heap")
    jvm.ask(f"replace-unseen 400 {64 * KIB}")
    recorder = lab.record(jvm, "--off-heap", "--gc")
    jvm.ask("cache 1500 grows")
    lab.heapsnoop("check", recorder.stop(), "--off-heap", "no leaks", status=1)


def record_way(lab, way, state, *options):
    jvm = lab.start(*leaks_command(lab, way, state))
    jvm.expect("^ready$")
    jvm.ask("run 200")
    recorder = lab.record(jvm, "--off-heap", *options)
    lost_bytes = int(jvm.ask("run 2500"))
    return recorder.stop(), lost_bytes


@pytest.mark.full
@pytest.mark.parametrize("way", WAYS)
def test_a_leak_names_its_method(lab, way):
    recording, lost_bytes = record_way(lab, way, "leaking", "--gc")
    leaks = lab.report(recording, "--off-heap", "--view", "leaks")
    assert (leaks["verdict"], first_method(leaks)) == ("leak", f"OffHeapLeaks.{way}")
    held = lab.report(recording, "--off-heap", "--include", f"OffHeapLeaks.{way}")["total"]["bytes"]
    assert_covers(held, lost_bytes)
    text = " ".join(lab.heapsnoop("report", recording, "--off-heap", "--top", "1").stdout.split())
    assert ("chunks that it added to a pool of Netty" in text) == (way == "netty")


@pytest.mark.full
@pytest.mark.parametrize("way", WAYS)
def test_its_repair_comes_out_clean(lab, way):
    recording, _ = record_way(lab, way, "repaired", "--gc")
    lab.heapsnoop("check", recording, "--off-heap", "no leaks")


@pytest.mark.full
def test_direct_buffers_that_wait_for_a_collection_are_no_proved_leak(lab):
    recording, _ = record_way(lab, "direct", "repaired")
    assert lab.report(recording, "--off-heap", "--view", "leaks")["verdict"] != "leak"


@pytest.mark.full
def test_a_jvm_that_its_cgroup_kills_leaves_the_line(lab, limit_memory):
    jvm = lab.start(*leaks_command(lab, "rocks", "leaking"))
    jvm.expect("^ready$")
    limit_memory(jvm, 200 * MIB)
    recorder = lab.record(jvm, "--off-heap")
    jvm.send("run 100000")
    report = lab.report(recorder.wait().path, "--off-heap")
    assert report["ending"]["kind"] == "killed_for_memory"
    assert (first_method(report), report["rows"][0]["site"]["line"]) == (
        "OffHeapLeaks.rocks", programs.line_of("../off-heap/src/OffHeapLeaks.java", "batch.put("))


def test_stream_and_top_show_blocks(lab):
    jvm = start_mallocs(lab)
    stream = lab.start(HEAPSNOOP, "stream", jvm.pid, "--off-heap", "--class", "malloc")
    top = lab.start(HEAPSNOOP, "top", jvm.pid, "--off-heap", "--every", "200ms")
    stream.expect('"start"')
    top.expect("SITE")
    jvm.ask(f"leak malloc 2 {32 * MIB}")
    jvm.ask("release 1")
    top.expect(r"^ *3[23]\.\d MiB .*Mallocs\.keep.* malloc$")
    top.expect(r"^Other memory: .*malloc")
    born = json.loads(stream.expect(rf'^.*"size_bytes": ?{32 * MIB},.*$')[0])
    freed = json.loads(stream.expect(rf'^.*"free".*"id": ?{born["id"]},.*$')[0])
    assert (born["off_heap"], born["class"], born["stack"][-1]["method"][:17]) == (True, "malloc", "mallocs::allocate")
    assert (freed["collection"], freed["time_ns"] - freed["age_ns"]) == (None, born["time_ns"])


def test_compare_finds_the_site_that_changed(lab):
    jvm = start_mallocs(lab)
    recordings = []
    for blocks in 1, 5:
        recorder = lab.record(jvm, "--off-heap")
        jvm.ask(f"leak malloc {blocks} {16 * MIB}")
        recordings.append(recorder.stop())
    assert re.search(r"Mallocs\.keep.* malloc", lab.heapsnoop("compare", *recordings, "--off-heap").stdout)
    assert "Mallocs.keep" not in lab.heapsnoop("compare", *recordings).stdout


def test_the_page_shows_both_memories(lab, browser):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap")
    jvm.ask(f"leak malloc 4 {16 * MIB}")
    browser.open(page_of(lab, recorder.stop()))
    assert "malloc" not in "".join(browser.texts(".sites .type"))
    browser.click(".memories button", "Off the heap")
    browser.click("#stacks .choice button", "Live")
    site, _, size, *_ = browser.rows(".sites")[0]
    assert (site, size_of(size)) == ("Mallocs.keep(Mallocs.java) malloc", pytest.approx(64 * MIB, abs=2 * MIB))
    browser.click(".memories button", "Java heap")
    assert "malloc" not in "".join(browser.texts(".sites .type"))
    browser.assert_quiet()


def test_the_daemon_keeps_blocks_across_files_and_exports_them_apart(lab):
    daemon = start_daemon(lab, off_heap=True, rotate_every="1s")
    jvm = daemon.wait_until_tracing(start_mallocs(lab, flags=[mark(lab)]))
    jvm.ask(f"leak mmap 4 {16 * MIB}")
    daemon.wait_for_rotation(jvm)
    jvm.ask("release 1")

    def profile(name):
        return read_pprof(fetch(daemon.address, f"/jvms/{jvm.pid}/debug/pprof/{name}"))

    wait_for_window(daemon, jvm)
    wait_until(lambda: profile("offheap").total("inuse_space", "mmap") // (16 * MIB) == 3, "the free")
    assert profile("heap").total("alloc_space", "mmap") == 0
    wait_until(lambda: metric(daemon, "heapsnoop_site_off_heap_live_bytes", **{"class": "mmap"}) >= 48 * MIB, "a site")
    assert held_bytes(lab, daemon.wait_for_rotation(jvm), "Mallocs.leak", "--include", "class:mmap") == 48 * MIB
    joined = lab.record(jvm, "--off-heap").stop()
    assert held_bytes(lab, joined, "Mallocs.leak", "--include", "class:mmap") == 48 * MIB


def test_a_recording_of_only_the_heap_says_so(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm)
    assert jvm.ask("redirected") == "false"
    wait_for_report(lab, recorder, lambda report: True)
    assert "record with --off-heap" in lab.heapsnoop("report", recorder.stop(), "--off-heap", status=2).stderr
