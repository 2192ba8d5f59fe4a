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

/** A paragraph in which backticks mark commands, as they do in the text report. @param {string} text */
export const sentence = (text) =>
    el("p", {}, ...text.split("`").map((piece, index) => (index % 2 === 0 ? piece : el("code", {}, piece))));

/** @param {string[]} texts */
export const notes = (texts) => div("notes", ...texts.map(sentence));

/** @param {string} id @param {string} title @param {Child[]} children */
export const section = (id, title, ...children) => el("section", { id }, el("h2", {}, title), ...children);

/** @param {string} text @param {() => void} onclick */
export const button = (text, onclick) => el("button", { type: "button", onclick }, text);

/** Shows a text, and copies it. Unlike navigator.clipboard, this works on a page that is served over plain HTTP.
 * @param {string} title @param {string} text */
export function copy(title, text) {
    const [shown, result] = [el("pre", {}, text), hint()];
    const dialog = el("dialog", { onclose: () => dialog.remove() },
        div("controls", el("h3", {}, title), button("Close", () => dialog.close())), result, shown);
    document.body.append(dialog);
    dialog.showModal();
    getSelection()?.selectAllChildren(shown);
    result.textContent = document.execCommand("copy") ? "Copied to the clipboard." : "Press Ctrl-C to copy it.";
}

/** Calls `draw` once the element is laid out, and whenever its width changes.
 * @param {HTMLElement} element @param {(widthPx: number) => void} draw */
export function onWidth(element, draw) {
    let drawnPx = 0;
    new ResizeObserver(() => requestAnimationFrame(() => {
        if (element.clientWidth !== 0 && element.clientWidth !== drawnPx) draw((drawnPx = element.clientWidth));
    })).observe(element);
}
