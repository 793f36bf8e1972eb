import { getGlobalOperands, resolveDebugValue } from "../../analysis/references.ts";
import type { WriteOptions } from "../../downgrade/module.ts";
import type { Body, DebugOperand } from "../../model/body.ts";
import type { ByteString } from "../../model/byte-string.ts";
import type { Global } from "../../model/globals.ts";
import { isConstant, type Value } from "../../model/ids.ts";
import type { Module } from "../../model/module.ts";
import { AttributeEnumerator } from "./attributes.ts";
import { ConstantEnumerator } from "./constants.ts";
import { getModuleLevelAttachments, MetadataEnumerator } from "./metadata.ts";
import { TypeEnumerator } from "./types.ts";

/** Numbers names from 0 in order of first use. */
export class NameEnumerator {
  private readonly numbers = new Map<ByteString, number>();

  get names(): ByteString[] {
    return [...this.numbers.keys()];
  }

  getNumber(name: ByteString): number {
    return this.numbers.getOrInsertComputed(name, () => this.numbers.size);
  }
}

/**
 * The numbering of one file. Function-local values and metadata are numbered after the module's, so the constructor
 * enumerates the latter. Types, attributes and bundle tags are numbered on first use, so their blocks are encoded last.
 */
export class ValueEnumerator {
  readonly module: Module;
  /** Ordered by value number. */
  readonly globals: readonly Global[];
  readonly bodies: readonly Body[];
  readonly types: TypeEnumerator;
  readonly attributes: AttributeEnumerator;
  readonly constants: ConstantEnumerator;
  readonly metadata: MetadataEnumerator;
  readonly bodiesWithRecords = new Set<Body>();
  readonly bundleTags = new NameEnumerator();

  constructor(module: Module, { release }: WriteOptions) {
    this.module = module;
    this.globals = [...module.variables(), ...module.functions(), ...module.aliases()];
    this.bodies = module.getDefinedFunctions().map((fn) => fn.body());
    this.types = new TypeEnumerator(module.context.types);
    this.attributes = new AttributeEnumerator(this.types, release);
    this.constants = new ConstantEnumerator(module, this.globals, this.types);
    this.metadata = new MetadataEnumerator(module, this.constants, this.types);
    for (const nodes of module.namedMetadata.values()) for (const node of nodes) this.metadata.enumerateMetadata(node);
    for (const global of this.globals) {
      for (const constant of getGlobalOperands(global)) this.constants.enumerateConstant(constant);
      this.metadata.enumerateAttachments(getModuleLevelAttachments(global));
    }
    for (const body of this.bodies) {
      this.enumerateOperands(body);
      this.enumerateAnnotations(body);
    }
    this.metadata.assignNumbers();
  }

  private enumerateOperands({ operands, context }: Body): void {
    const { constants } = this;
    for (let slot = 0; slot < operands.length; slot++) {
      const operand = operands[slot] as Value;
      if (!isConstant(operand) || constants.has(operand)) continue;
      const constant = context.constants.get(operand);
      if (constant.kind === "metadata") this.metadata.enumerateMetadata(constant.metadata);
      else constants.enumerateConstant(operand);
    }
  }

  private enumerateAnnotations(body: Body): void {
    const { attachments, context } = body;
    const { metadata } = this;
    metadata.enumerateAttachments(attachments);
    for (const [, annotations] of body.listNotes()) {
      if (annotations.attachments) metadata.enumerateAttachments(annotations.attachments);
      if (annotations.location !== undefined) {
        // An instruction's debug location is emitted inline and has no metadata number.
        const location = context.metadata.get(annotations.location);
        if (location.kind === "debug") for (const operand of location.operands) metadata.enumerateMetadata(operand);
      }
      if (!annotations.records) continue;
      this.bodiesWithRecords.add(body);
      for (const { operands } of annotations.records)
        for (const operand of operands) this.enumerateDebugOperand(operand);
    }
  }

  private enumerateDebugOperand(operand: DebugOperand): void {
    if (operand.kind === "node") return this.metadata.enumerateMetadata(operand.node);
    for (const value of operand.kind === "list" ? operand.values : [operand.value]) {
      const written = resolveDebugValue(this.module, value);
      if (isConstant(written)) this.constants.enumerateConstant(written);
    }
  }
}
