"""Code that the Kotlin compiler has inlined is shown at its real line."""

import pytest
from harness import each_collector, each_release, method_name
from harness.observing import heap, note_kinds
from harness.tampering import VmTables
from testbed import kotlin, programs


def line_of(text):
    return programs.line_of("kotlin/Inlined.kt", text)


def start(lab, jdk, collector="g1"):
    mib = 256 if collector == "z" else 64  # in less, JDK 11 has no medium page for Kotlin's largest class file
    return lab.jvm("InlinedKt", jdk=jdk, collector=collector, flags=[*heap(mib, 8), "-Xcheck:jni"],
                   jars=kotlin.classpath())


def record(lab, jvm, *options):
    recorder = lab.record(jvm, "-i", "16k", *options)
    jvm.ask("1500")
    return lab.report(recorder.stop(), "--view", "alloc", "--by", "stack")


def places(report, method, type_name=None):
    return {(frame["file"], frame["line"]) for row in report["rows"] if type_name in (None, row["class"])
            for frame in row["stack"] if method in method_name(frame)}


def assert_real_lines(report):
    for method, type_name, text in [("InlinedKt.work", "Item", "in a lambda"),
                                    ("InlinedKt.work", "java.util.LinkedHashMap$Entry", "// in associateBy"),
                                    ("InlinedKt.work", "long[]", "// in a function"),
                                    ("$$inlined$sortedBy$1.compare", "short[]", "// in a class"),
                                    ("InlinedKt.main", "Item", "// a caller")]:
        assert places(report, method, type_name) - {("Inlined.kt", 0)} == {("Inlined.kt", line_of(text))}
    assert max(line for _, line in places(report, "InlinedKt.work")) < line_of("fun main")


@each_release()
def test_the_walker_and_jvmti_give_the_same_real_lines(lab, jdk):
    jvm = start(lab, jdk)
    both = record(lab, jvm, "--stacks", "verify")
    assert_real_lines(both)
    assert both["quality"]["verified_stacks"] > 1000 and both["quality"]["differing_stacks"] == 0
    assert_real_lines(record(lab, jvm, "--stacks", "jvmti"))
    default = record(lab, jvm)
    assert_real_lines(default)
    assert "features_off" not in note_kinds(default)
    assert "WARNING in native method" not in jvm.stdout


@each_collector()
def test_jvmti_finds_the_classes_on_every_collector(lab, jdk, collector):
    assert_real_lines(record(lab, start(lab, jdk, collector), "--stacks", "jvmti"))


@pytest.mark.full
@pytest.mark.parametrize("name", ["ConstantPool::_length", "java_lang_Class::_klass_offset"])
def test_without_the_layout_lines_stay_as_they_are_and_doctor_says_so(lab, name):
    jvm = start(lab, 17)
    with VmTables(jvm.pid) as tables:
        tables.change(name, "hidden")

    report = record(lab, jvm)
    assert max(line for _, line in places(report, "InlinedKt.work")) > line_of("fun main")
    assert "features_off" not in note_kinds(report)
    assert f"{name} is missing, so Kotlin" in lab.heapsnoop("doctor", jvm.pid).stdout
    assert jvm.ask("1") == "done"
