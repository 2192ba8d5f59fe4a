/** @import { Comparison, Report, Why } from "./data" */
import { repaintCharts } from "./charts.js";
import { comparisonSections } from "./comparison.js";
import { choice, div, fill } from "./dom.js";
import { findingSection } from "./finding.js";
import { lifetimesSection } from "./lifetimes.js";
import { searchSections } from "./search.js";
import { Sites } from "./sites.js";
import { stacksSection } from "./stacks.js";
import { timelineSection } from "./timeline.js";
import { duration } from "./units.js";

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {Report} report */
function subjectOf({ jvm, timeline: { fromNs, toNs } }) {
    const start = new Date(jvm.startUnixMs + fromNs / 1e6).toISOString().replace(/T(.*)\..*/, " $1 UTC");
    return [jvm.main, `pid ${jvm.pid}`, `Java ${jvm.version}`, jvm.collector,
        `${duration(toNs - fromNs)} from ${start}`,
        ...(jvm.isFiltered ? ["narrowed by --include or --exclude"] : [])].join(" · ");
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

/** @param {Report} report @param {Report} [other] */
function showReport(report, other) {
    const sites = new Sites(report);
    const shown = report.jvm.isOffHeap ? "off-heap" : "heap";
    const memories = other && div("controls memories", choice([["heap", "Java heap"], ["off-heap", "Off the heap"]],
        shown, (memory) => memory !== shown && showReport(other, report)));
    fill(find("main"), memories, findingSection(sites), ...(report.search ? searchSections(report.search, sites) : []),
        stacksSection(sites), timelineSection(sites), lifetimesSection(sites));
}

startTheme();
/** @type {Report | Comparison | Why} */
const data = JSON.parse(find("#data").textContent);
if ("jvm" in data) {
    setSubject(subjectOf(data));
    showReport(data, data.otherMemory);
} else if ("pid" in data) {
    setSubject(`what retains the heap of pid ${data.pid}`);
    fill(find("main"), ...searchSections(data.search));
} else {
    setSubject(data.table[0].slice(1).join(" · "));
    fill(find("main"), ...comparisonSections(data));
}
