"""Samples that come close together wait in the helper, and their stacks are walked from copies."""

import json

from harness import HEAPSNOOP, KIB, MIB, assert_estimate, each_jdk, wait_until
from testbed import workloads
from testbed.helper import Helper


@each_jdk(17, 21)
def test_copied_stacks_agree_with_jvmti_while_code_is_replaced(lab, jdk):
    h2 = workloads.H2_DATABASE
    jvm = lab.jvm(*h2.words(), jars=h2.jars(), jdk=jdk,
                  flags=["-Xms512m", "-Xmx512m", "-Xnoclassgc", "-XX:ReservedCodeCacheSize=8m"])
    recorder = lab.record(jvm, "--stacks", "verify", "-i", "16k")
    workloads.work(jvm, 10)
    quality = lab.report(recorder.stop(), "--view", "alloc")["quality"]
    assert Helper(jvm.pid).state()["copied_stacks"] > quality["verified_stacks"] / 2 > 2000
    assert quality["differing_stacks"] == 0
    assert quality["failed_stacks"] <= quality["walked_stacks"] / 1000


def test_the_end_of_a_burst_arrives_without_another_sample_or_a_collection(lab):
    jvm = lab.jvm("Leaky", flags=["-Xms512m", "-Xmn256m"])
    stream = lab.start(HEAPSNOOP, "stream", jvm.pid, "-i", "0")
    stream.expect('"start"')

    def leaked():
        lines = stream.stdout.splitlines(keepends=True)
        return [event for event in (json.loads(line) for line in lines if line.endswith("\n"))
                if event["event"] == "alloc" and event["class"] == "byte[]" and "leak" in json.dumps(event["stack"])]

    jvm.ask("leak 1")
    wait_until(lambda: sum(event["size_bytes"] for event in leaked()) >= MIB, "the whole leak")
    assert Helper(jvm.pid).state()["copied_stacks"] > 0
    assert stream.stdout.count('"event":"collection"') <= 1  # the one that -i 0 forces


def test_threads_that_share_the_batcher_lose_nothing(lab):
    jvm = lab.jvm("TightLoop", 30, 64, flags=["-Xms256m", "-Xmx256m"])
    recorder = lab.record(jvm, "-i", "64k")
    done = workloads.work(jvm, 16)
    jvm.ask("gc")
    recording = recorder.stop()
    report = lab.report(recording, "--view", "alloc")
    assert_estimate(report["total"]["bytes"]["estimate"], done.allocated_bytes, 64 * KIB, bias=0.01)
    assert report["quality"]["failed_stacks"] == 0
    assert lab.report(recording)["total"]["bytes"]["estimate"] < 4 * MIB  # no death came before its birth
    assert Helper(jvm.pid).state()["copied_stacks"] > 0
