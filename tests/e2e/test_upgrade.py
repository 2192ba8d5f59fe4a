"""A helper stays in its JVM for good, so versions of heapsnoop meet there."""

import signal
from pathlib import Path

from harness import HEAPSNOOP, each_jdk
from harness.releases import old_version
from harness.targets import assert_can_record, assert_holds_only, helpers_in, refusal


@each_jdk(17)
def test_a_new_version_takes_over_once_the_old_one_has_let_go(lab, jdk):
    jvm = lab.jvm("Leaky", jdk=jdk)
    old = lab.start(old_version(lab), "record", jvm.pid, "-i", "64k", "-o", "old.hsnp")
    old.expect(r"^recording\b", "stderr")

    cause = "another version of heapsnoop holds the allocation sampler"
    refusal(lab.start(HEAPSNOOP, "record", jvm.pid, "-o", "new.hsnp"), cause)
    assert cause in lab.heapsnoop("doctor", jvm.pid, status=1).stdout
    assert len(helpers_in(jvm.pid)) == 1

    # These need no sampler.
    symbols = Path(lab.heapsnoop("perf-map", jvm.pid).stdout.strip())
    assert "Interpreter" in symbols.read_text()
    symbols.unlink()
    assert "byte[]" in lab.heapsnoop("why", jvm.pid, "--histogram").stdout
    jvm.ask("leak 32")
    old.signal(signal.SIGINT)
    old.finish()
    assert_holds_only(lab, lab.dir / "old.hsnp", "Leaky.leak", 32)

    assert_can_record(lab, jvm)
    assert len(helpers_in(jvm.pid)) == 2
    jvm.finish()


def test_an_old_helper_on_the_command_line_is_passed_over_and_still_works(lab):
    old = old_version(lab)
    option = lab.start(old, "helper", "--extract", lab.dir / "agent").finish().stdout.strip()
    jvm = lab.jvm("Leaky", flags=[option])
    assert_can_record(lab, jvm)

    rolled_back = lab.start(old, "record", jvm.pid, "-i", "64k", "-o", "old.hsnp")
    rolled_back.expect(r"^recording\b", "stderr")
    jvm.ask("leak 32")
    assert len(helpers_in(jvm.pid)) == 2
    jvm.finish()
    rolled_back.finish()
    assert_holds_only(lab, lab.dir / "old.hsnp", "Leaky.leak", 32)
