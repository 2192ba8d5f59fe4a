"""The demo, the benchmark and the fuzzers still work."""

import re

import pytest
from testbed.cache import HEAPSNOOP, PROJECT


def run_tool(lab, name, *arguments):
    return lab.start(PROJECT / "tools" / name, *arguments, env={"HEAPSNOOP": str(HEAPSNOOP)}).finish().stdout


def test_demo_shows_the_leak_first(lab):
    output = run_tool(lab, "demo")
    first_site = next(line for line in output.splitlines() if "demo.Shop" in line)
    assert "demo.Shop$Session.<init>" in first_site and "long[]" in first_site


def has_ratio(output, measure):
    return re.search(rf"^\| {measure}.* \d+\.\d\d +\|$", output, re.MULTILINE)


def test_benchmark_compares_the_profilers(lab):
    output = run_tool(lab, "benchmark", "--parts", "profilers", "--jdks", "17", "--workloads", "loop-8x1",
                      "--intervals", "512k", "--scale", "0.1")
    assert re.search(r"^\| Median.*\| heapsnoop +\| async-profiler +\|", output, re.MULTILINE)
    assert has_ratio(output, "cost on allocating threads")


@pytest.mark.full
@pytest.mark.parametrize("workload", ["lucene", "spring", "spring-virtual", "kafka", "rhino", "saxon", "jackson",
                                      "xerces"])
def test_benchmark_runs_each_program(lab, workload):
    output = run_tool(lab, "benchmark", "--parts", "headline", "--jdks", "21", "--workloads", workload,
                      "--scale", "0.05")
    assert has_ratio(output, "cost on allocating threads") and has_ratio(output, "all counted CPU in 1.5 s")


@pytest.mark.full
def test_benchmark_gives_jfr_a_like_number_of_samples(lab):
    """The two come last, since the compilers take much of the CPU after so short a warm-up."""
    output = run_tool(lab, "benchmark", "--parts", "throughput", "--jdks", "21", "--workloads", "h2",
                      "--profilers", "empty", "handles", "heapsnoop", "jfr", "--scale", "0.15")
    assert re.search(r"^\| added to its threads, %( +\| +-?[\d.]+){4}", output, re.MULTILINE)
    ((ours, theirs),) = re.findall(r"^\| samples a second of CPU[ |]+([\d,.]+) +\| ([\d,.]+)", output, re.MULTILINE)
    assert 0.5 < float(ours.replace(",", "")) / float(theirs.replace(",", "")) < 2


@pytest.mark.full
def test_benchmark_times_the_first_sample(lab):
    output = run_tool(lab, "benchmark", "--parts", "start", "--jdks", "17")
    assert re.search(r"^\| command's start to first sample, ms +\| \d", output, re.MULTILINE)


@pytest.mark.full
def test_each_fuzzer_builds_and_starts(lab):
    targets = sorted((PROJECT / "tests/fuzz").glob("*.cpp"))
    assert targets
    for target in targets:  # in turn, since they share a build
        fuzzer = lab.start(PROJECT / "tools/fuzz", target.stem, 60, "-runs=0").finish(timeout_s=900)
        assert re.search(r"^Done \d+ runs", fuzzer.stderr, re.MULTILINE)
