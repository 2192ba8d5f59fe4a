import json
import os
import signal
from collections import defaultdict
from itertools import accumulate

import pytest
from harness import HEAPSNOOP, MIB, assert_estimate

ODD = "\x1b]0title\x07\x1bc\n\"'\\\u202e\0漢字😀"


def start_stream(lab, jvm, *options):
    stream = lab.start(HEAPSNOOP, "stream", jvm.pid, *options)
    stream.expect('"event":"start"')
    return stream


def stopped(stream):
    stream.signal(signal.SIGINT)
    return [json.loads(line) for line in stream.wait().stdout.splitlines()]


def of_kind(events, kind):
    return [event for event in events if event["event"] == kind]


def made_by(events, method):
    return [event for event in of_kind(events, "alloc") if event["stack"] and event["stack"][-1]["method"] == method]


def start_behind_fifo(lab, jvm, *options):
    """Returns the stream, and its output after the first line."""
    os.mkfifo(lab.dir / "fifo")
    stream = lab.start("sh", "-c", 'exec "$@" > fifo', "sh", HEAPSNOOP, "stream", jvm.pid, *options)
    output = open(lab.dir / "fifo")
    assert json.loads(output.readline())["event"] == "start"
    return stream, output


@pytest.mark.parametrize("collector", ["g1", "serial", pytest.param("parallel", marks=pytest.mark.full)])
def test_lines_follow_each_object_from_birth_to_death(lab, collector):
    jvm = lab.jvm("Leaky", collector=collector, flags=["-Xmx512m", "-Xmn64m"])
    stream = start_stream(lab, jvm)
    for command in "leak 100", "churn 300", "gc", "release", "gc":
        jvm.ask(command)
    events = stopped(stream)

    assert events[0]["pid"] == jvm.pid and events[-1]["kind"] == "interrupted"
    assert not of_kind(events, "dropped")
    assert of_kind(events, "gauges")[-1]["resident"]["heap_bytes"] > 100 * MIB
    leaked = made_by(events, "leak")
    assert_estimate(sum(event["weight_bytes"] for event in leaked), 100 * MIB)
    assert {(event["class"], event["size_bytes"], event["thread"]["name"]) for event in leaked} == {
        ("byte[]", 1024, "main")}
    assert {event["stack"][0]["method"] for event in leaked} == {"main"}

    collections = of_kind(events, "collection")
    counted = [event["kind"] not in ("remark", "pause") for event in collections]
    assert [event["number"] for event in collections] == list(accumulate(map(int, counted)))
    last = [event for event in collections if event["kind"] == "full"][-1]
    assert last["cause"] == "System.gc()" and last["pause_ns"] > 0
    lives, announced = defaultdict(list), 0
    for event in events:
        announced += event["event"] == "collection"
        if event["event"] in ("move", "free"):
            assert event["collection"] == collections[announced]["number"]
            lives[event["id"]].append(event)
    assert any(event["tlab"] and event["space"] == "eden" for event in leaked)
    for birth in leaked:
        *moves, death = lives[birth["id"]]
        assert [birth["space"]] + [move["to"] for move in moves] == [move["from"] for move in moves] + ["old"]
        assert death["collection"] == last["number"]
        assert death["age_ns"] == last["time_ns"] - birth["time_ns"]
        assert death["age_collections"] >= max(1, len(moves))


def test_filters_keep_one_class_or_thread(lab):
    jvm = lab.jvm("Names")
    by_class = start_stream(lab, jvm, "--class", "*Pair", "--class", "int[][]")
    by_thread = start_stream(lab, jvm, "--thread", "worker-*")
    for command in "classes", "thread worker-1 other worker-2", "gc":
        jvm.ask(command)

    events = stopped(by_class)
    assert {event["class"] for event in of_kind(events, "alloc")} == {"Names$Pair", "int[][]"}
    assert set() < {event["id"] for event in of_kind(events, "free")} <= {e["id"] for e in of_kind(events, "alloc")}
    allocations = of_kind(stopped(by_thread), "alloc")
    assert {event["thread"]["name"] for event in allocations} == {"worker-1", "worker-2"}
    assert_estimate(sum(event["weight_bytes"] for event in allocations), 128 * MIB)


def test_odd_names_survive_as_plain_ascii(lab):
    jvm = lab.jvm("OddNames")
    stream = start_stream(lab, jvm)
    jvm.ask("keep")
    event = made_by(stopped(stream), "method" + ODD)[0]
    assert (event["class"], event["thread"]["name"]) == ("Class" + ODD, "thread" + ODD)
    assert event["stack"][-1]["file"] == "File" + ODD
    assert all(" " <= character <= "~" for character in stream.stdout.replace("\n", ""))


def test_a_stopped_reader_costs_lines_and_each_is_counted(lab):
    jvm = lab.jvm("Leaky", flags=["-Xmn64m"])
    stream, output = start_behind_fifo(lab, jvm, "--queue", "64k", "-i", "128k")
    assert jvm.ask("churn 2048") == "done"
    stream.signal(signal.SIGINT)
    with output:
        events = [json.loads(line) for line in output]
    stream.wait()

    dropped = sum(event["alloc"] for event in of_kind(events, "dropped"))
    assert dropped > 10 * len(of_kind(events, "alloc")) > 0
    # Had the ring gone undrained, samples would be missing from the count.
    assert_estimate((dropped + len(of_kind(events, "alloc"))) * (128 * 1024 + 512), 2048 * MIB, 128 * 1024)
    assert not of_kind(events, "lost") and events[-1]["event"] == "end"


def test_a_signal_ends_it_though_the_reader_never_returns(lab):
    jvm = lab.jvm("Leaky")
    stream, output = start_behind_fifo(lab, jvm)
    with output:
        jvm.ask("churn 512")
        stream.signal(signal.SIGTERM)
        assert "the reader has stopped" in stream.wait(status=1).stderr


def test_a_closed_pipe_ends_it_quietly_though_the_jvm_is_idle(lab):
    stream, output = start_behind_fifo(lab, lab.jvm("Idle"))
    output.close()
    assert stream.wait(status=128 + signal.SIGPIPE).stderr == ""


@pytest.mark.parametrize("options, kind", [(["-d", "100ms"], "duration"), ([], "exited")])
def test_the_last_line_says_why_it_ended(lab, options, kind):
    jvm = lab.jvm("Idle")
    stream = start_stream(lab, jvm, *options)
    if kind == "exited":
        jvm.finish()
    assert json.loads(stream.wait().stdout.splitlines()[-1])["kind"] == kind
