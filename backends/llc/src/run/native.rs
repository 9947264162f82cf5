//! Runs JIT code in a forked child, so that nothing it does can harm the caller. The child replies
//! as `runner.c` does, but ends at its first signal.

use super::process::{Call, SECONDS_PER_CALL};
use crate::{Error, Jit};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};
use std::{mem, ptr};

// For the signal handler. Only the child sets them.
static REPLIES: AtomicI32 = AtomicI32::new(-1);
static CODE: AtomicUsize = AtomicUsize::new(0);

/// Makes the calls until the child ends, and returns its replies.
pub(super) fn replies(jit: &Jit, calls: &[Call]) -> Result<Vec<u8>, Error> {
    let file = tempfile::NamedTempFile::new()?;
    // Another thread may hold the allocator's lock at the fork, so the child must not allocate.
    let mut words = vec![0; calls.iter().map(|call| call.words.len()).max().unwrap_or(0)];
    let mut signal_stack = vec![0; 1 << 16];
    // SAFETY: the child takes no lock of ours, and ends with `_exit`.
    match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error().into()),
        0 => {
            REPLIES.store(file.as_raw_fd(), Relaxed);
            CODE.store(jit.base() as usize, Relaxed);
            catch_signals(&mut signal_stack);
            serve(jit, calls, &mut words)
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

fn serve(jit: &Jit, calls: &[Call], words: &mut [u64]) -> ! {
    for call in calls {
        let words = &mut words[..call.words.len()];
        words.copy_from_slice(&call.words);
        // SAFETY: each entry is a trampoline that takes the address of this many words. What the
        // function behind it does is its author's affair, which is why this is a child process.
        unsafe {
            libc::alarm(SECONDS_PER_CALL);
            mem::transmute::<*const u8, extern "C" fn(*mut u64)>(jit.base().add(call.entry))(
                words.as_mut_ptr(),
            );
            libc::alarm(0);
            // The function may have printed through C's buffers.
            libc::fflush(ptr::null_mut());
        }
        reply(&[0, 0]);
        reply(words);
    }
    // SAFETY: ends the child without running the parent's exit handlers.
    unsafe { libc::_exit(0) }
}

fn reply(words: &[u64]) {
    // SAFETY: the pointer and size are those of `words`. A short write reads as a lost process.
    unsafe {
        libc::write(
            REPLIES.load(Relaxed),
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

extern "C" fn on_signal(signal: i32, _: *mut libc::siginfo_t, context: &libc::ucontext_t) {
    #[cfg(target_arch = "x86_64")]
    let pc = context.uc_mcontext.gregs[libc::REG_RIP as usize] as u64;
    #[cfg(target_arch = "aarch64")]
    let pc = context.uc_mcontext.pc;
    reply(&[signal as u64, pc.wrapping_sub(CODE.load(Relaxed) as u64)]);
    // SAFETY: `_exit` may be called from a signal handler.
    unsafe { libc::_exit(0) }
}
