#include "library.h"

#define CASE(name) extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 64))) void name(float *out, float v, int n, int m, int *words)

CASE(float_tested_before) { if (v > 0) *out = if_not_positive(v); }
CASE(float_bounded_before) { if (v > 1) *out = if_not_positive(v); }
CASE(float_open) { *out = if_not_positive(v); }
CASE(integer_is_no_nan) { *out = if_nan(v, n); }
CASE(bound_implied) { if (n < m) *out = if_past_end(v, n, m); }
CASE(bound_chained) { if (n < m && m < *words) *out = if_past_long_end(v, n, *words); }
CASE(bound_widened) { if (n < m) *out = if_past_long_end(v, n, m); }
CASE(bound_of_loop) { for (int index = 0; index < n; ++index) out[index] = if_past_long_end(v, index, n); }
CASE(bound_of_minimum) { *out = if_past_long_end(v, n < m - 1 ? n : m - 1, m); }
CASE(bound_open) { *out = if_past_long_end(v, n, m); }
CASE(even_by_product) { *out = if_odd(v, 2 * n + 4 * m); }
CASE(even_by_stride) { for (int index = 0; index < n; index += 2) out[index] = if_odd(v, index); }
CASE(even_tested_before) { if (n % 4 == 0) *out = if_odd(v, n); }
CASE(bit_set) { *out = if_flag_bit(v, n | 4); }
CASE(bit_set_and_mixed) { *out = if_flag_bit(v, ((n | 4) ^ (m << 8)) + 16); }
CASE(bit_tested_before) { if ((n & 6) == 6) *out = if_flag_bit(v, n); }
CASE(counter_is_natural) { for (int index = 0; index < n; ++index) out[index] = if_negative(v, index); }
CASE(square_is_natural) { *out = if_negative(v, n * n); }
CASE(magnitude_is_natural) { *out = if_negative(v, __builtin_abs(n)); }
CASE(assumed_natural) { __builtin_assume(n >= 0); *out = if_negative(v, n); }
CASE(checked_natural) { *out = if_negative(v, checked(n)); }
CASE(count_of_bits) { *out = if_wide(v, __builtin_popcount(n)); }
CASE(lane_is_narrow) { *out = if_wide(v, lane()); }
CASE(lane_of_wave) { *out = if_wide(v, __builtin_amdgcn_mbcnt_lo(-1, 0)); }
CASE(clamped) { *out = if_wide(v, n < 32 ? n : 32); }
CASE(never_zero) { *out = if_zero(v, n | 1); }
CASE(power_is_never_zero) { *out = if_zero(v, 1 << n); }
CASE(difference_tested_before) { if (n != m) *out = if_zero(v, n - m); }
CASE(group_size_is_never_zero) { *out = if_zero(v, __builtin_amdgcn_workgroup_size_x()); }
CASE(distinct_locals) { float left = v, right = n; *out = if_same(v, &left, &right); }
CASE(distinct_offsets) { *out = if_same(v, out + 1, out + 2); }
CASE(local_and_argument) { float left = v; *out = if_same(v, &left, out); }
CASE(argument_is_not_shared) { *out = if_shared(v, out + n); }
CASE(constant_argument) { *out = if_constant(v, 3); }
CASE(wave_size) { *out = if_wave32(v); }
CASE(stored_before) { *words = 0; *out = if_stored(v, words); }
CASE(stored_long_before) { *words = 0; out[n] = v; if (m) out[m] = v * v; *out = if_stored(v, words); }
CASE(stored_before_loop) { *words = 0; for (int index = 0; index < n; ++index) out[index] = if_stored(v, words); }
CASE(loaded_before) { if (!*words) *out = if_stored(v, words); }
CASE(cleared_before) { __builtin_memset(words, 0, 64); *out = if_stored(v, words + 3); }
CASE(local_flags) { int flags[8] = {}; flags[n & 3] = 1; *out = if_stored(v, flags + 6); }
CASE(layout_fixed) { *out = if_layout(v, Layout::Columns); }
CASE(layout_chosen) { *out = if_layout(v, n ? Layout::Rows : Layout::Tiles); }
CASE(layout_tested_before) { if (Layout(n) != Layout::Tiles) *out = if_layout(v, Layout(n)); }
CASE(extent_returned) { *out = if_deep(v, default_extent()); }
CASE(extent_elsewhere) { *out = if_deep(v, block_shape); }
CASE(span_of_four) { *out = if_empty(v, out + n, out + n + 4); }
CASE(few_halvings) { *out = while_halving(v, 16); }
CASE(found_in_table) { const int keys[] = {3, 5, 8}; *out = after_search(v, keys, 3, 5); }
CASE(shallow_recursion) { *out = by_depth(v, 2); }
CASE(length_of_literal) { *out = if_wide(v, length_of("short")); }
CASE(power_computed) { *out = if_wide(v, power_of_two(4)); }
CASE(assertion_holds) { *out = with_assertion(v, n & 63); }
CASE(set_by_host) { *out = host_setting ? rotate<23>(v) : v; }

CASE(same_on_both_paths) {
  int width = 16;
  if (n) width = 32, out[1] = v;
  *out = if_wide(v, width);
}

CASE(kept_through_loop) {
  int level = 0;
  for (int index = 0; index < n; ++index) out[index] = if_odd(v, level), level *= words[index];
}
