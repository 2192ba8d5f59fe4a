/** @import { Leak, OutsideFinding, View } from "./data" */
/** @import { Sites } from "./sites.js" */
import { held, runningSum, timeChart } from "./charts.js";
import { div, el, hint, notes } from "./dom.js";
import { partsChart, threadsChart } from "./outside.js";
import { heldBy } from "./search.js";
import { errorBar, table } from "./table.js";
import { bytes, duration, largest, percent, plural, range } from "./units.js";

const SHOWN_FRAMES = 4;

/** The callers of a site on its heaviest stack in the view; only the user's own, if it has any.
 * @param {Sites} sites @param {number} site @param {View} view */
function callers(sites, site, { weights }) {
    const { leaves, stacks, frames, ownFrames } = sites.report.tree;
    let at = 0;
    while (at < weights.length && !sites.hasLeaf(site, weights[at])) at += 4;
    const path = [];
    for (let stack = leaves[3 * weights[at]]; stack; stack = stacks[2 * stack]) path.push(stacks[2 * stack + 1]);
    const outer = path.slice(path.indexOf(sites.report.sites[site][0]) + 1);
    const own = outer.filter((frame) => ownFrames.includes(frame));
    const shown = (own.length === 0 ? outer : own).slice(0, SHOWN_FRAMES);
    const lines = shown.map((frame) => `from ${frames[frame].join("")}`);
    if (outer.length > lines.length) lines.push(`and ${plural(outer.length - lines.length, "more caller")}`);
    return el("pre", { className: "callers" }, lines.join("\n"));
}

/** @typedef {{tone: string, verdict: string, headline: string, texts: string[], view: View, site?: number}} Finding */

/** @param {Sites} sites @param {Leak} leak @returns {Finding} */
function growing(sites, leak) {
    const { heapMax, heapUsed } = sites.report.jvm;
    const { fromNs, toNs } = sites.report.timeline;
    const since = leak.sinceNs - fromNs < (toNs - fromNs) / 20 ? "throughout" : `since ${duration(leak.sinceNs)} into`;
    const texts = !leak.isGrowing ? [] : [`It holds ${bytes(leak.bytes)}, and has grown ${since} the recording. ` +
        `The 95% interval of the rate is ${range(leak.rate, (rate) => `${bytes(rate)}/s`)}.`];
    if (leak.doubt) {
        texts.push(`Not proved: ${leak.doubt}.`);
    } else if (heapUsed !== 0 && heapMax > heapUsed && leak.rate[0] > 0) {
        texts.push(`At that rate it alone fills the heap's free ${bytes(heapMax - heapUsed)} in ` +
            `${duration((1e9 * (heapMax - heapUsed)) / leak.rate[0])}.`);
    }
    const subject = leak.group.replace(/^(a|the) /, (word) => word[0].toUpperCase() + word.slice(1)) ||
        sites.type(leak.site);
    const claim = !leak.isGrowing ? `holds ${bytes(leak.bytes)}`
        : `${leak.doubt ? "may be" : "is"} growing by ${bytes(leak.rate[0])}/s`;
    return { tone: leak.doubt ? "warn" : "bad", verdict: leak.doubt ? "Suspected leak" : "Leak", texts,
        headline: `${subject} ${claim}`, view: sites.view("leaks"), site: leak.site };
}

/** @param {Sites} sites @returns {Finding} */
function notGrowing(sites) {
    const { missing, notes: leakNotes } = sites.view("leaks");
    const doubts = missing ? [] : leakNotes.filter((note) => !sites.view("live").notes.includes(note));
    const isLive = sites.view("live").rows.length !== 0;
    const view = sites.view(isLive ? "live" : "alloc");
    const { leastLeak, hasNoLeak } = sites.report;
    const limit = `Growth of under about ${bytes(leastLeak)} would not show.`;
    const finding = { tone: hasNoLeak ? "good" : "warn", view, texts: [missing || limit, ...doubts],
        verdict: hasNoLeak ? "No leak found" : missing ? "Growth unknown" : "Undecided" };
    if (view.rows.length === 0) return { ...finding, headline: "No allocation was sampled" };
    const [site, [amount]] = view.rows[0];
    return { ...finding, site, headline: `The largest site ${isLive ? "holds" : "allocated"} ${bytes(amount)}, ` +
        `${percent(amount, view.total[0])} of ${isLive ? "what is live" : "the total"}` };
}

/** @param {Sites} sites */
function leakTable(sites) {
    const { leaks } = sites.report;
    const most = largest(leaks.map((leak) => leak.rate[2]));
    return table([
        { heading: "Growing", className: "name", key: (leak) => sites.frame(leak.site),
            cell: (leak) => leak.group || sites.link(leak.site) },
        { heading: "Verdict", key: (leak) => leak.doubt,
            cell: (leak) => el("span", { title: leak.doubt }, leak.doubt ? "suspect" : "leak") },
        { heading: "Rate", key: (leak) => leak.rate[0], cell: (leak) => `${bytes(leak.rate[0])}/s` },
        { heading: "95% interval", className: "extra", key: (leak) => leak.rate[1],
            cell: (leak) => errorBar(leak.rate, 0, most, range(leak.rate, bytes)) },
        { heading: "Holds", className: "extra", key: (leak) => leak.bytes, cell: (leak) => bytes(leak.bytes) },
    ], leaks);
}

/** @param {Sites} sites @param {OutsideFinding} finding */
function outsideSection(sites, { kind, isLeak, title, text }) {
    const { leaks, jvm } = sites.report;
    const isCount = kind === "threads" || kind === "class_loaders";
    const verdict = isLeak ? "Leak" : isCount ? "Suspected leak" : "Growth outside the heap";
    const pieces = text.slice(title.length + 2).split("`");
    const words = div("words", div("verdict", verdict), el("h1", {}, title),
        el("p", {}, ...pieces.map((piece, index) => (index % 2 === 0 ? piece : el("code", {}, piece)))));
    const [chart] = (isCount ? threadsChart : partsChart)(sites.report);
    return el("section", { id: "finding", className: isLeak ? "bad" : "warn" }, div("pair", words, chart?.element),
        leaks.length > 0 && leakTable(sites),
        notes([jvm.ending, ...sites.view("live").notes].filter((note) => note && note !== text)));
}

/** What is growing, how fast and at which line; or else what is largest. @param {Sites} sites */
export function findingSection(sites) {
    const { leaks, heapChange, timeline, jvm, outside } = sites.report;
    const main = outside.findings.find((finding) => finding.isMain || leaks.length === 0);
    if (main) return outsideSection(sites, main);
    const { tone, verdict, headline, texts, view, site } = leaks[0] ? growing(sites, leaks[0]) : notGrowing(sites);
    const words = div("words", div("verdict", verdict), el("h1", {}, headline),
        site !== undefined && div("site", sites.link(site)), site !== undefined && callers(sites, site, view),
        site !== undefined && heldBy(sites, site),
        ...texts.map((text) => el("p", {}, text)), heapChange !== "" && el("p", {}, heapChange),
        jvm.predating > jvm.heapUsed / 4 &&
            hint(`Up to about ${bytes(jvm.predating)} of the heap predates the recording, and belongs to no site.`));
    const detail = sites.details.get(site ?? -1);
    const chart = detail && timeChart(timeline.knowsDeaths ? "Held by this site" : "Allocated by this site",
        timeline, [{ label: "Bytes", colour: tone, isFilled: true,
            values: timeline.knowsDeaths ? held(detail) : runningSum(detail.allocated, 0) }]).element;
    const cautions = new Set([jvm.ending, ...sites.view("live").notes].filter((text) => text && !texts.includes(text)));
    return el("section", { id: "finding", className: tone }, div("pair", words, chart),
        leaks.length > 1 && leakTable(sites), notes([...cautions]));
}
