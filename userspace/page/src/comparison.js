/** @import { Changes, Comparison, Tree } from "./data" */
/** @import { Box } from "./call_tree.js" */
import { Load } from "./call_tree.js";
import { heapLines, rateLines, timeChart } from "./charts.js";
import { choice, div, el, fill, hint, notes, section } from "./dom.js";
import { Flame, legend } from "./flame.js";
import { siteLink } from "./sites.js";
import { VIEWS } from "./stacks.js";
import { errorBar, table } from "./table.js";
import { MARKS } from "./timeline.js";
import { bytes, largest, range, signedBytes } from "./units.js";

const NOISE_SIGMAS = 3.5;

/** @param {Box} box */
function toneOf({ before, after, variance }) {
    if (Math.abs(after - before) <= NOISE_SIGMAS * Math.sqrt(variance)) return "same";
    const isLarge = Math.max(before, after) >= 2 * Math.min(before, after);
    return (after > before ? "grew" : "shrank") + (isLarge ? " much" : "");
}

/** @param {Changes} changes @param {(method: string) => void} search */
function changeTable({ sites, unit }, search) {
    const least = -largest(sites.map((site) => -site.change[1]));
    const most = largest(sites.map((site) => site.change[2]));
    return table([
        { heading: "Site and class", className: "name", key: (site) => site.frame,
            cell: (site) => siteLink(site.frame, site.type, () => search(site.method)) },
        { heading: "Before", className: "extra", key: (site) => site.before[0],
            cell: (site) => bytes(site.before[0]) + unit },
        { heading: "After", className: "extra", key: (site) => site.after[0],
            cell: (site) => bytes(site.after[0]) + unit },
        { heading: "Change", key: (site) => site.change[0], cell: (site) => signedBytes(site.change[0]) + unit },
        { heading: "95% interval", key: (site) => site.change[1],
            cell: (site) => errorBar(site.change, least, most, range(site.change, signedBytes)) },
    ], sites);
}

/** @param {Changes[]} all @param {Tree[]} trees */
function changesSection(all, trees) {
    let changes = all.find((each) => each.sites.length !== 0) ?? all[0];
    const flame = new Flame(trees, {
        classOf: toneOf,
        describe: ({ before, after }) => `${bytes(before)}${changes.unit} → ${bytes(after)}${changes.unit}`,
    });
    const summary = div("summary");
    const show = () => {
        const load = new Load(trees);
        changes.sides.forEach(({ weights, scale }, side) => {
            for (let at = 0; at < weights.length; at += 4) {
                load.add(flame.firstLeaves[side] + weights[at], scale * weights[at + 1], weights[at + 3]);
            }
        });
        flame.show(load);
        fill(summary, el("h1", {}, changes.title),
            changes.sites.length !== 0 && changeTable(changes, (method) => flame.search(method)));
    };
    const views = choice(all.map(({ view }) => [view, VIEWS[view][0]]), changes.view, (view) => {
        changes = all.find((each) => each.view === view) ?? changes;
        show();
    });
    show();
    return el("section", { id: "changes" }, div("controls", views), summary, flame.element,
        legend([["grew much", "Doubled, or new"], ["grew", "Grew"], ["same", "Within noise"], ["shrank", "Shrank"],
            ["shrank much", "Halved, or gone"]]),
        hint("A frame's width is the sum of both runs, so code that is gone shows too."));
}

/** @param {Comparison} comparison */
function runsSection({ table: [files, ...rows], flagCount, runs }) {
    const body = rows.map(([heading, ...cells], row) => el("tr", { className: row < flagCount ? "flag" : "" },
        el("th", {}, heading), ...cells.map((cell) => el("td", {}, cell))));
    return section("runs", "The runs", flagCount === 0 && hint("They were given the same heap and GC flags."),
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
    const { changes, runs } = comparison;
    return [changes.length !== 0 && changesSection(changes, runs.map((run) => run.tree)), runsSection(comparison),
        timelinesSection(comparison)];
}
