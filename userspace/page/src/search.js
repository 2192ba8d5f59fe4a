/** @import { HeldSite, Holder, LoaderGroup, Search } from "./data" */
/** @import { Sites } from "./sites.js" */
import { CallTree, Load } from "./call_tree.js";
import { measureChoice } from "./controls.js";
import { button, div, el, hint, section } from "./dom.js";
import { Flame, legend, plainLook } from "./flame.js";
import { follow } from "./state.js";
import { bytes, count, duration, percent, plural, range } from "./units.js";

const FIRST_ENTRIES = 5;
const SHOWN_PARTS = 4;

/** @param {HeldSite} held @param {Sites} sites @param {number} site */
const isSite = (held, sites, site) => held.frame === sites.frame(site) && held.type === sites.type(site);

/** Names the holder that keeps most of a site's objects, if a search found one.
 * @param {Sites} sites @param {number} site */
export function heldBy(sites, site) {
    const [first] = (sites.report.search?.holders ?? [])
        .flatMap((holder) => holder.sites.filter((held) => isSite(held, sites, site)).map((held) => ({ holder, held })))
        .sort((left, right) => right.held.bytes[0] - left.held.bytes[0]);
    return first && el("p", { className: "held-by" }, `About ${bytes(first.held.bytes[0])} of it is held by `,
        el("code", {}, el("b", {}, first.holder.text)), ".");
}

/** @param {Search} search */
function makeup({ parts, used }) {
    /** @param {number} index */
    const classOf = (index) => (index === 0 ? "strong" : parts[index].label === "garbage" ? "jdk" : "class");
    const pieces = parts.map((part, index) => {
        const piece = el("div", { className: classOf(index), title: part.label });
        piece.style.flexGrow = String(part.bytes / used);
        return piece;
    });
    return div("makeup", div("pieces", ...pieces),
        legend(parts.map((part, index) => [classOf(index), `${bytes(part.bytes)} ${part.label}`])));
}

/** @param {Node} name @param {number} amount @param {number} used @param {string} more
 * @param {[label: string, lines: (Node | string)[]][]} details */
function entry(name, amount, used, more, details) {
    const figures = div("figures", el("b", {}, bytes(amount)), ` ${percent(amount, used)}`, div("type", more));
    const terms = details.filter(([, lines]) => lines.length !== 0).flatMap(([label, lines]) =>
        [el("dt", {}, label), el("dd", {}, ...lines.map((line) => div("line", line)))]);
    return div("entry", figures, div("about", div("site", name), el("dl", {}, ...terms)));
}

/** @param {string} chain */
const chainLines = (chain) => (chain ? [el("code", {}, chain)] : []);

/** @param {HeldSite} held @param {Sites | undefined} sites */
function siteLine(held, sites) {
    const site = sites?.indexOf("site", `${held.frame} ${held.type}`) ?? -1;
    const name = sites && site !== -1 ? sites.link(site)
        : el("code", {}, held.frame, " ", el("span", { className: "type" }, held.type));
    return el("span", {}, name, ` about ${bytes(held.bytes[0])} `,
        el("span", { className: "type" }, `(${range(held.bytes, bytes)}, ${plural(held.samples, "sample")})`));
}

/** @param {Holder} holder @param {number} used @param {() => void} show @param {Sites | undefined} sites */
function holderEntry({ text, retained, chain, classes, sites: held }, used, show, sites) {
    const link = button(text, show);
    link.className = "link";
    const kept = classes.filter(({ amount }) => amount[0] >= retained[0] / 100).slice(0, SHOWN_PARTS)
        .map(({ type, amount }) => el("span", {}, el("code", {}, type), ` ${bytes(amount[0])} `,
            el("span", { className: "type" }, `(${count(amount[1])})`)));
    return entry(el("code", {}, link), retained[0], used, plural(retained[1], "object"), [
        ["Through", chainLines(chain)], ["Keeps", kept],
        ["Allocated at", held.slice(0, SHOWN_PARTS).map((site) => siteLine(site, sites))]]);
}

/** @param {LoaderGroup} group @param {number} used */
function loaderEntry({ type, isLeaked, loaders, classes, retained, chain }, used) {
    return entry(el("code", {}, `${loaders} ${isLeaked ? "leaked " : ""}${type}`), retained[0], used,
        `${classes.toLocaleString("en")} ${classes === 1 ? "class" : "classes"}`, [["Pinned by", chainLines(chain)]]);
}

/**
 * Those that are not worth a first look are folded away.
 * @template Item
 * @param {string} className @param {Item[]} items the weightiest first
 * @param {(item: Item, index: number) => boolean} isWeighty @param {(item: Item) => HTMLElement} draw
 */
function entries(className, items, isWeighty, draw) {
    const shown = Math.min(FIRST_ENTRIES, items.filter(isWeighty).length);
    const rest = items.slice(shown);
    return div(className, ...items.slice(0, shown).map(draw), rest.length !== 0 &&
        el("details", {}, el("summary", {}, `${rest.length} ${shown === 0 ? "small" : "more"}`), ...rest.map(draw)));
}

/** @param {Search} search */
function dominators({ tree, amounts }) {
    const [links, measures] = [new CallTree([tree]), measureChoice("tree-measure", "bytes")];
    const flame = new Flame(links, plainLook(measures.value), { prefix: "tree-", starts: [["class", "Class"]] });
    follow(["tree-measure"], () => {
        const load = new Load(links);
        amounts.forEach((amount, leaf) => load.add(leaf, amount[measures.value() === "bytes" ? 0 : 1]));
        flame.show(load);
    });
    const element = section("dominators", "The dominator tree",
        hint("Roots are at the top. A link is as wide as what would be freed without it."),
        div("controls", measures.element), flame.element,
        legend([["app", "Your classes"], ["jdk", "JDK and libraries"], ["class", "Retained class"]]));
    return { flame, element };
}

/** What retains the heap, and then its flame graph. `sites` are those of the recording that holds the search.
 * @param {Search} search @param {Sites} [sites] */
export function searchSections(search, sites) {
    const { used, holders, loaders, timeNs, pausedNs } = search;
    const { flame, element } = dominators(search);
    /** @param {Holder} holder */
    const draw = (holder) => holderEntry(holder, used, () => flame.search(holder.text), sites);
    const [first] = holders;
    const headline = !first ? "No holder stands out"
        : `${first.text} retains ${bytes(first.retained[0])}, ${percent(first.retained[0], used)} of the heap in use`;
    const answer = el("section", { id: "holders" }, el(sites ? "h2" : "h1", {}, headline),
        hint(`${bytes(used)} was in use${sites ? ` at ${duration(timeNs)}` : ""}. ` +
            `Copying the heap paused the JVM for ${duration(pausedNs)}.`),
        makeup(search),
        entries("holders", holders, (holder, index) => index === 0 || holder.retained[0] >= used / 100, draw),
        loaders.length !== 0 && el("h3", {}, "Class loaders"),
        entries("loaders", loaders, (group) => group.isLeaked || group.retained[0] >= used / 100,
            (group) => loaderEntry(group, used)));
    return [answer, element];
}
