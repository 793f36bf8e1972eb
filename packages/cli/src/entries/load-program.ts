// The command, the library and the worker threads share one bundle. It is loaded from the bytecode that the build
// cached, since compiling it takes longer than simulating a small link. Another Node version compiles the source.
import { readFileSync } from "node:fs";
import { Script } from "node:vm";
import type * as Program from "./program.ts";

export function loadProgram(): typeof Program {
  const filename = `${import.meta.dirname}/main.js`;
  const script = new Script(readFileSync(filename, "utf8"), {
    filename,
    cachedData: readFileSync(`${filename}.cache`),
  });
  const module = { exports: {} as typeof Program };
  script.runInThisContext()(process.getBuiltinModule.bind(process), module, filename, import.meta.dirname);
  return module.exports;
}
