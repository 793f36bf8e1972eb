// The integer arguments and the conditions of generated HIP source. The link may make either one constant.
import type { SeededRandom } from "./seeded-random.ts";

const SIZES = [0, 1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 1024];

/** Returns an `int` expression for a kernel, whose parameters are `data` and `count`. */
export function generateSizeArgument(random: SeededRandom): string {
  const pickSize = () => random.pickItem(SIZES);
  const kind = random.pickWeighted({ constant: 4, parameter: 2, derived: 3, setting: 2 });
  if (kind === "constant") return String(pickSize());
  if (kind === "parameter") return "count";
  if (kind === "setting")
    return random.pickItem(["get_settings().items", "tile_size", "get_item_count()", "default_settings.items * 16"]);
  return random.pickItem([
    `count * ${random.pickItem([2, 3, 4, 64])}`,
    `count & ${random.pickItem([1, 3, 63])}`,
    `count % ${random.pickItem([2, 5, 64])}`,
    `(count + 63) / 64`,
    `count < ${pickSize()} ? count : ${pickSize()}`,
    `count > 100 ? ${pickSize()} : ${pickSize()}`,
    "count % 4 == 0 ? 4 : count % 2 == 0 ? 2 : 1",
    `get_block_size() * ${random.pickItem([1, 4])}`,
    "get_thread_index()",
    "get_lane_index()",
    "(int)data[7]",
  ]);
}

/** Returns a condition on the settings of the program, which another file defines. */
export function generateFlagTest(random: SeededRandom): string {
  return random.pickItem([
    "debug_level > 2",
    "uses_staging",
    "!uses_staging",
    "is_checked_build",
    "get_settings().deterministic",
    "default_settings.deterministic",
    "get_item_count() > 4",
    "is_tracing()",
    `__builtin_amdgcn_wavefrontsize() == ${random.pickItem([32, 64])}`,
  ]);
}

/** Returns a condition for a device function, whose parameters are `value`, `data` and `size`. */
export function generateCondition(random: SeededRandom): string {
  const generateTest = (): string => {
    if (random.nextBoolean(0.35)) return generateFlagTest(random);
    return random.pickItem([
      `size > ${random.pickItem(SIZES)}`,
      `size >= ${random.pickItem([64, 4096])}`,
      `size < ${random.pickItem(SIZES)}`,
      `size == ${random.pickItem(SIZES)}`,
      `size % ${random.pickItem([2, 3, 4, 64])} != 0`,
      `size & ${random.pickItem([1, 2, 4])}`,
      "(size & (size - 1)) != 0",
      "size",
      "thread < size",
      "value > 0",
    ]);
  };
  if (random.nextBoolean(0.75)) return generateTest();
  return `(${generateTest()}) ${random.pickItem(["&&", "||"])} (${generateTest()})`;
}
