//! Runs JIT code in a forked child, so that nothing it does can harm the caller. The child replies
//! as `runner.c` does.

use super::request::{Call, SECONDS_PER_CALL};
use crate::{Error, Jit};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, RawFd};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{mem, ptr};

/// What the child has left to do.
struct Job<'a> {
    code: *const u8,
    calls: std::slice::Iter<'a, Call>,
    /// Room for the words of any call.
    words: Vec<u64>,
    replies: RawFd,
    /// An address on the stack below every frame that outlives a call.
    stack: usize,
}

/// For the signal handler. Only the child sets it.
static JOB: AtomicPtr<Job> = AtomicPtr::new(ptr::null_mut());

/// Makes the calls until the child ends, and returns its replies.
pub(super) fn replies(jit: &Jit, calls: &[Call]) -> Result<Vec<u8>, Error> {
    let file = tempfile::NamedTempFile::new()?;
    // Another thread may hold the allocator's lock at the fork, so the child must not allocate.
    let words = vec![0; calls.iter().map(|call| call.words.len()).max().unwrap_or(0)];
    let mut job = Job {
        code: jit.base(),
        calls: calls.iter(),
        words,
        replies: file.as_raw_fd(),
        stack: 0,
    };
    let mut signal_stack = vec![0; 1 << 16];
    // SAFETY: the child takes no lock of ours, and ends with `_exit`.
    match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error().into()),
        0 => {
            // This frame is far smaller than a page.
            job.stack = (&raw const job as usize - 4096) & !15;
            JOB.store((&raw mut job).cast(), Relaxed);
            catch_signals(&mut signal_stack);
            serve()
        }
        child => {
            // SAFETY: a null status pointer is allowed.
            while unsafe { libc::waitpid(child, ptr::null_mut(), 0) } == -1
                && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
            {}
        }
    }
    let mut replies = Vec::new();
    file.reopen()?.read_to_end(&mut replies)?;
    Ok(replies)
}

extern "C" fn serve() -> ! {
    let job = JOB.load(Relaxed);
    // SAFETY: the job outlives the child, which has one thread. Each entry is a trampoline that
    // takes the address of the call's words. What the function behind it does is its author's
    // affair, which is why this is a child process.
    unsafe {
        while let Some(call) = (*job).calls.next() {
            let words = &mut (&mut (*job).words)[..call.words.len()];
            words.copy_from_slice(&call.words);
            let entry =
                mem::transmute::<*const u8, extern "C" fn(*mut u64)>((*job).code.add(call.entry));
            libc::alarm(SECONDS_PER_CALL);
            entry(words.as_mut_ptr());
            libc::alarm(0);
            reply(&[0, 0]);
            reply(words);
        }
        // The functions may have printed through C's buffers.
        libc::fflush(ptr::null_mut());
        libc::_exit(0)
    }
}

fn reply(words: &[u64]) {
    // SAFETY: the pointer and size are those of `words`. A short write reads as a lost process.
    unsafe {
        libc::write(
            (*JOB.load(Relaxed)).replies,
            words.as_ptr().cast(),
            size_of_val(words),
        )
    };
}

fn catch_signals(stack: &mut [u8]) {
    use libc::{SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    let stack = libc::stack_t {
        ss_sp: stack.as_mut_ptr().cast(),
        ss_flags: 0,
        ss_size: stack.len(),
    };
    // SAFETY: zeros are a valid `sigaction`, the handler has the type that `SA_SIGINFO` needs, and
    // the stack outlives the child.
    unsafe {
        libc::sigaltstack(&stack, ptr::null_mut());
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        for signal in [SIGILL, SIGFPE, SIGSEGV, SIGBUS, SIGTRAP, SIGABRT, SIGALRM] {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

/// Abandons the call, and makes the return from the signal a fresh call of `serve`.
extern "C" fn on_signal(signal: i32, _: *mut libc::siginfo_t, context: &mut libc::ucontext_t) {
    let job = JOB.load(Relaxed);
    // SAFETY: the job was set before this handler.
    let (code, stack) = unsafe { ((*job).code as u64, (*job).stack) };
    let (machine, resume) = (&mut context.uc_mcontext, serve as *const () as u64);
    #[cfg(target_arch = "x86_64")]
    let pc = {
        machine.gregs[libc::REG_RSP as usize] = stack as i64 - 8;
        mem::replace(&mut machine.gregs[libc::REG_RIP as usize], resume as i64) as u64
    };
    #[cfg(target_arch = "aarch64")]
    let pc = {
        machine.sp = stack as u64;
        mem::replace(&mut machine.pc, resume)
    };
    reply(&[signal as u64, pc.wrapping_sub(code)]);
}
