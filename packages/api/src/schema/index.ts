import { constants } from "node:buffer";
import { InputError } from "@lto-sim/ir";
import { countKernels, createNameTable, getDecidingCodes, type Report } from "@lto-sim/simulator";
import * as v from "valibot";
import { reportSchema, SCHEMA_VERSION, type StoredReport } from "./report.ts";

const NOT_A_REPORT = "not a report of `lto-sim link --json`";
const MAX_CAUSE_LENGTH = 200;

// A line break between `}` and `{` cannot occur inside one JSON value, regardless of indentation.
const REPORT_SEPARATOR = /(?<=\})[ \t]*[\r\n]\s*(?=\{)/;

function decodeText(bytes: Uint8Array, file: string): string {
  if (bytes.length > constants.MAX_STRING_LENGTH)
    throw new InputError(
      `${NOT_A_REPORT}: ${bytes.length} bytes exceeds the maximum of ${constants.MAX_STRING_LENGTH}`,
      file,
    );
  // The `>` redirection of Windows PowerShell writes UTF-16LE with a byte-order mark.
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  try {
    return new TextDecoder(isUtf16 ? "utf-16le" : "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(`${NOT_A_REPORT}: invalid ${isUtf16 ? "UTF-16" : "UTF-8"} text`, file);
  }
}

function parseJson(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${NOT_A_REPORT}: ${(error as SyntaxError).message}`, file);
  }
}

const otherVersion = v.object({ schema: v.pipe(v.number(), v.notValue(SCHEMA_VERSION)) });
const sweep = v.object({ runs: v.array(v.unknown()) });

/** Derives the fields that `stored` lacks from its symbols, LDS ranges and link settings. */
function completeReport(stored: StoredReport): Report {
  const { optimization, optimizer } = stored.link;
  const partitionsExact = stored.partitions.length < 2 || optimization === 0 || optimizer === "llvm";
  const getNames = createNameTable(stored.kernels);
  const kernels = stored.kernels.map((kernel) => ({
    ...kernel,
    displayName: kernel.displayName ?? getNames(kernel.name).displayName,
  }));
  const report = { statusExact: true, partitionsExact, ...stored, kernels };
  const crossesLimit = countKernels(report, "warning") > 0 && countKernels(report, "bad") === 0;
  const dependsOnLimit = stored.status !== "failed" || getDecidingCodes(report).join() === "lds-limit";
  return { ...report, statusExact: stored.statusExact ?? !(crossesLimit && dependsOnLimit) };
}

function validateReport(value: unknown, file: string): Report {
  if (v.is(otherVersion, value)) {
    throw new InputError(`unsupported report schema ${value.schema}; expected ${SCHEMA_VERSION}`, file);
  }
  if (v.is(sweep, value)) throw new InputError(`${NOT_A_REPORT}: found the output of \`compare\` or \`bench\``, file);
  const result = v.safeParse(reportSchema, value, { abortEarly: true });
  if (result.success) return completeReport(result.output);
  const [issue] = result.issues;
  const location = v.getDotPath(issue) ?? "the top level";
  const cause = issue.input === undefined ? `${location} is missing` : `${location}: ${issue.message}`;
  throw new InputError(`${NOT_A_REPORT}: ${cause.slice(0, MAX_CAUSE_LENGTH)}`, file);
}

/** Parses one report per GPU from `bytes`: concatenated JSON objects, compact or indented, or a JSON array. */
export function parseReports(bytes: Uint8Array, file: string): Report[] {
  const text = decodeText(bytes, file).trim();
  const values = text === "" ? [] : text.split(REPORT_SEPARATOR).flatMap((part) => parseJson(part, file));
  if (values.length === 0) throw new InputError(`${NOT_A_REPORT}: the file is empty`, file);
  const reports = values.map((value) => validateReport(value, file));
  for (const [gpu, { length }] of Map.groupBy(reports, (report) => report.gpu)) {
    if (length > 1) throw new InputError(`found ${length} reports for ${gpu}; expected one per GPU`, file);
  }
  return reports;
}
