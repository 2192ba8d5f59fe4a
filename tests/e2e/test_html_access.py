"""The page by touch and by keyboard, on a phone, and in both colour schemes."""

import itertools
import re

import pytest
from harness import Lab
from harness.browser import Browser
from selenium.webdriver import Keys
from testbed.process import wait_until

# The least contrast of any visible text with what lies behind it, as WCAG 2 defines it, and that text.
LEAST_CONTRAST = """(() => {
    const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
    const luminance = (layers) => {
        for (const [colour, opacity] of layers) {
            [pen.fillStyle, pen.globalAlpha] = [colour, opacity];
            pen.fillRect(0, 0, 1, 1);
        }
        const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data]
            .map((level) => (level <= 10 ? level / 3295 : (level / 269 + 0.0521) ** 2.4));
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const behind = (element) => (!element ? [] : [...behind(element.parentElement),
        [getComputedStyle(element).backgroundColor, getComputedStyle(element).opacity]]);
    return [...document.querySelectorAll("main *")]
        .filter((element) => element.offsetWidth && [...element.childNodes].some((node) => node.data?.trim()))
        .map((element) => {
            const { color, opacity } = getComputedStyle(element);
            const [back, text] = [behind(element), [...behind(element), [color, opacity]]].map(luminance);
            return [Math.max(back / text, text / back), element.textContent];
        }).sort((left, right) => left[0] - right[0])[0];
})()"""

# Notes where each chart paints its labels when it is next drawn.
NOTE_LABELS = """(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    window.labels = [...document.querySelectorAll("svg text")]
        .map((label) => ({ text: label.textContent, ...label.getBoundingClientRect().toJSON() }));
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        const size = this.measureText(text), place = this.canvas.getBoundingClientRect();
        const [across, down] = [place.x + x, place.y + y];
        labels.push({ text, left: across - size.actualBoundingBoxLeft, top: down - size.actualBoundingBoxAscent,
            right: across + size.actualBoundingBoxRight, bottom: down + size.actualBoundingBoxDescent });
        fillText.call(this, text, x, y);
    };
})()"""


def focused(browser: Browser) -> str:
    return browser.evaluate("(document.activeElement.title || document.activeElement.textContent).split('\\n')[0]")


def test_a_tapped_frame_shows_its_figures(leak_page: Lab, browser: Browser) -> None:
    churn = '.boxes [title^="Leaky.churn"]'
    browser.open(leak_page.page, width=390, height=700, fragment="#view=alloc").tap(churn)
    wait_until(lambda: browser.find(".status .figures").text.startswith("Leaky.churn"), "the tap")
    assert re.fullmatch(r"Leaky.churn\s[\d.]+ GiB, 99%", browser.find(".status .figures").text)
    assert browser.evaluate("document.querySelector('.status').getBoundingClientRect().bottom") <= 700
    assert "zoom" not in browser.driver.current_url
    browser.tap(churn)
    wait_until(lambda: "zoom" in browser.driver.current_url, "the second tap to zoom")
    assert browser.find(".status .figures").text.startswith("Leaky.churn")


def test_arrows_move_among_frames(leak_page: Lab, browser: Browser) -> None:
    browser.open(leak_page.page, fragment="#view=alloc&inverted=1").find(".flame [type=search]").send_keys(Keys.TAB)
    assert focused(browser) == "all"
    for key, name in [(Keys.DOWN, "Leaky.churn"), (Keys.RIGHT, "Leaky.leak"), (Keys.DOWN, "Leaky.run"),
                      (Keys.UP, "Leaky.leak"), (Keys.LEFT, "Leaky.churn"), (Keys.ENTER, "Leaky.churn")]:
        browser.press(key)
        assert focused(browser) == browser.find(".status code").text == name
    assert "Leaky.leak" not in [box[0] for box in browser.boxes()]
    browser.press(Keys.ESCAPE)
    assert "Leaky.leak" in [box[0] for box in browser.boxes()]


def test_the_table_is_a_few_tabs_from_the_graph(jdeps_page: Lab, browser: Browser) -> None:
    browser.open(jdeps_page.page, fragment="#view=alloc").find(".flame [type=search]").send_keys(Keys.TAB * 7)
    assert len(browser.boxes()) > 100 and focused(browser) == "Site and class"


@pytest.mark.parametrize("page", ["leak_page", "jdeps_page"])
def test_no_labels_overprint_on_a_phone(request: pytest.FixtureRequest, browser: Browser, page: str) -> None:
    def brightness() -> int:
        return int(re.search(r"\d+", browser.find("body").value_of_css_property("background-color"))[0])

    browser.open(request.getfixturevalue(page).page, width=390, scheme="dark")
    assert brightness() < 50 and browser.evaluate("document.documentElement.scrollWidth") <= 390
    browser.evaluate(NOTE_LABELS)
    browser.click("header button", "Light or dark")
    assert brightness() > 200
    labels = browser.evaluate("labels")
    assert len(labels) > 20
    assert [(one["text"], other["text"]) for one, other in itertools.combinations(labels, 2)
            if one["left"] < other["right"] and other["left"] < one["right"]
            and one["top"] < other["bottom"] and other["top"] < one["bottom"]] == []
    assert re.fullmatch(r"[\d.]+ \w+ to [\d.]+ \w+", browser.find(".sites .interval").text)
    browser.assert_quiet()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_keeps_its_contrast_during_a_search(leak_page: Lab, browser: Browser, scheme: str) -> None:
    browser.open(leak_page.page, scheme=scheme).type(".flame [type=search]", "run")
    assert browser.texts(".boxes .faded") and browser.texts(".boxes .match")
    contrast, text = browser.evaluate(LEAST_CONTRAST)
    assert contrast >= 4.5, text
