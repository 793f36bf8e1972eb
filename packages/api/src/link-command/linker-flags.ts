// The flags of ld.lld that lto-sim does not simulate, without dashes. A trailing `=` marks a flag that takes a value.

function parseFlagTable(names: string): ReadonlyMap<string, { readonly takesValue: boolean }> {
  const entries = names.trim().split(/\s+/);
  return new Map(entries.map((name) => [name.replace("=", ""), { takesValue: name.endsWith("=") }]));
}

/**
 * Flags that affect only the output file, the linker's messages or its speed. The `no-` form of each is ignored too.
 */
export const IGNORED_FLAGS = parseFlagTable(`
  ( ) start-group end-group flavor= m= o= output= soname= rpath= plugin= rsp-quoting= nostdlib
  allow-shlib-undefined as-needed apply-dynamic-relocs Bdynamic Bstatic static dn dy
  build-id check-sections color-diagnostics compress-debug-sections= compress-sections= cref debug-names demangle
  dependency-file= dependent-libraries disable-new-dtags enable-new-dtags discard-all discard-locals discard-none x X
  dynamic-linker= eh-frame-hdr EL emit-relocs q error-limit= error-unresolved-symbols export-dynamic E gdb-index
  gnu-unique hash-style= icf= image-base= Map= M print-map mmap-output-file orphan-handling= pack-dyn-relocs= pie
  print-archive-stats= print-gc-sections print-icf-sections print-memory-usage relax reproduce= rosegment save-temps
  sort-section= strip-all strip-debug s S symbol-ordering-file= threads= time-trace time-trace-granularity= trace t
  trace-symbol= y= undefined-version verbose v vs-diagnostics warn-backrefs warn-common warnings w why-extract=
  why-live= thinlto-cache-dir= thinlto-cache-policy= thinlto-jobs= lto-obj-path= lto-emit-asm thinlto-emit-imports-files
  opt-remarks-filename= opt-remarks-format= opt-remarks-passes= opt-remarks-with-hotness disable-verify
  opt-remarks-hotness-threshold= lto-pgo-warn-mismatch no-fatal-warnings no-gc-sections no-fat-lto-objects
  no-lto-whole-program-visibility auxiliary= f= filter= F= R= V Bno-symbolic call_shared non_shared
  bp-compression-sort= bp-compression-sort-startup-functions bp-startup-sort= irpgo-profile=
  verbose-bp-section-orderer branch-to-branch call-graph-ordering-file= call-graph-profile-sort print-symbol-order=
  enable-non-contiguous-regions error-handling-script= execute-only xosegment force-group-allocation fortran-common
  ignore-data-address-equality ignore-function-address-equality keep-unique= nmagic n omagic N oformat= pic-executable
  optimize-bb-jumps package-metadata= randomize-section-padding= section-start= shuffle-sections= Tbss= Tdata= Ttext=
  split-stack-adjust-size= unique warn-backrefs-exclude= warn-ifunc-textrel warn-mismatch warn-symbol-ordering
  lto-basic-block-address-map lto-basic-block-sections= lto-unique-basic-block-section-names lto-known-safe-vtables=
  lto-validate-all-vtables-have-type-infos thinlto-distributor= thinlto-distributor-arg= thinlto-remote-compiler=
  thinlto-remote-compiler-arg= thinlto-remote-compiler-prepend-arg= thinlto-emit-index-files thinlto-object-suffix-replace=
  thinlto-prefix-replace=
`);

/** Flags that can change which code is linked, how it is optimized, or whether the link succeeds. */
export const UNMODELLED_FLAGS = parseFlagTable(`
  defsym= dynamic-list= entry= e= exclude-libs= export-dynamic-symbol= export-dynamic-symbol-list= fat-lto-objects
  fatal-warnings gc-sections just-symbols= load-pass-plugin= lto-aa-pipeline= lto-newpm-passes= lto-sample-profile=
  lto-cs-profile-file= lto-cs-profile-generate lto-whole-program-visibility noinhibit-exec r relocatable
  remap-inputs= remap-inputs-file= retain-symbols-file= script= T= thinlto-index-only thinlto-single-module=
  undefined= u= undefined-glob= version-script= wrap= default-script= dT= format= b= init= fini=
  Bsymbolic Bsymbolic-functions Bsymbolic-non-weak Bsymbolic-non-weak-functions
`);

/** Values of `-plugin-opt=` that do not affect the result. */
export const IGNORED_PLUGIN_OPTIONS =
  /^(thinlto|save-temps|disable-verify|emit-asm|thinlto-emit-imports-files|new-pass-manager|(jobs|dwo_dir|obj-path|stats-file|time-trace)=.*|opt-remarks-.*)$/;
