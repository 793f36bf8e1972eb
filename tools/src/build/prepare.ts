// Prepares a fresh clone: installs the development tools if they are missing, and builds.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

const root = resolve(import.meta.dirname, "../../..");

/** Standard output is reserved for the command that follows, and for `npm pack --json`. */
function runNpm(...args: string[]): void {
  const npm = [process.env.npm_execpath ?? "", "--global=false", "--prefix", root];
  execFileSync(process.execPath, [...npm, ...args], { cwd: root, stdio: ["ignore", 2, 2] });
}

if (!existsSync(join(root, "node_modules/nx")))
  runNpm("ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
runNpm("run", "--silent", "build");
