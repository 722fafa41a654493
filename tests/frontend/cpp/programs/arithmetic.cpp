// Puts 4 -128 65535
void narrow_integers_wrap(OUT) {
    uint8_t a = 250;
    a += 10;
    int8_t b = 127;
    b++;
    uint16_t c = 0;
    c--; put(a); put(b); put(c);
}

// Puts 300 -201 -100 -200 3200
void narrow_integers_are_promoted(OUT) {
    uint8_t a = 200, b = 100; put(a + b); put(~a); put(b - a); put(-a); put(a << 4);
}

// Puts 0 1 0 2147483647 4294967295
void signed_meets_unsigned(OUT) {
    int a = -1;
    uint32_t b = 1;
    int64_t c = -1; put(a < b); put(c < b); put(a + b); put(a / 2u); put(b - 2);
}

// Puts -3 -1 1 -3 -1 -4
void division_truncates(OUT) {
    int a = -7, b = 2; put(a / b); put(a % b); put(7 % -b); put(-7 / 2); put(-7 % 2); put(a >> 1);
}

// Puts 6148914691236517205 15 5 1 1 1
void wide_unsigned(OUT) {
    uint64_t a = ~0ull; put(a / 3); put(a >> 60); put(a % 10); put(a > 1); put(a + 2);
    put((double)a > 0);
}

// Puts 0 1099511627776 4 1
void shifts_keep_the_left_type(OUT) {
    uint32_t a = 1;
    int64_t n = 31; put(a << n << 1); put(1ull << 40); put(sizeof(a << n)); put(0x80000000 >> 31);
}

// Puts 8 5 1000 0 4294967296 4294967295 -2147483648 100 31
void literals(OUT) {
    put(010); put(0b101); put(1'000); put(0xFFFFFFFF + 1); put(4294967295 + 1); put(-1u);
    put(-2147483648); put(1e+2); put(0x1e + 1);
}

// Puts 97 10 65 39 0 1 32
void characters(OUT) {
    put('a'); put('\n'); put('\x41'); put('\''); put('\0'); put(sizeof('a')); put(' ');
}

// Puts 1 1 2 -1 0 -2 1 0
void truth(OUT) {
    int n = 256;
    bool a = n, b = 0.5f; put(a); put(b); put(a + b); put(-a); put(!n); put(~a);
    a += 1; put(a);
    a &= 2; put(a);
}

// Puts -2 2 5 3 6
void floats_truncate(OUT) {
    float f = -2.7f; put((int)f); put(int(2.7)); put((uint8_t)(f * -2));
    int n = 7;
    n *= 0.5; put(n);
    n /= 0.5f; put(n);
}

// Puts 16777216 16777217 16777216 0 1
void floats_round_to_their_width(OUT) {
    float f = 16777216;
    f += 1; put(f);
    double d = 16777216;
    d += 1; put(d);
    int n = 16777217; put((float)n); put(0.1f == 0.1); put(n == f);
}

// Puts 0 1 0 0 1
void nan_is_unordered(OUT) {
    float zero = 0, nan = zero / zero; put(nan == nan); put(nan != nan); put(nan < 1); put(!nan);
    put(1 / -zero < 0);
}

// Puts 4294967295 65535 4294967295 -1 4464
void sign_extension(OUT) {
    int8_t a = -1; put((uint32_t)a); put((uint16_t)a);
    uint32_t b = ~0u; put((int64_t)b); put((int32_t)b); put((short)70000);
}

// Puts -4 -3 -2 -3
void compound_assignment(OUT) {
    int a = 5;
    a <<= 2;
    a |= 3;
    a ^= 1;
    a %= 7;
    a -= 9;
    a >>= 1; put(a);
    int b, c;
    b = c = a + 1;
    c++; put(b); put(c);
    (b += 2) *= 3; put(b);
}

// Puts 1 3 3 2
void increments(OUT) {
    int i = 1;
    int a = i++;
    int b = ++i; put(a); put(b);
    int c = (a++, i--); put(c); put(i);
}

// Puts 0 1 2 1 1
void short_circuits(OUT) {
    int n = 0;
    bool a = n && ++n, b = n++ || n++; put(a); put(b); put(n); put(n > 1 and not a); put(a or b);
}

// Puts 4294967295 3 9 2 9 12
void conditionals(OUT) {
    int n = 1; put(n ? -1 : 0u); put((n ? 1 : 2.5) * 3 / 2 * 2);
    int a = 1, b = 2;
    (n ? a : b) = 9; put(a); put(n > 1 ? 1 : n > 0 ? 2 : 3); put(n ? a++ : b++); put(a + b);
}

// Puts 5 14 2 9 -7 255 13 6 9
void brackets_are_not_casts(OUT) {
    int a = 7, b = 2; put((a) - b); put((a) * b); put((a) & b); put((a) + (b)); put((int)-a);
    put((uint8_t)-1); put(2 * (a) - 1); put(a -1); put(a - -b);
}

// Puts 0 8 3 9 1 7 12 5 -2
void precedence(OUT) {
    int a = 6; put(a & 3 == 2); put(1 << 2 + 1); put(a - 2 - 1); put(a / 2 * 3); put(!a == 0);
    put(a | 1 ^ 3 & 2); put((int64_t)a << 32 >> 31); put(sizeof a + 1); put(-a % 4);
}

// Puts 20 5 8 2 4 0 8 12 1
void sizes(OUT) {
    int a[5];
    int n = 0; put(sizeof(a)); put(sizeof(a) / sizeof(a[0])); put(sizeof(long long));
    put(sizeof(unsigned short)); put(sizeof(n++)); put(n); put(sizeof(int*)); put(sizeof(int[3]));
    put(sizeof(n) - 5 > 0);
}

enum Colour { RED, GREEN = 5, BLUE };
enum class Small : uint8_t { A = 200, B };
enum Wide : uint64_t { HIGH = 1ull << 40 };
enum Bits : uint32_t { TOP = 0x80000000 };
enum Unfixed { ALL = 0xFFFFFFFF };

// Puts 7 201 0 1 4 1099511627776 2147483648 4294967295 1
void enumerations(OUT) {
    Colour c = BLUE; put(c + 1);
    Small s = Small::B; put((int)s); put(s == Small::A); put(sizeof(Small)); put(sizeof(Colour));
    put(HIGH); put(TOP); put(ALL);
    int n = 257; put((int)static_cast<Small>(n));
}

namespace limits { constexpr int N = 8; using Narrow = uint8_t; }

// Puts 7 15 24 0 255
void bracketed_qualified_names(OUT) {
    put((limits::N) - 1); put(2 * (limits::N) - 1); put((limits::N) * 3); put((limits::N) & 1);
    put((limits::Narrow) - 1);
}
