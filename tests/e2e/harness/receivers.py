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
from contextlib import contextmanager
from dataclasses import dataclass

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


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        profile = receiver.read(self.path, self.headers, body)
        answer = receiver.answers.pop(0) if receiver.answers else receiver.usual_answer
        status, headers, text = answer if isinstance(answer, tuple) else (answer, {}, b"")
        receiver.pushes.append(Push(time.monotonic(), self.client_address[1], self.headers, body, profile, status))
        if status == HANG:
            self.rfile.read()
            return
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)
        self.close_connection = receiver.hangs_up

    def log_message(self, *_):
        pass


class Receiver(http.server.ThreadingHTTPServer):
    """Refuses connections until `start`. Each of `answers` is HANG, a status, or one with headers and a body."""

    def __init__(self, read, *answers, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self.server_bind()
        self.read, self.answers, self.usual_answer, self.hangs_up = read, list(answers), 200, False
        self.pushes, self.faults, self.is_started = [], [], False
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def start(self):
        self.server_activate()
        self.is_started = True
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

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
        return [push.profile for push in self.pushes if push.status == 200]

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
def name_server(address):
    """Answers that every name has the address 127.0.0.1. Yields the questions."""
    questions = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, server = self.request
            question = query[12:query.index(0, 12) + 5]
            questions.append(question)
            is_ipv4 = question.endswith(b"\0\1\0\1")
            answer = bytes.fromhex("c00c 0001 0001 00000001 0004 7f000001") if is_ipv4 else b""
            counts = bytes([0, 1, 0, is_ipv4, 0, 0, 0, 0])
            server.sendto(query[:2] + b"\x81\x80" + counts + question + answer, self.client_address)

    with socketserver.UDPServer((address, 53), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield questions
        finally:
            server.shutdown()


def own_host():
    """A loopback address for this worker alone, so that no other's server or connection takes a port on it."""
    return ".".join(map(str, [127, *(os.getpid() | 1 << 23).to_bytes(3, "big")]))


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


def metric(daemon, name, **labels):
    """The sum of the series that have these labels."""
    lines = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", fetch(daemon.address, "/metrics").decode(), re.MULTILINE)
    wanted = [f'{key}="{text}"' for key, text in labels.items()]
    return sum(float(value) for found, value in lines if all(label in found for label in wanted))


def wait_for_window(daemon, jvm):
    """Returns when the server has all that the JVM has done so far."""
    after = time.time() + 0.3
    wait_until(lambda: metric(daemon, "heapsnoop_jvm_window_end_time_seconds", pid=jvm.pid) > after, "a window")
