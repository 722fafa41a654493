template <typename T, int N = 2> T scaled(T x) { return x * N; }
template <typename To, typename From> To narrowed(From x) { return static_cast<To>(x); }
template <uint8_t N> int same() { return N; }

// Puts 6 44 3 -56 1 8
void function_templates(OUT) {
    put(scaled(3)); put(scaled<uint8_t, 3>(100)); put(scaled(1.5f)); put(narrowed<int8_t>(200));
    put(same<(3 > 2)>()); put(same<2 * 4>());
}

template <typename T> struct Wider { using type = T; static constexpr int id = 0; };
template <> struct Wider<int8_t> { using type = int32_t; static constexpr int id = 1; };
template <typename T> struct Wider<T*> { using type = T; static constexpr int id = 2; };
template <int N> struct Power { static constexpr int value = 2 * Power<N - 1>::value; };
template <> struct Power<0> { static constexpr int value = 1; };

// Puts 4 0 2 32
void class_specialisations(OUT) {
    put(sizeof(Wider<int8_t>::type)); put(Wider<int16_t>::id); put(Wider<float*>::id);
    put(Power<5>::value);
}

template <typename T> constexpr int lanes = 256 / sizeof(T);
template <typename T> using Same = T;

// Puts 64
void variable_and_alias_templates(OUT) {
    put(lanes<Same<float>>);
}

template <typename T> int describe() { if constexpr (std::is_same_v<T, float>) return 1; else if constexpr (sizeof(T) == 2) return 2; else return T::value; }

// Puts 1 2 4 8 1 0 2 3
void traits(OUT) {
    put(describe<float>()); put(describe<int16_t>()); put(describe<Power<2>>());
    put(sizeof(std::conditional_t<false, int8_t, int64_t>)); put(std::is_same<int, int32_t>::value);
    put(std::is_signed_v<uint8_t>);
    int a = 3; put(std::min(a, 2)); put(std::max<int64_t>(a, -1));
}

template <typename T, int N> class Stack { public: void Push(T x); T Pop() { return items[--size]; } private: T items[N]; int size = 0; };
template <typename T, int N> void Stack<T, N>::Push(T x) { items[size++] = x; }

// Puts 2 1
void class_templates(OUT) {
    Stack<uint8_t, 3> s;
    s.Push(1);
    s.Push(258); put(s.Pop()); put(s.Pop());
}

struct Config { int step; bool up; };
constexpr Config DOWN = {3, false};
template <const Config& config> int moved(int x) { return config.up ? x + config.step : x - config.step; }

// Puts 7
void struct_as_argument(OUT) {
    put(moved<DOWN>(10));
}

int pick(int64_t) { return 1; }
int pick(uint32_t) { return 2; }
int pick(int) { return 3; }
int pick(double) { return 4; }
int pick(bool) { return 5; }

// Puts 3 2 4 5 3 1
void promotion_beats_conversion(OUT) {
    uint16_t s = 0; put(pick(s)); put(pick(1u)); put(pick(1.0f)); put(pick(1 < 2)); put(pick('a'));
    put(pick(1l));
}

template <typename T> int shape(T) { return 1; }
template <typename T> int shape(T*) { return 2; }
template <typename T> int shape(Wider<T>) { return 3; }
int shape(int) { return 4; }

// Puts 1 2 3 4 1
void the_more_special_overload(OUT) {
    int a[1] = {}; put(shape(1.0)); put(shape(a)); put(shape(Wider<int>{})); put(shape(1));
    put(shape<int>(1));
}

int defaults(int a, int b = 2, int c = 3);
int defaults(int a, int b, int c) { return 100 * a + 10 * b + c; }

// Puts 123 153
void default_arguments(OUT) {
    put(defaults(1)); put(defaults(1, 5));
}

constexpr int N = 1;
namespace outer { constexpr int N = 2; namespace inner { constexpr int M = N + 1; int get() { return N + ::N; } } }
namespace outer { int again() { return inner::M; } }
namespace short_name = outer::inner;
typedef unsigned short Word;

// Puts 1 2 3 3 3 0 65535 1
void namespaces(OUT) {
    put(N); put(outer::N); put(short_name::get()); put(outer::again());
    using outer::inner::M; put(M); put((N) - 1); put((Word)-1);
    using Byte = uint8_t; put(Byte(257));
}

// Puts 44 400 44 4294967295 1
void automatic_types(OUT) {
    uint8_t a = 200;
    auto b = a;
    b += 100; put(b);
    auto c = a + a; put(c);
    decltype(a) d = 300; put(d);
    const auto e = 1u; put(e - 2);
    using T = decltype(a);
    { int a = 0; put(sizeof(T) + a); }
}
