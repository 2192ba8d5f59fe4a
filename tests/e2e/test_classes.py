"""Classes unload, and the compiler and the JVM's native memory are as they would be without a recording."""

import re
import zipfile

from harness import KIB, assert_estimate, each_jdk, method_name, wait_until
from harness.observing import heap, jcmd
from harness.scales import cases
from testbed import workloads

BATCH_CLASSES = 500
RACING_CLASSES = 10_000  # from here on, enough for a share of lost names to mean something


def redefining_agent(lab, main="Loaders"):
    with zipfile.ZipFile(lab.dir / "agent.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", f"Premain-Class: {main}\nCan-Redefine-Classes: true\n")
    return f"-javaagent:{jar.filename}"


@cases("jdk,collector,stacks,classes",
       [(11, "g1", "auto", 20_000), (17, "z", "auto", 20_000), (21, "parallel", "jvmti", 20_000),
        (25, "g1", "auto", 20_000)], (17, "g1", "auto", 1500), (25, "parallel", "jvmti", 1500))
def test_throwaway_loaders_are_collected_and_their_methods_named(lab, jdk, collector, stacks, classes):
    # The methods are compiled halfway through their calls.
    compile_early = ["-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:Tier3InvocationThreshold=8",
                     "-XX:Tier0InvokeNotifyFreqLog=2"]
    jvm = lab.jvm("Loaders", jdk=jdk, collector=collector,
                  flags=["-Xms128m", "-Xmx128m", redefining_agent(lab), *compile_early])
    recorder = lab.record(jvm, "-i", "128k", "--stacks", stacks)
    for _ in range(classes // BATCH_CLASSES):
        jvm.ask(f"throw-away {BATCH_CLASSES} 16")
        if classes < RACING_CLASSES:
            size_bytes = recorder.path.stat().st_size
            wait_until(lambda: recorder.path.stat().st_size > size_bytes, "heapsnoop to catch up")
        jvm.ask("gc")
        lab.heapsnoop("report", recorder.path)
    jvm.ask("gc")
    assert jvm.ask("uncollected") == "0"
    assert int(jvm.ask("unloaded")) >= classes
    report = lab.report(recorder.stop(), "--view", "alloc")

    rows = [row for row in report["rows"] if re.fullmatch(r"Generated\d+\[\]", row["class"])]
    # A name is lost, and counted, if the class unloads before heapsnoop gets the CPU. It is never another's.
    others = [row for row in rows if method_name(row["site"]) != row["class"].replace("[]", ".get")]
    unnamed = [stack for stack in lab.stacks(recorder.path, "--view", "alloc") if stack[-2] == "[unnamed]"]
    assert {row["class"] for row in others} <= {stack[-1] for stack in unnamed}
    assert len(unnamed) <= min(report["quality"]["failed_stacks"], max(5, len(rows) / 500))
    class_bytes = (128 if collector == "z" else 64) * KIB  # ZGC has no compressed references
    assert_estimate(sum(row["bytes"]["estimate"] for row in rows), classes * class_bytes, 128 * KIB, bias=0.05)
    jvm.finish()


def malloc_bytes(lab, jvm):
    """What the JVM has taken with malloc for jmethodIDs, for JVMTI agents, and for other small things of its own."""
    summary = jcmd(lab, jvm, "VM.native_memory", "summary", "scale=KB")
    sizes = re.findall(r"- +(?:Internal|Class|Serviceability) \(reserved[^-]*?malloc=(\d+)KB", summary)
    assert len(sizes) >= 2, summary
    return sum(map(int, sizes)) * KIB


@cases("jdk,classes", [(11, 20_000), (21, 100_000)], (17, 3000))
def test_unloaded_classes_leave_no_native_memory(lab, jdk, classes):
    jvm = lab.jvm("Loaders", jdk=jdk, collector="serial", flags=[*heap(128, 32), "-XX:NativeMemoryTracking=summary"])

    def after_throwing_away(count):
        for _ in range(count // BATCH_CLASSES):
            jvm.ask(f"throw-away {BATCH_CLASSES} 8")
            jvm.ask("gc")
            jvm.ask("uncollected")
        return malloc_bytes(lab, jvm)

    recorder = lab.record(jvm, "-i", "32k")
    warm_bytes = after_throwing_away(1000)
    recorded_bytes = after_throwing_away(classes)
    recorder.stop()
    detached_bytes = after_throwing_away(3000)

    # A jmethodID for each method would leave 400 bytes a class.
    assert recorded_bytes - warm_bytes < 100 * classes
    assert detached_bytes - recorded_bytes < 100 * 3000


def compiled_methods(lab, jvm):
    """The compile ids of the code that is in use."""
    return set(re.findall(r"^(\d+) \d 0 ", jcmd(lab, jvm, "Compiler.codelist"), re.MULTILINE))


@cases("jdk,classes", [(11, 50_000), (25, 50_000)], (21, 2000))
def test_attach_deoptimizes_nothing(lab, jdk, classes):
    jvm = lab.jvm("Loaders", jdk=jdk, flags=[*heap(256, 32), "-Xbatch", "-XX:TieredStopAtLevel=1",
                                             "-XX:-UseCodeCacheFlushing"])
    jvm.ask(f"keep {classes}")
    before = compiled_methods(lab, jvm)
    recorder = lab.record(jvm)
    jvm.ask("keep 100")
    recorder.stop()

    assert len(before) > 100
    assert before <= compiled_methods(lab, jvm)


def code_cache_after_h2(lab, jdk, size_kib, record):
    # Compiling in the foreground makes two runs compile the same methods.
    flags = [*heap(256, 32), "-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:-UseCodeCacheFlushing",
             "-XX:-SegmentedCodeCache", f"-XX:ReservedCodeCacheSize={size_kib}k"]
    h2 = workloads.H2_DATABASE
    jvm = lab.jvm(*h2.words(), jars=h2.jars(), jdk=jdk, collector="serial", flags=flags)
    if record:
        lab.record(jvm)
    workloads.work(jvm, 10)
    state = jcmd(lab, jvm, "Compiler.codecache")
    jvm.finish()
    assert re.search(r"compilation: enabled", state, re.IGNORECASE) and "stopped_count=0" in state
    return int(re.search(r" used=(\d+)Kb", state)[1])


@each_jdk(17)
def test_a_nearly_full_code_cache_fills_no_further(lab, jdk):
    plain_kib = code_cache_after_h2(lab, jdk, 32 * KIB, record=False)
    assert code_cache_after_h2(lab, jdk, plain_kib * 11 // 10, record=True) <= 1.02 * plain_kib


@each_jdk(21)
def test_methods_keep_their_names_through_redefinition(lab, jdk):
    command = lab.java("Redefined", jdk=jdk, flags=["-Xint", "-Xmx64m", redefining_agent(lab, "Redefined")])
    report = lab.report(lab.record(command, "-i", "32k").wait().path, "--view", "alloc")

    rows = [row for row in report["rows"] if (row["site"]["class"] or "").startswith("Redefined$")]
    assert {(row["site"]["method"], row["class"]) for row in rows} == {
        (f"{element}s", f"{element}[]") for element in ("int", "long", "char", "byte")}
    assert_estimate(sum(row["bytes"]["estimate"] for row in rows), 12 * 20_000 * (272 + 272 + 144 + 120), 32 * KIB)
