/** @import { Timeline } from "./data" */
/** @import { Sites } from "./sites.js" */
import { heapLines, held, perSecond, rateLines, timeChart } from "./charts.js";
import { button, div, el, fill, hint, section } from "./dom.js";
import { classesChart, partsChart, residentHeapLines, threadsChart } from "./outside.js";
import { table } from "./table.js";
import { bytes, duration, plural, signedBytes, sum } from "./units.js";

export const MARKS = "Ticks along the top are collections, and red lines are full ones.";

/** @param {Timeline} timeline @param {Timeline["collections"]} collections */
const collectionTable = ({ knowsDeaths, knowsMoves }, collections) => table([
    { heading: "Collection", className: "name", key: (row) => row[2],
        cell: ([, , kind, cause]) => (cause ? `${kind}: ${cause}` : kind) },
    { heading: "At", key: (row) => row[0], cell: (row) => `${(row[0] / 1e9).toFixed(2)} s` },
    { heading: "Pause", key: (row) => row[1], cell: (row) => (row[2] === "cycle" ? "" : duration(row[1])) },
    { heading: "Freed", key: (row) => row[4], cell: (row) => (knowsDeaths ? bytes(row[4]) : "?") },
    { heading: "Promoted", className: "extra", key: (row) => row[5],
        cell: (row) => (knowsMoves ? bytes(row[5]) : "?") },
], collections);

/** What happened from the slot `from` up to the slot `to`. @param {Sites} sites @param {number} from
 * @param {number} to */
function rangeTable(sites, from, to) {
    const { details, timeline } = sites.report;
    const rows = details
        .map(({ site, allocated, freed, net }) => ({ site, allocated: sum(allocated.slice(from, to)),
            freed: sum(freed.slice(from, to)), net: sum(net.slice(from, to)) }))
        .filter((row) => row.allocated + row.freed > 0)
        .sort((left, right) => right.allocated - left.allocated);
    return div("range-sites", table([
        { heading: "Site and class", className: "name", key: (row) => sites.frame(row.site),
            cell: (row) => sites.link(row.site) },
        { heading: "Allocated", key: (row) => row.allocated, cell: (row) => bytes(row.allocated) },
        { heading: "Freed", className: "extra", key: (row) => row.freed,
            cell: (row) => (timeline.knowsDeaths ? bytes(row.freed) : "?") },
        { heading: "Net", key: (row) => row.net,
            cell: (row) => (timeline.knowsDeaths ? signedBytes(row.net) : "?") },
    ], rows), details.length < sites.report.sites.length &&
        hint(`Of the ${plural(details.length, "site")} that are largest in the whole recording.`));
}

/** The heap and allocation over time, and what happened in a chosen range. @param {Sites} sites */
export function timelineSection(sites) {
    const { timeline, jvm: { isOffHeap } } = sites.report;
    const { fromNs, toNs, slotNs, allocated } = timeline;
    /** @type {ReturnType<typeof timeChart>[]} */
    let charts = [];
    /** @type {[number, number] | undefined} */
    let chosen;
    const [figures, details] = [div("figures"), div("range")];
    const [fromInput, toInput] = [0, 1].map(() => el("input", { type: "number", min: "0", step: "any",
        onchange: () => choose(Number(fromInput.value), Number(toInput.value)) }));
    const clear = button("Whole recording", () => choose(0, Infinity));

    /** Widens the range to whole slots. @param {number} fromS @param {number} toS */
    function choose(fromS, toS) {
        // The inputs are rounded to a millisecond, and must not move a range that they only repeat.
        const slotAt = (/** @type {number} */ seconds) => (Math.round(seconds * 1e3) * 1e6 - fromNs) / slotNs;
        const from = Math.min(Math.max(0, Math.floor(slotAt(fromS))), allocated.length - 1);
        const to = Math.min(Math.max(from + 1, Math.ceil(slotAt(toS))), allocated.length);
        const [beginNs, endNs] = [from, to].map((slot) => fromNs + slot * slotNs);
        const [beginS, endS] = [beginNs, Math.min(endNs, toNs)].map((ns) => Math.ceil(ns / 1e6) / 1e3);
        chosen = to - from === allocated.length ? undefined : [beginS, endS];
        [fromInput.value, toInput.value, clear.disabled] = [String(beginS), String(endS), !chosen];
        charts.forEach((chart) => chart.showRange(chosen));

        const collections = timeline.collections.filter(([startNs]) => startNs >= beginNs && startNs < endNs);
        const pauses = collections.filter(([, , kind]) => kind !== "cycle").map(([, pauseNs]) => pauseNs);
        fill(details,
            el("p", {}, el("b", {}, bytes(sum(allocated.slice(from, to)))), " allocated",
                isOffHeap ? "." : `; ${plural(pauses.length, "pause")}, ${duration(sum(pauses))} in all.`),
            chosen && rangeTable(sites, from, to),
            chosen && hint("For flame graphs of this range, run ",
                el("code", {}, `heapsnoop report FILE --from ${beginS}s --to ${endS}s -o range.html`)),
            collections.length !== 0 &&
                el("details", {}, el("summary", {}, "Collections"), collectionTable(timeline, collections)));
    }

    sites.follow(() => {
        const [heap, rates, detail] = [heapLines(timeline), rateLines(timeline), sites.details.get(sites.picked ?? -1)];
        if (detail) {
            const line = { label: "Picked site", colour: "bad" };
            if (timeline.knowsDeaths) heap.push({ ...line, values: held(detail) });
            rates.push({ ...line, values: perSecond(timeline, detail.allocated) });
        }
        const [report, options] = [sites.report, { onRange: choose }];
        const large = [isOffHeap ? timeChart("Held off the heap", timeline, heap, options)
            : timeChart("Heap", timeline, [...heap, ...residentHeapLines(report)], options),
            timeChart("Allocation rate", timeline, rates, { ...options, unit: "/s" }), ...partsChart(report, options)];
        const small = [...threadsChart(report, options), ...classesChart(report, options)];
        charts = [...large, ...small];
        charts.forEach((chart) => chart.showRange(chosen));
        fill(figures, ...large.map((chart) => chart.element), div("pair", ...small.map((chart) => chart.element)));
    });
    choose(0, Infinity);
    const marks = isOffHeap ? "" : MARKS;
    return section("timeline", "Over time", hint(`Drag across a chart to select a range. ${marks}`), figures,
        div("controls", el("label", {}, "From", fromInput, "s"), el("label", {}, "to", toInput, "s"), clear), details);
}
