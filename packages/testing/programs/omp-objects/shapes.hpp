// Objects on the device: constructors and destructors, virtual calls, operators and lambdas.
#pragma once

#pragma omp declare target
struct Complex {
  double re, im;
  Complex operator*(const Complex &other) const;
  Complex &operator+=(const Complex &other) { return re += other.re, im += other.im, *this; }
};

struct Shape {
  virtual float area() const { return 0; }
};
struct Square : Shape {
  float side;
  explicit Square(float length) : side(length) {}
  float area() const override;
};
struct Disc : Shape {
  float radius;
  explicit Disc(float length) : radius(length) {}
  float area() const override;
};
float doubled_area(const Shape &shape);

struct Tally {
  int *total, count = 0;
  explicit Tally(int *target) : total(target) {}
  ~Tally();
};
#pragma omp end declare target
