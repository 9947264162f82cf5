/* Overflows a stack that has one guard page, with writable memory beyond it, from many depths. */
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { BEYOND = 4 << 20, GUARD = 4096, STACK = 64 << 10 };

void small(void), page(void), pages(void), huge(void), outer(void);

/* Its frame is just too small for GCC to probe. */
void inner(void) {
    volatile char locals[3000];
    outer();
    (void)locals[0];
}

static sigjmp_buf resume;
static char *volatile fault_address;
static char signal_stack[1 << 18];

static void on_fault(int number, siginfo_t *info, void *context) {
    fault_address = info->si_addr;
    siglongjmp(resume, 1);
}

static int hits_guard(void (*function)(void), char *guard, size_t stack_size) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = guard + GUARD, .ss_size = stack_size};
    makecontext(&context, function, 0);
    if (!sigsetjmp(resume, 1)) setcontext(&context);
    return fault_address >= guard && fault_address < guard + GUARD;
}

int main(void) {
    char *memory = mmap(NULL, BEYOND + GUARD + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, GUARD, PROT_NONE);
    mprotect(memory + BEYOND, GUARD, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);

    void (*functions[])(void) = {small, page, pages, huge, outer};
    for (int i = 0; i < 5; i++) {
        for (size_t size = STACK - 2 * GUARD; size <= STACK; size += 16) {
            if (!hits_guard(functions[i], memory + BEYOND, size)) {
                printf("function %d stepped over the guard of a stack of %zu bytes\n", i, size);
                return 1;
            }
        }
    }
    puts("every overflow hit the guard");
}
