import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readJob } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { mergeFiles } from "./front-end.ts";
import { listCasts, listGlobals, MERGE_FIXTURES } from "./merged-globals.ts";

test.each(readdirSync(MERGE_FIXTURES))("%s merges as in ld.lld", (name) => {
  const directory = join(MERGE_FIXTURES, name);
  const expected = JSON.parse(readFileSync(join(directory, "expected.json"), "utf8"));
  const { module, diagnostics } = mergeFiles(readJob(directory));
  if (expected.error) {
    expect(diagnostics).toMatchObject([{ message: expect.stringContaining(expected.error), files: ["1.ll", "2.ll"] }]);
  } else {
    expect({ globals: listGlobals(module), casts: listCasts(module), diagnostics }).toEqual({
      ...expected,
      diagnostics: [],
    });
  }
});
