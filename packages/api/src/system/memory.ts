import { totalmem } from "node:os";

/** The physical memory, or the limit of the container if that is lower. */
export function getMachineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}
