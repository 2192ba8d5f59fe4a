/** @import { Collection, Timeline } from "./data" */
/** @import { Sites } from "./sites.js" */
/** @import { Column } from "./table.js" */
import { heapLines, held, perSecond, rateLines, timeChart } from "./charts.js";
import { div, el, fill, hint, section } from "./dom.js";
import { classesChart, partsChart, residentHeapLines, threadsChart } from "./outside.js";
import { RANGE_KEYS, chooseRange, chosenRange, rangeControls } from "./range.js";
import { follow } from "./state.js";
import { Table } from "./table.js";
import { bytes, duration, plural, sum } from "./units.js";

export const MARKS = "Ticks along the top are collections, and red lines are full ones. " +
    "The heap's dots are the JVM's own figures; nothing was measured between them.";

/** @param {Timeline} timeline @returns {Column<Collection>[]} */
const collectionColumns = ({ knowsDeaths, knowsMoves }) => [
    { heading: "Collection", className: "name", key: (row) => row[2],
        cell: ([, , kind, cause]) => (cause ? `${kind}: ${cause}` : kind) },
    { heading: "At", key: (row) => row[0], cell: (row) => `${(row[0] / 1e9).toFixed(2)} s` },
    { heading: "Pause", key: (row) => row[1], cell: (row) => (row[2] === "cycle" ? "none" : duration(row[1])) },
    { heading: "Freed", key: (row) => row[4], cell: (row) => (knowsDeaths ? bytes(row[4]) : "unknown") },
    { heading: "Promoted", key: (row) => row[5], cell: (row) => (knowsMoves ? bytes(row[5]) : "unknown") },
    { heading: "Heap after", key: (row) => row[6], cell: (row) => (row[6] ? bytes(row[6]) : "unknown") },
];

/** What was allocated and collected in the chosen range. @param {Sites} sites */
function rangeSummary({ report: { timeline, jvm } }) {
    const { fromNs, slotNs, allocated } = timeline;
    const element = div("range");
    /** @type {Table<Collection>} */
    const table = new Table("gc-sort");
    const details = el("details", {}, el("summary", {}, "Collections"), table.element);
    follow(RANGE_KEYS, () => {
        const { from, to } = chosenRange(timeline).range ?? { from: 0, to: allocated.length };
        const collections = timeline.collections
            .filter(([startNs]) => startNs >= fromNs + from * slotNs && startNs < fromNs + to * slotNs);
        const pauses = collections.filter(([, , kind]) => kind !== "cycle").map(([, pauseNs]) => pauseNs);
        table.show(collectionColumns(timeline), collections);
        fill(element, el("p", {}, el("b", {}, bytes(sum(allocated.slice(from, to)))), " allocated",
            jvm.isOffHeap ? "." : `; ${plural(pauses.length, "GC pause")}, ${duration(sum(pauses))} in all.`),
        collections.length !== 0 && details);
    });
    return element;
}

/** The heap and allocation over time, where the reader selects a range; then what lies outside the heap, if that was
 * measured. @param {Sites} sites */
export function timelineSections(sites) {
    const { report } = sites;
    const { timeline, jvm: { isOffHeap } } = report;
    const options = { onRange: chooseRange };
    const figures = div("pair");
    const outside = [partsChart, threadsChart, classesChart].flatMap((chartsOf) => chartsOf(report, options));
    /** @type {ReturnType<typeof timeChart>[]} */
    let charts = [];

    follow(["only"], () => {
        const [pick, rates] = [sites.picked, rateLines(timeline)];
        const line = { label: `Picked ${pick?.by}`, colour: "bad" };
        if (pick) rates.push({ ...line, values: perSecond(timeline, sites.allocatedSeries(pick)) });
        const heap = !isOffHeap ? [...heapLines(timeline), ...residentHeapLines(report)]
            : [{ label: "Sampled, and not yet freed", colour: "accent", isFilled: true, values: held(timeline) }];
        charts = [timeChart(isOffHeap ? "Held off the heap" : "Heap", timeline, heap, options),
            timeChart("Allocation rate", timeline, rates, { ...options, unit: "/s" })];
        if (pick && timeline.knowsDeaths) {
            charts.push(timeChart(`Held by the picked ${pick.by}`, timeline,
                [{ ...line, label: "Estimate", isFilled: true, values: sites.heldSeries(pick) }], options));
        }
        fill(figures, ...charts.map((chart) => chart.element));
    });
    follow(["only", ...RANGE_KEYS], () => {
        for (const chart of [...charts, ...outside]) chart.showRange(chosenRange(timeline).range?.endsS);
    });
    return [
        section("timeline", "Over time",
            hint("Drag across a chart, or type a range, to redraw the flame graph and the table for it. ",
                !isOffHeap && MARKS), figures, rangeControls(timeline), rangeSummary(sites)),
        outside.length !== 0 &&
            section("outside", "Outside the heap", div("pair", ...outside.map((chart) => chart.element))),
    ];
}
