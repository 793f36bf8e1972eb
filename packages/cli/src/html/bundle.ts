import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

/** Returns the minified bundle of `entry`, a script or style sheet in `client/`. */
export function bundleForBrowser(entry: string): string {
  const { outputFiles } = buildSync({
    entryPoints: [fileURLToPath(new URL(`client/${entry}`, import.meta.url))],
    bundle: true,
    minify: true,
    write: false,
    target: "es2025",
  });
  return outputFiles.map(({ text }) => text).join("");
}
