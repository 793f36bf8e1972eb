// Bundles the command and the library: node tools/src/build/bundle.ts [OUTPUT_DIRECTORY]
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build, type BuildOptions } from "esbuild";
import { inlineNumberTables } from "./inline-constants.ts";
import { collectLicences } from "./licences.ts";
import { PLUGINS } from "./plugins.ts";

const root = resolve(import.meta.dirname, "../../..");
const outputDirectory = resolve(process.argv[2] ?? join(root, "dist"));

/** Returns the source files of the bundle. */
async function bundleEntry(entry: string, file: string, options: BuildOptions): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: [`packages/cli/src/${entry}`],
    outfile: join(outputDirectory, file),
    bundle: true,
    platform: "node",
    target: "node26",
    // Only an ES module can be reduced to the exports that are used.
    mainFields: ["module", "main"],
    plugins: PLUGINS,
    logLevel: "warning",
    ...options,
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}

const BUNDLE_URL = '"use strict"; const bundleUrl = require("node:url").pathToFileURL(__filename).href;';

/** CommonJS starts faster than an ES module, and only a script can run from cached bytecode. */
const SCRIPT_OPTIONS: BuildOptions = {
  format: "cjs",
  supported: { "dynamic-import": false },
  define: { "import.meta.dirname": "__dirname", "import.meta.filename": "__filename", "import.meta.url": "bundleUrl" },
};

const PROGRAM_OPTIONS: BuildOptions = {
  ...SCRIPT_OPTIONS,
  banner: {
    js: `(function (require, module, __filename, __dirname) { ${BUNDLE_URL}`,
  },
  footer: { js: "})" },
};

/** For load-program.ts. V8 compiles functions lazily by default, and accepts bytecode only under the flags that created it. */
function saveBytecode(filename: string): void {
  setFlagsFromString("--no-lazy");
  const compiled = new Script(readFileSync(filename, "utf8"), { filename });
  setFlagsFromString("--lazy");
  writeFileSync(`${filename}.cache`, compiled.createCachedData());
}

/** esbuild wraps every module that an `import()` reaches in a closure, and V8 does not fold constants assigned there. */
function checkNoLazyModules(bundle: string): void {
  const [, path] = /__esm\(\{\s*"(packages\/(?![^/]+\/node_modules)[^"]*)"/.exec(bundle) ?? [];
  if (path) throw new Error(`${path} is reached by a dynamic import, which slows the simulation; import it statically`);
}

const sources = await Promise.all([
  bundleEntry("entries/program.ts", "main.js", PROGRAM_OPTIONS),
  bundleEntry("entries/command.ts", "lto-sim.js", SCRIPT_OPTIONS),
  bundleEntry("entries/yargs.ts", "yargs.js", { ...SCRIPT_OPTIONS, banner: { js: BUNDLE_URL } }),
  bundleEntry("entries/host-command.ts", "host-command.js", SCRIPT_OPTIONS),
  bundleEntry("entries/worker.ts", "worker.js", SCRIPT_OPTIONS),
  bundleEntry("entries/library.ts", "index.mjs", { format: "esm" }),
  // Only for the licences of the page's script.
  bundleEntry("html/client/main.ts", "page.js", { platform: "browser", write: false }),
]);
const programPath = join(outputDirectory, "main.js");
const program = readFileSync(programPath, "utf8");
checkNoLazyModules(program);
writeFileSync(programPath, inlineNumberTables(program));
saveBytecode(programPath);
writeFileSync(join(outputDirectory, "THIRD-PARTY-LICENSES"), collectLicences(sources.flat(), root));
writeFileSync(join(outputDirectory, "package.json"), '{ "type": "commonjs" }\n');
