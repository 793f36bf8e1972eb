// Declarations whose symbols cover the productions of the Itanium mangling grammar.
namespace std {
template <class> struct allocator { allocator(); };
template <class> struct char_traits;
template <class C, class T = char_traits<C>, class A = allocator<C>> struct basic_string { basic_string(); int size() const; };
template <class C, class T = char_traits<C>> struct basic_ostream { ~basic_ostream(); };
struct type_info;
}
void *operator new(unsigned long, void *);
int standard(std::basic_string<char> text, std::basic_ostream<char> &) { std::basic_string<char> copy; std::basic_ostream<char> out; std::allocator<int> a; return text.size(); }

typedef float float4 __attribute__((ext_vector_type(4)));
struct Point { int x, y; int norm() const &; int rows[2]; };
void builtins(wchar_t, bool, char, signed char, unsigned char, short, unsigned short, unsigned, long, unsigned long, long long, unsigned long long, __int128, unsigned __int128, float, double, long double, ...) {}
void extensions(char8_t, char16_t, char32_t, decltype(nullptr), _Float16, __bf16, _BitInt(7), unsigned _BitInt(9), _Complex float, float4) {}
void declarators(int (&)[2][3], int (*)[], void (*(*)(int))(char), int Point::*, int (Point::*)() const &, void (*)() noexcept, const volatile int *__restrict *, Point &&, int (Point::*)[2]) {}
void spaces(__attribute__((address_space(3))) const float *, __attribute__((address_space(1))) Point *) {}
void größe(int) {}
namespace { int hidden(int value) { return value; } }
struct [[gnu::abi_tag("v2")]] Tagged { Tagged(); ~Tagged(); };
Tagged tagged() { hidden(1); return {}; }
int checked(int n) __attribute__((enable_if(true, ""))) { return n; }
int operator""_bytes(unsigned long long) { return 0; }
auto [first, second] = (int[2]){1, 2};
thread_local Tagged per_thread;
const Tagged &temporary = Tagged();

struct Base { virtual Base *clone(); virtual ~Base(); int x; };
struct Other { virtual void run(); int y; };
struct Middle : virtual Base { Middle *clone() override; };
struct Derived : Middle, Other { void run() override; Derived *clone() override; ~Derived() override; };
void Derived::run() {}
Derived *Derived::clone() { return this; }
Derived::~Derived() {}
struct Parent { Parent(int); };
struct Child : Parent { using Parent::Parent; } child(1);

struct Number {
  template <class T> operator T *() const;
  operator int() &&;
  Number operator+(Number), operator-(), operator<<=(int), operator()(int), operator[](int), operator<=>(int), operator,(int), operator->*(int);
  template <class T> bool operator<(T);
  static void *operator new[](unsigned long);
  void explicit_object(this Number &, int);
  struct { void method(); } unnamed;
};
void operators(Number n) { float *p = n; int(Number{}); n + n; -n; n <<= 1; n(1); n[1]; n.operator<=>(1); n, 1; n->*1; n < 1.0; new Number[2]; n.explicit_object(1); n.unnamed.method(); }

enum class Mode { Fast = 1, Exact = -2 };
int global;
template <auto...> struct Values {};
template <class...> struct Types {};
template <int N> struct Text { char data[N]; constexpr Text(const char (&text)[N]) { for (int i = 0; i < N; i++) data[i] = text[i]; } };
template <Text> void text();
template <Point P> const Point *object() { return &P; }
void literals(Values<1, -2, 3u, 4l, 5ul, 6ll, 7ull, true, 'a', (short)8, Mode::Exact, nullptr, &global, &Point::x, 1.5f, -0.1, 0.0>, Values<>) { text<"tile">(); object<Point{1, 2, {3, 4}}>(); }

template <class... T> void pack(Types<T *...>, T &&...);
template <template <class...> class C, class T> void higher(C<T>, typename C<T>::type * = nullptr);
template <class T> struct Box { using type = T; static constexpr int value = 1; template <class> struct Inner { static constexpr int value = 2; }; };
template <int N> void arithmetic(Values<(N + 1) * 2, N - (N - 1), (N > 1), (N >> 1), -N, !N, N ? 1 : 2, (N && N || N), N % 2 & 1>);
template <class T> auto postfix(T t, T *p) -> decltype(t.x + p->y, p[1], ++t.x, t.x--, t.norm(), t.*&T::x, t.x = t.y += 1);
template <class T> auto casts(T t) -> decltype(static_cast<long>(t), (char)t, T(), T{t}, const_cast<T &>(t), sizeof(T), sizeof t, alignof(T), noexcept(t));
template <class T> auto memory(T *p) -> decltype(new T, ::new (p) T(1), delete[] p, p->~T(), throw p);
template <class T> void dependent(Values<T::value, Box<T>::value, T::template Inner<int>::value>, int (*)[T::value]);
template <class T> auto designated(T) -> decltype(T{.x = 1, .rows = {2}});
template <class T> concept Small = sizeof(T) < 16;
template <Small T> void constrained(T) requires(sizeof(T) > 1) && requires(T t) { t + 1; typename Box<T>::type; { t } noexcept -> Small; requires Small<T>; };
template <class T> void (*callback(T))(T);
template <class T> void trait(__remove_cv(T));
void instances(int value, Point point) {
  pack<int, Point>({}, 1, {});
  pack<>({});
  higher(Box<int>());
  arithmetic<2>({});
  postfix(point, &point);
  casts(value);
  memory(&value);
  dependent<Box<int>>({}, nullptr);
  designated(point);
  constrained(value);
  callback(value);
  trait<const int>(1);
}
template <class... T> auto fold(T... t) -> decltype((t + ...), (... * t), (1 + ... + t), (t - ... - 1), Values<sizeof...(T), sizeof...(t)>());
void folded() { fold(1, 2l); }

template <class F> void call(F);
template <class T> inline void locals(int argument = [] { return 1; }()) {
  static Tagged guarded;
  { static int twice; twice++; }
  { static int twice; twice++; }
  struct Local { void method() {} };
  Local().method();
  auto use = [](auto f) { f(1); };
  use([](int) {});
  use([](int) { [] {}(); });
  use([](auto, auto &&...) {});
  use([]<class U, int N = 1>(U) {});
}
inline auto initializer = [](int) {};
void lambdas() { locals<int>(); initializer(1); [] {}(); }
