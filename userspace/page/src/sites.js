/** @import { Report, View } from "./data" */
import { button, el } from "./dom.js";

/** A report with the site that the reader has picked. The sections follow that choice. */
export class Sites {
    /** @type {number | undefined} */
    picked;
    /** @type {(() => void)[]} */
    #listeners = [];

    /** @param {Report} report */
    constructor(report) {
        this.report = report;
        this.details = new Map(report.details.map((detail) => [detail.site, detail]));
    }

    /** @param {string} name */
    view(name) {
        return /** @type {View} */ (this.report.views.find((view) => view.name === name));
    }

    /** "app.Cache.put(Cache.java:42)" @param {number} site */
    frame(site) {
        return this.report.tree.frames[this.report.sites[site][0]].join("");
    }

    /** @param {number} site */
    type(site) {
        return this.report.sites[site][1];
    }

    /** @param {number} leaf @param {number} site */
    hasLeaf(site, leaf) {
        const { leaves, classes } = this.report.tree;
        return leaves[3 * leaf + 2] === this.report.sites[site][0] && classes[leaves[3 * leaf + 1]] === this.type(site);
    }

    /** @param {number | undefined} site */
    pick(site) {
        this.picked = site;
        this.#listeners.forEach((listener) => listener());
    }

    /** Calls it now, and at each pick. @param {() => void} listener */
    follow(listener) {
        this.#listeners.push(listener);
        listener();
    }

    /** The site's name, which picks it. @param {number} site */
    link(site) {
        return siteLink(this.frame(site), this.type(site), () => {
            this.pick(site);
            document.getElementById("stacks")?.scrollIntoView();
        });
    }
}

/** @param {string} frame @param {string} type @param {() => void} onclick */
export function siteLink(frame, type, onclick) {
    const link = button(frame, onclick);
    link.className = "link";
    return el("code", {}, link, " ", el("span", { className: "type" }, type));
}
