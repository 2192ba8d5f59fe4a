"""A JVM whose profiles a daemon pushes."""

from .daemon import marked_jvm

# What the JVM's own sampler may add to chance.
BIAS = 0.05


def traced_leak(lab, daemon):
    """A JVM that has something live, and so a profile in every window."""
    jvm = daemon.wait_until_tracing(marked_jvm(lab, "Leaky"))
    jvm.ask("leak 64")
    jvm.ask("gc")
    return jvm
