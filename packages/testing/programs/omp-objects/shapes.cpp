#include "shapes.hpp"

#pragma omp declare target
Complex Complex::operator*(const Complex &other) const {
  return {re * other.re - im * other.im, re * other.im + im * other.re};
}

float Square::area() const { return side * side; }
float Disc::area() const { return 3.14159f * radius * radius; }
float doubled_area(const Shape &shape) { return 2 * shape.area(); }

Tally::~Tally() {
#pragma omp atomic
  *total += count;
}
#pragma omp end declare target
