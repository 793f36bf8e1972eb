// Usage: node tools/src/round-trip.ts [--llvm 22] [--route NAME]... FILE.bc...
// Checks that reading and writing each file preserves its disassembly in that LLVM release.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { findRoundTripMismatches, parseRelease, REFERENCE_RELEASE, type Route, ROUTES } from "@lto-sim/testing";

const { values, positionals: files } = parseArgs({
  options: {
    llvm: { type: "string", default: String(REFERENCE_RELEASE) },
    route: { type: "string", multiple: true, default: Object.keys(ROUTES) },
  },
  allowPositionals: true,
});
const routes = values.route.filter((name): name is Route => Object.hasOwn(ROUTES, name));
if (files.length === 0 || routes.length < values.route.length) {
  console.error(`usage: round-trip [--llvm N] [--route ${Object.keys(ROUTES).join("|")}]... FILE.bc...`);
  process.exit(2);
}

let changedCount = 0;
for (const file of files) {
  const mismatches = findRoundTripMismatches(readFileSync(file), file, routes, parseRelease(values.llvm));
  for (const mismatch of mismatches) console.log(`${file}: ${mismatch}`);
  if (mismatches.length > 0) changedCount++;
}
console.log(`${files.length - changedCount} of ${files.length} modules unchanged by the routes ${routes.join(", ")}`);
process.exitCode = changedCount === 0 ? 0 : 1;
