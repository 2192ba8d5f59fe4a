"""The demo and the benchmark still work."""

import re

from testbed.cache import HEAPSNOOP, PROJECT


def run_tool(lab, name, *arguments):
    return lab.start(PROJECT / "tools" / name, *arguments, env={"HEAPSNOOP": str(HEAPSNOOP)}).finish().stdout


def test_demo_shows_the_leak_first(lab):
    output = run_tool(lab, "demo")
    first_site = next(line for line in output.splitlines() if "demo.Shop" in line)
    assert "demo.Shop$Session.<init>" in first_site and "long[]" in first_site


def test_benchmark_compares_the_profilers(lab):
    output = run_tool(lab, "benchmark", "--jdks", "17", "--workloads", "loop-8x1", "--rounds", "1", "--scale", "0.1")
    assert re.search(r"^\| cost on allocating threads.* \d+\.\d\d of async-profiler +\|$", output, re.MULTILINE)
