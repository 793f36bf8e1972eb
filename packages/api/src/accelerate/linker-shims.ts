// Makes a compiler run its linker through lto-sim. Clang searches COMPILER_PATH first for its tools, and the variable
// passes through hipcc, MPI wrappers and clang-linker-wrapper.
import { existsSync, realpathSync, watch, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { InputError } from "@lto-sim/ir";
import type { LinkCommand } from "../link-command/command.ts";
import { classifyProgram } from "../link-command/programs.ts";
import { splitArguments } from "../link-command/response-files.ts";
import { listPathCandidates } from "../system/installations.ts";
import { runProgram } from "../system/process.ts";
import { type CommandResult, runCommand } from "../system/run-command.ts";
import { quoteForShell } from "../system/shell.ts";
import { withPathContext } from "../system/system-errors.ts";
import { withTemporaryDirectory } from "../system/temporary-directory.ts";

/** HIP's old driver runs `lld`, and the AMDGPU toolchain `ld.lld`. */
const LINKER_NAMES = ["lld", "ld.lld"];
const SHIM_VARIABLE = "LTO_SIM_LINKER_SHIM";

/** Returns the directory of the file that `program` runs, after searching PATH and following symbolic links. */
export function findProgramDirectory(program: string): string {
  const path = (program.includes("/") ? [program] : listPathCandidates(program)).find((each) => existsSync(each));
  if (path === undefined) throw new InputError("no such program", program);
  return dirname(realpathSync(path));
}

/** Returns undefined if `compiler`, a program with its arguments, does not accept `-print-prog-name`. */
async function queryLinkers([program = "", ...args]: readonly string[]): Promise<Map<string, string> | undefined> {
  const entries = await Promise.all(
    LINKER_NAMES.map(async (name): Promise<[string, string]> => {
      const { status, stdout } = await runProgram(program, [...args, `-print-prog-name=${name}`]);
      return [name, (status === 0 && stdout.trim().split("\n").at(-1)) || ""];
    }),
  );
  return entries.every(([, path]) => path !== "") ? new Map(entries) : undefined;
}

/** clang-linker-wrapper links each GPU with the clang beside it. */
function queryWrapperLinkers(wrapper: string): Promise<Map<string, string> | undefined> {
  return queryLinkers([join(findProgramDirectory(wrapper), "clang")]);
}

/** flang has no `-print-prog-name`, but `-###` lists the clang-linker-wrapper that it runs. */
async function queryJobLinkers([program = "", ...args]: readonly string[]): Promise<Map<string, string> | undefined> {
  const { stderr } = await runProgram(program, [...args, "-###"]);
  const wrapper = stderr
    .split("\n")
    .map((job) => splitArguments(job)[0] ?? "")
    .find((path) => classifyProgram(path) === "linker-wrapper");
  return wrapper === undefined ? undefined : queryWrapperLinkers(wrapper);
}

/** Maps each of `LINKER_NAMES` to the program that the compiler would run. */
export async function findCompilerLinkers(
  words: readonly string[],
  { program, programKind }: LinkCommand,
): Promise<Map<string, string>> {
  const linkers =
    programKind === "linker-wrapper"
      ? await queryWrapperLinkers(program)
      : ((await queryLinkers(words)) ?? (await queryJobLinkers(words)));
  if (!linkers) throw new InputError("neither -print-prog-name nor -### names the linker", program);
  return linkers;
}

/** Runs `words`, with each of `linkers` replaced by `prefix` followed by that linker and its arguments. */
export function runWithLinkerPrefix(
  words: readonly string[],
  linkers: ReadonlyMap<string, string>,
  prefix: readonly string[],
): Promise<{ readonly result: CommandResult; readonly wasIntercepted: boolean }> {
  return withTemporaryDirectory(async ({ directory }) => {
    const marker = join(directory, "intercepted");
    for (const [name, linker] of linkers) {
      const path = join(directory, name);
      const script = [
        "#!/bin/sh",
        `: >${quoteForShell(marker)}`,
        `export ${SHIM_VARIABLE}=${quoteForShell(path)}`,
        `exec ${[...prefix, linker].map(quoteForShell).join(" ")} "$@"\n`,
      ];
      withPathContext(path, () => writeFileSync(path, script.join("\n"), { mode: 0o700 }));
    }
    const searchPath = [directory, process.env.COMPILER_PATH].filter(Boolean).join(delimiter);
    const result = await runCommand(words, { ...process.env, COMPILER_PATH: searchPath });
    return { result, wasIntercepted: existsSync(marker) };
  });
}

/** A compiler does not forward signals to its linker, so a process started by a shim ends when the shim is removed. */
export function terminateWithShim(): void {
  const shim = process.env[SHIM_VARIABLE];
  if (shim === undefined) return;
  const terminateIfRemoved = () => existsSync(shim) || process.kill(process.pid, "SIGTERM");
  if (existsSync(shim)) watch(shim, { persistent: false }, terminateIfRemoved);
  else terminateIfRemoved();
}
