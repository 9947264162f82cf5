/* Calls functions that pass floats to `printf`. */
#include <stdio.h>

int show(void);
void show_indirectly(const char *format);

void *address_of_printf(void) { return (void *)printf; }

int main(void) {
    show();
    show_indirectly("%g %g %g %g %g %g %g %g %g\n");
}
