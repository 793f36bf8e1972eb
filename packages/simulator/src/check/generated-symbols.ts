// Symbol errors that the IR does not show: definitions in module-level assembly, and calls that a pass adds.
import type { CodeObject, Configuration } from "@lto-sim/amdgpu-target";
import { type Diagnostic, isDeclarationForLinker, isLocal, isWeakForLinker, toText } from "@lto-sim/ir";
import { createDiagnostic, formatNameAndFile, SOFTWARE_LDS, SOFTWARE_LDS_RUNTIME } from "@lto-sim/lds-pass";
import { findAssemblySymbols, type Link } from "@lto-sim/lto-driver";

export function checkAssemblyDuplicates(
  { inputs, units }: Link<CodeObject>,
  configuration: Configuration,
): Diagnostic[] {
  if (configuration.allowMultipleDefinition) return [];
  const withAssembly = inputs.filter(({ header }) => header.asm !== "");
  const symbols = withAssembly.map(findAssemblySymbols);
  const names = new Set(
    symbols.flatMap((bindings) => [...bindings.keys()].filter((name) => bindings.get(name) === "global")),
  );
  // llvm::SplitModule keeps module-level assembly in the first partition; AMDGPU's splitters copy it to each.
  const isCopied = (configuration.splitter ?? configuration.behaviours.splitter) !== "generic";
  const copyCount = isCopied ? units.filter(({ kind }) => kind === "partition").length : 1;
  return [...names].flatMap((name) => {
    const inAssembly = withAssembly.filter((_, index) => symbols[index]?.get(name) === "global");
    const inIr = inputs.filter((module) => {
      const global = module.getByName(name);
      return global && !isLocal(global) && !isDeclarationForLinker(global) && !isWeakForLinker(global);
    });
    const files = [...inAssembly, ...inIr].map(({ header }) => header.file);
    if (files.length === 1 && copyCount < 2) return [];
    const cause =
      files.length > 1
        ? `defined in ${files.join(" and ")}`
        : `defined by the module-level assembly of ${files[0]}, which is copied to each of ${copyCount} partitions; link with one partition`;
    return [
      {
        severity: "error",
        code: "duplicate-symbol",
        message: `duplicate symbol: ${toText(name)}, ${cause}`,
        symbols: [toText(name)],
        files,
      },
    ];
  });
}

export function checkSanitizerRuntime({ units }: Link<CodeObject>, { allowUndefined }: Configuration): Diagnostic[] {
  const [kernel] = units.flatMap(({ compiled, code }) =>
    compiled.passRecords
      .get(SOFTWARE_LDS)
      .flatMap(({ frames }) => code.kernels.filter(({ fn }) => frames.has(fn.symbol))),
  );
  if (!kernel || allowUndefined) return [];
  const isDefined = (name: string): boolean =>
    units.some(({ compiled, emitted }) => {
      const global = compiled.getByName(name);
      return global && emitted.has(global.symbol);
    });
  const missing = SOFTWARE_LDS_RUNTIME.find((name) => !isDefined(name));
  if (missing === undefined) return [];
  const message = `undefined symbol: ${missing}, which AddressSanitizer's LDS lowering calls in ${formatNameAndFile(kernel.fn)}; link the device library asanrtl.bc`;
  return [createDiagnostic([{ name: missing, file: "" }, kernel.fn], { code: "undefined-symbol", message })];
}
