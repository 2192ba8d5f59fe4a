"""`heapsnoop memory`, and what recordings make of the same figures."""

import json
import mmap
import re
import struct
from collections import Counter
from pathlib import Path

import pytest

from harness import MIB, each_collector
from harness.containers import Container, as_user, java
from harness.observing import heap, jcmd, note_kinds, wait_for_report
from harness.pages import page_of
from harness.processes import suspend
from testbed import jdks

FAIL, UNDECIDED = 1, 3
NMT_PARTS = {"Java Heap": "heap", "Class": "metaspace", "Metaspace": "metaspace", "Code": "code", "GC": "collector",
             "GCCardSet": "collector", "Thread Stack": "stacks"}


def memory(lab, pid):
    found = json.loads(lab.heapsnoop("memory", pid, "--format", "json").stdout)
    assert sum(filter(None, found["resident"].values())) == found["rss_bytes"]
    return found


def resident_bytes(pid, start, end):
    with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:
        pagemap.seek(start // mmap.PAGESIZE * 8)
        entries = pagemap.read((end - start + mmap.PAGESIZE - 1) // mmap.PAGESIZE * 8)
    # Present, and the process's own: not the page of zeros.
    return mmap.PAGESIZE * sum(entry >> 63 & entry >> 56 & 1 for (entry,) in struct.iter_unpack("Q", entries))


def resident_by_nmt(pid, detail):
    """What is resident of the regions that Native Memory Tracking lists."""
    parts = Counter()
    region = r"^\[(0x\w+) - (0x\w+)\] reserved.* for (.+?)(?: from)? *$"
    for start, end, kind in re.findall(region, detail, re.MULTILINE):
        if kind in NMT_PARTS and int(end, 16) - int(start, 16) <= 2048 * MIB:
            parts[NMT_PARTS[kind]] += resident_bytes(pid, int(start, 16), int(end, 16))
    return parts


def rss_by_smaps(pid):
    """With one of the three views that ZGC with one generation has of its heap."""
    total, views = 0, Counter()
    for start, path, kib in re.findall(r"^(\w+)-\w+ \S+ \S+ \S+ \S+ *(.*)\n(?:.*\n)*?Rss: +(\d+)",
                                       Path(f"/proc/{pid}/smaps").read_text(), re.MULTILINE):
        if "java_heap" in path:
            views[int(start, 16) >> 42] += int(kib) << 10
        else:
            total += int(kib) << 10
    return total + max(views.values(), default=0)


@each_collector((17, "g1"), (25, "generational-z"))
def test_the_parts_agree_with_native_memory_tracking_and_smaps(lab, jdk, collector):
    flags = ["-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", "-XX:NativeMemoryTracking=detail"]
    jvm = lab.jvm("Footprint", jdk=jdk, collector=collector, flags=flags)
    for line in ("direct 24", "map 16", "threads 40", "loaders 500", "churn 64", "gc", "direct-bytes", "classes"):
        jvm.ask(line)
    direct_bytes, classes = int(jvm.ask("direct-bytes")), int(jvm.ask("classes"))
    detail = jcmd(lab, jvm, "VM.native_memory", "detail", "scale=MB")  # Any finer, and it names each call site.
    summary = jcmd(lab, jvm, "VM.native_memory", "summary", "scale=KB")
    suspend(jvm.pid)
    found = memory(lab, jvm.pid)
    parts = {name.removesuffix("_bytes"): size for name, size in found["resident"].items()}
    tracked = resident_by_nmt(jvm.pid, detail)

    assert found["rss_bytes"] == pytest.approx(rss_by_smaps(jvm.pid), abs=2 * MIB)
    if (jdk, collector) != (11, "z"):  # It does not touch the whole heap.
        assert parts["heap"] == pytest.approx(512 * MIB, abs=2 * MIB)
    for part in ("metaspace", "code", "stacks"):
        assert parts[part] == pytest.approx(tracked[part], abs=MIB // 2), part
    # Mark stacks and the like are not found.
    assert tracked["collector"] - 3 * MIB <= parts["collector"] <= tracked["collector"] + MIB // 2
    tracked_malloc = sum(int(kib) << 10 for kib in re.findall(r"^ +\((?:malloc|arena)=(\d+)KB", summary, re.MULTILINE))
    assert 24 * MIB < parts["malloc"] - found["malloc_free_bytes"] < tracked_malloc + 16 * MIB
    assert parts["mapped_buffers"] == 16 * MIB
    mark_stacks = resident_bytes(jvm.pid, 21 << 40, (21 << 40) + 64 * MIB) if (jdk, collector) == (11, "z") else 0
    assert parts["other"] - mark_stacks < 5 * MIB and parts["unknown"] < 2 * MIB
    assert found["direct_buffer_bytes"] == direct_bytes >= 24 * MIB
    assert found["classes"] == pytest.approx(classes, abs=20)
    assert 501 <= found["class_loaders"] <= 504 and 41 < found["threads"] < 70
    assert found["allocator"] == "glibc"


@pytest.mark.parametrize("jdk,arenas", [(17, "4"), pytest.param(17, "1", marks=pytest.mark.full),
                                        pytest.param(jdks.NEWEST, "4", marks=pytest.mark.full),  # with its own glibc
                                        pytest.param(jdks.NEWEST, "1", marks=pytest.mark.full)])
def test_malloc_counts_what_is_resident_and_says_what_is_free(lab, jdk, arenas):
    jvm = lab.start(*lab.java("Footprint", jdk=jdk, flags=["-Xint"]), env={"MALLOC_ARENA_MAX": arenas})
    jvm.expect("^ready$")
    before = memory(lab, jvm.pid)
    for line in ("malloc 8 2048", "malloc 2 65536 untouched", "malloc 2400 32"):
        jvm.ask(line)
    full = memory(lab, jvm.pid)
    jvm.ask("free-every-other")
    holed = memory(lab, jvm.pid)

    grown = full["resident"]["malloc_bytes"] - before["resident"]["malloc_bytes"]
    assert grown == pytest.approx((16 + 75) * MIB, abs=2 * MIB)
    assert holed["malloc_free_bytes"] - full["malloc_free_bytes"] == pytest.approx(37.5 * MIB, abs=MIB)
    assert 1 <= holed["arenas"] <= int(arenas)
    assert re.search(r"MiB +\d+% +malloc +3\d\.\d MiB is free, in glibc's", lab.heapsnoop("memory", jvm.pid).stdout)


@pytest.mark.parametrize("allocator,library", [("jemalloc", "libjemalloc.so.2"),
                                               ("tcmalloc", "libtcmalloc_minimal.so.4")])
def test_another_allocator_is_named_and_not_taken_for_glibcs(lab, allocator, library):
    jvm = lab.start(*lab.java("Footprint"), env={"LD_PRELOAD": library})
    jvm.expect("^ready$")
    jvm.ask("malloc 1024 64")
    found = memory(lab, jvm.pid)

    assert found["allocator"] == allocator
    assert found["resident"]["malloc_bytes"] is None and found["malloc_free_bytes"] is None
    assert found["resident"]["other_bytes"] > 64 * MIB and found["resident"]["metaspace_bytes"] > 0
    assert f"{allocator} is not read" in lab.heapsnoop("memory", jvm.pid).stdout


@pytest.mark.full
def test_it_reads_a_container_and_a_jvm_that_refuses_to_be_attached(lab):
    container = Container(lab, *as_user(), *java("Footprint", "-XX:+DisableAttachMechanism", "-XX:-UsePerfData"))
    container.ask("direct 32")
    found = memory(lab, container.pid)

    assert all(found["resident"][f"{part}_bytes"] for part in ("heap", "metaspace", "code", "stacks", "collector"))
    assert found["resident"]["malloc_bytes"] > found["direct_buffer_bytes"] >= 32 * MIB
    assert found["classes"] is None and found["class_loaders"] >= 2


@each_collector((21, "parallel"))
def test_a_recording_has_the_same_parts_and_a_heap_that_fills_is_no_growth_outside(lab, jdk, collector):
    jvm = lab.jvm("Footprint", jdk=jdk, collector=collector, flags=heap(256, 192))
    jvm.ask("map 16")
    recorder = lab.record(jvm)
    jvm.ask("churn 512")
    path = recorder.stop()
    report, found = lab.report(path), memory(lab, jvm.pid)

    first, last = report["gauges"]["first"], report["gauges"]["last"]
    for name in ("heap_bytes", "metaspace_bytes", "code_bytes", "stacks_bytes", "mapped_buffers_bytes", "files_bytes"):
        # ZGC may be clearing pages still, and with one generation the heap is taken to be all that is committed.
        if name != "heap_bytes" or not collector.endswith("z"):
            assert last["resident"][name] == pytest.approx(found["resident"][name], abs=3 * MIB), name
    assert last["rss_bytes"] > first["rss_bytes"] + 48 * MIB or collector == "z"
    assert report["outside_heap_growth_bytes"] < 32 * MIB and not report["outside_heap_findings"]
    assert last["classes"] > 400 and last["class_loaders"] >= 2
    assert re.search(r"^Memory: .* resident at the end: Java heap", lab.heapsnoop("report", path).stdout, re.MULTILINE)


def record_until_found(lab, jvm, leak, is_found, *options):
    jvm.ask(leak)
    recorder = lab.record(jvm, *options)
    wait_for_report(lab, recorder, lambda report: any(map(is_found, report["outside_heap_findings"])))
    return recorder.stop()


@pytest.mark.parametrize("leak,kind", [("direct", "direct_buffers"),
                                       pytest.param("malloc", "malloc", marks=pytest.mark.full)])
def test_growth_outside_a_touched_heap_is_the_headline_and_keeps_no_leaks_from_passing(lab, leak, kind):
    jvm = lab.jvm("Footprint", flags=["-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"])
    path = record_until_found(lab, jvm, f"leak-{leak}", lambda finding: finding["bytes"] > 80 * MIB, "--gc")
    report = lab.report(path, "--view", "leaks")

    (finding,) = report["outside_heap_findings"]
    assert (finding["kind"], report["verdict"]) == (kind, "undecided") and "outside_heap" in note_kinds(report)
    grown = report["gauges"]["last"]["rss_bytes"] - report["gauges"]["first"]["rss_bytes"]
    assert report["outside_heap_growth_bytes"] == pytest.approx(grown, abs=4 * MIB)
    headline = " ".join(lab.heapsnoop("report", path).stdout.split("\n\n")[1].split())
    assert headline.startswith("Growth: Memory outside the Java heap grew by")
    assert "the growth goes on" in headline
    assert "`heapsnoop record PID --off-heap`, then `heapsnoop report FILE --off-heap`" in headline
    assert "outside the Java heap grew" in lab.heapsnoop("check", path, "no leaks", status=UNDECIDED).stdout


@pytest.mark.full
@pytest.mark.parametrize("leak,kind,method", [("threads", "threads", "startThread"),
                                              ("loaders", "class_loaders", "makeLoader")])
@pytest.mark.parametrize("options", [("-i", "8k"), ("--off-heap",)], ids=["heap", "off-heap"])
def test_leaks_of_threads_and_loaders_are_named_with_their_line(lab, leak, kind, method, options):
    jvm = lab.jvm("Footprint", flags=heap(128, 16))
    path = record_until_found(lab, jvm, f"leak-{leak}", lambda finding: finding["after"] > finding["before"] + 1000,
                              "--gc", *options)

    (finding,) = lab.report(path)["outside_heap_findings"]
    assert (finding["kind"], finding["verdict"]) == (kind, "leak")
    assert finding["site"].startswith(f"Footprint.{method}(Footprint.java:"), finding
    assert finding["site"] in lab.heapsnoop("check", path, "no leaks", status=FAIL).stdout


@pytest.mark.full
def test_loaders_that_a_collection_frees_are_no_leak(lab):
    jvm = lab.jvm("Footprint", flags=heap(128, 16))
    path = record_until_found(lab, jvm, "drop-loaders", lambda finding: finding["verdict"] == "suspect", "--gc")
    assert not lab.report(path)["outside_heap_findings"]


@pytest.mark.full
def test_the_page_opens_on_growth_outside_the_heap(lab, browser):
    jvm = lab.jvm("Footprint", flags=heap(128, 16))
    path = record_until_found(lab, jvm, "leak-malloc", lambda finding: finding["bytes"] > 80 * MIB, "--gc")
    browser.open(page_of(lab, path))

    assert browser.texts(".verdict") == ["Growth outside the heap"]
    assert browser.find("h1").text.startswith("Memory outside the Java heap grew by")
    assert "heapsnoop record PID --off-heap" in browser.texts("#finding code")
    assert browser.texts("#outside figcaption") == ["Resident memory outside the heap", "Threads and class loaders",
                                                    "Classes"]
    browser.assert_quiet()
