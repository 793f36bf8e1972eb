export * as library from "@lto-sim/api/library";
export { serveTasks } from "@lto-sim/api";
export { runCommandLine } from "../main.ts";
