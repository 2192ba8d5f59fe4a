"""Libraries from Maven Central. Maven fetches them, so the user's mirror and proxy settings hold."""

import hashlib
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

from .cache import DOWNLOADS, cached

_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"


@dataclass(frozen=True)
class Artifact:
    coordinates: str  # group:artifact:version[:packaging[:classifier]]
    sha256: str

    def fetch(self) -> Path:
        """Returns the jar."""
        return cached(DOWNLOADS / "maven" / self.sha256[:12], self._download) / "artifact.jar"

    def unpack(self) -> Path:
        """Returns a directory with the jar's contents."""
        with zipfile.ZipFile(self.fetch()) as jar:
            return cached(DOWNLOADS / "maven" / f"{self.sha256[:12]}-unpacked", jar.extractall)

    def _download(self, directory: Path) -> None:
        directory.mkdir()
        command = ["mvn", "--quiet", "--batch-mode", _COPY, f"-Dartifact={self.coordinates}", "-DoutputDirectory=."]
        maven = subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if maven.returncode != 0:
            raise RuntimeError(f"Maven could not fetch {self.coordinates}:\n{maven.stdout}")
        (jar,) = directory.glob("*.jar")
        if (found := hashlib.sha256(jar.read_bytes()).hexdigest()) != self.sha256:
            raise RuntimeError(f"{self.coordinates} has the SHA-256 {found}, not {self.sha256}")
        jar.rename(directory / "artifact.jar")


ASYNC_PROFILER = Artifact(
    "tools.profiler:async-profiler:4.6:jar:linux-x64",
    "5299f13e7eeb7187e39d0c61552f03ecc2441045d95ae3734104ccff3ad8dc94",
)
COMMONS_LANG_SOURCES = Artifact(
    "org.apache.commons:commons-lang3:3.14.0:jar:sources",
    "ab3b86afb898f1026dbe43aaf71e9c1d719ec52d6e41887b362d86777c299b6f",
)
H2 = Artifact("com.h2database:h2:2.2.224", "b9d8f19358ada82a4f6eb5b174c6cfe320a375b5a9cb5a4fe456d623e6e55497")
JFR_CONVERTER = Artifact("tools.profiler:jfr-converter:4.5",
                         "d8a5452b26adb11a2a0abf0c53799a6fd60dbccb0647efa5a734e3c46ced3df4")
JMC = (Artifact("org.openjdk.jmc:common:9.1.2", "e806dc549015997df1fe49ac0db0676c641587e3c9711d03d522f042f1d961fd"),
       Artifact("org.openjdk.jmc:flightrecorder:9.1.2",
                "103e6ef83c09329fc59f18a1556e120c38d7faba6cbff13d910c1693312aad57"),
       Artifact("at.yawk.lz4:lz4-java:1.10.2", "252dabd586d22149a31661a8afc1a50747714eb1a298bd4a6e780c8c91a13866"))
KOTLIN_STDLIB = Artifact("org.jetbrains.kotlin:kotlin-stdlib:2.2.21",
                         "6558a3d233da56a20934b32159f9db5f86ed5816ef098f78a2c223dc6abb79dd")
KOTLIN_COMPILER = (
    KOTLIN_STDLIB,
    Artifact("org.jetbrains.kotlin:kotlin-compiler-embeddable:2.2.21",
             "9588fa696ac5507af764fd5660df6894185e12704ec1bc3f5cb772af4987f295"),
    Artifact("org.jetbrains.kotlin:kotlin-reflect:1.6.10",
             "3277ac102ae17aad10a55abec75ff5696c8d109790396434b496e75087854203"),
    Artifact("org.jetbrains.kotlin:kotlin-script-runtime:2.2.21",
             "2b1519b427b514d1536c1b425674b03fe914af637924028e9959c6625442df51"),
    Artifact("org.jetbrains.kotlinx:kotlinx-coroutines-core-jvm:1.8.0",
             "9860906a1937490bf5f3b06d2f0e10ef451e65b95b269f22daf68a3d1f5065c5"),
    Artifact("org.jetbrains:annotations:13.0", "ace2a10dc8e2d5fd34925ecac03e4988b2c0f851650c94b8cef49ba1bd111478"),
)
LUCENE = Artifact("org.apache.lucene:lucene-core:9.12.3",
                  "b64a3f8098a7572034fb30085cdee01b34ec81fb0e5a31b471536af58dc6c01b")
NETBEANS_PROFILER = Artifact("org.netbeans.modules:org-netbeans-lib-profiler:RELEASE220",
                             "338939e54e7564f3c179e68e6b75a2ccf8100ae5863f2c8e7b33374af8bc9089")
NETTY_BUFFER = Artifact("io.netty:netty-buffer:4.1.141.Final",
                        "1d9fbe43dd93c5a447ec13a9f877cfdaac17dc1da947b87439cb7d8ffbd731e3")
NETTY_COMMON = Artifact("io.netty:netty-common:4.1.141.Final",
                        "27ea9204a986e08cec79ba7bedb7e9c486efdd524323d519f6ed32f7a556e3aa")
NETTY = (NETTY_BUFFER, NETTY_COMMON,
         Artifact("io.netty:netty-resolver:4.1.141.Final",
                  "22b830f044f9c3431d18eae317036cab097ccc75f8f498673d9dc32e84226b86"),
         Artifact("io.netty:netty-transport:4.1.141.Final",
                  "f25fec715e9d3a423df9086f5813b4b86aba53798031cb7ebac80d09188ea5cd"))
ROCKSDB = Artifact("org.rocksdb:rocksdbjni:9.7.3:jar:linux64",
                   "d9e8fd80e4d31f76fe9b6ef6a5750c63f371d2c0fed65bc4e261925ddd0a032c")
RHINO = Artifact("org.mozilla:rhino:1.7.15", "2427fdcbc149ca0a25ccfbb7c71b01f39ad42708773a47816cd2342861766b63")
SAXON = Artifact("net.sf.saxon:Saxon-HE:10.9", "491d8edf4ec811d15c2b2417b007218b9b938f15e4dfbad004025beb4e70e960")
TOMCAT = Artifact("org.apache.tomcat.embed:tomcat-embed-core:11.0.24",
                  "e7b966dcaac8c5ffa4f10e44031ebf5b71f2123560c08ac8b7120028615aea08")
TOMCAT_ANNOTATIONS = Artifact("org.apache.tomcat:tomcat-annotations-api:11.0.24",
                              "98294a0c51879caff193f60cfd82e6ab551b7530d4fb618a24e6df63e40125d4")

FOR_TESTS = (ASYNC_PROFILER, COMMONS_LANG_SOURCES, H2, JFR_CONVERTER, *JMC)


def async_profiler_library() -> Path:
    return ASYNC_PROFILER.unpack() / "linux-x64" / "libasyncProfiler.so"
