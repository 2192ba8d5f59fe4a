"""Packages of the build that the executable under test is in, and a stand-in for an earlier release."""

import re
import struct
import subprocess

from testbed.cache import HEAPSNOOP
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


def package(lab, generator, pattern):
    config = HEAPSNOOP.parent / "CPackConfig.cmake"
    lab.start("cpack", "--config", config, "-G", generator, "-B", lab.dir, umask=0o022).finish()
    found, = lab.dir.glob(pattern)
    return found
