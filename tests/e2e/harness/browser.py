"""Drives headless Chromium on pages that heapsnoop wrote."""

import json
import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)

    def open(self, path, width=1280, height=900, scheme="light", fragment=""):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        if fragment:
            self.driver.get("about:blank")  # or the same page would stay loaded
        self.driver.get_log("performance")
        self.driver.get(path.as_uri() + fragment)
        self.settle()
        return self

    def settle(self):
        """Charts take their width two frames after they appear."""
        self.driver.execute_async_script("const next = requestAnimationFrame;"
                                         "next(() => next(() => next(() => arguments[0]())))")

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector, attribute="textContent"):
        return self.evaluate("[...document.querySelectorAll(arguments[0])].map((each) => each[arguments[1]])",
                             selector, attribute)

    def click(self, selector, text):
        """Clicks the first match whose title, or else text, starts with `text`."""
        element = self.evaluate("[...document.querySelectorAll(arguments[0])]"
                                ".find((each) => (each.title || each.textContent).startsWith(arguments[1]))",
                                selector, text)
        assert element, f"no {selector} starts with {text}"
        element.click()
        self.settle()

    def type(self, selector: str, text: str) -> None:
        """Replaces what an input holds."""
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, text)

    def press(self, *keys: str) -> None:
        ActionChains(self.driver).send_keys(*keys).perform()

    def tap(self, selector: str) -> None:
        box = self.evaluate("(arguments[0].scrollIntoView({block: 'center'}), arguments[0].getBoundingClientRect())",
                            self.find(selector))
        finger = {"x": box["left"] + box["width"] / 2, "y": box["top"] + box["height"] / 2}
        for kind, fingers in (("touchStart", [finger]), ("touchEnd", [])):
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        self.settle()

    def clipboard(self) -> str:
        self.evaluate("void (document.onpaste = (event) => (window.pasted = event.clipboardData.getData('text')))")
        ActionChains(self.driver).key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL).perform()
        return self.evaluate("window.pasted")

    def table(self, selector: str) -> list[dict[str, str]]:
        """Each row's cells by heading."""
        return [dict(zip(self.texts(f"{selector} thead th"), row)) for row in self.rows(selector)]

    def rows(self, selector):
        return self.evaluate("[...document.querySelectorAll(arguments[0] + ' tbody tr')]"
                             ".map((row) => [...row.cells].map((cell) => cell.textContent))", selector)

    def boxes(self):
        """The flame graph, row by row: each frame's name, figures, percentage of the width and classes."""
        return self.evaluate("[...document.querySelectorAll('.boxes button')].map((box) =>"
                             "[...box.title.split('\\n'), parseFloat(box.style.width), box.className])")

    def assert_quiet(self):
        """No script failed, the policy blocked nothing, and nothing but the page itself was asked for."""
        assert self.driver.get_log("browser") == []
        events = (json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance"))
        urls = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
        assert urls - {"data:,"} == {self.driver.current_url.partition("#")[0]}
