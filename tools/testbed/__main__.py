"""Fills the cache with everything that the tests would otherwise fetch or compile on first use."""

import shutil
import sys

from . import artifacts, jdks, programs, receivers, spring_shop, viewers

for artifact in artifacts.ALL:
    artifact.unpack()
viewers.speedscope()
if "--full" in sys.argv:
    spring_shop.jar()
    receivers.collector()
if shutil.which("go"):  # The benchmark does without.
    viewers.pprof()
for source in (programs.STOPWATCH, programs.UPCALLS):
    programs.native_library(source)
for version in (jdks.TOO_OLD, *jdks.SUPPORTED):
    if jdk := jdks.find(version):
        programs.classpath(jdk)
