"""Programs that allocate outside the Java heap, and readers of their reports."""

from pathlib import Path

from testbed import artifacts, programs
from testbed.cache import PROJECT

from .reports import method_name

_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
ALLOCATORS = {"glibc": "", "jemalloc": _LIBRARIES / "libjemalloc.so.2",
              "tcmalloc": _LIBRARIES / "libtcmalloc_minimal.so.4"}


def native(name):
    return programs.native_library(programs.UPCALLS.with_name(f"{name}.cpp"))


def put_plugin(path, function):
    path.write_bytes(native("plugin").read_bytes().replace(b"first_version", function))
    return path


def start_mallocs(lab, allocator="glibc", loaded=True, flags=(), preloaded="", **java_options):
    command = lab.java("Mallocs", native("mallocs"), flags=["-Xmx64m", *flags], **java_options)
    jvm = lab.start(*command, env={"LD_PRELOAD": f"{ALLOCATORS[allocator]} {preloaded}".strip()})
    jvm.expect("^ready$")
    assert "cannot be preloaded" not in jvm.stderr
    if loaded:
        jvm.ask("load")
    return jvm


def leaks_command(lab, way, state, flags=(), jdk=25):
    jars = [str(jar.fetch()) for jar in (artifacts.NETTY_BUFFER, artifacts.NETTY_COMMON, artifacts.ROCKSDB)]
    classes = programs.driver(PROJECT / "tests" / "off-heap" / "src" / "OffHeapLeaks.java", jars)
    flags = ["-Xmx128m", "-XX:MaxDirectMemorySize=2g", f"-Djava.io.tmpdir={lab.dir}", *flags]
    return lab.java("OffHeapLeaks", way, state, jdk=jdk, flags=flags, jars=[classes, *jars])


def held_bytes(lab, recording, method, *options):
    """The live bytes of the stacks that have the method."""
    return sum(size for stack, size in lab.stacks(recording, "--off-heap", *options).items() if method in stack)


def first_method(report):
    return method_name(report["rows"][0]["site"])
