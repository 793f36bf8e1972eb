// The fixed codes of the ABI, with the spellings of llvm-cxxfilt.
import { createIdentifier, createNested, type Node } from "./nodes.ts";

function createTable<Value>(entries: Record<string, string>, createValue: (text: string) => Value): Map<string, Value> {
  return new Map(Object.entries(entries).map(([code, text]) => [code, createValue(text)]));
}

export const BUILTIN_TYPES = createTable<Node>(
  {
    v: "void",
    w: "wchar_t",
    b: "bool",
    c: "char",
    a: "signed char",
    h: "unsigned char",
    s: "short",
    t: "unsigned short",
    i: "int",
    j: "unsigned int",
    l: "long",
    m: "unsigned long",
    x: "long long",
    y: "unsigned long long",
    n: "__int128",
    o: "unsigned __int128",
    f: "float",
    d: "double",
    e: "long double",
    g: "__float128",
    z: "...",
    Dd: "decimal64",
    De: "decimal128",
    Df: "decimal32",
    Dh: "half",
    Di: "char32_t",
    Ds: "char16_t",
    Du: "char8_t",
    Da: "auto",
    Dc: "decltype(auto)",
    Dn: "std::nullptr_t",
  },
  (text) => ({ kind: "builtin", text }),
);

/** The integer types whose literals have a suffix in place of a cast. */
export const INTEGER_SUFFIXES = createTable({ i: "", j: "u", l: "l", m: "ul", x: "ll", y: "ull" }, String);

export const STD = createIdentifier("std");
export const ANONYMOUS_NAMESPACE = createIdentifier("(anonymous namespace)");

const createStdName = (text: string): Node => createNested(STD, createIdentifier(text));

export const STANDARD_SUBSTITUTIONS = createTable(
  { Sa: "allocator", Sb: "basic_string", Ss: "string", Si: "istream", So: "ostream", Sd: "iostream" },
  createStdName,
);

const CHARACTER_ARGUMENTS = ["char", "std::char_traits<char>"];

/** The standard substitutions that are typedefs. A constructor or destructor has the name of the class template. */
export const EXPANDED_SUBSTITUTIONS = createTable<Node>(
  { Ss: "basic_string", Si: "basic_istream", So: "basic_ostream", Sd: "basic_iostream" },
  (text) => ({
    kind: "template",
    name: createStdName(text),
    arguments: [...CHARACTER_ARGUMENTS, ...(text === "basic_string" ? ["std::allocator<char>"] : [])].map(
      createIdentifier,
    ),
  }),
);

export const SPECIAL_NAMES_OF_TYPES = createTable(
  { TV: "vtable for ", TT: "VTT for ", TI: "typeinfo for ", TS: "typeinfo name for " },
  String,
);

export const SPECIAL_NAMES_OF_OBJECTS = createTable(
  {
    TW: "thread-local wrapper routine for ",
    TH: "thread-local initialization routine for ",
    GV: "guard variable for ",
  },
  String,
);

export const ELABORATED_TYPES = createTable({ Ts: "struct ", Tu: "union ", Te: "enum " }, String);
export const POSTFIX_TYPES = createTable({ C: " complex", G: " imaginary" }, String);

export const NAMED_CASTS = createTable(
  { dc: "dynamic_cast", sc: "static_cast", cc: "const_cast", rc: "reinterpret_cast" },
  String,
);
export const TYPE_QUERIES = createTable({ st: "sizeof ", at: "alignof ", ti: "typeid " }, String);
export const VALUE_QUERIES = createTable({ sz: "sizeof ", az: "alignof ", te: "typeid ", nx: "noexcept " }, String);
