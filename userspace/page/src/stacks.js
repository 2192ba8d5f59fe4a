/** @import { SiteRow, View } from "./data" */
/** @import { Sites } from "./sites.js" */
import { Load } from "./call_tree.js";
import { button, choice, div, el, fill, hint, notes, searchBox, section } from "./dom.js";
import { Flame, legend } from "./flame.js";
import { errorBar, table } from "./table.js";
import { bytes, count, largest, percent, range, sum } from "./units.js";

/** @type {Record<string, [label: string, meaning: string]>} */
export const VIEWS = {
    live: ["Live", "Survived a collection, and not freed by the end."],
    alloc: ["Allocated", "Everything allocated, whatever became of it."],
    garbage: ["Garbage", "Allocated and then freed."],
    peak: ["Peak", "Alive after the collection that left the heap fullest."],
    leaks: ["Growing", "Live at sites that keep growing."],
    gc: ["Promoted", "Moved to the old generation."],
};

/** @type {Record<string, string>} */
const OFF_HEAP_MEANINGS = { live: "Not freed by the end.", peak: "Held at the moment when the most was." };

/** @param {Sites} sites @param {View} view @param {boolean} isBytes @param {string} filter */
function siteTable(sites, view, isBytes, filter) {
    /** @param {SiteRow} row */
    const measured = (row) => (isBytes ? row[1] : row[2]);
    const format = isBytes ? bytes : count;
    const total = sum(view.rows.map((row) => measured(row)[0]));
    const rows = view.rows
        .filter(([site]) => !filter || `${sites.frame(site)} ${sites.type(site)}`.toLowerCase().includes(filter))
        .sort((left, right) => measured(right)[0] - measured(left)[0]);
    const most = largest(rows.map((row) => measured(row)[2]));
    /** @type {import("./table.js").Column<SiteRow>[]} */
    const columns = [
        { heading: "Site and class", className: "name", key: (row) => sites.frame(row[0]),
            cell: (row) => sites.link(row[0]) },
        { heading: "Share", className: "extra", key: (row) => measured(row)[0],
            cell: (row) => percent(measured(row)[0], total) },
        { heading: "Bytes", className: isBytes ? "" : "extra", key: (row) => row[1][0],
            cell: (row) => bytes(row[1][0]) },
        { heading: "Objects", className: isBytes ? "extra" : "", key: (row) => row[2][0],
            cell: (row) => count(row[2][0]) },
        { heading: "95% interval", key: (row) => measured(row)[1],
            cell: (row) => errorBar(measured(row), 0, most, range(measured(row), format)) },
        { heading: "Samples", className: "extra", key: (row) => row[3], cell: (row) => count(row[3]) },
    ];
    if (view.rows.some((row) => row[4] !== 0)) {
        columns.push({ heading: "Unchecked", className: "extra", key: (row) => row[4] / row[1][0],
            cell: (row) => percent(row[4], row[1][0]) });
    }
    return table(columns, rows);
}

/** The flame graph and the table of sites, for one view at a time. @param {Sites} sites */
export function stacksSection(sites) {
    const { report } = sites;
    const asked = report.views.find((each) => each.name === report.view);
    let view = asked && asked.rows.length !== 0 ? asked : sites.view("alloc");
    let isBytes = report.measure === "bytes";
    let filter = "";
    const flame = new Flame([report.tree], {
        classOf: (_, kind) => kind,
        describe: (box, root) =>
            `${isBytes ? bytes(box.after) : `${count(box.after)} objects`}, ${percent(box.after, root.after)}`,
    });
    const [summary, picked, rows] = [div("summary"), div("picked"), div("sites")];

    const showFlame = () => {
        const [load, { weights }, site] = [new Load([report.tree]), view, sites.picked];
        for (let at = 0; at < weights.length; at += 4) {
            if (site !== undefined && !sites.hasLeaf(site, weights[at])) continue;
            load.add(weights[at], weights[at + (isBytes ? 1 : 2)], weights[at + 3]);
        }
        flame.show(load);
        if (site === undefined) return fill(picked);
        fill(picked, el("span", {}, "Only ", el("code", {}, `${sites.frame(site)} ${sites.type(site)}`),
            load.leaves.length === 0 && ", which has nothing in this view"),
        button("Show all sites", () => sites.pick(undefined)));
    };
    const showTable = () => fill(rows, siteTable(sites, view, isBytes, filter));
    const show = () => {
        const total = view.name === "gc" ? bytes(sum(view.rows.map((row) => row[1][0])))
            : `${bytes(view.total[0])} (${range(view.total, bytes)})`;
        const isUnknown = view.missing || (view.name === "gc" && !report.timeline.knowsMoves);
        const unsaid = view.notes.filter((note) => note === view.missing || !sites.view("live").notes.includes(note));
        const meaning = (report.jvm.isOffHeap && OFF_HEAP_MEANINGS[view.name]) || VIEWS[view.name][1];
        fill(summary, hint(el("b", {}, isUnknown ? "Unknown" : total), `. ${meaning}`), notes(unsaid));
        showTable();
    };
    const update = () => {
        show();
        showFlame();
    };
    const views = choice(report.views.map(({ name }) => [name, VIEWS[name][0]]), view.name, (name) => {
        view = sites.view(name);
        update();
    });
    const measures = choice([["bytes", "Bytes"], ["objects", "Objects"]], report.measure, (measure) => {
        isBytes = measure === "bytes";
        update();
    });
    const search = searchBox("Filter sites", (text) => {
        filter = text;
        showTable();
    });
    show();
    sites.follow(showFlame);
    return section("stacks", "Where the memory comes from", div("controls", views, measures), summary, picked,
        flame.element, legend([["app", "Your code"], ["jdk", "JDK and libraries"], ["class", "Allocated class"]]),
        div("controls", el("h3", {}, "Sites"), search), rows);
}
