/** @import { Sites } from "./sites.js" */
import { histogram } from "./charts.js";
import { div, el, fill, hint, section } from "./dom.js";
import { flowFigure } from "./flow.js";
import { follow } from "./state.js";
import { duration, sum } from "./units.js";

/** @param {Sites} sites */
export function lifetimesSection(sites) {
    const { timeBoundsNs, ageBounds, lifetimes, details, timeline, flow } = sites.report;
    if (!timeline.knowsDeaths) return section("lifetimes", "How long objects live", hint(sites.view("live").missing));
    const timeLabels = timeBoundsNs.map((ns, at) => (ns ? `≤${duration(ns)}` : `>${duration(timeBoundsNs[at - 1])}`));
    const ageLabels = ageBounds.map((age, at) =>
        (age === at ? `${age}` : `${ageBounds[at - 1] + 1}${age ? `–${age}` : "+"}`));
    const histograms = div("histograms");
    const { isOffHeap } = sites.report.jvm;
    const end = isOffHeap ? "within a quarter second of its free" : "at the collection that finds the object dead";
    follow(["only"], () => {
        const detail = details.find(({ site }) => sites.picked?.by === "site" && sites.picked.index === site);
        const { time, age } = detail?.lifetimes ?? lifetimes;
        fill(histograms,
            hint("The freed bytes of ", detail ? el("code", {}, sites.frame(detail.site)) : "all sites",
                ", over the page's whole time", sum(time) === 0 ? ": none." : `. A life ends ${end}.`),
            sum(time) !== 0 && div("pair", histogram("Time lived", timeLabels, time),
                !isOffHeap && histogram("Collections survived", ageLabels, age)));
    });
    if (isOffHeap) return section("lifetimes", "How long blocks live", histograms);
    return section("lifetimes", "How long objects live", histograms, el("h3", {}, "From birth to death, for all sites"),
        !timeline.knowsMoves && hint("This collector does not tell where objects move."), flowFigure(flow));
}
