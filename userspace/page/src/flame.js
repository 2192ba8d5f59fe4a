/** @import { GraphStart } from "./data" */
/** @import { CallTree, Load } from "./call_tree.js" */
/** @import { Box } from "./graph.js" */
import { Boxes } from "./boxes.js";
import { choice, searchBox, toggle } from "./controls.js";
import { button, copy, div, el, fill, hint, onWidth } from "./dom.js";
import { Graph, widthOf } from "./graph.js";
import { Matches, queryOf } from "./matches.js";
import { follow, get, set } from "./state.js";
import { bytes, objects, percent } from "./units.js";

/**
 * @typedef {object} Look
 * @property {(box: Box, graph: Graph) => string} classOf
 * @property {(box: Box, graph: Graph) => string} describe
 */

/** Colours by whose code a frame is. @param {() => string} measure @returns {Look} */
export const plainLook = (measure) => ({
    classOf: (box, { tree }) => tree.labels[box.label].kind,
    describe: ({ after }, { root }) =>
        `${(measure() === "bytes" ? bytes : objects)(after)}, ${percent(after, root.after)}`,
});

/** @type {[GraphStart, string][]} */
const INVERTED_STARTS = [["site", "From the site"], ["innermost", "Innermost frame"], ["class", "Class"]];

/** A flame graph with its controls. */
export class Flame {
    #tree;
    #look;
    #keys;
    #starts;
    #boxes;
    /** @type {Graph | undefined} */
    #graph;
    /** @type {Matches | undefined} */
    #matches;
    #hasScrolled = false;
    #matched = el("output");
    #figures = div("figures");
    #advice = hint();
    #reset = button("Zoom out", () => set({ [this.#keys.zoom]: "" }));
    #next = button("Next match", () => this.#showNextMatch());
    #copy = button("Copy stack", () => this.#copyStack());

    /** @param {CallTree} tree @param {Look} look
     * @param {{prefix?: string, starts?: [GraphStart, string][]}} options the prefix of its keys in the state */
    constructor(tree, look, { prefix = "", starts = INVERTED_STARTS } = {}) {
        const [zoom, search, inverted, start, lines] =
            ["zoom", "search", "inverted", "start", "lines"].map((key) => prefix + key);
        this.#tree = tree;
        this.#look = look;
        this.#keys = { zoom, search, inverted, lines };
        this.#starts = choice(start, starts, { resets: [zoom] });
        this.#boxes = this.#makeBoxes();
        const input = searchBox(search, "Search frames");
        input.onkeydown = ({ key }) => void (key === "Enter" && this.#showNextMatch());
        this.element = div("flame",
            div("controls", toggle(inverted, "Inverted", [zoom]), starts.length > 1 && this.#starts.element,
                tree.hasLines && toggle(lines, "Lines", [zoom]), this.#reset, input, this.#next, this.#matched),
            div("graph", this.#boxes.element, div("status", this.#figures, this.#copy)), this.#advice);
        this.#boxes.element.onkeydown = ({ key }) => void (key === "Escape" && this.#reset.click());
        follow([inverted, start, lines], () => {
            this.#starts.element.hidden = get(inverted) === "";
            if (this.#graph) this.show(this.#graph.load);
        });
        follow([search], () => this.#find());
        follow([zoom], () => this.#draw(true));
        onWidth(this.element, () => this.#draw(!this.#hasScrolled));
    }

    /** Keeps the zoom and the search. @param {Load} load */
    show(load) {
        const start = get(this.#keys.inverted) ? this.#starts.value() : "root";
        this.#graph = new Graph(this.#tree, load, start, get(this.#keys.lines) !== "");
        this.#find();
    }

    /** Searches the whole graph, and goes to the first match. @param {string} text */
    search(text) {
        set({ [this.#keys.search]: text, [this.#keys.zoom]: "" });
        this.#find();
        this.#showNextMatch();
        this.element.scrollIntoView({ block: "nearest" });
    }

    #makeBoxes() {
        const graph = () => /** @type {Graph} */ (this.#graph);
        /** @param {Box} box */
        const describe = (box) => this.#look.describe(box, graph());
        return new Boxes({
            describe,
            classOf: (box) => this.#look.classOf(box, graph()) +
                (!this.#matches ? "" : this.#matches.has(box) ? " match" : " faded"),
            point: (box) => {
                fill(this.#figures, el("code", {}, graph().nameOf(box.label)), " ", el("b", {}, describe(box)));
                this.#copy.disabled = this.#boxes.selected === graph().root;
            },
            zoom: (box) => set({ [this.#keys.zoom]: graph().addressOf(box) }),
        });
    }

    #find() {
        const query = queryOf(get(this.#keys.search));
        this.#matches = this.#graph && query !== "" ? new Matches(this.#graph, query) : undefined;
        this.#draw(true);
    }

    #showNextMatch() {
        const box = this.#matches?.next();
        if (!box || !this.#graph) return;
        if (!this.#boxes.shows(box)) set({ [this.#keys.zoom]: this.#graph.addressOf(box) });
        this.#boxes.select(box);
        this.#boxes.scrollTo(box);
    }

    #copyStack() {
        const [graph, box] = [this.#graph, this.#boxes.selected];
        if (graph && box) copy(`The heaviest stack of ${graph.nameOf(box.label)}`, graph.stackText(box));
    }

    /** @param {boolean} scrolls to the widest match or, in the whole graph, to the user's own code */
    #draw(scrolls) {
        const [graph, matches, boxes, address] = [this.#graph, this.#matches, this.#boxes, get(this.#keys.zoom)];
        if (!graph || this.element.clientWidth === 0) return;
        const focus = graph.boxAt(address);
        boxes.draw(graph, focus);
        const match = matches && boxes.widest((box) => box.depth >= focus.depth && matches.has(box));
        if (scrolls) {
            const isWhole = focus === graph.root && graph.start === "root";
            boxes.scrollTo(match ?? boxes.widest((box) => isWhole && this.#tree.labels[box.label].kind === "app"));
            this.#hasScrolled = true;
        }
        this.#reset.disabled = address === "";
        this.#next.hidden = !matches;
        this.#matched.value = matches ? this.#describeMatches(matches, focus, graph.root, Boolean(match)) : "";
        fill(this.#advice,
            graph.addressOf(focus) !== address && el("b", {}, "The frame that you zoomed to has nothing here. "),
            boxes.isCut && el("b", {}, "The stacks go deeper. "),
            "Click a frame to zoom in, or tap it twice. Arrow keys move among frames, Enter zooms in and Escape out.");
    }

    /** @param {Matches} matches @param {Box} focus @param {Box} root @param {boolean} isDrawn */
    #describeMatches(matches, focus, root, isDrawn) {
        const [near, all] = [focus, root].map((box) => percent(matches.amountIn(box), widthOf(box)));
        if (all === "0%") return "No match";
        const shares = focus === root ? `${all} matched` : `${near} of the zoomed frame matched, and ${all} of all`;
        return isDrawn ? shares : `${shares}; none is drawn here`;
    }
}

/** @param {[className: string, label: string][]} entries */
export const legend = (entries) =>
    div("legend", ...entries.map(([className, label]) => el("span", {}, el("i", { className }), label)));
