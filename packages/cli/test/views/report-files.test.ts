import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { diffReports, parseReports, reportSchema } from "@lto-sim/api";
import { link } from "@lto-sim/api/library";
import { overflow, VIEW } from "@lto-sim/api/test/support/samples";
import { InputError } from "@lto-sim/ir";
import { ROOT } from "@lto-sim/testing";
import { toJsonSchema } from "@valibot/to-json-schema";
import Ajv from "ajv";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { renderDiff } from "../../src/render/terminal/diff.ts";

const SCHEMA_FILE = join(ROOT, "docs/report.schema.json");
const CASES = join(ROOT, "fixtures/cases");

const parseContent = (content) => parseReports(Buffer.from(content), "old.json");

describe("the published schema", () => {
  // JSON Schema has no equivalent of `finite`.
  const published = toJsonSchema(reportSchema, { ignoreActions: ["finite"] });

  test("is the one that validates report files", () =>
    expect(`${JSON.stringify(published, null, 2)}\n`).toMatchFileSnapshot(SCHEMA_FILE));

  test.each(readdirSync(CASES))("describes every field of the reports on %s", async (name) => {
    const validate = new Ajv().compile(JSON.parse(readFileSync(SCHEMA_FILE, "utf8")));
    const inputs = readdirSync(join(CASES, name)).map((file) => join(CASES, name, file));
    for (const options of [
      { optimization: 3, partitions: 4, ldsBudget: 64 },
      { optimization: 0, lto: "thin" },
    ]) {
      const [{ report }] = await link(inputs, options);
      const printed = JSON.stringify(report);
      expect(validate(JSON.parse(printed)), JSON.stringify(validate.errors)).toBe(true);
      // Parsing drops fields that the schema lacks, so equality shows that it is complete.
      expect(parseContent(printed)).toEqual([JSON.parse(printed)]);
    }
  });
});

describe("a report file", () => {
  const reports = [overflow, { ...overflow, gpu: "gfx942" }];
  const serializeReports = (indent) => reports.map((report) => `${JSON.stringify(report, null, indent)}\n`).join("");

  test.each([
    ["a line for each GPU", serializeReports()],
    ["indented", serializeReports(2)],
    ["with a byte-order mark and Windows line ends", `\ufeff${serializeReports("\t").replaceAll("\n", "\r\n")}`],
    ["in UTF-16", Buffer.from(`\ufeff${serializeReports()}`, "utf16le")],
    ["with empty lines", `\n${serializeReports().replaceAll("\n", " \n\n")}`],
    ["as an array", JSON.stringify(reports, null, 2)],
    ["with fields of a later release", serializeReports().replaceAll('"schema":1', '"schema":1,"added":{}')],
  ])("is read %s", (_, content) => expect(parseContent(content)).toEqual(reports));

  test.each([
    ["", "the file is empty"],
    ["[]", "the file is empty"],
    [serializeReports().slice(0, 100), "JSON"],
    [Buffer.from([0x42, 0x43, 0xc0, 0xde]), "invalid UTF-8 text"],
    ['{"schema":2}', "unsupported report schema 2"],
    ['{"runs":[]}', "`compare` or `bench`"],
    ['{"schema":1}', "status is missing"],
    [serializeReports().replace('"ldsBytes":64', '"ldsBytes":"64"'), "kernels.2.ldsBytes"],
    [serializeReports() + serializeReports(), "2 reports for gfx90a"],
  ])("is rejected with the file name and cause (%#)", (content, cause) => {
    expect(() => parseContent(content)).toThrow(/^old\.json: /);
    expect(() => parseContent(content)).toThrow(cause);
  });

  test("that is corrupted is compared or rejected with an InputError", async () => {
    const whole = serializeReports();
    const patches = fc.constantFrom("", "0", "-", "9e99", '"', "null", "[", "}", "\n", "\0");
    const property = fc.property(fc.nat(whole.length), fc.nat(6), patches, (start, length, patch) => {
      try {
        const damaged = parseContent(whole.slice(0, start) + patch + whole.slice(start + length));
        return renderDiff(diffReports(reports, damaged), VIEW).includes("Predicted link time");
      } catch (error) {
        return error instanceof InputError;
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});
