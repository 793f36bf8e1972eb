import {
  BodyEditor,
  CallingConvention,
  encodeAlignment,
  getAppendingListElements,
  type GlobalVariable,
  makeFunction,
  type Module,
  Op,
  packMemoryDetail,
  type Pass,
  PLAIN_CALL,
  withBody,
} from "@lto-sim/ir";
import { CODE_CHANGES } from "@lto-sim/lds-pass";

const INIT_FINI_KERNELS = [
  { listName: "llvm.global_ctors", name: "amdgcn.device.init" },
  { listName: "llvm.global_dtors", name: "amdgcn.device.fini" },
];

/**
 * LLVM's kernel iterates over the array that the linker builds from `list`. One indirect call through `list` models it.
 */
function addKernel(module: Module, name: string, list: GlobalVariable): void {
  const { context } = module;
  const { types } = context;
  const valueType = types.function(types.void, []);
  const editor = BodyEditor.createEmpty(context, []);
  editor.append({ op: Op.Label, type: types.label });
  const detail = packMemoryDetail(encodeAlignment(8));
  const callee = editor.append({ op: Op.Load, type: types.pointer(), detail, operands: [module.getAddress(list)] });
  editor.append({ op: Op.Call, type: types.void, auxType: valueType, detail: PLAIN_CALL, operands: [callee] });
  editor.append({ op: Op.Ret, type: types.void });

  const symbol = context.symbols.internExternal(name);
  const callingConvention = CallingConvention.AmdgpuKernel;
  module.set(
    withBody(makeFunction({ symbol, name, valueType, linkage: "weak_odr", callingConvention }), editor.finish()),
  );
  module.passRecords.add(CODE_CHANGES, {
    fn: symbol,
    description: `amdgpu-lower-ctor-dtor created the kernel ${name}`,
  });
}

/** createInitOrFiniKernel: creates kernels that did not exist during the end-of-LTO LDS lowering. */
export const lowerConstructorsPass: Pass = {
  name: "amdgpu-lower-ctor-dtor",
  className: "AMDGPUCtorDtorLoweringPass",
  title: "Lower ctors and dtors for AMDGPU",
  run(module) {
    const sizeBefore = module.size;
    for (const { listName, name } of INIT_FINI_KERNELS) {
      const list = module.getByName(listName);
      const needsKernel = getAppendingListElements(module, listName).length > 0 && !module.getByName(name);
      if (needsKernel && list?.kind === "variable") addKernel(module, name, list);
    }
    return module.size === sizeBefore ? "all" : "none";
  },
};
