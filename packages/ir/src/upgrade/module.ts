import type { Module } from "../model/module.ts";
import { upgradeIntrinsics } from "./intrinsics.ts";

/** Applies LLVM 22's auto-upgrades to a module that has just been read. */
export function upgradeModule(module: Module): void {
  upgradeIntrinsics(module);
  upgradeModuleFlags(module);
}

const MINIMUM_BEHAVIOUR = 8;

/** UpgradeModuleFlags. Without it, the flags of inputs from different releases would not merge. */
function upgradeModuleFlags(module: Module): void {
  const { metadata, constants } = module.context;
  const flags = module.namedMetadata.get("llvm.module.flags")?.map((flag) => {
    const [behaviour, key, value, ...rest] = metadata.elements(flag);
    if (behaviour === undefined || key === undefined || value === undefined || rest.length > 0) return flag;
    const name = metadata.getStringOperand(flag, 1);
    if (name === "amdgpu_code_object_version") {
      return metadata.tuple([behaviour, metadata.string("amdhsa_code_object_version"), value]);
    }
    const wasErrorOrMaximum = [constants.i32(1), constants.i32(7)].some(
      (old) => old === metadata.getConstantOperands(flag)[0],
    );
    if (name !== "PIC Level" || !wasErrorOrMaximum) return flag;
    return metadata.tuple([metadata.constant(constants.i32(MINIMUM_BEHAVIOUR)), key, value]);
  });
  if (flags) module.namedMetadata.set("llvm.module.flags", flags);
}
