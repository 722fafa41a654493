void exchange(int& a, int& b) { int first = a; a = b; b = first; }
int spoil(int a) { a += 5; return a; }

// Puts 2 7 2 2 2 3
void by_reference_and_by_value(OUT) {
    int a = 1, b = 2;
    exchange(a, b); put(a); put(spoil(a)); put(a);
    int& r = b;
    r++; put(b);
    auto c = r;
    c++; put(b);
    auto& d = r;
    d++; put(b);
}

int copy_then_read(const int& v) { int a = v; a += 10; return v; }

// Puts 2 3 1
void reference_to_a_temporary(OUT) {
    int x = 1; put(copy_then_read(x + 1));
    const int& r = x * 3;
    int a = r;
    a++; put(r);
    const int64_t& wide = x;
    x++; put(wide);
}

void bump_both(int& item, int& index) { index++; item += 100; }

// Puts 7 102 7
void reference_stays_on_its_item(OUT) {
    int a[3] = {1, 2, 3}, i = 0;
    int& r = a[i];
    i++;
    r = 7; put(a[0]);
    bump_both(a[i], i); put(a[1]);
    int* p = a;
    int& s = *p;
    p++; put(s);
}

// Puts 5 2
void reference_to_either(OUT) {
    int a = 1, b = 2;
    bool first = true;
    int& r = first ? a : b;
    first = false;
    r = 5; put(a); put(b);
}

int& larger_field(int& a) { return a; }

// Puts 3 3
void returned_reference(OUT) {
    int a = 1;
    larger_field(a) += 2; put(a);
    int b = larger_field(a);
    b++; put(a);
}

void set(int* p, int v) { *p = v; }
void advance(int*& p) { p += 2; }

// Puts 4 3 1 1
void addresses_of_variables(OUT) {
    int a = 1, b = 2;
    set(&a, 4);
    int* p = &a;
    p = &b;
    *p += 1; put(a); put(b); put(p == &b); put(p != nullptr);
}

// Puts 3 2 2 3 3 1 4 1 2
void pointer_arithmetic(OUT) {
    int a[4] = {1, 2, 3, 4};
    int* p = a;
    advance(p); put(*p); put(p[-1]); put(p - a); put(*p++); put(*--p); put(p > a); put(*(&a[1] + 2));
    put(&a[3] - p);
    uint32_t n = 1; put(*(p - n));
}

// Puts 1 1 1
void null_pointers(OUT) {
    int a[1] = {1};
    int* p = nullptr; put(!p);
    p = a; put(p != nullptr); put(p ? 1 : 2);
}

// Puts 3 258 1065353216 2
void reinterpreting(OUT) {
    uint32_t a[1] = {0x01020304}; put(((uint8_t*)a)[1]); put(reinterpret_cast<uint16_t*>(a)[1]);
    float f = 1; put(*(uint32_t*)&f);
    reinterpret_cast<uint32_t&>(f) += 1 << 23; put(f);
}

// Puts 0 1 2 4 1
void order_of_evaluation(OUT) {
    int a[3] = {}, i = 0;
    a[i++] = i; put(a[0]);
    int b[] = {i, i++, i}; put(b[0]); put(b[2]);
    a[i--] += 4; put(a[2]); put(i);
}

int total(const int values[], int count) { int s = 0; for (int i = 0; i < count; i++) s += values[i]; return s + sizeof(values); }
constexpr int TABLE[] = {3, 1, 4};

// Puts 0 19 3 1 4 12
void arrays(OUT) {
    int a[4] = {5, 6}; put(a[3]); put(total(a, 4));
    for (int i = 0; i < 3; i++) put(TABLE[i]);
    put(sizeof(TABLE));
}

// Puts 12 10 4 12
void arrays_of_arrays(OUT) {
    int a[2][3] = {{1, 2, 3}, {4}};
    for (int i = 0; i < 2; i++) a[i][i + 1] += 10;
    put(a[0][1]); put(a[1][2]); put(a[1][0]); put(sizeof(a[0]));
}

// Puts 5
void pointer_to_rows(OUT) {
    int a[6] = {0, 1, 2, 3, 4, 5};
    auto rows = (int(*)[2])a; put(rows[2][1]);
}

// Puts 2 4 4
void several_declarators(OUT) {
    int a[2] = {1, 2}, *p = a, n = 3, &r = n;
    r++; put(p[1]); put(n); put(sizeof(n));
}
