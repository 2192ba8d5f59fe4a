// Controls that each show and set one key of the state.
import { button, div, el } from "./dom.js";
import { follow, get, set } from "./state.js";

/**
 * Buttons of which one is pressed.
 * @template {string} Value
 * @param {string} key @param {[value: Value, label: string][]} options
 * @param {{first?: Value, resets?: string[]}} settings the default, and the keys that a change makes meaningless
 */
export function choice(key, options, { first = options[0][0], resets = [] } = {}) {
    const value = () => options.find(([each]) => each === get(key))?.[0] ?? first;
    const buttons = options.map(([each, label]) =>
        button(label, () => each !== value() && set({ ...cleared(resets), [key]: each })));
    follow([key], () => buttons.forEach((each, index) => (each.ariaPressed = String(options[index][0] === value()))));
    return { element: div(`choice ${key}`, ...buttons), value };
}

/** @param {string[]} keys */
const cleared = (keys) => Object.fromEntries(keys.map((key) => [key, ""]));

/** @param {string} key @param {string} label @param {string[]} resets */
export function toggle(key, label, resets) {
    const box = el("input", { type: "checkbox" });
    box.onchange = () => set({ ...cleared(resets), [key]: box.checked ? "1" : "" });
    follow([key], () => (box.checked = get(key) !== ""));
    return el("label", {}, box, label);
}

/** @param {string} key @param {string} placeholder */
export function searchBox(key, placeholder) {
    const input = el("input", { type: "search", placeholder, ariaLabel: placeholder });
    input.oninput = () => set({ [key]: input.value }, { isTyped: true });
    follow([key], () => input.value !== get(key) && (input.value = get(key)));
    return input;
}

/** @param {string} key @param {"bytes" | "objects"} first */
export const measureChoice = (key, first) => choice(key, [["bytes", "Bytes"], ["objects", "Objects"]], { first });
