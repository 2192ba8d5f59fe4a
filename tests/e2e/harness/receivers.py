"""Stand-ins for the servers that the daemon talks to, and a client for its own. All are on loopback."""

import http.client
import http.server
import json
import os
import re
import socket
import socketserver
import ssl
import threading
import time
import traceback
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from urllib.parse import quote

from testbed import receivers
from testbed.process import TIMEOUT_S, wait_until

HANG = "hang"


@dataclass
class Push:
    time_s: float
    client_port: int
    headers: dict
    body: bytes
    profile: object
    status: object
    client_certificate: object


class RateLimit:
    """Pyroscope's default: 4 MiB a second, in bursts of up to 2 MiB."""

    def __init__(self):
        self._tokens, self._time_s = 2 << 20, time.monotonic()

    def __call__(self, size):
        before_s, self._time_s = self._time_s, time.monotonic()
        self._tokens = min(2 << 20, self._tokens + (self._time_s - before_s) * (4 << 20))
        is_admitted = size <= self._tokens
        self._tokens -= size * is_admitted
        return is_admitted


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        profile = receiver.read(self.path, self.headers, body)
        answer = receiver.answers.pop(0) if receiver.answers else receiver.usual_answer
        status, headers, text = answer if isinstance(answer, tuple) else (answer, {}, b"")
        if status == 200 and not receiver.store(profile):
            status = 429
        shown = self.connection.getpeercert() if isinstance(self.connection, ssl.SSLSocket) else None
        receiver.pushes.append(Push(time.monotonic(), self.client_address[1], self.headers, body, profile, status,
                                    shown))
        if status == HANG:
            self.rfile.read()
            return
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)
        self.close_connection |= receiver.hangs_up

    def log_message(self, *_):
        pass


class Receiver(http.server.ThreadingHTTPServer):
    """Refuses connections until `start`. Each of `answers` is HANG, a status, or one with headers and a body.

    It demands a client certificate if `clients` names those that it trusts. `admits` is asked about each series' bytes.
    """

    def __init__(self, read, *answers, certificate=None, clients=(), admits=lambda size: True):
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self.server_bind()
        self.read, self.answers, self.usual_answer, self.hangs_up = read, list(answers), 200, False
        self.pushes, self.faults, self.is_started = [], [], False
        self._admits, self._stored = admits, []
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            for client in clients:
                context.load_verify_locations(client)
                context.verify_mode = ssl.CERT_REQUIRED
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def start(self):
        self.server_activate()
        self.is_started = True
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def store(self, profile):
        """As Pyroscope does, it keeps the series that pass its limit, even where it refuses the request for another."""
        kept = [types for types, size in profile.series if self._admits(size)]
        if kept:
            stored = replace(profile, values=defaultdict(Counter))
            stored.values.update({name: profile.values[name] for types in kept for name in types})
            self._stored.append(stored)
        return len(kept) == len(profile.series)

    def handle_error(self, *_):
        if not re.search(r"^(Connection\w+|BrokenPipe|ssl\.\w+)Error", fault := traceback.format_exc(), re.MULTILINE):
            self.faults.append(fault)

    def close(self):
        if self.is_started:
            self.shutdown()
        self.socket.close()
        assert not self.faults, self.faults[0]

    @property
    def profiles(self):
        assert not self.faults, self.faults[0]
        return list(self._stored)

    def table(self, name, **settings):
        """For the daemon's config file."""
        settings = {"url": self.url, **settings}
        return f"[{name}]\n" + "".join(f"{key} = {json.dumps(value, default=str)}\n" for key, value in settings.items())


def certificate(lab, name, subject="IP:127.0.0.1"):
    """Signed by its own key, which lies beside it."""
    path = lab.dir / f"{name}.pem"
    lab.start("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
              f"/CN={name}", "-addext", f"subjectAltName={subject}", "-out", path, "-keyout",
              path.with_suffix(".key")).finish()
    return path


@contextmanager
def name_server(address, hosts=("127.0.0.1",)):
    """Answers that every name has these IPv4 addresses. Yields the questions."""
    questions = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, server = self.request
            question = query[12:query.index(0, 12) + 5]
            questions.append(question)
            found = hosts if question.endswith(b"\0\1\0\1") else []
            answer = b"".join(bytes.fromhex("c00c 0001 0001 00000001 0004") + socket.inet_aton(host) for host in found)
            counts = bytes([0, 1, 0, len(found), 0, 0, 0, 0])
            server.sendto(query[:2] + b"\x81\x80" + counts + question + answer, self.client_address)

    with socketserver.UDPServer((address, 53), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield questions
        finally:
            server.shutdown()


def own_host(number=0):
    """One of three loopback addresses for this worker alone, so that no other's server or connection takes a port."""
    return ".".join(map(str, [127, *(os.getpid() | number + 1 << 22).to_bytes(3, "big")]))


def free_address():
    with socket.create_server((own_host(), 0)) as server:
        return f"{own_host()}:{server.getsockname()[1]}"


def get(address, path, method="GET"):
    """The status and the body."""
    connection = http.client.HTTPConnection(address, timeout=TIMEOUT_S)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def fetch(address, path):
    status, body = get(address, path)
    assert status == 200, body
    return body


def prometheus_command(lab, address, target, **target_labels):
    """Debian's Prometheus, which listens on `address` and scrapes `target`."""
    (lab.dir / "prometheus.yml").write_text(json.dumps({
        "global": {"scrape_interval": "1s"},
        "scrape_configs": [{"job_name": "heapsnoop",
                            "static_configs": [{"targets": [target], "labels": target_labels}]}],
    }))
    return [receivers.prometheus("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=series",
            f"--web.listen-address={address}"]


def query(address, expression):
    """The series that Prometheus has, or nothing while it starts."""
    with suppress(ConnectionError):
        status, body = get(address, f"/api/v1/query?query={quote(expression)}")
        return status == 200 and json.loads(body)["data"]["result"]


def metric(daemon, name, **labels):
    """The sum of the series that have these labels."""
    lines = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", fetch(daemon.address, "/metrics").decode(), re.MULTILINE)
    wanted = [f'{key}="{text}"' for key, text in labels.items()]
    return sum(float(value) for found, value in lines if all(label in found for label in wanted))


def wait_for_window(daemon, jvm):
    """Returns when the server has all that the JVM has done so far."""
    after = time.time() + 0.3
    wait_until(lambda: metric(daemon, "heapsnoop_jvm_window_end_time_seconds", pid=jvm.pid) > after, "a window")
