// The name under which the table records an instruction or an intrinsic, such as `fadd.f128` or `llvm.log.f64`.
import {
  ATOMIC_OPERATIONS,
  type Body,
  getAlignment,
  getAtomicOperation,
  getOrdering,
  getSyncScope,
  type Instruction,
  isCast,
  type Module,
  Op,
  OP_NAMES,
  type TypeId,
  type TypeTable,
} from "@lto-sim/ir";

const MAX_ATOMIC_BYTES = 8;
/** Stands for every address space that AMDGPU does not define. */
const UNDEFINED_ADDRESS_SPACE = 10;
/** AMDGPUMachineModuleInfo */
const SYNC_SCOPE = /^((singlethread|wavefront|workgroup|cluster|agent)(-one-as)?|one-as|)$/;

/** Rounds an integer width up to the probed one that is legalized alike. */
function roundIntegerBits(bits: number): number {
  return [1, 8, 16, 32, 64, 128].find((probed) => bits <= probed) ?? 256;
}

/** Mangles a vector's element type. */
function formatScalar(types: TypeTable, id: TypeId): string {
  const type = types.get(types.scalar(id));
  if (type.kind === "pointer") return `p${Math.min(type.addressSpace, UNDEFINED_ADDRESS_SPACE)}`;
  if (type.kind !== "float") return `i${roundIntegerBits(types.getScalarBits(id))}`;
  return type.format === "bfloat" ? "bf16" : `f${types.getScalarBits(id)}`;
}

function hasUnknownScope(body: Body, atomic: Instruction): boolean {
  return !SYNC_SCOPE.test(body.context.syncScopes.names[getSyncScope(body.detail(atomic))] ?? "");
}

function getAccessName({ layout }: Module, body: Body, access: Instruction): string {
  const { types } = body.context;
  const [op, detail] = [body.op(access), body.detail(access)];
  const opcode = OP_NAMES[op] as string;
  const pointer = formatScalar(types, body.getValueType(body.operand(access, Number(op === Op.Store))));
  const type = op === Op.Load ? body.type(access) : body.getValueType(body.operand(access, Number(op !== Op.Store)));
  const { kind } = types.get(type);
  const scalar = kind === "pointer" ? `i${layout.getSizeInBits(type)}` : formatScalar(types, type);
  if (getOrdering(detail) === 0) return `${opcode}.${scalar === "f80" ? scalar : pointer}`;

  const prefix = op === Op.Load || op === Op.Store ? `${opcode}.atomic` : opcode;
  const bytes = layout.getStoreSize(type);
  if (bytes > MAX_ATOMIC_BYTES) return `${prefix}.${pointer}.oversized`;
  if (getAlignment(detail) < bytes) return `${prefix}.${pointer}.misaligned`;
  if (hasUnknownScope(body, access)) return `${prefix}.${pointer}.unknown-scope`;
  const operation = op === Op.AtomicRmw ? `.${ATOMIC_OPERATIONS[getAtomicOperation(detail)]}` : "";
  return `${prefix}${operation}.${kind === "vector" ? "v2" : ""}${scalar}.${pointer}`;
}

/** `instruction` is neither a call nor an alloca. */
export function getInstructionName(module: Module, body: Body, instruction: Instruction): string {
  const { types } = body.context;
  const op = body.op(instruction);
  const opcode = OP_NAMES[op] as string;
  const result = types.get(body.type(instruction));
  if (result.kind === "vector" && result.scalable) return "load.scalable";
  if (op === Op.Load || op === Op.Store || op === Op.CmpXchg || op === Op.AtomicRmw)
    return getAccessName(module, body, instruction);
  if (op === Op.Fence) return hasUnknownScope(body, instruction) ? "fence.unknown-scope" : opcode;
  if (op === Op.IndirectBr || op === Op.CallBr || op === Op.Va_Arg) return opcode;
  const operand = formatScalar(types, body.getValueType(body.operand(instruction, 0)));
  return isCast(op) ? `${opcode}.${formatScalar(types, body.type(instruction))}.${operand}` : `${opcode}.${operand}`;
}

/** Returns the names to look up for the intrinsic `name`, from the most to the least specific. */
export function listIntrinsicNames(name: string): string[] {
  const probed = name
    .replace(/^llvm\.amdgcn\.(raw|struct)(\.ptr)?\./, "llvm.amdgcn.raw.ptr.")
    .replace(/^llvm\.amdgcn\.image\.(?!bvh).*/, "llvm.amdgcn.image.load.2d");
  const overloads = probed.startsWith("llvm.amdgcn.")
    ? []
    : [probed.replaceAll(/\.v\d+(?=\D)/g, ".v2"), probed.replaceAll(/\.v\d+(?=\D)/g, ".")];
  const prefixes = Array.from(probed.matchAll(/(?=(\.(v\d+)?(b?f|[ip])\d+)+$)/g), ({ index }) =>
    probed.slice(0, index),
  );
  return [probed, ...overloads, ...prefixes.reverse()];
}
