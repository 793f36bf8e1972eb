// Records what one execution does, as the environment of the interpreter. Other work-items are part of that
// environment: they supply whatever this work-item reads from LDS without having written it since the last barrier.
import {
  type Body,
  type GlobalFunction,
  type GlobalVariable,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type TypeId,
} from "@lto-sim/ir";
import { isVolatile } from "../analysis/memory-effects.ts";
import {
  areTypicalFloats,
  type CallFrame,
  type Environment,
  getTypicalValues,
  type MemoryAccess,
  type MemoryObject,
} from "../interpreter/environment.ts";
import { isLds } from "../interpreter/memory.ts";
import { isObservable } from "../interpreter/refinement.ts";
import { hashString, type Scalar } from "../interpreter/values.ts";
import { type InputAssignment, InputRecorder } from "./inputs.ts";
import { hasDifferentContent, hasInexactArithmetic, type Snapshot } from "./outputs.ts";

/** How the root function reaches an instruction: in its own body, by direct calls, or by at least one indirect call. */
export const CallDepth = { Own: 0, Direct: 1, Indirect: 2 } as const;
export type CallDepth = (typeof CallDepth)[keyof typeof CallDepth];

/** One instruction in one call context. */
export interface Site {
  readonly key: string;
  /** Also distinguishes loop iterations, which unrolling turns into separate instructions. */
  readonly iterationKey: string;
  readonly depth: CallDepth;
}

export interface LdsAccess {
  readonly variable: GlobalVariable;
  /** `unanalyzable` is a volatile access or an atomic read-modify-write, which GlobalStatus does not analyze. */
  readonly kind: "load" | "store" | "unanalyzable";
  readonly site: Site;
  readonly offset: number;
  readonly size: number;
  /** Where the instruction's access starts. It differs from `offset` for an element of a vector or struct. */
  readonly startOffset: number;
  readonly value?: Scalar;
}

export interface ExecutedCall {
  readonly body: Body;
  readonly call: Instruction;
  readonly callee: GlobalFunction | undefined;
  /** Set for a call through a pointer. */
  readonly site?: Site;
}

/** Changes what other work-items supply for `variable`. */
export interface Perturbation {
  readonly variable: GlobalVariable;
  readonly variant: number;
  /** Restricts it to the loads at this `Site.key`. */
  readonly siteKey?: string;
}

export interface TraceOptions {
  readonly module: Module;
  readonly assignment: InputAssignment;
  /** Returns the values that other work-items are known to store, or undefined if they may store any value. */
  readonly getStoredValues: (variable: GlobalVariable, offset: number, size: number) => readonly bigint[] | undefined;
  readonly perturbation?: Perturbation;
  readonly interceptCall?: Environment["interceptCall"];
}

interface FrameState extends Site {
  readonly visitedBlocks: Set<Instruction>;
  revisitCount: number;
}

/** A plausible number as a `half`, `float` or `double`, also if it is loaded as an integer. */
const FLOAT_PATTERN = 0x4040_4040_4040_4040n;

export class Trace extends InputRecorder implements Environment {
  readonly sharesLds = true;
  readonly interceptCall: Environment["interceptCall"];
  readonly accesses: LdsAccess[] = [];
  readonly calls: ExecutedCall[] = [];
  /** The values stored to memory that is visible outside the module. Some may be addresses of globals. */
  readonly publishedValues = new Set<bigint>();
  /** The variables for which it assumed that other work-items may store any value. */
  readonly assumedVariables = new Set<GlobalVariable>();
  /** What is visible of this work-item's stores to each object: at each barrier for LDS, otherwise only at the end. */
  readonly #outputs = new Map<number, { readonly object: MemoryObject; readonly snapshots: Map<number, Snapshot> }>();
  /** By base address and offset. */
  readonly #floatTypes = new Map<number, Map<number, TypeId>>();
  readonly #options: TraceOptions;
  readonly #frames = new Map<CallFrame, FrameState>();
  /** The last value that this work-item stored to each LDS location. Other work-items may leave it there. */
  readonly #storedValues = new Map<string, Scalar>();
  #barrierCount = 0;
  #readOffset = 0;

  constructor(options: TraceOptions) {
    super(options.assignment);
    this.#options = options;
    this.interceptCall = options.interceptCall;
  }

  readInput({ object, offset, size }: MemoryAccess, type: TypeId, frame: CallFrame): Scalar {
    const { module, getStoredValues, perturbation } = this.#options;
    const key = `${object.key}+${offset}`;
    if (!isLds(object)) return this.getInput(key, getTypicalValues(module, type, key));

    const variable = object.global as GlobalVariable;
    const site = this.#getSite(frame);
    const knownValues = getStoredValues(variable, offset, size);
    const ownValue = knownValues && this.#storedValues.get(`${key}:${size}`);
    const storedValues = knownValues && ownValue !== undefined ? [...new Set(knownValues).add(ownValue)] : knownValues;
    if (storedValues?.length === 0) return undefined;
    this.accesses.push({ variable, kind: "load", site, offset, size, startOffset: this.#readOffset });
    const isPerturbed = perturbation?.variable === variable && (perturbation.siteKey ?? site.key) === site.key;
    if (storedValues) {
      const index =
        hashString(key, this.assignment.seed) +
        (isPerturbed ? 1 + (perturbation.variant % Math.max(storedValues.length - 1, 1)) : 0);
      return storedValues[index % storedValues.length];
    }
    this.assumedVariables.add(variable);
    const typicalValues = getTypicalValues(module, type, key);
    // One input covers all the loads of a site, so that a single mutation can change the outcome of a loop.
    const value = this.getInput(site.key, typicalValues);
    if (!isPerturbed) return value;
    // The next float would differ too little.
    const nearValue = areTypicalFloats(typicalValues) ? typicalValues.find((other) => other !== value) : value + 1n;
    return [nearValue, value === 0n ? FLOAT_PATTERN : 0n, FLOAT_PATTERN << 1n, FLOAT_PATTERN][perturbation.variant];
  }

  override onBlock(frame: CallFrame, label: Instruction): void {
    const state = this.#getFrameState(frame);
    if (state.visitedBlocks.has(label)) {
      state.revisitCount++;
      return;
    }
    state.visitedBlocks.add(label);
    super.onBlock(frame, label);
  }

  onCall(frame: CallFrame, callee: GlobalFunction | undefined): void {
    const { body, instruction: call } = frame;
    this.calls.push({ body, call, callee, site: isConstant(body.callee(call)) ? undefined : this.#getSite(frame) });
  }

  onRead(frame: CallFrame, access: MemoryAccess): void {
    this.#readOffset = access.offset;
    if (isLds(access.object) && this.#isUnanalyzableAccess(frame)) this.#addAccess(frame, access, "unanalyzable");
  }

  onWrite(frame: CallFrame, access: MemoryAccess, value: Scalar): void {
    if (access.object.kind !== "stack") this.#addFloatTypes(frame, access);
    if (isLds(access.object))
      this.#addAccess(frame, access, this.#isUnanalyzableAccess(frame) ? "unanalyzable" : "store", value);
    else if (value !== undefined && access.size === 8 && isObservable(access.object)) this.publishedValues.add(value);
  }

  onSynchronize(objects: Iterable<MemoryObject>): void {
    this.#barrierCount++;
    for (const object of objects) {
      if (!isLds(object) || object.writtenBytes.size === 0) continue;
      const snapshot = { writtenBytes: new Map(object.writtenBytes), inputBytes: new Map(object.inputBytes) };
      this.#addSnapshot(object, this.#barrierCount, snapshot);
    }
  }

  /** Records the final content of `objects`. */
  finishExecution(objects: readonly MemoryObject[]): void {
    this.onSynchronize(objects);
    for (const object of objects.filter(isObservable)) this.#addSnapshot(object, 0, object);
  }

  /** Whether the execution entered a function whose floating-point results LLVM may change. */
  isInexact(): boolean {
    return this.blocks.keys().some(hasInexactArithmetic);
  }

  /** Returns the LDS and observable objects to which the two finished executions certainly store different content. */
  findDifferentObjects(other: Trace): MemoryObject[] {
    const isInexact = this.isInexact() || other.isInexact();
    const objects = [...new Map([...this.#outputs, ...other.#outputs]).values()].map(({ object }) => object);
    return objects.filter(({ base }) => {
      const floatTypes = new Map(
        isInexact ? [this, other].flatMap((trace) => [...(trace.#floatTypes.get(base) ?? [])]) : [],
      );
      const [first, second] = [this.#outputs.get(base)?.snapshots, other.#outputs.get(base)?.snapshots];
      return new Set([...(first?.keys() ?? []), ...(second?.keys() ?? [])])
        .values()
        .some((barrier) =>
          hasDifferentContent(this.#options.module, first?.get(barrier), second?.get(barrier), floatTypes),
        );
    });
  }

  #addSnapshot(object: MemoryObject, barrier: number, snapshot: Snapshot): void {
    this.#outputs
      .getOrInsertComputed(object.base, () => ({ object, snapshots: new Map() }))
      .snapshots.set(barrier, snapshot);
  }

  #addFloatTypes({ body, instruction }: CallFrame, { object, offset, size }: MemoryAccess): void {
    const op = body.op(instruction);
    if (op !== Op.Store && op !== Op.AtomicRmw) return;
    const { context, layout } = this.#options.module;
    const type = context.types.scalar(body.getValueType(body.operand(instruction, op === Op.Store ? 0 : 1)));
    if (context.types.get(type).kind !== "float") return;
    const floatTypes = this.#floatTypes.getOrInsertComputed(object.base, () => new Map());
    for (let index = 0; index < size; index += layout.getStoreSize(type)) floatTypes.set(offset + index, type);
  }

  #isUnanalyzableAccess({ body, instruction }: CallFrame): boolean {
    return (
      isVolatile(body, instruction) || body.op(instruction) === Op.AtomicRmw || body.op(instruction) === Op.CmpXchg
    );
  }

  #addAccess(frame: CallFrame, { object, offset, size }: MemoryAccess, kind: LdsAccess["kind"], value?: Scalar): void {
    const variable = object.global as GlobalVariable;
    if (value !== undefined) this.#storedValues.set(`${object.key}+${offset}:${size}`, value);
    this.accesses.push({ variable, kind, site: this.#getSite(frame), offset, size, startOffset: offset, value });
  }

  #getSite(frame: CallFrame): Site {
    const { key, iterationKey, depth, revisitCount } = this.#getFrameState(frame);
    const { instruction } = frame;
    return { key: `${key}:${instruction}`, iterationKey: `${iterationKey}:${instruction}@${revisitCount}`, depth };
  }

  #getFrameState(frame: CallFrame): FrameState {
    return this.#frames.get(frame) ?? this.#frames.getOrInsert(frame, this.#createFrameState(frame));
  }

  #createFrameState({ fn, caller }: CallFrame): FrameState {
    const site = caller && this.#getSite(caller);
    const isDirect =
      caller?.body.getCalleeSymbol(caller.instruction) === fn.symbol && site?.depth !== CallDepth.Indirect;
    return {
      key: `${site?.key ?? ""}/${fn.symbol}`,
      iterationKey: `${site?.iterationKey ?? ""}/${fn.symbol}`,
      depth: !caller ? CallDepth.Own : isDirect ? CallDepth.Direct : CallDepth.Indirect,
      visitedBlocks: new Set(),
      revisitCount: 0,
    };
  }
}
