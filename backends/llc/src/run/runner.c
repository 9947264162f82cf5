/* Loads linked code and calls into it on behalf of `isle-llc run`, under an emulator.
 *
 * Both files are 64-bit words, with byte strings padded to a whole word. The requests:
 *   the size of the code, and the code;
 *   a count of address slots, and for each: its offset, an offset in the code, and the size of a
 *     name (with its NUL) and the name. A name, if there is one, is a symbol to add that offset to;
 *   where the executable part of the code ends, and where the read-only part does;
 *   then calls: an offset, a count, and that many words, whose address the function receives.
 * A reply is the signal that ended the call, and the offset at which it was raised; or two zeros,
 * and the words as the call left them.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

static FILE *requests, *replies;
static char *code;
static sigjmp_buf resume;
static volatile uint64_t raised, raised_at;
static char signal_stack[1 << 18];

static void fail(const char *what) {
    fprintf(stderr, "%s\n", what);
    exit(2);
}

static void *read_bytes(void *into, uint64_t size) {
    size = (size + 7) & ~(uint64_t)7;
    if (!into || fread(into, 1, size, requests) != size) fail("cannot read a request");
    return into;
}

static uint64_t read_word(void) {
    uint64_t word;
    read_bytes(&word, 8);
    return word;
}

static void load(void) {
    uint64_t size = read_word();
    code = mmap(NULL, size + 8, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED) fail("cannot map the code");
    read_bytes(code, size);
    for (uint64_t slots = read_word(); slots > 0; slots--) {
        char *slot = code + read_word(), *address = code;
        uint64_t offset = read_word(), length = read_word();
        char *name = read_bytes(malloc(length + 8), length);
        if (length > 0 && !(address = dlsym(RTLD_DEFAULT, name))) fail(dlerror());
        address += offset;
        memcpy(slot, &address, 8);
        free(name);
    }
    uint64_t code_end = read_word(), read_only_end = read_word();
    if (mprotect(code, read_only_end, PROT_READ) || mprotect(code, code_end, PROT_READ | PROT_EXEC))
        fail("cannot make the code executable");
    __builtin___clear_cache(code, code + size);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)info;
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#ifdef __aarch64__
    raised_at = machine->pc - (uint64_t)code;
#else
    raised_at = machine->gregs[REG_RIP] - (uint64_t)code;
#endif
    raised = number;
    siglongjmp(resume, 1);
}

/* Arguments: the request file, the reply file, and the seconds that one call may take. Standard
 * output stays free for the functions themselves. */
int main(int argc, char **argv) {
    if (argc != 4) fail("usage: runner REQUESTS REPLIES SECONDS");
    requests = fopen(argv[1], "rb");
    replies = fopen(argv[2], "wb");
    if (!requests || !replies) fail("cannot open the request or reply file");
    load();

    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    const int signals[] = {SIGILL, SIGFPE, SIGSEGV, SIGBUS, SIGTRAP, SIGABRT, SIGALRM};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) sigaction(signals[i], &action, NULL);

    static uint64_t header[2], *words;
    while (fread(header, 8, 2, requests) == 2) {
        words = read_bytes(realloc(words, 8 * header[1] + 8), 8 * header[1]);
        raised = raised_at = 0;
        if (!sigsetjmp(resume, 1)) {
            alarm(atoi(argv[3]));
            ((void (*)(uint64_t *))(code + header[0]))(words);
        }
        alarm(0);
        fwrite((uint64_t[]){raised, raised_at}, 8, 2, replies);
        if (!raised) fwrite(words, 8, header[1], replies);
        if (fflush(replies)) fail("cannot write a reply");
    }
    return 0;
}
