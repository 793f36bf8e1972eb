import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Returns the licence texts of the libraries among `sources`, which are paths relative to `root`. */
export function collectLicences(sources: readonly string[], root: string): string {
  const directories = new Set(sources.flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = directories.values().map((directory) => {
    const readFile = (file: string): string => readFileSync(join(root, directory, file), "utf8").trim();
    const { name, version, license } = JSON.parse(readFile("package.json"));
    const files = readdirSync(join(root, directory)).filter((file) => /^licen[cs]e/i.test(file));
    return [`==== ${name} ${version} (${license})`, ...files.map(readFile)].join("\n\n");
  });
  return `${[...new Set(notices)].sort().join("\n\n")}\n`;
}
