import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { InputError, MAX_FILE_BYTES } from "@lto-sim/ir";
import { withPathContext } from "./system-errors.ts";

/** The name of standard input in messages. */
export const STANDARD_INPUT = "<stdin>";
const PIPE_BYTES = 2 ** 16;
const START_BYTES = 1024;

export function readBytes(path: string): Uint8Array {
  const stats = withPathContext(path, () => statSync(path));
  if (stats.isDirectory()) throw new InputError("is a directory; pass the files in it", path);
  // A device such as /dev/zero has no end of file.
  if (stats.isCharacterDevice() || stats.isBlockDevice()) throw new InputError("is a device, not a file", path);
  checkSize(stats.size, path);
  return withPathContext(path, () => (stats.isFile() ? readFileSync(path) : readPipe(path)));
}

function checkSize(size: number, path: string): void {
  if (size > MAX_FILE_BYTES) throw new InputError(`is larger than the limit of ${MAX_FILE_BYTES} bytes`, path);
}

function openForReading(path: string): Disposable & { readonly descriptor: number } {
  const descriptor = openSync(path, "r");
  return { descriptor, [Symbol.dispose]: () => closeSync(descriptor) };
}

/** Reads in chunks, because a pipe has no size and may be unbounded. */
function readPipe(path: string): Uint8Array {
  const buffer = Buffer.alloc(PIPE_BYTES);
  const chunks: Uint8Array[] = [];
  using file = openForReading(path);
  for (let size = 0, count; (count = readSync(file.descriptor, buffer)) > 0;) {
    checkSize((size += count), path);
    chunks.push(Buffer.from(buffer.subarray(0, count)));
  }
  return Buffer.concat(chunks);
}

/** Returns the first `START_BYTES` of a regular file. Other files can be read only once, so the result is empty. */
export function readStart(path: string): Uint8Array {
  return withPathContext(path, () => {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return new Uint8Array();
    const start = Buffer.alloc(START_BYTES);
    using file = openForReading(path);
    return start.subarray(0, readSync(file.descriptor, start));
  });
}

export function readText(path: string): string {
  return new TextDecoder().decode(readBytes(path));
}

export async function readStandardInput(): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    checkSize((size += chunk.length), STANDARD_INPUT);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
