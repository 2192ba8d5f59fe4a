"""heapsnoop fails safe: whatever a JVM's tables say, it lives, and each figure is right or unknown."""

import re

import pytest
from harness import HEAPSNOOP, KIB, MIB, assert_covers, method_name, site_row
from harness.lab import Recorder
from harness.observing import heap, note_kinds
from harness.tampering import RECORDING_ENTRIES, VmTables, changes_for
from harness.targets import assert_unharmed, refusal
from testbed import jdks, programs

# The newest JDK that has each entry. A test below checks this against the JVMs.
OLDER = {
    11: "JVMFlag::_type Threads::_thread_list JavaThread::_next ImmutableSpace::_bottom ImmutableSpace::_end "
        "GenericGrowableArray::_len InstanceKlass::_source_file_name_index",
    17: "nmethod::_state ConstMethod::_flags",
    21: "ThreadLocalAllocBuffer::_number_of_refills ThreadLocalAllocBuffer::_desired_size HeapRegionManager::_regions "
        "HeapRegion::_type HeapRegionType::EdenTag HeapRegionType::SurvTag HeapRegionType::StartsHumongousTag "
        "HeapRegionType::FreeTag HeapRegionType::ContinuesHumongousTag "
        "GenCollectedHeap::_young_gen Space::_bottom Space::_end "
        "CodeBlob::_code_begin CompiledMethod::_method CompiledMethod::_deopt_handler_begin "
        "CompiledMethod::_deopt_mh_handler_begin nmethod::_dependencies_offset CompiledMethod::_scopes_data_begin "
        "nmethod::_metadata_offset",
    24: "CodeBlob::_data_offset nmethod::_metadata_offset",
    25: "nmethod::_deopt_handler_offset nmethod::_deopt_mh_handler_offset ParallelScavengeHeap::_young_gen",
}
ALSO_ON_NEWEST = {"JVMFlag::_type", "ParallelScavengeHeap::_young_gen"}
ON_NO_JDK_HERE = {"Thread::_stack_base"}  # JDK 12 to 16 may spell it so
OLDER_CASES = [(jdk, name) for jdk, names in OLDER.items() for name in names.split()]
CASES = OLDER_CASES + [(jdks.NEWEST, name) for name in RECORDING_ENTRIES if name in ALSO_ON_NEWEST or
                       name not in ON_NO_JDK_HERE | {name for _, name in OLDER_CASES}]

# Without these heapsnoop refuses the JVM.
ESSENTIAL = re.compile(r"JVMFlag|Abstract_VM_Version::_(s_vm_release|vm_major_version)")
# heapsnoop has another source for these, or needs them for nothing that it reports on these JDKs.
SPARE = {"Arguments::_java_command", "Abstract_VM_Version::_vm_security_version", "nmethod::_deopt_mh_handler_offset",
         "ThreadLocalAllocBuffer::_num_refills"}

BY_DEFAULT = {
    (27, "ParallelScavengeHeap::_young_gen", "static or not"), (27, "Thread::_allocated_bytes", "moved"),
    (27, "G1HeapRegion::_type", "moved"), (27, "nmethod::_scopes_data_offset", "moved"),
    (27, "JavaThread::_anchor", "moved"), (27, "JVMFlag::_addr", "hidden"), (11, "JavaThread::_next", "moved far"),
    (27, "CollectedHeap::_total_collections", "moved"),
}


def collector_for(name):
    if re.match("Parallel|PSYoung|Mutable|Immutable", name):
        return "parallel"
    return "serial" if re.match("Serial|GenCollected|DefNew|Contiguous|Space:", name) else "g1"


def start(lab, jdk, name):
    # The JVM's own count of collections is read only without the performance counters.
    counters = ["-XX:-UsePerfData"] if name == "CollectedHeap::_total_collections" else []
    jvm = lab.jvm("Leaky", jdk=jdk, collector=collector_for(name),
                  flags=[*heap(96, 16), "-Xbatch", "-XX:TieredStopAtLevel=1", "-Xlog:gc:file=gc.log", *counters])
    jvm.ask("churn 8")
    return jvm


def try_to_record(lab, jvm, *options):
    """A recorder that is sampling, or one that has ended."""
    path = lab.dir / f"{len(list(lab.dir.glob('*.hsnp')))}.hsnp"
    recorder = lab.start(HEAPSNOOP, "record", "-o", path, *options, jvm.pid, kind=Recorder)
    recorder.path = path
    return recorder, recorder.expect(r"^(recording|heapsnoop:)", "stderr")[1] == "recording"


def assert_stacks_right(report):
    def place(text, program="Leaky.java"):
        return program, programs.line_of(program, text)

    expected = [place(".serve();"), place("System.out.println(queries", "Commands.java"),
                place("action.run(arguments);", "Commands.java"), place('.action("leak"'), place("      leak();"),
                place("static void leak()")]
    rows = [row for row in report["rows"] if row["class"] == "byte[]"]
    leaks = [row for row in rows if method_name(row["stack"][-1]) == "Leaky.leak"]
    assert report["quality"]["failed_stacks"] == 0
    assert [[(frame["file"], frame["line"]) for frame in row["stack"] if frame["file"]] for row in leaks] == [expected]
    assert_covers(leaks[0]["bytes"], 8 * MIB)


def assert_right_or_unknown(lab, jvm, recording, name):
    live = lab.report(recording)
    assert (live["jvm"]["main"], live["jvm"]["heap_max_bytes"]) == ("Leaky", 96 * MIB)
    assert live["jvm"]["collector"].lower() == collector_for(name)
    if "no_gc" in note_kinds(live):
        assert name == "CollectedHeap::_total_collections" and not live["rows"]
    else:
        assert_covers(site_row(live, "Leaky.leak")["bytes"], 8 * MIB)
    assert site_row(live, "Leaky.churn") is None
    assert live["allocation"]["jvm_bytes"] is None or 56 * MIB <= live["allocation"]["jvm_bytes"] <= 58 * MIB
    threads = live["gauges"]["last"]["threads"]
    assert threads is None or 7 <= threads <= 16
    assert (live["gauges"]["last"]["metaspace_bytes"] or 0) < 16 * MIB

    lifetimes = lab.report(recording, "--view", "lifetimes")["lifetimes"]
    assert lifetimes["tlab_share"] is None or lifetimes["tlab_share"]["estimate"] > 0.9
    assert {space for space, size in lifetimes["born_bytes"].items() if size} in ({"eden"}, {"unknown"})
    kinds = [collection["kind"] for collection in lab.report(recording, "--view", "gc")["gc"]]
    log = (lab.dir / "gc.log").read_text()
    assert kinds.count("young") in (0, log.count("Pause Young")) and kinds.count("full") in (0, log.count("Pause Full"))
    assert_stacks_right(lab.report(recording, "--view", "alloc", "--by", "stack"))
    return live


def assert_every_object_or_a_refusal(lab, jvm):
    recorder, sampling = try_to_record(lab, jvm, "-i", "0")
    if not sampling:
        refusal(recorder, "-i 0 writes")
        return
    jvm.ask("leak 1")
    assert site_row(lab.report(recorder.stop(), "--view", "alloc"), "Leaky.leak")["samples"] == MIB // KIB


@pytest.mark.parametrize("jdk,name,how", [
    pytest.param(jdk, name, how, marks=[] if (jdk, name, how) in BY_DEFAULT else [pytest.mark.full])
    for jdk, name in CASES for how in changes_for(name)])
def test_a_changed_entry_harms_no_jvm_and_no_figure(lab, jdk, name, how):
    jvm = start(lab, jdk, name)
    with VmTables(jvm.pid) as tables:
        tables.change(name, how)

    recorder, sampling = try_to_record(lab, jvm, "-i", "32k", "--gc")
    if sampling:
        for command in ("churn 48", "leak 8"):
            jvm.ask(command)
        live = assert_right_or_unknown(lab, jvm, recorder.stop(), name)
        if live["quality"]["jvmti_stacks"] > 500:
            assert "features_off" in note_kinds(live)
        if how == "hidden" and name not in SPARE:
            assert "features_off" in note_kinds(live)
            assert re.search(r"^note +layout +\S+ .+, so ", lab.heapsnoop("doctor", jvm.pid).stdout, re.MULTILINE)
        if name.startswith(("Thread", "JavaThread")):
            assert_every_object_or_a_refusal(lab, jvm)
    else:
        assert ESSENTIAL.match(name), recorder.stderr
        refusal(recorder, "cannot be read, because")
    assert_unharmed(jvm)


@pytest.mark.parametrize("jdk", [pytest.param(jdk, marks=pytest.mark.full) for jdk in OLDER] + [jdks.NEWEST])
def test_the_cases_are_of_entries_that_the_jvm_has(lab, jdk):
    with VmTables(lab.jvm("Idle", jdk=jdk).pid) as tables:
        assert {name for version, name in CASES if version == jdk} <= tables.names()


def test_interval_zero_is_refused_where_the_draws_are_not_proved(lab):
    jvm = start(lab, jdks.NEWEST, "")
    with VmTables(jvm.pid) as tables:
        tables.change("ThreadsList::_threads", "hidden")

    refusal(try_to_record(lab, jvm, "-i", "0")[0], "-i 0 writes")
    assert "ThreadsList::_threads is missing" in lab.heapsnoop("doctor", jvm.pid).stdout
    assert_unharmed(jvm)
