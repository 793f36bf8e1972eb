// One work-item of a kernel launch. Its ids and sizes are inputs, restricted to what the kernel's attributes allow.
import { AddressSpace, type AttributeSet, type DefinedFunction, findAttachment, getStringAttribute } from "@lto-sim/ir";
import { createExternalPointer, getSlotBase } from "./address-space.ts";
import type { Environment } from "./environment.ts";
import { type Memory, setInputBytes } from "./memory.ts";

const MAX_WORKGROUP_SIZE = 1024;
const AXES = [".x", ".y", ".z"];

// oxfmt-ignore
const TYPICAL_SIZES = [[256n, 1024n, 64n, 128n, 16n], [1n, 2n, 4n, 16n], [1n, 1n, 2n]];
const TYPICAL_ITEM_IDS = [0n, 1n, 64n, 0n, 63n, 65n, 2n, 32n, 127n, 128n, -1n];
const TYPICAL_GROUP_COUNTS = [1n, 2n, 4n];
const TYPICAL_GROUP_IDS = [0n, 0n, 1n];

/** Maps `value` into the range from `min` to `max`, and leaves it unchanged if it is inside. */
function wrapIntoRange(value: bigint, min: number, max: number): number {
  return min + (Number(BigInt.asUintN(32, value - BigInt(min))) % (max - min + 1));
}

/** The offset and size of the field for the x axis, which those for the y and z axes follow. */
type ParameterField = readonly [offset: number, size: number, getValue: (launch: Launch, axis: number) => number];

const PARAMETER_FIELDS: Readonly<Record<"implicitarg" | "dispatch", readonly ParameterField[]>> = {
  implicitarg: [
    [0, 4, (launch, axis) => launch.getWorkgroupCount(axis)],
    [12, 2, (launch, axis) => launch.getWorkgroupSize(axis)],
    // The remainder and the global offset.
    [18, 2, () => 0],
    [40, 8, () => 0],
  ],
  dispatch: [
    [4, 2, (launch, axis) => launch.getWorkgroupSize(axis)],
    [12, 4, (launch, axis) => launch.getWorkgroupSize(axis) * launch.getWorkgroupCount(axis)],
  ],
};

const parsedAttributes = new WeakMap<AttributeSet, Map<string, readonly number[]>>();

export class Launch {
  readonly #fn: DefinedFunction;
  readonly #environment: Environment;
  #workgroupSizes: readonly number[] | undefined;

  constructor(fn: DefinedFunction, environment: Environment) {
    this.#fn = fn;
    this.#environment = environment;
  }

  getWorkgroupSize(axis: number): number {
    return (this.#workgroupSizes ??= this.#chooseWorkgroupSizes())[axis] as number;
  }

  /** It exceeds the workgroup id, so that one input suffices to change that. */
  getWorkgroupCount(axis: number): number {
    const id = this.getWorkgroupId(axis);
    const extra = this.#getInput("workgroup.count", axis, TYPICAL_GROUP_COUNTS);
    return id + wrapIntoRange(extra, 1, this.#getMaxWorkgroupCount(axis) - id);
  }

  getWorkgroupId(axis: number): number {
    return wrapIntoRange(
      this.#getInput("workgroup.id", axis, TYPICAL_GROUP_IDS),
      0,
      this.#getMaxWorkgroupCount(axis) - 1,
    );
  }

  getWorkItemId(axis: number): number {
    return wrapIntoRange(this.#getInput("workitem.id", axis, TYPICAL_ITEM_IDS), 0, this.getWorkgroupSize(axis) - 1);
  }

  getFlatWorkItemId(): number {
    return [2, 1, 0].reduce((id, axis) => id * this.getWorkgroupSize(axis) + this.getWorkItemId(axis), 0);
  }

  /** Returns a pointer to the implicit arguments of code object version 5, or to the HSA dispatch packet. */
  createParameterBlock(memory: Memory, name: "implicitarg" | "dispatch"): bigint {
    const pointer = createExternalPointer(AddressSpace.Constant, name);
    const object = memory.getObject(getSlotBase(Number(pointer)));
    object.supplyInput ??= (offset) => {
      for (const [start, size, getValue] of PARAMETER_FIELDS[name]) {
        const axis = Math.floor((offset - start) / size);
        if (axis >= 0 && axis < 3) setInputBytes(object, start + axis * size, size, BigInt(getValue(this, axis)));
      }
    };
    return pointer;
  }

  #getInput(name: string, axis: number, typicalValues: readonly bigint[]): bigint {
    return this.#environment.getInput(name + AXES[axis], typicalValues);
  }

  #getMaxWorkgroupCount(axis: number): number {
    return this.#parseAttribute("amdgpu-max-num-workgroups")[axis] || 2 ** 20;
  }

  #parseAttribute(name: string): readonly number[] {
    const attributes = this.#fn.attributes.function;
    return parsedAttributes
      .getOrInsertComputed(attributes, () => new Map())
      .getOrInsertComputed(name, () => getStringAttribute(attributes, name)?.split(",").map(Number) ?? []);
  }

  #chooseWorkgroupSizes(): number[] {
    const { attachments, context } = this.#fn.body();
    const required = findAttachment(attachments, "reqd_work_group_size");
    if (required !== undefined) {
      const sizes = context.metadata.getConstantOperands(required).map((id) => context.constants.getIntegerValue(id));
      return [0, 1, 2].map((axis) => sizes[axis] || 1);
    }
    const [min = 1, max = MAX_WORKGROUP_SIZE] = this.#parseAttribute("amdgpu-flat-work-group-size").filter(Boolean);
    let remaining = Math.max(min, max);
    const [z = 1, y = 1, x = 1] = [2, 1, 0].map((axis) => {
      const requested = this.#getInput("workgroup.size", axis, TYPICAL_SIZES[axis] ?? []);
      const size = Math.min(wrapIntoRange(requested, 1, MAX_WORKGROUP_SIZE), remaining);
      remaining = Math.floor(remaining / size);
      return size;
    });
    return x * y * z >= min ? [x, y, z] : [min, 1, 1];
  }
}
