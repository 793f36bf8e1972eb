// Converts between settings and LLVM's options, as `opt`, `llvm-split`, `-mllvm` and `-plugin-opt=` take them.
import {
  type Configuration,
  isOptionTable,
  type LlvmOption,
  type OptionDescriptor,
  SETTING_OPTIONS,
  type Settings,
} from "@lto-sim/amdgpu-target";
import { InputError } from "@lto-sim/ir";
import { parseOptionValue, parseWholeNumber } from "./values.ts";

export type SettingOverrides = { -readonly [Key in keyof Settings]?: Settings[Key] };

interface LlvmOptionEntry extends LlvmOption {
  readonly key: keyof Settings;
  /** Set if the setting `key` is a record. */
  readonly field?: string;
  readonly type: OptionDescriptor["type"];
}

const LLVM_OPTIONS: readonly LlvmOptionEntry[] = Object.entries<OptionDescriptor>(SETTING_OPTIONS).flatMap(
  ([name, descriptor]) => {
    const fields = isOptionTable(descriptor.type)
      ? Object.entries(descriptor.type)
      : [[undefined, descriptor] as const];
    return fields.flatMap(([field, { llvm, type }]) =>
      llvm ? { ...llvm, key: name as keyof Settings, field, type } : [],
    );
  },
);

export const LLVM_FLAG_NAMES = LLVM_OPTIONS.map(({ name }) => `-${name}`);

/** LLVM options that only print, verify, or affect machine code. */
const IGNORED_LLVM_FLAGS =
  /^(amdhsa-code-object-version|amdgpu-spill-cfi-saved-regs|pass-remarks.*|print-.*|debug-pass|stats|time-passes|verify-(each|machineinstrs)|disable-verify|(function|data)-sections|generate-arange-section|debugger-tune)$/;

/** Splits `-name=value` or `--name=value`; the value is optional. */
export function splitFlag(argument: string): { name: string; value: string | undefined } {
  const [, name = "", value] = /^-{0,2}([^=]*)(?:=(.*))?$/s.exec(argument) ?? [];
  return { name, value };
}

/** cl::parser<bool>::parse */
function parseLlvmBoolean(flag: string, text: string): boolean {
  if (/^(|1|true|True|TRUE)$/.test(text)) return true;
  if (/^(0|false|False|FALSE)$/.test(text)) return false;
  throw new InputError(`${flag} takes true or false, not '${text}'`);
}

function parseLlvmValue(option: LlvmOptionEntry, text: string | undefined, takeNext: () => string): unknown {
  const { type, trueValue, isInverted = false } = option;
  const flag = `-${option.name}`;
  if (trueValue !== undefined) return parseWholeNumber(flag, text ?? takeNext()) === trueValue;
  if (type === "boolean") return parseLlvmBoolean(flag, text ?? "") !== isInverted;
  return parseOptionValue(type, flag, [text ?? takeNext()]);
}

/** Applies `argument` to `settings` and returns whether it is a known option. `takeNext` returns the next argument. */
export function applyLlvmFlag(argument: string, settings: SettingOverrides, takeNext: () => string): boolean {
  const { name, value: text } = splitFlag(argument);
  const option = LLVM_OPTIONS.find((candidate) => candidate.name === name);
  if (!option) return IGNORED_LLVM_FLAGS.test(name);
  const { key, field } = option;
  const value = parseLlvmValue(option, text, takeNext);
  Object.assign(settings, { [key]: field ? { ...(settings[key] as object), [field]: value } : value });
  return true;
}

/** Returns `-name=value` for each setting that differs from LLVM's default, since older releases lack some options. */
export function formatLlvmFlags(configuration: Configuration, isThin: boolean): string[] {
  return LLVM_OPTIONS.flatMap((option) => {
    const setting = configuration[option.key];
    const value = (option.field ? Reflect.get(setting as object, option.field) : setting) as LlvmOption["default"];
    if (value === undefined || value === option.default || (option.isThinOnly && !isThin)) return [];
    return `-${option.name}=${option.trueValue ?? (option.isInverted ? !value : value)}`;
  });
}
