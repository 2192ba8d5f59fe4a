/** @import { Changes, Comparison, GraphChanges, SiteChange } from "./data" */
/** @import { Look } from "./flame.js" */
/** @import { Box, Graph } from "./graph.js" */
/** @import { Column } from "./table.js" */
import { CallTree, Load } from "./call_tree.js";
import { heapLines, rateLines, timeChart } from "./charts.js";
import { choice } from "./controls.js";
import { div, el, fill, hint, notes, section } from "./dom.js";
import { Flame, legend } from "./flame.js";
import { forEachWeight, siteLink } from "./sites.js";
import { VIEWS } from "./stacks.js";
import { follow } from "./state.js";
import { Table, intervalColumn } from "./table.js";
import { MARKS } from "./timeline.js";
import { bytes, largest, range, signedBytes } from "./units.js";

/** Colours by the verdicts that came with the page. @param {GraphChanges[]} graphs @param {() => Changes} chosen
 * @returns {Look} */
function changeLook(graphs, chosen) {
    /** @type {WeakMap<Graph, Map<string, number[]>>} */
    const byGraph = new WeakMap();
    /** The interval of a box's change, if that is more than noise. @param {Box} box @param {Graph} graph */
    const changeOf = ({ leaves }, graph) => {
        if (!byGraph.has(graph)) {
            const { changed } = /** @type {GraphChanges} */ (graphs.find(({ view, start, hasLines }) =>
                view === chosen().view && start === graph.start && hasLines === graph.hasLines));
            byGraph.set(graph, new Map(changed.map(([first, count, ...ends]) => [`${first} ${count}`, ends])));
        }
        return byGraph.get(graph)?.get(`${leaves[0]} ${leaves.length}`);
    };
    return {
        classOf: (box, graph) => {
            if (!changeOf(box, graph)) return "same";
            const isLarge = Math.max(box.before, box.after) >= 2 * Math.min(box.before, box.after);
            return (box.after > box.before ? "grew" : "shrank") + (isLarge ? " much" : "");
        },
        describe: (box, graph) => {
            const [{ unit }, ends] = [chosen(), changeOf(box, graph)];
            return `${bytes(box.before)}${unit} → ${bytes(box.after)}${unit}, ` +
                (ends ? `a change of ${range([0, ends[0], ends[1]], signedBytes)}${unit}` : "within noise");
        },
    };
}

/** @param {Changes} changes @param {Flame} flame @returns {Column<SiteChange>[]} */
const changeColumns = ({ sites, unit }, flame) => [
    { heading: "Site and class", className: "name", key: (site) => site.frame,
        cell: (site) => siteLink(site.frame, site.type, () => flame.search(`${site.method} ${site.type}`)) },
    { heading: "Before", key: (site) => site.before[0], cell: (site) => bytes(site.before[0]) + unit },
    { heading: "After", key: (site) => site.after[0], cell: (site) => bytes(site.after[0]) + unit },
    { heading: "Change", key: (site) => site.change[0], cell: (site) => signedBytes(site.change[0]) + unit },
    intervalColumn(sites, (site) => site.change, (amount) => signedBytes(amount) + unit),
];

/** @param {Comparison} comparison */
function changesSection({ changes: all, graphs, runs }) {
    const tree = new CallTree(runs.map((run) => run.tree));
    const views = choice("view", all.map(({ view }) => [view, VIEWS[view][0]]),
        { first: all.find(({ sites }) => sites.length !== 0)?.view });
    const chosen = () => /** @type {Changes} */ (all.find(({ view }) => view === views.value()));
    const flame = new Flame(tree, changeLook(graphs, chosen));
    /** @type {Table<SiteChange>} */
    const table = new Table("sort");
    const summary = div("summary");
    follow(["view"], () => {
        const [changes, load] = [chosen(), new Load(tree)];
        changes.sides.forEach(({ weights, scale }, side) => forEachWeight({ weights, cells: [] }, undefined,
            (leaf, amount) => load.add(tree.firstLeaves[side] + leaf, scale * amount)));
        flame.show(load);
        fill(summary, el("h1", {}, changes.title),
            changes.sites.length !== 0 && table.show(changeColumns(changes, flame), changes.sites));
    });
    return el("section", { id: "changes" }, div("controls", views.element), summary, flame.element,
        legend([["grew much", "Doubled, or new"], ["grew", "Grew"], ["same", "Within noise"], ["shrank", "Shrank"],
            ["shrank much", "Halved, or gone"]]),
        hint("A frame's width is the sum of both runs, so code that is gone shows too."));
}

/** @param {Comparison} comparison */
function runsSection({ table: [files, ...rows], flagCount, runs }) {
    const body = rows.map(([heading, ...cells], row) => el("tr", { className: row < flagCount ? "flag" : "" },
        el("th", {}, heading), ...cells.map((cell) => el("td", {}, cell))));
    return section("runs", "The runs",
        flagCount === 0 && hint("No heap or GC flag that was given to a JVM differs between them."),
        div("table runs", el("table", {}, el("thead", {}, el("tr", {}, ...files.map((file) => el("th", {}, file)))),
            el("tbody", {}, ...body))),
        notes(runs.flatMap((run, index) => run.notes.map((note) => `${files[index + 1]}: ${note}`))));
}

/** @param {Comparison} comparison */
function timelinesSection({ table: [files], runs }) {
    const timelines = runs.map((run) => run.timeline);
    const lengthNs = largest(timelines.map(({ fromNs, toNs }) => toNs - fromNs));
    const [mostHeap, mostRate] = [heapLines, rateLines].map((linesOf) =>
        largest(timelines.flatMap(linesOf).flatMap((line) => line.values.map(Number))));
    const columns = timelines.map((timeline, run) => {
        const toNs = timeline.fromNs + lengthNs;
        return div("run", el("h3", {}, files[run + 1]),
            timeChart("Heap", timeline, heapLines(timeline), { most: mostHeap, toNs }).element,
            timeChart("Allocation rate", timeline, rateLines(timeline), { most: mostRate, toNs, unit: "/s" }).element);
    });
    return section("timeline", "Over time", hint(`All runs have the same scales. ${MARKS}`), div("pair", ...columns));
}

/** @param {Comparison} comparison */
export function comparisonSections(comparison) {
    return [comparison.changes.length !== 0 && changesSection(comparison), runsSection(comparison),
        timelinesSection(comparison)];
}
