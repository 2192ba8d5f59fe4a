/** @import { GraphStart } from "./data" */
/** @import { CallTree, Load } from "./call_tree.js" */

/**
 * A frame of a flame graph: all nodes of one name under one parent. A comparison has two sides, a report only `after`.
 * @typedef {object} Box
 * @property {number} label the first one with its name
 * @property {Box | undefined} parent
 * @property {number} depth
 * @property {number} before
 * @property {number} after
 * @property {number[]} leaves that pass through it, in the order of the load
 * @property {number[]} nodes for each of those, where it does; only in an inverted graph
 * @property {Box[]} [children]
 */

/** @param {Box} box */
export const widthOf = (box) => box.before + box.after;

/** The stacks of a load, joined by name. Boxes are made only on demand, so a graph costs what it shows. */
export class Graph {
    /** @param {CallTree} tree @param {Load} load @param {GraphStart} start @param {boolean} hasLines */
    constructor(tree, load, start, hasLines) {
        this.tree = tree;
        this.load = load;
        this.start = start;
        this.hasLines = hasLines;
        /** @type {Map<string, number>[]} */
        const [frames, classes] = [new Map(), new Map()];
        /** For each label, the first one with its name. */
        this.firstLabels = tree.labels.map(({ kind }, label) => {
            const [firsts, name] = [kind === "class" ? classes : frames, this.nameOf(label)];
            return label && (firsts.get(name) ?? (firsts.set(name, label), label));
        });
        this.root = this.#emptyBox(0, undefined);
        for (const leaf of load.leaves) this.#add(this.root, leaf);
    }

    /** @param {number} label */
    nameOf(label) {
        return this.hasLines ? this.tree.text(label) : this.tree.labels[label].method;
    }

    /** @param {number} label @param {Box | undefined} parent @returns {Box} */
    #emptyBox(label, parent) {
        return { label, parent, depth: parent ? parent.depth + 1 : 0, before: 0, after: 0, leaves: [], nodes: [] };
    }

    /** @param {Box} box @param {number} leaf */
    #add(box, leaf) {
        const { firstLeaves } = this.tree;
        if (leaf < firstLeaves[firstLeaves.length - 1]) box.before += this.load.amounts[leaf];
        else box.after += this.load.amounts[leaf];
        box.leaves.push(leaf);
    }

    /** Where one of a box's leaves goes on, or 0 if its stack ends there. @param {Box} box @param {number} index */
    #nextNode({ depth, leaves, nodes }, index) {
        const { tree, start } = this;
        const type = tree.leafNodes[leaves[index]];
        if (start === "root") return tree.depths[type] > depth ? tree.ancestor(type, depth + 1) : 0;
        if (depth !== 0) return tree.parents[nodes[index]];
        return (start === "site" ? tree.siteNode(leaves[index]) : start === "innermost" && tree.parents[type]) || type;
    }

    /** The widest first. @param {Box} box */
    childrenOf(box) {
        if (box.children) return box.children;
        /** @type {Map<number, Box>} */
        const children = new Map();
        box.leaves.forEach((leaf, index) => {
            const node = this.#nextNode(box, index);
            if (node === 0) return;
            const label = this.firstLabels[this.tree.nodeLabels[node]];
            let child = children.get(label);
            if (!child) children.set(label, (child = this.#emptyBox(label, box)));
            this.#add(child, leaf);
            if (this.start !== "root") child.nodes.push(node);
        });
        return (box.children = [...children.values()].sort((left, right) => widthOf(right) - widthOf(left)));
    }

    /** From the root to the box. @param {Box} box */
    pathTo(box) {
        const path = [box];
        for (let { parent } = box; parent; { parent } = parent) path.push(parent);
        return path.reverse();
    }

    /** A short text that finds the box in any graph of this tree and shape. @param {Box} box */
    addressOf(box) {
        return this.pathTo(box).slice(1).map(({ label }) => label.toString(36)).join(".");
    }

    /** The box at an address or, if this graph lacks it, the last one on the way there. @param {string} address */
    boxAt(address) {
        let box = this.root;
        for (const step of address.split(".")) {
            const child = this.childrenOf(box).find(({ label }) => label === parseInt(step, 36));
            if (!child) break;
            box = child;
        }
        return box;
    }

    /** The heaviest stack that leads to a box or, in an inverted graph, that passes through it. @param {Box} box */
    stackText(box) {
        const type = this.tree.leafNodes[this.load.heaviest(box.leaves)];
        return this.tree.stackText(this.start === "root" ? this.tree.ancestor(type, box.depth) : type);
    }
}
