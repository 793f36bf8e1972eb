// Generates a module that applies each operation with a distinct cost to far more types than typical programs use.

const INTEGERS = ["i1", "i8", "i16", "i32", "i64"];
const FLOATS = ["half", "bfloat", "float", "double"];
const MANGLED: Readonly<Record<string, string>> = { half: "f16", bfloat: "bf16", float: "f32", double: "f64" };
const BITS: Readonly<Record<string, number>> = { half: 16, bfloat: 16, float: 32, double: 64 };

const splitWords = (text: string): string[] => text.split(" ");
const getBitWidth = (element: string): number => BITS[element] ?? Number(element.slice(1));
const formatVectorType = (element: string, length: number): string => (length ? `<${length} x ${element}>` : element);
const mangleType = (element: string, length: number): string =>
  (length ? `v${length}` : "") + (MANGLED[element] ?? element);

/** Accumulates the instructions of one function. */
class Grid {
  readonly lines: string[] = [];
  readonly declarations = new Set<string>();
  readonly #values = new Map<string, string>();

  /** Returns a value of `type` that is neither a constant nor a load. */
  getValue(type: string, variantIndex = 0): string {
    const key = `${type} ${variantIndex}`;
    if (!this.#values.has(key)) this.#values.set(key, this.add(`freeze ${type} poison`));
    return this.#values.get(key) ?? "";
  }

  add(instruction: string): string {
    const name = `%v${this.lines.length}`;
    this.lines.push(instruction.startsWith("store") ? instruction : `${name} = ${instruction}`);
    return name;
  }

  /** Each element of `operands` is `TYPE` or `TYPE:CONSTANT`. */
  addCall(name: string, result: string, operands: readonly string[], flags = ""): void {
    const parts = operands.map((operand) => operand.split(":") as [string, string?]);
    this.declarations.add(`declare ${result} @llvm.${name}(${parts.map(([type]) => type).join(", ")})`);
    const list = parts.map(([type, constant], index) => `${type} ${constant ?? this.getValue(type, index)}`);
    this.add(`call ${flags} ${result} @llvm.${name}(${list.join(", ")})`);
  }

  addBinary(operation: string, type: string): string {
    return this.add(`${operation} ${type} ${this.getValue(type)}, ${this.getValue(type, 1)}`);
  }
}

function addCommon(grid: Grid, element: string, length: number): void {
  const type = formatVectorType(element, length);
  grid.addBinary(FLOATS.includes(element) ? "fcmp olt" : "icmp ult", type);
  for (const condition of new Set(["i1", formatVectorType("i1", length)])) {
    grid.add(
      `select ${condition} ${grid.getValue(condition, 2)}, ${type} ${grid.getValue(type)}, ${type} ${grid.getValue(type, 1)}`,
    );
  }
  for (const addressSpace of [0, 1, 3, 5]) grid.add(`load ${type}, ptr addrspace(${addressSpace}) poison`);
  grid.add(`store ${type} ${grid.getValue(type)}, ptr poison`);
  for (const index of length > 1 ? ["0", "1", grid.getValue("i32")] : []) {
    grid.add(`extractelement ${type} ${grid.getValue(type)}, i32 ${index}`);
    grid.add(`insertelement ${type} ${grid.getValue(type)}, ${element} poison, i32 ${index}`);
  }
}

function getCastOpcodes(from: string, to: string): string[] {
  const [isFromFloat, isToFloat] = [FLOATS.includes(from), FLOATS.includes(to)];
  if (isFromFloat !== isToFloat) return splitWords(isFromFloat ? "fptoui fptosi" : "uitofp sitofp");
  if (getBitWidth(from) === getBitWidth(to)) return [];
  if (getBitWidth(from) > getBitWidth(to)) return [isFromFloat ? "fptrunc" : "trunc"];
  return splitWords(isFromFloat ? "fpext" : "zext sext");
}

function addCasts(grid: Grid, element: string, length: number): void {
  const type = formatVectorType(element, length);
  for (const other of [...INTEGERS, ...FLOATS]) {
    for (const cast of getCastOpcodes(element, other)) {
      const operands = [grid.getValue(type), ...(/^[zs]ext/.test(cast) ? [grid.add(`load ${type}, ptr poison`)] : [])];
      for (const operand of operands) grid.add(`${cast} ${type} ${operand} to ${formatVectorType(other, length)}`);
    }
    const lanes = (getBitWidth(element) * (length || 1)) / getBitWidth(other);
    if (other !== element && Number.isInteger(lanes) && lanes <= 64) {
      grid.add(`bitcast ${type} ${grid.getValue(type)} to ${formatVectorType(other, lanes === 1 ? 0 : lanes)}`);
    }
  }
}

function addIntegers(grid: Grid, element: string, length: number): void {
  const [type, suffix] = [formatVectorType(element, length), mangleType(element, length)];
  for (const operation of splitWords("add and mul shl ashr udiv srem")) grid.addBinary(operation, type);
  if (element === "i1") return;
  for (const name of splitWords("smax umin uadd.sat ssub.sat")) grid.addCall(`${name}.${suffix}`, type, [type, type]);
  for (const name of splitWords("abs ctlz cttz")) grid.addCall(`${name}.${suffix}`, type, [type, "i1:false"]);
  for (const name of splitWords(`ctpop bitreverse${getBitWidth(element) % 16 ? "" : " bswap"}`))
    grid.addCall(`${name}.${suffix}`, type, [type]);
  for (const amount of [type, `${type}:${length ? `splat (${element} 3)` : 3}`])
    grid.addCall(`fshl.${suffix}`, type, [type, type, amount]);
  for (const name of splitWords("uadd sadd usub umul smul")) {
    grid.addCall(`${name}.with.overflow.${suffix}`, `{ ${type}, ${formatVectorType("i1", length)} }`, [type, type]);
  }
  grid.addCall(`scmp.${mangleType("i8", length)}.${suffix}`, formatVectorType("i8", length), [type, type]);
  for (const name of length ? splitWords("add mul or smax umin") : [])
    grid.addCall(`vector.reduce.${name}.${suffix}`, element, [type]);
}

const UNARY =
  "sqrt sin cos tan exp exp2 exp10 log log2 log10 floor ceil trunc rint nearbyint round roundeven fabs canonicalize";

function addFloats(grid: Grid, element: string, length: number): void {
  const [type, suffix] = [formatVectorType(element, length), mangleType(element, length)];
  const [integers, integerSuffix] = [formatVectorType("i32", length), mangleType("i32", length)];
  for (const operation of ["fadd", "fmul", "fdiv", "fdiv afn", "frem"]) grid.addBinary(operation, type);
  for (const flags of ["", "contract"])
    grid.add(`fadd ${flags} ${type} ${grid.addBinary(`fmul ${flags}`, type)}, poison`);
  grid.add(`fneg ${type} ${grid.getValue(type)}`);
  grid.add(`fdiv ${type} ${length ? `splat (${element} 1.0)` : "1.0"}, ${grid.getValue(type)}`);
  for (const name of splitWords(UNARY)) grid.addCall(`${name}.${suffix}`, type, [type]);
  for (const name of splitWords("sqrt exp exp2 exp10 log log2")) grid.addCall(`${name}.${suffix}`, type, [type], "afn");
  for (const integer of ["i8", "i16", "i64"])
    grid.addCall(`fptosi.sat.${mangleType(integer, length)}.${suffix}`, formatVectorType(integer, length), [type]);
  for (const name of splitWords("minnum maxnum minimum maximumnum copysign pow"))
    grid.addCall(`${name}.${suffix}`, type, [type, type]);
  for (const name of splitWords("fma fmuladd")) grid.addCall(`${name}.${suffix}`, type, [type, type, type]);
  for (const power of ["i32", "i32:5", "i32:-2"]) grid.addCall(`powi.${suffix}.i32`, type, [type, power]);
  grid.addCall(`ldexp.${suffix}.${integerSuffix}`, type, [type, integers]);
  grid.addCall(`frexp.${suffix}.${integerSuffix}`, `{ ${type}, ${integers} }`, [type]);
  grid.addCall(`is.fpclass.${suffix}`, formatVectorType("i1", length), [type, "i32:3"]);
  for (const name of splitWords("fptosi.sat fptoui.sat lrint"))
    grid.addCall(`${name}.${integerSuffix}.${suffix}`, integers, [type]);
  if (length === 0) return;
  for (const flags of ["", "reassoc"]) grid.addCall(`vector.reduce.fadd.${suffix}`, element, [element, type], flags);
  grid.addCall(`vector.reduce.fmax.${suffix}`, element, [type]);
}

function generateShuffleMasks(width: number, length: number): number[][] {
  const patterns: ((lane: number) => number)[] = [
    (lane) => lane,
    (lane) => lane + 1,
    (lane) => lane + 2,
    () => 0,
    () => 1,
    (lane) => 2 * width - 1 - lane,
    (lane) => lane >> 1,
    (lane) => lane * 2,
    (lane) => lane + (lane % 2) * width,
    (lane) => lane + (lane % 2) * (width - 1),
    (lane) => (lane === 1 ? width : lane),
    (lane) => (lane < 2 ? lane + width : lane),
    (lane) => (lane < width ? lane : -1),
    (lane) => (lane % 3 === 1 ? -1 : lane * 5 + 3),
  ];
  return patterns.map((pattern) => Array.from({ length }, (_, lane) => Math.max(-1, pattern(lane) % (2 * width))));
}

function addShuffles(grid: Grid, element: string, width: number): void {
  const type = formatVectorType(element, width);
  for (const mask of [2, 3, 4, 8].flatMap((length) => generateShuffleMasks(width, length))) {
    const right = mask.some((lane) => lane >= width) ? grid.getValue(type, 1) : "poison";
    const lanes = mask.map((lane) => `i32 ${lane < 0 ? "poison" : lane}`).join(", ");
    grid.add(`shufflevector ${type} ${grid.getValue(type)}, ${type} ${right}, <${mask.length} x i32> <${lanes}>`);
  }
}

const OFFSETS = [0, 2, 4, 1024, 2047, 2048, 4095, 4096, 65535, 65536, 2 ** 20, 2 ** 23, -4, -2048, -4096, -4100];

function addPointers(grid: Grid, addressSpace: number): void {
  const type = `ptr addrspace(${addressSpace})`;
  const pointer = grid.getValue(type);
  for (const element of ["i8", "i32"]) {
    for (const index of [...OFFSETS, grid.getValue("i32")])
      grid.add(`getelementptr ${element}, ${type} ${pointer}, i32 ${index}`);
  }
  grid.add(`load i32, ${type} ${grid.add(`getelementptr i8, ${type} ${pointer}, i32 8192`)}`);
  for (const integer of ["i16", "i32", "i64"]) {
    grid.add(`ptrtoint ${type} ${pointer} to ${integer}`);
    grid.add(`inttoptr ${integer} ${grid.getValue(integer)} to ${type}`);
  }
  for (const other of [0, 1, 3, 4, 5]) {
    if (other !== addressSpace) grid.add(`addrspacecast ${type} ${pointer} to ptr addrspace(${other})`);
  }
}

/** `lengths` are the vector lengths, with 0 for scalars. `attributes` are those of the generated function. */
export function generateCostGrid(lengths: readonly number[], attributes = ""): string {
  const grid = new Grid();
  for (const length of lengths) {
    for (const element of [...INTEGERS, ...FLOATS, ...(length ? [] : ["i24", "i128"])]) {
      addCommon(grid, element, length);
      addCasts(grid, element, length);
      (FLOATS.includes(element) ? addFloats : addIntegers)(grid, element, length);
    }
    for (const element of length > 1 && length <= 8 ? ["i1", "i8", "half"] : []) addShuffles(grid, element, length);
  }
  for (const addressSpace of [0, 1, 3, 4, 5]) addPointers(grid, addressSpace);
  const header = [
    'target datalayout = "e-p3:32:32-p5:32:32-i64:64-n32:64-A5-G1"',
    'target triple = "amdgcn-amd-amdhsa"',
    ...grid.declarations,
  ];
  return [
    ...header,
    `define void @grid() ${attributes} {`,
    ...[...grid.lines, "ret void"].map((line) => `  ${line}`),
    "}",
    "",
  ].join("\n");
}
