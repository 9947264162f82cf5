/* Calls each of FUNCTIONS with pointers of which some are bad, and names those that do not fault
 * at the first bad one. A function loads through its pointers in order. The test defines FUNCTIONS
 * as a list of `X(name, pointers)`.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#define X(name, pointers) void name(void *, void *, void *);
FUNCTIONS
#undef X

static sigjmp_buf resume;
static void *volatile fault_address;
static long zero;

static void on_signal(int number, siginfo_t *info, void *context) {
    fault_address = number == SIGSEGV ? info->si_addr : NULL;
    siglongjmp(resume, 1);
}

__attribute__((noinline)) static void check(const char *name, void (*function)(void *, void *, void *), int count) {
    for (volatile int bad = 1; bad < 1 << count; bad++) {
        void *pointers[3];
        for (long i = 0; i < 3; i++) pointers[i] = bad >> i & 1 ? (void *)(8 + 8 * i) : &zero;
        fault_address = NULL;
        if (!sigsetjmp(resume, 1)) function(pointers[0], pointers[1], pointers[2]);
        if (fault_address != pointers[__builtin_ctz(bad)]) printf("%s, bad pointers %d\n", name, bad);
    }
}

int main(void) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGILL, &action, NULL);
    sigaction(SIGFPE, &action, NULL);
#define X(name, pointers) check(#name, name, pointers);
    FUNCTIONS
    puts("done");
}
