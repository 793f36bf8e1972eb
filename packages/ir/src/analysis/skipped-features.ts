import type { Module } from "../model/module.ts";
import type { SkippedFeature } from "../model/skipped-features.ts";
import { InputError } from "../support/errors.ts";

/** Returns what the readers have skipped so far in the inputs that `modules` consist of. */
export function listSkippedFeatures(modules: readonly Module[]): SkippedFeature[] {
  function* listFiles(): Generator<string> {
    for (const module of modules) {
      yield module.header.file;
      for (const { file } of module.globals()) yield file;
    }
  }
  return modules[0]?.context.skippedFeatures.list(listFiles()) ?? [];
}

/** A writer calls this last, because encoding `module` decodes the parts that are read lazily. */
export function rejectSkippedFeatures(module: Module): void {
  const [feature] = listSkippedFeatures([module]);
  if (feature)
    throw new InputError(`cannot be written as IR: lto-sim does not know ${feature.description}`, feature.file);
}
