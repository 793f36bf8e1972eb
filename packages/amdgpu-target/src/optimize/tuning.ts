import { AddressSpace, type GlobalFunction } from "@lto-sim/ir";
import { makeSingleRange, type OptimizerTuning, type Range } from "@lto-sim/optimizer";
import type { Configuration } from "../config/configuration.ts";
import { getWavefrontSize } from "../config/function-target.ts";
import { MAX_WORKGROUP_SIZE } from "../config/gpu-resources.ts";
import { createInlinerTuning } from "./inlining.ts";

/** Region, LDS and private memory. All other address spaces alias global memory. */
const SEPARATE_ADDRESS_SPACES = new Set<number>([AddressSpace.Region, AddressSpace.Local, AddressSpace.Private]);

function getIntrinsicRange(
  name: string,
  caller: GlobalFunction,
  { gpu, behaviours }: Configuration,
): Range | undefined {
  if (name.startsWith("llvm.amdgcn.workitem.id.")) return [[0, MAX_WORKGROUP_SIZE - 1]];
  if (name !== "llvm.amdgcn.wavefrontsize" || !behaviours.foldsWavefrontSize) return undefined;
  return makeSingleRange(getWavefrontSize(caller, gpu));
}

export function createOptimizerTuning(configuration: Configuration): OptimizerTuning {
  const { behaviours, importTuning } = configuration;
  return {
    flatAddressSpace: AddressSpace.Flat,
    constantAddressSpaces: new Set([AddressSpace.Constant, AddressSpace.Constant32]),
    openMp: {
      parallelEntry: behaviours.openMpParallelEntry,
      pointerTests: new Set(behaviours.addressTestsCapture ? [] : ["llvm.amdgcn.is.shared", "llvm.amdgcn.is.private"]),
    },
    sharedAddressSpace: AddressSpace.Local,
    addressSpacesOverlap: (left, right) =>
      left === right || !(SEPARATE_ADDRESS_SPACES.has(left) || SEPARATE_ADDRESS_SPACES.has(right)),
    getIntrinsicRange: (name, caller) => getIntrinsicRange(name, caller, configuration),
    pureIntrinsics:
      /^llvm\.amdgcn\.(work(item|group)\.id|(dispatch|implicitarg|kernarg\.segment)\.ptr|mbcnt|wavefrontsize)/,
    // AMDGPUTTIImpl::getUnrollingPreferences
    unroll: {
      threshold: 300,
      decisionBonus: 200,
      privateArrayThreshold: 2700,
      maxPrivateArrayBytes: 960,
      backEdgeCost: 5,
    },
    inliner: createInlinerTuning(configuration),
    promotesUnmodifiedArguments: behaviours.promotesUnmodifiedArguments,
    promotesArgumentsEarly: behaviours.promotesArgumentsEarly,
    infersParameterRanges: behaviours.infersParameterRanges,
    fullLinkRunsCgsccCallbacks: behaviours.fullLinkRunsCgsccCallbacks,
    localCopies: {
      copiesFunctions: importTuning.functionsBecomeLocal,
      variableAddressSpace: importTuning.ldsBecomesLocal ? AddressSpace.Local : undefined,
    },
  };
}
