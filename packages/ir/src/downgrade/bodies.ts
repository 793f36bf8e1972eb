import { type Body, Field, type InstructionAnnotations, mapNotes, ROW_SIZE } from "../model/body.ts";
import type { Context } from "../model/context.ts";
import type { Instruction } from "../model/ids.ts";
import { ATOMIC_OPERATIONS, Flag, getAtomicOperation, isCall, Op } from "../model/opcodes.ts";
import type { Release } from "../support/releases.ts";
import { AttributeConverter } from "./attributes.ts";
import { ATOMIC_OPERATION_RELEASES, Since, throwTooNew } from "./features.ts";

/** Returns the flags of `op` that `release` lacks. Each of them only permits optimizations. */
function getUnknownFlags(op: Op, release: Release): number {
  if (op === Op.ICmp) return release < Since.SameSign ? Flag.SameSign : 0;
  if (op === Op.FPTrunc || op === Op.FPExt) return release < Since.FloatCastFlags ? Flag.Fast : 0;
  return (op === Op.UIToFP || op === Op.SIToFP) && release < Since.IntegerCastFlags ? Flag.Fast : 0;
}

function dropDeclareValues(notes: InstructionAnnotations): InstructionAnnotations {
  if (!notes.records?.some(({ kind }) => kind === "declare_value")) return notes;
  return { ...notes, records: notes.records.filter(({ kind }) => kind !== "declare_value") };
}

/** Converts the flags, call attributes and debug records of bodies. Partitions share bodies, so it caches its results. */
export class BodyConverter {
  readonly attributes: AttributeConverter;
  readonly #context: Context;
  readonly #release: Release;
  /** Indexed by opcode. */
  readonly #unknownFlags: readonly number[];
  readonly #callSites = new Map<number, number>();
  readonly #bodies = new WeakMap<Body, Body>();

  constructor(context: Context, release: Release) {
    this.attributes = new AttributeConverter(release);
    this.#context = context;
    this.#release = release;
    this.#unknownFlags = Object.values(Op).map((op) => getUnknownFlags(op, release));
  }

  /** `file` is named in the error for an instruction that the release lacks. */
  convertBody(body: Body, file: string): Body {
    return this.#bodies.getOrInsertComputed(body, () => {
      const notes = this.#release < Since.DeclareValue ? mapNotes(body.notes, dropDeclareValues) : body.notes;
      return body.with({ rows: this.#convertRows(body, file), notes });
    });
  }

  #convertRows(body: Body, file: string): Int32Array {
    let { rows } = body;
    for (let id = body.entry; id < body.size; id++) {
      const op = body.op(id);
      if (op === Op.AtomicRmw || op === Op.PtrToAddr) this.#checkOperation(body, id, file);
      const unknownFlags = body.flags(id) & this.#unknownFlags[op]!;
      const detail = isCall(op) ? this.#convertCallSite(body.detail(id)) : body.detail(id);
      if (unknownFlags === 0 && detail === body.detail(id)) continue;
      if (rows === body.rows) rows = rows.slice();
      rows[id * ROW_SIZE + Field.Head]! ^= unknownFlags << 8;
      rows[id * ROW_SIZE + Field.Detail] = detail;
    }
    return rows;
  }

  #checkOperation(body: Body, id: Instruction, file: string): void {
    const requireRelease = (feature: string, since = 0): void => {
      if (this.#release < since) throwTooNew(`'${feature}'`, since, this.#release, file);
    };
    if (body.op(id) === Op.PtrToAddr) return requireRelease("ptrtoaddr", Since.PtrToAddr);
    const operation = ATOMIC_OPERATIONS[getAtomicOperation(body.detail(id))]!;
    requireRelease(`atomicrmw ${operation}`, ATOMIC_OPERATION_RELEASES[operation]);
    if (body.flags(id) & Flag.Elementwise) requireRelease("atomicrmw elementwise", Since.Elementwise);
  }

  #convertCallSite(index: number): number {
    let converted = this.#callSites.get(index);
    if (converted === undefined) {
      const site = this.#context.callSites.get(index);
      const attributes = this.attributes.convertList(site.attributes);
      converted = attributes === site.attributes ? index : this.#context.callSites.add({ ...site, attributes });
      this.#callSites.set(index, converted);
    }
    return converted;
  }
}
