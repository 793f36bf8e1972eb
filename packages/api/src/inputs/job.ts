import type { Settings } from "@lto-sim/amdgpu-target";
import type { OffloadDriver } from "@lto-sim/ir";
import type { LinkInput } from "@lto-sim/lto-driver";
import type { SimulationHooks } from "@lto-sim/simulator";
import type { LinkOptions } from "../options/types.ts";
import type { InputImage } from "./input-set.ts";

export interface DeviceInput extends LinkInput {
  readonly image: InputImage;
  readonly lazy: boolean;
}

/** The link for one GPU, with its modules read and all settings resolved. */
export interface Job {
  /** Includes the target features that the inputs specify. */
  readonly targetId: string | undefined;
  /** Undefined if the inputs go to ld.lld directly. */
  readonly driver: OffloadDriver | undefined;
  /** In the order of the linker's command line. */
  readonly inputs: readonly DeviceInput[];
  readonly settings: Settings;
  /** The caller's options, over those of the link command. */
  readonly options: LinkOptions;
  readonly hooks: SimulationHooks;
}
