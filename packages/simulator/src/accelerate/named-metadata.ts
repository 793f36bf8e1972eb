// Reduces the merged module's named metadata to what one group needs, so that an edit elsewhere leaves it unchanged.
import { PRINTF_FORMATS } from "@lto-sim/amdgpu-target";
import { hasNoDanglingReference, isDeclaration, type MetadataId, type Module, NO_METADATA } from "@lto-sim/ir";

const COMPILE_UNITS = "llvm.dbg.cu";
/** Only the front end reads it. */
const OFFLOAD_ENTRIES = "omp_offload.info";

/** Returns a key that is equal for tuples with the same strings and constants. */
function getContentKey({ context: { metadata } }: Module, node: MetadataId): string {
  const operands = metadata.elements(node).map((operand) => {
    const contents = operand === NO_METADATA ? undefined : metadata.get(operand);
    return contents?.kind === "string" || contents?.kind === "constant" ? contents : operand;
  });
  return JSON.stringify(operands.length > 0 ? operands : node);
}

export interface NamedMetadataOptions {
  readonly inputs: readonly Module[];
  /** `declare` leaves the list empty: its presence alone gives each kernel the hidden argument for the buffer. */
  readonly printfFormats: "define" | "declare" | "none";
}

export function reduceNamedMetadata(group: Module, { inputs, printfFormats }: NamedMetadataOptions): void {
  const { metadata } = group.context;
  const lists = group.namedMetadata;
  const formats = lists.get(PRINTF_FORMATS) ?? [];
  for (const name of [COMPILE_UNITS, OFFLOAD_ENTRIES, PRINTF_FORMATS]) lists.delete(name);
  for (const [name, nodes] of lists) {
    const relevant = nodes.filter((node) =>
      metadata.getConstantOperands(node).every((constant) => hasNoDanglingReference(group, constant)),
    );
    const byContent = Map.groupBy(relevant, (node) => getContentKey(group, node));
    lists.set(
      name,
      [...byContent.values()].flatMap((equal) => equal.slice(0, 1)),
    );
  }

  const described = [...group.globals()].filter(
    (global) => global.kind !== "function" || !isDeclaration(global) || global.attachments.length > 0,
  );
  const files = new Set(described.map(({ file }) => file));
  const units = inputs.flatMap(
    (input) => (files.has(input.header.file) && input.namedMetadata.get(COMPILE_UNITS)) || [],
  );
  if (units.length > 0) lists.set(COMPILE_UNITS, units);
  if (printfFormats !== "none") lists.set(PRINTF_FORMATS, printfFormats === "define" ? formats : []);
}
