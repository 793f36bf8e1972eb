// Writes the HTML page and the time trace.
import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import {
  checkReplaceable,
  getInputPaths,
  type Input,
  toPrintableJson,
  withPathContext,
  writeOutput,
} from "@lto-sim/api";
import { InputError } from "@lto-sim/ir";
import type { Bench, Report } from "@lto-sim/simulator";
import type { Arguments } from "../arguments/options.ts";
import type { PageResult } from "../html/describe.ts";
import { renderHtmlPage } from "../html/index.ts";
import { formatTimeTrace } from "../render/time-trace.ts";

/** A page or a trace that lto-sim wrote begins with `start` and names lto-sim in its first kilobyte. */
const isMarkedHead = (start: string) => (head: string) => head.startsWith(start) && head.includes("lto-sim");

/** Checks immediately that `path` is writable. `isOwnHead` receives the first kilobyte of an existing file. */
function createDocumentWriter(
  path: string | undefined,
  isOwnHead: (head: string) => boolean,
  inputs: readonly Input[],
) {
  if (path === undefined) return undefined;
  const isOwnOutput = (bytes: Uint8Array) => isOwnHead(new TextDecoder().decode(bytes.subarray(0, 1024)));
  const policy = { inputs: getInputPaths(inputs), isOwnOutput };
  checkReplaceable(path, policy);
  withPathContext(dirname(path), () => statSync(dirname(path)));
  return (text: string) => writeOutput({ path, getContents: () => text }, policy);
}

export function createPageWriter({ html }: Arguments, inputs: readonly Input[]) {
  const write = createDocumentWriter(html, isMarkedHead("<!doctype html>"), inputs);
  if (!write) return undefined;
  return (results: readonly PageResult[]) => write(renderHtmlPage(results));
}

export function createReportWriter({ report }: Arguments, inputs: readonly Input[]) {
  const write = createDocumentWriter(report, (head) => /^\{"schema":\d+,"status":"/.test(head), inputs);
  return write && ((reports: readonly Report[]) => write(reports.map((each) => `${toPrintableJson(each)}\n`).join("")));
}

export function createTraceWriter(args: Arguments, inputs: readonly Input[]) {
  const path = args.timeTrace;
  if (path !== undefined && args.html !== undefined && resolve(path) === resolve(args.html)) {
    throw new InputError("--html and --time-trace need a file each", path);
  }
  const write = createDocumentWriter(path, isMarkedHead('{"'), inputs);
  if (!write) return undefined;
  return (benches: readonly Bench[]) => write(formatTimeTrace(benches));
}
