/** @import { Box, Graph } from "./graph.js" */
import { sum } from "./units.js";

/** What a stack trace puts before a frame, the jar that a logger puts after it, and the figures of a report's row. */
const SURROUNDINGS = /^(at|from) (\S*\/)?(?=\S+\()|(?<=\)) ~?\[\S*:\S*\]$|^<?\d+% (.* )?\d+( <?\d+%)? /g;

/** What was typed or pasted, without its surroundings. @param {string} text */
export const queryOf = (text) => text.trim().replace(/\s+/g, " ").replace(SURROUNDINGS, "").toLowerCase();

/** The frames of a graph that a search finds. A site, which is a frame and then a class, finds that frame's stacks that
 * allocate the class. */
export class Matches {
    #graph;
    #labels;
    #hasLeaf;
    /** @type {Box[]} */
    #unvisited = [];

    /** @param {Graph} graph @param {string} query */
    constructor(graph, query) {
        const { tree } = graph;
        // Otherwise "java" would find every frame by its file.
        const hasPlace = /[(:]/.test(query);
        /** @param {string} part */
        const labelsWith = (part) => tree.labels.map((_, label) =>
            label !== 0 && (hasPlace ? tree.text(label) : graph.nameOf(label)).toLowerCase().includes(part));
        const [whole, space] = [labelsWith(query), query.lastIndexOf(" ")];
        const isSite = space !== -1 && !whole.includes(true);
        /** A whole name does not find the longer ones that contain it. @param {string} part */
        const labelsNamed = (part) => {
            const named = tree.labels.map(({ method }, label) =>
                [method, tree.text(label)].some((name) => name.toLowerCase() === part));
            return named.includes(true) ? named : labelsWith(part);
        };
        const found = isSite ? labelsNamed(query.slice(0, space)) : whole;
        const types = isSite ? labelsNamed(query.slice(space + 1)) : undefined;
        const hasFrame = tree.passesThrough((label) => found[label]);
        this.#graph = graph;
        this.#labels = new Set(graph.firstLabels.filter((_, label) => found[label]));
        this.#hasLeaf = (/** @type {number} */ leaf) =>
            hasFrame(leaf) && (!types || types[tree.nodeLabels[tree.leafNodes[leaf]]]);
    }

    /** @param {Box} box */
    has(box) {
        return this.#labels.has(box.label) && box.leaves.some(this.#hasLeaf);
    }

    /** The weight of the stacks through a box that have a match. @param {Box} box */
    amountIn(box) {
        return sum(box.leaves.filter(this.#hasLeaf).map((leaf) => this.#graph.load.amounts[leaf]));
    }

    /** Goes through the outermost matches, the heavier branches first, and then begins again. */
    next() {
        for (const todo of [this.#unvisited, [this.#graph.root]]) {
            this.#unvisited = todo;
            for (let box; (box = todo.pop());) {
                if (this.has(box)) return box;
                this.#graph.childrenOf(box).map((child) => ({ child, amount: this.amountIn(child) }))
                    .filter(({ amount }) => amount !== 0).sort((left, right) => left.amount - right.amount)
                    .forEach(({ child }) => todo.push(child));
            }
        }
    }
}
