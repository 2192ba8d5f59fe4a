"""A search that outlives its JVM: on a page, in `record --why`, and in the daemon's files."""

import os
import re
import signal
from pathlib import Path

import pytest
from harness import HEAPSNOOP, MIB, Lab, assert_covers, wait_until
from harness.daemon import collect_on_record, daemon_options, marked_jvm, start_daemon, write_config
from harness.pages import ODD, page_of, shown, size_of
from harness.processes import descendant
from harness.retention import holders, top_branches
from harness.tampering import VmTables
from harness.targets import assert_unharmed, helpers_in, refusal
from testbed.helper import Helper

SMALL_HEAP = ["-Xms64m", "-Xmx64m"]
SESSIONS = "static Sessions.byId"
# A busy machine must not turn these into refusals.
PATIENT = ["--max-pause", "60s"]


def in_full(*cases):
    return [pytest.param(*case, marks=pytest.mark.full) for case in cases]


def leak(jvm, mib):
    jvm.ask("settle")
    jvm.ask(f"map {mib}")


def assert_sessions_held(search, mib):
    """The map of Holders comes first, with its exact arrays, and with the line that made them."""
    holder = search["holders"][0]
    assert holder["text"] == SESSIONS
    assert {"class": "byte[]", "objects": mib * 1024, "bytes": mib * MIB} in holder["classes"]
    assert holder["sites"][0]["site"].startswith("Holders$Session.<init>(Holders.java:")
    assert_covers(holder["sites"][0]["bytes"], mib * MIB)


def kept_search(lab, daemon, jvm):
    path = daemon.expect(rf"^paused process {jvm.pid} for .+, and kept what retains its heap in (.*)", "stderr")[1]
    return lab.report(path)["search"]


def full_jvm(lab, **java_options):
    """Over half of its heap is live, but no collection has shown that to a daemon."""
    jvm = marked_jvm(lab, "Holders", flags=SMALL_HEAP, **java_options)
    leak(jvm, 36)
    return jvm


@pytest.fixture(scope="module")
def searched():
    """A lab with a recording of `record --gc --why`, its summary, and the page of `why --tree`. The JVM is gone."""
    with Lab() as lab:
        jvm = lab.jvm("Holders", flags=["-Xmx128m"])
        jvm.ask("loaders 3")
        recorder = lab.record(jvm, "--gc", "--why", *PATIENT, "--copy-dir", lab.dir, "-i", "32k")
        leak(jvm, 24)
        lab.recording, lab.summary = recorder.stop(), recorder.stdout
        lab.page = lab.dir / "why.html"
        lab.heapsnoop("why", jvm.pid, "--tree", *PATIENT, "-o", lab.page)
        assert_unharmed(jvm)
        Helper(jvm.pid).wait_until_idle()
        jvm.kill()
        yield lab


def test_a_recording_keeps_line_and_holder(searched):
    report = searched.report(searched.recording)
    search = report["search"]
    assert_sessions_held(search, 24)
    assert report["ending"]["kind"] == "interrupted"
    assert report["collections"]["old_basis"]["start_ns"] < search["time_ns"] <= report["ending"]["time_ns"]
    assert sum(part["bytes"] for part in top_branches(search).values()) == search["heap_used_bytes"]
    assert searched.report(searched.recording, "--to", "1ms")["search"] is None


def test_text_shows_the_holders_after_the_rows(searched):
    def text_of(view):
        return searched.heapsnoop("report", searched.recording, "--view", view).stdout

    for text in searched.summary, text_of("live"), text_of("leaks"):
        assert re.search(rf"^Search: .* {SESSIONS}\n.*? from +Holders\$Session.<init>", text, re.M | re.S)
    assert "Session.<init>" in text_of("live").partition("Search:")[0]
    assert "Search:" not in text_of("alloc")


def test_the_page_of_why_opens_on_the_answer(searched, browser):
    retained = holders(searched.report(searched.recording)["search"])[SESSIONS]["retained"]
    browser.open(searched.page)

    assert browser.find("h1").text.startswith(f"{SESSIONS} retains ")
    assert size_of(browser.find("h1").text) == shown(retained["bytes"])
    assert "strongly held" in browser.find(".makeup").text
    assert re.search(r"Keeps\s+byte\[\] 24 MiB", browser.find(".holders .entry").text)
    assert re.search(r"2 leaked Holders\$PluginLoader\s+Pinned by\s+static Holders.plugins",
                     browser.find(".loaders").text)
    figures = {name: text for name, text, _, _ in reversed(browser.boxes())}
    assert size_of(figures[SESSIONS]) == shown(retained["bytes"])
    assert size_of(figures["all"]) == shown(size_of(browser.find("#holders .hint").text))
    browser.click(".holders .link", SESSIONS)
    assert [name for name, _, _, look in browser.boxes() if "match" in look] == [SESSIONS]
    browser.assert_quiet()
    browser.open(searched.page, width=360)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    browser.assert_quiet()


def test_the_page_of_a_recording_has_line_and_holder(searched, browser):
    browser.open(page_of(searched, searched.recording, "--include", "Holders$Session.<init>"))

    assert browser.find("#finding .site").text.startswith("Holders$Session.<init>")
    assert browser.find("#finding .held-by code").text == SESSIONS
    browser.click(".holders .link", "Holders$Session.<init>")
    assert browser.find(".picked").text.startswith("Only Holders$Session.<init>")
    browser.assert_quiet()


@pytest.mark.full
def test_hostile_names_stay_text(lab, browser):
    jvm = lab.jvm("OddNames")
    recorder = lab.record(jvm, "--why", *PATIENT)
    jvm.ask("keep")
    lab.heapsnoop("why", jvm.pid, "--tree", *PATIENT, "-o", "why.html")
    recording = recorder.stop()

    assert f"Class{ODD}.method{ODD}" in recorder.stdout.partition("Search:")[2]
    for page in lab.dir / "why.html", page_of(lab, recording):
        browser.open(page)
        assert f"Class{ODD}.method{ODD}" in browser.texts(".holders .entry")[0]
        assert f"Class{ODD}" in browser.texts("#dominators .boxes button")
        browser.assert_quiet()


def test_wrong_usage_is_refused_before_the_jvm_is_touched(lab):
    jvm = lab.jvm("Idle")
    (lab.dir / "old.html").write_text("old")
    assert "add --why" in lab.heapsnoop("record", jvm.pid, "--max-pause", "1s", status=2).stderr
    assert "add --tree" in lab.heapsnoop("why", jvm.pid, "-o", "a.html", status=2).stderr
    refusal(lab.start(HEAPSNOOP, "why", jvm.pid, "--tree", "-o", "old.html"), "--force")
    for target in [jvm.pid], ["--", "touch", "ran"]:
        refusal(lab.start(HEAPSNOOP, "record", "--why", "--copy-dir", "absent", *target), "nameless file in absent")
    with VmTables(jvm.pid) as tables, tables.changed("JNIHandles::_global_handles", "hidden"):
        refusal(lab.start(HEAPSNOOP, "record", "--why", jvm.pid), "cannot be read, because")
    assert not helpers_in(jvm.pid)
    assert not [*lab.dir.glob("*.hsnp"), *lab.dir.glob("ran"), *lab.dir.glob("a.html")]


def test_a_refused_search_leaves_the_recording_whole(lab):
    jvm = lab.jvm("Holders")
    recorder = lab.record(jvm, "--gc", "--why", "--max-pause", "1ms")
    leak(jvm, 64)
    report = lab.report(recorder.stop())

    assert re.search(rf"no search of process {jvm.pid}: .+; raise --max-pause", recorder.stderr)
    assert (report["search"], report["ending"]["kind"]) == (None, "interrupted")
    assert_covers(report["rows"][0]["bytes"], 64 * MIB)
    assert_unharmed(jvm)


def test_a_killed_jvm_gets_no_search(lab):
    jvm = lab.jvm("Idle")
    recorder = lab.record(jvm, "--why")
    jvm.kill()
    report = lab.report(recorder.wait().path)
    assert f"no search of process {jvm.pid}: the JVM ended before" in recorder.stderr
    assert (report["search"], report["ending"]["kind"]) == (None, "signalled")


@pytest.mark.parametrize("jdk,collector", [(17, "g1"), *in_full((11, "parallel"), (25, "generational-z"))])
def test_an_out_of_memory_error_brings_the_search_forward(lab, jdk, collector):
    jvm = lab.jvm("Exhausted", jdk=jdk, collector=collector, flags=SMALL_HEAP)
    recorder = lab.record(jvm, "--why", *PATIENT)
    jvm.send("choke")
    wait_until(lambda: lab.report(recorder.path)["search"], "the search")
    jvm.kill()
    report = lab.report(recorder.wait().path)

    assert re.findall("^.*search.*", recorder.stderr, re.M) == [
        f"searching the heap of process {jvm.pid}, which is out of memory"]
    assert holders(report["search"])["static Exhausted.chain"]["retained"]["bytes"] > 40 * MIB
    assert report["ending"]["kind"] == "signalled"


def test_a_command_that_is_stopped_is_searched(lab):
    recorder = lab.record(lab.java("Holders", flags=SMALL_HEAP), "--why", *PATIENT, "-i", "32k")
    recorder.expect("^ready$")
    leak(recorder, 16)
    recorder.signal(signal.SIGTERM)
    recorder.wait(128 + signal.SIGTERM)
    assert_sessions_held(lab.report(recorder.path)["search"], 16)


def test_a_command_that_exits_is_searched_if_it_waits_long_enough(lab):
    """The JVM waits for only a second, which a busy machine can miss. So one of several runs must have the search."""
    for _ in range(10):
        recorder = lab.record(lab.java("Holders", flags=SMALL_HEAP), "--why", *PATIENT, "-i", "32k")
        recorder.expect("^ready$")
        leak(recorder, 16)
        report = lab.report(recorder.finish().path)
        assert (report["ending"]["kind"], report["ending"]["code"]) == ("exited", 0)
        if report["search"]:
            break
        assert "the JVM ended before" in recorder.stderr
    assert_sessions_held(report["search"], 16)


def test_the_daemon_searches_once_and_only_a_heap_that_stays_full(lab):
    jvm, healthy = (marked_jvm(lab, "Holders", flags=SMALL_HEAP) for _ in range(2))
    daemon = start_daemon(lab, why_at_percent=50, why_max_pause="60s", interval="32k")
    daemon.wait_until_tracing(healthy).ask("churn 256")
    leak(daemon.wait_until_tracing(jvm), 4)
    jvm.ask("blocks 32")
    jvm.ask("gc")

    search = kept_search(lab, daemon, jvm)
    assert holders(search)["static Holders.blocks"]["sites"][0]["site"].startswith("Holders.leakBlock(")
    assert_sessions_held({"holders": [holders(search)[SESSIONS]]}, 4)
    for each in jvm, healthy:
        collect_on_record(lab, daemon, each)
        assert_unharmed(each)
    daemon.stop()
    assert re.findall(r"^searching the heap of process (\d+)", daemon.stderr, re.M) == [str(jvm.pid)]


@pytest.mark.parametrize("jdk,collector", in_full((11, "serial"), (17, "parallel"), (17, "z"), (21, "shenandoah"),
                                                  (25, "g1"), (25, "generational-z")))
def test_the_daemon_knows_what_each_collector_leaves(lab, jdk, collector):
    jvm = marked_jvm(lab, "Holders", jdk=jdk, collector=collector, flags=["-Xms256m", "-Xmx256m"])
    daemon = start_daemon(lab, why_at_percent=40, why_max_pause="60s", samples_per_second=50)
    daemon.wait_until_tracing(jvm)
    for _ in range(40):
        jvm.ask("churn 16")
    assert "searching" not in daemon.stderr
    jvm.ask("map 110")
    wait_until(lambda: jvm.ask("gc") and "searching" in daemon.stderr, "a search")
    assert kept_search(lab, daemon, jvm)["holders"][0]["text"] == SESSIONS


@pytest.mark.full
def test_the_daemon_traces_on_during_a_search_and_survives_its_death(lab):
    first, second = full_jvm(lab), full_jvm(lab)
    daemon = start_daemon(lab, why_at_percent=50, why_max_pause="60s")
    daemon.wait_until_tracing(second)
    daemon.wait_until_tracing(first)
    # The search begins by reading the recording, and waits for ever if a pipe has taken its name.
    path = Path(daemon.recordings(first)[-1])
    os.link(path, lab.dir / "first.hsnp")
    os.mkfifo(lab.dir / "pipe")
    os.replace(lab.dir / "pipe", path)
    first.ask("gc")
    search = descendant(daemon.pid, "heapsnoop")

    collect_on_record(lab, daemon, second)
    collect_on_record(lab, daemon, second)
    assert daemon.stderr.count("searching the heap") == 1
    first.finish()
    os.kill(search, signal.SIGKILL)
    daemon.expect(rf"^no search of process {first.pid}: the search died of signal 9; .* why_copy_dir", "stderr")
    assert kept_search(lab, daemon, second)["holders"][0]["text"] == SESSIONS
    daemon.expect(rf"^process {first.pid} has ended", "stderr")
    assert lab.report(lab.dir / "first.hsnp")["ending"]["kind"] == "exited"


@pytest.mark.full
def test_the_daemon_is_off_by_default_and_tries_again_after_a_reload(lab):
    def reload(**settings):
        write_config(lab, **settings)
        before = len(daemon.stderr)
        daemon.signal(signal.SIGHUP)
        return daemon.expect("^(not )?reloaded.*", "stderr", before)[0]

    jvm = full_jvm(lab)
    daemon = start_daemon(lab)
    collect_on_record(lab, daemon, daemon.wait_until_tracing(jvm))
    assert "why_copy_dir: cannot make a nameless file" in reload(why_at_percent=50, why_copy_dir="absent")
    assert "search" not in daemon.stderr
    reload(why_at_percent=50, why_max_pause="1ms")
    daemon.expect(rf"^no search of process {jvm.pid}: .+; raise why_max_pause$", "stderr")
    reload(why_at_percent=50, why_max_pause="60s")
    assert kept_search(lab, daemon, jvm)["holders"][0]["text"] == SESSIONS
    daemon.stop()

    config = write_config(lab, why_at_percent=50, why_copy_dir="absent")
    refusal(lab.start(HEAPSNOOP, "daemon", "--config", config, *daemon_options(lab)), "why_copy_dir: cannot make")
