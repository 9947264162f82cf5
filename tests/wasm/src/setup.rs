//! The configurations of Wasmtime that give functions of different shapes.

use wasmtime::{Config, OptLevel};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setup {
    /// The default: guard pages catch every access to a 32-bit memory that is out of bounds.
    Guarded,
    /// A check of the index, and a guard page for the offset.
    SmallGuard,
    /// A check of each access, with a Spectre guard that sends a bad one to address zero.
    Unguarded,
    /// Checks that branch, and a call for each trap.
    NoSignals,
    Unoptimized,
    /// No optional feature of the CPU.
    Baseline,
    CanonicalNans,
    Fuel,
    Epochs,
}

impl Setup {
    pub const ALL: [Self; 9] = [
        Self::Guarded,
        Self::SmallGuard,
        Self::Unguarded,
        Self::NoSignals,
        Self::Unoptimized,
        Self::Baseline,
        Self::CanonicalNans,
        Self::Fuel,
        Self::Epochs,
    ];

    pub fn config(self) -> Config {
        let mut config = Config::new();
        config.shared_memory(true).parallel_compilation(false);
        let guard = match self {
            Self::SmallGuard => Some(1 << 16),
            Self::Unguarded | Self::NoSignals => Some(0),
            _ => None,
        };
        if let Some(size) = guard {
            config.memory_reservation(0).memory_guard_size(size);
            config.memory_reservation_for_growth(0);
            config.gc_heap_reservation(0).gc_heap_guard_size(size);
        }
        match self {
            Self::Guarded | Self::SmallGuard | Self::Unguarded => &mut config,
            Self::NoSignals => config.signals_based_traps(false),
            Self::Unoptimized => config.cranelift_opt_level(OptLevel::None),
            // With a target named, Wasmtime does not ask the CPU for its features.
            Self::Baseline => {
                let host = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
                config.target(&host).expect("it is a triple")
            }
            Self::CanonicalNans => config.cranelift_nan_canonicalization(true),
            Self::Fuel => config.consume_fuel(true),
            Self::Epochs => config.epoch_interruption(true),
        };
        config
    }
}
