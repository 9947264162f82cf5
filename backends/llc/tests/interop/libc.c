#include <stdio.h>

int compare(const void *, const void *);
void sort(int *, size_t);
size_t length(const char *);
double norm(double, double);
void *address_of_compare(void);

int main(void) {
    int numbers[] = {40, -7, 5, 2};
    sort(numbers, 4);
    printf("%d %d %d %d\n", numbers[0], numbers[1], numbers[2], numbers[3]);
    printf("%zu %.1f %d\n", length("island"), norm(3, 4), address_of_compare() == (void *)compare);
}
