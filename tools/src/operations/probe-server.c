// Preloaded into `llc`, where it replaces main: compiles thousands of modules in one process with llc's own libLLVM.
// Starting llc for each would cost ten times as much. Reads NUL-terminated requests from standard input, and writes
// one line for each:
//   "P"               the path of libLLVM
//   "L"               the names of all intrinsics, with `*` after each overloaded one
//   "D" NAME "\n" IR  the declaration of NAME, overloaded on the parameter types of the function `types` in IR
//   "C" IR            "ok" and the object's symbols, "error" and LLVM's message, "invalid", "crash" or "timeout"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// LLVM's C API. Debian and conda-forge package its headers separately from the tools.
typedef void *Ref;
#define API extern __attribute__((weak))
API void LLVMInitializeAMDGPUTargetInfo(void), LLVMInitializeAMDGPUTarget(void), LLVMInitializeAMDGPUTargetMC(void),
    LLVMInitializeAMDGPUAsmPrinter(void), LLVMInitializeAMDGPUAsmParser(void), LLVMContextDispose(Ref),
    LLVMInstallFatalErrorHandler(void (*)(const char *)), LLVMContextSetDiagnosticHandler(Ref, void (*)(Ref, Ref), Ref),
    LLVMDisposeMemoryBuffer(Ref), LLVMGetParamTypes(Ref, Ref *);
API Ref LLVMContextCreate(void), LLVMGetNamedFunction(Ref, const char *), LLVMGlobalGetValueType(Ref),
    LLVMCreateMemoryBufferWithMemoryRange(const char *, size_t, const char *, int),
    LLVMCreateTargetMachine(Ref, const char *, const char *, const char *, int, int, int),
    LLVMGetIntrinsicDeclaration(Ref, unsigned, Ref *, size_t);
API int LLVMGetTargetFromTriple(const char *, Ref *, char **), LLVMParseIRInContext(Ref, Ref, Ref *, char **),
    LLVMVerifyModule(Ref, int, char **), LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, int, char **, Ref *),
    LLVMGetDiagInfoSeverity(Ref), LLVMIntrinsicIsOverloaded(unsigned);
API unsigned LLVMLookupIntrinsicID(const char *, size_t), LLVMCountParamTypes(Ref);
API char *LLVMGetDiagInfoDescription(Ref), *LLVMPrintValueToString(Ref), *LLVMGetBufferStart(Ref),
    *LLVMIntrinsicGetName(unsigned, size_t *);

enum { SEVERITY_ERROR = 0, RETURN_STATUS = 2, OBJECT_FILE = 1, RELOCATION_PIC = 2, MAX_OVERLOADED_TYPES = 16 };
// A fatal error leaks its module, so a worker is replaced after this many.
enum { MAX_FATAL_ERRORS = 100 };
// Some operations make codegen loop forever.
static const struct itimerval CPU_TIMEOUT = {.it_value = {.tv_usec = 400000}};

static Ref targetMachine;
static jmp_buf fatalErrorTarget;
static char firstError[400];

static void recordError(const char *message) {
  if (!firstError[0]) snprintf(firstError, sizeof firstError, "%.*s", (int)strcspn(message, "\n"), message);
}

static void handleFatalError(const char *message) {
  recordError(message);
  longjmp(fatalErrorTarget, 1);
}

static void handleDiagnostic(Ref diagnostic, Ref unused) {
  if (LLVMGetDiagInfoSeverity(diagnostic) == SEVERITY_ERROR) recordError(LLVMGetDiagInfoDescription(diagnostic));
}

static Ref parseModule(Ref context, const char *text) {
  Ref module, buffer = LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text), "", 1);
  char *message;
  return LLVMParseIRInContext(context, buffer, &module, &message) ? NULL : module;
}

static void printLibraryPath(void) {
  Dl_info library;
  dladdr(LLVMContextCreate, &library);
  printf("%s", library.dli_fname);
}

// Target intrinsics follow the generic ones, and the last target is XCore.
static void listIntrinsics(void) {
  for (unsigned id = 1;; id++) {
    size_t length;
    const char *name = LLVMIntrinsicGetName(id, &length);
    if (!strncmp(name, "llvm.xcore.", 11)) return;
    printf("%.*s%s ", (int)length, name, LLVMIntrinsicIsOverloaded(id) ? "*" : "");
  }
}

static void declareIntrinsic(Ref context, const char *request) {
  size_t nameLength = strcspn(request, "\n");
  Ref module = parseModule(context, request + nameLength), types[MAX_OVERLOADED_TYPES];
  Ref signature = LLVMGlobalGetValueType(LLVMGetNamedFunction(module, "types"));
  LLVMGetParamTypes(signature, types);
  unsigned id = LLVMLookupIntrinsicID(request, nameLength);
  char *text = LLVMPrintValueToString(LLVMGetIntrinsicDeclaration(module, id, types, LLVMCountParamTypes(signature)));
  char *declaration = strstr(text, "declare ");
  printf("%.*s", (int)strcspn(declaration, "\n"), declaration);
}

// Prints "+NAME" for each defined global symbol, and "-NAME" for each undefined one.
static void printSymbols(const char *object) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)object;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(object + header->e_shoff);
  for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
    if (section->sh_type != SHT_SYMTAB) continue;
    const Elf64_Sym *symbols = (const Elf64_Sym *)(object + section->sh_offset);
    const char *names = object + sections[section->sh_link].sh_offset;
    for (size_t index = section->sh_info; index < section->sh_size / sizeof *symbols; index++)
      printf(" %c%s", symbols[index].st_shndx == SHN_UNDEF ? '-' : '+', names + symbols[index].st_name);
  }
}

static void compileModule(Ref context, const char *text) {
  Ref module = parseModule(context, text), object;
  char *message;
  if (!module || LLVMVerifyModule(module, RETURN_STATUS, NULL)) return (void)printf("invalid");
  LLVMTargetMachineEmitToMemoryBuffer(targetMachine, module, OBJECT_FILE, &message, &object);
  if (!firstError[0]) printf("ok"), printSymbols(LLVMGetBufferStart(object));
  LLVMDisposeMemoryBuffer(object);
}

// Returns 1 after a fatal error.
static int answerRequest(const char *request) {
  firstError[0] = 0;
  int isFatal = setjmp(fatalErrorTarget);
  if (!isFatal) {
    Ref context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, handleDiagnostic, NULL);
    if (*request == 'P') printLibraryPath();
    else if (*request == 'L') listIntrinsics();
    else if (*request == 'D') declareIntrinsic(context, request + 1);
    else compileModule(context, request + 1);
    LLVMContextDispose(context);
  }
  if (firstError[0]) printf("error %s", firstError);
  puts("");
  fflush(stdout);
  return isFatal;
}

static void createTargetMachine(void) {
  const char *triple = "amdgcn-amd-amdhsa";
  LLVMInitializeAMDGPUTargetInfo(), LLVMInitializeAMDGPUTarget(), LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter(), LLVMInitializeAMDGPUAsmParser();
  LLVMInstallFatalErrorHandler(handleFatalError);
  Ref target;
  char *message;
  LLVMGetTargetFromTriple(triple, &target, &message);
  targetMachine = LLVMCreateTargetMachine(target, triple, getenv("PROBE_GPU"), getenv("PROBE_FEATURES"),
                                          atoi(getenv("PROBE_LEVEL")), RELOCATION_PIC, 0);
}

__attribute__((constructor)) static void serveRequests(void) {
  // `llc` may be a shell script, which loads this library too.
  if (!LLVMContextCreate) return;
  char *input = NULL;
  size_t size = 0, capacity = 0;
  while (!feof(stdin)) {
    input = realloc(input, capacity = 2 * capacity + 65536);
    size += fread(input + size, 1, capacity - size, stdin);
  }
  createTargetMachine();
  // The first request creates the subtarget, which every worker then inherits.
  answerRequest(input);
  char **next = mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (*next = input + strlen(input) + 1; *next < input + size;) {
    if (fork() == 0) {
      for (int fatalErrors = 0; *next < input + size && fatalErrors < MAX_FATAL_ERRORS; *next += strlen(*next) + 1) {
        setitimer(ITIMER_VIRTUAL, &CPU_TIMEOUT, NULL);
        fatalErrors += answerRequest(*next);
      }
      _exit(0);
    }
    int status;
    wait(&status);
    if (status == 0) continue;
    puts(WTERMSIG(status) == SIGVTALRM ? "timeout" : "crash"), fflush(stdout);
    *next += strlen(*next) + 1;
  }
  _exit(0);
}
