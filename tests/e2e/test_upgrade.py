"""A helper stays in its JVM for good, so versions of heapsnoop meet there."""

import re
import signal
import struct
import subprocess
from pathlib import Path

from harness import HEAPSNOOP, each_jdk
from harness.targets import assert_can_record, assert_holds_only, helpers_in, refusal
from testbed.helper import STATE_SYMBOL

OLD_SYMBOL = re.sub(r"\d", "0", STATE_SYMBOL)


def gnu_hash(name):
    value = 5381
    for byte in name.encode():
        value = (value * 33 + byte) % 2**32
    return value


def rehashed(library):
    """The library with a hash table that finds the old name: one bucket, behind a Bloom filter that passes all."""
    sections = subprocess.check_output(["readelf", "--sections", "--wide", library], text=True)
    start, size = (int(word, 16) for word in re.search(r" GNU_HASH +\w+ (\w+) (\w+)", sections).groups())
    image = library.read_bytes()
    buckets, first_symbol, bloom_words, shift = struct.unpack_from("4I", image, start)
    chain = image[start + 16 + 8 * bloom_words + 4 * buckets:start + size]
    hashes = [value & ~1 for value, in struct.iter_unpack("I", chain)]
    hashes[hashes.index(gnu_hash(STATE_SYMBOL) & ~1)] = gnu_hash(OLD_SYMBOL) & ~1
    hashes[-1] |= 1
    table = struct.pack(f"4IqI{len(hashes)}I", 1, first_symbol, 1, shift, -1, first_symbol, *hashes)
    return image[:start] + table.ljust(size, b"\0") + image[start + size:]


def old_version(lab):
    """A copy of the executable, and of the helper inside it, with another protocol number."""
    lab.heapsnoop("helper", "--extract", lab.dir)
    helper = lab.dir / "libheapsnoop.so"
    image = HEAPSNOOP.read_bytes().replace(helper.read_bytes(), rehashed(helper))
    old = lab.dir / "old"
    old.write_bytes(image.replace(STATE_SYMBOL.encode(), OLD_SYMBOL.encode()))
    old.chmod(0o755)
    return old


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
