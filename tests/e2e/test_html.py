"""The HTML report, in a real browser."""

import re

import pytest
from harness import HEAPSNOOP, Lab, site_row
from harness.pages import ODD, page_of, shown, size_of
from selenium.webdriver import ActionChains, Keys
from testbed import programs
from testbed.cache import PROJECT

MARKUP = "</script><!--<script><img/src=x/onerror=alert(1)>&amp;@DATA@"


@pytest.fixture(scope="module")
def leak():
    """A lab with the recording of a leak among a hundred times as much garbage, and its page."""
    with Lab() as lab:
        jvm = lab.jvm("Leaky", flags=["-Xmx512m", "-Xmn32m", "-XX:MaxTenuringThreshold=2"])
        jvm.ask("hidden-leak 8")
        recorder = lab.record(jvm, "--gc", "-i", "128k")
        jvm.ask("hidden-leak 48")
        lab.recording = recorder.stop()
        jvm.kill()
        lab.page = page_of(lab, lab.recording)
        yield lab


def test_opens_on_the_growing_line(leak, browser):
    row = site_row(leak.report(leak.recording, "--view", "leaks"), "Leaky.leak")
    browser.open(leak.page)

    assert browser.texts(".verdict") == ["Leak" if row["verdict"] == "leak" else "Suspected leak"]
    assert size_of(browser.find("h1").text) == shown(row["bytes_per_second"]["estimate"])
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


def test_flame_graphs_and_tables_agree_with_the_json_report(leak, browser):
    browser.open(leak.page)
    for label, view in [("Allocated", "alloc"), ("Garbage", "garbage"), ("Peak", "peak"), ("Growing", "leaks"),
                        ("Live", "live")]:
        report = leak.report(leak.recording, "--view", view)
        browser.click("#stacks .choice button", label)
        assert size_of(browser.boxes()[0][1]) == shown(report["total"]["bytes"]["estimate"])
        first = report["rows"][0]["bytes"]
        assert size_of(browser.rows(".sites")[0][2]) == shown(first["estimate"])
        low, high = browser.texts(".sites .error-bar", "title")[0].split(" to ")
        assert (size_of(low), size_of(high)) == (shown(first["low"]), shown(first["high"]))

    browser.click("#stacks .choice button", "Objects")
    thousands = float(re.match(r"([\d.]+)k objects", browser.boxes()[0][1])[1])
    assert 1000 * thousands == shown(report["total"]["objects"]["estimate"])
    browser.assert_quiet()


def test_search_zoom_inversion_sorting_and_picking(leak, browser):
    browser.open(leak.page).click("#stacks .choice button", "Allocated")
    browser.find(".flame input[type=search]").send_keys("leaky.CHURN")
    assert [name for name, _, _, classes in browser.boxes() if "match" in classes] == ["Leaky.churn"]
    assert browser.find("output").text == "99% matched"

    def widths():
        return {name: width for name, _, width, _ in browser.boxes()}

    assert widths()["Leaky.leak"] < 2
    browser.click(".boxes button", "Leaky.leak\n")
    assert widths()["Leaky.leak"] == 100 and "Leaky.churn" not in widths()
    ActionChains(browser.driver).send_keys(Keys.ESCAPE).perform()
    assert widths()["Leaky.leak"] < 2

    browser.click(".flame label", "Inverted")
    assert [box[0] for box in browser.boxes()[:4]] == ["all", "byte[]", "Leaky.churn", "Leaky.leak"]
    browser.click(".flame label", "Lines")
    assert browser.boxes()[2][0].startswith("Leaky.churn(Leaky.java:")

    for is_descending in (True, False):
        browser.click(".sites th button", "Bytes")
        sizes = [size_of(row[2]) for row in browser.rows(".sites")]
        assert len(set(sizes)) > 1 and sizes == sorted(sizes, reverse=is_descending)

    browser.click("#finding .link", "Leaky.leak")
    assert [name.partition("(")[0] for name in list(widths())[:3]] == ["all", "byte[]", "Leaky.leak"]
    assert "Picked site" in browser.find("#timeline").text
    browser.assert_quiet()


def test_a_dragged_range_agrees_with_from_and_to(leak, browser):
    chart = browser.open(leak.page, height=2400).find("#timeline .u-over")
    ActionChains(browser.driver).click_and_hold(chart).move_by_offset(100, 0).move_by_offset(200, 0).release().perform()
    browser.settle()

    options = re.search(r"--from \S+ --to \S+", browser.find(".range").text)[0].split()
    report = leak.report(leak.recording, "--view", "alloc", *options)
    assert 0.2 < 1 - report["range"]["from_ns"] / report["range"]["to_ns"] < 0.5
    assert size_of(browser.find(".range b").text) == shown(report["total"]["bytes"]["estimate"])
    name, allocated, *_ = browser.rows(".range-sites")[0]
    assert name.startswith("Leaky.churn") and size_of(allocated) == shown(report["rows"][0]["bytes"]["estimate"])
    assert any(row[0].startswith("young") for row in browser.rows(".range details"))
    browser.assert_quiet()


def test_lifetimes_and_flow(leak, browser):
    flow = leak.report(leak.recording, "--view", "lifetimes")["flow"]
    browser.open(leak.page)
    bands = {text.partition(":")[0]: size_of(text) for text in browser.texts(".flow path title")}
    assert bands["eden → freed"] == shown(flow["freed"]["eden"])
    assert bands["eden → survivor"] == shown(flow["moved"]["eden"]["survivor"])
    assert bands["survivor → old"] == shown(flow["moved"]["survivor"]["old"])
    assert browser.texts(".histograms figcaption") == ["Time lived", "Collections survived"]


def test_dark_and_narrow(leak, browser):
    def brightness():
        return int(re.search(r"\d+", browser.find("body").value_of_css_property("background-color"))[0])

    browser.open(leak.page, width=380, scheme="dark")
    assert brightness() < 50
    assert browser.evaluate("document.documentElement.scrollWidth") <= 380
    browser.click("header button", "Light or dark")
    assert brightness() > 200
    browser.assert_quiet()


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
    browser.open(page_of(lab, recording, "--include", "nothing"))
    assert browser.texts("h1") == ["No allocation was sampled"]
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
        "objects": "find('#stacks .choice + .choice button:last-child').click()",
        "search": "const box = find('.flame input'); box.value = '12'; box.oninput()",
        "zoom": "find('.boxes button:nth-child(20)').click()",
        "invert": "find('.flame label').click()",
        "lines": "find('.flame label + label').click()",
        "sort": "find('.sites th button').click()",
        "pick": "find('.sites .link').click()",
    }.items():
        time_ms = browser.driver.execute_async_script(
            f"const find = (selector) => document.querySelector(selector), start = performance.now(); {action};"
            "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() - start)))")
        print(f"{name}: {time_ms:.0f} ms")
        assert len(browser.boxes()) > 1 and browser.evaluate("document.querySelectorAll('*').length") < 4000
    browser.assert_quiet()
