"""Fills the cache with everything that the tests would otherwise fetch or compile on first use."""

import shutil
import sys

from . import artifacts, corpus, jdks, kotlin, programs, receivers, viewers, workloads

for artifact in artifacts.FOR_TESTS:
    artifact.unpack()
viewers.speedscope()
if "--full" in sys.argv:
    receivers.collector()
    kotlin.classpath()
if {"--full", "bench"} & set(sys.argv):
    for workload in (workloads.LUCENE_INDEX, workloads.SPRING, workloads.RHINO_SCRIPT, workloads.SAXON_XSLT):
        workload.command(jdks.require(jdks.DEFAULT))
if "leak_corpus" in sys.argv:
    corpus.classpath()
if shutil.which("go"):  # The benchmark does without.
    viewers.pprof()
for source in (programs.STOPWATCH, programs.EMPTY_AGENT, programs.UPCALLS):
    programs.native_library(source)
for version in (jdks.TOO_OLD, *(jdks.ALL if "--full" in sys.argv else jdks.MAIN)):
    if jdk := jdks.find(version):
        programs.classpath(jdk)
