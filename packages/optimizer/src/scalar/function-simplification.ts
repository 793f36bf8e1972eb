import type { Body, DefinedFunction, Module } from "@lto-sim/ir";
import { getCfg } from "../analysis/cfg.ts";
import type { OptimizerTuning, SimplifierTuning } from "../analysis/target-tuning.ts";
import { simplifyUnreachable } from "../utils/cfg-simplification.ts";
import { removeDeadBlocks, removeDeadCode } from "../utils/local.ts";
import { runAdce } from "./adce.ts";
import { foldFunction } from "./fold-function.ts";
import { FoldLevel } from "./fold-state.ts";
import { unrollLoops } from "./loop-unroll.ts";
import { findEntryAllocas, promoteMemToReg } from "./mem2reg.ts";
import { simplifyCfg } from "./simplify-cfg.ts";
import { splitAggregateAccesses, splitAllocas } from "./sroa.ts";

/** LLVM's pipelines also repeat their passes only a few times. */
const MAX_ITERATIONS = 6;
/** Each round unrolls the innermost loops. */
const MAX_UNROLLED_DEPTH = 3;

/** SROA. Iterates, because promoting an alloca that holds another's address can make that one promotable. */
export function runSroa(module: Module, original: Body): Body {
  if (findEntryAllocas(original).length === 0) return original;
  let body = splitAggregateAccesses(module, removeDeadBlocks(original));
  for (let round = 0, before; round < MAX_ITERATIONS && body !== before; round++) {
    before = body;
    body = promoteMemToReg(splitAllocas(module, body));
  }
  return body;
}

/** InstCombine. Changes the CFG only by removing unreachable code. */
export function combineInstructions(module: Module, fn: DefinedFunction, tuning: SimplifierTuning): Body {
  const folded = foldFunction(module, fn, removeDeadCode(module, fn.body()), { level: FoldLevel.InstCombine, tuning });
  return removeDeadCode(module, folded);
}

function foldToFixedPoint(module: Module, fn: DefinedFunction, original: Body, tuning: SimplifierTuning): Body {
  let body = runSroa(module, original);
  for (let round = 0; round < MAX_ITERATIONS; round++) {
    const backEdgeCount = getCfg(body).backEdgeCount;
    const folded = foldFunction(module, fn, body, { level: FoldLevel.Gvn, tuning });
    const afterUnreachable = simplifyUnreachable(module, folded);
    const afterAdce = runAdce(module, afterUnreachable);
    body = runSroa(module, afterAdce);
    // One traversal propagates all facts forward, so iterate only if a loop, a path or an alloca has been removed.
    if (body === afterAdce && afterUnreachable === folded && getCfg(folded).backEdgeCount === backEdgeCount) break;
  }
  return body;
}

/** LoopFullUnroll, with the passes that simplify the copies. `original` must have no unreachable blocks. */
export function unrollAndFold(module: Module, fn: DefinedFunction, original: Body, tuning: OptimizerTuning): Body {
  let body = original;
  for (let depth = 0; depth < MAX_UNROLLED_DEPTH; depth++) {
    const unrolled = unrollLoops(module, fn, body, tuning);
    if (unrolled === body) break;
    body = foldToFixedPoint(module, fn, unrolled, tuning);
  }
  return body;
}

/** Models the whole function simplification pipeline. */
export function simplifyFunction(module: Module, fn: DefinedFunction, tuning: OptimizerTuning): Body {
  return simplifyCfg(module, unrollAndFold(module, fn, foldToFixedPoint(module, fn, fn.body(), tuning), tuning));
}
