/** @import { Timeline } from "./data" */
import uPlot from "uplot";
import { div, el, onWidth } from "./dom.js";
import { bytes, duration, largest } from "./units.js";

/**
 * @typedef {object} Line
 * @property {string} label
 * @property {string} colour
 * @property {(number | null)[]} values
 * @property {number[]} [timesNs] of the values, unless there is one for each slot
 * @property {boolean} [isFilled]
 * @property {"dots" | "joined"} [readings] how to draw values that each hold for only a moment
 */

const MOST_DOTS = 200;
/** The legend shows a value only this near to its time. */
const HOVER_PX = 16;

const BYTE_STEPS = Array.from({ length: 62 }, (_, power) => 2 ** power);
const COUNT_STEPS = Array.from({ length: 30 }, (_, step) => [1, 2, 5][step % 3] * 10 ** Math.floor(step / 3));

/** @type {Set<uPlot>} */
const charts = new Set();

/** A canvas does not follow the style sheet by itself. */
export function repaintCharts() {
    for (const chart of charts) chart.redraw(false, true);
}

/** @param {string} name of a variable in page.css @param {string} alpha as two hex digits */
const colour = (name, alpha = "") => () => {
    const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    return (hex.length === 4 ? hex.replace(/\w/g, "$&$&") : hex) + alpha;
};

/** @param {uPlot.Axis} axis @returns {uPlot.Axis} */
const styled = (axis) => ({ stroke: colour("muted"), grid: { stroke: colour("line"), width: 1 }, ticks: { show: false },
    font: "12px system-ui, sans-serif", ...axis });

/** @param {string} unit */
const amountAxis = (unit, format = bytes) => styled({ size: 84, incrs: format === bytes ? BYTE_STEPS : COUNT_STEPS,
    values: (_, ticks) => ticks.map((tick) => format(tick) + unit) });

/** @param {string} title @param {Omit<uPlot.Options, "width">} options @param {uPlot.AlignedData} data */
function figure(title, options, data) {
    const holder = div("chart");
    const chart = new uPlot({ width: 300, ...options }, data, holder);
    for (const old of charts) {
        if (old.root.isConnected || !old.root.dataset.wasShown) continue;
        old.destroy();
        charts.delete(old);
    }
    charts.add(chart);
    onWidth(holder, (width) => {
        chart.root.dataset.wasShown = "yes";
        chart.setSize({ width, height: options.height });
    });
    return { chart, element: el("figure", {}, el("figcaption", {}, title), holder) };
}

/** The end of each slot, in seconds. @param {Timeline} timeline */
const slotEnds = ({ fromNs, toNs, slotNs, allocated }) =>
    allocated.map((_, slot) => Math.min(fromNs + (slot + 1) * slotNs, toNs) / 1e9);

/** @param {number[]} changes @param {number} total before the first */
export const runningSum = (changes, total) => changes.map((change) => Math.max(0, (total += change)));

/** What was allocated and not yet freed. @param {{carried: number, net: number[]}} series */
export const held = ({ carried, net }) => runningSum(net, carried);

/** A sliver of a last slot has no rate. @param {Timeline} timeline @param {number[]} amounts */
export const perSecond = ({ fromNs, toNs, slotNs }, amounts) => amounts.map((amount, slot) => {
    const lengthNs = Math.min(slotNs, toNs - fromNs - slot * slotNs);
    return lengthNs < slotNs / 2 ? null : (amount * 1e9) / lengthNs;
});

/** @param {uPlot} chart @param {Timeline} timeline */
function markCollections(chart, timeline) {
    const { ctx, bbox } = chart;
    const [minor, major] = [colour("muted")(), colour("bad")()];
    for (const [startNs, , kind] of timeline.collections) {
        const isFull = kind === "full";
        const height = isFull ? bbox.height : 7 * uPlot.pxRatio;
        ctx.fillStyle = isFull ? major : minor;
        const x = Math.round(chart.valToPos(startNs / 1e9, "x", true));
        ctx.fillRect(x, bbox.top, uPlot.pxRatio, height);
    }
}

/** @param {Line} line @param {(amount: number) => string} format @returns {uPlot.Series} */
const seriesOf = ({ label, colour: name, values, isFilled, readings }, format) => ({
    label,
    stroke: colour(name),
    fill: isFilled ? colour(name, "30") : undefined,
    width: 1.5,
    spanGaps: true,
    ...(readings === "dots" && { paths: () => null }),
    points: { show: Boolean(readings) && values.length <= MOST_DOTS, size: 4, fill: colour(name) },
    value: (_, amount) => (typeof amount === "number" ? format(amount) : ""),
});

/**
 * Lines over a timeline, with its collections marked.
 * @param {string} title @param {Timeline} timeline @param {Line[]} lines
 * @param {{unit?: string, most?: number, toNs?: number, format?: (amount: number) => string,
 *     onRange?: (fromS: number, toS: number) => void}} options
 */
export function timeChart(title, timeline, lines, options = {}) {
    const { unit = "", most, toNs = timeline.toNs, format = bytes, onRange } = options;
    /** @type {[number, number] | undefined} */
    let chosen;
    /** @param {uPlot} plot */
    const shade = (plot) => {
        const [left, right] = (chosen ?? [0, 0]).map((seconds) => plot.valToPos(seconds, "x"));
        plot.setSelect({ left, width: right - left, top: 0, height: plot.bbox.height / uPlot.pxRatio }, false);
    };
    /** @param {uPlot} plot */
    const select = (plot) => {
        const { left, width } = plot.select;
        if (width > 0) onRange?.(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    };
    const top = most ?? largest(lines.flatMap((line) => line.values.map(Number)));
    const { chart, element } = figure(title, {
        height: 150,
        scales: { x: { time: false, range: [timeline.fromNs / 1e9, toNs / 1e9] }, y: { range: [0, 1.1 * top || 1] } },
        axes: [styled({ size: 28, space: 70, values: (_, ticks) => ticks.map((tick) => `${tick} s`) }),
            amountAxis(unit, format)],
        cursor: { y: false, hover: { prox: HOVER_PX }, drag: { x: Boolean(onRange), y: false, setScale: false } },
        series: [
            { label: "At", value: (_, seconds) => (seconds === null ? "" : duration(seconds * 1e9)) },
            ...lines.map((line) => seriesOf(line, (amount) => format(amount) + unit)),
        ],
        hooks: { draw: [(plot) => markCollections(plot, timeline), shade], setSelect: [select] },
    }, uPlot.join([[slotEnds(timeline)], ...lines.map(({ timesNs, values }) =>
        /** @type {uPlot.AlignedData} */ ([timesNs?.map((ns) => ns / 1e9) ?? slotEnds(timeline), values]))]));
    /** @param {[number, number] | undefined} rangeS */
    const showRange = (rangeS) => {
        chosen = rangeS;
        shade(chart);
    };
    return { element, showRange };
}

/** Only what the JVM has told. A line through its readings would hide the collections between them.
 * @param {Timeline} timeline */
export function heapLines({ collections, readings }) {
    const measured = collections.filter((collection) => collection[6] !== 0);
    const timesNs = readings.map(([timeNs]) => timeNs);
    /** @type {Line[]} */
    const lines = [
        { label: "After a collection", colour: "accent", readings: "joined", values: measured.map((row) => row[6]),
            timesNs: measured.map(([startNs, pauseNs]) => startNs + pauseNs) },
        { label: "In use", colour: "good", readings: "dots", timesNs, values: readings.map(([, used]) => used) },
        { label: "Committed", colour: "muted", readings: "dots", timesNs,
            values: readings.map(([, , committed]) => committed || null) },
    ];
    return lines.filter(({ values }) => values.some(Boolean));
}

/** @param {Timeline} timeline @returns {Line[]} */
export const rateLines = (timeline) => [
    { label: "Allocated", colour: "accent", isFilled: true, values: perSecond(timeline, timeline.allocated) },
    ...(timeline.knowsMoves ? [{ label: "Promoted", colour: "warn", values: perSecond(timeline, timeline.promoted) }]
        : []),
];

/** Bytes in buckets, without the empty ones at either end.
 * @param {string} title @param {string[]} allLabels @param {number[]} allAmounts */
export function histogram(title, allLabels, allAmounts) {
    const used = allAmounts.flatMap((amount, bucket) => (amount > 0 ? [bucket] : []));
    const [from, to] = [Math.max(0, used[0] - 1), used[used.length - 1] + 2];
    const [labels, amounts] = [allLabels.slice(from, to), allAmounts.slice(from, to)];
    return figure(title, {
        height: 190,
        scales: { x: { time: false, range: [-0.5, labels.length - 0.5] }, y: { range: [0, 1.1 * largest(amounts)] } },
        axes: [
            styled({ size: 28, space: 72, incrs: [1, 2, 3, 4, 6, 12], grid: { show: false },
                values: (_, ticks) => ticks.map((tick) => labels[tick]) }),
            amountAxis(""),
        ],
        cursor: { x: false, y: false, drag: { x: false, y: false } },
        series: [
            { label: "Lived", value: (_, bucket) => labels[bucket] ?? "" },
            { label: "Freed", fill: colour("accent"), width: 0, points: { show: false },
                paths: uPlot.paths.bars?.({ size: [0.8, 64] }),
                value: (_, amount) => (amount === null ? "" : bytes(amount)) },
        ],
    }, [labels.map((_, bucket) => bucket), amounts]).element;
}
