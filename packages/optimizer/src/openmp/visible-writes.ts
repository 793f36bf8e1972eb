// AAPointerInfo::forallInterferingAccesses: the writes that a read may observe. Where threads cannot interfere, these
// are the writes that reach the read without being killed by another write of the same bytes. Otherwise they are all
// writes.
//
// Every kernel writes the runtime's state and every region reads it, so the number of pairs is quadratic in program
// size. The result is therefore a node in a graph of unions that all reads of the same bytes share.
import { mayOverlap } from "./byte-ranges.ts";
import { Interference, type ThreadContext } from "./interference.ts";
import { type Access, type ByteRange, type MemoryObject, WriteSet } from "./program-graph.ts";
import { type Calls, ReachingWrites } from "./reaching-writes.ts";
import { getLeafWrite, joinSets, NO_WRITES } from "./write-set.ts";

export interface AnalysisContext extends Calls, ThreadContext {}

/** Caches its results, so it may miss code that became live after its construction. */
export class VisibleWrites {
  readonly #analysisContext: AnalysisContext;
  readonly #includesAssumptions: boolean;
  readonly #ranges = new Map<MemoryObject, Map<number | undefined, RangeWrites[]>>();

  constructor(analysisContext: AnalysisContext, { includesAssumptions }: { includesAssumptions: boolean }) {
    this.#analysisContext = analysisContext;
    this.#includesAssumptions = includesAssumptions;
  }

  findVisibleWrites(read: Access): WriteSet {
    const range = this.#getRange(read);
    range.addNewWrites(this.#includesAssumptions);
    return range.findVisibleWrites(read);
  }

  #getRange({ object, offset, size, type }: Access): RangeWrites {
    let byOffset = this.#ranges.get(object);
    if (!byOffset) this.#ranges.set(object, (byOffset = new Map()));
    let ranges = byOffset.get(offset);
    if (!ranges) byOffset.set(offset, (ranges = []));
    for (const range of ranges) if (range.bytes.size === size && range.bytes.type === type) return range;
    const range = new RangeWrites(object, { offset, size, type }, this.#analysisContext);
    ranges.push(range);
    return range;
  }
}

/** The writes that overlap one byte range of an object. */
class RangeWrites {
  readonly #object: MemoryObject;
  readonly bytes: ByteRange;
  readonly #analysisContext: AnalysisContext;
  #scannedWriteCount = 0;
  readonly #leaves: WriteSet[] = [];
  readonly #interference: Interference | undefined;
  #reaching: ReachingWrites | undefined;

  constructor(object: MemoryObject, bytes: ByteRange, analysisContext: AnalysisContext) {
    this.#object = object;
    this.bytes = bytes;
    this.#analysisContext = analysisContext;
    this.#interference = object.isLds ? new Interference(analysisContext) : undefined;
  }

  /** Adds the writes that were recorded since the last call. */
  addNewWrites(includesAssumptions: boolean): void {
    for (const { writes } = this.#object; this.#scannedWriteCount < writes.length; this.#scannedWriteCount++) {
      const write = writes[this.#scannedWriteCount] as Access;
      if (!mayOverlap(write, this.bytes) || (write.kind === "assumption" && !includesAssumptions)) continue;
      const leaf = new WriteSet([], { write, bytes: this.bytes });
      this.#leaves.push(leaf);
      this.#reaching?.add(leaf);
      this.#interference?.add(leaf);
    }
  }

  findVisibleWrites(read: Access): WriteSet {
    const leaves = this.#leaves;
    if (leaves.length === 0) return NO_WRITES;
    // Most objects other than the runtime's state are written once, before they are read.
    if (leaves.length === 1 && this.#dominatesRead(getLeafWrite(leaves[0] as WriteSet), read))
      return leaves[0] as WriteSet;
    const interfering = this.#interference?.findInterferingWrites(read);
    if (interfering?.isComplete) return interfering.writes;
    this.#reaching ??= new ReachingWrites(this.#object, this.#analysisContext, leaves);
    return joinSets(interfering?.writes ?? NO_WRITES, this.#reaching.findReachingWrites(read));
  }

  #dominatesRead({ functionState, instruction }: Access, read: Access): boolean {
    return (
      functionState === read.functionState && functionState.flow.dominatesInstruction(instruction, read.instruction)
    );
  }
}
