/** @import { By, Report } from "./data" */
/** @import { Load } from "./call_tree.js" */
/** @import { Range } from "./range.js" */
/** @import { Choice, Row } from "./rows.js" */
/** @import { Sites } from "./sites.js" */
import { choice, measureChoice, searchBox } from "./controls.js";
import { button, div, el, fill, hint, notes, section } from "./dom.js";
import { Flame, legend, plainLook } from "./flame.js";
import { queryOf } from "./matches.js";
import { RANGE_KEYS, chosenRange, rangeCommand } from "./range.js";
import { GROUPINGS, columnsOf, meaningOf, rowsOf } from "./rows.js";
import { forEachWeight } from "./sites.js";
import { follow, get, set } from "./state.js";
import { Table } from "./table.js";
import { bytes, range as interval } from "./units.js";

/** @type {Record<string, [label: string, meaning: string, inRange: string]>} */
export const VIEWS = {
    live: ["Live", "Survived a collection, and not freed by the end.", "Allocated @, and still live then."],
    alloc: ["Allocated", "Everything allocated, whatever became of it.", "Allocated @."],
    garbage: ["Garbage", "Allocated and then freed.", "Allocated @, and freed by then."],
    peak: ["Peak", "Alive after the collection that left the heap fullest.",
        "Allocated @, and alive at the peak of the whole recording."],
    leaks: ["Growing", "Live at the sites that leak, or are suspected to.",
        "Allocated @ at the whole recording's leaks and suspects, and live at its end."],
    gc: ["Promoted", "Moved to the old generation.", "Moved to the old generation @."],
};

/** @type {Record<string, string>} */
const OFF_HEAP_MEANINGS = { live: "Not freed by the end.", peak: "Held at the moment when the most was." };

/** What the page cannot say about a range, and the command that can.
 * @param {Report} report @param {Choice} chosen @param {Range} range */
function rangeHint(report, { view, by, isBytes }, range) {
    const options = [`--view ${view.name}`, by !== "site" && `--by ${by}`, !isBytes && "--sort objects"];
    const lacking = { peak: "the range's own peak", leaks: "the range's own verdicts" }[view.name] ?? "95% intervals";
    const command = rangeCommand(report, range, options.filter((option) => option !== false));
    return hint(view.isThinned && "Ranges of so large a recording rest on a random part of its samples. ",
        `For ${lacking}, run `, el("code", { className: "command" }, command));
}

/** What the view counts, how much that is, and what to know about it. @param {Sites} sites @param {Choice} chosen */
function summaryOf(sites, chosen) {
    const [{ report }, { view, range }] = [sites, chosen];
    let amount = 0;
    forEachWeight(view, range, (_, more) => (amount += more));
    const isUnknown = view.missing || (view.name === "gc" && !report.timeline.knowsMoves);
    const total = isUnknown ? "Unknown" : range || view.name === "gc" ? bytes(amount)
        : `${bytes(view.total[0])} (95% interval: ${interval(view.total, bytes)})`;
    const meaning = range ? VIEWS[view.name][2].replace("@", `from ${range.endsS[0]} s to ${range.endsS[1]} s`)
        : (report.jvm.isOffHeap && OFF_HEAP_MEANINGS[view.name]) || VIEWS[view.name][1];
    return [hint(el("b", {}, total), `. ${meaning}`), range && rangeHint(report, chosen, range),
        notes(view.notes.filter((note) => note === view.missing || !sites.view("live").notes.includes(note)))];
}

/** The row that the flame graph is narrowed to. @param {Sites} sites @param {Load} load @param {Choice} chosen */
function pickedBar(sites, load, { range }) {
    const showAll = button("Show all", () => set({ only: "" }));
    if (!sites.picked) return get("only") === "" ? [] : ["The link names a row that this page lacks.", showAll];
    return [el("span", {}, "Only ", el("code", {}, sites.picked.label),
        load.leaves.length === 0 && `, which has nothing in this ${range ? "range" : "view"}`),
    sites.copyButton(load), showAll];
}

/** The flame graph and the table, for one view at a time. @param {Sites} sites */
export function stacksSection(sites) {
    const { report } = sites;
    const hasRows = report.views.some(({ name, weights }) => name === report.view && weights.length !== 0);
    const first = hasRows ? report.view : "alloc";
    const views = choice("view", report.views.map(({ name }) => [name, VIEWS[name][0]]), { first });
    const measures = measureChoice("measure", report.measure);
    const groupings = choice("by", Object.entries(GROUPINGS).map(([by, [label]]) => [/** @type {By} */ (by), label]));
    /** @returns {Choice} */
    const chosen = () => ({ view: sites.view(views.value()), by: groupings.value(),
        isBytes: measures.value() === "bytes", range: chosenRange(report.timeline).range });
    const flame = new Flame(sites.tree, plainLook(measures.value));
    /** @type {Table<Row>} */
    const table = new Table("sort");
    const [summary, picked, meaning] = [div("summary"), div("picked"), hint()];

    const keys = ["view", "measure", ...RANGE_KEYS];
    follow([...keys, "by"], () => fill(summary, ...summaryOf(sites, chosen())));
    follow([...keys, "only"], () => {
        const load = sites.load(chosen().view, { ...chosen(), pick: sites.picked });
        flame.show(load);
        fill(picked, ...pickedBar(sites, load, chosen()));
    });
    follow([...keys, "by", "filter"], () => {
        const [now, query] = [chosen(), queryOf(get("filter"))];
        const rows = rowsOf(sites, now);
        /** A pasted site finds its method too. @param {string} label */
        const isFound = (label) => label.includes(query) || query.startsWith(`${label}(`);
        const found = rows.filter(({ index }) => !query || isFound(sites.label(now.by, index).toLowerCase()));
        table.show(columnsOf(sites, now, rows), found);
        fill(meaning, query !== "" && found.length === 0 && el("b", {}, "No row matches. "),
            meaningOf(now.by, rows, report.jvm.isOffHeap));
    });
    return section("stacks", "Where the memory comes from", div("controls", views.element, measures.element), summary,
        picked, flame.element,
        legend([["app", "Your code"], ["jdk", "JDK and libraries"], ["class", "Allocated class"]]),
        div("controls", groupings.element, searchBox("filter", "Filter rows")), meaning, div("sites", table.element));
}
