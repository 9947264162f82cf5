#include <stdio.h>

struct triple {
    long a, b, c;
};

struct triple relay(long);

struct triple make(long first) {
    return (struct triple){first, first * 2, first * 3};
}

int main(void) {
    struct triple made = relay(4);
    printf("%ld %ld %ld\n", made.a, made.b, made.c);
}
