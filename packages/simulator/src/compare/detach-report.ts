// The getters of a report's kernels retain its whole link, and a comparison has a dozen reports.
import type { KernelReport, Report } from "../model/report.ts";
import { createNameTable } from "../names/display-names.ts";

type NameTable = ReturnType<typeof createNameTable>;

function detachKernel(kernel: KernelReport, getNames: NameTable): void {
  Object.defineProperties(kernel, {
    displayName: { get: () => getNames(kernel.name).displayName },
    variables: { value: kernel.variables },
  });
}

/** Returns a function that makes a report independent of its link. Reports with the same kernels share their names. */
export function createReportDetacher(): (report: Report) => void {
  let files = new Map<string, string>();
  let getNames = createNameTable([]);
  return (report) => {
    // A kernel in machine code is in no partition, and is plain data already.
    const kernels = report.kernels.filter(({ partition }) => partition < report.partitions.length);
    const previousFiles = files;
    files = new Map(kernels.map(({ name, file }) => [name, file]));
    if (files.size !== previousFiles.size || files.entries().some(([name, file]) => previousFiles.get(name) !== file))
      getNames = createNameTable(Array.from(files, ([name, file]) => ({ name, file })));
    for (const kernel of kernels) detachKernel(kernel, getNames);
  };
}
