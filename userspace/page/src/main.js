/** @import { Comparison, Report, Why } from "./data" */
import { repaintCharts } from "./charts.js";
import { comparisonSections } from "./comparison.js";
import { choice } from "./controls.js";
import { div, el, fill, hint } from "./dom.js";
import { findingSection } from "./finding.js";
import { lifetimesSection } from "./lifetimes.js";
import { searchSections } from "./search.js";
import { Sites } from "./sites.js";
import { stacksSection } from "./stacks.js";
import { follow, forgetFollowers } from "./state.js";
import { timelineSections } from "./timeline.js";
import { duration } from "./units.js";

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {Report} report */
function subjectOf({ jvm, timeline: { fromNs, toNs } }) {
    const start = new Date(jvm.startUnixMs + fromNs / 1e6).toISOString().replace(/T(.*)\..*/, " $1 UTC");
    return [jvm.main, `pid ${jvm.pid}`, `Java ${jvm.version}`, jvm.collector,
        `${duration(toNs - fromNs)} from ${start}`].join(" · ");
}

/** @param {string} text */
function setSubject(text) {
    find("#subject").textContent = text;
    document.title = `heapsnoop: ${text}`;
}

/** Follows the system until the reader chooses. */
function startTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)");
    const classes = document.documentElement.classList;
    /** @param {boolean} isDark */
    const apply = (isDark) => {
        classes.toggle("dark", isDark);
        repaintCharts();
    };
    system.onchange = () => apply(system.matches);
    find("#theme").onclick = () => apply(!classes.contains("dark"));
    apply(system.matches);
}

/** Says that the page is only a part of the recording, if it is. @param {Report} report */
function selectionBanner({ selection: { filters, hasFrom, hasTo }, timeline: { fromNs, toNs } }) {
    const hasRange = hasFrom || hasTo;
    return (filters.length !== 0 || hasRange) && div("filtered", el("b", {}, "This page is filtered. "),
        "It counts only the samples", hasRange && ` from ${duration(fromNs)} to ${duration(toNs)} of the recording`,
        filters.length !== 0 && " that pass ", el("code", {}, filters.join(" ")),
        ". The heap's size and the pauses are those of the whole JVM.");
}

/** @param {Report} report */
function flagsDetails({ jvm: { flags } }) {
    /** @param {string} title @param {boolean} isErgonomic */
    const list = (title, isErgonomic) => hint(`${title}: `, el("code", {},
        flags.filter((flag) => flag.isErgonomic === isErgonomic).map(({ text }) => text).join(" ") || "none"));
    return flags.length !== 0 && el("details", { id: "flags" }, el("summary", {}, "Heap and GC flags"),
        list("Given", false), list("Chosen by the JVM", true));
}

/** Shows the memory that the reader has chosen, and starts over when that changes. @param {Report} first */
function showReport(first) {
    forgetFollowers();
    /** @param {Report} report */
    const nameOf = (report) => (report.jvm.isOffHeap ? "off-heap" : "heap");
    const memories = choice("memory", [["heap", "Java heap"], ["off-heap", "Off the heap"]],
        { first: nameOf(first), resets: ["only", "zoom"] });
    const shown = memories.value();
    follow(["memory"], () => memories.value() !== shown && showReport(first));
    const report = (shown !== nameOf(first) && first.otherMemory) || first;
    const sites = new Sites(report);
    const [timeline, outside] = timelineSections(sites);
    fill(find("main"), selectionBanner(report), first.otherMemory && div("controls memories", memories.element),
        findingSection(sites), ...(report.search ? searchSections(report.search, sites) : []), timeline,
        stacksSection(sites), outside, lifetimesSection(sites), flagsDetails(report));
}

startTheme();
/** @type {Report | Comparison | Why} */
const data = JSON.parse(find("#data").textContent);
if ("jvm" in data) {
    setSubject(subjectOf(data));
    showReport(data);
} else if ("pid" in data) {
    setSubject(`what retains the heap of pid ${data.pid}`);
    fill(find("main"), ...searchSections(data.search));
} else {
    setSubject(data.table[0].slice(1).join(" · "));
    fill(find("main"), ...comparisonSections(data));
}
// A link that chooses more than a memory is about a graph, which may lie far down. After a reload the browser knows
// where the reader was.
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
if (!/^#?(memory=[^&]*)?$/.test(location.hash) && arrival?.type === "navigate") {
    document.querySelector(/[#&]tree-/.test(location.hash) ? "#dominators" : "#stacks")?.scrollIntoView();
}
