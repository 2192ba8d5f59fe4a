"""Builds the Spring Boot service in tests/spring-shop, and plays its customers."""

import http.client
import shutil
import subprocess
import time
from pathlib import Path

from .cache import PROJECT, built
from .process import Process

SOURCES = PROJECT / "tests" / "spring-shop"


def jar() -> Path:
    def build(directory: Path) -> None:
        shutil.copytree(SOURCES, directory, dirs_exist_ok=True)
        subprocess.run(["mvn", "--quiet", "--batch-mode", "package"], cwd=directory, check=True)

    sources = sorted(path for path in SOURCES.rglob("*") if path.is_file())
    return built("spring-shop", sources, build) / "target" / "shop.jar"


def port_of(shop: Process) -> int:
    """Waits until it serves. It listens on loopback only."""
    return int(shop.expect(r"Tomcat started on port (\d+)")[1])


def visit(port: int, orders: range, per_second: float) -> int:
    """For each order, searches once and then buys. Returns the bytes of the receipts, which the service leaks."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)

    def fetch(method: str, path: str) -> bytes:
        connection.request(method, path)
        response = connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"{method} {path} gave the status {response.status}")
        return response.read()

    leaked_bytes = 0
    start = time.monotonic()
    for count, order in enumerate(orders):
        time.sleep(max(0, start + count / per_second - time.monotonic()))
        fetch("GET", f"/products?page={order}&word=STEEL+3")
        leaked_bytes += len(fetch("PUT", f"/orders/{order}"))
    connection.close()
    return leaked_bytes
