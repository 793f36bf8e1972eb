import { afterEach, expect, test, vi } from "vitest";
import { printError, showProgress } from "../../src/system/terminal.ts";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

function captureStderr(stream, term = "xterm") {
  let written = "";
  vi.stubEnv("TERM", term);
  vi.spyOn(process, "stderr", "get").mockReturnValue({ ...stream, write: (text) => (written += text) });
  showProgress("Reading \x1ba-long-name.o");
  printError("failed");
  return written;
}

test("on a terminal, progress uses one line, which is cleared before a message", () => {
  expect(captureStderr({ isTTY: true, columns: 20 })).toBe("\r\x1b[KReading \\x1ba-long-\r\x1b[Kfailed\n");
});

test("a pipe and a dumb terminal get no progress", () => {
  expect(captureStderr({})).toBe("failed\n");
  expect(captureStderr({ isTTY: true }, "dumb")).toBe("failed\n");
});
