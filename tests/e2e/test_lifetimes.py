"""The views that follow objects through collections, against the JVM's own log and programs with known lives."""

import itertools
import re
from dataclasses import dataclass

import pytest
from harness import KIB, MIB, assert_covers, each_collector, each_jdk, method_name, site_row
from harness.observing import wait_for_report
from harness.scales import cases
from testbed import jdks

INTERVAL = "32k"
SMALL_YOUNG = ["-Xms512m", "-Xmx512m", "-Xmn64m"]
KINDS = {"Young": "young", "Full": "full", "Remark": "remark", "Cleanup": "pause"}


def each_pausing_collector(*default):
    return cases("jdk,collector", list(itertools.product(jdks.MAIN, ("g1", "parallel", "serial"))), *default)


@dataclass
class LoggedPause:
    kind: str
    details: str
    pause_ns: float
    freed_bytes: int
    old_growth_bytes: int


class LoggedJvm:
    """Generations with -Xlog:gc*, recorded from a heap that holds no garbage and nothing young."""

    def __init__(self, lab, *record_options, flags=(), **java_options):
        self._log = lab.dir / "gc.log"
        logging = f"-Xlog:gc*,gc+heap=debug,gc+age=trace:file={self._log}"
        self.jvm = lab.jvm("Generations", flags=[*SMALL_YOUNG, logging, *flags], **java_options)
        self.jvm.ask("gc")
        self._start = len(self._log.read_text())
        self.recorder = lab.record(self.jvm, "-i", INTERVAL, *record_options)

    def run(self, *commands):
        for command in commands:
            self.jvm.ask(command)
        recording = self.recorder.stop()
        self.log = self._log.read_text()[self._start:]
        return recording

    def pauses(self):
        pattern = r"GC\((\d+)\) Pause (\w+) ?(.*?) ?(\d+)M->(\d+)M\(\d+M\) ([\d.]+)ms"
        found = sorted(re.findall(pattern, self.log), key=lambda match: int(match[0]))
        return [LoggedPause(KINDS[kind], details, float(ms) * 1e6, (int(before) - int(after)) * MIB,
                            self._old_growth(number)) for number, kind, details, before, after, ms in found]

    def _old_growth(self, number):
        if regions := re.search(rf"GC\({number}\) Old regions: (\d+)->(\d+)", self.log):
            return (int(regions[2]) - int(regions[1])) * MIB
        sizes = re.search(rf"GC\({number}\) (?:ParOldGen|Tenured): (\d+)K(?:\(\d+K\))?->(\d+)K", self.log)
        return (int(sizes[2]) - int(sizes[1])) * KIB if sizes else 0


def assert_near(figure, logged_bytes, slack_bytes):
    """The log rounds, and counts the unused ends of buffers and the few objects that predate the recording."""
    nearest = min(max(figure["estimate"], logged_bytes - slack_bytes), logged_bytes + slack_bytes)
    assert_covers(figure, nearest)


@each_pausing_collector((17, "g1"), (21, "parallel"), (25, "serial"))
def test_collections_match_the_gc_log(lab, jdk, collector):
    program = LoggedJvm(lab, jdk=jdk, collector=collector, flags=["-XX:MaxTenuringThreshold=1"])
    recording = program.run("churn 100", "linger 100", "gc", "churn 100")
    collections, logged = lab.report(recording, "--view", "gc")["gc"], program.pauses()

    assert [each["kind"] for each in collections] == [pause.kind for pause in logged]
    assert len(collections) >= 8 and "full" in [pause.kind for pause in logged]
    for collection, pause in zip(collections, logged):
        assert f"({collection['cause']})" in pause.details
        if collection["kind"] != "young" or collection["number"] == 1:  # These also take older objects.
            continue
        assert_near(collection["freed"]["bytes"], pause.freed_bytes, 3 * MIB)
        shares_its_pause_with_a_full_one = collection["cause"] == "System.gc()"
        if not shares_its_pause_with_a_full_one:
            assert_near(collection["promoted"]["bytes"], pause.old_growth_bytes, 2 * MIB)
    # heapsnoop's clock starts before the JVM's and stops after it, and on a busy host either can be held up.
    excess_ns = sorted(each["pause_ns"] - pause.pause_ns for each, pause in zip(collections, logged))
    assert abs(excess_ns[len(excess_ns) // 2]) < 1e6
    assert sum(pause.old_growth_bytes for pause in logged if pause.kind == "young") > 30 * MIB

    most_promoting = max(collections, key=lambda each: each["promoted"]["bytes"]["estimate"])
    assert method_name(most_promoting["promoted_rows"][0]["site"]) == "Generations.linger"
    assert method_name(collections[0]["freed_rows"][0]["site"]) == "Generations.churn"


@each_pausing_collector((21, "g1"), (25, "parallel"), (17, "serial"))
def test_objects_are_promoted_when_hotspot_promotes_them(lab, jdk, collector):
    # Without the last two flags, Parallel changes the threshold and the survivor spaces as it goes.
    flags = ["-XX:MaxTenuringThreshold=3", "-XX:SurvivorRatio=4", "-XX:TargetSurvivorRatio=90",
             "-XX:InitialTenuringThreshold=3", "-XX:-UseAdaptiveSizePolicy"]
    program = LoggedJvm(lab, jdk=jdk, collector=collector, flags=flags)
    recording = program.run("settle", "hold 6", "churn 400")
    growths = [pause.old_growth_bytes for pause in program.pauses()]
    held = lab.report(recording, "--view", "gc", "--include", "site:Generations.hold")["gc"]

    assert [each["number"] for each in held if each["promoted"]["samples"]] == [4] == [growths.index(max(growths)) + 1]
    assert [each["number"] for each in held if each["copied"]["samples"]] == [1, 2, 3]
    assert_covers(held[3]["promoted"]["bytes"], 6 * MIB)

    report = lab.report(recording, "--view", "lifetimes")
    hold, churn = site_row(report, "Generations.hold"), site_row(report, "Generations.churn")
    assert [bucket["up_to"] for bucket in hold["age_at_promotion"]] == [3]
    assert (hold["promoted_share"]["estimate"], hold["died_young_share"]["estimate"]) == (1, 0)
    assert churn["died_young_share"]["low"] > 0.99
    assert max(churn["age_at_death"], key=lambda bucket: bucket["bytes"])["up_to"] == 0
    survivors = {"survivor"} if collector == "g1" else {"survivor0", "survivor1"}
    assert set(report["flow"]["moved"]) == {"eden", *survivors}


@each_pausing_collector((25, "g1"), (17, "parallel"))
def test_births_have_their_space_and_tlab(lab, jdk, collector):
    report = lab.report(LoggedJvm(lab, jdk=jdk, collector=collector).run("churn 100", "huge 80"), "--view", "lifetimes")
    churn, huge = site_row(report, "Generations.churn"), site_row(report, "Generations.huge")
    assert list(churn["born_bytes"]) == ["eden"] and churn["tlab_share"]["low"] > 0.9
    assert list(huge["born_bytes"]) == ["humongous" if collector == "g1" else "old"]
    assert huge["tlab_share"]["estimate"] == 0


@each_jdk(25)
def test_nothing_is_born_in_a_tlab_where_there_are_none(lab, jdk):
    report = lab.report(LoggedJvm(lab, jdk=jdk, flags=["-XX:-UseTLAB"]).run("churn 20"), "--view", "lifetimes")
    assert report["lifetimes"]["tlab_share"]["estimate"] == 0


def cycles_in(report):
    return [each for each in report["gc"] if each["kind"] == "cycle"]


@cases("jdk,collector", [(11, "z"), (21, "z"), (17, "shenandoah"), (25, "shenandoah")], (17, "z"), (21, "shenandoah"))
def test_a_concurrent_cycle_is_one_collection(lab, jdk, collector):
    program = LoggedJvm(lab, jdk=jdk, collector=collector, flags=["-Xms128m", "-Xmx2g"])
    program.jvm.ask("settle")
    program.jvm.ask("hold 8")
    for cycle, command in enumerate(("churn 8", "churn 8", "churn 8", "release"), 1):
        program.jvm.ask(command)
        program.jvm.ask("gc")
        # The helper must see one cycle end before the next begins.
        wait_for_report(lab, program.recorder, lambda report: len(cycles_in(report)) >= cycle, "--view", "gc")
    recording = program.run()
    logged = set(re.findall(r"GC\((\d+)\) Pause (?:Mark Start|Init Mark)", program.log))
    cycles = cycles_in(lab.report(recording, "--view", "gc"))
    assert len(cycles) == len(logged) == 4
    assert all(each["promoted"] is None for each in cycles)
    assert_covers(cycles[-1]["freed"]["bytes"], 8 * MIB)

    hold = site_row(lab.report(recording, "--view", "lifetimes"), "Generations.hold")
    assert [bucket["up_to"] for bucket in hold["age_at_death"]] == [3]
    assert list(hold["born_bytes"]) == ["unknown"]
    assert hold["promoted_share"] is None and hold["died_young_share"] is None


@each_pausing_collector((17, "g1"))
def test_peak_and_ranges_show_what_is_gone_by_the_end(lab, jdk, collector):
    program = LoggedJvm(lab, "--gc", jdk=jdk, collector=collector)
    recording = program.run("spike 100", "gc", "release", "gc", "hold 20", "churn 100")
    peak = lab.report(recording, "--view", "peak")
    assert_covers(site_row(peak, "Generations.spike")["bytes"], 100 * MIB)
    assert site_row(peak, "Generations.hold") is None
    assert site_row(lab.report(recording), "Generations.spike") is None

    first, second = [each["start_ns"] for each in lab.report(recording, "--view", "gc")["gc"]
                     if each["kind"] == "full" and not each["forced"]][:2]
    assert_covers(site_row(lab.report(recording, "--to", f"{first // 1000 + 1}us"), "Generations.spike")["bytes"],
                  100 * MIB)
    later = lab.report(recording, "--view", "alloc", "--from", f"{second // 1000}us", "--exclude", "*.churn")
    assert method_name(later["rows"][0]["site"]) == "Generations.hold"
    assert site_row(later, "Generations.spike") is None


MAX_RELEASE_ROUNDS = 5
# Serial may leave 5% of its old generation as garbage, and then the heap cannot clear a cache of these sizes.
COMPACT = "-XX:MarkSweepDeadRatio=0"


def serve(lab, *record_options, ticks=4000, **java_options):
    jvm = lab.jvm("Retainers", "leaky", **java_options)
    jvm.ask("warm")
    recorder = lab.record(jvm, "-i", "16k", *record_options)  # enough samples to acquit the evicting cache
    jvm.ask(f"serve {ticks}")
    return lab.report(recorder.stop(), "--view", "leaks") | {"path": recorder.path}


def sites_with(verdict, report):
    return [method_name(row["site"]) for row in report["rows"] if row["verdict"] == verdict]


@each_collector((17, "g1"))
def test_a_leak_is_told_from_caches_and_long_lived_data(lab, jdk, collector):
    ticks = 12_000 if collector.endswith("z") else 4000  # ZGC counts whole pages, which could hide a smaller leak
    report = serve(lab, "--gc", "--live", ticks=ticks, jdk=jdk, collector=collector,
                   flags=["-Xmx1g", "-Xmn32m", COMPACT])
    assert sites_with("leak", report) == ["Retainers.leak"] and sites_with("suspect", report) == []
    leak = report["rows"][0]
    assert_covers(leak["bytes"], ticks * 8 * KIB)
    judged = next(each for each in lab.report(report["path"], "--view", "gc")["gc"]
                  if each["forced"] and each["start_ns"] > leak["since_ns"])
    seconds = (judged["start_ns"] - leak["since_ns"]) / 1e9
    assert_covers(leak["bytes_per_second"], ticks * 8 * KIB / seconds)


def test_forced_collections_alone_find_a_leak(lab):
    report = serve(lab, "--gc", collector="serial", flags=["-Xms1g", "-Xmn768m", COMPACT])
    assert report["collections"]["count"] <= 2 + MAX_RELEASE_ROUNDS
    assert sites_with("leak", report) == ["Retainers.leak"] and sites_with("suspect", report) == []


def test_promoted_objects_are_only_suspects(lab):
    report = serve(lab, collector="serial", flags=["-Xms1g", "-Xmn32m", "-XX:MaxTenuringThreshold=0"])
    assert sites_with("leak", report) == []
    assert {"Retainers.leak", "Retainers.liveForAWhile"} <= set(sites_with("suspect", report))
    assert any(note["kind"] == "suspects" and "--gc" in note["text"] for note in report["notes"])


@pytest.mark.full
def test_a_late_leak_is_found_behind_a_large_cache(lab):
    recorder = lab.record(lab.java("LateLeak", flags=["-Xmx4g"]))
    rows = [row for row in lab.report(recorder.wait().path, "--view", "leaks")["rows"] if row["class"] == "byte[]"]
    assert {method_name(row["site"]): row["doubt"] == "stopped" for row in rows} == {
        "LateLeak.cache": True, "LateLeak.leak": False}
