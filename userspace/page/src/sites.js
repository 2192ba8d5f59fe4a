/** @import { By, Report, View } from "./data" */
/** @import { Range } from "./range.js" */
import { CallTree, Load } from "./call_tree.js";
import { button, copy, el } from "./dom.js";
import { get, set } from "./state.js";
import { percent, plural, sum } from "./units.js";

/** A row of the table that the page is narrowed to.
 * @typedef {{by: By, index: number, label: string, hasLeaf: (leaf: number) => boolean}} Pick */

/** A report's stacks, the rows that they add to, and the row that the reader has picked. */
export class Sites {
    /** For each site, one of its leaves. @type {number[]} */
    #leaves = [];
    /** @type {{text: string, pick?: Pick}} */
    #picked = { text: "" };

    /** @param {Report} report */
    constructor(report) {
        this.report = report;
        this.tree = new CallTree([report.tree]);
        report.leafSites.forEach((site, leaf) => (this.#leaves[site] = leaf));
    }

    /** @param {string} name */
    view(name) {
        return /** @type {View} */ (this.report.views.find((view) => view.name === name));
    }

    /** "app.Cache.put(Cache.java:42)" @param {number} site */
    frame(site) {
        return this.tree.text(this.tree.leafSites[this.#leaves[site]]);
    }

    /** @param {number} site */
    type(site) {
        return this.tree.type(this.#leaves[site]);
    }

    /** @param {By} by @param {number} index of a row */
    label(by, index) {
        return by === "site" ? `${this.frame(index)} ${this.type(index)}` : this.report.groupings[by].labels[index];
    }

    /** -1 if there is no such row. @param {By} by @param {string} label */
    indexOf(by, label) {
        if (by !== "site") return this.report.groupings[by].labels.indexOf(label);
        return this.#leaves.findIndex((_, site) => this.label(by, site) === label);
    }

    /** The row that a leaf is charged to. @param {By} by @param {number} leaf */
    rowOf(by, leaf) {
        if (by === "site") return this.report.leafSites[leaf];
        const groups = this.report.groupings[by];
        return "byLeaf" in groups ? groups.byLeaf[leaf] : groups.byFrame[this.tree.leafSites[leaf] - 1];
    }

    /** For each frame its method or package; otherwise none. @param {By} by */
    byFrame(by) {
        return by === "method" || by === "package" ? this.report.groupings[by].byFrame : undefined;
    }

    /** A method or package has all the stacks that pass through it. @param {By} by @param {number} index
     * @returns {Pick} */
    pickOf(by, index) {
        const byFrame = this.byFrame(by);
        const passes = byFrame && this.tree.passesThrough((label) => byFrame[label - 1] === index);
        return { by, index, label: this.label(by, index),
            hasLeaf: (leaf) => this.rowOf(by, leaf) === index || Boolean(passes?.(leaf)) };
    }

    get picked() {
        const text = get("only");
        if (text !== this.#picked.text) {
            const [, by, label] = /** @type {[string, By?, string?]} */ (
                /^(site|method|package|pool):(.*)/.exec(text) ?? [""]);
            const index = by && label ? this.indexOf(by, label) : -1;
            this.#picked = { text, pick: by && index !== -1 ? this.pickOf(by, index) : undefined };
        }
        return this.#picked.pick;
    }

    /** @param {View} view @param {{isBytes?: boolean, range?: Range, pick?: Pick}} options */
    load(view, { isBytes = true, range, pick }) {
        const load = new Load(this.tree);
        forEachWeight(view, range, (leaf, bytes, objects) => {
            if (!pick || pick.hasLeaf(leaf)) load.add(leaf, isBytes ? bytes : objects);
        });
        return load;
    }

    /** For each slot, the bytes of a pick that were allocated in it. @param {Pick} pick */
    allocatedSeries(pick) {
        const series = this.report.timeline.allocated.map(() => 0);
        forEachCell(this.view("alloc"), pick, (bytes, first) => (series[first] += bytes));
        return series;
    }

    /** For each slot, the bytes that a pick held at its end, in objects that survived a collection.
     * @param {Pick} pick */
    heldSeries(pick) {
        const series = this.report.timeline.allocated.map(() => 0);
        forEachCell(this.view("live"), pick, (bytes, first, until) => {
            for (let slot = first; slot < Math.min(until, series.length); slot++) series[slot] += bytes;
        });
        return series;
    }

    /** The row's name, which picks it. @param {number} index @param {By} by */
    link(index, by = "site") {
        const pick = () => {
            set({ only: `${by}:${this.label(by, index)}`, zoom: "" });
            document.getElementById("stacks")?.scrollIntoView();
        };
        return by === "site" ? siteLink(this.frame(index), this.type(index), pick)
            : siteLink(this.label(by, index), "", pick);
    }

    /** Copies the heaviest stack of a load. There is no button for an empty one. @param {Load} load */
    copyButton(load) {
        return load.leaves.length !== 0 && button("Copy stack", () => {
            const leaf = load.heaviest();
            const share = percent(load.amounts[leaf], sum(load.leaves.map((each) => load.amounts[each])));
            copy(load.leaves.length === 1 ? "The only stack"
                : `The heaviest of ${plural(load.leaves.length, "stack")}, with ${share}`,
            this.tree.stackText(this.tree.leafNodes[leaf]));
        });
    }
}

/**
 * What the leaves weigh in a view. In a range, a leaf may come several times.
 * @param {{weights: number[], cells: number[]}} view @param {Range | undefined} range
 * @param {(leaf: number, bytes: number, objects: number, samples: number) => void} visit
 */
export function forEachWeight({ weights, cells }, range, visit) {
    const [numbers, step] = range ? [cells, 7] : [weights, 4];
    for (let at = 0; at < numbers.length; at += step) {
        if (range && (cells[at + 4] < range.from || cells[at + 5] >= range.to || cells[at + 6] < range.to)) continue;
        visit(numbers[at], numbers[at + 1], numbers[at + 2] / 100, numbers[at + 3]);
    }
}

/** @param {View} view @param {Pick} pick @param {(bytes: number, first: number, until: number) => void} visit */
function forEachCell({ cells }, pick, visit) {
    for (let at = 0; at < cells.length; at += 7) {
        if (pick.hasLeaf(cells[at])) visit(cells[at + 1], cells[at + 4], cells[at + 6]);
    }
}

/** @param {string} frame @param {string} type @param {() => void} onclick */
export function siteLink(frame, type, onclick) {
    const link = button(frame, onclick);
    link.className = "link";
    return el("code", {}, link, type !== "" && " ", type !== "" && el("span", { className: "type" }, type));
}
