// What codegen or the linker rejects in a reference to a global.
import {
  AddressSpace,
  getStringAttribute,
  type Global,
  type GlobalFunction,
  isIntrinsic,
  isLocal,
  toText,
} from "@lto-sim/ir";
import { formatGlobalName } from "@lto-sim/lds-pass";
import type { SubtargetTable } from "../config/operation-table.ts";
import { listIntrinsicNames } from "./names.ts";
import { createRejection, lookUpOperation, type Rejection } from "./rejection.ts";

/** The intrinsics of other targets, without the NVVM ones that the reader upgrades to generic operations. */
const FOREIGN_INTRINSIC =
  /^llvm\.(aarch64|arm|bpf|dx|hexagon|loongarch|mips|ppc|riscv|s390|spv|ve|wasm|x86|nvvm(?=\.(read|bar|shfl|vote|membar|match|activemask|redux|w?mma|cp)))\./;
/** Intrinsics that need a context which the probes do not create. */
const UNPROBED_INTRINSIC =
  /^llvm\.(amdgcn|nvvm|coro|objc|gc|matrix|vp|experimental\.(gc|patchpoint|stackmap|deoptimize))\./;

function checkCallee(callee: GlobalFunction, table: SubtargetTable): Rejection | undefined {
  if (!isIntrinsic(callee)) {
    const note = getStringAttribute(callee.attributes.function, "dontcall-error");
    if (note === undefined) return undefined;
    const name = formatGlobalName(callee);
    return { operation: `a call of ${name}`, message: `call to ${name} marked "dontcall-error": ${toText(note)}` };
  }
  const operation = toText(callee.name);
  if (FOREIGN_INTRINSIC.test(operation)) return { operation, message: `Cannot select: intrinsic %${operation}` };
  // LDS lowering inserts this one, with the kernel metadata that the probe lacks.
  if (operation === "llvm.amdgcn.lds.kernel.id") return undefined;
  // Its validity depends on the immediates.
  if (operation.startsWith("llvm.amdgcn.ds.ordered.")) return { operation, message: undefined };
  const message = listIntrinsicNames(operation)
    .map((name) => table.getRejection(name))
    .find((recorded) => recorded !== undefined);
  if (message === undefined) return UNPROBED_INTRINSIC.test(operation) ? { operation, message } : undefined;
  return message === "" ? undefined : createRejection(operation, message);
}

function checkAddressedGlobal(global: Global, table: SubtargetTable): Rejection | undefined {
  const { threadLocal, addressSpace, kind } = global;
  if (addressSpace === AddressSpace.Local) return undefined;
  const name = formatGlobalName(global);
  if (threadLocal) return lookUpOperation(table, "global.thread_local", `the thread_local variable ${name}`);
  return kind === "variable" && addressSpace !== AddressSpace.Global
    ? lookUpOperation(table, `global.p${addressSpace}`, `the variable ${name} in address space ${addressSpace}`)
    : undefined;
}

/** Codegen addresses a `dso_local` global relative to the PC, which lld refuses for a symbol that may be preempted. */
function checkRelocation(global: Global): Rejection | undefined {
  if (!global.dsoLocal || global.visibility !== "default" || isLocal(global)) return undefined;
  if (global.addressSpace === AddressSpace.Local || isIntrinsic(global)) return undefined;
  const name = formatGlobalName(global);
  return {
    operation: `the dso_local symbol ${name} with default visibility`,
    message: `relocation R_AMDGPU_REL32_LO cannot be used against symbol '${name}'; recompile with -fPIC`,
  };
}

export interface GlobalRejections {
  readonly call: Rejection | undefined;
  readonly address: Rejection | undefined;
}

export function checkGlobal(global: Global, table: SubtargetTable): GlobalRejections | undefined {
  const address = checkAddressedGlobal(global, table) ?? checkRelocation(global);
  const call = (global.kind === "function" ? checkCallee(global, table) : undefined) ?? address;
  return call && { call, address };
}
