/** @import { Tree } from "./data" */

/** A frame or an allocated class. @typedef {{method: string, place: string, kind: "class" | "app" | "jdk"}} Label */

/** The leaves that a graph or table counts, and what each weighs. */
export class Load {
    /** @type {number[]} */
    leaves = [];

    /** @param {CallTree} tree */
    constructor(tree) {
        this.amounts = new Float64Array(tree.leafNodes.length);
    }

    /** @param {number} leaf @param {number} amount */
    add(leaf, amount) {
        if (amount === 0) return;
        if (this.amounts[leaf] === 0) this.leaves.push(leaf);
        this.amounts[leaf] += amount;
    }

    /** @param {number[]} leaves at least one */
    heaviest(leaves = this.leaves) {
        return leaves.reduce((most, leaf) => (this.amounts[leaf] > this.amounts[most] ? leaf : most));
    }
}

/**
 * The stacks of one or two runs. Allocated classes are nodes too: the leaves. Node 0 is the root, and a parent comes
 * before its children. The first run's frame N has the label N + 1.
 */
export class CallTree {
    /** @type {Label[]} */
    labels = [{ method: "all", place: "", kind: "jdk" }];
    /** For each run, its first leaf. @type {number[]} */
    firstLeaves = [];
    /** For each leaf, its node and the label of its site. @type {number[]} */
    leafNodes = [];
    /** @type {number[]} */
    leafSites = [];
    /** For each node, an ancestor that `ancestor` can skip to. */
    #jumps;
    #size = 1;

    /** @param {Tree[]} trees */
    constructor(trees) {
        const size = trees.reduce((total, { stacks, leaves }) => total + stacks.length / 2 - 1 + leaves.length / 3, 1);
        this.parents = new Int32Array(size);
        this.nodeLabels = new Int32Array(size);
        this.depths = new Int32Array(size);
        this.#jumps = new Int32Array(size);
        trees.forEach((tree) => this.#addRun(tree));
        this.hasLines = this.labels.some(({ place }) => place !== "");
    }

    /** @param {Tree} tree */
    #addRun({ frames, ownFrames, classes, stacks, leaves }) {
        const [firstFrame, firstClass] = [this.labels.length, this.labels.length + frames.length];
        for (const [method, place] of frames) this.labels.push({ method, place, kind: "jdk" });
        for (const frame of ownFrames) this.labels[firstFrame + frame].kind = "app";
        for (const method of classes) this.labels.push({ method, place: "", kind: "class" });
        const offset = this.#size - 1;
        /** @param {number} stack */
        const nodeOf = (stack) => stack && stack + offset;
        for (let at = 2; at < stacks.length; at += 2) this.#add(nodeOf(stacks[at]), firstFrame + stacks[at + 1]);
        this.firstLeaves.push(this.leafNodes.length);
        for (let at = 0; at < leaves.length; at += 3) {
            this.leafNodes.push(this.#add(nodeOf(leaves[at]), firstClass + leaves[at + 1]));
            this.leafSites.push(firstFrame + leaves[at + 2]);
        }
    }

    /** The jumps are those of Myers's random-access stacks. @param {number} parent @param {number} label */
    #add(parent, label) {
        const [jumps, depths, node] = [this.#jumps, this.depths, this.#size++];
        const jump = jumps[parent];
        jumps[node] = depths[parent] - depths[jump] === depths[jump] - depths[jumps[jump]] ? jumps[jump] : parent;
        depths[node] = depths[parent] + 1;
        this.nodeLabels[node] = label;
        this.parents[node] = parent;
        return node;
    }

    /** @param {number} node @param {number} depth */
    ancestor(node, depth) {
        while (this.depths[node] > depth) {
            node = this.depths[this.#jumps[node]] >= depth ? this.#jumps[node] : this.parents[node];
        }
        return node;
    }

    /** 0 if its stack is empty. @param {number} leaf */
    siteNode(leaf) {
        let node = this.leafNodes[leaf];
        while (node !== 0 && this.nodeLabels[node] !== this.leafSites[leaf]) node = this.parents[node];
        return node;
    }

    /** "app.Cache.put(Cache.java:42)" @param {number} label */
    text(label) {
        return this.labels[label].method + this.labels[label].place;
    }

    /** @param {number} leaf */
    type(leaf) {
        return this.text(this.nodeLabels[this.leafNodes[leaf]]);
    }

    /** The labels from a node out to the root. @param {number} node */
    path(node) {
        const labels = [];
        for (; node !== 0; node = this.parents[node]) labels.push(this.nodeLabels[node]);
        return labels;
    }

    /** As a Java stack trace has it, so that an IDE can link its lines. @param {number} node */
    stackText(node) {
        const lead = this.hasLines ? "\tat " : "\t";
        return this.path(node).map((label) => (this.labels[label].kind === "class" ? "" : lead) + this.text(label))
            .join("\n");
    }

    /** A test of whether a leaf's stack has one of some labels. @param {(label: number) => boolean} isWanted */
    passesThrough(isWanted) {
        const labels = this.labels.map((_, label) => Number(isWanted(label)));
        const nodes = new Uint8Array(this.#size);
        for (let node = 1; node < nodes.length; node++) {
            nodes[node] = nodes[this.parents[node]] || labels[this.nodeLabels[node]];
        }
        return (/** @type {number} */ leaf) => nodes[this.leafNodes[leaf]] === 1;
    }

    /**
     * For each group of frames, the weight of the stacks that pass through it. Recursion counts once.
     * @param {Load} load @param {number[]} byFrame @param {number} groups how many there are
     */
    totals({ leaves, amounts }, byFrame, groups) {
        const sums = new Float64Array(this.#size);
        const [firstChildren, siblings] = [new Int32Array(this.#size), new Int32Array(this.#size)];
        for (const leaf of leaves) sums[this.parents[this.leafNodes[leaf]]] += amounts[leaf];
        for (let node = this.#size - 1; node > 0; node--) {
            if (sums[node] === 0) continue;
            const parent = this.parents[node];
            sums[parent] += sums[node];
            siblings[node] = firstChildren[parent];
            firstChildren[parent] = node;
        }
        const [totals, openFrames] = [new Float64Array(groups), new Int32Array(groups)];
        // A negative entry is a node that is being left.
        const todo = [firstChildren[0]];
        for (let node; (node = todo.pop()) !== undefined;) {
            if (node === 0) continue;
            const group = byFrame[this.nodeLabels[Math.abs(node)] - 1];
            if (node < 0) {
                openFrames[group]--;
                continue;
            }
            if (openFrames[group]++ === 0) totals[group] += sums[node];
            todo.push(siblings[node], -node, firstChildren[node]);
        }
        return totals;
    }
}
