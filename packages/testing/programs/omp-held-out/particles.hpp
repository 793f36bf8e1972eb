// Kept apart while the OpenMP model was written, to measure it on a program that it was not fitted to.
#pragma once
#include <omp.h>

#pragma omp declare target
struct Particle {
  float x, y, z, mass;
};
float pull(const Particle &on, const Particle &from);
void centre_of(const Particle *cell, int n, Particle &centre);
int cell_of(const Particle &particle, int cells);
#pragma omp end declare target
