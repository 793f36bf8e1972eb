// Records LLVM's LDS sizes for the small OpenMP links.
import { writeFileSync } from "node:fs";
import { OPENMP_SIZES_FILE, recordOpenMp } from "@lto-sim/simulator/test/support/openmp-cases";

writeFileSync(OPENMP_SIZES_FILE, `${JSON.stringify(recordOpenMp(), undefined, 2)}\n`);
