// Rebuilds the bitcode in examples/ from the HIP sources there. Run: node tools/src/record/examples.ts
import { readdirSync } from "node:fs";
import { compileHip, DEVICE_BITCODE, EXAMPLES } from "@lto-sim/testing";

for (const source of readdirSync(EXAMPLES).filter((name) => name.endsWith(".hip"))) {
  compileHip(source, source.replace(/\.hip$/, ".bc"), DEVICE_BITCODE);
}
