/** @import { Interval } from "./data" */

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
    let unit = 0;
    for (; Math.abs(value) >= step - 0.5 && unit + 1 < units.length; unit++) value /= step;
    return (unit === 0 || Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3))) + units[unit];
}

/** @param {number} value */
export const bytes = (value) => scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"]);
/** @param {number} value */
export const count = (value) => scaled(value, 1000, ["", "k", "M", "G", "T", "P", "E"]);
/** @param {number} value */
export const signedBytes = (value) => (value < 0 ? "−" : "+") + bytes(Math.abs(value));

/** @param {number} value */
export const objects = (value) => `${count(value)} ${Math.round(value) === 1 ? "object" : "objects"}`;

/** @param {number} ns */
export function duration(ns) {
    /** @type {[number, string][]} */
    const units = [[86400e9, "d"], [3600e9, "h"], [60e9, "min"], [1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
    const at = units.findIndex(([unitNs]) => ns >= unitNs || unitNs === 1e3);
    const [size, name] = units[at];
    if (size <= 1e9) return ns === 0 ? "0 s" : `${Number((ns / size).toPrecision(3))} ${name}`;
    const [partSize, partName] = units[at + 1];
    const parts = Math.floor((ns % size) / partSize);
    return `${Math.floor(ns / size)} ${name}${parts === 0 ? "" : ` ${parts} ${partName}`}`;
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
    const share = whole === 0 ? 0 : (100 * part) / whole;
    return share > 0 && share < 0.5 ? "<1%" : `${Math.round(share)}%`;
}

/** @param {Interval} interval @param {(value: number) => string} format */
export const range = ([, low, high], format) => `${format(low)} to ${format(high)}`;

/** @param {number} number @param {string} noun */
export const plural = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);
/** @param {number[]} values */
export const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
