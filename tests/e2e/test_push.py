"""The daemon pushes to Pyroscope and over OTLP."""

import base64
import itertools
import json
import signal
import threading
from collections import Counter
from pathlib import Path

import pytest
from harness import method_name
from harness.daemon import collect_on_record, mark, marked_jvm, start_daemon
from harness.off_heap import start_mallocs
from harness.profiles import TYPES, read_otlp, read_pyroscope
from harness.pushing import BIAS, traced_leak
from harness.receivers import HANG, RateLimit, certificate, fetch, free_address, metric, wait_for_window
from harness.statistics import MIB, assert_estimate
from testbed import receivers
from testbed.process import TIMEOUT_S, wait_until


def outcomes(daemon, name, outcome):
    return metric(daemon, "heapsnoop_push_profiles_total", receiver=name, outcome=outcome)


def totals(receiver):
    """Of each type, those of the windows that have any."""
    return {kind: [total for profile in receiver.profiles if (total := profile.total(kind))] for kind in TYPES}


def test_windows_add_up_over_tls_and_secrets_stay_secret(lab, receiver):
    trusted = certificate(lab, "trusted")
    pyroscope = receiver(read_pyroscope, (500, {}, b"Bearer first-secret"), certificate=trusted).start()
    otlp = receiver(read_otlp, certificate=trusted).start()
    otlp.hangs_up = True
    (token := lab.dir / "token").write_text("first-secret\n")
    daemon = start_daemon(
        lab,
        pyroscope.table("pyroscope", ca_file=trusted, token_file=token, tenant="team-a")
        + otlp.table("otlp", ca_file=trusted, user="me", password_env="PASSWORD") + 'headers = {X-Team = "blue"}\n',
        env={"PASSWORD": "other-secret"}, rotate_every="1s")
    jvm = traced_leak(lab, daemon)
    jvm.ask("churn 512")
    wait_until(lambda: len(daemon.recordings(jvm)) > 1 and pyroscope.profiles, "a rotation")
    (lab.dir / "new-token").write_text("second-secret\n")
    (lab.dir / "new-token").replace(token)
    public = fetch(daemon.address, "/metrics").decode() + Path(f"/proc/{daemon.pid}/cmdline").read_text()
    assert metric(daemon, "heapsnoop_push_failed_requests_total", receiver="otlp") == 0
    for command in ("churn 512", "leak 64", "gc"):
        jvm.ask(command)
    daemon.stop()

    for each in (pyroscope, otlp):
        churned = sum(profile.total("alloc_space", "Leaky.churn") for profile in each.profiles)
        assert_estimate(churned, 1024 * MIB, bias=BIAS)
        assert_estimate(each.profiles[-1].total("inuse_space", "Leaky.leak"), 128 * MIB, bias=BIAS)
        assert each.profiles[-1].values["inuse_space"].most_common(1)[0][0][:2] == ("byte[]", "Leaky.leak")
    assert totals(pyroscope) == totals(otlp)
    assert otlp.profiles[0].labels["service.instance.id"].endswith(f":{jvm.pid}")
    assert pyroscope.profiles[0].labels.items() >= {"service_name": "Leaky", "pid": str(jvm.pid)}.items()
    assert otlp.profiles[0].labels.items() >= {"service.name": "Leaky", "process.pid": jvm.pid}.items()
    assert [pyroscope.pushes[at].headers["Authorization"] for at in (0, -1)] == [
        "Bearer first-secret", "Bearer second-secret"]
    assert pyroscope.pushes[0].headers["X-Scope-OrgID"] == "team-a"
    assert len({push.client_port for push in pyroscope.pushes}) == 1
    assert otlp.pushes[0].headers["Authorization"] == "Basic " + base64.b64encode(b"me:other-secret").decode()
    assert otlp.pushes[0].headers["X-Team"] == "blue"
    assert "-secret" not in public + daemon.stderr


def test_each_receiver_has_its_own_retry_rules(lab, receiver):
    one_profile_rejected = (200, {}, bytes([0x0a, 2, 0x08, 1]))
    pyroscope = receiver(read_pyroscope, 500, 429, 200, 400, 200).start()
    # A window has up to four requests, so the two refusals are of different windows.
    otlp = receiver(read_otlp, (429, {"Retry-After": 2}, b""), 500, 503, *[200] * 3, one_profile_rejected,
                    *[200] * 4).start()
    daemon = start_daemon(lab, pyroscope.table("pyroscope") + otlp.table("otlp"))
    traced_leak(lab, daemon)
    wait_until(lambda: not pyroscope.answers and not otlp.answers, "all answers")

    def repeated(pushes):
        return [push.status for push, later in zip(pushes, pushes[1:]) if push.body == later.body]

    wait_until(lambda: len(pyroscope.pushes) >= 5 and len(otlp.pushes) >= 11, "the last push")
    assert repeated(pyroscope.pushes) == [500, 429]
    assert repeated(otlp.pushes) == [429, 503]
    assert otlp.pushes[1].time_s - otlp.pushes[0].time_s >= 2
    assert (outcomes(daemon, "pyroscope", "rejected"), outcomes(daemon, "otlp", "rejected")) == (1, 2)


def test_nothing_counts_twice_when_pyroscope_limits_the_rate_of_otlp(lab, receiver):
    others_use_the_limit = itertools.chain([True, False, True, False], itertools.repeat(True))
    pyroscope = receiver(read_pyroscope).start()
    otlp = receiver(read_otlp, admits=lambda size: next(others_use_the_limit)).start()
    daemon = start_daemon(lab, pyroscope.table("pyroscope") + otlp.table("otlp"))
    traced_leak(lab, daemon)
    wait_until(lambda: outcomes(daemon, "otlp", "sent"), "a whole profile")
    daemon.stop()
    assert 429 in {push.status for push in otlp.pushes}
    assert totals(otlp) == totals(pyroscope)


@pytest.mark.full
def test_a_large_profile_passes_pyroscopes_burst_once(lab, receiver):
    each = {"pyroscope": receiver(read_pyroscope, admits=RateLimit()), "otlp": receiver(read_otlp, admits=RateLimit())}
    daemon = start_daemon(lab, "".join(one.start().table(name, timeout="2m") for name, one in each.items()),
                          window="1h", interval="1KiB", samples_per_second=100_000)
    jvm = daemon.wait_until_tracing(marked_jvm(lab, "RandomPaths"))
    jvm.ask("settle")
    collect_on_record(lab, daemon, jvm)

    def deep_samples():
        rows = lab.report(daemon.recordings(jvm)[-1], "--view", "alloc")["rows"]
        return sum(row["samples"] for row in rows if method_name(row["site"]) == "RandomPaths.wander")

    rounds = 0
    while deep_samples() < 1600:
        for _ in range(12):
            jvm.ask("fan 900")
            jvm.ask("gc")  # It wakes the daemon, whose ring would otherwise thin the samples.
            rounds += 1
    jvm.finish()
    for name, one in each.items():
        wait_until(lambda: outcomes(daemon, name, "sent") or len(one.pushes) > 8, "the profile")
        assert metric(daemon, "heapsnoop_push_thinned_profiles_total", receiver=name) == 1
        (allocated,) = filter(None, (profile.total("alloc_space", "RandomPaths.wander") for profile in one.profiles))
        assert_estimate(allocated, rounds * 50 * 8208, interval_bytes=64 << 10, bias=BIAS)


def test_pushes_of_two_jvms_overlap_and_those_of_one_never_do(lab, receiver):
    in_flight, together, both = [], threading.Event(), threading.Event()

    def read_slowly(*request):
        profile = read_pyroscope(*request)
        in_flight.append(pid := profile.labels["pid"])
        if len(set(in_flight)) == 2:
            both.set()
        if together.is_set():
            both.wait(TIMEOUT_S)
        assert in_flight.count(pid) == 1
        in_flight.remove(pid)
        return profile

    pyroscope = receiver(read_slowly).start()
    daemon = start_daemon(lab, pyroscope.table("pyroscope", timeout="10m"), window="100ms")
    pids = {str(traced_leak(lab, daemon).pid) for _ in range(2)}
    wait_until(lambda: {each.labels["pid"] for each in pyroscope.profiles if each.total("inuse_space")} == pids,
               "each JVM to have a profile in every window")
    together.set()
    assert both.wait(TIMEOUT_S)
    daemon.stop()
    for pid in pids:
        profiles = [profile for profile in pyroscope.profiles if profile.labels["pid"] == pid]
        assert all(earlier.start_ns < later.start_ns for earlier, later in zip(profiles, profiles[1:]))
        assert_estimate(sum(profile.total("alloc_space", "Leaky.leak") for profile in profiles), 64 * MIB, bias=BIAS)


def test_a_receiver_that_is_down_or_slow_costs_only_what_the_queue_cannot_hold(lab, receiver):
    down, slow = receiver(read_pyroscope), receiver(read_otlp).start()
    slow.usual_answer = HANG
    daemon = start_daemon(lab, down.table("pyroscope", queue_size="1k")
                          + slow.table("otlp", timeout="1s", queue_age="1s"))
    jvm = traced_leak(lab, daemon)
    wait_until(lambda: outcomes(daemon, "pyroscope", "overflowed") and outcomes(daemon, "otlp", "expired"), "losses")
    assert metric(daemon, "heapsnoop_push_queue_bytes", receiver="pyroscope") <= 1024
    assert "cannot push to pyroscope: Connection refused" in daemon.stderr
    assert "cannot push to otlp: no answer within 1" in daemon.stderr

    down.start()
    slow.usual_answer = 200
    wait_until(lambda: slow.profiles, "the end of the pause between tries, in which a last profile would expire")
    jvm.ask("gc")
    daemon.stop()
    for each in (down, slow):
        assert_estimate(each.profiles[-1].total("inuse_space", "Leaky.leak"), 64 * MIB, bias=BIAS)


@pytest.mark.full
def test_the_opentelemetry_collector_takes_the_profiles(lab):
    address, output = free_address(), lab.dir / "profiles.json"
    (lab.dir / "collector.yaml").write_text(json.dumps({
        "receivers": {"otlp": {"protocols": {"http": {"endpoint": address}}}},
        "exporters": {"file": {"path": str(output)}},
        "service": {"pipelines": {"profiles": {"receivers": ["otlp"], "exporters": ["file"]}}},
    }))
    collector = lab.start(receivers.collector(), "--config=file:collector.yaml",
                          "--feature-gates=service.profilesSupport")
    daemon = start_daemon(lab, f'[otlp]\nurl = "http://{address}"\n')
    jvm = traced_leak(lab, daemon)
    jvm.ask("churn 512")
    wait_for_window(daemon, jvm)
    wait_until(lambda: outcomes(daemon, "otlp", "sent"), "a push")
    assert outcomes(daemon, "otlp", "rejected") == 0
    daemon.stop()
    collector.signal(signal.SIGTERM)
    collector.wait()

    allocated = Counter()
    for request in map(json.loads, output.read_text().splitlines()):
        tables, (resource,) = request["dictionary"], request["resourceProfiles"]
        key, value = (tables["stringTable"].index(text) for text in ("service.name", "Leaky"))
        assert {"keyStrindex": key, "value": {"stringValueStrindex": value}} in resource["resource"]["attributes"]
        values = Counter()  # The last request is of the last type.
        for profile in resource["scopeProfiles"][0]["profiles"]:
            for sample in profile["samples"]:
                caller = tables["locationTable"][tables["stackTable"][sample["stackIndex"]]["locationIndices"][1]]
                name = tables["functionTable"][caller["lines"][0]["functionIndex"]]["nameStrindex"]
                kind = profile["sampleType"]["typeStrindex"]
                values[tables["stringTable"][kind], tables["stringTable"][name]] += int(sample["values"][0])
        allocated += values
    assert_estimate(allocated["alloc_space", "Leaky.churn"], 512 * MIB, bias=BIAS)
    assert_estimate(values["inuse_space", "Leaky.leak"], 64 * MIB, bias=BIAS)


@pytest.mark.full
def test_the_memory_off_the_heap_is_pushed_apart(lab, receiver):
    pyroscope, otlp = receiver(read_pyroscope).start(), receiver(read_otlp).start()
    daemon = start_daemon(lab, pyroscope.table("pyroscope") + otlp.table("otlp"), off_heap=True)
    daemon.wait_until_tracing(start_mallocs(lab, flags=[mark(lab)])).ask(f"leak mmap 2 {64 * MIB}")
    wait_until(lambda: any(profile.labels["__name__"] == "off_heap" and profile.total("inuse_space") >= 128 * MIB
                           for profile in pyroscope.profiles), "a push to Pyroscope")
    wait_until(lambda: any(profile.total("off_heap_inuse_space", "mmap") >= 128 * MIB for profile in otlp.profiles),
               "a push over OTLP")
    assert not any(profile.total("inuse_space", "mmap") for profile in otlp.profiles)
