// Writes random links as job directories: node tools/src/random/main.ts DIRECTORY 1-500
import { join } from "node:path";
import { generateRandomLink, writeJob } from "@lto-sim/testing";
import { parseSeeds } from "./seeds.ts";

const [directory, range = ""] = process.argv.slice(2);
const seeds = parseSeeds(range);
if (directory === undefined || seeds === undefined) {
  console.error("usage: random/main.ts DIRECTORY FIRST[-LAST]");
  process.exit(2);
}
for (const seed of seeds) writeJob(join(directory, `seed-${String(seed).padStart(4, "0")}`), generateRandomLink(seed));
