import {
  DEBUG_NODE_SCHEMAS,
  type DebugField,
  type DebugNodeSchema,
  type DebugScalar,
} from "../model/debug-node-schemas.ts";
import { OPERATION_EXPRESSION } from "../model/debug-operations.ts";
import { type MetadataId, NO_METADATA } from "../model/ids.ts";
import type { DebugNode, Metadata } from "../model/metadata.ts";
import { MAX_INTEGER_BITS } from "../support/limits.ts";
import {
  byteString,
  type Codec,
  convertCodec,
  createEnumCodec,
  createListCodec,
  createOptionalListCodec,
  createUnsignedCodec,
  createVariantCodec,
  flag,
  integer,
  map,
  throwInvalid,
  unknownCodec,
  withErrorPath,
} from "./codec.ts";
import type { ReferenceCodecs } from "./schema.ts";

/** Debug node fields are stored by name, so that the format is independent of the IR model's slot indices. */
interface StoredDebugNode {
  readonly kind: "debug";
  readonly name: string;
  readonly distinct: boolean;
  readonly fields: Readonly<Record<string, unknown>>;
  /** DIExpression's elements, or the operands of GenericDINode. */
  readonly tail: readonly unknown[];
  /** The operands of DIOpExpression, whose scalars are in `tail`. */
  readonly constants: readonly MetadataId[];
}

const hasScalarTail = (name: string): boolean => name === "DIExpression" || name === OPERATION_EXPRESSION;

const width = createUnsignedCodec(MAX_INTEGER_BITS);

export function createMetadataCodec({ constant, metadata }: ReferenceCodecs): Codec<Metadata> {
  const operand: Codec<MetadataId> = {
    write: (id) => (id === NO_METADATA ? null : metadata.write(id)),
    read: (stored) => (stored === null ? NO_METADATA : metadata.read(stored)),
  };
  return convertCodec(
    createVariantCodec<Exclude<Metadata, DebugNode> | StoredDebugNode>({
      string: { value: byteString },
      constant: { constant },
      tuple: { distinct: flag, operands: createListCodec(operand) },
      debug: {
        name: createEnumCodec([...DEBUG_NODE_SCHEMAS.keys()]),
        distinct: flag,
        fields: map,
        tail: createOptionalListCodec(unknownCodec),
        constants: createOptionalListCodec(metadata),
      },
    }),
    (stored) => (stored.kind === "debug" ? readDebugNode(stored, operand) : stored),
    (value: Metadata) => (value.kind === "debug" ? writeDebugNode(value, operand) : value),
  );
}

function writeDebugNode(
  { kind, name, distinct, operands, scalars }: DebugNode,
  operand: Codec<MetadataId>,
): StoredDebugNode {
  const shape = DEBUG_NODE_SCHEMAS.get(name) as DebugNodeSchema;
  const fields: Record<string, unknown> = {};
  for (const { name: key, slot, kind: fieldKind, isOperand, fallback } of shape.fields) {
    if (fieldKind === "wide") fields[key] = scalars.slice(slot, slot + 2).map(integer.write);
    else if (isOperand && operands[slot] !== NO_METADATA) fields[key] = operand.write(operands[slot] as MetadataId);
    else if (!isOperand && scalars[slot] !== fallback) fields[key] = integer.write(scalars[slot] as DebugScalar);
  }
  const constants = name === OPERATION_EXPRESSION ? operands : [];
  const tail = hasScalarTail(name) ? scalars.map(integer.write) : operands.slice(shape.operandCount).map(operand.write);
  return { kind, name, distinct, fields, tail, constants };
}

function readScalar(stored: unknown, { kind }: Pick<DebugField, "kind">): DebugScalar {
  const value = integer.read(stored);
  const [minimum, upperBound] = kind === "signed" ? [-(2 ** 63), 2 ** 63] : [0, kind === "wide" ? Infinity : 2 ** 64];
  return value >= minimum && value < upperBound
    ? value
    : throwInvalid(`value is out of range for a field of kind '${kind}'`);
}

function readDebugNode(
  { kind, name, distinct, fields, tail, constants }: StoredDebugNode,
  operand: Codec<MetadataId>,
): DebugNode {
  const shape = DEBUG_NODE_SCHEMAS.get(name) as DebugNodeSchema;
  const operands = Array<MetadataId>(shape.operandCount)
    .fill(NO_METADATA)
    .concat(name === OPERATION_EXPRESSION ? constants : []);
  const scalars: DebugScalar[] = shape.fallbackScalars.slice();
  for (const [key, stored] of Object.entries(fields)) {
    withErrorPath(key, () => {
      const field = shape.fieldsByName.get(key) ?? throwInvalid(`${name} has no such field`);
      if (field.isOperand) operands[field.slot] = operand.read(stored);
      else if (field.kind !== "wide") scalars[field.slot] = readScalar(stored, field);
      else {
        const [bits, value] = createListCodec(unknownCodec).read(stored);
        scalars.splice(field.slot, 2, width.read(bits), readScalar(value, field));
      }
    });
  }
  for (const stored of tail) {
    if (hasScalarTail(name)) scalars.push(readScalar(stored, { kind: "unsigned" }));
    else
      operands.push(
        name === "GenericDINode" ? operand.read(stored) : throwInvalid(`${name} does not accept the key 'tail'`),
      );
  }
  return { kind, name, distinct, operands, scalars };
}
