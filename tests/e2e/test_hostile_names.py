"""Names from a JVM stay harmless, readable text in every output of `report`."""

import gzip
import json
import re
import unicodedata

import pytest
from harness import Lab
from harness.jfr import jfr_tool, mission_control
from harness.viewers import export, pprof, speedscope_stacks

MARKUP = "<img src=x onerror=alert(1)>&amp;{}%s 7"
SURROGATES = "\ufffd" * 3 + "-" + "\ufffd" * 3  # A replacement for each byte of modified UTF-8.
RAW = MARKUP + "\x1b]0title\x07\x1bc\n\"'\\\u202e\0漢字😀" + SURROGATES
SHOWN = MARKUP + r"\x1b]0title\x07\x1bc\n" + "\"'\\" + r"\u202e\x00漢字😀" + SURROGATES
VIEWS = ["live", "alloc", "garbage", "peak", "leaks", "lifetimes", "gc"]
NAMED_BY = {"site": ["Class", "method", "File"], "stack": ["Class", "method", "File"], "class": ["Class"],
            "thread": ["thread"]}


@pytest.fixture(scope="module", params=["auto", pytest.param("jvmti", marks=pytest.mark.full)])
def recording(request):
    with Lab() as lab:
        flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-Xmn8m"]
        jvm = lab.jvm("HostileNames", flags=flags)
        recorder = lab.record(jvm, "--gc", "-i", "64k", "--stacks", request.param)
        jvm.ask("keep")
        path = recorder.stop()
        jvm.kill()
        assert "Class" + SHOWN in harmless(recorder.stdout)
        yield path


def harmless(text):
    assert not [letter for letter in text if unicodedata.category(letter) in ("Cc", "Cf", "Cs") and letter != "\n"]
    return text


def output(lab, recording, *options):
    """Decoding is strict."""
    return harmless(export(lab, recording, "output", *options).read_bytes().decode())


@pytest.mark.parametrize("by", NAMED_BY)
def test_text(lab, recording, by):
    for view in VIEWS:
        text = output(lab, recording, "--view", view, "--by", by)
        assert text.count(MARKUP) == text.count(SHOWN)
        if view not in ("garbage", "leaks"):  # Nothing dies, and the growth may be too brief.
            assert all(prefix + SHOWN in text for prefix in NAMED_BY[by]), text


def test_json_has_the_names_themselves(lab, recording):
    for view in ("live", "lifetimes", "gc"):
        row = json.loads(output(lab, recording, "--format", "json", "--view", view))["rows"][0]
        assert [row["class"], row["site"]["method"], row["site"]["file"]] == ["Class" + RAW, "method" + RAW,
                                                                              "File" + RAW]
    assert lab.report(recording, "--by", "thread")["rows"][0]["thread"]["name"] == "thread" + RAW


def test_collapsed_stacks_keep_their_shape(lab, browser, recording):
    name = SHOWN.replace(";", r"\x3b")
    output(lab, recording, "--format", "collapsed")
    stacks = speedscope_stacks(lab, browser, lab.dir / "output")
    assert max(stacks, key=stacks.get) == ("java.lang.Thread.run", f"Class{name}.run", f"Class{name}.method{name}",
                                           f"Class{name}")
    assert re.match(re.escape(f"thread{name}") + r" \d+\n", output(lab, recording, "--format", "collapsed", "--by",
                                                                   "thread"))


def test_pprof(lab, recording):
    profile = export(lab, recording, "heap.pb.gz")
    assert f"Class{SHOWN}".encode() in gzip.decompress(profile.read_bytes())
    assert f"Class{SHOWN}.method{SHOWN} File{SHOWN}:" in harmless(pprof(lab, profile, "-top", "-lines"))
    assert f"thread{SHOWN}\n" in harmless(pprof(lab, export(lab, recording, "heap.pb.gz", "--by", "thread"), "-top"))


@pytest.mark.parametrize("by", ["site", "thread"])
def test_trace(lab, recording, by):
    events = json.loads(output(lab, recording, "--format", "trace", "--by", by))["traceEvents"]
    names = [event["name"] for event in events]
    names += [part["name"] for event in events for part in event["args"].get("promoted_most", [])]
    assert all(prefix + SHOWN in harmless("".join(names)) for prefix in NAMED_BY[by])


def test_page(lab, browser, recording):
    browser.open(export(lab, recording, "report.html"))
    assert browser.rows(".sites")[0][0].startswith(f"Class{SHOWN}.method{SHOWN}(File{SHOWN}:")
    assert browser.evaluate("document.images.length") == 0
    browser.assert_quiet()


def test_jfr(lab, recording):
    name = SHOWN.replace(";", r"\x3b")
    file = export(lab, recording, "heap.jfr")
    printed = harmless(jfr_tool(lab, "print", "--events", "OldObjectSample", file))
    assert f"Class{name}.method{name}() line: " in printed and f'"thread{name}"' in printed
    assert mission_control(lab, file)["live"] == lab.stacks(recording)
