// Input handling for `opt` and `split`: one module, from a file or standard input, and LLVM's flags.
import {
  applyLlvmFlag,
  createUnknownOptionError,
  type EmitOptions,
  isCompatibleTargetId,
  type LinkOptions,
  LLVM_FLAG_NAMES,
  openContainers,
  readBytes,
  readImage,
  readStandardInput,
  type SettingOverrides,
  STANDARD_INPUT,
} from "@lto-sim/api";
import { Context, InputError, type Module } from "@lto-sim/ir";
import type { Arguments } from "../arguments/options.ts";
import { getApiOptions } from "./request.ts";

export interface ModuleRequest {
  /** Absent for standard input. */
  readonly path: string | undefined;
  /** Paths that no output may overwrite. Standard input may be redirected from a file. */
  readonly inputs: readonly string[];
  readonly options: LinkOptions & EmitOptions;
}

export function parseModuleRequest(args: Arguments): ModuleRequest {
  const overrides: SettingOverrides = {};
  const paths: string[] = [];
  const words = args.rest.values();
  for (const word of words) {
    if (!/^-./.test(word)) paths.push(word);
    else if (!applyLlvmFlag(word, overrides, () => words.next().value ?? "")) {
      throw createUnknownOptionError(word, [...args.ownFlags, ...LLVM_FLAG_NAMES]);
    }
  }
  if (paths.length > 1) throw new InputError(`expected one module, got ${paths.length}; use link for several`);
  const path = paths.find((each) => each !== "-");
  return { path, inputs: [path ?? "/dev/stdin"], options: { ...overrides, ...getApiOptions(args) } };
}

export async function readOneModule({ path, options }: ModuleRequest, preservesFullIr: boolean): Promise<Module> {
  if (path === undefined && process.stdin.isTTY) throw new InputError("no input file; see --help");
  const file = path ?? STANDARD_INPUT;
  const bytes = path === undefined ? await readStandardInput() : readBytes(path);
  if (bytes.length === 0) throw new InputError("is empty", file);
  const { gpu, triple } = options;
  const images = openContainers({ file, bytes }).images.filter(
    ({ targetId }) => !gpu || !targetId || isCompatibleTargetId(gpu, targetId) || isCompatibleTargetId(targetId, gpu),
  );
  const [image, another] = images;
  if (!image) throw new InputError(`contains no AMDGPU bitcode${gpu ? ` for ${gpu}` : ""}`, file);
  if (another) throw new InputError(`contains ${images.length} modules, expected one; select a GPU with --mcpu`, file);
  return readImage(image, new Context({ preservesFullIr }), { triple });
}
