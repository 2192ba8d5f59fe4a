/** @import { Report, Timeline } from "./data" */
import { button, div, el, fill } from "./dom.js";
import { follow, get, set } from "./state.js";

export const RANGE_KEYS = ["from", "to"];

/** The slots from `from` up to `to`, and those ends in seconds.
 * @typedef {{from: number, to: number, endsS: [number, number]}} Range */

/** To the millisecond, as --from and --to take it. @param {number} ns */
const secondsOf = (ns) => Math.ceil(ns / 1e6) / 1e3;

/**
 * The reader's range, widened to whole slots. There is none if that is the whole page, or if it cannot be shown.
 * @param {Timeline} timeline @returns {{range?: Range, remark?: string}}
 */
export function chosenRange({ fromNs, toNs, slotNs, allocated: { length } }) {
    const [firstS, lastS] = [fromNs, toNs].map(secondsOf);
    const [fromS, toS] = [Number(get("from") || -Infinity), Number(get("to") || Infinity)];
    const span = `this page runs from ${firstS} s to ${lastS} s`;
    if (Number.isNaN(fromS) || Number.isNaN(toS)) return { remark: "The range is not in seconds, so it is ignored." };
    if (fromS >= toS) {
        const fault = fromS > toS ? "reversed" : "empty";
        return { remark: `The range from ${fromS} s to ${toS} s is ${fault}, so it is ignored.` };
    }
    if (fromS >= lastS || toS <= firstS) return { remark: `The range is outside the recording, and ignored: ${span}.` };

    /** @param {number} seconds */
    const slotAt = (seconds) => (Math.round(seconds * 1e3) * 1e6 - fromNs) / slotNs;
    const from = Math.min(Math.max(0, Math.floor(slotAt(fromS))), length - 1);
    const to = Math.min(Math.max(from + 1, Math.ceil(slotAt(toS))), length);
    const sticksOut = (get("from") && fromS < firstS) || (get("to") && toS > lastS);
    const remark = sticksOut ? `A part of the range is outside the recording: ${span}.` : undefined;
    if (to - from === length) return { remark };
    const endS = to === length ? lastS : secondsOf(fromNs + to * slotNs);
    return { range: { from, to, endsS: [secondsOf(fromNs + from * slotNs), endS] }, remark };
}

/** @param {number} fromS @param {number} toS */
export const chooseRange = (fromS, toS) =>
    set({ from: String(Math.floor(fromS * 1e3) / 1e3), to: String(Math.ceil(toS * 1e3) / 1e3) });

/** @param {Timeline} timeline */
export function rangeControls(timeline) {
    const inputs = RANGE_KEYS.map((key) => {
        const input = el("input", { type: "number", step: "any" });
        input.onchange = () => set({ [key]: input.value });
        return input;
    });
    const clear = button("Whole recording", () => set({ from: "", to: "" }));
    const remarks = el("div", { className: "notes", role: "alert" });
    follow(RANGE_KEYS, () => {
        const { range, remark } = chosenRange(timeline);
        const endsS = range?.endsS ?? [timeline.fromNs, timeline.toNs].map(secondsOf);
        inputs.forEach((input, end) => (input.value = (remark && get(RANGE_KEYS[end])) || String(endsS[end])));
        clear.disabled = RANGE_KEYS.every((key) => get(key) === "");
        fill(remarks, remark !== undefined && el("p", {}, remark));
    });
    return div("range-controls", div("controls", el("label", {}, "From", inputs[0], "s"),
        el("label", {}, "to", inputs[1], "s"), clear), remarks);
}

/** The command that reports the same range. @param {Report} report @param {Range} range @param {string[]} options */
export function rangeCommand({ selection, timeline }, { from, to, endsS }, options) {
    // Without --from, what an earlier segment has left alive counts too.
    return ["heapsnoop report FILE", ...selection.others, ...selection.filters, ...options,
        ...(from !== 0 || selection.hasFrom ? [`--from ${endsS[0]}s`] : []),
        ...(to !== timeline.allocated.length || selection.hasTo ? [`--to ${endsS[1]}s`] : [])].join(" ");
}
