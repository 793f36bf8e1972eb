// SITargetLowering's legalization action for each operation and legal type, where it affects costs.

import type { Subtarget, SubtargetFeature } from "./subtarget.ts";
import { getMachineTypeName, type MachineType } from "./type-legalization.ts";

/** `legal` includes promotion to a wider type. */
export type LegalizeAction = "legal" | "custom" | "expand";

/** The last matching row applies. If no row matches, the action is `expand`. */
type ActionRow = readonly [
  operations: string,
  action: LegalizeAction,
  types: string,
  requiredFeature?: SubtargetFeature,
];

const INTEGERS = "i1 i16 i32 i64";
const FLOATS = "bf16 f16 f32 f64";
const listLongVectorTypes = (element: string): string =>
  [4, 8, 16, 32].map((length) => `v${length}${element}`).join(" ");

const ACTION_ROWS: readonly ActionRow[] = [
  ["compare select vector-select", "legal", `${INTEGERS} ${FLOATS}`],
  ["select", "legal", "v2i16 v2f16 v2f32 v3f32 v4f32 v5f32 v7f32"],
  [
    "select",
    "custom",
    `i64 v2i32 ${listLongVectorTypes("i16")} ${listLongVectorTypes("f16")} ${listLongVectorTypes("bf16")}`,
  ],

  ["trunc zext sext", "legal", INTEGERS],
  ["zext sext", "legal", "v3i32 v5i32 v7i32"],
  ["zext sext", "legal", "v2i32 v4i32", "no-16-bit"],
  ["fptoui fptosi", "legal", "i1"],
  ["fptoui fptosi", "custom", "i16 i32 i64"],
  ["fptoui fptosi", "legal", "i32", "no-16-bit"],
  ["fptoui.sat fptosi.sat", "custom", "i16 i32 i64", "more-native"],
  ["fptoui.sat fptosi.sat", "custom", `v2i16 ${listLongVectorTypes("i16")}`, "packed-saturation"],
  ["uitofp sitofp", "legal", `${FLOATS} v2f32 v3f32 v4f32 v5f32 v7f32`],
  ["fptrunc", "legal", "f32 f64"],
  ["fptrunc", "custom", "f16"],
  ["fptrunc", "custom", "bf16 v2f16 v4f16 v8f16 v16f16 v2bf16", "bfloat-conversion"],
  ["fpext", "legal", "bf16 f16 v3f32 v5f32 v7f32"],
  ["fpext", "custom", "f32 f64"],
  ["fpext", "legal", "v2f32", "no-16-bit"],
  ["addrspacecast", "custom", "i32 i64"],

  ["floor ceil llvm.trunc roundeven pow fma copysign canonicalize", "legal", FLOATS],
  ["fma canonicalize", "legal", "v2f16", "packed-16"],
  ["fma canonicalize", "custom", listLongVectorTypes("f16"), "packed-16"],
  ["fma", "legal", "v2f32", "packed-float"],
  ["fma", "custom", listLongVectorTypes("f32"), "packed-float"],
  ["ceil llvm.trunc roundeven", "custom", "f64", "no-double-rounding"],
  ["sqrt sin cos exp exp2 exp10 log log2 log10 ldexp rint nearbyint minnum maxnum minimum maximum", "legal", "bf16"],
  ["sqrt exp2 log2 tan", "legal", "f16"],
  ["sqrt", "custom", "f32 f64"],
  ["sin cos", "legal", "f64"],
  ["sin cos exp exp10 log log10", "custom", "f16 f32"],
  ["sin cos", "custom", "bf16", "packed-bfloat"],
  ["sin cos", "custom", `v2f16 v2bf16 ${listLongVectorTypes("f16")} ${listLongVectorTypes("bf16")}`, "more-native"],
  ["exp", "custom", "v2f16", "packed-16"],
  ["exp2 log2", "custom", "f32"],
  ["ldexp", "legal", "f32 f64"],
  ["ldexp", "custom", "f16"],
  ["rint nearbyint minnum maxnum", "custom", "f16 f32 f64"],
  ["minnum maxnum", "custom", "v2f16 v4f16", "packed-16"],
  ["minnum maxnum", "legal", "v2bf16", "packed-bfloat"],
  ["minimum maximum", "custom", listLongVectorTypes("f16"), "split-minimum"],
  ["minimumnum maximumnum", "custom", listLongVectorTypes("f16"), "packed-16"],
  ["minimum maximum", "custom", "f16", "minimum3"],
  ["minimum maximum", "legal", "f32 v2f16", "minimum3"],
  ["minimum maximum", "legal", "f16 f32 f64 v2f16", "ieee-minimum"],
  ["lrint llrint lround llround", "legal", INTEGERS],

  ["smax smin umax umin", "legal", "i16 i32"],
  ["smax smin umax umin", "legal", "v2i16", "packed-16"],
  ["smax smin umax umin", "custom", listLongVectorTypes("i16"), "packed-16"],
  ["smax smin umax umin", "legal", "i64", "packed-bfloat"],
  ["uadd.with.overflow usub.with.overflow", "legal", "i32"],
  ["uadd.with.overflow usub.with.overflow", "legal", "i64", "more-native"],
  ["smul.with.overflow umul.with.overflow", "custom", "i64"],
  ["ctpop ctlz cttz bswap", "legal", INTEGERS],
  ["ctlz cttz", "custom", "i32 i64"],
  ["bswap", "legal", "v2i16"],
  ["bswap", "custom", "v4i16"],
  ["bitreverse", "legal", "i16 i32 i64"],
];

const containsWord = (words: string, word: string): boolean => ` ${words} `.includes(` ${word} `);

export function getOperationAction({ features }: Subtarget, operation: string, legal: MachineType): LegalizeAction {
  if (operation === "bitcast") return "legal";
  const type = getMachineTypeName(legal);
  const row = ACTION_ROWS.findLast(
    ([operations, , types, requiredFeature]) =>
      containsWord(operations, operation) &&
      containsWord(types, type) &&
      (!requiredFeature || features.has(requiredFeature)),
  );
  return row?.[1] ?? "expand";
}
