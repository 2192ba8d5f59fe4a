/** @import { Tree } from "./data" */
/** @import { Box, Load } from "./call_tree.js" */
import { CallTree, widthOf } from "./call_tree.js";
import { button, div, el, fill, onWidth, searchBox, toggle } from "./dom.js";
import { percent, sum } from "./units.js";

const ROW_PX = 22;
const NARROWEST_PX = 3;
const MOST_BOXES = 2000;
const MOST_LEVELS = 150;
const SHOWN_CALLERS = 5;

/**
 * @typedef {object} Look
 * @property {(box: Box, kind: "class" | "app" | "jdk") => string} classOf
 * @property {(box: Box, root: Box) => string} describe
 */

/** A flame graph with its controls. It draws from the top down, and only what is wide enough to see. */
export class Flame {
    #trees;
    #look;
    #tree;
    #isInverted = false;
    #needsScrolling = false;
    /** @type {Load | undefined} */
    #load;
    /** @type {ReturnType<CallTree["graph"]> | undefined} */
    #graph;
    /** From the root to the box that fills the width. @type {Box[]} */
    #path = [];
    #boxes = div("boxes");
    #search = searchBox("Search frames", () => this.#draw());
    #status = div("status");
    #matched = el("output");
    #reset = button("Zoom out", () => this.#zoom(this.#path[0]));

    /** @param {Tree[]} trees @param {Look} look */
    constructor(trees, look) {
        this.#trees = trees;
        this.#look = look;
        this.#tree = new CallTree(trees, false);
        const inverted = toggle("Inverted", (isOn) => {
            this.#isInverted = isOn;
            this.#rebuild();
        });
        const lines = toggle("Lines", (isOn) => {
            this.#tree = new CallTree(this.#trees, isOn);
            this.#rebuild();
        });
        const hasLines = trees.some((tree) => tree.frames.some(([, place]) => place !== ""));
        this.element = div("flame", div("controls", this.#search, inverted, hasLines && lines, this.#reset,
            this.#matched), div("scroller", this.#boxes), this.#status);
        this.element.addEventListener("keydown", (event) => event.key === "Escape" && this.#zoom(this.#path[0]));
        onWidth(this.element, () => this.#draw());
    }

    get firstLeaves() {
        return this.#tree.firstLeaves;
    }

    /** @param {Load} load */
    show(load) {
        this.#load = load;
        this.#rebuild();
    }

    /** @param {string} text */
    search(text) {
        this.#search.value = text;
        this.#draw();
    }

    #rebuild() {
        if (!this.#load) return;
        this.#graph = this.#tree.graph(this.#load, this.#isInverted);
        this.#zoom(this.#graph.root);
    }

    /** @param {Box | undefined} box */
    #zoom(box) {
        for (this.#path = []; box; box = box.parent) this.#path.push(box);
        this.#path.reverse();
        this.#needsScrolling = true;
        this.#draw();
    }

    /** Starts at the top, unless that leaves the row out of sight. @param {number} row */
    #scrollTo(row) {
        const scroller = this.#boxes.parentElement;
        scroller?.scrollTo(0, (row + 1) * ROW_PX > scroller.clientHeight ? (row - SHOWN_CALLERS) * ROW_PX : 0);
        this.#needsScrolling = false;
    }

    #draw() {
        const [graph, load, widthPx] = [this.#graph, this.#load, this.element.clientWidth];
        if (!graph || !load || widthPx === 0) return;
        const query = this.#search.value.toLowerCase();
        const found = query === "" ? undefined : this.#tree.search(query);
        const focus = this.#path[this.#path.length - 1];
        const whole = widthOf(focus) || 1;
        /** @type {HTMLElement[]} */
        const elements = [];
        let row = 0;
        let widestOwn = { row: 0, width: 0 };
        /** @param {Box} box @param {number} left @param {number} width */
        const place = (box, left, width) => {
            const element = this.#boxElement(box, graph.root, (width / whole) * widthPx);
            if (found) element.classList.add(found.names[box.name] ? "match" : "faded");
            element.style.left = `${(100 * left) / whole}%`;
            element.style.width = `${(100 * width) / whole}%`;
            element.style.top = `${row * ROW_PX}px`;
            elements.push(element);
            if (width > widestOwn.width && this.#tree.ownNames.has(box.name)) widestOwn = { row, width };
        };

        for (const caller of this.#path.slice(-1 - SHOWN_CALLERS, -1)) {
            place(caller, 0, whole);
            row++;
        }
        let level = [{ box: focus, left: 0 }];
        for (let depth = this.#path.length - 1; level.length !== 0; depth++, row++) {
            if (row >= MOST_LEVELS || elements.length >= MOST_BOXES) break;
            level = level.flatMap(({ box, left }) => {
                place(box, left, widthOf(box) || whole);
                return graph.childrenOf(box, depth)
                    .filter((child) => (widthOf(child) / whole) * widthPx >= NARROWEST_PX)
                    .map((child) => ({ box: child, left: (left += widthOf(child)) - widthOf(child) }));
            });
        }
        fill(this.#boxes, ...elements);
        this.#boxes.style.height = `${row * ROW_PX}px`;
        if (this.#needsScrolling) this.#scrollTo(focus === graph.root && !this.#isInverted ? widestOwn.row : 0);
        this.#reset.disabled = focus === graph.root;
        this.#status.textContent = `Click a frame to zoom in${level.length === 0 ? "" : ": the stacks go deeper"}.`;
        const matched = found && sum(load.leaves.filter(found.hasLeaf).map((leaf) => load.amounts[leaf]));
        this.#matched.value = matched === undefined ? "" : `${percent(matched, widthOf(graph.root))} matched`;
    }

    /** @param {Box} box @param {Box} root @param {number} widthPx */
    #boxElement(box, root, widthPx) {
        const name = this.#tree.names[box.name];
        const withoutPackage = name.replace(/^([a-z_][a-z0-9_]*\.)+(?=[A-Z$])/, "");
        const element = button(widthPx < 24 ? "" : name.length * 7.5 < widthPx ? name : withoutPackage, () => {
            this.#zoom(box);
            this.#reset.focus({ preventScroll: true });
        });
        const kind = this.#tree.classNames.has(box.name) ? "class" : this.#tree.ownNames.has(box.name) ? "app" : "jdk";
        element.className = this.#look.classOf(box, kind);
        element.title = `${name}\n${this.#look.describe(box, root)}`;
        element.tabIndex = widthPx < 24 ? -1 : 0;
        element.onmouseenter = element.onfocus = () => fill(this.#status, el("code", {}, name), " ",
            el("b", {}, this.#look.describe(box, root)));
        return element;
    }
}

/** @param {[className: string, label: string][]} entries */
export const legend = (entries) =>
    div("legend", ...entries.map(([className, label]) => el("span", {}, el("i", { className }), label)));
