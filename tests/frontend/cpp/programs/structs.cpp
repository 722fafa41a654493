struct Pair { int a, b; };
struct Defaults { int a = 1; int b = a + 1; uint8_t c; };
struct Nested { Pair pair; int16_t items[2]; };
Pair swapped(Pair p) { int a = p.a; p.a = p.b; p.b = a; return p; }

// Puts 1 2 1 2 1
void copies(OUT) {
    Pair p{1, 2}, q = p;
    q.a = 5; put(p.a);
    q = swapped(p); put(q.a); put(p.a);
    p = {p.b, p.a}; put(p.a); put(p.b);
}

// Puts 6 0 2 0 4 8 0 0
void initialisers(OUT) {
    Defaults d{5}; put(d.b); put(d.c);
    Defaults e; put(e.b);
    Pair p = {.b = 3}; put(p.a);
    Nested n = {{1, 2}, {3, 4}}; put(n.items[1]); put(Pair{7, 8}.b); put(Pair().a); put(int{});
}

// Puts 3 7
void arrays_of_structs(OUT) {
    Pair ps[2] = {{1, 2}, {3, 4}};
    for (int i = 0; i < 2; i++) { Pair& p = ps[i]; p.a += p.b; }
    put(ps[0].a); put(ps[1].a);
}

// Puts 4 3
void pointers_to_structs(OUT) {
    Pair p{1, 2};
    Pair* q = &p;
    q->a = 4;
    (*q).b++; put(p.a); put(p.b);
}

struct Padded { uint8_t a; uint32_t b; uint16_t c; };
enum class Tag : uint8_t { A, B };
struct Tagged { Tag first, second; uint16_t n; };

// Puts 12 12 3 7 1 2
void layouts(OUT) {
    put(sizeof(Padded)); put(sizeof(Nested));
    uint32_t raw[3] = {0x00070100, 2, 3}; put(((Padded*)raw)->c); put(((Tagged*)raw)->n);
    put(((Tagged*)raw)->second == Tag::B); put(((Pair*)raw)[0].b);
}

class Counter {
public:
    Counter() : Counter(10) {}
    explicit Counter(int start) : count(start), twice(count * 2) { count++; }
    Counter& Add(int count) { this->count += count; return *this; }
    int Get() const;
    int operator()(int x) const { return x + twice; }
    int operator+(const Counter& other) const { return count + other.count; }
    static int Limit() { return LIMIT; }
private:
    static constexpr int LIMIT = 99;
    int count, twice;
};
int Counter::Get() const { return count; }

// Puts 7 7 14 99 5
void methods(OUT) {
    Counter c(3);
    c.Add(1).Add(2); put(c.Get()); put(c(1)); put(c + c); put(Counter::Limit());
    int n = 4;
    Counter d(n); put(d.Get());
}

// Puts 11 20
void delegating_constructor(OUT) {
    Counter c; put(c.Get()); put(c(0));
}

struct Assigned { int n; Assigned& operator=(const Assigned& other) { n = other.n * 2; return *this; } Assigned& operator+=(int m) { n += m; return *this; } };

// Puts 6 8
void own_assignment(OUT) {
    Assigned a{1}, b{3};
    a = b; put(a.n);
    a += 2; put(a.n);
}

struct Base { int x = 1; int Name() const { return 1; } int Ask() const { return Name(); } };
struct Derived : Base { int y = 2; int Name() const { return 2 + Base::Name(); } };
int name_of(const Base& base) { return base.Name(); }
int name_through(Base& base) { return base.Name(); }
int name_at(Base* base) { return base->Name(); }

// Puts 3 3 1 1 1 1 7 7
void inheritance(OUT) {
    Derived d; put(d.x + d.y); put(d.Name()); put(d.Ask()); put(name_of(d)); put(name_through(d));
    put(name_at(&d));
    Base& b = d;
    b.x = 7; put(d.x);
    Base sliced = d; put(sliced.x);
}

union Bits { float f; uint32_t u; };

// Puts 1065353216 2 2 4
void unions(OUT) {
    Bits b;
    b.f = 1; put(b.u);
    b.u = 0x40000000; put(b.f);
    Bits c = b; put(c.f); put(sizeof(Bits));
}
