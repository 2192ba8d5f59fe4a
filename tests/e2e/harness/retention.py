"""Drives the program Holders, and reads what `why` says of it."""

import json

LEAK_MIB = 8
KEEP_SOFT = "-XX:SoftRefLRUPolicyMSPerMB=100000000"


def why(lab, jvm, *options):
    return json.loads(lab.heapsnoop("why", jvm.pid, "--format", "json", "--top", 0, *options).stdout)


def leak(jvm, *commands):
    jvm.ask("settle")
    for command in commands:
        assert jvm.ask(f"{command} {LEAK_MIB}") == "done"


def holders(tree):
    """By their own links."""
    return {holder["text"]: holder for holder in reversed(tree["holders"])}


def top_branches(tree):
    return {branch["text"]: branch["retained"] for branch in tree["tree"] if branch["parent"] is None}
