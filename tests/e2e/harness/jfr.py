"""Reads JFR files with the JDK's tool, Mission Control's library and async-profiler's converter.

Each gives stacks as `Lab.stacks` does, and must have no complaint."""

import json
import re
from collections import Counter, defaultdict

from testbed import artifacts, jdks, programs
from testbed.cache import PROJECT

_QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"]
# Mission Control says this of the files that JDK 21 and later write, too.
_WARNING_OF_ANY_NEW_JDK = re.compile(r".* addField\nWARNING: Could not find field with name 'virtual' in .*'thread'\n")
_PRIMITIVES = dict(zip("ZBCSIJFD", ["boolean", "byte", "char", "short", "int", "long", "float", "double"]))


def _quietly(lab, *command):
    run = lab.start(*command).finish()
    assert _WARNING_OF_ANY_NEW_JDK.sub("", run.stderr) == ""
    return run.stdout


def jfr_tool(lab, *arguments, jdk=jdks.DEFAULT):
    return _quietly(lab, lab.jdk(jdk).tool("jfr"), *(f"-J{flag}" for flag in _QUICK_START), *arguments)


def jdk_events(lab, file, *options, depth=4096):
    """The fields of each event, by the last word of its type."""
    events = defaultdict(list)
    printed = jfr_tool(lab, "print", "--json", "--stack-depth", depth, *options, file)
    for event in json.loads(printed)["recording"]["events"]:
        events[event["type"].rpartition(".")[2]].append(event["values"])
    return events


def _class_name(type):
    brackets, element = re.fullmatch(r"(\[*)(.*)", type["name"].replace("/", ".")).groups()
    return (_PRIMITIVES.get(element, element[1:-1]) if brackets else element) + "[]" * len(brackets)


def _frame_name(frame):
    type, name = _class_name(frame["method"]["type"]), frame["method"]["name"]
    return f"{type}.{name}" if type and frame["type"] != "Native" else name


def jdk_stacks(events):
    """Of allocation samples or old objects."""
    stacks = Counter()
    for event in events:
        frames = map(_frame_name, reversed(event["stackTrace"]["frames"]))
        stacks[(*frames, _class_name(event.get("objectClass") or event["object"]["type"]))] += event["weight"]
    return stacks


def mission_control(lab, file):
    """The sums by name of each kind of line that tests/jfr/src/MissionControlReader.java prints."""
    jars = [str(jar.fetch()) for jar in artifacts.JMC]
    classes = programs.with_libraries([PROJECT / "tests" / "jfr" / "src" / "MissionControlReader.java"], jars)
    found = defaultdict(Counter)
    command = [lab.jdk().java, *_QUICK_START, "-cp", ":".join([str(classes), *jars]), "MissionControlReader", file]
    for line in _quietly(lab, *command).splitlines():
        kind, number, name = line.split("\t")
        found[kind][tuple(name.split(";")) if kind in ("alloc", "live") else name] += int(number)
    return found


def converted_stacks(lab, file, view):
    """`view` is "alloc" or "live"."""
    output = lab.dir / "converted.collapsed"
    _quietly(lab, lab.jdk().java, *_QUICK_START, "-jar", artifacts.JFR_CONVERTER.fetch(), f"--{view}", "--total",
             "--dot", file, output)
    stacks = Counter()
    for frames, size in (line.rsplit(" ", 1) for line in output.read_text().splitlines()):
        stacks[tuple(re.sub(r"_\[[ijk]\]$", "", frame) for frame in frames.split(";"))] += int(size)
    return stacks


def assert_all_read(lab, file, recording, *options):
    """Each reader finds the report's stacks, to the byte. Returns the JDK's events and Mission Control's sums."""
    events, sums = jdk_events(lab, file), mission_control(lab, file)
    for view, event in (("alloc", "ObjectAllocationSample"), ("live", "OldObjectSample")):
        expected = lab.stacks(recording, "--view", view, *options)
        assert jdk_stacks(events[event]) == expected
        assert sums[view] == expected
        assert converted_stacks(lab, file, view) == expected
    return events, sums
