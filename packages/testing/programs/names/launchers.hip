// Kernels that two small frameworks launch, and plain kernels, for the tests of display names.
#define KERNEL __attribute__((global, used))
#define DEVICE __attribute__((device))

struct dim3 { dim3(int = 1); };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = nullptr);

namespace loops {
template <int Threads, class Body> KERNEL void launch(Body body) { body(); }
template <class Index, class Body> void for_each(Index count, Body body) {
  launch<256><<<1, 1>>>([=] DEVICE() { body(count); });
}
}

namespace patterns {
struct Static;
struct Dynamic;
struct RowMajor;
struct ColumnMajor;
template <class Schedule> struct Range {};
template <class Element, class Layout> struct View {};
namespace detail {
template <class Functor, class Policy> struct For {};
template <class Functor, class Join> struct Combined {};
template <class Functor, class Policy> struct Reduce {};
template <class View, class Layout> struct Fill {};
template <class Driver> KERNEL void launch(Driver) {}
template <class Driver> KERNEL void launch_from_constant_memory() {}
}
}

template <class Real> struct Grid {
  void smooth(int count) {
    loops::for_each(count, [] DEVICE(int) {});
    loops::for_each(count, [] DEVICE(int) {});
  }
};
inline void clear(long count) {
  auto body = [] DEVICE(long) {};
  loops::for_each(count, body);
  loops::for_each(int(count), body);
}

namespace app {
template <class Real> struct Axpy {};
struct Dot {};
struct Norm {};
}
struct Add {};
struct Multiply {};
template <class Operation> KERNEL void apply(Operation) {}
template <class Real, int Size> KERNEL void transpose(Real *, int) {}
KERNEL void scale(float *) {}
KERNEL void scale(double *) {}

template <class Driver> void run() { patterns::detail::launch<<<1, 1>>>(Driver()); }

void instantiate() {
  using namespace patterns;
  using namespace patterns::detail;
  Grid<float>().smooth(1);
  clear(1);
  run<For<app::Axpy<float>, Range<Static>>>();
  run<For<app::Axpy<float>, Range<Dynamic>>>();
  run<For<app::Axpy<double>, Range<Static>>>();
  run<For<Fill<View<float *, RowMajor>, RowMajor>, Range<Static>>>();
  run<Reduce<Combined<app::Dot, void>, Range<Static>>>();
  launch_from_constant_memory<Reduce<Combined<app::Norm, void>, Range<Static>>><<<1, 1>>>();
  apply<<<1, 1>>>(Add());
  apply<<<1, 1>>>(Multiply());
  transpose<float, 32><<<1, 1>>>(nullptr, 1);
}
