/** @import { Flow } from "./data" */
/** @import { SankeyGraph } from "d3-sankey" */
import { sankey, sankeyLeft, sankeyLinkHorizontal } from "d3-sankey";
import { div, el, fill, onWidth } from "./dom.js";
import { bytes, sum } from "./units.js";

const HEIGHT_PX = 280;
/** Objects move only from left to right in this order. */
const STAGES = ["eden", "survivor", "humongous", "old", "heap"];
const ENDS = ["freed", "not freed"];

/** @param {string} space */
const stageOf = (space) => (space === "unknown" ? "heap" : space.replace(/\d/, ""));

/** Moves within a stage, as between survivor spaces, are left out. @param {Flow} flow */
function linksOf({ spaces, born, moved, freed }) {
    /** @param {number[]} bySpace @param {string} stage */
    const within = (bySpace, stage) => sum(bySpace.filter((_, space) => stageOf(spaces[space]) === stage));
    /** @param {string} from @param {string} to */
    const between = (from, to) => within(moved.map((targets) => within(targets, to)), from);
    return STAGES.flatMap((source, index) => {
        const arrived = within(born, source) + sum(STAGES.slice(0, index).map((from) => between(from, source)));
        const links = STAGES.slice(index + 1).map((target) => ({ source, target, value: between(source, target) }));
        links.push({ source, target: ENDS[0], value: within(freed, source) });
        return [...links, { source, target: ENDS[1], value: arrived - sum(links.map((link) => link.value)) }];
    }).filter((link) => link.value > 0);
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function svg(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
    element.append(...children);
    return element;
}

/** @param {ReturnType<typeof linksOf>} links @param {number} widthPx */
function diagram(links, widthPx) {
    const names = [...STAGES, ...ENDS].filter((name) => links.some((link) => Object.values(link).includes(name)));
    /** @type {SankeyGraph<{name: string}, object>} */
    const graph = { nodes: names.map((name) => ({ name })), links: links.map((link) => ({ ...link })) };
    const layout = /** @type {typeof sankey<{name: string}, object>} */ (sankey)();
    layout.nodeId((node) => node.name).nodeWidth(10).nodePadding(36).extent([[0, 20], [widthPx, HEIGHT_PX - 20]])
        .nodeAlign((node, columns) => (ENDS.includes(node.name) ? columns - 1 : sankeyLeft(node, columns)))(graph);

    const bands = graph.links.map((link, index) => svg("path", {
        "d": sankeyLinkHorizontal()(link) ?? "",
        "stroke-width": Math.max(1, link.width ?? 0),
        "class": links[index].target.replace(" ", "-"),
    }, svg("title", {}, linkLabel(links[index]))));
    const stages = graph.nodes.flatMap(({ name, value = 0, x0 = 0, x1 = 0, y0 = 0, y1 = 0 }) => {
        const isEnd = ENDS.includes(name);
        const x = isEnd ? x0 - 6 : x1 + 6;
        return [
            svg("rect", { x: x0, y: y0, width: x1 - x0, height: Math.max(1, y1 - y0), rx: 2 }),
            svg("text", { x, "y": (y0 + y1) / 2 - 3, "text-anchor": isEnd ? "end" : "start" },
                name, svg("tspan", { x, dy: 15 }, bytes(value))),
        ];
    });
    return svg("svg", { width: widthPx, height: HEIGHT_PX }, ...bands, ...stages);
}

/** Moves each label down until it is clear of those above it. @param {SVGElement} picture that is in the page */
function separateLabels(picture) {
    /** @type {DOMRect[]} */
    const taken = [];
    const labels = [...picture.querySelectorAll("text")].map((label) => ({ label, box: label.getBBox() }));
    for (const { label, box } of labels.sort((left, right) => left.box.y - right.box.y)) {
        const top = box.y;
        /** @param {DOMRect} other */
        const touches = ({ x, y, width, height }) =>
            box.x < x + width + 4 && x < box.x + box.width + 4 && box.y < y + height && y < box.y + box.height;
        for (let other; (other = taken.find(touches));) box.y = other.y + other.height + 1;
        label.setAttribute("transform", `translate(0 ${box.y - top})`);
        taken.push(box);
    }
    picture.setAttribute("height", String(Math.max(HEIGHT_PX, ...taken.map(({ y, height }) => y + height))));
}

/** @param {{source: string, target: string, value: number}} link */
const linkLabel = ({ source, target, value }) => `${source} → ${target}: ${bytes(value)}`;

/** @param {Flow} flow */
export function flowFigure(flow) {
    const links = linksOf(flow);
    const holder = div("chart flow");
    onWidth(holder, (widthPx) => {
        if (links.length === 0) return;
        const picture = diagram(links, widthPx);
        fill(holder, picture);
        separateLabels(picture);
    });
    return el("figure", {}, holder, div("legend", ...links.map((link) => el("span", {}, linkLabel(link)))));
}
