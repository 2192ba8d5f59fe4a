"""Edits a JVM's description of itself, so that it looks like a JDK that heapsnoop has never seen.

Only gHotSpotVMStructs and its siblings change. The JVM itself never reads them.
"""

import contextlib
import functools
import os
import re
import struct
import subprocess
from pathlib import Path

from testbed.cache import PROJECT


def _entries(source):
    return {name: kind for kind, name in re.findall(r'\{k\w+, (k\w+), "([^"]+)"', source)}


# Every entry that heapsnoop reads, with its kind: kField, kStatic, kSize or kConstant. The catalog has those that any
# recording needs first, and then, from its heading on objects, those that only a copy of the heap or ZGC does.
_COMMON, _, _REST = (PROJECT / "vmstructs" / "entries.h").read_text().partition("// Objects")
RECORDING_ENTRIES, HEAP_ENTRIES = _entries(_COMMON), _entries(_REST)
ENTRIES = RECORDING_ENTRIES | HEAP_ENTRIES

_TABLES = {"kField": "Struct", "kStatic": "Struct", "kSize": "Type", "kConstant": "IntConstant"}
_NAME_COLUMNS = {"Struct": ["TypeName", "FieldName"], "Type": ["TypeName"], "IntConstant": ["Name"]}


def changes_for(name):
    common = ["hidden", "renamed", "moved", "moved far"]
    return [*common, "retyped", "static or not"] if _TABLES[ENTRIES[name]] == "Struct" else common


@functools.cache
def _symbols(libjvm):
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", libjvm], text=True)
    return {name: int(value, 16) for value, name in re.findall(r"^(\w+) \w (gHotSpotVM\w+)", listing, re.MULTILINE)}


class VmTables:
    """The tables of a JVM that the test has started."""

    def __init__(self, pid):
        start, libjvm = re.search(r"^(\w+)-.* (/\S+/libjvm\.so)$", Path(f"/proc/{pid}/maps").read_text(),
                                  re.MULTILINE).groups()
        self._symbols = {name: int(start, 16) + value for name, value in _symbols(libjvm).items()}
        self._memory = os.open(f"/proc/{pid}/mem", os.O_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._memory)

    def _get(self, address, kind="Q"):
        return struct.unpack(kind, os.pread(self._memory, struct.calcsize(kind), address))[0]

    def _put(self, address, value, kind="Q"):
        os.pwrite(self._memory, struct.pack(kind, value), address)

    def _exported(self, name):
        return self._get(self._symbols[f"gHotSpotVM{name}"])

    def _rows(self, table):
        """Each row's address under its name, in order."""
        columns = [self._exported(f"{table}Entry{column}Offset") for column in _NAME_COLUMNS[table]]
        row, stride = self._exported(f"{table}s"), self._exported(f"{table}EntryArrayStride")
        while self._get(row + columns[0]):
            parts = (os.pread(self._memory, 128, self._get(row + column)).partition(b"\0")[0] for column in columns)
            yield b"::".join(parts).decode(), row
            row += stride

    def names(self):
        return {name for table in _NAME_COLUMNS for name, _ in self._rows(table)}

    def change(self, name, how):
        table = _TABLES[ENTRIES[name]]
        rows = list(self._rows(table))
        matches = [row for found, row in rows if found == name]
        assert matches, f"this JVM has no {name}"
        for row in matches:
            self._change_row(table, row, how, rows[0][1] if rows[0][0] != name else rows[1][1])

    @contextlib.contextmanager
    def changed(self, name, how):
        """Puts the rows back afterwards."""
        table = _TABLES[ENTRIES[name]]
        stride = self._exported(f"{table}EntryArrayStride")
        rows = {row: os.pread(self._memory, stride, row) for found, row in self._rows(table) if found == name}
        self.change(name, how)
        yield
        for row, contents in rows.items():
            os.pwrite(self._memory, contents, row)

    def _change_row(self, table, row, how, other_row):
        def column(title):
            return row + self._exported(f"{table}Entry{title}Offset")

        if how == "hidden":
            os.pwrite(self._memory, os.pread(self._memory, self._exported(f"{table}EntryArrayStride"), other_row), row)
        elif how == "renamed":
            name = column(_NAME_COLUMNS[table][-1])
            self._put(name, self._get(name) + 1)
        elif how == "retyped":
            self._put(column("TypeString"), self._get(column("FieldName")))
        elif how == "static or not":
            self._put(column("IsStatic"), 1 - self._get(column("IsStatic"), "i"), "i")
        elif table == "IntConstant":
            self._put(column("Value"), self._get(column("Value"), "i") + (8 if how == "moved" else 1 << 20), "i")
        else:
            is_static = table == "Struct" and self._get(column("IsStatic"), "i")
            place = column("Size" if table == "Type" else "Address" if is_static else "Offset")
            self._put(place, self._get(place) + (8 if how == "moved" else 1 << 46))
