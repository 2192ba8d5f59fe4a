"""How pushes reach a receiver: certificates, proxies and names."""

import shutil
import signal
from pathlib import Path

import pytest
from harness import HEAPSNOOP
from harness.daemon import daemon_options, start_daemon, write_config
from harness.profiles import read_otlp, read_pyroscope
from harness.pushing import BIAS, traced_leak
from harness.receivers import certificate, free_address, name_server, own_host
from harness.statistics import MIB, assert_estimate
from harness.targets import refusal
from testbed import jdks, receivers
from testbed.process import wait_until


def test_a_wrong_certificate_gets_nothing_until_a_reload_trusts_it(lab, receiver):
    unknown, misnamed = certificate(lab, "unknown"), certificate(lab, "misnamed", "DNS:other.test")
    pyroscope = receiver(read_pyroscope, certificate=unknown).start()
    otlp = receiver(read_otlp, certificate=misnamed).start()
    daemon = start_daemon(lab, pyroscope.table("pyroscope") + otlp.table("otlp", ca_file=misnamed))
    traced_leak(lab, daemon)
    daemon.expect("cannot push to pyroscope: its certificate is not trusted: self-signed", "stderr")
    daemon.expect("cannot push to otlp: its certificate is not trusted: IP address mismatch", "stderr")
    assert pyroscope.pushes == otlp.pushes == []

    write_config(lab, pyroscope.table("pyroscope", ca_file=unknown))
    daemon.signal(signal.SIGHUP)
    daemon.expect("pushing to pyroscope works again", "stderr")
    daemon.stop()
    assert_estimate(sum(each.total("alloc_space", "Leaky.leak") for each in pyroscope.profiles), 64 * MIB, bias=BIAS)
    assert otlp.pushes == []


def test_a_proxy_carries_both_kinds_of_url_and_a_client_certificate_can_be_rotated(lab, receiver):
    server, first, second, stranger = (certificate(lab, name) for name in ("server", "first", "second", "stranger"))
    pyroscope = receiver(read_pyroscope, certificate=server, clients=[first, second]).start()
    pyroscope.hangs_up = True
    otlp = receiver(read_otlp).start()

    def put(name, text):
        (lab.dir / "new").write_text(text)
        (lab.dir / "new").replace(lab.dir / name)

    def use(client):
        put("client.pem", client.read_text() + client.with_suffix(".key").read_text())

    use(stranger)
    put("password", "proxysecret")
    address = free_address()
    put("proxy.conf", "Listen {}\nPort {}\nBasicAuth me proxysecret\nLogLevel Info\n".format(*address.split(":")))
    proxy = lab.start(receivers.tinyproxy(), "-d", "-c", "proxy.conf")
    proxy.expect("Accepting connections")
    via = {"proxy": f"http://{address}", "proxy_user": "me", "proxy_password_file": "password"}
    daemon = start_daemon(
        lab, pyroscope.table("pyroscope", ca_file=server, cert_file="client.pem", key_file="client.pem", **via)
        + otlp.table("otlp", **via), window="100ms")
    traced_leak(lab, daemon)
    daemon.expect("cannot push to pyroscope: it wants a client certificate that it trusts", "stderr")
    assert pyroscope.pushes == []
    for client in (first, second):
        use(client)
        wait_until(lambda: any(push.client_certificate["subject"] == ((("commonName", client.stem),),)
                               for push in pyroscope.pushes), f"a push as {client.stem}")
    daemon.stop()

    for each in (pyroscope, otlp):
        assert_estimate(sum(one.total("alloc_space", "Leaky.leak") for one in each.profiles), 64 * MIB, bias=BIAS)
        assert not any("Proxy-Authorization" in push.headers for push in each.pushes)
    assert all("tinyproxy" in push.headers["Via"] for push in otlp.pushes)
    assert proxy.stdout.count(f"CONNECT 127.0.0.1:{pyroscope.server_port} ") >= len(pyroscope.pushes)
    assert "proxysecret" not in daemon.stderr


@pytest.mark.full
def test_a_proxy_that_is_down_or_refuses_loses_nothing(lab, receiver):
    server = certificate(lab, "server")
    pyroscope, otlp = receiver(read_pyroscope, certificate=server).start(), receiver(read_otlp).start()
    address = free_address()

    def tables(**login):
        via = {"proxy": f"http://{address}", **login}
        return pyroscope.table("pyroscope", ca_file=server, **via) + otlp.table("otlp", **via)

    daemon = start_daemon(lab, tables(), env={"PASSWORD": "secret"})
    traced_leak(lab, daemon)
    daemon.expect("cannot push to otlp: the proxy cannot be reached: Connection refused", "stderr")
    (lab.dir / "proxy.conf").write_text("Listen {}\nPort {}\nBasicAuth me secret\n".format(*address.split(":")))
    lab.start(receivers.tinyproxy(), "-d", "-c", "proxy.conf")
    for name in ("pyroscope", "otlp"):
        daemon.expect(f"cannot push to {name}: the proxy answered 407; check proxy_user", "stderr")
    write_config(lab, tables(proxy_user="me", proxy_password_env="PASSWORD"))
    daemon.signal(signal.SIGHUP)
    daemon.expect("^reloaded", "stderr")
    daemon.stop()
    for each in (pyroscope, otlp):
        assert_estimate(sum(one.total("alloc_space", "Leaky.leak") for one in each.profiles), 64 * MIB, bias=BIAS)


@pytest.mark.parametrize("cause", ["passphrase", "another key"])
def test_an_unusable_key_stops_the_start(lab, cause):
    client, other = certificate(lab, "client"), certificate(lab, "other")
    lab.start("openssl", "pkey", "-in", "client.key", "-aes128", "-passout", "pass:word", "-out", "locked.key").finish()
    key = "locked.key" if cause == "passphrase" else "other.key"
    config = write_config(lab, f'[otlp]\nurl = "https://127.0.0.1:1"\nca_file = "{other}"\n'
                               f'cert_file = "{client}"\nkey_file = "{key}"\n')
    refusal(lab.start(HEAPSNOOP, "daemon", "--config", config, *daemon_options(lab)), "cannot be read from key_file")


def no_libc(root):
    pass


def musl(root):
    """It also answers to glibc's names, as with Alpine's gcompat."""
    (root / "lib").mkdir()
    (library,) = Path("/usr/lib").glob("*-linux-musl/libc.so")
    for name in ("ld-musl.so.1", "libc.so.6", "libnss_resolve.so.2", "libnss_myhostname.so.2", "libnss_dns.so.2"):
        shutil.copy(library, root / "lib" / name)


def newer_glibc(root):
    """With modules that a static executable could find, but not use."""
    shutil.copytree(next(jdks.require(jdks.NEWEST).home.glob("runtime")), root / "lib", symlinks=True)
    for name in ("resolve", "myhostname"):
        shutil.copy(root / "lib/libnss_compat.so.2", root / f"lib/libnss_{name}.so.2")


@pytest.mark.parametrize("add_libc", [musl, *(pytest.param(each, marks=pytest.mark.full)
                                              for each in (no_libc, newer_glibc))])
def test_names_resolve_and_the_systems_authorities_are_found(lab, receiver, add_libc):
    trusted = certificate(lab, "trusted", "DNS:in-hosts.test,DNS:in-dns.test")
    pyroscope, otlp = (receiver(read, certificate=trusted).start() for read in (read_pyroscope, read_otlp))
    dns, root = own_host(), lab.dir / "root"
    # Another distribution's layout, with sources of names that a static executable cannot load.
    (bundle := root / "etc/pki/tls/certs/ca-bundle.crt").parent.mkdir(parents=True)
    bundle.write_text(trusted.read_text())
    (root / "etc/hosts").write_text("127.0.0.1 in-hosts.test\n")
    (root / "etc/resolv.conf").write_text(f"nameserver {dns}\n")
    (root / "etc/nsswitch.conf").write_text("hosts: resolve [!SUCCESS=return] myhostname\n")
    add_libc(root)
    in_root = ["env", "-u", "SSL_CERT_FILE", "unshare", "--mount", "sh", "-ec", """
        mkdir -p root/proc root/sys "root$PWD"; touch root/heapsnoop
        mount -t proc proc root/proc; mount --bind -o ro /sys root/sys
        mount --bind . "root$PWD"; mount --bind "$1" root/heapsnoop; shift
        exec /usr/sbin/chroot root /heapsnoop "$@"
        """, "sh"]
    with name_server(dns) as questions:
        daemon = start_daemon(lab, pyroscope.table("pyroscope", url=f"https://in-hosts.test:{pyroscope.server_port}")
                              + otlp.table("otlp", url=f"https://in-dns.test:{otlp.server_port}/"), prefix=in_root)
        traced_leak(lab, daemon)
        wait_until(lambda: pyroscope.profiles and otlp.profiles, "a push to each")
        assert "/lib/" not in Path(f"/proc/{daemon.pid}/maps").read_text()
        daemon.stop()
    assert questions and all(b"in-dns" in question for question in questions)


@pytest.mark.parametrize("setting, key", [
    ('url = "http://me:hunter2@127.0.0.1:1"', "url"),
    ('url = "http://127.0.0.1:1"\ntenant = "a\\r\\nAuthorization: hunter2"', "tenant"),
    ('url = "http://127.0.0.1:1"\nheaders = {authorization = "hunter2"}', "headers"),
    ('url = "http://127.0.0.1:1"\ntoken_file = "hunter2"', "token_file"),
    ('url = "https://127.0.0.1:1"\nca_file = "daemon.toml"', "ca_file"),
    ('url = "https://127.0.0.1:1"\ncert_file = "hunter2"\nkey_file = "hunter2"', "cert_file: no certificate"),
    ('url = "https://127.0.0.1:1"\nkey_file = "hunter2"', "key_file: a client certificate lacks"),
    ('url = "http://127.0.0.1:1"\nproxy = "http://me:hunter2@127.0.0.1:1"', "proxy: it is not like"),
    ('url = "http://127.0.0.1:1"\nproxy = "http://127.0.0.1:1"\nproxy_user = "hunter2"', "proxy_user: basic"),
])
def test_a_mistake_names_its_key_and_no_secret(lab, setting, key):
    config = write_config(lab, f"[otlp]\n{setting}\n")
    run = lab.heapsnoop("daemon", "--config", config, *daemon_options(lab), status=1)
    assert key in run.stderr and "hunter2" not in run.stderr
