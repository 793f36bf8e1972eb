import { type Attachment, type Context, type MetadataId, NO_METADATA } from "@lto-sim/ir";

/**
 * DebugLoc::appendInlinedAt: maps the callee's locations to copies whose chain of `inlinedAt` ends at the call. A
 * DILocation's operands are its scope and `inlinedAt`.
 */
export function createInlinedAtMapper({ metadata }: Context, call: MetadataId): (location: MetadataId) => MetadataId {
  const cloneLocation = (location: MetadataId, inlinedAt: MetadataId | undefined, distinct: boolean): MetadataId => {
    const node = metadata.get(location);
    if (node.kind !== "debug") return location;
    const [scope = NO_METADATA, originalInlinedAt = NO_METADATA] = node.operands;
    return metadata.add({ ...node, distinct, operands: [scope, inlinedAt ?? originalInlinedAt] });
  };
  const getInlinedAt = (location: MetadataId): MetadataId => {
    const node = metadata.get(location);
    return (node.kind === "debug" ? node.operands[1] : undefined) ?? NO_METADATA;
  };
  // A distinct copy of the call's location distinguishes two calls on one source line.
  const copies = new Map([[NO_METADATA, cloneLocation(call, undefined, true)]]);
  return (location) => {
    const chain: MetadataId[] = [];
    for (let link = location; !copies.has(link); link = getInlinedAt(link)) chain.push(link);
    for (const link of chain.reverse())
      copies.set(link, cloneLocation(link, copies.get(getInlinedAt(link)), link !== location));
    return copies.get(location) as MetadataId;
  };
}

/** Returns a `!llvm.loop` attachment without its locations, which belong to the callee. Returns any other unchanged. */
export function stripLoopLocations({ metadata, preservesFullIr }: Context, attachment: Attachment): Attachment {
  if (attachment.kind !== "llvm.loop" || !preservesFullIr) return attachment;
  const node = metadata.reserve(1);
  const options = metadata.elements(attachment.node).filter((option) => metadata.getStringOperand(option, 0));
  metadata.define(node, { kind: "tuple", distinct: true, operands: [node, ...options] });
  return { ...attachment, node };
}
