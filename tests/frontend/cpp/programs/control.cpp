// Puts 8 7 28
void loops(OUT) {
    int s = 0;
    for (int i = 0; i < 10; i++) { if (i == 2) continue; if (i == 5) break; s += i; }
    put(s);
    do s--; while (s > 100);
    put(s);
    while (s < 20) s *= 2;
    put(s);
}

// Puts 33 35 -1
void postfix_in_a_condition(OUT) {
    int s = 0;
    for (int i = 3; i--;) s += 10 + i;
    put(s);
    int n = 2;
    while (n--) s++;
    put(s); put(n);
}

// Puts 18
void two_counters(OUT) {
    int s = 0;
    for (int i = 0, j = 9; i < j; i++, j -= 2) s += j - i;
    put(s);
}

// Puts 10
void nested_loops(OUT) {
    int s = 0;
    for (int i = 0; i < 3; ++i) for (int j = 0;; ++j) { if (j > i) break; s += j + 1; }
    put(s);
}

// Puts 6
void continue_in_do(OUT) {
    int i = 0, s = 0;
    do { if (++i % 2) continue; s += i; } while (i < 5);
    put(s);
}

// Puts 8
void narrow_counter(OUT) {
    int n = 0;
    for (uint8_t i = 250; i != 2; i++) n++;
    put(n);
}

// Puts 3 5 1
void shadowing(OUT) {
    int x = 1;
    { int x = 2; x++; put(x); }
    for (int x = 5; x < 6; x++) put(x);
    put(x);
}

// Puts 2 4
void dangling_else(OUT) {
    int a = 1, b = 0;
    if (a) if (b) put(1); else put(2);
    if (b) put(3); else if (a) put(4); else put(5);
}

// Puts 10 11 0 11 1 99 13 13 99 13
void switches(OUT) {
    for (int i = 0; i < 5; i++) {
        switch (i) { case 0: put(10); case 1: put(11); break; default: put(99); case 3: { put(13); continue; } }
        put(i);
    }
}

int sign(int x) { if (x < 0) return -1; if (x == 0) return 0; return 1; }
int first_multiple(int of) { for (int i = 10;; i++) if (i % of == 0) return i; }
int by_case(int x) { switch (x) { case 1: return 5; case 2: break; default: return 7; } return 6; }

// Puts -1 0 1 14 5 6 7
void early_returns(OUT) {
    for (int i = -1; i < 2; i++) put(sign(i));
    put(first_multiple(7));
    for (int i = 1; i < 4; i++) put(by_case(i));
    if (sign(1)) return;
    put(9);
}

constexpr int factorial(int n) { int r = 1; for (int i = 2; i <= n; ++i) r *= i; return r; }
constexpr int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
constexpr int counted(bool which) { int a = 0, b = 0; which ? a++ : b++; return 10 * a + b; }

// Puts 120 24 10
void constant_functions(OUT) {
    constexpr int a = factorial(5);
    int n = 4; put(a); put(factorial(n));
    constexpr int b = counted(true); put(b);
    static_assert(factorial(3) == 6);
}

// Puts 55
void constant_recursion(OUT) {
    constexpr int a = fibonacci(10); put(a);
}

#define SQUARE(x) ((x) * (x))
#define CARELESS(x) x * x
#define JOIN(a, b) a##b
#define TWICE(...) do { __VA_ARGS__; __VA_ARGS__; } while (0)
#define MINUS -
#if defined(SQUARE) && 3 / 2 == 1 && !UNDEFINED
#define CHOSEN 1
#else
#define CHOSEN 2
#endif

// Puts 9 5 4 1 4 4
void macros(OUT) {
    int JOIN(a, 1) = 2; put(SQUARE(a1 + 1)); put(CARELESS(a1 + 1));
    TWICE(a1++); put(a1); put(CHOSEN); put(-MINUS a1); put(a1);
}

constexpr int weight(int kind) {
    int total = 0;
    for (int i = 0; i < 2; ++i) {
        switch (kind + i) {
            case 0: total += 1;
            case 1: total += 10; break;
            default: total += 100;
            case 3: continue;
            case 5: return -1;
        }
        total += 1000;
    }
    return total;
}
template <int N> struct Weighed { static constexpr int value = N; };

// Puts 2021 1110 100 -1
void switches_in_constant_expressions(OUT) {
    put(Weighed<weight(0)>::value); put(Weighed<weight(1)>::value);
    put(Weighed<weight(2)>::value); put(Weighed<weight(4)>::value);
}
