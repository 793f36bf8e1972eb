#include "library.h"

#define CASE(name) extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 256))) void name(float *out, float v, int n, Field field)

template <class Step> __device__ void for_each_cell(int count, Step step) {
  for (int cell = item(); cell < count; cell += 4096) step(cell);
}

CASE(reduce_by_shuffle) { *out = reduce(v, Shuffle, n); }
CASE(reduce_narrow) { *out = reduce(v, Algorithm(n), 16); }
CASE(reduce_by_tree) { *out = reduce(v, Tree, 64); }
CASE(reduce_atomically) { if (item() < n) out[item()] = reduce(v, Atomic, n); }
CASE(reduce_by_size) { *out = reduce(v, n > 64 ? Tree : Shuffle, n); }
CASE(reduce_when_small) { if (u32(n) < 20) *out = reduce(v, Tree, n); }
CASE(reduce_apart) { *out = reduce_outlined(v, Tree, n) + reduce_outlined(v + 1, Tree, 64); }
CASE(reduce_apart_by_shuffle) { *out = reduce_outlined(v, Shuffle, n); }
CASE(scan_inclusive) { *out = scan(v, true, nullptr); }
CASE(scan_with_total) { double total; *out = scan(v, false, &total) / total; }
CASE(scan_total_ignored) { double total; *out = scan(v, true, &total); }
CASE(scan_into_memory) { *out = scan(v, n, (double *)field.data); }
CASE(stencil_open) { for_each_cell(n, [&](int cell) { out[cell] = stencil(field, cell, 1); }); }
CASE(stencil_flat) { for_each_cell(n, [&](int cell) { out[cell] = stencil({out, {u32(n), 1}, 0, false}, cell, 0); }); }
CASE(stencil_adjusted) { field.periodic = false; for_each_cell(n, [&](int cell) { out[cell] = stencil(field, cell, 2); }); }
CASE(stencil_inside) { if (field.size.y == 1) *out = stencil(field, lane() + 1, 0); }
CASE(stencil_apart) { *out = stencil_outlined({out, {u32(n), 1}, 1, false}, lane(), 0); }
CASE(checked) { check_finite(v, "pressure"); *out = v; }
CASE(dumped) { debug_dump(v, n); *out = v; }
CASE(flux_plain) { *out = flux(v, nullptr) + flux(v, minmod); }
CASE(flux_shared) { *out = flux(v, neighbourly); }
CASE(flux_either) { *out = flux(v, n ? minmod : nullptr); }
CASE(flux_chosen) { *out = flux(v, chosen_limiter); }
CASE(flux_apart) { *out = flux_outlined(v, minmod); }
CASE(flux_apart_shared) { *out = flux_outlined(v, neighbourly); }
CASE(edge_mirrored) { *out = edge(Mirror(), v); }
CASE(edge_either) { Mirror mirror; Boundary plain; *out = edge(n ? mirror : plain, v); }
CASE(few_bins) { *out = histogram(n, 8); }
CASE(many_bins) { *out = histogram(n, 200); }
CASE(rounded_bins) { *out = histogram(v, (n & 7) + 1); }
CASE(iterate_blindly) { *out = iterate(v, n, 0); }
CASE(iterate_briefly) { *out = iterate(v, 5, 1e-3f); }
CASE(iterate_fully) { *out = iterate(v, n, 1e-3f); }
CASE(coarsest_grid) { *out = multigrid(v, 0); }
CASE(two_grids) { *out = multigrid(v, 2); }
CASE(tile_is_small) { *out = staged_if(v, tile_size(n) > 32); }
CASE(staging_refused) { *out = staged_if(v, wants_staging(tile_size(n))); }
CASE(transposed_row) { *out = transposed(out, 1, n); }
CASE(transposed_square) { if (n > 4) *out = transposed(out, n, n); }
CASE(workspace_fits) { *out = block_sum(v, workspace(256, out)); }
CASE(workspace_too_small) { *out = block_sum(v, workspace(4096, out)); }
CASE(workspace_by_count) { *out = block_sum(v, workspace(2048 + 4 * (n & 255), out)); }
