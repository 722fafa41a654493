struct Pair { int a, b; };

// Puts 13 10 4 7
void lambdas(OUT) {
    int n = 3;
    auto add = [&](int j) { return n + j; };
    auto frozen = [=](int j) { return n + j; };
    n = 6; put(add(7)); put(frozen(7));
    auto count = [total = 3]() mutable { return ++total; };
    put(count());
    auto twice = [](auto f, int x) { return f(f(x)); };
    put(twice([](int x) { return x + 2; }, 3));
}

// Puts 6 21 3 30
void range_loops(OUT) {
    int a[3] = {1, 2, 3}, sum = 0;
    for (int x : a) sum += x;
    put(sum);
    Pair ps[3] = {1, 2, 3, 4, 5, 6};
    sum = 0;
    for (auto& p : ps) { sum += p.a + p.b; p.a *= 6; }
    put(sum);
    auto [first, second] = ps[0];
    put(first / second); put(ps[2].a);
}

// Puts 1 9 8 2 11
void pointers_that_the_run_decides(OUT) {
    int a = 1, b = 2;
    int* p = &a;
    for (int i = 0; i < 2; i++) if (i) p = &b;
    *p = 9; put(a); put(b);
    int* both[2] = {&a, &b};
    for (int i = 0; i < 2; i++) *both[i] += 7 - 14 * i;
    put(a); put(b);
    Pair x = {1, 2}, y = {3, 4};
    Pair* q = &x;
    int total = 0;
    for (int i = 0; i < 3; i++) { total += q->a + (i > 0); q = &y; }
    put(total + (q == &y) + (q != nullptr));
}

struct Base { int n = 1; virtual int f() { return n; } };
struct Derived : Base { int n = 5; int f() override { return n + Base::n; } };
struct Counted {
    int& count;
    Counted(int& count) : count(count) { count += 1; }
    Counted(const Counted& other) : count(other.count) { count += 10; }
    ~Counted() { count += 100; }
};

// Puts 6 211 514
void hierarchies_and_lifetimes(OUT) {
    Derived d;
    Base& base = d;
    put(base.f());
    int count = 0;
    { Counted a(count); Counted b = a; }
    put(count);
    for (int i = 0; i < 5; i++) { Counted c(count); if (i == 1) continue; if (i == 2) break; }
    put(count);
}

int next_ticket() { static int n = 4; return n++; }
int tickets[3] = {7, 8};
constexpr Pair table[2] = {{1, 2}, {3, 4}};
int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

// Puts 4 5 9 0 10 120 3
void statics_recursion_and_goto(OUT) {
    put(next_ticket()); put(next_ticket());
    tickets[1]++; put(tickets[1]); put(tickets[2]);
    int sum = 0;
    for (int i = 0; i < 2; i++) sum += table[i].a + table[i].b;
    put(sum); put(factorial(5));
    int i = 0;
again:
    if (++i < 3) goto again;
    put(i);
}

struct Flags { unsigned low : 3, high : 9; int small : 4; };
struct __attribute__((packed)) Packed { char c; int i; };
struct Tiling { int64_t total; uint32_t sizes[12]; uint16_t last; };

// Puts 5 300 -2 5 1065353216 8589934593 6 15 3 0
void bytes(OUT) {
    Flags f;
    f.low = 5; f.high = 300; f.small = -2;
    put(f.low); put(f.high); put(f.small); put(sizeof(Packed));
    union { float f; uint32_t u; } pun;
    pun.f = 1; put(pun.u);
    Tiling t;
    for (unsigned i = 0; i < sizeof(t) / 4; i++) ((uint32_t*)&t)[i] = i + 1;
    put(t.total); put(t.sizes[3]); put(t.last);
    Tiling copy = t, zeros = {};
    t.sizes[0] = 9; put(copy.sizes[0]); put(zeros.sizes[11] + zeros.total);
}
