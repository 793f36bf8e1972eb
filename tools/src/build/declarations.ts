// Bundles the declarations of the library into dist/index.d.mts.
import { resolve } from "node:path";
import { build } from "rolldown";
import { dts } from "rolldown-plugin-dts";

const root = resolve(import.meta.dirname, "../../..");

await build({
  cwd: root,
  input: { index: "packages/api/src/library.ts" },
  platform: "node",
  plugins: [dts({ cwd: root, tsconfig: resolve(root, "tsconfig.library.json"), dtsOnly: true })],
  output: { dir: "dist", entryFileNames: "[name].mjs" },
});
