// What render/html/ and render/retention/retention_html.cpp write. Amounts are bytes, and all text is printable.

/** An estimate and its 95% interval. */
export type Interval = [estimate: number, low: number, high: number];

export interface Tree {
    frames: [method: string, place: string][];
    /** The frames that are neither the JDK's, a well-known library's nor generated. */
    ownFrames: number[];
    classes: string[];
    /** Two numbers for each stack: its caller, which comes before it, and its frame. Stack 0 is empty. */
    stacks: number[];
    /** Three for each stack and class that was sampled: the stack, the class, and the frame of its site. */
    leaves: number[];
}

/** Four numbers for each leaf in a view: the leaf, bytes, hundredths of objects, and samples. */
export type Weights = number[];

/** Where a flame graph begins to follow each stack. From all but the root it goes towards the root. */
export type GraphStart = "root" | "site" | "innermost" | "class";

/** `heapAfter` is 0 if it is unknown. */
export type Collection = [
    startNs: number, pauseNs: number, kind: string, cause: string, freed: number, promoted: number, heapAfter: number,
];

/** The lists of numbers have one for each slot. */
export interface Timeline {
    fromNs: number;
    toNs: number;
    slotNs: number;
    knowsDeaths: boolean;
    knowsMoves: boolean;
    carried: number;
    allocated: number[];
    /** The change in what the watched objects weigh. */
    net: number[];
    promoted: number[];
    /** The highest of each slot that has any. */
    readings: [timeNs: number, used: number, committed: number][];
    collections: Collection[];
}

export type By = "site" | "method" | "package" | "pool";

/** Nine numbers for each row, in no order: its index, the Intervals of bytes and objects, samples, and unchecked bytes. */
export type Rows = number[];

export interface View {
    name: string;
    /** Why there is nothing to show, if that is so. */
    missing: string;
    notes: string[];
    total: Interval;
    siteRows: Rows;
    groupRows: Record<Exclude<By, "site">, Rows>;
    weights: Weights;
    /** Seven numbers for each of the cells that ranges are made of: those of Weights, and then an analysis::SlotSpan. */
    cells: number[];
    /** Whether the cells are a random part, with weights to match. */
    isThinned: boolean;
}

/** It is only a suspect if there is a doubt. Of a group of sites, `group` is the label and `site` the largest. */
export interface Leak {
    site: number; group: string; doubt: string; rate: Interval; bytes: number; sinceNs: number; isGrowing: boolean;
}
export interface Lifetimes { time: number[]; age: number[] }
export interface Detail { site: number; lifetimes: Lifetimes }
export interface Flow { spaces: string[]; born: number[]; moved: number[][]; freed: number[] }

/** Exact. */
export type Amount = [bytes: number, objects: number];

export interface HeldSite { frame: string; type: string; bytes: Interval; samples: number }
export interface Holder {
    text: string;
    retained: Amount;
    /** Empty if the holder is a root. */
    chain: string;
    classes: { type: string; amount: Amount }[];
    sites: HeldSite[];
}
export interface LoaderGroup {
    type: string; isLeaked: boolean; loaders: number; classes: number; retained: Amount; chain: string;
}

export interface Search {
    timeNs: number;
    pausedNs: number;
    used: number;
    /** They add up to `used`. The first is what is strongly held. */
    parts: { label: string; bytes: number }[];
    holders: Holder[];
    loaders: LoaderGroup[];
    /** The dominators, with links for frames. */
    tree: Tree;
    /** One for each leaf. */
    amounts: Amount[];
}

export interface OutsideFinding { kind: string; isLeak: boolean; isMain: boolean; title: string; text: string }

/** The lists of numbers have one for each slot of the Timeline, which is 0 without a reading. */
export interface Outside {
    findings: OutsideFinding[];
    /** The first is the heap. */
    parts: { word: string; label: string; values: number[] }[];
    threads: number[];
    classes: number[];
    loaders: number[];
}

/** The page of `why --tree`. */
export interface Why { pid: number; search: Search }

export interface Report {
    jvm: {
        main: string; pid: number; version: string; collector: string; startUnixMs: number;
        heapMax: number; heapUsed: number; predating: number; ending: string; isOffHeap: boolean;
        flags: { text: string; isErgonomic: boolean }[];
    };
    /** The options that the page was written with, quoted for a shell. */
    selection: { filters: string[]; others: string[]; hasFrom: boolean; hasTo: boolean };
    /** The Java heap or the memory off it, if the recording has sampled both. */
    otherMemory?: Report;
    view: string;
    measure: "bytes" | "objects";
    views: View[];
    leaks: Leak[];
    leastLeak: number;
    /** A sentence, if full collections ran at both ends. */
    heapChange: string;
    /** Whether `check` would pass "no leaks". */
    hasNoLeak: boolean;
    /** For each leaf, the row of its site. */
    leafSites: number[];
    /** The other rows' labels, and the row that each frame or leaf belongs to. */
    groupings: Record<"method" | "package", { labels: string[]; byFrame: number[] }> &
        { pool: { labels: string[]; byLeaf: number[] } };
    /** Only of each view's largest sites. */
    details: Detail[];
    tree: Tree;
    timeline: Timeline;
    outside: Outside;
    lifetimes: Lifetimes;
    /** The upper ends of the buckets. The last has none. */
    timeBoundsNs: number[];
    ageBounds: number[];
    flow: Flow;
    search?: Search;
}

export interface SiteChange { frame: string; method: string; type: string; before: Interval; after: Interval; change: Interval }

export interface Changes {
    view: string;
    title: string;
    unit: string;
    sites: SiteChange[];
    sides: { scale: number; weights: Weights }[];
}

/** The frames of one graph that changed by more than noise. See analysis::FrameChange. */
export interface GraphChanges {
    view: string;
    start: GraphStart;
    hasLines: boolean;
    changed: [firstLeaf: number, leaves: number, low: number, high: number][];
}

export interface Comparison {
    /** The files, then the flags that differ, then figures. Each row begins with its heading. */
    table: string[][];
    flagCount: number;
    /** There are trees only where there are changes. */
    runs: { notes: string[]; timeline: Timeline; tree: Tree }[];
    changes: Changes[];
    graphs: GraphChanges[];
}
