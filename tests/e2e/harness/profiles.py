"""Strict readers of pprof and of the two push protocols. They fail on anything that a real server would refuse."""

import gzip
import re
import time
import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass, field

TYPES = {"alloc_objects": "count", "alloc_space": "bytes", "inuse_objects": "count", "inuse_space": "bytes"}


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


class Message(defaultdict):
    """The values of a protobuf message, by field number."""

    def __init__(self, data):
        super().__init__(list)
        at = 0
        while at < len(data):
            tag, at = varint(data, at)
            if tag & 7 == 1:
                value, at = int.from_bytes(data[at:at + 8], "little"), at + 8
            else:
                value, at = varint(data, at)
            if tag & 7 == 2:
                value, at = data[at:at + value], at + value
            assert tag & 7 <= 2 and at <= len(data)
            self[tag >> 3].append(value)

    def one(self, number, default=0):
        (value,) = self[number] or [default]
        return value

    def messages(self, number):
        return [Message(value) for value in self[number]]

    def packed(self, number):
        data, at, values = self.one(number, b""), 0, []
        while at < len(data):
            value, at = varint(data, at)
            values.append(value)
        return values


@dataclass
class Profile:
    """`values` maps each type to its values by stack. A stack is a tuple of names, leaf first.

    `series` has the types and the bytes of each piece that Pyroscope's rate limit would take or refuse on its own.
    """

    values: dict = field(default_factory=lambda: defaultdict(Counter))
    labels: dict = field(default_factory=dict)
    start_ns: int = 0
    duration_ns: int = 0
    series: list = field(default_factory=list)

    def total(self, sample_type, frame=None):
        return sum(value for stack, value in self.values[sample_type].items() if frame is None or frame in stack)


def read_pprof(gzipped):
    pprof = Message(gzip.decompress(gzipped))
    strings = [text.decode() for text in pprof[6]]
    assert strings[0] == ""
    for table in (3, 4, 5):
        assert [entry.one(1) for entry in pprof.messages(table)] == list(range(1, len(pprof[table]) + 1))
    functions = [strings[function.one(2)] for function in pprof.messages(5)]
    names = [functions[location.messages(4)[0].one(1) - 1] for location in pprof.messages(4)]
    assert len({location.one(3) for location in pprof.messages(4)} - {0}) == len(names)
    types = {strings[kind.one(1)]: strings[kind.one(2)] for kind in pprof.messages(1)}
    assert types.items() <= TYPES.items()

    profile = Profile(start_ns=pprof.one(9), duration_ns=pprof.one(10))
    for sample in pprof.messages(2):
        for name, value in zip(types, sample.packed(2), strict=True):
            assert value < 1 << 63
            profile.values[name][tuple(names[location - 1] for location in sample.packed(1))] += value
    return profile


def _assert_recent(start_ns):
    assert -600 < time.time() - start_ns / 1e9 < 3600


def read_pyroscope(path, headers, body):
    """With Pyroscope's default limits."""
    assert (path, headers["Content-Type"]) == ("/push.v1.PusherService/Push", "application/proto")
    (series,) = Message(body).messages(1)
    (sample,) = series.messages(2)
    uuid.UUID(sample.one(2).decode())
    raw = gzip.decompress(sample.one(1))
    assert len(raw) <= 2_000_000 and len(Message(raw)[2]) <= 16_000
    profile = read_pprof(sample.one(1))
    assert all(len(stack) <= 1000 for stack in profile.values["alloc_space"])
    _assert_recent(profile.start_ns)
    profile.series = [(list(profile.values), len(raw))]

    profile.labels = {label.one(1).decode(): label.one(2).decode() for label in series.messages(1)}
    assert len(profile.labels) == len(series[1]) <= 30
    assert all(re.fullmatch(r"[a-zA-Z_]\w*", name) and 0 < len(value.encode()) <= 2048
               for name, value in profile.labels.items())
    assert profile.labels["service_name"]
    is_off_heap = any(stack[0] in ("malloc", "mmap") for stack in profile.values["alloc_space"])
    assert profile.labels["__name__"] == ("off_heap" if is_off_heap else "memory")
    assert profile.labels["__delta__"] == "false"
    return profile


def _bytes_as_pprof(stacks, names):
    """About what Pyroscope makes of one OTLP profile. It numbers locations as it meets them."""
    ids = {}
    id_bytes = sum((ids.setdefault(location, len(ids) + 1).bit_length() + 6) // 7
                   for stack in stacks for location in stack)
    return id_bytes + 12 * len(stacks) + 16 * len(ids) + sum(len(name) + 14 for name in {names[at] for at in ids})


def read_otlp(path, headers, body):
    """With the limits that Pyroscope has behind this path."""
    assert (path, headers["Content-Type"]) == ("/v1development/profiles", "application/x-protobuf")
    assert headers["Content-Encoding"] == "gzip"
    request = Message(gzip.decompress(body))
    (tables,) = request.messages(2)
    assert all(tables[table][0] == b"" and len(set(tables[table])) == len(tables[table]) for table in range(1, 8))
    strings = [text.decode() for text in tables[5]]
    functions = [strings[function.one(1)] for function in tables.messages(3)]
    names = [functions[Message(location.one(3, b"")).one(1)] for location in tables.messages(2)]
    paths = [stack.packed(1) for stack in tables.messages(7)]
    stacks = [tuple(names[location] for location in path) for path in paths]

    (resource,) = request.messages(1)
    profile = Profile()
    for attribute in resource.messages(1)[0].messages(1):
        (value,) = attribute.messages(2)
        profile.labels[attribute.one(1).decode()] = value.one(3) or value.one(1).decode()
    for part in resource.messages(2)[0].messages(2):
        name, unit = (strings[part.messages(1)[0].one(number)] for number in (1, 2))
        kind = name.removeprefix("off_heap_")
        assert TYPES[kind] == unit and part.one(6) > 0 and len(part.one(7)) == 16
        assert (part.one(4) == 0) == kind.startswith("inuse")
        _assert_recent(part.one(3))
        samples = part.messages(2)
        assert len(samples) <= 16_000
        profile.series.append(([name], _bytes_as_pprof([paths[sample.one(1)] for sample in samples], names)))
        for sample in samples:
            (value,) = sample.packed(4)
            profile.values[name][stacks[sample.one(1)]] += value
    return profile
