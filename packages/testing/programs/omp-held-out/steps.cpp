#include "particles.hpp"

template <int Tile> void forces(const Particle *all, float *out, int n) {
#pragma omp target teams distribute is_device_ptr(all, out)
  for (int first = 0; first < n; first += Tile) {
    Particle tile[Tile];
    for (int other = 0; other < n; other += Tile) {
#pragma omp parallel for
      for (int i = 0; i < Tile; ++i) tile[i] = all[other + i];
#pragma omp parallel for
      for (int i = 0; i < Tile; ++i)
        for (int j = 0; j < Tile; ++j) out[first + i] += pull(all[first + i], tile[j]);
    }
  }
}
template void forces<64>(const Particle *, float *, int);
template void forces<128>(const Particle *, float *, int);

void far_field(const Particle *all, float *out, int cells, int n) {
#pragma omp target teams distribute is_device_ptr(all, out)
  for (int c = 0; c < cells; ++c) {
    Particle centre;
    centre_of(all + c * n, n, centre);
#pragma omp parallel for
    for (int i = 0; i < n; ++i) out[c * n + i] = pull(all[i], centre);
  }
}

void occupancy(const Particle *all, int *counts, int n) {
#pragma omp target teams is_device_ptr(all, counts)
  {
    int local[48];
#pragma omp allocate(local) allocator(omp_pteam_mem_alloc)
    for (int &count : local) count = 0;
#pragma omp distribute parallel for
    for (int i = 0; i < n; ++i) {
#pragma omp atomic
      ++local[cell_of(all[i], 48)];
    }
    for (int c = 0; c < 48; ++c) {
#pragma omp atomic
      counts[c] += local[c];
    }
  }
}

float total_mass(const Particle *all, int n) {
  float mass = 0;
#pragma omp target teams distribute parallel for reduction(+ : mass) is_device_ptr(all)
  for (int i = 0; i < n; ++i) mass += all[i].mass;
  return mass;
}

void drift(Particle *all, const float *force, int n) {
#pragma omp target teams distribute parallel for schedule(static, 1) is_device_ptr(all, force)
  for (int i = 0; i < n; ++i) {
    Particle moved = all[i];
    moved.x += force[i];
    all[i].y += pull(all[i], moved);
  }
}

void rebalance(const Particle *all, int *cells, int n) {
#pragma omp target parallel for schedule(dynamic) is_device_ptr(all, cells)
  for (int i = 0; i < n; ++i) cells[i] = cell_of(all[i], 1000);
}
