"""What the DaemonSet meets in a cluster, played without one: its address, its neighbours, and a kubelet's files."""

import json
import tomllib
from urllib.parse import urlencode

import pytest
import yaml
from harness import HEAPSNOOP, MIB, assert_estimate, wait_until
from harness.containers import Container, java
from harness.daemon import collect_on_record, mark, start_daemon
from harness.profiles import read_pprof
from harness.receivers import fetch, free_address, get, metric, name_server, own_host, prometheus_command, query
from testbed.cache import PROJECT
from testbed.daemon import address

MANIFEST = {each["kind"]: each for each in yaml.safe_load_all((PROJECT / "tools/deploy/daemonset.yaml").read_text())}
TEMPLATE = MANIFEST["DaemonSet"]["spec"]["template"]
ARGUMENTS = TEMPLATE["spec"]["containers"][0]["args"]
CONTAINER_ID = "0123456789abcdef" * 4
POD_UID = "0a1b2c3d-1111-2222-3333-444455556666"

_WITHOUT_IPV6 = """
import errno, os, seccomp, socket, sys
rules = seccomp.SyscallFilter(seccomp.ALLOW)
rules.add_rule(seccomp.ERRNO(errno.EAFNOSUPPORT), "socket", seccomp.Arg(0, seccomp.EQ, socket.AF_INET6))
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""


def in_own_mounts(script):
    return ["unshare", "--mount", "sh", "-ec", f'{script}\nexec "$@"', "sh"]


@pytest.mark.parametrize("kernel, pod_addresses", [
    pytest.param([], ["[::1]", "127.0.0.1"], id="both"),
    pytest.param(["/usr/bin/python3", "-c", _WITHOUT_IPV6], ["127.0.0.1"], id="no-ipv6"),
])
def test_the_probe_gets_an_answer_in_either_family(lab, kernel, pod_addresses):
    own_network = ["unshare", "--net", "sh", "-ec",
                   'busybox ip link set lo up; echo 1 > /proc/sys/net/ipv6/bindv6only; exec "$@"', "sh"]
    daemon = lab.start(*own_network, *kernel, HEAPSNOOP, "daemon", "--dir", "store", f"--match={mark(lab)}", "--listen",
                       ARGUMENTS[ARGUMENTS.index("--listen") + 1])
    address(daemon)
    for host in pod_addresses:
        probe = lab.start("nsenter", f"--target={daemon.pid}", "--net", "busybox", "wget", "-Y", "off", "-qO-",
                          f"http://{host}:9747/healthz")
        assert probe.finish().stdout == "ok\n"


def test_the_service_is_the_peers_name():
    service = MANIFEST["Service"]
    assert service["spec"]["clusterIP"] == "None" and service["spec"]["selector"] == TEMPLATE["metadata"]["labels"]
    settings = tomllib.loads(MANIFEST["ConfigMap"]["data"]["heapsnoop.toml"])
    (port,) = service["spec"]["ports"]
    assert settings["peers"] == "{name}.{namespace}.svc:{0}".format(port["port"], **service["metadata"])


def test_any_daemon_lists_the_jvms_of_all_under_their_own_addresses(lab):
    *hosts, down = (own_host(number) for number in range(3))
    port = free_address().split(":")[1]
    (lab.dir / "resolv.conf").write_text(f"nameserver {down}\nsearch cluster.test\noptions ndots:5\n")
    (lab.dir / "daemon.toml").write_text(f'min_age = "0s"\npeers = "heapsnoop.heapsnoop.svc:{port}"\n')
    nodes = {f"{host}:{port}": lab.jvm("Idle", flags=[f"{mark(lab)}-{host}-"]) for host in hosts}
    first, second = nodes
    records = []
    with name_server(down, records):
        for host in hosts:
            daemon = lab.start(*in_own_mounts("mount --bind resolv.conf /etc/resolv.conf"), HEAPSNOOP, "daemon",
                               "--config", "daemon.toml", "--dir", host, f"--match={mark(lab)}-{host}-",
                               "--listen", f"{host}:{port}", env={"HEAPSNOOP_HOST": f"node-{host}"})
            address(daemon)
        status, text = get(first, "/targets/all")
        assert status == 502 and b"the name has no address" in text
        records += [*hosts, down]
        wait_until(lambda: all(json.loads(fetch(node, "/targets")) for node in nodes), "each node's JVM")
        lists = [json.loads(fetch(node, "/targets/all")) for node in nodes]
    daemon.expect(f"^1 of 3 peers gave no targets, such as {down}:{port}: Connection refused", "stderr")

    for targets in lists:
        assert sorted((*each["targets"], int(each["labels"]["pid"])) for each in targets) == sorted(
            (node, jvm.pid) for node, jvm in nodes.items())
    parameters = {each["targets"][0]: {name.removeprefix("__param_"): value for name, value in each["labels"].items()
                                       if name.startswith("__param_")} for each in lists[0]}
    for node in nodes:
        read_pprof(fetch(node, f"/debug/pprof/allocs?{urlencode(parameters[node])}"))
    # A balanced address leads to the second node, where a JVM happens to have the pid that the first one listed.
    astray = urlencode(parameters[first] | {"pid": nodes[second].pid})
    assert get(second, f"/debug/pprof/allocs?{astray}")[0] == 404


def traced_pod(lab, cgroup):
    message = f"kubelet/pods/{POD_UID}/containers/web/7de6c2d0"
    (lab.dir / message).parent.mkdir(parents=True)
    (lab.dir / message).touch()
    jvm = Container(lab, *java("Leaky", mark(lab)),
                    setup=f"touch /dev/termination-log; mount --bind /lab/{message} /dev/termination-log")
    scope = cgroup / f"kubepods-burstable-pod{POD_UID.replace('-', '_')}.slice" / f"cri-containerd-{CONTAINER_ID}.scope"
    scope.mkdir(parents=True)
    (scope / "cgroup.procs").write_text(str(jvm.pid))
    logs = f"mount -t tmpfs logs /var/log; mkdir -p /var/log/pods/sales_shop-0_{POD_UID}"
    daemon = start_daemon(lab, prefix=in_own_mounts(logs))
    return daemon, daemon.wait_until_tracing(jvm)


def test_a_container_has_its_name_beside_its_id(lab, cgroup):
    daemon, _ = traced_pod(lab, cgroup)
    labels = {"container": CONTAINER_ID, "container_name": "web", "pod": "shop-0", "namespace": "sales"}
    wait_until(lambda: metric(daemon, "heapsnoop_jvm_trace_start_time_seconds", jvm_pod="shop-0", **labels),
               "the series")
    (target,) = json.loads(fetch(daemon.address, "/targets"))
    assert target["labels"].items() >= labels.items()
    daemon.stop()
    (entry,) = json.loads(lab.heapsnoop("recordings", "--dir", daemon.dir, "--format", "json").stdout)
    assert entry.items() >= labels.items()


@pytest.mark.full
def test_prometheus_keeps_a_jvms_place_beside_the_daemons_own(lab, cgroup):
    daemon, jvm = traced_pod(lab, cgroup)
    prometheus = free_address()
    # As a PodMonitor labels its targets.
    lab.start(*prometheus_command(lab, prometheus, daemon.address, namespace="heapsnoop", pod="heapsnoop-x7",
                                  container="heapsnoop"))
    jvm.ask("leak 64")
    collect_on_record(lab, daemon, jvm)
    series = 'heapsnoop_site_live_bytes{jvm_namespace="sales", jvm_pod="shop-0", container_name="web", class="byte[]"}'
    (leak,) = wait_until(lambda: query(prometheus, f"{series} > {32 * MIB}"), "the leak")
    assert leak["metric"]["exported_pod"] == "shop-0"
    assert_estimate(float(leak["value"][1]), 64 * MIB, bias=0.05)
