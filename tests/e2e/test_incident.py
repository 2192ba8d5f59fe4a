"""The path of docs/incident.md, on a Spring Boot service under load."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import assert_covers, method_name
from harness.viewers import export, pprof
from testbed import spring_shop

ORDERS_PER_SECOND = 100


def guilty_line():
    (source,) = spring_shop.SOURCES.rglob("Receipts.java")
    (number,) = [number for number, line in enumerate(source.read_text().splitlines(), 1) if "writeValue" in line]
    return number


@pytest.mark.full
def test_from_a_pid_to_the_guilty_line_without_naming_a_package(lab, browser):
    site = f"com.example.shop.Receipts.issue(Receipts.java:{guilty_line()})"
    shop = lab.start(lab.jdk().java, "-Xmx512m", "-Xmn64m", "-XX:+UseG1GC", "-jar", spring_shop.jar())
    port = spring_shop.port_of(shop)
    spring_shop.visit(port, range(50), ORDERS_PER_SECOND)  # Half of the innocent cache fills while it is recorded.

    (listed,) = [line.split() for line in lab.heapsnoop("ps").stdout.splitlines() if line.startswith(f"{shop.pid} ")]
    assert listed[-2].endswith("shop.jar") and listed[-1] == "yes"
    lab.heapsnoop("doctor", shop.pid)

    recorder = lab.record(shop, "--gc")
    with ThreadPoolExecutor() as pool:
        load = pool.submit(spring_shop.visit, port, range(50, 2050), ORDERS_PER_SECOND)
        top = lab.heapsnoop("top", shop.pid, "-d", "12s", "--every", "12s", "--top", "1")
        leaked_bytes = load.result()
    assert site in top.stdout
    why = lab.heapsnoop("why", shop.pid, "--recording", recorder.path, "--format", "json")
    held = json.loads(why.stdout)["rows"][0]
    assert "Receipts.byOrder" in held["chains"][0]["text"]
    assert_covers(held["held"]["bytes"], leaked_bytes)

    recording = recorder.stop()
    assert site in recorder.stdout.splitlines()[2]
    (leak,) = [row for row in lab.report(recording, "--view", "leaks")["rows"] if row["verdict"] == "leak"]
    assert (method_name(leak["site"]), leak["site"]["line"]) == ("com.example.shop.Receipts.issue", guilty_line())
    assert_covers(leak["bytes"], leaked_bytes)
    assert lab.report(recording, "--view", "alloc")["rows"][0]["site"]["class"] == "com.example.shop.Catalog"
    assert lab.report(recording)["quality"]["failed_stacks"] == 0

    browser.open(export(lab, recording, "shop.html"))
    assert f"Receipts.java:{guilty_line()}" in browser.find("#finding").text
    source_path = f"-source_path={spring_shop.SOURCES}/src/main/java"
    assert "json.writeValueAsBytes" in pprof(lab, export(lab, recording, "shop.pb.gz"), "-list=issue", source_path)
    assert shop.status is None
