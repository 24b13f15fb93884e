// Bundle the widgets into the Python package. With --check, fail if the committed bundle is stale.
import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const target = "../cua_nb/assets/widget.js";
const build = (entry, options) =>
  buildSync({ entryPoints: [entry], bundle: true, minify: true, write: false, ...options })
    .outputFiles[0].text;

const bundle = build("src/index.ts", {
  format: "esm",
  target: "es2022",
  define: { STYLE: JSON.stringify(build("src/style/index.css")) },
  banner: { js: "// Built from js/ by `npm run build`." },
});

if (!process.argv.includes("--check")) {
  writeFileSync(target, bundle);
} else if (readFileSync(target, "utf8") !== bundle) {
  console.error(`${target} is stale. Run \`npm run build\` in js/ and commit the result.`);
  process.exit(1);
}
