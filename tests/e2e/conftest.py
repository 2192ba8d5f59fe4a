import faulthandler
import os
import re
import signal
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Lab, wait_until  # noqa: E402
from harness.browser import Browser  # noqa: E402
from harness.pages import page_of  # noqa: E402
from harness.receivers import Receiver  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def default_signals_for_children():
    """nohup and background jobs ignore signals. A child would inherit that, but it inherits no handler."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            faulthandler.register(number, sys.__stderr__)  # signal.signal() refuses a worker's thread.


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.failed and report.when != "teardown" and (lab := getattr(item, "funcargs", {}).get("lab")):
        lab.keep_files = True
        report.sections.append((f"processes; their files are in {lab.dir}", lab.transcript()))


@pytest.fixture
def lab():
    with Lab() as lab:
        yield lab


@pytest.fixture
def cgroup(lab):
    """A new cgroup of version 2. The processes and the cgroups in it go with it."""
    mount = re.search(r"^\S+ (\S+) cgroup2 rw", Path("/proc/mounts").read_text(), re.MULTILINE)
    if not mount:
        pytest.skip("no cgroup2 file system is mounted for writing")
    own = re.search(r"^0::/(.*)", Path("/proc/self/cgroup").read_text(), re.MULTILINE)[1]
    directory = Path(mount[1], own, lab.dir.name)
    directory.mkdir()
    yield directory
    (directory / "cgroup.kill").write_text("1")
    wait_until(lambda: "populated 0" in (directory / "cgroup.events").read_text(), "the cgroup to empty")
    for each, _, _ in os.walk(directory, topdown=False):
        os.rmdir(each)


@pytest.fixture(scope="session")
def browser():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture(scope="session")
def leak_page():
    """A lab with the `recording` of a leak among a hundred times as much garbage, and its `page`."""
    with Lab() as lab:
        jvm = lab.jvm("Leaky", flags=["-Xmx512m", "-Xmn32m", "-XX:MaxTenuringThreshold=2"])
        jvm.ask("hidden-leak 8")
        recorder = lab.record(jvm, "--gc", "-i", "128k")
        jvm.ask("hidden-leak 48")
        lab.recording = recorder.stop()
        jvm.kill()
        lab.page = page_of(lab, lab.recording)
        yield lab


@pytest.fixture(scope="session")
def jdeps_page():
    """The same for a whole run of jdeps, which is healthy."""
    with Lab() as lab:
        command = [lab.jdk().tool("jdeps"), "-J-XX:+UseG1GC", "-J-Xmn16m", "-summary", "-m", "java.xml"]
        lab.recording = lab.record(command, "-i", "32k").wait().path
        lab.page = page_of(lab, lab.recording)
        yield lab


@pytest.fixture
def limit_memory(lab):
    """Puts a process into a new memory cgroup under this one, with a limit in bytes and no swap."""
    groups = Path("/proc/self/cgroup").read_text()
    if own := re.search(r"^\d+:memory:/(.*)", groups, re.MULTILINE):
        parent, limits = Path("/sys/fs/cgroup/memory", own[1]), ["memory.limit_in_bytes", "memory.swappiness"]
    else:
        parent, limits = Path("/sys/fs/cgroup"), ["memory.max", "memory.swap.max"]
    if not (parent / "cgroup.procs").exists() or not os.access(parent, os.W_OK):
        pytest.skip("no memory cgroup is mounted for writing")
    directory = parent / lab.dir.name
    directory.mkdir()
    limited = []

    def limit(process, limit_bytes):
        if not (directory / limits[0]).exists():
            pytest.skip("the memory controller is not delegated")
        (directory / limits[0]).write_text(str(limit_bytes))
        (directory / limits[1]).write_text("0")
        limited.append(process)
        (directory / "cgroup.procs").write_text(str(process.pid))

    yield limit
    for process in limited:
        process.kill()
    directory.rmdir()


@pytest.fixture
def receiver():
    made = []
    yield lambda *arguments, **options: made.append(Receiver(*arguments, **options)) or made[-1]
    for each in made:
        each.close()
