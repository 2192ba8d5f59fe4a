"""The page's flame graph: its state in the URL, search, zoom, and copies of stacks."""

import re

import pytest
from harness import Lab
from harness.browser import Browser
from harness.pages import size_of
from selenium.webdriver import ActionChains, Keys

SEARCH = ".flame [type=search]"


def widths(browser: Browser) -> dict[str, float]:
    return {name: width for name, _, width, _ in browser.boxes()}


def matches(browser: Browser) -> list[str]:
    return [name for name, _, _, classes in browser.boxes() if "match" in classes]


def search_for(browser: Browser, text: str) -> None:
    """Pastes it. Chromium warns of 200 changes of the URL in 10 s, which typing at full speed would make."""
    browser.type(SEARCH, "")
    browser.driver.execute_cdp_cmd("Input.insertText", {"text": text})


def appearance(browser: Browser) -> list[object]:
    browser.settle()
    return [browser.boxes(), browser.rows(".sites"), browser.texts("input", "value"), browser.texts("input", "checked"),
            browser.texts("[aria-pressed=true], .picked, .summary, [aria-sort]")]


def test_back_a_reload_and_a_link_restore_the_state(leak_page: Lab, browser: Browser) -> None:
    steps = [appearance(browser.open(leak_page.page))]
    for act in (lambda: browser.click(".view button", "Allocated"),
                lambda: browser.click(".sites .link", "Leaky.churn"),
                lambda: browser.click(".flame label", "Lines"),
                lambda: browser.click(".boxes button", "Leaky.run"),
                lambda: browser.type(SEARCH, "&=#% churn"),
                lambda: browser.type("#timeline input", "0.2" + Keys.ENTER),
                lambda: browser.click(".by button", "Methods"),
                lambda: browser.click(".sites th button", "Total")):
        act()
        assert appearance(browser) not in steps
        steps.append(appearance(browser))
    link = browser.evaluate("location.hash")

    browser.driver.refresh()
    assert appearance(browser) == steps[-1]
    for earlier in reversed(steps[:-1]):
        browser.driver.back()
        assert appearance(browser) == earlier
    assert appearance(browser.open(leak_page.page, fragment=link)) == steps[-1]
    assert browser.evaluate("document.getElementById('stacks').getBoundingClientRect().top") < 300
    browser.assert_quiet()


def test_a_damaged_link_still_shows_the_page(leak_page: Lab, browser: Browser) -> None:
    keys = ["view", "measure", "by", "sort", "only", "zoom", "from", "start", "memory"]
    browser.open(leak_page.page, fragment="#" + "&".join(f"{key}=<img src=x>" for key in keys) + "&to=%")
    assert "Leaky.leak" in widths(browser) and browser.rows(".sites")[0][0].startswith("Leaky.leak")
    assert "names a row that this page lacks" in browser.find(".picked").text
    assert browser.evaluate("document.images.length") == 0
    browser.assert_quiet()


def test_a_frame_s_and_a_site_s_stack_are_copied(leak_page: Lab, browser: Browser) -> None:
    row = leak_page.report(leak_page.recording, "--by", "stack")["rows"][0]
    methods = [f"{frame['class']}.{frame['method']}" for frame in reversed(row["stack"])]
    browser.open(leak_page.page).click("#finding button", "Copy stack")
    first, *lines = browser.clipboard().splitlines()
    assert (first, [line.partition("(")[0] for line in lines]) == ("byte[]", [f"\tat {name}" for name in methods])
    assert lines[0] == f"\tat Leaky.leak(Leaky.java:{row['stack'][-1]['line']})"

    browser.click("dialog button", "Close")
    browser.click(".boxes button", "Leaky.run")
    browser.click(".status button", "Copy stack")
    assert browser.clipboard().splitlines() == lines[1:]
    browser.click("dialog button", "Close")
    browser.click(".sites .link", "Leaky.leak")
    browser.click(".picked button", "Copy stack")
    assert browser.clipboard().splitlines() == [first, *lines]
    browser.assert_quiet()


def test_search_takes_spaces_and_pasted_sites(leak_page: Lab, browser: Browser) -> None:
    browser.open(leak_page.page, fragment="#view=alloc")
    report = leak_page.heapsnoop("report", leak_page.recording, "--view", "alloc").stdout
    row, site = re.search(r".* (Leaky.churn\(.*)", report).group(0, 1)
    for text in ("  leaky.CHURN ", site, row, f"at app//{site.split()[0]} ~[app.jar:1.0]"):
        search_for(browser, text)
        assert (matches(browser), browser.find("output").text) == (["Leaky.churn"], "99% matched")
    search_for(browser, site.replace("byte[]", "long[]"))
    assert (matches(browser), browser.find("output").text) == ([], "No match")

    browser.type("[placeholder='Filter rows']", f" {site} ")
    assert [row[0].split() for row in browser.rows(".sites")] == [site.split()]
    browser.click(".boxes button", "Leaky.leak\n")
    search_for(browser, "Leaky.leak")
    assert browser.find("output").text == "100% of the zoomed frame matched, and 1% of all"


def test_a_site_does_not_find_longer_names(jdeps_page: Lab, browser: Browser) -> None:
    browser.open(jdeps_page.page, fragment="#view=alloc&inverted=1&start=innermost")
    assert "java.util.Arrays.copyOfRange" in widths(browser)
    search_for(browser, "java.util.Arrays.copyOf byte[]")
    assert "java.util.Arrays.copyOfRange" not in matches(browser)
    search_for(browser, "copyOf byte")
    assert "java.util.Arrays.copyOfRange" in matches(browser)


def test_search_jumps_to_its_matches(jdeps_page: Lab, browser: Browser) -> None:
    def is_in_sight(selector: str) -> bool:
        box, window = (browser.find(each).rect for each in (selector, ".scroller"))
        return window["y"] <= box["y"] <= window["y"] + window["height"] - box["height"] + 1

    browser.open(jdeps_page.page, height=400, fragment="#view=alloc")
    drawn = " ".join(box[0] for box in browser.boxes()).lower()
    deep = next(name for name in reversed(widths(browser)) if drawn.count(name.lower()) == 1)
    assert not is_in_sight(f'.boxes [title^="{deep}"]')
    search_for(browser, deep)
    assert is_in_sight(".boxes .match")

    stacks = jdeps_page.stacks(jdeps_page.recording, "--view", "alloc")
    rare = next(name for frames in sorted(stacks, key=stacks.get) for name in frames[-2:-1]
                if name.lower() not in drawn and "[" not in name)
    search_for(browser, rare)
    assert matches(browser) == []
    browser.press(Keys.ENTER)
    assert is_in_sight(".boxes .match[aria-current]") and rare in browser.find(".status code").text
    browser.assert_quiet()


def test_search_keeps_the_narrowest_frames(jdeps_page: Lab, browser: Browser) -> None:
    """The first drawing brings the graph's scrollbar. A step is narrower than that, so no frame's limit is missed."""
    for width in range(500, 640, 14):
        drawn = [box[:3] for box in browser.open(jdeps_page.page, width, 400, fragment="#view=alloc").boxes()]
        search_for(browser, "java")
        assert [box[:3] for box in browser.boxes()] == drawn


def test_another_view_keeps_zoom_and_sort(leak_page: Lab, browser: Browser) -> None:
    browser.open(leak_page.page, fragment="#view=alloc").click(".boxes button", "Leaky.leak\n")
    for is_descending in (True, False):
        browser.click(".sites th button", "Bytes")
        sizes = [size_of(row[2]) for row in browser.rows(".sites")]
        assert len(set(sizes)) > 1 and sizes == sorted(sizes, reverse=is_descending)

    browser.click(".view button", "Garbage")
    assert "The frame that you zoomed to has nothing here" in browser.find(".flame").text
    for control in ("Live", "Objects", "Allocated"):
        browser.click("#stacks .choice button", control)
        assert widths(browser)["Leaky.leak"] == 100 and "Leaky.churn" not in widths(browser)
        assert browser.texts(".sites [aria-sort=ascending]") == ["Bytes"]
    browser.click(".flame button", "Zoom out")
    assert widths(browser)["Leaky.leak"] < 2


@pytest.mark.parametrize("column, control, heading", [("Own objects", "Sites", "Objects"),
                                                      ("Total bytes", "Objects", "Total objects"),
                                                      ("Method", "Packages", "Package")])
def test_the_sort_outlasts_its_heading(leak_page: Lab, browser: Browser, column: str, control: str,
                                       heading: str) -> None:
    browser.open(leak_page.page, fragment="#by=method").click(".sites th button", column)
    browser.click("#stacks .choice button", control)
    assert browser.texts(".sites [aria-sort]") == [heading]


def test_a_double_click_zooms_once(jdeps_page: Lab, browser: Browser) -> None:
    links = []
    for act in (ActionChains.click, ActionChains.double_click):
        browser.open(jdeps_page.page, fragment="#view=alloc")
        frame = browser.evaluate("[...document.querySelectorAll('.boxes button')].find((box) =>"
                                 "box.offsetTop > 200 && box.offsetWidth > 200)")
        name = frame.get_attribute("title").splitlines()[0]
        act(ActionChains(browser.driver), frame).perform()
        links.append(browser.evaluate("location.hash"))
        assert browser.find(".boxes [aria-current]").get_attribute("title").splitlines()[0] == name
    assert links[0] == links[1] and "zoom" in links[0]


@pytest.mark.parametrize("start, first", [("site", ["Leaky.churn", "Leaky.leak"]),
                                          ("class", ["byte[]", "Leaky.churn"])])
def test_inversion(leak_page: Lab, browser: Browser, start: str, first: list[str]) -> None:
    browser.open(leak_page.page, fragment=f"#view=alloc&start={start}").click(".flame label", "Inverted")
    assert [box[0] for box in browser.boxes()[:3]] == ["all", *first]
    browser.click(".flame label", "Lines")
    assert any(name.startswith("Leaky.churn(Leaky.java:") for name in list(widths(browser))[:3])
