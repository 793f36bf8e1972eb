// `run --accelerate`: performs an ld.lld command itself, and makes any other command run its ld.lld through lto-sim.
import { resolve } from "node:path";
import {
  accelerateLink,
  findCompilerLinkers,
  getDefaultCacheDirectory,
  type LinkCommand,
  ObjectCache,
  propagateResult,
  runWithLinkerPrefix,
  terminateWithShim,
  toInputError,
} from "@lto-sim/api";
import type { CheckedLink } from "@lto-sim/simulator";
import type { Arguments } from "../arguments/options.ts";
import { formatCount } from "../render/format/numbers.ts";
import { printError, printErrorText, printFailure } from "../system/terminal.ts";
import { ExitStatus } from "./exit-status.ts";

/** The options that a compiler's linker receives, with their flags. */
const ACCELERATION_FLAGS = {
  accelerate: "--accelerate",
  partitions: "--partitions",
  cacheDirectory: "--cache-directory",
  cacheSize: "--cache-size",
  keepGoing: "--keep-going",
} as const;

export interface AccelerationResult {
  /** Undefined if the unchanged command must run instead. */
  readonly status: number | undefined;
  /** Set if this process performed the link. */
  readonly report?: CheckedLink;
  printOutcome(): void;
}

export function isAccelerationOption(key: string): key is keyof typeof ACCELERATION_FLAGS {
  return key in ACCELERATION_FLAGS;
}

export async function runAccelerated(
  words: readonly string[],
  command: LinkCommand,
  args: Arguments,
): Promise<AccelerationResult> {
  const cacheDirectory = resolve(args.cacheDirectory ?? getDefaultCacheDirectory());
  try {
    if (command.programKind !== "lld") return await interceptLinker(words, command, { ...args, cacheDirectory });
    terminateWithShim();
    const cache = new ObjectCache(cacheDirectory, args.cacheSize);
    const { report, groupCount, compiledCount, warnings } = await accelerateLink(words, {
      groupCount: args.partitions,
      cache,
    });
    return {
      status: ExitStatus.Success,
      report,
      printOutcome() {
        printErrorText(warnings);
        printError(`lto-sim: accelerated: compiled ${compiledCount} of ${formatCount(groupCount, "group")}`);
        if (cache.writeError) printFailure("the cache was not updated", toInputError(cache.writeError, cacheDirectory));
      },
    };
  } catch (error) {
    return { status: undefined, printOutcome: () => printFailure("not accelerated", error) };
  }
}

async function interceptLinker(
  words: readonly string[],
  command: LinkCommand,
  args: Arguments,
): Promise<AccelerationResult> {
  const flags = Object.keys(args)
    .filter(isAccelerationOption)
    .map((key) => `${ACCELERATION_FLAGS[key]}=${args[key]}`);
  const prefix = [process.execPath, ...process.argv.slice(1, 2), "run", ...flags, "--"];
  const { result, wasIntercepted } = await runWithLinkerPrefix(
    words,
    await findCompilerLinkers(words, command),
    prefix,
  );
  const status = propagateResult(result);
  return {
    status,
    printOutcome() {
      if (status === 0 && !wasIntercepted)
        printError("lto-sim: not accelerated: the compiler did not search for its linker");
    },
  };
}
