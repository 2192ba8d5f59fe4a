// Writes page.html into the current directory, which holds node_modules.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { URL, fileURLToPath } from "node:url";

const source = (name) => fileURLToPath(new URL(`src/${name}`, import.meta.url));
const { outputFiles, metafile } = createRequire(resolve("package.json"))("esbuild").buildSync({
    entryPoints: [source("main.js"), source("page.css")],
    nodePaths: [resolve("node_modules")],
    outdir: ".",
    bundle: true,
    minify: true,
    metafile: true,
    write: false,
});
const [script, style] = [".js", ".css"].map((end) => outputFiles.find((file) => file.path.endsWith(end)).text);

const libraries = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/.*node_modules\/[^/]+/) ?? []));
const licences = [...libraries].sort().map((folder) => {
    const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    return `${name} ${version}\n\n${readFileSync(`${folder}/LICENSE`, "utf8")}`;
});

const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
const parts = {
    POLICY: `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; img-src data:; ` +
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
    STYLE: style,
    SCRIPT: script,
    LICENCES: licences.join("\n\n").replaceAll("&", "&amp;").replaceAll("<", "&lt;"),
};
const template = readFileSync(source("page.html"), "utf8");
writeFileSync("page.html", template.replace(/@([A-Z]+)@/g, (placeholder, name) => parts[name] ?? placeholder));
