"""`--by method`, `package` and `pool`, in `report`, `compare` and `top`."""

import json
import re
from collections import Counter

import pytest
from harness import HEAPSNOOP, MIB, Lab, assert_covers, each_jdk, method_name

POOLS = {"reader-#-thread-#": 96, "writer-#": 32}


def totals(rows, name_of):
    sums = Counter()
    for row in rows:
        sums[name_of(row)] += row["samples"]
    return sums


@pytest.fixture(scope="module")
def pooled():
    """A lab with two recordings. In "after" the readers keep 64 MiB more, and their numbers are others."""
    with Lab() as lab:
        jvm = lab.jvm("Pools", flags=["-Xmx512m"])
        for name, read_mib in [("before", 32), ("after", 96)]:
            recorder = lab.record(jvm, "--gc", "-i", "128k")
            jvm.ask(f"work {read_mib} 32")
            recorder.stop().rename(lab.dir / name)
        jvm.kill()
        yield lab


def test_methods_and_packages_of_jdeps_are_the_sums_of_their_sites(lab):
    lab.heapsnoop("record", "-i", "32k", "-o", "jdeps.hsnp", "--", lab.jdk(17).tool("jdeps"), "-s", "-m", "java.sql")
    sites = lab.report("jdeps.hsnp", "--view", "alloc")["rows"]
    sites = [row for row in sites if "." in row["site"]["class"]]
    for by, name_of in [("method", lambda row: method_name(row["site"])),
                        ("package", lambda row: row["site"]["class"].rpartition(".")[0])]:
        expected = totals(sites, name_of)
        rows = [row for row in lab.report("jdeps.hsnp", "--view", "alloc", "--by", by)["rows"] if row[by][0] != "["]
        assert 5 < len(rows) == len(expected) < len(sites)
        assert totals(rows, lambda row: row[by]) == expected
        text = lab.heapsnoop("report", "jdeps.hsnp", "--view", "alloc", "--by", by).stdout
        assert f"  {by}\n" in text and f"  {rows[0][by]}\n" in text


def test_threads_that_differ_only_in_numbers_are_one_pool(pooled):
    rows = pooled.report("after", "--by", "pool")["rows"]
    assert [row["pool"] for row in rows[:2]] == list(POOLS)
    for row, mib in zip(rows, POOLS.values()):
        assert_covers(row["bytes"], mib * MIB)
    assert pooled.stacks("after", "--by", "pool")[("writer-#",)] == rows[1]["bytes"]["estimate"]


@each_jdk(21, since=21)
def test_virtual_threads_are_one_pool(lab, jdk):
    jvm = lab.jvm("VirtualThreads", jdk=jdk)
    recorder = lab.record(jvm, "-i", "64k")
    jvm.ask("run 64 2 256")
    row = lab.report(recorder.stop(), "--view", "alloc", "--by", "pool")["rows"][0]
    assert row["pool"] == "[virtual threads]"
    assert_covers(row["bytes"], 16 * MIB)


@pytest.mark.parametrize("by, name", [("pool", "reader-#-thread-#"), ("method", "Pools.read"),
                                      ("package", "[default package]"), ("class", "byte[]")])
def test_compare_matches_rows_by_name(pooled, by, name):
    arguments = ["compare", "before", "after", "--by", by, "--per", "run"]
    for changes in json.loads(pooled.heapsnoop(*arguments, "--format", "json").stdout)["changes"]:
        assert (changes["by"], changes["rows"][0][by]) == (by, name)
        assert_covers(changes["rows"][0]["change"], 64 * MIB)
    text = pooled.heapsnoop(*arguments).stdout
    assert re.search(rf"of \d+ {by}(e?s)? changed.*\n.*{by}\n.*  {re.escape(name)}\n", text)


def test_compare_refuses_a_grouping_that_would_not_show(pooled):
    assert "give two" in pooled.heapsnoop("compare", "before", "after", "after", "--by", "pool", status=2).stderr
    assert "leave out --by" in pooled.heapsnoop("compare", "before", "after", "--by", "pool", "-o", "a.html",
                                                status=2).stderr


def test_top_shows_pools(lab):
    jvm = lab.jvm("Pools", flags=["-Xmx512m"])
    top = lab.start(HEAPSNOOP, "top", jvm.pid, "--by", "pool", "--sort", "alloc", "--every", "200ms")
    top.expect("ALLOC  THREAD POOL")
    jvm.ask("work 96 32")
    top.expect(r"/s  reader-#-thread-#\n.*/s  writer-#\n")
