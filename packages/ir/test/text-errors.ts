const wrapInFunction = (lines: string) => `define i32 @f(i32 %x, ptr %p) {\n${lines}\n}\n`;

const NOT_TEXT = "expected bitcode, an object, an archive or LLVM IR; compile source files with -fgpu-rdc -c";

/** Inputs that llvm-as also rejects, each with the expected message after the file name. */
export const PARSE_ERROR_CASES: [string, string][] = [
  ["// A source file\nint main() {}", `1:1: ${NOT_TEXT}`],
  ["\n#include <stdio.h>", `2:1: ${NOT_TEXT}`],
  ["declare void @f()\n hello", "2:2: expected a definition or a declaration, found 'hello'"],
  ["declare void @f()\n\x01", "2:1: unexpected byte 0x1 in LLVM IR text"],
  ['@s = global [1 x i8] c"a', `1:23: unterminated '"'`],
  ["define void @f() {\n  ret void\n", "1:18: unterminated '{'"],
  ["@g = global i32", "1:16: expected a value of the type 'i32', found the end of the file"],
  ["@g = global i32 0\n@g = global i32 1", "2:1: '@g' is defined twice"],
  ["@g = global ptr @missing", "1:17: '@missing' is not defined"],
  [
    "@g = global ptr @lds\r\n@lds = addrspace(3) global i32 undef",
    "1:17: '@lds' has the type 'ptr addrspace(3)', but is used as 'ptr'",
  ],
  ["@g = global [2 x i8] [i8 1]", "1:22: expected 2 elements for type '[2 x i8]', found 1"],
  ["@g = global float 1.0e39", "1:19: floating point constant 1.0e39 is not representable as 'float'"],
  ["@g = global i8 0, align 3", "1:25: alignment 3 is not a power of two"],
  ["@g = global i8 0, comdat", "1:19: use of undefined comdat '$g'"],
  ["@g = global i0 0", "1:13: integer bit width must be from 1 to 8388608"],
  ["@g = global %T undef", "1:13: the type '%T' is not defined"],
  ["%T = type { %T }", "1:13: the type '%T' contains itself"],
  ["@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "1:1: '@a' is an alias of itself"],
  ["declare internal void @f()", "1:1: '@f' is a declaration, and cannot have internal linkage"],
  [
    "@g = global i64 mul (i64 ptrtoint (ptr @g to i64), i64 3)",
    "1:17: LLVM 22 does not support this opcode in a constant expression",
  ],
  ["!named = !{!3}", "1:12: '!3' is not defined"],
  ["!0 = !DIFile(filename: 1)", "1:24: expected a quoted string, found '1'"],
  ["attributes #0 = { 4 }", "1:19: expected an attribute or '}', found '4'"],
  [wrapInFunction("  %y = ad i32 %x, 1"), "2:8: expected an instruction, found 'ad'"],
  [wrapInFunction("  ret i32 %y"), "2:11: '%y' is not defined"],
  [wrapInFunction("  ret i64 %x"), "2:11: '%x' has the type 'i32', but is used as 'i64'"],
  [wrapInFunction("  ret i64 0"), "2:3: invalid operands for 'ret' ('i64')"],
  [wrapInFunction("  %x = add i32 1, 1\n  ret i32 0"), "2:3: '%x' is defined twice"],
  [wrapInFunction("  %0 = add i32 1, 1\n  ret i32 0"), "2:3: value number must be at least 1, found 0"],
  [wrapInFunction("  %y = add i32 %x, 1"), "3:1: expected a terminator such as 'ret' or 'br', found '}'"],
  [wrapInFunction("  %y = load i32, i32 %x\n  ret i32 0"), "2:3: invalid operands for 'load' ('i32')"],
  [wrapInFunction("  %y = zext i32 %x to i8\n  ret i32 0"), "2:3: invalid operands for 'zext' ('i32')"],
  [wrapInFunction("  %y = store i32 %x, ptr %p\n  ret i32 0"), "2:3: instructions returning void cannot have a name"],
  [wrapInFunction("top:\n  br label %top"), "2:1: entry block must not have predecessors"],
  [
    wrapInFunction("  br label %a\na:\n  %y = phi i32 [ 1, %a ]\n  ret i32 %y"),
    "4:3: PHI node must have one entry for each predecessor",
  ],
];
