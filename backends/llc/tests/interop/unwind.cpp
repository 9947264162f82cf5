// Calls a chain of our functions that ends in `callback`. With `throw`, that throws. With `step`, a
// handler unwinds the stack after each instruction.

#include <csignal>
#include <cstdio>
#include <cstring>
#include <unwind.h>

static long memory[32];
static volatile bool throws;
static volatile long seed = 3;

extern "C" void plain(long *memory);

extern "C" void callback(long *) {
    if (throws) throw 7;
}

// The values are in callee-saved registers while our functions run.
extern "C" __attribute__((noinline)) void catching() {
    long a = seed, b = seed + 1, c = seed + 2, d = seed + 3, e = seed + 4;
    double x = seed, y = seed * 0.5;
    try {
        plain(memory);
    } catch (int thrown) {
        bool kept = a == 3 && b == 4 && c == 5 && d == 6 && e == 7 && x == 3 && y == 1.5;
        printf("caught %d, %s\n", thrown, kept ? "kept every value" : "lost a value");
    }
}

#ifdef __x86_64__
static int steps, lost;

__attribute__((noinline, noclone)) static void stepping();

static _Unwind_Reason_Code visit(_Unwind_Context *frame, void *found) {
    *(bool *)found |= _Unwind_GetRegionStart(frame) == (_Unwind_Ptr)stepping;
    return _URC_NO_REASON;
}

static void on_step(int) {
    bool found = false;
    _Unwind_Backtrace(visit, &found);
    steps++;
    lost += !found;
}

// The handler's return restores the flags, so it can turn single steps on and off.
static void toggle_steps(int, siginfo_t *, void *context) {
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] ^= 0x100;
}

static void stepping() {
    struct sigaction toggle = {};
    toggle.sa_sigaction = toggle_steps;
    toggle.sa_flags = SA_SIGINFO;
    sigaction(SIGUSR1, &toggle, nullptr);
    signal(SIGTRAP, on_step);
    raise(SIGUSR1);
    plain(memory);
    plain(nullptr);
    raise(SIGUSR1);
    printf("%s 200 steps, %d lost\n", steps > 200 ? "over" : "under", lost);
}
#else
static void stepping() {}
#endif

int main(int, char **args) {
    throws = strcmp(args[1], "throw") == 0;
    throws ? catching() : stepping();
    return 0;
}
