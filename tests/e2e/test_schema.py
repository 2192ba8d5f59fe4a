"""The JSON that heapsnoop writes is what docs/schema describes, no more and no less."""

import json

import pytest
from harness import HEAPSNOOP, wait_until
from harness.daemon import marked_jvm, start_daemon
from harness.receivers import fetch
from jsonschema import Draft202012Validator, RefResolver, ValidationError
from testbed.cache import PROJECT

SCHEMAS = {path.name: json.loads(path.read_text()) for path in (PROJECT / "docs" / "schema").glob("*.json")}
RESOLVER = RefResolver("", {}, store=SCHEMAS)


def validator(schema):
    return Draft202012Validator(schema, resolver=RESOLVER)


def parts(schema, value):
    """The schema, and all those within it that apply to the same value."""
    yield schema
    inner = [*schema.get("allOf", ()),
             *(each for each in schema.get("anyOf", schema.get("oneOf", ())) if validator(each).is_valid(value))]
    if "$ref" in schema:
        inner.append(RESOLVER.resolve(schema["$ref"])[1])
    if "if" in schema and validator(schema["if"]).is_valid(value):
        inner.append(schema["then"])
    for each in inner:
        yield from parts(each, value)


def members(schemas, value, path=""):
    """The path of each member in the value, with the schemas that describe it."""
    schemas = [part for schema in schemas for part in parts(schema, value)]
    if isinstance(value, list):
        for item in value:
            yield from members([each["items"] for each in schemas if "items" in each], item, path)
    elif isinstance(value, dict):
        for name, member in value.items():
            found = [inner for each in schemas
                     if (inner := each.get("properties", {}).get(name, each.get("additionalProperties")))]
            yield f"{path}.{name}", found
            yield from members(found, member, f"{path}.{name}")


def shortened(members):
    """Keeps both ends of each long list, since validating thousands of branches takes seconds."""
    return {name: [*value[:4], *value[-2:]] if isinstance(value, list) and len(value) > 6 and name != "notes" else value
            for name, value in members.items()}


def described(name, *texts):
    """Checks the outputs, and returns their members' paths.

    The schemas themselves admit unknown members, so that a user's copy still takes the output of a later version.
    """
    schema, paths = SCHEMAS[f"{name}.json"], set()
    for value in (json.loads(text, object_hook=shortened) for text in texts):
        validator(schema).validate(value)
        for path, found in members([schema], value):
            assert found, f"{name}.json does not describe {path}"
            paths.add(path)
    return paths


def as_json(lab, *arguments):
    return lab.heapsnoop(*arguments, "--format", "json").stdout


@pytest.mark.parametrize("name", sorted(SCHEMAS))
def test_each_member_has_a_description(name):
    def check(node):
        if isinstance(node, dict):
            for member, schema in node.get("properties", {}).items():
                assert schema.get("description"), member
            node = [inner for key, inner in node.items() if key != "if"]
        for inner in node if isinstance(node, list) else ():
            check(inner)

    Draft202012Validator.check_schema(SCHEMAS[name])
    check(SCHEMAS[name])


def test_memory_and_a_member_too_many_or_too_few(lab):
    text = as_json(lab, "memory", lab.jvm("Idle").pid)
    assert ".resident.heap_bytes" in described("memory", text)
    with pytest.raises(AssertionError, match=r"does not describe \.resident\.new"):
        described("memory", text.replace('"heap_bytes"', '"new": 1, "heap_bytes"'))
    with pytest.raises(ValidationError, match="'heap_bytes' is a required property"):
        described("memory", text.replace('"heap_bytes"', '"new"'))


def test_why_report_and_compare(lab):
    jvm = lab.jvm("Holders", flags=["-Xmx256m", "-Xmn8m"])
    recorder = lab.record(jvm, "--gc", "--why", "--max-pause", "60s", "--off-heap")
    for command in ["map 32", "loaders 3", "churn 16", "gc"]:
        jvm.ask(command)
    ways = [["--tree"], ["--histogram"], ["--class", "Session"], ["--recording", recorder.path]]
    paths = described("why", *(as_json(lab, "why", jvm.pid, "--max-pause", "60s", *way) for way in ways))
    assert {".tree.parent", ".rows.objects", ".rows.chains.links.run", ".holders.sites.bytes",
            ".loaders.leaked"} <= paths
    recording = recorder.stop()

    views = [["--view", view] for view in ["alloc", "garbage", "peak", "leaks", "lifetimes", "gc"]]
    rows = [["--by", by] for by in ["stack", "method", "package", "class", "thread", "pool"]]
    paths = described("report", *(as_json(lab, "report", recording, *options)
                                  for options in [*views, *rows, ["--off-heap"]]))
    assert {".search.tree.text", ".findings.scope", ".rows.doubt", ".gc.promoted_rows.site", ".flow.moved.eden",
            ".rows.lifetime_ns.up_to", ".peak.cause", ".rows.thread.id"} <= paths

    other = lab.record(lab.java("Idle", collector="serial"), "--no-live").finish().path
    described("report", *(as_json(lab, "report", other, *options) for options in views))
    paths = described("compare", as_json(lab, "compare", other, recording, "--per", "run"))
    assert {".flags.values", ".changes.rows.change.low"} <= paths


def test_stream(lab):
    jvm = lab.jvm("Leaky", flags=["-Xmx64m", "-Xmn8m"])
    stream = lab.start(HEAPSNOOP, "stream", jvm.pid, "--off-heap", "-i", "2m")
    stream.expect('"event": ?"gauges"')
    jvm.ask("churn 64")
    jvm.send("leak 128")
    lines = stream.wait().stdout.splitlines()
    described("stream", *lines)
    assert {json.loads(line)["event"] for line in lines} >= {"start", "alloc", "move", "free", "collection", "end"}


def test_the_daemon(lab):
    jvm = marked_jvm(lab, "Idle")
    marked_jvm(lab, "Idle", flags=["-XX:+DisableAttachMechanism"])
    daemon = start_daemon(lab, window="100ms")
    daemon.wait_until_tracing(jvm)
    wait_until(lambda: {".traced.labels.pid", ".untraced.kind"} <= described("jvms", fetch(daemon.address, "/jvms")),
               "both JVMs")
    assert ".ending" in described("recordings", as_json(lab, "recordings", "--dir", daemon.dir))
