#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

int32_t theirs[2] = {0, 100};
_Thread_local int64_t their_thread = 1000;

extern const struct {
    const int32_t *square;
    int64_t (*bump)(void);
    int32_t *theirs;
} table;
extern char scratch[100000];
extern _Thread_local int64_t per_thread;

static void *other_thread(void *sum) {
    *(int64_t *)sum = table.bump();
    return NULL;
}

int main(void) {
    int64_t first = table.bump(), other;
    pthread_t thread;
    pthread_create(&thread, NULL, other_thread, &other);
    pthread_join(thread, NULL);
    int64_t second = table.bump();
    scratch[99999]++;
    printf("%ld %ld %ld %ld %d %d %d\n", first, other, second, per_thread, *table.square, *table.theirs,
           scratch[0] + scratch[99999]);
}
