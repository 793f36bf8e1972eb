// The link rules of CMake's Makefile generators: `link.txt` in each target's directory.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { splitArguments } from "../link-command/response-files.ts";
import { readText } from "../system/files.ts";
import { type LinkRule, splitShellCommands } from "./link-rule.ts";

/** `relocate` maps an absolute path from the time of configuration to its current location. */
export function readMakefileRules(buildDirectory: string, relocate: (path: string) => string): LinkRule[] {
  const targetDirectories = readText(join(buildDirectory, "CMakeFiles/TargetDirectories.txt")).split(/\r?\n/);
  return targetDirectories
    .filter(Boolean)
    .map(relocate)
    .flatMap((path) => {
      const script = join(path, "link.txt");
      if (!existsSync(script)) return [];
      const commands = readText(script)
        .split("\n")
        .flatMap((line) => splitShellCommands(splitArguments(line)));
      return { target: basename(path, ".dir"), directory: join(path, "../.."), commands };
    });
}
