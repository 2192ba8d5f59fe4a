/** @import { Report } from "./data" */
/** @import { Line } from "./charts.js" */
import { timeChart } from "./charts.js";
import { count } from "./units.js";

/** @type {Record<string, string>} */
const PART_COLOURS = { malloc: "bad", other: "warn", metaspace: "good", stacks: "accent", code: "violet",
    collector: "teal", mapped_buffers: "text", files: "muted", unknown: "line" };

/** A line, unless nothing was measured. @param {string} label @param {string} colour @param {number[]} values
 * @param {Line["readings"]} readings @returns {Line[]} */
const measured = (label, colour, values, readings = "joined") =>
    (values.some(Boolean) ? [{ label, colour, readings, values: values.map((value) => value || null) }] : []);

/** @param {Report} report */
export const residentHeapLines = ({ outside }) => measured("Resident", "violet", outside.parts[0].values, "dots");

/** @param {Report} report @param {string} title @param {Line[]} lines
 * @param {Parameters<typeof timeChart>[3]} options */
const chartsOf = (report, title, lines, options) =>
    (lines.length === 0 ? [] : [timeChart(title, report.timeline, lines, options)]);

/** Each of these gives no chart for a recording without its figures.
 * @param {Report} report @param {Parameters<typeof timeChart>[3]} options */
export const partsChart = (report, options = {}) => chartsOf(report, "Resident memory outside the heap",
    report.outside.parts.slice(1).flatMap(({ word, label, values }) => measured(label, PART_COLOURS[word], values)),
    options);

/** @param {Report} report @param {Parameters<typeof timeChart>[3]} options */
export const threadsChart = (report, options = {}) => chartsOf(report, "Threads and class loaders",
    [...measured("Threads", "accent", report.outside.threads), ...measured("Loaders", "good", report.outside.loaders)],
    { ...options, format: count });

/** @param {Report} report @param {Parameters<typeof timeChart>[3]} options */
export const classesChart = (report, options = {}) =>
    chartsOf(report, "Classes", measured("Classes", "good", report.outside.classes), { ...options, format: count });
