"""Opens exports with the tools that they are meant for."""

import base64
import itertools
import json
import re
from collections import Counter

from testbed import viewers
from testbed.process import wait_until


def export(lab, recording, name, *options):
    """The extension of `name` chooses the format."""
    lab.heapsnoop("report", recording, "-o", lab.dir / name, "--force", *options)
    return lab.dir / name


def pprof(lab, profile, *options):
    """What `go tool pprof` prints. It must have no complaint."""
    run = lab.start(viewers.pprof(), *options, profile, env={"HOME": str(lab.dir)}).finish()
    assert run.stderr == ""
    return run.stdout


def pprof_total(lab, profile, sample_type):
    unit = "B" if sample_type.endswith("space") else "minimum"
    top = pprof(lab, profile, "-top", f"-sample_index={sample_type}", f"-unit={unit}")
    return int(re.search(r"of (\d+)B? total", top)[1])


def speedscope_stacks(lab, browser, collapsed):
    """Imports a file as speedscope's own command does, and reads what its Export button then saves."""
    loader = lab.dir / "loader.js"
    loader.write_text(f"speedscope.loadFileFromBase64('stacks', '{base64.b64encode(collapsed.read_bytes()).decode()}')")
    browser.driver.get("about:blank")
    browser.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(lab.dir)})
    browser.driver.get(f"{viewers.speedscope().as_uri()}#localProfilePath={loader}")
    wait_until(lambda: browser.driver.title.startswith("stacks"), "speedscope's import")
    browser.driver.find_element("xpath", "//div[text()='Export']").click()
    (saved,) = wait_until(lambda: list(lab.dir.glob("*.speedscope.json")), "speedscope's export")
    wait_until(lambda: saved.stat().st_size, "the download to be moved into place")
    document = json.loads(saved.read_text())
    saved.unlink()
    browser.driver.get("about:blank")
    browser.driver.get_log("browser")  # The next test must not see speedscope's messages.

    (profile,) = document["profiles"]
    names = [frame["name"] for frame in document["shared"]["frames"]]
    stacks, stack = Counter(), ()
    for event, following in itertools.pairwise(profile["events"]):
        stack = (*stack, names[event["frame"]]) if event["type"] == "O" else stack[:-1]
        stacks[stack] += following["at"] - event["at"]
    return dict(+stacks)
