#include <stdio.h>

struct small {
    long words[3];
};
struct large {
    long words[50];
};

long swap(struct small, long, struct large);

long combine(volatile struct large large, long middle, volatile struct small small) {
    long sum = large.words[0] + large.words[49] + middle + small.words[0] + small.words[2];
    small.words[2] = 0;
    return sum;
}

int main(void) {
    printf("%ld\n", swap((struct small){{1, 0, 20}}, 300, (struct large){{4000, [49] = 50000}}));
}
