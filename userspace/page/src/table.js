/** @import { Interval } from "./data" */
import { button, div, el, fill } from "./dom.js";
import { plural } from "./units.js";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {(row: Row) => Node | string} cell
 * @property {(row: Row) => number | string} key numbers sort from the largest, and text from A
 * @property {string} [className] "name" for the column that takes the spare width; "extra" hides it when narrow
 */

/**
 * A table that sorts by any column, and shows its rows a few at a time.
 * @template Row
 * @param {Column<Row>[]} columns @param {Row[]} rows in their first order
 */
export function table(columns, rows) {
    let shown = FIRST_ROWS;
    const body = el("tbody");
    const more = button("", () => {
        shown += MORE_ROWS;
        draw();
    });
    const draw = () => {
        fill(body, ...rows.slice(0, shown).map((row) =>
            el("tr", {}, ...columns.map(({ cell, className = "" }) => el("td", { className }, cell(row))))));
        more.hidden = rows.length <= shown;
        more.textContent = `Show more of ${plural(rows.length, "row")}`;
    };
    const headings = columns.map(({ heading, key, className = "" }) => {
        const cell = el("th", { className }, button(heading, () => {
            const keyed = rows.map((row) => ({ row, key: key(row) }));
            const first = typeof keyed[0]?.key === "string" ? "ascending" : "descending";
            const isAscending = cell.ariaSort ? cell.ariaSort === "descending" : first === "ascending";
            keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)) * (isAscending ? 1 : -1));
            rows = keyed.map(({ row }) => row);
            headings.forEach((other) => (other.ariaSort = null));
            cell.ariaSort = isAscending ? "ascending" : "descending";
            draw();
        }));
        return cell;
    });
    draw();
    return div("table", el("table", {}, el("thead", {}, el("tr", {}, ...headings)), body), more);
}

/**
 * A bar from 0 to the estimate, with a whisker over its interval.
 * @param {Interval} interval @param {number} least @param {number} most the ends of the axis
 * @param {string} title
 */
export function errorBar([estimate, low, high], least, most, title) {
    /** @param {string} className @param {number} from @param {number} to */
    const span = (className, from, to) => {
        const element = div(className);
        element.style.left = `${(100 * (from - least)) / (most - least)}%`;
        element.style.width = `${(100 * (to - from)) / (most - least)}%`;
        return element;
    };
    const bar = span(estimate < 0 ? "bar below" : "bar", Math.min(0, estimate), Math.max(0, estimate));
    return el("div", { className: "error-bar", title, role: "img" }, bar, span("whisker", low, high));
}
