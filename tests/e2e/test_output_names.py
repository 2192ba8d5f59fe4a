"""A name for -o that promises another format is refused before anything else is looked at."""

import json

import pytest
from testbed.cache import PROJECT

RECORDING = PROJECT / "tests" / "recordings" / "version1.hsnp"
NO_JVM = "NoSuchMainClass"


@pytest.mark.parametrize("command,name,remedy", [
    (["report", "missing.hsnp"], "heap.hprof", ".pb.gz or .jfr, or give --format"),
    (["report", "missing.hsnp"], "flame.SVG", "cannot write .svg"),
    (["report", "missing.hsnp"], "heap.jfr.gz", "cannot write .gz"),
    (["report", "missing.hsnp"], "copy.hsnp", "cannot write .hsnp"),
    (["compare", "missing.hsnp", "missing.hsnp"], "diff.jfr", ".txt, .json or .html"),
    (["compare", "missing.hsnp", "missing.hsnp"], "diff.trace.json", "cannot write .trace.json"),
    (["why", NO_JVM, "--tree", "--top", "3"], "heap.hprof", ".html or .collapsed"),
    (["memory", NO_JVM], "memory.html", ".txt or .json"),
    (["record", NO_JVM], "app.hprof", "give -o app.hsnp\n"),
    (["record", NO_JVM], "app.jfr", "give -o app.hsnp, and then run `heapsnoop report app.hsnp -o app.jfr`"),
])
def test_another_format_is_refused(lab, command, name, remedy):
    assert remedy in lab.heapsnoop(*command, "-o", name, status=2).stderr
    assert not (lab.dir / name).exists()
    (lab.dir / name).write_text("old")
    assert remedy in lab.heapsnoop(*command, "-o", name, "--force", status=2).stderr
    assert (lab.dir / name).read_text() == "old"


def test_record_does_not_start_the_command(lab):
    lab.heapsnoop("record", "-o", "app.jfr", "--", "touch", "started", status=2)
    assert not (lab.dir / "started").exists()


def test_other_names_get_text_and_the_option_overrides_any(lab):
    def written(name, *options):
        lab.heapsnoop("report", RECORDING, "-o", name, *options)
        return (lab.dir / name).read_text()

    assert written("out") == written("run.log") == lab.heapsnoop("report", RECORDING).stdout
    assert json.loads(written("OUT.JSON")) == json.loads(written("out.csv", "--format", "json"))
