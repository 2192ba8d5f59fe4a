"""What the HTML report opens on and shows, in a real browser."""

import re

import pytest
from harness import HEAPSNOOP, MIB, site_row
from harness.off_heap import start_mallocs
from harness.pages import ODD, ends_of, own_page, page_of, shown, size_of
from testbed import programs
from testbed.cache import PROJECT

MARKUP = "</script><!--<script><img/src=x/onerror=alert(1)>&amp;@DATA@"


def test_opens_on_the_growing_line(leak_page, browser):
    row = site_row(leak_page.report(leak_page.recording, "--view", "leaks"), "Leaky.leak")
    browser.open(leak_page.page)

    assert browser.texts(".verdict") == ["Leak" if row["verdict"] == "leak" else "Undecided"]
    rate = re.search(r"(growing by|gained) (.*?)/s", browser.find("#finding").text)[2]
    assert size_of(rate) == shown(row["bytes_per_second"]["estimate"])
    line = programs.line_of("Leaky.java", "static void leak()")
    assert browser.find("#finding .site").text == f"Leaky.leak(Leaky.java:{line}) byte[]"
    assert browser.find(".callers").text.startswith("from Leaky.run(")
    assert all(library in browser.texts("footer pre")[0] for library in ("uplot 1.", "d3-sankey 0.", "Copyright"))
    browser.assert_quiet()


def test_opens_on_the_user_s_code_below_a_framework(lab, browser):
    jvm = lab.jvm("Framed")
    recorder = lab.record(jvm, "--gc", "-i", "128k")
    jvm.ask("leak 32")
    browser.open(page_of(lab, recorder.stop()))

    assert re.fullmatch(r"from Framed.handle\(.*\)\nand \d\d more callers", browser.find(".callers").text)
    assert {name for name, _, width, look in browser.boxes() if look == "app" and width > 50} == {
        "Framed.handle", "Framed.leak"}
    box, window = browser.evaluate("['.boxes [title^=\"Framed.handle\"]', '.scroller']"
                                   ".map((selector) => document.querySelector(selector).getBoundingClientRect())")
    assert window["top"] <= box["top"] < box["bottom"] <= window["bottom"]
    browser.assert_quiet()


def test_flame_graphs_and_tables_agree_with_the_json_report(leak_page, browser):
    browser.open(leak_page.page)
    for label, view in [("Allocated", "alloc"), ("Garbage", "garbage"), ("Peak", "peak"), ("Growing", "leaks"),
                        ("Live", "live")]:
        report = leak_page.report(leak_page.recording, "--view", view)
        browser.click("#stacks .choice button", label)
        assert size_of(browser.boxes()[0][1]) == shown(report["total"]["bytes"]["estimate"])
        first = report["rows"][0]["bytes"]
        assert size_of(browser.rows(".sites")[0][2]) == shown(first["estimate"])
        assert ends_of(browser.find(".sites .interval").text) == [shown(first["low"]), shown(first["high"])]

    browser.click("#stacks .choice button", "Objects")
    thousands = float(re.match(r"([\d.]+)k objects", browser.boxes()[0][1])[1])
    assert 1000 * thousands == shown(report["total"]["objects"]["estimate"])
    browser.assert_quiet()


def test_a_suspect_is_not_in_the_headline(lab, browser):
    jvm = lab.jvm("Leaky", flags=["-Xmx512m", "-Xmn16m", "-XX:MaxTenuringThreshold=0"])
    recorder = lab.record(jvm, "-i", "128k")
    jvm.ask("hidden-leak 16")
    recording = recorder.stop()
    assert lab.report(recording, "--view", "leaks")["verdict"] == "undecided"

    browser.open(page_of(lab, recording))
    assert browser.texts(".verdict") == ["Undecided"]
    assert browser.find("h1").text.startswith("No leak is proved")
    assert browser.find("#finding .site").text.startswith("Leaky.leak")
    assert "Not proved: it may be" in browser.find("#finding").text

    browser.open(page_of(lab, recording, "--from", "1ms"))
    assert "throughout the recording" not in browser.find("#finding").text


def test_a_healthy_program_opens_on_no_growth(jdeps_page, browser):
    browser.open(jdeps_page.page)
    assert "Leak" not in browser.texts(".verdict") and "grow" not in browser.find("h1").text
    assert browser.texts(".filtered") == []


def test_suspects_say_what_they_include_and_share_one_doubt(lab, browser):
    jvm = lab.jvm("Pools", flags=["-Xmx512m", "-Xmn8m", "-XX:MaxTenuringThreshold=0"])
    recorder = lab.record(jvm, "-i", "32k")
    for _ in range(8):
        jvm.ask("work 8 8")
    recording = recorder.stop()
    text = " ".join(lab.heapsnoop("report", recording, "--view", "leaks").stdout.split())
    browser.open(page_of(lab, recording))
    names = browser.texts("#finding td.name")
    # The list's own array grows on these lines too.
    assert sum("its line's other classes" in name for name in names) == text.count("of its line's classes") > 0
    is_shared = len(set(re.findall(r"suspect: (.*?) \d", text))) == 1
    assert len(names) > 1 and (browser.find("#finding").text.count("Not proved") == 1) == is_shared


def test_a_link_to_the_memory_off_the_heap_opens_on_its_finding(lab, browser):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap")
    jvm.ask(f"leak mmap 63 {16 * MIB}")
    browser.open(page_of(lab, recorder.stop()), fragment="#memory=off-heap")
    assert browser.evaluate("scrollY") == 0
    assert re.search(r"^10\d\d MiB \(95%", browser.find("#stacks .summary").text)
    assert "may be garbage if a cleaner" in browser.find("#stacks").text
    assert "report FILE --off-heap" not in browser.evaluate("document.documentElement.textContent")


def test_a_filtered_page_says_so_and_is_never_green(leak_page, browser):
    browser.open(own_page(leak_page, "filtered.html", "--include", "nothing"))
    assert (browser.texts(".verdict"), browser.texts("h1")) == (["Nothing to judge"], ["No sample passes the filter"])
    assert browser.texts(".filtered code") == ["--include nothing"] and browser.texts("#finding.good") == []
    browser.assert_quiet()

    browser.open(own_page(leak_page, "filtered.html", "--exclude", "site:Leaky.leak", "--from", "100ms"))
    assert re.search("filtered.* from 100 ms to .* --exclude site:Leaky.leak", browser.find(".filtered").text)
    assert browser.texts("#finding.good") == []


def test_the_heap_s_chart_has_the_collections_and_only_measured_figures(leak_page, browser):
    legends = browser.open(leak_page.page, height=2000).driver.execute_async_script("""(async () => {
        const chart = document.querySelector("#timeline .uplot"), over = chart.querySelector(".u-over");
        const { left, top, width } = over.getBoundingClientRect(), legends = [];
        for (let x = 1; x < width; x++) {
            const place = { clientX: left + x, clientY: top + 9, movementX: 1 };
            for (const kind of ["mouseenter", "mousemove"]) over.dispatchEvent(new MouseEvent(kind, place));
            await null;
            legends.push(Object.fromEntries([...chart.querySelectorAll(".u-series")]
                .map((row) => [...row.cells].map((cell) => cell.textContent))));
        }
        arguments[0](legends);
    })()""")
    assert set(legends[0]) <= {"At", "After a collection", "In use", "Committed", "Resident"}
    after, used, committed = ({size_of(legend[line]) for legend in legends if legend[line]}
                              for line in ("After a collection", "In use", "Committed"))
    report = leak_page.report(leak_page.recording, "--view", "gc")
    assert len(after) > len(report["gc"]) / 8 > 10
    assert 0 < len(used) <= report["recording"]["duration_ns"] / 1e9 + 4
    assert max(after | used) <= max(committed)


def test_given_flags_are_told_from_the_jvm_s_choices(leak_page, browser):
    given, chosen = (set(text.split()) for text in browser.open(leak_page.page).texts("#flags code"))
    jvm = leak_page.report(leak_page.recording)["jvm"]
    assert {"MaxTenuringThreshold=2", "UseG1GC=true"} <= given and given | chosen == set(jvm["flags"])
    assert {flag.partition("=")[0] for flag in chosen} == set(jvm["ergonomic_flags"]) >= {"G1HeapRegionSize"}


def test_lifetimes_and_flow(leak_page, browser):
    flow = leak_page.report(leak_page.recording, "--view", "lifetimes")["flow"]
    browser.open(leak_page.page)
    bands = {text.partition(":")[0]: size_of(text) for text in browser.texts(".flow path title")}
    assert bands["eden → freed"] == shown(flow["freed"]["eden"])
    assert bands["eden → survivor"] == shown(flow["moved"]["eden"]["survivor"])
    assert bands["survivor → old"] == shown(flow["moved"]["survivor"]["old"])
    assert browser.texts(".histograms figcaption") == ["Time lived", "Collections survived"]


def test_hostile_names_stay_text(lab, browser):
    jvm = lab.jvm("OddNames")
    recorder = lab.record(jvm, "--gc")
    jvm.ask("keep")
    browser.open(page_of(lab, recorder.stop(), "--app", MARKUP))

    assert browser.rows(".sites")[0][0].startswith(f"Class{ODD}.method{ODD}(File{ODD}:")
    assert f"Class{ODD}" in [box[0] for box in browser.boxes()]
    assert MARKUP in browser.find("#finding").text
    assert browser.evaluate("[document.images.length, document.scripts.length]") == [0, 2]
    browser.assert_quiet()


def test_says_what_it_cannot_know(lab, browser):
    jvm = lab.jvm("Leaky")
    recorder = lab.record(jvm, "--no-live")
    jvm.ask("leak 32")
    recording = recorder.stop()

    browser.open(page_of(lab, recording))
    assert browser.texts(".verdict") == ["Growth unknown"]
    assert browser.find("#finding .site").text.startswith("Leaky.leak")
    browser.assert_quiet()
    assert "leave out --by" in lab.heapsnoop("report", recording, "--format", "html", "--by", "class", status=2).stderr


@pytest.mark.full
def test_the_page_stays_small_with_100000_stacks(lab, browser):
    """Times are printed, not judged: see them with -s."""
    lab.start(PROJECT / "tools/build", HEAPSNOOP.parent, "synthetic_recording").finish(0, timeout_s=600)
    lab.start(HEAPSNOOP.parent / "synthetic_recording", "large.hsnp", 2_000_000, 130_000).finish(0)
    browser.open(page_of(lab, "large.hsnp", "--view", "alloc"))
    print(f"\nopen: {browser.evaluate('performance.now()'):.0f} ms")
    assert browser.evaluate("JSON.parse(document.getElementById('data').textContent).tree.leaves.length") >= 300_000

    for name, action in {
        "range": "const from = find('#timeline input'); from.value = 300; from.onchange()",
        "objects": "find('#stacks .choice + .choice button:last-child').click()",
        "search": "const box = find('.flame [type=search]'); box.value = '12'; box.oninput()",
        "zoom": "find('.boxes button:nth-child(20)').click()",
        "invert": "find('.flame label').click()",
        "lines": "find('.flame .start + label').click()",
        "sort": "find('.sites th button').click()",
        "methods": "find('.by button:nth-child(2)').click()",
        "pick": "find('.sites .link').click()",
    }.items():
        time_ms = browser.driver.execute_async_script(
            f"const find = (selector) => document.querySelector(selector), start = performance.now(); {action};"
            "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() - start)))")
        print(f"{name}: {time_ms:.0f} ms")
        assert len(browser.boxes()) > 1 and browser.evaluate("document.querySelectorAll('*').length") < 4000
    browser.assert_quiet()
