// Generated-looking code that works in memory: one long block, whose loads and stores may all alias.
#include "device.h"

template <class T, int Nodes> __global__ void assemble(T *matrices, const T *shapes) {
  T *matrix = matrices + item() * Nodes * Nodes;
  UNROLL for (int i = 0; i < Nodes; ++i) UNROLL for (int j = 0; j < Nodes; ++j)
    matrix[i * Nodes + j] += shapes[i] * shapes[Nodes + j];
}

template <class T, int Entries> NOINLINE void eliminate(T *values, const T *pivots) {
  UNROLL for (int entry = 0; entry < Entries; ++entry)
    values[entry * 13 % 211] -= values[entry * 7 % 211] * pivots[entry % 31];
}
template <class T, int Entries> __global__ void factor(T *values, const T *pivots) {
  eliminate<T, Entries>(values + item() * 211, pivots);
}

template <class T, int Edges> __global__ void exchange(T *cells, const int *ends) {
  UNROLL for (int edge = 0; edge < Edges; ++edge) {
    T &from = cells[ends[item() + 2 * edge]], &to = cells[ends[item() + 2 * edge + 1]];
    const T flux = (from - to) * edge;
    from -= flux, to += flux;
  }
}

template <class T, int Terms> __global__ void tabulate(T *__restrict__ table, const T *__restrict__ points) {
  UNROLL for (int term = 0; term < Terms; ++term)
    table[item() + term * 4096] = points[item() + term % 19] * points[item() + term % 23] + term;
}

#define ASSEMBLE(T, Nodes) template __global__ void assemble<T, Nodes>(T *, const T *);
#define FACTOR(T, Entries) template __global__ void factor<T, Entries>(T *, const T *);
#define EXCHANGE(T, Edges) template __global__ void exchange<T, Edges>(T *, const int *);
#define TABULATE(T, Terms) template __global__ void tabulate<T, Terms>(T *, const T *);
ASSEMBLE(float, 10) ASSEMBLE(double, 18) ASSEMBLE(float, 27)
FACTOR(double, 120) FACTOR(float, 400) FACTOR(double, 800)
EXCHANGE(float, 50) EXCHANGE(double, 160) EXCHANGE(float, 400)
TABULATE(double, 200) TABULATE(float, 900)
