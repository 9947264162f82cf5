//! Which backend a new engine gets.

use crate::{Tally, lock};
use std::cell::RefCell;
use std::io;
use std::sync::{Arc, Mutex};

/// A code generator for Wasmtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// Ours. A module that it compiles runs on any machine on which Wasmtime agrees to load it.
    Isle,
    /// Ours, with every feature of this machine's CPU. Wasmtime cannot check some of those, so do
    /// not load a module that it serialises on another kind of CPU.
    IsleNative,
    /// Stock Wasmtime.
    Cranelift,
}

/// The tally of an engine's WebAssembly functions. Wasmtime's trampolines are not counted.
#[derive(Clone, Default)]
pub struct Record(pub(crate) Arc<Mutex<Tally>>);

thread_local! {
    static APPLIED: RefCell<Option<(Choice, Record)>> = const { RefCell::new(None) };
}

/// Puts back the choice that was in force, even after a panic.
struct Restore(Option<(Choice, Record)>);

impl Drop for Restore {
    fn drop(&mut self) {
        APPLIED.set(self.0.take());
    }
}

impl Choice {
    /// The choice that [`Self::apply`] has made on this thread, or else `ISLE_BACKEND`'s.
    pub fn current() -> io::Result<Self> {
        if let Some(choice) = APPLIED.with_borrow(|applied| applied.as_ref().map(|it| it.0)) {
            return Ok(choice);
        }
        let name = std::env::var_os("ISLE_BACKEND").unwrap_or_default();
        match name.to_str() {
            Some("" | "isle") => Ok(Self::Isle),
            Some("isle-native") => Ok(Self::IsleNative),
            Some("cranelift") => Ok(Self::Cranelift),
            _ => Err(io::Error::other(format!(
                "ISLE_BACKEND is {name:?}; it must be `isle`, `isle-native` or `cranelift`"
            ))),
        }
    }

    /// Gives this backend to the engines that `make` creates, whatever `ISLE_BACKEND` says.
    pub fn apply<T>(self, make: impl FnOnce() -> T) -> (T, Record) {
        let record = Record::default();
        let _restore = Restore(APPLIED.replace(Some((self, record.clone()))));
        (make(), record)
    }
}

impl Record {
    pub(crate) fn current() -> Option<Self> {
        APPLIED.with_borrow(|applied| applied.as_ref().map(|it| it.1.clone()))
    }

    /// What has been compiled since the last call.
    pub fn take(&self) -> Tally {
        std::mem::take(&mut lock(&self.0))
    }
}
