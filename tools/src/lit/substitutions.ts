import { quoteShellWord } from "./run-lines.ts";

/**
 * Returns bash functions that substitute lto-sim for LLVM's tools. lto-sim exits with status 1 where LLVM crashes, so
 * `not --crash` expects that status.
 */
export function generateSubstitutions(command: readonly string[], release: number): string {
  return `
set -o pipefail
simulate() { ${command.map(quoteShellWord).join(" ")} "$@" --llvm=${release}; }
opt() { simulate opt "$@"; }

# Without -mtriple, llvm-split uses the generic splitter instead of the target's.
llvm-split() {
  local generic=(--splitter=generic --mtriple=amdgcn-amd-amdhsa)
  [[ " $*" == *" -mtriple"* || " $*" == *" --mtriple"* ]] && generic=()
  simulate split "$@" "\${generic[@]}" >/dev/null
}

# Symbol resolutions (-r) are ignored: the link computes them from the inputs.
llvm-lto2() {
  local args=(--no-internalize)
  shift
  while (($#)); do
    case $1 in
      -r | -o) shift ;;
      -r=* | -debug-pass=*) ;;
      -O[0-3]) args+=("--lto$1") ;;
      -cg-opt-level) args+=("--lto-CGO$2"); shift ;;
      -cg-opt-level=*) args+=("--lto-CGO\${1#*=}") ;;
      -unified-lto=*) args+=("--lto=\${1#*=}") ;;
      -debug-pass-manager | -mcpu=*) args+=("$1") ;;
      -*) args+=(-mllvm "$1") ;;
      *) args+=("$1") ;;
    esac
    shift
  done
  simulate link "\${args[@]}" >/dev/null
}

not() {
  local status=0
  if [[ $1 == --crash ]]; then
    "\${@:2}" || status=$?
    ((status == 1))
  else
    ! "$@"
  fi
}
`;
}
