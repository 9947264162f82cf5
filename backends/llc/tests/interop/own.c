/* Calls functions that call their own `div`. */
#include <stdio.h>

long half(long), third(long), fifth(long);
void *address_of_half(void);

#ifdef SHARED_LIBRARY
/* The dynamic linker finds this one first. */
long div(long x, long y) { return -1; }
#endif

int main(void) {
    long x = 0x500000007;
    printf("%lx %lx %lx %d\n", half(x), third(x), fifth(x), address_of_half() == (void *)half);
}
