// Diagnoses defects that splitting introduces. Undefined symbols are reported later, by the final link check.

import {
  AddressSpace,
  type Diagnostic,
  type Global,
  type GlobalAlias,
  isDeclaration,
  isLocal,
  type Module,
  toText,
} from "@lto-sim/ir";
import { resolveAlias } from "./aliases.ts";
import type { SplitProposal } from "./splitter.ts";

const REMEDY = "link with one partition, or split with --splitter balanced";

function makeSplitDiagnostic(
  severity: Diagnostic["severity"],
  code: string,
  message: string,
  globals: readonly Global[],
): Diagnostic {
  const files = [...new Set(globals.map(({ file }) => file))].filter((file) => file !== "");
  return { severity, code, message: `${message}; ${REMEDY}`, symbols: globals.map(({ name }) => toText(name)), files };
}

function formatGlobal({ name, file }: Global): string {
  return file === "" ? `'${toText(name)}'` : `'${toText(name)}' (${file})`;
}

const isExported = (global: Global): boolean => !isLocal(global) && global.visibility !== "hidden";

function diagnoseAlias(
  proposal: SplitProposal,
  modules: readonly Module[],
  alias: GlobalAlias,
): Diagnostic | undefined {
  const { target, hasOffset } = resolveAlias(proposal.module, alias);
  // An LDS variable has no symbol, so the assembler never evaluates an offset from it.
  if (!target || isDeclaration(target) || alias.addressSpace === AddressSpace.Local) return undefined;
  const definingModules = modules.filter((partition) => partition.get(alias.symbol)?.kind === "alias");
  const withoutTarget = definingModules.filter((partition) => isDeclaration(partition.get(target.symbol) ?? target));
  // The assembler can alias an undefined symbol, but not an offset from one.
  if (hasOffset && withoutTarget.length > 0) {
    const message =
      `expected relocatable expression: alias ${formatGlobal(alias)} points into ${formatGlobal(target)}, ` +
      "and the splitter copies the alias to a partition that only declares its target";
    return makeSplitDiagnostic("error", "split-breaks-alias", message, [alias, target]);
  }
  if (!isExported(alias) || definingModules.length > withoutTarget.length) return undefined;
  const message =
    `exported alias ${formatGlobal(alias)} is missing from the code object: ` +
    `the splitter keeps an alias only in partitions that use it, and the partition that defines ${formatGlobal(target)} does not use it`;
  return makeSplitDiagnostic("warning", "split-drops-alias", message, [alias, target]);
}

function diagnoseDroppedFunctions({ dropped }: SplitProposal): Diagnostic | undefined {
  const missing = dropped.filter(isExported);
  const [first] = missing;
  if (!first) return undefined;
  const others = missing.length > 1 ? ` and ${missing.length - 1} more` : "";
  const message =
    `the code object lacks exported function ${formatGlobal(first)}${others}: ` +
    "the splitter assigns no partition to a recursive function that no kernel calls, or to its exclusive callees";
  return makeSplitDiagnostic("warning", "split-drops-function", message, missing);
}

function diagnoseTruncatedSearch({ isTruncated }: SplitProposal): Diagnostic | undefined {
  const message =
    "LLVM's partition search branches past its depth limit tens of thousands of times, so the actual link may " +
    "stall; the reported partitions are the best of the explored branches and may differ from LLVM's";
  return isTruncated ? makeSplitDiagnostic("warning", "split-search-explodes", message, []) : undefined;
}

export function diagnoseSplit(proposal: SplitProposal, modules: readonly Module[]): Diagnostic[] {
  const aliases = proposal.module.aliases().filter(({ kind }) => kind === "alias");
  const diagnostics = [
    ...aliases.map((alias) => diagnoseAlias(proposal, modules, alias)),
    diagnoseDroppedFunctions(proposal),
    diagnoseTruncatedSearch(proposal),
  ];
  return diagnostics.filter((diagnostic) => diagnostic !== undefined);
}
