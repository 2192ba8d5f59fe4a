/** @import { Leak, OutsideFinding, View } from "./data" */
/** @import { Load } from "./call_tree.js" */
/** @import { Sites } from "./sites.js" */
import { runningSum, timeChart } from "./charts.js";
import { div, el, hint, notes, sentence } from "./dom.js";
import { partsChart, threadsChart } from "./outside.js";
import { rowsOf } from "./rows.js";
import { heldBy } from "./search.js";
import { Table, intervalColumn } from "./table.js";
import { bytes, duration, percent, plural, range } from "./units.js";

const SHOWN_FRAMES = 4;
const OTHER_CLASSES = " (with its line's other classes)";

/** @param {number} rate */
const perSecond = (rate) => `${bytes(rate)}/s`;

/** The callers of a site on its heaviest stack; only the user's own, if it has any.
 * @param {Sites} sites @param {Load} load of the site */
function callers({ tree }, load) {
    const outer = tree.path(tree.siteNode(load.heaviest())).slice(1);
    const own = outer.filter((label) => tree.labels[label].kind === "app");
    const lines = (own.length === 0 ? outer : own).slice(0, SHOWN_FRAMES).map((label) => `from ${tree.text(label)}`);
    if (outer.length > lines.length) lines.push(`and ${plural(outer.length - lines.length, "more caller")}`);
    return el("pre", { className: "callers" }, lines.join("\n"));
}

/** @typedef {{tone: string, verdict: string, headline: string, texts: string[], view: View, site?: number}} Finding */

/** Whether a leak's figures include other classes that its site's line allocates.
 * @param {Sites} sites @param {Leak} leak */
function hasOtherClasses(sites, { site, group, bytes: held }) {
    const rows = rowsOf(sites, { view: sites.view("leaks"), by: "site", isBytes: true });
    return !group && rows.some((row) => row.index === site && row.bytes[0] < held);
}

/** Only a proved leak has its rate in the headline. @param {Sites} sites @param {Leak} leak @returns {Finding} */
function growing(sites, leak) {
    const { site, group, doubt, rate, bytes: held, sinceNs, isGrowing } = leak;
    const { jvm: { heapMax, heapUsed }, timeline: { fromNs, toNs }, leaks, selection } = sites.report;
    const throughout = selection.hasFrom || selection.hasTo ? "throughout this part of" : "throughout";
    const since = sinceNs - fromNs < (toNs - fromNs) / 20 ? throughout : `since ${duration(sinceNs)} into`;
    const subject = group || sites.type(site) + (hasOtherClasses(sites, leak) ? OTHER_CLASSES : "");
    const view = sites.view("leaks");
    const interval = `95% interval: ${range(rate, perSecond)}`;
    if (doubt) {
        const growth = isGrowing ? `, and gained ${perSecond(rate[0])} (${interval}) ${since} the recording` : "";
        const isOne = leaks.length === 1;
        return { tone: "warn", verdict: "Undecided", view, site,
            headline: `No leak is proved, but there ${isOne ? "is" : "are"} ${plural(leaks.length, "suspect")}`,
            texts: [`The ${isOne ? "" : "first "}suspect, ${subject}, holds ${bytes(held)}${growth}.`,
                `Not proved: ${doubt}.`] };
    }
    const texts = [`It holds ${bytes(held)}, and has grown ${since} the recording (${interval}).`];
    if (heapUsed !== 0 && heapMax > heapUsed && rate[0] > 0) {
        texts.push(`At that rate it alone fills the heap's free ${bytes(heapMax - heapUsed)} in ` +
            `${duration((1e9 * (heapMax - heapUsed)) / rate[0])}.`);
    }
    const name = subject.replace(/^(a|the) /, (word) => word[0].toUpperCase() + word.slice(1));
    return { tone: "bad", verdict: "Leak", headline: `${name} is growing by ${perSecond(rate[0])}`, texts, view, site };
}

/** @param {Sites} sites @returns {Finding} */
function notGrowing(sites) {
    const { leastLeak, hasNoLeak, selection } = sites.report;
    const { missing, notes: leakNotes } = sites.view("leaks");
    const doubts = missing ? [] : leakNotes.filter((note) => !sites.view("live").notes.includes(note));
    const isLive = sites.view("live").weights.length !== 0;
    const view = sites.view(isLive ? "live" : "alloc");
    const [largest] = rowsOf(sites, { view, by: "site", isBytes: true });
    const isFiltered = selection.filters.length !== 0;
    if (!largest) {
        return { tone: "muted", verdict: "Nothing to judge", view, texts: [],
            headline: isFiltered ? "No sample passes the filter" : "No allocation was sampled" };
    }
    const isPart = isFiltered || selection.hasFrom || selection.hasTo;
    return {
        tone: !hasNoLeak ? "warn" : isPart ? "muted" : "good",
        verdict: hasNoLeak ? `No leak found${isPart ? " in this part" : ""}` : missing ? "Growth unknown" : "Undecided",
        headline: `The largest site ${isLive ? "holds" : "allocated"} ${bytes(largest.bytes[0])}, ` +
            `${percent(largest.bytes[0], view.total[0])} of ${isLive ? "what is live" : "the total"}`,
        texts: [missing || `Growth of under about ${bytes(leastLeak)} would not show.`, ...doubts],
        view,
        site: largest.index,
    };
}

/** A doubt that all suspects share is given once, unless the page has `stated` it already.
 * @param {Sites} sites @param {string} stated */
function leakTable(sites, stated = "") {
    const { leaks } = sites.report;
    const doubts = [...new Set(leaks.map(({ doubt }) => doubt))].filter(Boolean);
    /** @param {string} doubt */
    const remark = (doubt) => doubt !== "" && div("hint", sentence(`Not proved: ${doubt}.`));
    /** @type {Table<Leak>} */
    const table = new Table("leak-sort");
    table.show([
        { heading: "Leaks and suspects", className: "name", key: (leak) => sites.frame(leak.site),
            cell: (leak) => el("span", {}, leak.group || sites.link(leak.site),
                hasOtherClasses(sites, leak) && OTHER_CLASSES, doubts.length > 1 && remark(leak.doubt)) },
        { heading: "Verdict", key: (leak) => leak.doubt, cell: (leak) => (leak.doubt ? "suspect" : "leak") },
        { heading: "Growth", key: (leak) => leak.rate[0], cell: (leak) => perSecond(leak.rate[0]) },
        intervalColumn(leaks, (leak) => leak.rate, perSecond),
        { heading: "Holds", key: (leak) => leak.bytes, cell: (leak) => bytes(leak.bytes) },
    ], leaks);
    return el("div", {}, table.element, doubts.length === 1 && doubts[0] !== stated && remark(doubts[0]));
}

/** @param {Sites} sites @param {OutsideFinding} finding */
function outsideSection(sites, { kind, isLeak, title, text }) {
    const { leaks, jvm } = sites.report;
    const isCount = kind === "threads" || kind === "class_loaders";
    const verdict = isLeak ? "Leak" : isCount ? "Undecided" : "Growth outside the heap";
    const words = div("words", div("verdict", verdict), el("h1", {}, title), sentence(text.slice(title.length + 2)));
    const [chart] = (isCount ? threadsChart : partsChart)(sites.report);
    return el("section", { id: "finding", className: isLeak ? "bad" : "warn" }, div("pair", words, chart?.element),
        leaks.length > 0 && leakTable(sites),
        notes([jvm.ending, ...sites.view("live").notes].filter((note) => note && note !== text)));
}

/** The site's line, callers and holder, and a chart.
 * @param {Sites} sites @param {number} site @param {Finding} finding */
function aboutSite(sites, site, { view, tone }) {
    const { timeline, leaks } = sites.report;
    const pick = sites.pickOf("site", site);
    const load = sites.load(view, { pick });
    const isHeld = view.name !== "alloc";
    return {
        lines: [Boolean(leaks[0]?.group) && hint("This finding spans several sites. The largest:"),
            div("site", sites.link(site)), load.leaves.length !== 0 && callers(sites, load), sites.copyButton(load),
            heldBy(sites, site)],
        chart: timeChart(`${isHeld ? "Held" : "Allocated"} by this site`, timeline, [{ label: "Estimate", colour: tone,
            isFilled: true, values: isHeld ? sites.heldSeries(pick) : runningSum(sites.allocatedSeries(pick), 0) }]),
    };
}

/** What is growing, how fast and at which line; or else what is largest. @param {Sites} sites */
export function findingSection(sites) {
    const { leaks, heapChange, jvm, outside, selection, leafSites } = sites.report;
    const isFilteredOut = selection.filters.length !== 0 && leafSites.length === 0;
    const main = outside.findings.find((finding) => finding.isMain || leaks.length === 0);
    if (main && !isFilteredOut) return outsideSection(sites, main);
    const finding = leaks[0] ? growing(sites, leaks[0]) : notGrowing(sites);
    const { tone, verdict, headline, texts, site } = finding;
    const about = site === undefined ? undefined : aboutSite(sites, site, finding);
    const words = div("words", div("verdict", verdict), el("h1", {}, headline), ...about?.lines ?? [],
        ...texts.map(sentence), heapChange !== "" && el("p", {}, heapChange),
        jvm.predating > jvm.heapUsed / 4 &&
            hint(`Up to about ${bytes(jvm.predating)} of the heap is older than the recording, and is in no row.`));
    const cautions = new Set([jvm.ending, ...sites.view("live").notes].filter((text) => text && !texts.includes(text)));
    return el("section", { id: "finding", className: tone }, div("pair", words, about?.chart.element),
        leaks.length > 1 && leakTable(sites, leaks[0].doubt), notes([...cautions]));
}
