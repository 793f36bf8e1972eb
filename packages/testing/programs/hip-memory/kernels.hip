#include "library.h"

#define KERNEL(name, ...) extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 64), __VA_ARGS__)) void name(float *out, float v, int n)
#define CASE(name) KERNEL(name)
// Asking for few waves leaves codegen the LDS to move private arrays into.
#define ROOMY_CASE(name) KERNEL(name, amdgpu_waves_per_eu(1, 1))

CASE(reduced) { __shared__ float scratch[64]; *out = block_sum(v, scratch); }
CASE(reduced_for_nothing) { __shared__ float scratch[65]; block_sum(v, scratch); }
CASE(filled_in_loop) { __shared__ float values[66]; fill_all(values, n, v); *out = v; }
CASE(never_filled) { __shared__ float values[67]; *out = sum_all(values, n); }
CASE(summed_for_nothing) { __shared__ float values[68]; fill_all(values, n, v); barrier(); sum_all(values, n); }
CASE(filled_and_summed) { __shared__ float values[69]; fill_all(values, 4, v); *out = sum_all(values, 4); }
CASE(logged) { __shared__ float values[71]; values[lane()] = v; barrier(); log_values(values, n); }
CASE(logged_by_count) { __shared__ int count; if (lane() == 0) count = n; barrier(); log_values(out, count); }
CASE(copied_twice) { __shared__ float first[72], second[73]; first[lane()] = v; barrier(); copy_all(second, first, n); }
CASE(one_element) { __shared__ float values[74]; values[3] = v; barrier(); *out = pick(values, 3); }
CASE(other_element) { __shared__ float values[75]; values[3] = v; barrier(); *out = pick(values, 4); }
CASE(own_element) { __shared__ float values[76]; values[lane()] = v; *out = pick(values, lane()); }
CASE(picked_outlined) { __shared__ float values[77]; values[3] = v; barrier(); *out = pick_outlined(values, 3); }
CASE(some_fields) { __shared__ Statistics statistics; record(statistics, v); barrier(); *out = mean_of(statistics); }
CASE(counted) { __shared__ int counter; count_event(&counter); }
CASE(operation_unused_scratch) { __shared__ float scratch[78]; scratch[lane()] = v; *out = run({keep, scratch}, v); }
CASE(chosen_buffer) { __shared__ float first[79], second[80]; first[lane()] = second[lane()] = v; barrier(); *out = choose_from(first, second, true); }
CASE(mode_set_and_read) { set_mode(2); barrier(); *out = mode(); }
CASE(mode_only_set) { set_mode(2); }
CASE(reported) { __shared__ float values[81]; values[lane()] = v; report(values); }
CASE(copied_to_itself) { __shared__ float values[82]; copy_all(values, values, n); }
CASE(filled_with_zero) { __shared__ float values[83]; __builtin_memset(values, 0, sizeof values); barrier(); *out = pick(values, n); }
CASE(dynamic_beside_dead) { extern __shared__ double spare[]; __shared__ float values[3]; fill_all(values, n, v); *out = spare[n]; }

CASE(private_unrolled) { float values[40]; fill_all(values, 40, v); *out = sum_all(values, 40); }
CASE(private_indexed) { float values[40]; fill_all(values, 40, v); *out = pick(values, n); }
CASE(private_small) { float values[6]; copy_all(values, out, 6); *out = pick(values, n); }
ROOMY_CASE(roomy_unrolled) { float values[40]; fill_all(values, 40, v); *out = sum_all(values, 40); }
ROOMY_CASE(roomy_indexed) { float values[40]; fill_all(values, 40, v); *out = pick(values, n); }
ROOMY_CASE(roomy_counted) { float values[41]; copy_all(values, out, n); *out = sum_all(values, n); }
ROOMY_CASE(roomy_copied) { float values[42]; copy_all(values, out, 42); *out = pick(values, n); }
ROOMY_CASE(roomy_sorted) { float values[43]; copy_all(values, out, n); sort_all(values, n); copy_all(out, values, n); }
ROOMY_CASE(roomy_outlined) { float values[44]; copy_all(values, out, n); *out = pick_outlined(values, n); }
ROOMY_CASE(roomy_never_read) { float values[45]; fill_all(values, n, v); *out = v; }
ROOMY_CASE(roomy_own_element) { float values[46]; values[n] = v; *out = pick(values, n); }
ROOMY_CASE(roomy_of_callee) { *out = smooth(out, n); }
ROOMY_CASE(roomy_of_callee_twice) { *out = smooth(out, n) + smooth(out + 1, n + 2); }
ROOMY_CASE(roomy_of_callee_fixed) { *out = smooth(out, 5); }
ROOMY_CASE(roomy_struct) { Statistics all[2] = {}; record(all[n], v); *out = mean_of(all[lane() & 1]); }
ROOMY_CASE(roomy_chosen) { float first[47], second[47]; fill_all(first, n, v); copy_all(second, out, n); *out = choose_from(first, second, n > 3); }
ROOMY_CASE(roomy_beside_shared) { __shared__ float scratch[64]; *out = block_sum(smooth(out, n), scratch); }
