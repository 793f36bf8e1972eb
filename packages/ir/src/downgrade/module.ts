// Converts a module from the model's form, which is LLVM 22's with the later additions, to what one release reads.
import { getStringAttribute, withFunctionAttribute } from "../model/attributes.ts";
import type { Context } from "../model/context.ts";
import type { GlobalFunction } from "../model/globals.ts";
import type { ConstantId, TypeId } from "../model/ids.ts";
import type { Module, ModuleHeader } from "../model/module.ts";
import { Op } from "../model/opcodes.ts";
import { getTripleGpuName, isAmdgpuTriple, toAmdgcnTriple } from "../model/triple.ts";
import type { Release } from "../support/releases.ts";
import { BodyConverter } from "./bodies.ts";
import { createDebugNodeConverter } from "./debug-info.ts";
import { describeInputs, OLDEST_WRITTEN_RELEASE, Since, throwTooNew } from "./features.ts";
import { restoreIntrinsicArguments } from "./intrinsics.ts";

export interface WriteOptions {
  /** The LLVM release whose tools will read the output. By default, the module is written in the model's form. */
  readonly release?: Release;
}

const CONVERTERS = new WeakMap<Context, Map<Release, BodyConverter>>();

function convertHeader(header: ModuleHeader, release: Release): ModuleHeader {
  let { triple, dataLayout } = header;
  if (release < Since.AmdgpuTriples) triple = toAmdgcnTriple(triple);
  // Codegen requires the layout of its own release. This is the inverse of `upgradeDataLayout`.
  if (isAmdgpuTriple(triple) && release < Since.Mangling) dataLayout = dataLayout.replace(/^m:e-|-m:e(?=-|$)/, "");
  if (isAmdgpuTriple(triple) && release < Since.BufferIndexWidth) {
    dataLayout = dataLayout.replace("p8:128:128:128:48", "p8:128:128");
  }
  return { ...header, triple, dataLayout, asmFragments: release < Since.AsmProperties ? [] : header.asmFragments };
}

function convertFunction(fn: GlobalFunction, converter: BodyConverter, release: Release, gpu?: string): GlobalFunction {
  let attributes = converter.attributes.convertList(fn.attributes);
  const body = fn.body && converter.convertBody(fn.body(), fn.file);
  if (gpu && body && getStringAttribute(attributes.function, "target-cpu") === undefined) {
    attributes = withFunctionAttribute(attributes, { kind: "string", name: "target-cpu", value: gpu });
  }
  const preferredAlignment = release < Since.PreferredAlignment ? undefined : fn.preferredAlignment;
  return { ...fn, attributes, preferredAlignment, body: body && (() => body) };
}

/** Searches the context's tables, which is far cheaper than searching the module that they were filled from. */
function checkTypesAndConstants(module: Module, release: Release): void {
  const { types, constants } = module.context;
  for (let id = 0 as TypeId; release < Since.ByteTypes && id < types.count; id++) {
    if (types.isByte(id)) throwTooNew("a byte type", Since.ByteTypes, release, describeInputs(module));
  }
  for (let index = 0; release < Since.PtrToAddr && index < constants.count; index++) {
    const constant = constants.get(~index as ConstantId);
    if (constant.kind === "expression" && constant.op === Op.PtrToAddr) {
      throwTooNew("'ptrtoaddr'", Since.PtrToAddr, release, describeInputs(module));
    }
  }
}

function convertModule(source: Module, release: Release): Module {
  const { context, header } = source;
  const converter = CONVERTERS.getOrInsertComputed(context, () => new Map()).getOrInsertComputed(
    release,
    () => new BodyConverter(context, release),
  );
  const module = source.clone();
  module.header = convertHeader(header, release);
  // If the triple loses its sub-architecture, the functions must name the GPU.
  const gpu = module.header.triple === header.triple ? undefined : getTripleGpuName(header.triple);
  for (const fn of source.functions()) module.set(convertFunction(fn, converter, release, gpu));
  for (const variable of source.variables()) {
    module.set({ ...variable, attributes: converter.attributes.convertSet(variable.attributes) });
  }
  if (release < Since.ShorterIntrinsics) restoreIntrinsicArguments(module);
  checkTypesAndConstants(module, release);
  return module;
}

/** Calls `write` with `module` as `options.release` reads it. Throws an InputError if that release cannot express it. */
export function withConvertedModule<T>(module: Module, options: WriteOptions, write: (converted: Module) => T): T {
  if (options.release === undefined) return write(module);
  const release = options.release < OLDEST_WRITTEN_RELEASE ? OLDEST_WRITTEN_RELEASE : options.release;
  const converted = convertModule(module, release);
  return module.context.metadata.withConverter(createDebugNodeConverter(converted, release), () => write(converted));
}
