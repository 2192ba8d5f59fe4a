/** @import { Tree } from "./data" */

/**
 * A frame of a flame graph: all nodes of one name under one parent. A comparison has two sides, a report only `after`.
 * @typedef {object} Box
 * @property {number} name
 * @property {Box | undefined} parent
 * @property {number} before
 * @property {number} after
 * @property {number} variance of `after - before`
 * @property {number[]} leaves that pass through it
 * @property {number[]} nodes for each of those, where it does; only in an inverted graph
 * @property {Box[]} [children]
 */

/**
 * The stacks of one or two runs, joined by name. Allocated classes are nodes too: the leaves. Boxes are made only when
 * they are asked for, so a graph costs what it shows.
 */
export class CallTree {
    /** @type {string[]} */
    names = ["all"];
    /** @type {Set<number>} */
    classNames = new Set();
    /** The names of frames in the user's own code. @type {Set<number>} */
    ownNames = new Set();
    /** For each run, its first leaf. @type {number[]} */
    firstLeaves = [];
    /** For each leaf, its node. @type {number[]} */
    #leafNodes = [];
    // For each node. Node 0 is the root, and a parent comes before its children.
    #parents = [0];
    #nodeNames = [0];
    /** For each node, an ancestor that `#ancestor` can skip to. */
    #jumps = [0];
    #depths = [0];

    /** @param {Tree[]} trees @param {boolean} hasLines */
    constructor(trees, hasLines) {
        /** @type {Map<string, number>[]} */
        const [frameIds, classIds] = [new Map(), new Map()];
        /** @param {Map<string, number>} ids @param {string} name */
        const idOf = (ids, name) => ids.get(name) ?? (ids.set(name, this.names.length), this.names.push(name) - 1);
        for (const { frames, ownFrames, classes, stacks, leaves } of trees) {
            const frameNames = frames.map(([method, place]) => idOf(frameIds, hasLines ? method + place : method));
            ownFrames.forEach((frame) => this.ownNames.add(frameNames[frame]));
            const classNames = classes.map((name) => idOf(classIds, name));
            classNames.forEach((name) => this.classNames.add(name));
            const offset = this.#parents.length - 1;
            /** @param {number} stack */
            const nodeOf = (stack) => stack && stack + offset;
            for (let at = 2; at < stacks.length; at += 2) this.#add(nodeOf(stacks[at]), frameNames[stacks[at + 1]]);
            this.firstLeaves.push(this.#leafNodes.length);
            for (let at = 0; at < leaves.length; at += 3) {
                this.#leafNodes.push(this.#add(nodeOf(leaves[at]), classNames[leaves[at + 1]]));
            }
        }
    }

    /** The jumps are those of Myers's random-access stacks. @param {number} parent @param {number} name */
    #add(parent, name) {
        const [jumps, depths] = [this.#jumps, this.#depths];
        const jump = jumps[parent];
        jumps.push(depths[parent] - depths[jump] === depths[jump] - depths[jumps[jump]] ? jumps[jump] : parent);
        depths.push(depths[parent] + 1);
        this.#nodeNames.push(name);
        return this.#parents.push(parent) - 1;
    }

    /** @param {number} node @param {number} depth */
    #ancestor(node, depth) {
        while (this.#depths[node] > depth) {
            node = this.#depths[this.#jumps[node]] >= depth ? this.#jumps[node] : this.#parents[node];
        }
        return node;
    }

    /** A test of whether a leaf's stack has a name with that text in it. @param {string} lowerCaseText */
    search(lowerCaseText) {
        const names = this.names.map((name, id) => id !== 0 && name.toLowerCase().includes(lowerCaseText));
        const nodes = new Uint8Array(this.#parents.length);
        for (let node = 1; node < nodes.length; node++) {
            nodes[node] = nodes[this.#parents[node]] || Number(names[this.#nodeNames[node]]);
        }
        return { names, hasLeaf: (/** @type {number} */ leaf) => nodes[this.#leafNodes[leaf]] === 1 };
    }

    /**
     * The root of a graph, and the way to its other boxes.
     * @param {Load} load @param {boolean} isInverted
     */
    graph({ leaves, amounts, variances }, isInverted) {
        const firstAfter = this.firstLeaves[this.firstLeaves.length - 1];
        /** @type {(name: number, parent?: Box) => Box} */
        const empty = (name, parent) => ({ name, parent, before: 0, after: 0, variance: 0, leaves: [], nodes: [] });
        /** @param {Box} box @param {number} leaf */
        const add = (box, leaf) => {
            if (leaf < firstAfter) box.before += amounts[leaf];
            else box.after += amounts[leaf];
            box.variance += variances[leaf];
            box.leaves.push(leaf);
        };
        const root = empty(0);
        for (const leaf of leaves) add(root, leaf);

        /** The widest first. @param {Box} box @param {number} depth of the box */
        const childrenOf = (box, depth) => {
            if (box.children) return box.children;
            /** @type {Map<number, Box>} */
            const children = new Map();
            box.leaves.forEach((leaf, index) => {
                let node = this.#leafNodes[leaf];
                if (this.#depths[node] <= depth) return;
                if (!isInverted) node = this.#ancestor(node, depth + 1);
                else if (depth !== 0) node = this.#parents[box.nodes[index]];
                const name = this.#nodeNames[node];
                let child = children.get(name);
                if (!child) children.set(name, (child = empty(name, box)));
                add(child, leaf);
                if (isInverted) child.nodes.push(node);
            });
            return (box.children = [...children.values()].sort((left, right) => widthOf(right) - widthOf(left)));
        };
        return { root, childrenOf };
    }
}

/** @param {Box} box */
export const widthOf = (box) => box.before + box.after;

/** The leaves of a graph, and by leaf what they weigh. */
export class Load {
    /** @type {number[]} */
    leaves = [];

    /** @param {Tree[]} trees */
    constructor(trees) {
        const size = trees.reduce((total, tree) => total + tree.leaves.length / 3, 0);
        this.amounts = new Float64Array(size);
        this.variances = new Float64Array(size);
    }

    /** @param {number} leaf @param {number} amount @param {number} samples */
    add(leaf, amount, samples) {
        this.leaves.push(leaf);
        this.amounts[leaf] = amount;
        this.variances[leaf] = (amount * amount) / samples;
    }
}
