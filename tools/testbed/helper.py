"""Looks at the helper inside a JVM."""

import re
import struct
import subprocess
from pathlib import Path

from .cache import PROJECT
from .process import wait_until

_PROTOCOL = (PROJECT / "bpf" / "protocol" / "leases.h").read_text()
(STATE_SYMBOL,) = re.findall(r'#define HS_STATE_SYMBOL "(\w+)"', _PROTOCOL)
_MEMBERS = re.findall(r"^ +__(\w+) (\w+);", _PROTOCOL.partition("struct hs_state {")[2].partition("};")[0], re.M)
_STATE = struct.Struct("".join({"s32": "i", "u32": "I", "u64": "Q"}[kind] for kind, _ in _MEMBERS))


class Helper:
    """The one helper that a JVM has loaded."""

    def __init__(self, pid: int) -> None:
        self._process = Path(f"/proc/{pid}")
        mapping = re.findall(r"^(\w+)-(\w+) .*/libheapsnoop[^/]*\.so", (self._process / "maps").read_text(), re.M)[0]
        library = self._process / "map_files" / "-".join(mapping)
        self._symbols = subprocess.check_output(["nm", "--dynamic", library], text=True)
        self._start = int(mapping[0], 16)
        self._address = self.address_of(STATE_SYMBOL)

    def address_of(self, symbol: str) -> int:
        (offset,) = re.findall(rf"^(\w+) \w {symbol}$", self._symbols, re.M)
        return self._start + int(offset, 16)

    def read(self, address: int, layout: str) -> tuple[int, ...]:
        """The JVM's memory, by a format of the module struct."""
        with open(self._process / "mem", "rb", buffering=0) as memory:
            memory.seek(address)
            return struct.unpack(layout, memory.read(struct.calcsize(layout)))

    def state(self) -> dict[str, int]:
        """The members of its `struct hs_state`."""
        return dict(zip((name for _, name in _MEMBERS), self.read(self._address, _STATE.format)))

    def watched_table(self) -> tuple[int, ...]:
        """The members of the `struct hs_watched_table` that follows them."""
        return self.read(self._address + _STATE.size, "4Q2I2Q")

    def wait_until_idle(self) -> None:
        wait_until(lambda: not any(map(self.state().get, ("leases", "watched", "jvm_interval_bytes"))),
                   "the helper to let go")
