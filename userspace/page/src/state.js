// What the reader has chosen. It lives in the URL's fragment, so a reload, Back and a link all bring it back.
// A key that is absent reads as "", which stands for its default. Anyone can write a URL, so no value is trusted.

const read = () => new URLSearchParams(location.hash.slice(1));

let values = read();
/** @type {Set<() => void>} */
const followers = new Set();
/** The key that the history's last entry is for, while it is being typed. */
let typedKey = "";

/** @param {string} key */
export const get = (key) => values.get(key) ?? "";

/** Adds an entry to the history. Keystrokes into one key share theirs.
 * @param {Record<string, string>} changes @param {{isTyped?: boolean}} options */
export function set(changes, { isTyped = false } = {}) {
    const changed = Object.entries(changes).filter(([key, value]) => get(key) !== value);
    if (changed.length === 0) return;
    for (const [key, value] of changed) value === "" ? values.delete(key) : values.set(key, value);
    const key = isTyped ? changed[0][0] : "";
    history[isTyped && key === typedKey ? "replaceState" : "pushState"](null, "", `#${values}`);
    typedKey = key;
    followers.forEach((follower) => follower());
}

/** Calls `draw` now, and whenever one of the keys changes. @param {string[]} keys @param {() => void} draw */
export function follow(keys, draw) {
    let drawn = "";
    const follower = () => {
        const now = JSON.stringify(keys.map(get));
        if (now === drawn) return;
        drawn = now;
        draw();
    };
    followers.add(follower);
    follower();
}

/** For a page that is about to be built anew. */
export const forgetFollowers = () => followers.clear();

addEventListener("popstate", () => {
    [values, typedKey] = [read(), ""];
    followers.forEach((follower) => follower());
});
