//! The ISLE backends under Wasmtime 48. The `adopt` script makes Wasmtime call a [`Backend`].
//!
//! A program needs this crate only to choose the backend for one engine, or to read its tally:
//!
//! ```text
//! let (engine, record) = Choice::Isle.apply(|| Engine::new(&config));
//! let module = Module::new(&engine?, bytes)?;
//! println!("{}", record.take());
//! ```

mod choice;
mod trampolines;

pub use choice::{Choice, Record};
pub use isle_cranelift::{Declined, Tally};

use cranelift_codegen::{CompiledCode, Context, isa::TargetIsa};
use isle_cranelift::{Compiler, Settings};
use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use trampolines::Trampolines;

/// The alias region of `VMMemoryDefinition::base`. The next field is `current_length`.
const MEMORY_BASE_REGION: &str = "VMMemoryDefinition+0x0";

/// One engine's code generator, for any number of threads.
pub struct Backend(Option<Active>);

struct Active {
    settings: Result<Settings, Declined>,
    idle: Mutex<Vec<Compiler>>,
    trampolines: Trampolines,
    record: Option<Record>,
}

/// Nothing that our locks guard is left half-changed by a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Backend {
    /// Winch has Cranelift compile only its trampolines, which we leave alone.
    pub fn new(isa: &dyn TargetIsa, serves_winch: bool) -> Self {
        let choice = Choice::current().unwrap_or(Choice::Cranelift);
        let settings = |settings: Settings| match choice {
            Choice::IsleNative => settings.with_native_features(),
            _ => settings,
        };
        let is_on = !serves_winch && choice != Choice::Cranelift;
        Self(is_on.then(|| Active {
            settings:
                Settings::of(isa).map(|it| settings(it).with_heap_bases_in(MEMORY_BASE_REGION)),
            idle: Mutex::default(),
            trampolines: Trampolines::default(),
            record: Record::current(),
        }))
    }

    /// Tells our code from Cranelift's, from that of any other version of ours, and from ours for
    /// other CPU features.
    pub fn fingerprint(&self) -> Option<&'static str> {
        // Wasmtime wants a static string, so each distinct one is leaked once.
        static LEAKED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let features = self.0.as_ref()?.settings.as_ref().map(Settings::features);
        let text = [vec![env!("FINGERPRINT")], features.unwrap_or_default()]
            .concat()
            .join(",");
        let mut leaked = lock(&LEAKED);
        let text = leaked.get(&*text).copied().unwrap_or_else(|| text.leak());
        leaked.insert(text);
        Some(text)
    }

    /// Compiles the function that Wasmtime calls `symbol`, or has `cranelift` do so.
    pub fn compile<E>(
        &self,
        context: &mut Context,
        symbol: &str,
        cranelift: impl FnOnce(&mut Context) -> Result<CompiledCode, E>,
    ) -> Result<CompiledCode, E> {
        let Some(active) = &self.0 else {
            return cranelift(context);
        };
        if !symbol.contains("::function[") {
            let either =
                |context: &mut Context| active.compile(context).or_else(|_| cranelift(context));
            return active.trampolines.get_or_compile(context, either);
        }
        let outcome = active.compile(context);
        match &active.record {
            Some(record) => lock(&record.0).record(symbol, outcome.as_ref().err()),
            None => Tally::default().record(symbol, outcome.as_ref().err()),
        }
        outcome.or_else(|_| cranelift(context))
    }
}

impl Active {
    fn compile(&self, context: &Context) -> Result<CompiledCode, Declined> {
        let settings = self.settings.as_ref().map_err(Declined::clone)?;
        let idle = lock(&self.idle).pop();
        let mut compiler = idle.unwrap_or_else(|| Compiler::new(settings.clone()));
        let outcome = compiler.compile(&context.func);
        lock(&self.idle).push(compiler);
        outcome
    }
}
