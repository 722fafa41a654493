union Float { float f; uint32_t u; };
union Truth { bool b; uint8_t c; };
union Uneven { uint32_t a; struct { short x; short y[10]; } s; };
union Padded { struct { char a; int b; } s; struct { short c, d; } t; };
union Fields { uint32_t all; struct { uint32_t low : 4, high : 28; } part; };
struct Short { uint32_t a : 20; };
struct Long { uint64_t a : 3, b : 37; int c : 5; };
struct Four { short a[4]; };

// Puts 44 4294967196 -2 200
void a_narrowed_result_stays_narrow(OUT) {
    int a = 200, b = 100;
    unsigned u = 3, v = 5;
    uint64_t big = 0x1ffffffff;
    int y = (int8_t)(a + b);
    long z = (unsigned)(b - a), w = (int)(u - v), t = (uint32_t)(big + 1 + a);
    put(y); put(z); put(w); put(t);
}

// Puts 2139095041 4294967295 2143289344 4290772992
void each_nan_keeps_its_bits(OUT) {
    Float x;
    x.u = 0x7f800001; put(x.u);
    x.u = 0xffffffff; put(x.u);
    x.f = __builtin_nanf(""); put(x.u);
    x.f = -__builtin_nanf(""); put(x.u);
}

// Puts 77 8589934594 -3 5 33
void bit_fields_with_padding(OUT) {
    Short s;
    s.a = 77;
    Long l = {1, 2, -3};
    l.b += 1UL << 33;
    Fields f;
    f.part.low = 1;
    f.part.high = 2;
    put(s.a); put(l.b); put(l.c); put(Short{5}.a); put(f.all);
}

int second(Padded p) { return p.t.d; }

// Puts 6 7 3
void every_byte_of_a_union_is_kept(OUT) {
    Truth t; t.c = 6;
    Uneven u; u.s.y[5] = 7;
    Padded p; p.t.d = 3;
    put(t.c); put(u.s.y[5]); put(second(p));
}

// Puts 3 3
void an_overlapping_move(OUT) {
    Four a = {{1, 2, 3, 4}}, b = a;
    int size = 6;
    __builtin_memmove(&a.a[1], &a.a[0], 6);
    __builtin_memmove(&b.a[1], &b.a[0], size);
    put(a.a[3]); put(b.a[3]);
}

// Puts 12345
void a_number_survives_being_a_pointer(OUT) {
    uint64_t n = 12345;
    int* p = (int*)n;
    put((uint64_t)p);
}

int table[12] = {1, 2, 3};
int* cursor = &table[2];

// Puts 3 2
void a_global_points_into_another(OUT) {
    for (int i = 0; i < 2; i++) put(*cursor--);
}
