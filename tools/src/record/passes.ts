// Records the expectations of the optimizer's single-pass test cases from LLVM 22's opt.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { summarizeModule } from "@lto-sim/optimizer/test/module-summary";
import {
  CASE_DIRECTORY,
  getCasePath,
  getExpectationPath,
  listCases,
  parseModule,
  TRIPLE,
} from "@lto-sim/optimizer/test/pass-cases";
import { getToolOutput, REFERENCE_RELEASE } from "@lto-sim/testing";

const FUNCTION_SIMPLIFICATION =
  "function(sroa,instcombine<no-verify-fixpoint>,gvn,adce,simplifycfg,sroa),function-attrs";

/** The `-passes=` pipelines of the registered passes that model more than the LLVM pass of the same name. */
const PIPELINES: Partial<Record<string, string>> = {
  gvn: `cgscc(${FUNCTION_SIMPLIFICATION})`,
  "inliner-wrapper": `cgscc(devirt<4>(inline,${FUNCTION_SIMPLIFICATION}))`,
  "loop-unroll-full": "function(loop-unroll-full,sroa,instcombine<no-verify-fixpoint>,simplifycfg)",
  "openmp-opt": "openmp-opt-postlink,globaldce",
  "openmp-opt-cgscc": "cgscc(openmp-opt-cgscc),globaldce",
};

for (const passName of readdirSync(CASE_DIRECTORY)) {
  const flags = ["-S", `-mtriple=${TRIPLE}`, "-mcpu=gfx90a", `-passes=${PIPELINES[passName] ?? passName}`];
  const summaries = listCases(passName).map((caseName) => {
    const path = getCasePath(passName, caseName);
    const output = getToolOutput(REFERENCE_RELEASE, "opt", flags, readFileSync(path));
    return [caseName, summarizeModule(parseModule(Buffer.from(output), path))] as const;
  });
  writeFileSync(getExpectationPath(passName), `${JSON.stringify(Object.fromEntries(summaries), undefined, 2)}\n`);
}
