import { type Body, getUseLists } from "@lto-sim/ir";
import { getCfg } from "./cfg.ts";

/** Frees the use table and the CFG cached for `body`, which would otherwise stay allocated until the link ends. */
export function clearAnalyses(body: Body): void {
  getUseLists.invalidate(body);
  getCfg.invalidate(body);
}
