#include "library.h"

#define CASE(name) extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 64))) void name(float *out, float v, int n)

CASE(flag_off) { *out = by_flag(v, false); }
CASE(flag_on) { *out = by_flag(v, true); }
CASE(flag_open) { *out = by_flag(v, n); }
CASE(flag_outlined) { *out = by_flag_outlined(v, false); }
CASE(range_of_constants) { *out = by_range(v, 16) + by_range(v + 1, 32); }
CASE(range_of_mask) { *out = by_range(v, n & 31); }
CASE(mode_fixed) { *out = by_mode(v, 2); }
CASE(mode_masked) { *out = by_mode(v, n & 1); }
CASE(mode_chosen) { *out = by_mode(v, n ? 0 : 2); }
CASE(options_by_reference) { *out = by_options(v, {n, false, 2}); }
CASE(options_outlined) { *out = by_options_outlined(v, {n, false, 2}); }
CASE(options_by_value) { *out = by_value(v, {16, n > 0, v}); }
CASE(scale_small) { *out = by_scale(v, -1.5f); }
CASE(scale_large) { *out = by_scale(v, 3); }
CASE(pointer_to_local) { float bias = n; *out = by_pointer(v, &bias); }
CASE(pointer_null) { *out = by_pointer(v, nullptr); }
CASE(no_rounds) { *out = by_count(v, 0); }
CASE(some_rounds) { *out = by_count(v, 3); }
CASE(few_rounds) { *out = by_late_round(v, 4); }
CASE(many_rounds) { *out = by_late_round(v, 9); }
CASE(aligned) { *out = by_alignment(v, n * 8); }
CASE(in_bounds) { if (int(lane()) < n) out[lane()] = by_bounds(v, lane(), n); }
CASE(named) { *out = by_name(v, "plain"); }
CASE(constant_elsewhere) { *out = tile_width > 32 ? rotate<20>(v) : v; }
CASE(callback_known) { *out = apply(twice, v); }
CASE(table_fixed) { *out = steps[1](v); }
CASE(table_open) { *out = steps[n](v); }
CASE(table_walked) { for (int step = 0; step < 2; ++step) v = steps[step](v); *out = v; }
CASE(virtual_on_stack) { *out = measure(Square(), v); }
CASE(virtual_with_lds) { *out = measure(Blurred(), v); }
CASE(virtual_in_storage) { *out = make_square(out + 8)->area(v); }
CASE(traced) { if (tracing()) trace(v); *out = v; }

CASE(filled_only) {
  __shared__ float scratch[80];
  fill(scratch, v);
  *out = v;
}

CASE(passed_and_ignored) {
  __shared__ float scratch[81];
  scratch[lane()] = v;
  ignore(scratch, out);
}

CASE(two_of_many) {
  __shared__ float pair[82];
  pair[0] = v, pair[1] = n;
  barrier();
  *out = first_two(pair);
}

CASE(two_of_others) {
  __shared__ float pair[83];
  pair[0] = n, pair[1] = v;
  barrier();
  *out = first_two(pair);
}

CASE(summed_in_loop) {
  __shared__ float values[84];
  values[0] = v, values[1] = n, values[2] = v * n;
  barrier();
  *out = sum_of(values, 3);
}

CASE(result_unused) { peek(n); *out = v; }
CASE(board_used) { poke(lane(), v); barrier(); *out = peek(n); }
CASE(private_array_inlined) { *out = lookup(out + 1, n); }

// A template's variable is linkonce_odr, so only the link can see that most of it is never used.
template <typename T> struct Header { T total; char name[40]; int count; double spare[9]; };
template <typename T> __global__ void partly_used(T *out, T v) {
  __shared__ Header<T> header;
  if (lane() == 0) header.total = v, header.count = v * 2, header.spare[2] = v;
  barrier();
  out[lane()] = header.total + header.count;
}
template __global__ void partly_used(double *, double);
template __global__ void partly_used(short *, short);

template <typename T> __global__ void only_written(T *out, T v) {
  __shared__ T log[33];
  log[lane()] = *out = v;
}
template __global__ void only_written(int *, int);
