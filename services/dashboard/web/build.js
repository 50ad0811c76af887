// Builds the pages into the Python package. With --check, fails if those there are out of date.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const outdir = "../plyodds_dashboard/static";
const credits = [
  "plyodds, GPL-3.0-or-later. Includes chessground (GPL-3.0-or-later, the Lichess team)",
  "with pieces by Colin M.L. Burnett (GPL-2.0-or-later), uPlot (MIT, Leon Sorokin)",
  "and Preact (MIT, Jason Miller).",
];
const banner = `/*! ${credits.join(" ")} */`;
const { outputFiles } = await build({
  entryPoints: { app: "src/main.tsx", index: "src/index.html", icon: "src/icon.svg" },
  loader: { ".html": "copy", ".svg": "copy" },
  banner: { js: banner, css: banner },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  outdir,
  write: false,
});

mkdirSync(outdir, { recursive: true });
for (const { path, contents } of outputFiles) {
  if (!process.argv.includes("--check")) writeFileSync(path, contents);
  else if (!readFileSync(path).equals(contents)) {
    console.error(`${path} does not match its source: run make web`);
    process.exitCode = 1;
  }
}
