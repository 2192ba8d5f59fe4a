"""The page's table and its ranges, against the reports of the command line."""

import json
import re

import pytest
from harness import HEAPSNOOP, MIB, Lab, assert_estimate
from harness.browser import Browser
from harness.pages import ends_of, own_page, page_of, shown, size_of
from selenium.webdriver import ActionChains, Keys


def test_methods_and_packages_agree_with_the_report_and_the_graph(jdeps_page: Lab, browser: Browser) -> None:
    stacks = jdeps_page.stacks(jdeps_page.recording, "--view", "alloc")
    browser.open(jdeps_page.page, fragment="#view=alloc&inverted=1")
    for by, name_of in [("package", lambda frame: frame.rsplit(".", 2)[0]), ("method", lambda frame: frame)]:
        browser.click(".by button", by.title())
        rows = jdeps_page.report(jdeps_page.recording, "--view", "alloc", "--by", by)["rows"][:5]
        for cells, row in zip(browser.table(".sites")[:5], rows, strict=True):
            assert (cells[by.title()], size_of(cells["Own bytes"])) == (row[by], shown(row["bytes"]["estimate"]))
            assert ends_of(cells["95% interval of own"]) == [shown(row["bytes"]["low"]), shown(row["bytes"]["high"])]
            total = sum(size for frames, size in stacks.items() if row[by] in map(name_of, frames[:-1]))
            assert size_of(cells["Total bytes"]) == shown(total)
    assert [(name, size_of(figures)) for name, figures, _, _ in browser.boxes()[1:6]] == [
        (row["method"], shown(row["bytes"]["estimate"])) for row in rows]

    browser.click(".sites th button", "Total")
    caller = browser.table(".sites")[0]
    assert size_of(caller["Total bytes"]) > max(size_of(caller["Own bytes"]), rows[0]["bytes"]["estimate"])
    browser.click(".sites .link", caller["Method"])
    assert size_of(browser.boxes()[0][1]) == size_of(caller["Total bytes"])
    browser.assert_quiet()


def test_pools_agree_with_the_report_and_narrow_the_graph(lab: Lab, browser: Browser) -> None:
    jvm = lab.jvm("Pools")
    recorder = lab.record(jvm, "-i", "64k")
    jvm.ask("work 96 32")
    recording = recorder.stop()
    browser.open(page_of(lab, recording), fragment="#view=alloc&by=pool")
    rows = lab.report(recording, "--view", "alloc", "--by", "pool")["rows"]
    assert [(cells["Thread pool"], ends_of(cells["95% interval"])) for cells in browser.table(".sites")[:2]] == [
        (row["pool"], [shown(row["bytes"]["low"]), shown(row["bytes"]["high"])]) for row in rows[:2]]

    browser.click(".sites .link", "writer-#")
    assert_estimate(size_of(browser.boxes()[0][1]), 32 * MIB, 64 << 10)
    assert "Pools.read" not in [box[0] for box in browser.boxes()]
    browser.assert_quiet()


def test_a_dragged_range_agrees_with_the_command_that_it_prints(jdeps_page: Lab, browser: Browser) -> None:
    page = own_page(jdeps_page, "narrowed.html", "--app", "com.sun.tools.jdeps", "--include", "com.sun.*",
                    "--exclude", "class:char[]", "--exclude", "it's $(odd)", "--exclude", "'\x1b\\")
    chart = browser.open(page, height=2400).find("#timeline .u-over")
    whole = size_of(browser.find(".range b").text)
    drag = ActionChains(browser.driver).move_to_element(chart).move_by_offset(-150, 0).click_and_hold()
    drag.move_by_offset(100, 0).move_by_offset(150, 0).release().perform()
    assert any(row[0].startswith("young") for row in browser.rows(".range details"))
    browser.click(".by button", "Methods")

    for view in ("Live", "Garbage", "Allocated"):
        browser.click(".view button", view)
        command = browser.find(".command").text.replace("heapsnoop report FILE", '"$0" report "$1" --format json')
        report = json.loads(jdeps_page.start("bash", "-c", command, HEAPSNOOP, jdeps_page.recording).finish(0).stdout)
        assert 0 < size_of(browser.boxes()[0][1]) == shown(report["total"]["bytes"]["estimate"])
        own = {row["method"]: row["bytes"]["estimate"] for row in report["rows"]}
        for cells in browser.table(".sites")[:3]:
            assert size_of(cells["Own bytes"]) == shown(own.get(cells["Method"], 0))
    assert size_of(browser.find(".range b").text) == shown(report["total"]["bytes"]["estimate"]) != whole
    words = jdeps_page.start("bash", "-c", f"printf '%s\\n' {command}").finish(0).stdout.splitlines()
    assert {"it's $(odd)", "'\x1b\\"} <= set(words)

    browser.click(".by button", "Sites")
    site = browser.rows(".sites")[0]
    browser.click(".sites .link", site[0].split()[0])
    assert size_of(browser.boxes()[0][1]) == size_of(site[2]) and "--from" in browser.find(".command").text
    assert "Picked site" in browser.find("#timeline").text
    browser.assert_quiet()


@pytest.mark.parametrize("ends, remark", [(("0.3", "0.1"), "is reversed"), (("500", "600"), "is outside")])
def test_a_range_that_cannot_be_shown_is_said_to_be(leak_page: Lab, browser: Browser, ends: tuple[str, str],
                                                    remark: str) -> None:
    whole = browser.open(leak_page.page).boxes()
    for selector, seconds in zip(("#timeline label input", "#timeline label + label input"), ends):
        browser.type(selector, seconds + Keys.ENTER)
    assert re.search(f"{remark}.* ignored", browser.find("[role=alert]").text)
    assert browser.boxes() == whole and browser.texts("#timeline input", "value") == list(ends)
