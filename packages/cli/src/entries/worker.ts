import { loadProgram } from "./load-program.ts";

loadProgram().serveTasks();
