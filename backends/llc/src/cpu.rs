//! What to compile for.

use std::fmt;
use std::str::FromStr;

/// An architecture that there is a backend for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    /// x86-64.
    X64,
    /// 64-bit Arm.
    Aarch64,
}

impl Arch {
    /// Every architecture.
    pub const ALL: [Self; 2] = [Self::X64, Self::Aarch64];

    /// This machine's architecture.
    pub const HOST: Self = if cfg!(target_arch = "aarch64") {
        Self::Aarch64
    } else {
        Self::X64
    };
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::X64 => "x86_64",
            Self::Aarch64 => "aarch64",
        })
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|arch| arch.to_string() == name);
        known.ok_or_else(|| "the targets are x86_64 and aarch64".into())
    }
}

/// An architecture, and the features of it that code may use.
#[derive(Clone, Copy, Debug)]
pub enum Cpu {
    /// x86-64.
    X64(isle_x64::Features),
    /// 64-bit Arm.
    Aarch64(isle_aarch64::Features),
}

impl Cpu {
    /// What every CPU of the architecture has.
    pub fn baseline(arch: Arch) -> Self {
        match arch {
            Arch::X64 => Self::X64(isle_x64::Features::baseline()),
            Arch::Aarch64 => Self::Aarch64(isle_aarch64::Features::baseline()),
        }
    }

    /// This machine's CPU.
    pub fn native() -> Self {
        match Arch::HOST {
            Arch::X64 => Self::X64(isle_x64::Features::native()),
            Arch::Aarch64 => Self::Aarch64(isle_aarch64::Features::native()),
        }
    }

    /// Every feature that the backend can use.
    pub fn full(arch: Arch) -> Self {
        match arch {
            Arch::X64 => Self::X64(isle_x64::Features::ALL),
            Arch::Aarch64 => Self::Aarch64(isle_aarch64::Features::ALL),
        }
    }

    /// The CPU on which the test runner executes this architecture's code: ours, or qemu's.
    pub fn of_runner(arch: Arch) -> Self {
        if arch == Arch::HOST {
            Self::native()
        } else {
            Self::full(arch)
        }
    }

    /// The baseline and these features, which have the names of Rust's `target_feature`.
    pub fn with_features(arch: Arch, names: &[&str]) -> Result<Self, String> {
        match arch {
            Arch::X64 => isle_x64::Features::from_names(names).map(Self::X64),
            Arch::Aarch64 => isle_aarch64::Features::from_names(names).map(Self::Aarch64),
        }
    }

    /// Its architecture.
    pub fn arch(self) -> Arch {
        match self {
            Self::X64(_) => Arch::X64,
            Self::Aarch64(_) => Arch::Aarch64,
        }
    }

    /// The names of its features and tunings, as [`Self::with_features`] takes them.
    pub fn features(self) -> Vec<&'static str> {
        match self {
            Self::X64(features) => features.names(),
            Self::Aarch64(features) => features.names(),
        }
    }

    pub(crate) fn missing_on_host(self) -> Vec<&'static str> {
        match self {
            Self::X64(features) => features.missing_on_host(),
            Self::Aarch64(features) => features.missing_on_host(),
        }
    }
}
