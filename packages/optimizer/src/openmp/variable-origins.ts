// Tells where the LDS variables of an OpenMP link come from, since their names mean nothing to a user.
import {
  AddressSpace,
  type ByteString,
  type DefinedFunction,
  getReferences,
  type GlobalVariable,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";
import { DEGLOBALIZED_LOCALS } from "./globalization.ts";
import { isRuntimeName, REDUCTION_BUFFER } from "./runtime.ts";

export type OpenMpOrigin =
  /** State of the device runtime, or a buffer that the compiler adds. The user cannot change it. */
  | { readonly kind: "runtime" }
  /** A local of `owner` that the threads of a team share. A local of an inlined function belongs to the caller. */
  | { readonly kind: "team-local"; readonly owner: DefinedFunction };

/** The names that AAHeapToShared and the SPMD guards assign, with the suffixes of later renaming and splitting. */
const TEAM_LOCAL_NAME = /_shared[.\d]*$/;
const GUARD_SLOT_NAME = /\.guarded\.output\.alloc[.\d]*$/;

/**
 * Returns the origins of the LDS variables of `optimized`, which is `input` after optimization. A variable that the
 * user declared has none.
 */
export function findOpenMpOrigins(input: Module, optimized: Module): Map<SymbolId, OpenMpOrigin> {
  const [inputUsers, optimizedUsers] = [findFirstUsers(input), findFirstUsers(optimized)];
  const recorded = new Map(optimized.passRecords.get(DEGLOBALIZED_LOCALS).map(({ name, owner }) => [name, owner]));
  const findOrigin = ({ name }: GlobalVariable): OpenMpOrigin | undefined => {
    const user = findByStem(recorded, name) ?? findByStem(inputUsers, name) ?? optimizedUsers.get(name);
    if (name === REDUCTION_BUFFER || GUARD_SLOT_NAME.test(name) || (user && isRuntimeName(user.name)))
      return { kind: "runtime" };
    return user && TEAM_LOCAL_NAME.test(name) ? { kind: "team-local", owner: user } : undefined;
  };
  return new Map(
    optimized.variables().flatMap((variable) => {
      const origin = variable.addressSpace === AddressSpace.Local ? findOrigin(variable) : undefined;
      return origin ? [[variable.symbol, origin] as const] : [];
    }),
  );
}

/** Maps the name of each LDS variable to the first function that references it. */
function findFirstUsers(module: Module): Map<ByteString, DefinedFunction> {
  const users = new Map<ByteString, DefinedFunction>();
  for (const fn of module.getDefinedFunctions()) {
    for (const symbol of getReferences(fn.body()).addressed) {
      const global = module.get(symbol);
      if (global?.addressSpace === AddressSpace.Local) users.getOrInsert(global.name, fn);
    }
  }
  return users;
}

/** GlobalOpt names a fragment by appending its index. `_shared.5` alone is another variable, not a fragment. */
function findByStem<Value>(values: ReadonlyMap<ByteString, Value>, name: ByteString): Value | undefined {
  const stem = name.replace(/\.\d+$/, "");
  return values.get(name) ?? (stem === "_shared" ? undefined : values.get(stem));
}
