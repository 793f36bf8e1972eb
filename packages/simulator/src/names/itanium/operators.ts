import { Precedence } from "./nodes.ts";

export interface Operator {
  readonly spelling: string;
  readonly form: "binary" | "prefix" | "increment" | "member" | "subscript" | "call" | "conditional" | "new" | "delete";
  readonly precedence: number;
}

/** Each row has the operators of one form and precedence, as `CODE:SPELLING`. */
const ROWS: readonly (readonly [Operator["form"], number, string])[] = [
  ["increment", Precedence.Postfix, "pp:++ mm:--"],
  ["member", Precedence.Postfix, "dt:. pt:->"],
  ["subscript", Precedence.Postfix, "ix:[]"],
  ["call", Precedence.Postfix, "cl:() cp:()"],
  ["prefix", Precedence.Unary, "ad:& de:* co:~ ng:- ps:+ nt:! aw:co_await"],
  ["new", Precedence.Unary, "nw:new na:new[]"],
  ["delete", Precedence.Unary, "dl:delete da:delete[]"],
  ["member", Precedence.MemberPointer, "ds:.* pm:->*"],
  ["binary", Precedence.Multiplicative, "ml:* dv:/ rm:%"],
  ["binary", Precedence.Additive, "pl:+ mi:-"],
  ["binary", Precedence.Shift, "ls:<< rs:>>"],
  ["binary", Precedence.Spaceship, "ss:<=>"],
  ["binary", Precedence.Relational, "lt:< gt:> le:<= ge:>="],
  ["binary", Precedence.Equality, "eq:== ne:!="],
  ["binary", Precedence.And, "an:&"],
  ["binary", Precedence.Xor, "eo:^"],
  ["binary", Precedence.Or, "or:|"],
  ["binary", Precedence.LogicalAnd, "aa:&&"],
  ["binary", Precedence.LogicalOr, "oo:||"],
  ["conditional", Precedence.Conditional, "qu:?"],
  ["binary", Precedence.Assignment, "aS:= pL:+= mI:-= mL:*= dV:/= rM:%= aN:&= oR:|= eO:^= lS:<<= rS:>>="],
  ["binary", Precedence.Comma, "cm:,"],
];

/** The ABI's `<operator-name>`, by two-letter code. */
export const OPERATORS: ReadonlyMap<string, Operator> = new Map(
  ROWS.flatMap(([form, precedence, entries]) =>
    entries.split(" ").map((entry) => [entry.slice(0, 2), { spelling: entry.slice(3), form, precedence }] as const),
  ),
);
