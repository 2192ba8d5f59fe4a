/** @import { Box, Graph } from "./graph.js" */
import { div, el, fill } from "./dom.js";
import { widthOf } from "./graph.js";

const ROW_PX = 22;
const NARROWEST_PX = 3;
const NARROWEST_NAMED_PX = 24;
const MOST_BOXES = 2000;
const MOST_LEVELS = 150;
const SHOWN_CALLERS = 5;

/**
 * @typedef {object} Handlers
 * @property {(box: Box) => string} classOf
 * @property {(box: Box) => string} describe
 * @property {(box: Box) => void} point when the mouse is over it or, with no mouse over any, when it is selected
 * @property {(box: Box) => void} zoom
 */

/** The drawn part of a flame graph: from the top down, and only what is wide enough to see. One box is selected, and
 * is the graph's only tab stop. */
export class Boxes {
    #handlers;
    /** @type {Box[][]} */
    #rows = [];
    /** @type {Map<Box, {element: HTMLElement, row: number}>} */
    #drawn = new Map();
    #holder = div("boxes");
    element = div("scroller", this.#holder);
    /** @type {Box | undefined} */
    selected;
    /** Whether the stacks go deeper than was drawn. */
    isCut = false;

    /** @param {Handlers} handlers */
    constructor(handlers) {
        this.#handlers = handlers;
        this.#holder.onkeydown = (event) => this.#move(event);
        this.#holder.onpointerleave = () => this.selected && handlers.point(this.selected);
        // The second click of a double one lands on whatever the first has zoomed to.
        this.#holder.onmousedown = (event) => void (event.detail > 1 && event.preventDefault());
    }

    /** @param {Graph} graph @param {Box} focus the box that fills the width */
    draw(graph, focus) {
        const hadFocus = this.#holder.contains(document.activeElement);
        // With the scrollbar, which follows from what was drawn last. Otherwise a redraw would drop narrow boxes.
        const [whole, widthPx] = [widthOf(focus) || 1, this.element.offsetWidth];
        this.#rows = [];
        this.#drawn.clear();
        /** @param {{box: Box, left: number}[]} level */
        const addRow = (level) => {
            for (const { box, left } of level) {
                const share = Math.min(1, (widthOf(box) || whole) / whole);
                const element = this.#boxElement(box, graph.nameOf(box.label), share * widthPx);
                element.style.left = `${(100 * left) / whole}%`;
                element.style.width = `${100 * share}%`;
                element.style.top = `${this.#rows.length * ROW_PX}px`;
                this.#drawn.set(box, { element, row: this.#rows.length });
            }
            this.#rows.push(level.map(({ box }) => box));
        };

        for (const box of graph.pathTo(focus).slice(-1 - SHOWN_CALLERS, -1)) addRow([{ box, left: 0 }]);
        let level = [{ box: focus, left: 0 }];
        while (level.length !== 0 && this.#rows.length < MOST_LEVELS && this.#drawn.size < MOST_BOXES) {
            addRow(level);
            level = level.flatMap(({ box, left }) => graph.childrenOf(box)
                .filter((child) => (widthOf(child) / whole) * widthPx >= NARROWEST_PX)
                .map((child) => ({ box: child, left: (left += widthOf(child)) - widthOf(child) })));
        }
        this.isCut = level.length !== 0;
        fill(this.#holder, ...[...this.#drawn.values()].map(({ element }) => element));
        this.#holder.style.height = `${this.#rows.length * ROW_PX}px`;
        this.select(this.selected && this.#drawn.has(this.selected) ? this.selected : focus, hadFocus);
    }

    /** Of several as wide, the topmost. @param {(box: Box) => boolean} isWanted */
    widest(isWanted) {
        const boxes = [...this.#drawn.keys()].filter(isWanted);
        return boxes.sort((left, right) => widthOf(right) - widthOf(left)).at(0);
    }

    /** Whether it is drawn wide enough for a name. @param {Box} box */
    shows(box) {
        return Boolean(this.#drawn.get(box)?.element.textContent);
    }

    /** @param {Box} box a drawn one @param {boolean} takesFocus */
    select(box, takesFocus = false) {
        const [was, is] = [this.selected, box].map((each) => each && this.#drawn.get(each)?.element);
        if (was) Object.assign(was, { tabIndex: -1, ariaCurrent: null });
        if (is) Object.assign(is, { tabIndex: 0, ariaCurrent: "true" });
        this.selected = box;
        if (takesFocus) is?.focus({ preventScroll: true });
        this.#handlers.point(box);
    }

    /** Starts at the top, unless that leaves the box out of sight. @param {Box | undefined} box */
    scrollTo(box) {
        const row = (box && this.#drawn.get(box)?.row) ?? 0;
        this.element.scrollTo(0, (row + 1) * ROW_PX > this.element.clientHeight ? (row - SHOWN_CALLERS) * ROW_PX : 0);
    }

    /** @param {KeyboardEvent} event */
    #move(event) {
        const box = this.selected;
        if (!box || !event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
        event.preventDefault();
        const row = this.#rows[this.#drawn.get(box)?.row ?? 0];
        const next = { ArrowUp: box.parent, ArrowDown: box.children?.[0], ArrowLeft: row[row.indexOf(box) - 1],
            ArrowRight: row[row.indexOf(box) + 1] }[event.key];
        if (!next || !this.#drawn.has(next)) return;
        this.select(next, true);
        document.activeElement?.scrollIntoView({ block: "nearest" });
    }

    /** @param {Box} box @param {string} name @param {number} widthPx */
    #boxElement(box, name, widthPx) {
        const { classOf, describe, point, zoom } = this.#handlers;
        const withoutPackage = name.replace(/^([a-z_][a-z0-9_]*\.)+(?=[A-Z$])/, "");
        const element = el("button", { type: "button", tabIndex: -1, className: classOf(box),
            title: `${name}\n${describe(box)}` },
        widthPx >= NARROWEST_NAMED_PX && (name.length * 7.5 < widthPx ? name : withoutPackage));
        let [isTouch, wasSelected] = [false, false];
        element.onpointerdown = ({ pointerType }) => {
            [isTouch, wasSelected] = [pointerType === "touch", box === this.selected];
        };
        element.onpointermove = ({ pointerType }) => pointerType === "touch" || point(box);
        // A finger cannot hover, so its first tap only selects. A key's click has a detail of 0.
        element.onclick = ({ detail }) => {
            if (detail > 1 && !isTouch) return;
            this.select(box, true);
            if (!isTouch || wasSelected || detail === 0) zoom(box);
        };
        return element;
    }
}
