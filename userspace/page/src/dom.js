/** @typedef {Node | string | false | undefined} Child */

/**
 * Makes an element. A string among the children stays text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 */
export function el(tag, properties = {}, ...children) {
    const element = document.createElement(tag);
    Object.assign(element, properties);
    fill(element, ...children);
    return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
    element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** @param {string} className @param {Child[]} children */
export const div = (className, ...children) => el("div", { className }, ...children);

/** @param {Child[]} children */
export const hint = (...children) => el("p", { className: "hint" }, ...children);

/** @param {string[]} texts */
export const notes = (texts) => div("notes", ...texts.map((text) => el("p", {}, text)));

/** @param {string} id @param {string} title @param {Child[]} children */
export const section = (id, title, ...children) => el("section", { id }, el("h2", {}, title), ...children);

/** @param {string} text @param {() => void} onclick */
export const button = (text, onclick) => el("button", { type: "button", onclick }, text);

/**
 * Buttons of which one is pressed.
 * @param {[value: string, label: string][]} options @param {string} chosen @param {(value: string) => void} choose
 */
export function choice(options, chosen, choose) {
    const buttons = options.map(([value, label]) => button(label, () => {
        mark(value);
        choose(value);
    }));
    /** @param {string} value */
    const mark = (value) => buttons.forEach((each, index) => (each.ariaPressed = String(options[index][0] === value)));
    mark(chosen);
    return div("choice", ...buttons);
}

/** @param {string} label @param {(isOn: boolean) => void} change */
export function toggle(label, change) {
    const box = el("input", { type: "checkbox" });
    box.onchange = () => change(box.checked);
    return el("label", {}, box, label);
}

/** @param {string} placeholder @param {(lowerCaseText: string) => void} change */
export function searchBox(placeholder, change) {
    const input = el("input", { type: "search", placeholder, ariaLabel: placeholder });
    input.oninput = () => change(input.value.toLowerCase());
    return input;
}

/** Calls `draw` once the element is laid out, and whenever its width changes.
 * @param {HTMLElement} element @param {(widthPx: number) => void} draw */
export function onWidth(element, draw) {
    let drawnPx = 0;
    new ResizeObserver(() => requestAnimationFrame(() => {
        if (element.clientWidth !== 0 && element.clientWidth !== drawnPx) draw((drawnPx = element.clientWidth));
    })).observe(element);
}
