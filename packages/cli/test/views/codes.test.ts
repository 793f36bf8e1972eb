import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { CAUSES } from "../../src/render/format/verdict.ts";

const readText = (...path) => readFileSync(join(ROOT, ...path), "utf8");
const manual = readText("docs/report.md");

/** Returns the codes in the first column of the table in docs/report.md whose header is `heading`. */
function getDocumentedCodes(heading) {
  const table = manual.slice(manual.indexOf(`| ${heading} |`)).split("\n\n", 1)[0];
  const rows = table.split("\n").slice(2);
  return rows.flatMap((row) => row.split("|")[1].match(/[a-z-]+/g));
}

const errors = [...getDocumentedCodes("Link failure"), ...getDocumentedCodes("Miscompilation")];

test("CAUSES has an entry for each documented error code", () => {
  expect(new Set(Object.keys(CAUSES))).toEqual(new Set(errors));
});

test("docs/report.md lists exactly the codes in the source", () => {
  const sources = globSync("packages/*/src/**/*.ts", { cwd: ROOT, exclude: ["packages/{cli,testing}/**"] });
  const source = sources.map((file) => readText(file)).join("");
  const documented = [...errors, ...getDocumentedCodes("`status` is unchanged")];
  // Matches the value of `code:`, or an argument of a helper that creates diagnostics.
  const codePattern = /\bcode: [^,\n]*|(?:Diagnostic|#reportFatalError)\((?:\s*[\w"]+,){1,2}\s*"[a-z-]+"/g;
  const reported = (source.match(codePattern) ?? []).flatMap(
    (text) => text.match(/(?<=")[a-z]+(-[a-z]+)+(?=")/g) ?? [],
  );
  expect(reported.length).toBeGreaterThan(0);
  expect(reported.filter((code) => !documented.includes(code))).toEqual([]);
  expect(documented.filter((code) => !source.includes(`"${code}"`))).toEqual([]);
});
