// A kernel's allocas, with the uses that determine whether each can be promoted.
import {
  type AddressOffset,
  type Body,
  collectAddressOffset,
  getCalledFunction,
  getUseLists,
  type Instruction,
  isConstant,
  type Module,
  Op,
  sumBy,
  type TypeId,
  type Value,
} from "@lto-sim/ir";
import { computeLoopDepths, findEntryAllocas, getCfg } from "@lto-sim/optimizer";

const WEIGHT_PER_LOOP = 4;

export interface PointerUse {
  readonly user: Instruction;
  readonly pointer: Instruction;
}

export class PrivateArray {
  readonly module: Module;
  readonly body: Body;
  readonly alloca: Instruction;
  readonly type: TypeId;
  /** The uses of the alloca and of the getelementptrs derived from it. */
  readonly uses: readonly PointerUse[];
  readonly #ignoresCasts: boolean;

  /** `ignoresCasts` looks through casts to the flat address space, which InferAddressSpaces removes. */
  constructor(module: Module, body: Body, alloca: Instruction, ignoresCasts: boolean) {
    this.module = module;
    this.body = body;
    this.alloca = alloca;
    this.type = body.getAuxType(alloca);
    this.#ignoresCasts = ignoresCasts;
    this.uses = this.collectUses((user) => body.op(user) === Op.GetElementPtr);
  }

  /** Returns the uses of the alloca and, transitively, of each user for which `shouldFollow` returns true. */
  collectUses(shouldFollow: (user: Instruction) => boolean): PointerUse[] {
    const uses: PointerUse[] = [];
    const pointers = new Set([this.alloca]);
    for (const pointer of pointers) {
      for (const user of getUseLists(this.body).get(pointer)) {
        if (!this.#isIgnored(user)) uses.push({ user, pointer });
        if (this.#isIgnored(user) || shouldFollow(user)) pointers.add(user);
      }
    }
    return uses;
  }

  /** Returns the base of `pointer` and the getelementptrs that derive it, last first. */
  tracePointer(pointer: Value): { readonly base: Value; readonly steps: readonly Instruction[] } {
    const steps: Instruction[] = [];
    let base = pointer;
    // In unreachable code an address may be computed from itself.
    for (let budget = this.body.size; budget > 0 && !isConstant(base); budget--) {
      if (this.body.op(base) === Op.GetElementPtr) steps.push(base);
      else if (this.body.op(base) !== Op.AddrSpaceCast) break;
      base = this.body.operand(base, 0);
    }
    return { base, steps };
  }

  getGepOffset(step: Instruction): AddressOffset {
    return collectAddressOffset(this.body, this.module.layout, this.body.getAuxType(step), this.body.getOperands(step));
  }

  /** Returns the first name component, such as `memcpy` or `lifetime`; undefined unless `user` calls an intrinsic. */
  getIntrinsicFamily(user: Instruction): string | undefined {
    if (this.body.op(user) !== Op.Call) return undefined;
    return /^llvm\.([a-z]+)/.exec(getCalledFunction(this.module, this.body, user)?.name ?? "")?.[1];
  }

  #isIgnored(user: Instruction): boolean {
    return this.#ignoresCasts && this.body.op(user) === Op.AddrSpaceCast;
  }
}

export function collectPrivateArrays(module: Module, body: Body, ignoresCasts: boolean): PrivateArray[] {
  return findEntryAllocas(body)
    .map((alloca) => new PrivateArray(module, body, alloca, ignoresCasts))
    .filter(({ uses }) => uses.length > 0);
}

/** AMDGPUPromoteAllocaImpl::sortAllocasToPromote: by descending use count, weighted by loop depth. */
export function sortAllocasToPromote(arrays: readonly PrivateArray[]): readonly PrivateArray[] {
  const body = arrays[1]?.body;
  if (!body) return arrays;
  const flow = getCfg(body);
  const depths = computeLoopDepths(flow);
  const getUserWeight = (user: Instruction) =>
    body.op(user) === Op.GetElementPtr ? 0 : 1 + WEIGHT_PER_LOOP * (depths[flow.getBlock(user)] as number);
  return arrays
    .map((array) => ({ array, score: sumBy(array.uses, ({ user }) => getUserWeight(user)) }))
    .sort((first, second) => second.score - first.score)
    .map(({ array }) => array);
}
