"""The daemon's server: profiles, metrics, the list of JVMs and the health check."""

import ctypes
import json
import os
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from harness.daemon import collect_on_record, mark, marked_jvm, start_daemon
from harness.profiles import read_pprof
from harness.receivers import fetch, free_address, get, metric, prometheus_command, query, wait_for_window
from harness.statistics import MIB, assert_estimate
from testbed import receivers, viewers
from testbed.process import wait_until

# What the JVM's own sampler may add to chance.
BIAS = 0.05


def test_profiles_never_decrease_across_segments(lab):
    pprof = viewers.pprof()  # It may have to be built, which no request should wait for.
    daemon = start_daemon(lab, rotate_every="2s")
    jvm = daemon.wait_until_tracing(marked_jvm(lab, "Leaky"))
    wait_for_window(daemon, jvm)
    (target,) = json.loads(fetch(daemon.address, "/targets"))
    assert target["targets"] == [daemon.address]
    path = f"/debug/pprof/allocs?pid={target['labels']['__param_pid']}"

    readings = [read_pprof(fetch(daemon.address, path))]
    first_segment, rounds = len(daemon.recordings(jvm)), 0
    while rounds < 2 or len(daemon.recordings(jvm)) == first_segment:
        for command in ("leak 32", "churn 256", "gc"):
            jvm.ask(command)
        rounds += 1
        wait_for_window(daemon, jvm)
        readings.append(read_pprof(fetch(daemon.address, path)))
    for earlier, later in zip(readings, readings[1:]):
        assert all(earlier.values[kind] <= later.values[kind] for kind in ("alloc_space", "alloc_objects"))
    assert readings[-1].duration_ns == 0
    assert_estimate(readings[-1].total("alloc_space", "Leaky.churn"), rounds * 256 * MIB, bias=BIAS)
    assert_estimate(readings[-1].total("inuse_space", "Leaky.leak"), rounds * 32 * MIB, bias=BIAS)

    with ThreadPoolExecutor() as pool:
        request = pool.submit(fetch, daemon.address, f"{path}&seconds=300")
        url = f"http://{daemon.address}/jvms/{jvm.pid}/debug/pprof/heap"
        top = lab.start(pprof, "-top", url, env={"HOME": str(lab.dir)}).finish().stdout
        assert "Type: inuse_space" in top and "Leaky.leak" in top
        assert read_pprof(fetch(daemon.address, f"{path}&seconds=1")).total("alloc_space", "Leaky.churn") == 0
        jvm.ask("churn 128")
        jvm.finish()
        difference = read_pprof(request.result())
    assert difference.duration_ns > 0 and "inuse_space" not in difference.values
    assert_estimate(difference.total("alloc_space", "Leaky.churn"), 128 * MIB, bias=BIAS)
    assert get(daemon.address, path)[0] == 404


def test_a_long_window_neither_delays_a_first_scrape_nor_adds_up_in_parca(lab):
    daemon = start_daemon(lab, window="1h")
    jvm = daemon.wait_until_tracing(marked_jvm(lab, "Leaky"))
    jvm.ask("leak 64")
    collect_on_record(lab, daemon, jvm)
    parca = Counter()  # It stores each profile under the profile's own time, and sums those of one time.
    for _ in range(3):
        profile = read_pprof(fetch(daemon.address, f"/debug/pprof/allocs?pid={jvm.pid}"))
        parca[profile.start_ns] += profile.total("inuse_space", "Leaky.leak")
    for live in parca.values():
        assert_estimate(live, 64 * MIB, bias=BIAS)


def test_prometheus_takes_the_metrics_with_hostile_names(lab):
    daemon = start_daemon(lab, '[[service]]\nname = "a\\"b\\\\c{}"\nmatch = "HostileNames"\n', top_sites=2)
    address = free_address()
    lab.start(*prometheus_command(lab, address, daemon.address))
    jvm = marked_jvm(lab, "HostileNames", flags=["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"])
    daemon.wait_until_tracing(jvm)
    jvm.ask("keep")
    jvm.ask("gc")

    sites = wait_until(lambda: query(address, "heapsnoop_site_live_bytes"), "Prometheus's scrape")
    assert len(sites) <= 2
    largest = max(sites, key=lambda site: float(site["value"][1]))["metric"]
    assert largest["service_name"] == 'a"b\\c{}' and largest["site"].startswith("Class<img src=x")
    assert largest["site"].isprintable()
    parts = {part["metric"]["part"]: part["value"][1] for part in query(address, "heapsnoop_jvm_resident_part_bytes")}
    assert all(float(parts[name]) > 0 for name in ("heap", "metaspace", "malloc"))
    assert query(address, "heapsnoop_jvm_class_loaders")
    (began,) = query(address, "heapsnoop_jvm_trace_start_time_seconds")
    (started,) = query(address, "process_start_time_seconds")
    assert float(started["value"][1]) <= float(began["value"][1]) <= time.time()
    assert metric(daemon, "process_cpu_seconds_total") > 0 and metric(daemon, "process_resident_memory_bytes") > MIB

    (lab.dir / "metrics").write_bytes(fetch(daemon.address, "/metrics"))
    lab.start("sh", "-c", '"$0" check metrics < metrics', receivers.prometheus("promtool")).finish()
    (target,) = json.loads(fetch(daemon.address, "/targets"))
    assert target["labels"]["service_name"] == 'a"b\\c{}'


def test_the_list_says_why_and_bad_clients_hold_nobody_up(lab):
    daemon = start_daemon(lab, min_age="1h")
    jvm = marked_jvm(lab, "Idle")

    def entry():
        untraced = json.loads(fetch(daemon.address, "/jvms"))["untraced"]
        return [each for each in untraced if (each["pid"], each["kind"]) == (jvm.pid, "young")]

    (young,) = wait_until(entry, "the JVM in the list")
    assert "younger than 1 h" in young["reason"]
    assert metric(daemon, "heapsnoop_untraced_jvms", kind="young") == 1

    host, port = daemon.address.split(":")
    with ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection((host, port), timeout=60)) for _ in range(300)]
        clients[-1].sendall(b"GET /metrics HT")
        clients[-2].sendall(b"\x16\x03\x01 not HTTP\r\n\r\n")
        assert fetch(daemon.address, "/healthz") == b"ok\n"
        assert clients[0].recv(100) == b""
        assert clients[-2].recv(100).startswith(b"HTTP/1.1 400")
    assert get(daemon.address, "/healthz", "HEAD") == (200, b"")
    assert get(daemon.address, "/healthz", "DELETE")[0] == 405
    for path in ("/jvms/", "/jvms//debug/pprof/heap", "/jvms/debug/pprof/heap", "/debug/pprof/", "/../etc/passwd",
                 f"/jvms/{jvm.pid}/debug/pprof/heap"):
        assert get(daemon.address, path)[0] == 404

    second = lab.heapsnoop("daemon", "--match", mark(lab)[1:], "--dir", "second", "--listen", daemon.address, status=1)
    assert f"cannot listen on {daemon.address}: Address already in use" in second.stderr


@pytest.mark.full
def test_the_health_check_fails_while_the_loop_is_stalled(lab):
    seize, interrupt, detach = 0x4206, 0x4207, 17
    daemon = start_daemon(lab)
    ptrace = ctypes.CDLL(None).ptrace
    # It stops one thread, where a signal would stop all.
    assert ptrace(seize, daemon.pid, None, None) == ptrace(interrupt, daemon.pid, None, None) == 0
    os.waitpid(daemon.pid, 0)
    try:
        wait_until(lambda: get(daemon.address, "/healthz")[0] == 503, "the check to fail")
    finally:
        ptrace(detach, daemon.pid, None, None)
    wait_until(lambda: get(daemon.address, "/healthz")[0] == 200, "the check to pass")
