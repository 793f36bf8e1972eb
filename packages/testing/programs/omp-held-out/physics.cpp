#include "particles.hpp"

#pragma omp declare target
float pull(const Particle &on, const Particle &from) {
  float x = on.x - from.x, y = on.y - from.y, z = on.z - from.z;
  return from.mass / (x * x + y * y + z * z + 0.01f);
}

void centre_of(const Particle *cell, int n, Particle &centre) {
  float x = 0, mass = 0;
#pragma omp parallel for reduction(+ : x, mass)
  for (int i = 0; i < n; ++i) x += cell[i].x * cell[i].mass, mass += cell[i].mass;
  centre = {x / mass, 0, 0, mass};
}

int cell_of(const Particle &particle, int cells) { return unsigned(particle.x * cells) % cells; }
#pragma omp end declare target
