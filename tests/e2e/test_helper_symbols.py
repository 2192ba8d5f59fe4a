"""The helper loads into a JVM on any libc."""

import re
from pathlib import Path

GLIBC = Path("/usr/lib/x86_64-linux-gnu")
MUSL = Path("/usr/lib/x86_64-linux-musl/libc.so")


def symbols(lab, *arguments):
    return [line.split()[-1] for line in lab.start("nm", "--dynamic", *arguments).finish().stdout.splitlines() if line]


def test_the_helper_needs_only_what_glibc_2_17_and_musl_have(lab):
    lab.heapsnoop("helper", "--extract", lab.dir)
    assert_needs_only_old_glibc_and_musl(lab, *lab.dir.glob("*.so"))


def assert_needs_only_old_glibc_and_musl(lab, helper):
    imports = set(symbols(lab, "--undefined-only", helper))
    # glibc marks each symbol with the release that introduced it.
    glibc = symbols(lab, "--defined-only", GLIBC / "libc.so.6", GLIBC / "ld-linux-x86-64.so.2")
    old_glibc = {found[1] for symbol in glibc
                 if (found := re.match(r"(\w+)@+GLIBC_2\.(\d+)", symbol)) and int(found[2]) <= 17}

    assert "poll" in imports
    assert imports <= old_glibc
    assert imports <= set(symbols(lab, "--defined-only", MUSL))
    dynamic = lab.start("readelf", "--dynamic", helper).finish().stdout
    # musl refuses to load a library late if it has static thread-local storage.
    assert not re.findall(r"NEEDED|VERNEED|VERSYM|STATIC_TLS|\(RELR\)", dynamic)
    # A constructor of globals would make the helper's tables resident in every JVM that loads it.
    assert "INIT_ARRAY" not in dynamic
