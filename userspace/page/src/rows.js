/** @import { By, Interval, View } from "./data" */
/** @import { Range } from "./range.js" */
/** @import { Sites } from "./sites.js" */
/** @import { Column } from "./table.js" */
import { forEachWeight } from "./sites.js";
import { intervalColumn } from "./table.js";
import { bytes, count, percent, sum } from "./units.js";

/**
 * In a range, only the estimates of its intervals are known.
 * @typedef {object} Row
 * @property {number} index
 * @property {Interval} bytes
 * @property {Interval} objects
 * @property {number} samples
 * @property {number} unchecked bytes
 * @property {number} total of a method or package, in the chosen measure
 */

/** @typedef {{view: View, by: By, isBytes: boolean, range?: Range}} Choice */

const OWN_AND_TOTAL = "Own is what its own sites allocate, as in the first row of the inverted graph. " +
    "Total adds all that it calls.";

/** @type {Record<By, [label: string, heading: string, meaning: string]>} */
export const GROUPINGS = {
    site: ["Sites", "Site and class", "A site is a line and the class that it allocates. It is the innermost line of " +
        "your code, if the stack has one."],
    method: ["Methods", "Method", OWN_AND_TOTAL],
    package: ["Packages", "Package", OWN_AND_TOTAL],
    pool: ["Thread pools", "Thread pool", "Threads whose names differ only in numbers are one pool, and so are all " +
        "virtual threads."],
};

/** Explains a table's rows and columns. @param {By} by @param {Row[]} rows @param {boolean} isOffHeap */
export function meaningOf(by, rows, isOffHeap) {
    const cause = isOffHeap ? "a cleaner can still free it, after the next full collection"
        : "it was promoted, and no collection has examined it since";
    return GROUPINGS[by][2] + (hasUnchecked(rows) ? ` A share may be garbage if ${cause}.` : "");
}

/** @param {Row[]} rows */
const hasUnchecked = (rows) => rows.some((row) => row.unchecked !== 0);

/** The largest first. @param {Sites} sites @param {Choice} choice */
export function rowsOf(sites, { view, by, isBytes, range }) {
    /** @type {Map<number, Row>} */
    const rows = new Map();
    /** @param {number} index @returns {Row} */
    const empty = (index) => ({ index, bytes: [0, 0, 0], objects: [0, 0, 0], samples: 0, unchecked: 0, total: 0 });
    /** @param {number} index */
    const rowAt = (index) => rows.get(index) ?? /** @type {Row} */ (rows.set(index, empty(index)).get(index));
    if (range) {
        forEachWeight(view, range, (leaf, bytes, objects, samples) => {
            const row = rowAt(sites.rowOf(by, leaf));
            row.bytes[0] += bytes;
            row.objects[0] += objects;
            row.samples += samples;
        });
    } else {
        const all = by === "site" ? view.siteRows : view.groupRows[by];
        /** @param {number} at @returns {Interval} */
        const interval = (at) => [all[at], all[at + 1], all[at + 2]];
        for (let at = 0; at < all.length; at += 9) {
            rows.set(all[at], { index: all[at], bytes: interval(at + 1), objects: interval(at + 4),
                samples: all[at + 7], unchecked: all[at + 8], total: 0 });
        }
    }
    /** @param {Row} row */
    const own = (row) => (isBytes ? row.bytes : row.objects)[0];
    const byFrame = sites.byFrame(by);
    if (byFrame) {
        sites.tree.totals(sites.load(view, { isBytes, range }), byFrame, byFrame.length).forEach((total, index) => {
            // Samples without a stack pass through no frame.
            if (total !== 0 || rows.has(index)) rowAt(index).total = Math.max(total, own(rowAt(index)));
        });
    }
    return [...rows.values()].sort((left, right) => own(right) - own(left) || right.total - left.total);
}

/** @param {Sites} sites @param {Choice} choice @param {Row[]} rows all of them */
export function columnsOf(sites, { by, isBytes, range }, rows) {
    /** @param {Row} row */
    const measured = (row) => (isBytes ? row.bytes : row.objects);
    const [format, hasTotals] = [isBytes ? bytes : count, Boolean(sites.byFrame(by))];
    const whole = sum(rows.map((row) => measured(row)[0]));
    /** @type {(Column<Row> | false)[]} */
    const columns = [
        { id: "Name", heading: GROUPINGS[by][1], className: "name", key: (row) => sites.label(by, row.index),
            cell: (row) => sites.link(row.index, by) },
        { heading: "Share", key: (row) => measured(row)[0], cell: (row) => percent(measured(row)[0], whole) },
        { id: "Bytes", heading: hasTotals ? "Own bytes" : "Bytes", key: (row) => row.bytes[0],
            cell: (row) => bytes(row.bytes[0]) },
        { id: "Objects", heading: hasTotals ? "Own objects" : "Objects", key: (row) => row.objects[0],
            cell: (row) => count(row.objects[0]) },
        !range && { ...intervalColumn(rows, measured, format), ...(hasTotals && { heading: "95% interval of own" }) },
        { heading: "Samples", key: (row) => row.samples, cell: (row) => count(row.samples) },
        hasTotals && { id: "Total", heading: isBytes ? "Total bytes" : "Total objects", key: (row) => row.total,
            cell: (row) => format(row.total) },
        hasUnchecked(rows) && { heading: "May be garbage",
            key: (row) => row.unchecked / (row.bytes[0] || 1), cell: (row) => percent(row.unchecked, row.bytes[0]) },
    ];
    return columns.filter((column) => column !== false);
}
