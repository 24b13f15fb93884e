// Bundle the widgets and the exported page's player into the Python package.
// With --check, fail if a committed bundle is stale.
import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const BUNDLES = [
  { name: "widget.js", script: "src/index.ts", style: "src/runs/widget.css", format: "esm" },
  {
    name: "player.js",
    script: "src/player/index.ts",
    style: "src/player/player.css",
    format: "iife",
  },
];

const build = (entry, options) =>
  buildSync({ entryPoints: [entry], bundle: true, minify: true, write: false, ...options })
    .outputFiles[0].text;

for (const { name, script, style, format } of BUNDLES) {
  const target = `../cua_nb/assets/${name}`;
  const bundle = build(script, {
    format,
    target: "es2022",
    define: { STYLE: JSON.stringify(build(style)) },
    banner: { js: "// Built from js/ by `npm run build`." },
  });
  if (!process.argv.includes("--check")) {
    writeFileSync(target, bundle);
  } else if (readFileSync(target, "utf8") !== bundle) {
    console.error(`${target} is stale. Run \`npm run build\` in js/ and commit the result.`);
    process.exitCode = 1;
  }
}
