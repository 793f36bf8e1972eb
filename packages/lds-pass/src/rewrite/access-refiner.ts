/**
 * refineUsesAlignmentAndAA: accesses to a struct's fields get the alignment of their address, and alias scopes that
 * mark the fields as disjoint. Both only affect emitted IR.
 *
 * LLVM rewrites the module struct once for all non-kernel functions and then once per kernel. Each rewrite creates a
 * new scope domain, and adds its scopes to every access rewritten so far.
 */
import {
  type BodyEditor,
  collectAddressOffset,
  compareNames,
  findAttribute,
  getAlignment,
  getCalledFunction,
  type Instruction,
  type InstructionView,
  isCall,
  type MetadataId,
  type MetadataTable,
  type Module,
  Op,
  type Users,
  withAlignment,
  withAttachment,
} from "@lto-sim/ir";
import type { Field, LdsStruct } from "../analysis/layout.ts";
import type { LdsOptions } from "../analysis/options.ts";
import type { Use } from "./insert-only-body-editor.ts";

const MAX_USE_DEPTH = 5;
/** Scope lists grow quadratically with the scope count. Above this limit scopes are omitted, as they are optional. */
const MAX_SCOPES = 4096;

/** An operand that is now the address of a field. */
export interface FieldUse extends Use {
  readonly struct: LdsStruct;
  readonly field: Field;
}

/** The alias scopes of one domain, one per field. */
export type ScopeDomain = ReadonlyMap<Field, MetadataId>;

const compareByName = (left: Field, right: Field): number => compareNames(left.variable.name, right.variable.name);

function createAnonymousNode(metadata: MetadataTable, operands: readonly MetadataId[]): MetadataId {
  const id = metadata.reserve(1);
  metadata.define(id, { kind: "tuple", distinct: true, operands: [id, ...operands] });
  return id;
}

export function createScopeDomains(metadata: MetadataTable, { fields }: LdsStruct, count: number): ScopeDomain[] {
  if (fields.size < 2 || fields.size * count > MAX_SCOPES) return [];
  const sorted = [...fields.values()].sort(compareByName);
  return Array.from({ length: count }, () => {
    const domain = createAnonymousNode(metadata, []);
    return new Map(sorted.map((field) => [field, createAnonymousNode(metadata, [domain])]));
  });
}

function getCommonAlignment(alignment: number, offset: number): number {
  return offset === 0 ? alignment : Math.min(alignment, Math.abs(offset & -offset) || alignment);
}

function getPointerOperandIndex(op: Op): number | undefined {
  if (op === Op.Store) return 1;
  return op === Op.Load || op === Op.AtomicRmw || op === Op.CmpXchg ? 0 : undefined;
}

function mayReadOrWriteMemory(module: Module, code: InstructionView, instruction: Instruction): boolean {
  const op = code.op(instruction);
  if (!isCall(op)) return op === Op.Va_Arg || getPointerOperandIndex(op) !== undefined;
  const { attributes, bundles } = code.getCallSite(instruction);
  const callee = bundles.length === 0 ? getCalledFunction(module, code, instruction) : undefined;
  return [attributes, callee?.attributes].every((list) => {
    const effects = findAttribute(list?.function, "memory");
    return effects?.kind !== "integer" || Number(effects.value) !== 0;
  });
}

export class AccessRefiner {
  readonly #module: Module;
  readonly #editor: BodyEditor;
  readonly #options: LdsOptions;
  readonly #users: Users;

  constructor(module: Module, editor: BodyEditor, users: Users, options: LdsOptions) {
    this.#module = module;
    this.#editor = editor;
    this.#options = options;
    this.#users = users;
  }

  /** All `uses` must refer to the same struct. */
  refineUses(uses: readonly FieldUse[], domains: readonly ScopeDomain[]): void {
    const fieldsByAccess = new Map<Instruction, Field[]>();
    for (const use of uses.toSorted((left, right) => compareByName(left.field, right.field))) {
      this.#refineUse(use, getCommonAlignment(use.struct.alignment, use.field.offset), MAX_USE_DEPTH, (access) =>
        fieldsByAccess.getOrInsertComputed(access, () => []).push(use.field),
      );
    }
    if (domains.length > 0) for (const [access, fields] of fieldsByAccess) this.#addScopes(access, fields, domains);
  }

  #refineUse({ user, index }: Use, alignment: number, depth: number, visit: (access: Instruction) => void): void {
    const editor = this.#editor;
    const op = editor.op(user);
    if (mayReadOrWriteMemory(this.#module, editor, user)) visit(user);
    if (getPointerOperandIndex(op) === index && alignment > getAlignment(editor.detail(user))) {
      editor.setDetail(user, withAlignment(editor.detail(user), alignment));
    }
    const isOffset = op === Op.GetElementPtr && index === 0;
    if (depth === 1 || !(isOffset || op === Op.BitCast || op === Op.AddrSpaceCast)) return;
    const offset = isOffset ? this.#getConstantOffset(user) : 0;
    for (const next of new Set(this.#users.get(user))) {
      for (const [position, operand] of editor.getOperands(next).entries()) {
        if (operand === user)
          this.#refineUse({ user: next, index: position }, getCommonAlignment(alignment, offset), depth - 1, visit);
      }
    }
  }

  /** Returns 1 for a variable index, since LLVM then assumes an alignment of one byte. */
  #getConstantOffset(address: Instruction): number {
    const editor = this.#editor;
    const { bytes, strides } = collectAddressOffset(
      editor,
      this.#module.layout,
      editor.getAuxType(address),
      editor.getOperands(address),
    );
    return strides.size > 0 ? 1 : bytes;
  }

  #addScopes(access: Instruction, fields: readonly Field[], domains: readonly ScopeDomain[]): void {
    const { metadata } = this.#module.context;
    const getDomain = (scope: MetadataId): MetadataId | undefined => metadata.elements(scope)[1];
    const getScopeList = (kind: string): MetadataId[] | undefined => {
      const node = this.#editor.attachment(access, kind);
      return node === undefined ? undefined : [...metadata.elements(node)];
    };
    let scopes = getScopeList("alias.scope");
    let noalias = getScopeList("noalias");
    for (const domain of domains) {
      for (const field of fields) {
        const fieldScope = domain.get(field) as MetadataId;
        const isInCurrentDomain = (scope: MetadataId | undefined): boolean =>
          scope !== undefined && getDomain(scope) === getDomain(fieldScope);
        // MDNode::getMostGenericAliasScope keeps only the domains that both lists have.
        if (!scopes) scopes = [fieldScope];
        else scopes = isInCurrentDomain(scopes[0]) ? [...new Set([...scopes, fieldScope])] : undefined;
        const others = new Set([...domain.values()].filter((scope) => scope !== fieldScope));
        if (!noalias) noalias = [...others];
        else if (this.#options.ldsNoaliasMerge === "union" && !isInCurrentDomain(noalias.at(-1)))
          noalias.push(...others);
        else noalias = noalias.filter((scope) => others.has(scope));
      }
    }
    const notes = this.#editor.notes.get(access);
    let attachments = notes?.attachments?.filter(({ kind }) => kind !== "alias.scope") ?? [];
    if (scopes) attachments = withAttachment(attachments, "alias.scope", metadata.tuple(scopes));
    attachments = withAttachment(attachments, "noalias", metadata.tuple(noalias ?? []));
    this.#editor.notes.set(access, { ...notes, attachments });
  }
}
