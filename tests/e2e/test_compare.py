"""`heapsnoop compare`, on runs whose differences are known."""

import json
import re
import shutil

import pytest
from harness import MIB, Lab, assert_covers, method_name
from harness.pages import ends_of, shown

MARKUP = "<img src=x onerror=alert(1)>\x1b[2J\n\".hsnp"


@pytest.fixture(scope="module")
def runs():
    """A lab with three recordings. All churn the same amount, and only "after" leaks more."""
    with Lab() as lab:
        for name, collector, young, leak_mib in [("before", "g1", "32m", 32), ("after", "g1", "64m", 96),
                                                 ("serial", "serial", "32m", 32)]:
            jvm = lab.jvm("Leaky", collector=collector, flags=["-Xmx512m", f"-Xmn{young}"])
            recorder = lab.record(jvm, "--gc", "-i", "128k")
            jvm.ask(f"leak {leak_mib}")
            jvm.ask("churn 512")
            recorder.stop().rename(lab.dir / name)
            jvm.kill()
        yield lab


@pytest.fixture(scope="module")
def blocks():
    """A lab with two recordings of few and large arrays. Only the first JVM was given a heap limit."""
    with Lab() as lab:
        for name, flags, count in [("before", ["-Xmx200m"], 29), ("after", [], 17)]:
            jvm = lab.jvm("Blocks", flags=flags)
            recorder = lab.record(jvm, "--gc", "-i", "32k")
            jvm.ask(f"keep {count}")
            recorder.stop().rename(lab.dir / name)
            jvm.kill()
        lab.heapsnoop("compare", "before", "after", "--per", "run", "-o", "page.html")
        yield lab


def compared(lab, *arguments):
    return json.loads(lab.heapsnoop("compare", *arguments, "--format", "json").stdout)


def test_finds_the_site_that_changed(runs):
    live, allocation = compared(runs, "before", "after", "--per", "run")["changes"]
    assert (live["view"], allocation["view"]) == ("live", "alloc")
    for changes in (live, allocation):
        assert method_name(changes["rows"][0]["site"]) == "Leaky.leak"
        assert_covers(changes["rows"][0]["change"], 64 * MIB)
    text = runs.heapsnoop("compare", "after", "before").stdout
    row = text.partition("Live bytes: ")[2].splitlines()[2]
    assert row.startswith("-") and "Leaky.leak(Leaky.java:" in row
    assert "Allocation per second" in text


def test_a_run_does_not_differ_from_itself(runs):
    comparison = compared(runs, "before", "before")
    assert comparison["flags"] == []
    assert [(changes["rows"], changes["compared_sites"] > 0) for changes in comparison["changes"]] == [([], True)] * 2


def test_several_runs_are_headed_by_the_flags_that_differ(runs):
    comparison = compared(runs, "before", "after", "serial")
    flags = {flag["name"]: flag["values"] for flag in comparison["flags"]}
    assert flags["UseSerialGC"] == [None, None, "true"]
    assert flags["NewSize"] == [str(size * MIB) for size in (32, 64, 32)]
    assert set(flags) == {"UseG1GC", "UseSerialGC", "NewSize", "MaxNewSize"} and comparison["changes"] == []

    for run, leak_mib in zip(comparison["runs"], (32, 96, 32)):
        assert_covers(run["allocated_bytes"], (512 + leak_mib) * MIB)
        assert_covers(run["live_bytes"], leak_mib * MIB)
        rate = run["allocated_bytes"]["estimate"] / run["duration_ns"] * 1e9
        assert run["allocated_bytes_per_second"]["estimate"] == pytest.approx(rate)
        pauses = [each["pause_ns"] for each in runs.report(run["file"], "--view", "gc")["gc"] if not each["forced"]]
        assert (run["paused_ns"], run["longest_pause_ns"]) == (sum(pauses), max(pauses))
        lifetimes = runs.report(run["file"], "--view", "lifetimes")["lifetimes"]
        for share in ("tlab_share", "promoted_share"):
            assert run[share] == pytest.approx(lifetimes[share], rel=1e-5)


def test_page_of_two_has_a_differential_flame_graph(lab, browser):
    # Independent runs would differ by more than noise once in 40. Two recordings of one JVM have the same samples.
    jvm = lab.jvm("Leaky", flags=["-Xmx512m", "-Xmn32m"])
    before, after = (lab.record(jvm, "--gc", "-i", interval) for interval in ("128k", "128k"))
    jvm.ask("leak 32")
    jvm.ask("churn 512")
    before.stop()
    jvm.ask("leak 128")
    lab.heapsnoop("compare", before.path, after.stop(), "--per", "run", "-o", "two.html")
    browser.open(lab.dir / "two.html").click("#changes .choice button", "Allocated")
    tones = {name: classes for name, _, _, classes in browser.boxes()}
    assert (tones["Leaky.leak"], tones["Leaky.churn"]) == ("grew much", "same")
    assert browser.rows("#changes")[0][0].startswith("Leaky.leak(")
    browser.assert_quiet()


def test_every_graph_has_the_verdict_of_the_list(blocks, browser):
    change = compared(blocks, "before", "after")["changes"][0]["rows"][0]["change"]
    browser.open(blocks.dir / "page.html")
    for shape in ("", "inverted=1", "inverted=1&start=innermost", "inverted=1&start=class"):
        for lines in ("", "&lines=1"):
            browser.evaluate("location.hash = arguments[0]", f"view=live&{shape}{lines}")
            browser.settle()
            ((figures, tone),) = [(box[1], box[3]) for box in browser.boxes() if box[0].startswith("Blocks.keep")]
            assert tone == "shrank"
            assert ends_of(figures.partition("change of")[2]) == [shown(-change["low"]), shown(-change["high"])]
    browser.click("#changes .link", "Blocks.keep")
    assert [box[0].partition("(")[0] for box in browser.boxes() if "match" in box[3]] == ["Blocks.keep"]
    browser.assert_quiet()


def test_given_flags_are_told_from_the_jvm_s_choices(blocks, browser):
    (flag,) = [flag for flag in compared(blocks, "before", "after")["flags"] if flag["name"] == "MaxHeapSize"]
    assert flag["ergonomic"] == [False, True]
    row = r"-XX:MaxHeapSize +200 MiB +\d+ MiB \(chosen by the JVM\)\n"
    assert re.search(row, blocks.heapsnoop("compare", "before", "after").stdout)
    browser.open(blocks.dir / "page.html")
    assert re.search(row, "".join(" ".join(cells) + "\n" for cells in browser.rows("#runs")))


def test_a_narrow_page_keeps_its_row_labels(runs, browser):
    runs.heapsnoop("compare", "before", "after", "serial", "before", "-o", "four.html")
    table = browser.open(runs.dir / "four.html", width=390).find(".runs")
    assert browser.evaluate("(arguments[0].scrollLeft = 1000, arguments[0].scrollLeft)", table) > 0
    label, last = (browser.find(f".runs tbody {cell}").rect for cell in ("th", "td:last-child"))
    assert 0 <= label["x"] < label["x"] + label["width"] <= last["x"] < last["x"] + last["width"] <= 390
    assert browser.evaluate("[...document.querySelectorAll('.flag th')].every((cell) => {"
                            "const text = new Range(); text.selectNodeContents(cell);"
                            "return text.getClientRects()[0].width > cell.clientWidth / 2})")


def test_page_of_three_has_timelines_and_harmless_names(runs, browser):
    shutil.copy(runs.dir / "serial", runs.dir / MARKUP)
    files = ["before", "after", MARKUP]
    readable = "<img src=x onerror=alert(1)>\\x1b[2J\\n\".hsnp"
    runs.heapsnoop("compare", *files, "-o", "three.html")
    browser.open(runs.dir / "three.html")
    assert browser.texts(".run h3") == ["before", "after", readable]
    assert len(browser.texts(".run canvas")) == 6
    assert ["-XX:UseSerialGC", "default", "default", "true"] in browser.rows("#runs")
    browser.assert_quiet()
    assert runs.heapsnoop("compare", *files).stdout.splitlines()[0].endswith(readable)
    assert compared(runs, *files)["runs"][2]["file"] == MARKUP


def test_bad_input(runs):
    assert "2 to 16 recordings" in runs.heapsnoop("compare", "before", status=2).stderr
    assert "absent" in runs.heapsnoop("compare", "before", "absent", "-o", "none.html", status=1).stderr
    assert not (runs.dir / "none.html").exists()
    recording = (runs.dir / "after").read_bytes()
    assert "overwrite" in runs.heapsnoop("compare", "before", "after", "-o", "after", "--force", status=2).stderr
    assert (runs.dir / "after").read_bytes() == recording
