"""record --rate and -i 0."""

from harness import assert_covers, each_collector, each_jdk, site_row


@each_jdk(17)
def test_rate_follows_a_hundredfold_change_without_bias(lab, jdk):
    jvm = lab.jvm("Paced", jdk=jdk, flags=["-Xmx64m"])
    recorder = lab.record(jvm, "--rate", "200")
    allocated = {"slow": int(jvm.ask("slow 4")), "fast": int(jvm.ask("fast 4"))}
    report = lab.report(recorder.stop(), "--view", "alloc")

    # A fixed interval would give these a ratio of 100. The first steps of each phase are the tolerance.
    assert 400 < site_row(report, "Paced.slow")["samples"] < 1200
    assert 400 < site_row(report, "Paced.fast")["samples"] < 2400
    assert_covers(site_row(report, "Paced.fast")["bytes"], allocated["fast"])


def assert_sees_every_entity(lab, jvm):
    recorder = lab.record(jvm, "-i", "0")
    jvm.ask("entities 3000")
    row = site_row(lab.report(recorder.stop(), "--view", "alloc"), "Paced.entities", "Paced$Entity")
    assert row["samples"] == 3000
    assert row["objects"] == {"estimate": 3000, "low": 3000, "high": 3000}
    assert row["bytes"]["estimate"] == 3000 * 24


@each_collector((11, "g1"), (17, "parallel"), (21, "shenandoah"), (25, "g1"))
def test_interval_zero_sees_every_object_of_an_old_thread(lab, jdk, collector):
    jvm = lab.jvm("Paced", jdk=jdk, collector=collector, flags=["-Xmx128m"])
    assert_sees_every_entity(lab, jvm)
    lab.record(jvm).stop()
    assert_sees_every_entity(lab, jvm)


def test_rate_and_interval_zero_are_refused_together(lab):
    assert "give one of them" in lab.heapsnoop("record", "1", "--rate", "10", "-i", "0", status=2).stderr
