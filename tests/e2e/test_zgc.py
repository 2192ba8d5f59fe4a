"""Generational ZGC: objects are followed by address, with no handle, and nothing is claimed that is not confirmed."""

import json
import re
import signal
from collections import defaultdict

import pytest
from harness import HEAPSNOOP, MIB, assert_covers, assert_estimate, method_name, site_row, wait_until
from harness.daemon import collect_on_record, mark, start_daemon
from harness.observing import jni_references, note_kinds
from harness.retention import why
from harness.scales import cases
from harness.tampering import VmTables, changes_for
from harness.targets import assert_unharmed
from harness.terminal import Terminal
from testbed import jdks
from testbed.helper import Helper

LOG_GC = "-Xlog:gc,gc+phases,gc+reloc:file=gc.log"
HEAP = ["-Xms256m", "-Xmx256m"]
# Only when a test or a stall asks for one.
NO_COLLECTIONS = ["-XX:+ZCollectionIntervalOnly"]
MINORS = [*NO_COLLECTIONS, "-XX:ZCollectionIntervalMinor=0.02", "-XX:ZTenuringThreshold=1"]
CLASSES = {"long[]": "q", "int[]": "i", "short[]": "h"}  # in small, medium and large pages


def relocation(generation, size, in_place=False):
    """The line of a cycle that has relocated such pages. Its columns are candidates, selected and in place."""
    return rf"(?i){generation}: {size} Pages: +\d+ +[1-9]\d* +{'[1-9]' if in_place else 0}"


RELOCATED = [(generation, size) for generation in "yo" for size in ("Small", "Medium")]
# Flags, and what the GC log must show for the case to be what it says.
WAYS = {
    "minors": ([*HEAP, *MINORS], [r"Minor Collection", r"y: Large Pages: +[1-9]", r"O: Large Pages: +[1-9]",
                                  *(relocation(*pages) for pages in RELOCATED)]),
    "in-place": ([*HEAP, *MINORS, "-XX:+ZStressRelocateInPlace"], [relocation(*pages, True) for pages in RELOCATED]),
    "stalls": (["-Xms160m", "-Xmx160m", *NO_COLLECTIONS], [r"Allocation Stall \(main\)"]),
    "young-in-old": ([*HEAP, *MINORS, "-XX:ZCollectionIntervalMajor=0.05"],
                     [r"GC\((\d+)\) O: Old Generation\n"
                      r"(?:(?!.*GC\(\1\) O: Old Generation).*\n)*?.* y: Pause Mark End"]),
    # The JVM would warn of vm.max_map_count.
    "terabytes": (["-Xmx4t", "-Xlog:gc=error:stdout", "-XX:ZTenuringThreshold=1"], [r"Major Collection"]),
    "aligned": ([*HEAP, *MINORS, "-XX:ObjectAlignmentInBytes=32", "-XX:-UsePerfData", "-Xcheck:jni"],
                [r"Minor Collection"]),
    # Objects are sampled in every phase, and the helper's thread races with the pauses.
    "no-break": ([*HEAP, *MINORS], [r"Major Collection \(System.gc"]),
}
ONLY_MINORS = (22, 23, 24, 26, jdks.EARLY_ACCESS)


def start(lab, main, jdk, *flags):
    return lab.jvm(main, jdk=jdk, collector="generational-z", flags=["-XX:+UnlockDiagnosticVMOptions", LOG_GC, *flags])


def gc_log(lab):
    return (lab.dir / "gc.log").read_text()


def await_minors(lab, count):
    def ended():
        return len(re.findall(r"Minor Collection \(.*\) \d+M", gc_log(lab)))

    before = ended()
    wait_until(lambda: ended() > before + count, "minor collections")


class Stream:
    """What `heapsnoop stream` says of the arrays of Fates."""

    def __init__(self, lab, jvm, *options):
        self.process = lab.start(HEAPSNOOP, "stream", jvm.pid, *options)
        self.process.expect('"event":"start"')
        self.events, self.fates, self.freed, self._parsed = defaultdict(list), defaultdict(dict), {}, 0
        assert self.read().events["start"][0]["liveness"] == "tracked"

    def read(self):
        lines, _, _ = self.process.stdout[self._parsed:].rpartition("\n")
        self._parsed += len(lines)
        for event in map(json.loads, filter(None, lines.split("\n"))):
            self.events[event["event"]].append(event)
            if event["event"] == "free":
                self.freed[event["id"]] = event
            elif event["event"] == "alloc" and event["class"] in CLASSES and event["live_weight_bytes"]:
                for fate in {"keep", "hold", "drop"} & {frame["method"] for frame in event["stack"]}:
                    self.fates[fate][event["id"]] = event["class"]
        assert not self.events["lost"] and not self.events["dropped"]
        return self

    def await_deaths(self, fate):
        wait_until(lambda: self.read().fates[fate] and self.fates[fate].keys() <= self.freed.keys(), "all to be freed")

    def await_old_cycles(self, count):
        wait_until(lambda: sum(event["kind"] == "remark" for event in self.read().events["collection"]) >= count,
                   "the outcomes of the old cycles")

    def stop(self):
        self.process.signal(signal.SIGINT)
        self.process.wait()
        return self.read()


def followed_addresses(jvm):
    """By id, from the helper's hs_watched_table."""
    helper = Helper(jvm.pid)
    used, states, _, ids, id_stride, watched, z_tables, followed = helper.watched_table()
    (count,) = helper.read(used, "I")
    (offset_mask,) = helper.read(z_tables, "48xQ")
    entries = zip(helper.read(states, f"{count}B"), helper.read(ids, f"Q{id_stride - 8}x" * count),
                  helper.read(followed, f"{count}Q"))
    return {id: offset_mask + 1 + (word & offset_mask) for state, id, word in entries if state == watched}


def assert_in_place(jvm, jdk, stream):
    """At the address to which the helper has followed a kept array, there is one of its class and content."""
    addresses, helper = followed_addresses(jvm), Helper(jvm.pid)
    headers = defaultdict(set)
    for id, name in stream.fates["keep"].items():
        mark_word, narrow_class, element = helper.read(addresses[id], "QI12x" + CLASSES[name])
        headers[name].add(mark_word >> 42 if jdk >= 27 else narrow_class)  # compact from then on
        assert element == 1
    assert [len(found) for found in headers.values()] == [1, 1, 1] and len(set.union(*headers.values())) == 3
    assert len({addresses[id] for id in stream.fates["keep"]}) == len(stream.fates["keep"])


@cases("jdk,way", [*((jdk, way) for jdk in (21, jdks.NEWEST) for way in WAYS),
                   *((jdk, "minors") for jdk in ONLY_MINORS)], (25, "minors"))
def test_objects_of_known_fate(lab, jdk, way):
    flags, proofs = WAYS[way]
    jvm = start(lab, "Fates", jdk, *flags)
    if way == "young-in-old":
        jvm.ask("ballast 2000000")
    if way == "no-break":
        jvm.ask("keep-moving")
    stream = Stream(lab, jvm, "-i", "32k")
    jvm.ask("settle")
    for _ in range(3):
        jvm.ask("round")
        if MINORS[1] in flags and way != "no-break":
            await_minors(lab, 2)
    if way in ("stalls", "young-in-old"):
        wait_until(lambda: jvm.ask("churn 64") and re.search(proofs[0], gc_log(lab)), way)
    jvm.ask("gc")
    stream.await_deaths("drop")
    assert not (stream.fates["keep"].keys() | stream.fates["hold"].keys()) & stream.freed.keys()
    for command in ("release", "gc", "gc"):
        jvm.ask(command)
    stream.await_deaths("hold")
    if way not in ("young-in-old", "no-break"):  # whose old cycles never rest
        stream.await_old_cycles(len(re.findall(r"Major Collection \(.*\) \d+M", gc_log(lab))))
        assert_in_place(jvm, jdk, stream)
    stream.stop()

    assert [proof for proof in proofs if not re.search(proof, gc_log(lab))] == []
    assert all(set(stream.fates[fate].values()) == set(CLASSES) for fate in ("keep", "hold", "drop"))
    assert not stream.fates["keep"].keys() & stream.freed.keys()
    assert {event["space"] for event in stream.events["alloc"]} == {"eden"}
    assert {stream.freed[id]["space"] for id in stream.fates["hold"]} == {"old"}
    promotions = [event["id"] for event in stream.events["move"] if event["from"] != event["to"] == "old"]
    assert sorted(id for id in promotions if id in stream.fates["keep"]) == sorted(stream.fates["keep"])
    assert_unharmed(jvm)


@pytest.mark.parametrize("jdk", [21, pytest.param(jdks.NEWEST, marks=pytest.mark.full)])
def test_the_reports_have_what_they_have_on_g1(lab, jdk):
    jvm = start(lab, "Leaky", jdk, *HEAP, *NO_COLLECTIONS, "-XX:ZTenuringThreshold=1")
    plain, forcing = (lab.record(jvm, "-i", "64k", *options) for options in ([], ["--gc"]))
    for command in ("settle", "leak 16", "gc", "release", "leak 24", "churn 768"):
        jvm.ask(command)
    jvm.ask("gc")  # so that no cycle is under way
    plain.stop()
    cycles = len(set(re.findall(r"GC\((\d+)\)", gc_log(lab))))
    jvm.ask("leak 8")
    forcing.stop()

    live = lab.report(plain.path)
    assert [method_name(row["site"]) for row in live["rows"] if row["class"] == "byte[]"][:1] == ["Leaky.leak"]
    assert_covers(site_row(live, "Leaky.leak")["bytes"], 24 * MIB)
    assert site_row(live, "Leaky.churn") is None and site_row(live, "Leaky.leak")["unchecked"]["samples"] == 0
    assert live["collections"]["count"] == cycles and not live["collections"]["old_basis"]["forced"]
    assert not {"features_off", "lost", "live_off"} & note_kinds(live)
    lifetimes = lab.report(plain.path, "--view", "lifetimes")
    assert site_row(lifetimes, "Leaky.churn")["died_young_share"]["estimate"] > 0.99
    assert site_row(lifetimes, "Leaky.leak")["promoted_share"]["estimate"] == 1
    assert_covers(site_row(lab.report(plain.path, "--view", "gc"), "Leaky.leak")["promoted"]["bytes"], 40 * MIB)

    forced = lab.report(forcing.path)
    assert_covers(site_row(forced, "Leaky.leak")["bytes"], 32 * MIB)
    assert forced["collections"]["old_basis"]["forced"] and site_row(forced, "Leaky.leak")["unchecked"]["samples"] == 0


@pytest.mark.full
@pytest.mark.parametrize("jdk", [21, jdks.NEWEST])
def test_minor_collections_confirm_no_promoted_garbage(lab, jdk):
    jvm = start(lab, "Leaky", jdk, *HEAP, *MINORS)
    recorder = lab.record(jvm, "-i", "64k")
    for command in ("settle", "leak 16"):
        jvm.ask(command)
    await_minors(lab, 3)
    jvm.ask("release")
    await_minors(lab, 2)
    live = lab.report(recorder.stop())

    row = site_row(live, "Leaky.leak")
    assert_covers(row["unchecked"]["bytes"], 16 * MIB)
    assert row["unchecked"]["samples"] == row["samples"] and live["collections"]["old_basis"] is None


@pytest.mark.full
@pytest.mark.parametrize("jdk", [21, jdks.NEWEST])
def test_a_linked_queue_dies_young_and_nothing_is_left_behind(lab, jdk):
    jvm = start(lab, "Garbage", jdk, "-Xms96m", "-Xmx96m", *MINORS)
    recorder = lab.record(jvm)
    jvm.ask("queue 512")  # One handle into it would fill the heap, and nothing would die in a minor collection.
    await_minors(lab, 2)
    lifetimes = lab.report(recorder.stop(), "--view", "lifetimes")
    Helper(jvm.pid).wait_until_idle()
    references = jni_references(lab, jvm)

    row = site_row(lifetimes, "Garbage.queue", "Garbage$Node")
    assert_covers(row["objects"], 512 * MIB // 64)
    assert row["died_young_share"]["estimate"] > 0.5 and lifetimes["ending"]["out_of_memory"] is None
    lab.record(jvm).stop()
    Helper(jvm.pid).wait_until_idle()
    assert jni_references(lab, jvm) == references


@cases("jdk,stress", [(21, "-"), (21, "+"), (25, "-"), (jdks.NEWEST, "+")])
def test_why_finds_the_samples_while_their_pages_are_moved(lab, jdk, stress):
    jvm = start(lab, "Fates", jdk, *HEAP, "-XX:ZFragmentationLimit=0", f"-XX:{stress}ZStressRelocateInPlace")
    lab.record(jvm, "-i", "16k")
    for command in ("settle", "round", "round", "keep-moving"):
        jvm.ask(command)

    counts = []
    for _ in range(4):
        rows = [row for row in why(lab, jvm)["rows"] if row["class"] in CLASSES and "Fates" in row["site"]]
        chains = {(row["class"], chain["text"]): chain["held"]["samples"] for row in rows for chain in row["chains"]}
        assert chains.keys() == {(name, f"static Fates.{field} -> ArrayList.elementData")
                                 for name in CLASSES for field in ("kept", "held")}
        assert [chains[name, f"static Fates.{field} -> ArrayList.elementData"]
                for name in ("int[]", "short[]") for field in ("kept", "held")] == [12, 12, 2, 2]
        counts.append(chains)
    assert all(chains == counts[0] for chains in counts)


@pytest.mark.full
def test_top_shows_what_is_live(lab):
    jvm = start(lab, "Leaky", 25, *HEAP, *NO_COLLECTIONS)
    terminal = Terminal(lab)
    terminal.run("heapsnoop", "top", jvm.pid, "--every", "100ms", "-i", "64k")
    terminal.expect("SITE AND CLASS")
    for command in ("settle", "leak 32", "churn 512"):
        jvm.ask(command)
    terminal.expect("last: cycle")
    terminal.type("c")
    terminal.expect(r"full collection\?")
    terminal.type("y")
    terminal.expect("forced by heapsnoop")

    live = terminal.expect(r"^> +([\d.]+) MiB .* Leaky\.leak\(")
    assert_estimate(float(live[1]) * MIB, 32 * MIB, 64 << 10)


@pytest.mark.full
def test_the_daemon_follows_objects(lab):
    jvm = start(lab, "Leaky", 25, *HEAP, mark(lab))
    daemon = start_daemon(lab)
    daemon.wait_until_tracing(jvm)
    for command in ("settle", "leak 32", "churn 256"):
        jvm.ask(command)
    collect_on_record(lab, daemon, jvm)
    live = lab.report(daemon.recordings(jvm)[-1])

    assert_covers(site_row(live, "Leaky.leak")["bytes"], 32 * MIB)
    assert site_row(live, "Leaky.churn") is None


NEEDED = ("ZCollectedHeap::_heap ZHeap::_page_table ZHeap::_page_allocator ZGranuleMapForPageTable::_map ZPage::_type "
          "ZPage::_seqnum ZPage::_virtual ZPage::_top ZVirtualMemory::_start ZVirtualMemory::_size ZForwarding "
          "ZForwarding::_virtual ZForwarding::_object_alignment_shift ZForwarding::_entries "
          "ZGlobalsForVMStructs::_instance_p ZGlobalsForVMStructs::_ZAddressOffsetMask").split()
NEW = ("ZPage::_type", "ZPage::_seqnum", "ZVirtualMemory::_start", "ZVirtualMemory::_size", "ZForwarding::_virtual")
# The size of a forwarding is believed until its entries are not where they should be.
CHANGES = [(jdks.NEWEST, name, how) for name in NEEDED for how in changes_for(name)
           if how == "moved" or (how == "hidden" and name in NEW)] + [(21, "ZVirtualMemory::_end", "retyped")]


@cases("jdk,name,how", CHANGES, (jdks.NEWEST, "ZForwarding", "moved"))
def test_a_changed_entry_harms_no_jvm_and_confirms_nothing(lab, jdk, name, how):
    jvm = start(lab, "Leaky", jdk, "-Xms64m", "-Xmx64m")
    with VmTables(jvm.pid) as tables:
        tables.change(name, how)
    recorder = lab.record(jvm, "-i", "32k", "--gc")
    for command in ("settle", "hidden-leak 1", "gc", "churn 8"):
        jvm.ask(command)
    live = lab.report(recorder.stop())

    assert site_row(live, "Leaky.churn") is None
    assert site_row(lab.report(recorder.path, "--view", "garbage"), "Leaky.leak") is None
    assert ("lost" if name == "ZForwarding" else "live_off") in note_kinds(live)
    assert re.search(r"^note +collector .*--live", lab.heapsnoop("doctor", jvm.pid).stdout, re.MULTILINE)
    assert_unharmed(jvm)


@pytest.mark.full
def test_without_the_tables_only_live_takes_handles_and_shows_no_false_leak(lab):
    jvm = start(lab, "Garbage", 25, *HEAP, *MINORS)
    with VmTables(jvm.pid) as tables:
        tables.change("ZPage::_seqnum", "hidden")
    default = lab.record(jvm)
    jvm.ask("arrays 16")
    assert Helper(jvm.pid).state()["watched"] == 0
    assert lab.report(default.stop())["recording"]["liveness"] == "off_for_collector"
    assert "ZPage::_seqnum is missing" in lab.heapsnoop("doctor", jvm.pid).stdout
    asking = lab.heapsnoop("why", jvm.pid, "-d", "1s", status=1)
    assert re.search("keeps garbage alive; .* --live", asking.stderr)

    plain, forcing = (lab.record(jvm, "--live", *options) for options in ([], ["--gc"]))
    for command in ("queue 8", "arrays 64", "direct 1"):
        jvm.ask(command)
    await_minors(lab, 4)
    for recorder in (plain, forcing):
        report = lab.report(recorder.stop())
        assert_covers(site_row(lab.report(recorder.path, "--view", "alloc"), "Garbage.arrays")["bytes"], 64 * MIB)
        assert not site_row(report, "Garbage.arrays") and not site_row(report, "Garbage.queue", "Garbage$Node")
    assert report["collections"]["old_basis"]["forced"]
    assert_covers(site_row(lab.report(forcing.path, "--view", "garbage"), "Garbage.arrays")["bytes"], 64 * MIB)
