// Fuzzer worker: runs cases through the CLI and sends each outcome to the parent, which kills it on timeout.
// Arguments: first case index, end index (exclusive), directory for input files, `commands` or `readers`, and extra
// link directories.
import { join } from "node:path";
import { getHeapStatistics } from "node:v8";
import { parseCommandLine } from "@lto-sim/cli";
import { InputError } from "@lto-sim/ir";
import { type FuzzCase, makeCase, writeCase } from "./cases.ts";
import { runReader } from "./readers.ts";
import { loadReaderSamples, loadSamples } from "./samples.ts";

export interface Outcome {
  readonly kind: "report" | "rejection" | "crash";
  readonly message: string;
  /** ArrayBuffer memory, which --max-old-space-size does not limit. */
  readonly bufferBytes: number;
}

let capturedStdout = "";
process.stdout.write = (text: string | Uint8Array) => Boolean((capturedStdout += text.toString()));

const [first, end, directory = "", mode, ...extraLinkDirectories] = process.argv.slice(2);

async function runCommand(input: FuzzCase): Promise<void> {
  const { command, args } = parseCommandLine(writeCase(input, directory));
  await command.run(args);
}

async function runCase(input: FuzzCase, caseIndex: number): Promise<Omit<Outcome, "bufferBytes">> {
  capturedStdout = "";
  try {
    if (mode === "readers") runReader(input, join(directory, "input"), caseIndex);
    else await runCommand(input);
  } catch (error) {
    if (error instanceof InputError) return { kind: "rejection", message: error.message };
    return { kind: "crash", message: error instanceof Error ? String(error.stack) : String(error) };
  }
  const line = capturedStdout.split("\n").find((outputLine) => /\p{Cc}/u.test(outputLine));
  return line
    ? { kind: "crash", message: `stdout contains a control character: ${JSON.stringify(line)}` }
    : { kind: "report", message: "" };
}

const samples = mode === "readers" ? loadReaderSamples() : await loadSamples(extraLinkDirectories);
for (let caseIndex = Number(first); caseIndex < Number(end); caseIndex++) {
  const outcome = await runCase(makeCase(samples, caseIndex), caseIndex);
  const message: Outcome = { ...outcome, bufferBytes: getHeapStatistics().external_memory };
  await new Promise((resolve) => process.send?.(message, resolve));
}
process.disconnect?.();
