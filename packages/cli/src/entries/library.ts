import { loadProgram } from "./load-program.ts";

export const { link, compare, bench, InputError } = loadProgram().library;
