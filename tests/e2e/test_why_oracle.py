"""`heapsnoop why` against jcmd's histogram, and against the dominator tree that NetBeans' library makes of a dump."""

import re
import shutil
from collections import Counter

import pytest
from harness import MIB, each_collector, wait_until
from harness.observing import heap, jcmd
from harness.retention import KEEP_SOFT, leak, why
from testbed import artifacts, programs, spring_shop
from testbed.cache import PROJECT

SOURCES = PROJECT / "tests" / "oracle" / "src"
QUICK = "-XX:TieredStopAtLevel=1"
STOPPING = ("g1", "parallel", "serial")
KNOWN_DIFFERENCES = {
    **{(11, collector): "the JVM's preallocated errors count as garbage" for collector in (*STOPPING, "z")},
    (17, "shenandoah"): "jcmd does not count a CallSiteContext and its cleaner",
}
PRIMITIVES = dict(zip("ZBCSIJFD", "boolean byte char short int long float double".split()))


def class_name(internal):
    """"byte[][]" from "[[B"."""
    element = internal.lstrip("[")
    dimensions = len(internal) - len(element)
    return (PRIMITIVES.get(element, element[1:-1]) if dimensions else element) + "[]" * dimensions


def comparable(rows, jdk):
    """Objects and bytes by class, without what a collector fills its gaps with."""
    fillers = r"jdk\.internal\.vm\.Filler.*" if jdk >= 19 else r"int\[\]|java\.lang\.Object"
    counts = Counter()
    for name, objects, size in rows:
        if not re.fullmatch(fillers, name):
            name = re.sub(r"(?<=\$\$Lambda).*|[/+]0x\w+", "", name)
            counts.update({(name, "objects"): objects, (name, "bytes"): size})
    return counts


def differences(lab, jvm, jdk, why_options, jcmd_options):
    ours = comparable([(row["class"], row["objects"], row["bytes"])
                       for row in why(lab, jvm, "--histogram", *why_options)["rows"]], jdk)
    text = jcmd(lab, jvm, "GC.class_histogram", *jcmd_options)
    rows = re.findall(r"^ *\d+: +(\d+) +(\d+) +(\S+)", text, re.MULTILINE)
    theirs = comparable([(class_name(name), int(objects), int(size)) for objects, size, name in rows], jdk)
    assert theirs["Holders$Session", "objects"] > 1000
    return {key: (ours[key], theirs[key]) for key in ours | theirs if ours[key] != theirs[key]}


@each_collector((21, "g1"))
def test_class_counts_equal_jcmds(lab, request, jdk, collector):
    if reason := KNOWN_DIFFERENCES.get((jdk, collector)):
        request.applymarker(pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason))
    # A compiler thread would make strings and Class objects between the two counts.
    jvm = lab.jvm("Holders", jdk=jdk, collector=collector, flags=[*heap(512, 256), KEEP_SOFT, "-Xint"])
    leak(jvm, "map", "thread-local", "loaders", "soft", "weak")
    jcmd(lab, jvm, "GC.class_histogram", "-all")  # The first attach makes a thread and its objects.
    if collector not in STOPPING:
        # jcmd walks these heaps from all roots, the weak ones too, and Shenandoah clears soft references for it.
        totals = []

        def is_steady():
            jvm.ask("gc")
            totals.append(jcmd(lab, jvm, "GC.class_histogram").splitlines()[-1])
            return totals[-3:] == 3 * totals[-1:]

        wait_until(is_steady, "the cleaners to finish")
    assert differences(lab, jvm, jdk, [], ["-all"]) == {}
    assert differences(lab, jvm, jdk, ["--gc"], []) == {}


class Sizes:
    """What each field retains in a quiet JVM, as (objects, bytes) under "KIND CLASS FIELD": by `why`, and by the two
    trees of DumpSizes."""

    def __init__(self, lab, jvm):
        dump, histogram = lab.dir / "heap.hprof", lab.dir / "histogram"
        jcmd(lab, jvm, "GC.heap_dump", dump)
        self.found = why(lab, jvm, "--tree")
        histogram.write_text(jcmd(lab, jvm, "GC.class_histogram", "-all"))
        self.library, self.strong, self.class_objects = {}, {}, {}
        reader = lab.start(*lab.java("DumpSizes", dump, histogram, collector="serial", flags=[QUICK, "-Xss64m"],
                                     jars=with_classes("DumpSizes", artifacts.NETBEANS_PROFILER)))
        for line in reader.finish().stdout.splitlines():
            tree, rest = line.split(" ", 1)
            field, objects, size, class_objects = rest.rsplit(" ", 3)
            getattr(self, tree)[field] = (int(objects), int(size))
            self.class_objects[field] = int(class_objects)

    def ours(self, field):
        branches = [branch for branch in self.found["tree"]
                    if f"{branch['kind']} {branch['class']} {branch['member']}" == field]
        assert branches, field
        return tuple(sum(branch["retained"][unit] for branch in branches) for unit in ("objects", "bytes"))

    def assert_equal(self, tree, *fields):
        assert {field: self.ours(field) for field in fields} == {field: tree[field] for field in fields}

    def holders(self, count):
        return {holder["text"] for holder in self.found["holders"][:count]}


def with_classes(program, *libraries):
    jars = [str(library.fetch()) for library in libraries]
    return [programs.driver(SOURCES / f"{program}.java", jars), *jars]


@pytest.mark.full
def test_tomcat_after_redeployments(lab):
    libraries = (artifacts.TOMCAT, artifacts.TOMCAT_ANNOTATIONS)
    shutil.copytree(with_classes("Shop", *libraries)[0], lab.dir / "application" / "WEB-INF" / "classes")
    jvm = lab.jvm("Redeployments", flags=[QUICK, "-Xmx256m"], jars=with_classes("Redeployments", *libraries))
    for mistake in 2 * ["thread-local", "thread", "provider"] + 2 * ["none"]:
        jvm.ask(f"deploy {mistake}")
    sizes = Sizes(lab, jvm)

    # Each has the four classes of Shop, and the one that Tomcat defines in it to look for JDBC drivers.
    assert {group["chain"]["text"]: (group["loaders"], group["classes"])
            for group in sizes.found["loaders"] if group["leaked"]} == dict.fromkeys([
                "thread -> Thread.threadLocals -> ThreadLocalMap.table -> Entry.value -> class of Article -> "
                "loader of Article",
                "thread -> Thread.contextClassLoader",
                "static Providers.providerList -> ProviderList.configs -> ProviderConfig.provider -> "
                "class of Ciphers -> loader of Ciphers"], (2, 10))
    assert sizes.holders(3) == {"Entry.value (Shop.LAST_SEEN)", "thread poller", "static Providers.providerList"}
    for tree in (sizes.library, sizes.strong):
        sizes.assert_equal(tree, "static Shop ARTICLES", "field Shop$Article name")
    # The library lets no instance retain its class. A dump lacks the sizes and the fields of Class objects.
    for pin in ("field java.lang.Thread threadLocals", "field java.lang.Thread contextClassLoader",
                "static sun.security.jca.Providers providerList"):
        (objects, size), (dumped_objects, dumped_size) = sizes.ours(pin), sizes.strong[pin]
        assert size > 5 * MIB
        assert 0 <= objects - dumped_objects <= 2 * sizes.class_objects[pin] <= 40
        assert 0 <= size - dumped_size <= 256 * sizes.class_objects[pin]


@pytest.mark.full
def test_spring_boot(lab):
    jvm = lab.start(lab.jdk().java, QUICK, "-XX:+UseG1GC", "-Xmx256m", "-jar", spring_shop.jar(), "--server.port=0")
    spring_shop.visit(spring_shop.port_of(jvm), range(300), per_second=1000)
    sizes = Sizes(lab, jvm)

    assert sizes.holders(2) == {"Catalog.pages", "Receipts.byOrder"}
    for tree in (sizes.library, sizes.strong):
        sizes.assert_equal(tree, "field com.example.shop.Catalog pages", "field com.example.shop.Receipts byOrder",
                           "field com.example.shop.Catalog$Product description")


@pytest.mark.full
def test_h2(lab):
    jvm = lab.jvm("H2Driver", flags=[QUICK, "-Xmx256m"], jars=[artifacts.H2.fetch()])
    jvm.ask("run 8")
    sizes = Sizes(lab, jvm)

    assert sizes.holders(1) == {"RootReference.root"}
    sizes.assert_equal(sizes.library, "field org.h2.mvstore.Page$Leaf keys")
    # The library does not count the values as retained that H2 also keeps in a cache behind a soft reference.
    sizes.assert_equal(sizes.strong, "field org.h2.mvstore.RootReference root", "field org.h2.mvstore.Page$Leaf values",
                       "field org.h2.result.DefaultRow data", "field org.h2.value.ValueVarchar value")
