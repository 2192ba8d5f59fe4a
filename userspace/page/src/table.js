/** @import { Interval } from "./data" */
import { button, div, el, fill } from "./dom.js";
import { follow, get, set } from "./state.js";
import { plural, range } from "./units.js";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {(row: Row) => Node | string} cell
 * @property {(row: Row) => number | string} key numbers sort from the largest, and text from A
 * @property {string} [id] in the state, if the heading varies with what the table shows
 * @property {string} [className] "name" for the column that takes the spare width
 */

/**
 * A table that sorts by any column, and shows its rows a few at a time.
 * @template Row
 */
export class Table {
    #sortKey;
    /** @type {Column<Row>[]} */
    #columns = [];
    /** @type {Row[]} */
    #rows = [];
    #shown = FIRST_ROWS;
    #head = el("tr");
    #body = el("tbody");
    #more = button("", () => {
        this.#shown += MORE_ROWS;
        this.#draw();
    });
    element = div("table", el("table", {}, el("thead", {}, this.#head), this.#body), this.#more);

    /** @param {string} sortKey where the state has the column to sort by, after a "-" if the order is reversed */
    constructor(sortKey) {
        this.#sortKey = sortKey;
        follow([sortKey], () => this.#draw());
    }

    /** @param {Column<Row>[]} columns @param {Row[]} rows in their first order */
    show(columns, rows) {
        [this.#columns, this.#rows, this.#shown] = [columns, rows, FIRST_ROWS];
        fill(this.#head, ...columns.map(({ heading, id = heading, className = "" }) => el("th", { className },
            button(heading, () => set({ [this.#sortKey]: get(this.#sortKey) === id ? `-${id}` : id })))));
        this.#draw();
        return this.element;
    }

    #sortedRows() {
        const order = get(this.#sortKey);
        const index = this.#columns.findIndex(({ heading, id = heading }) => id === order.replace(/^-/, ""));
        for (const cell of this.#head.cells) cell.ariaSort = null;
        if (index === -1) return this.#rows;
        const keyed = this.#rows.map((row) => ({ row, key: this.#columns[index].key(row) }));
        const isAscending = (typeof keyed[0]?.key === "string") !== order.startsWith("-");
        this.#head.cells[index].ariaSort = isAscending ? "ascending" : "descending";
        keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)) * (isAscending ? 1 : -1));
        return keyed.map(({ row }) => row);
    }

    #draw() {
        /** A narrow page shows each cell's heading beside it. @param {Row} row @param {Column<Row>} column */
        const cellOf = (row, { heading, cell, className = "" }) => {
            const element = el("td", { className }, cell(row));
            element.dataset.heading = heading;
            return element;
        };
        fill(this.#body, ...this.#sortedRows().slice(0, this.#shown).map((row) =>
            el("tr", {}, ...this.#columns.map((column) => cellOf(row, column)))));
        this.#more.hidden = this.#rows.length <= this.#shown;
        this.#more.textContent = `Show more of ${plural(this.#rows.length, "row")}`;
    }
}

/**
 * A column of 95% intervals: their ends, and a bar from 0 to the estimate with a whisker between those.
 * @template Row
 * @param {Row[]} rows @param {(row: Row) => Interval} intervalOf @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
export function intervalColumn(rows, intervalOf, format) {
    const least = rows.reduce((low, row) => Math.min(low, intervalOf(row)[1]), 0);
    const most = rows.reduce((high, row) => Math.max(high, intervalOf(row)[2]), 0);
    /** @param {string} className @param {number} from @param {number} to */
    const span = (className, from, to) => {
        const element = div(className);
        element.style.left = `${(100 * (from - least)) / (most - least)}%`;
        element.style.width = `${(100 * (to - from)) / (most - least)}%`;
        return element;
    };
    /** @param {Row} row */
    const cell = (row) => {
        const [estimate, low, high] = intervalOf(row);
        const bar = span(estimate < 0 ? "bar below" : "bar", Math.min(0, estimate), Math.max(0, estimate));
        return el("span", { className: "interval" }, range(intervalOf(row), format),
            div("error-bar", bar, span("whisker", low, high)));
    };
    return { id: "Interval", heading: "95% interval", key: (row) => intervalOf(row)[1], cell };
}
