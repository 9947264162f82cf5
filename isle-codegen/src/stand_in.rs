//! The build API of `cranelift-isle`, in each release from 0.95. See `docs/moving.md`.
//!
//! A stand-in is a package that takes the place of one release. Its whole source is a call of
//! [`stand_in!`](crate::stand_in!), and its version decides how it behaves.

use std::path::Path;
use std::{env, fmt};

use crate::build::{in_build_script, show_warnings, switch_is_on};
use crate::{Build, Level, MultiProtocol, Options};

/// Defines the modules of `cranelift-isle`, as they are in the calling package's version.
#[doc(hidden)]
#[macro_export]
macro_rules! stand_in {
    () => {
        const RELEASE: $crate::stand_in::Release = $crate::stand_in::Release::parse(
            env!("CARGO_PKG_VERSION_MAJOR"),
            env!("CARGO_PKG_VERSION_MINOR"),
        );

        /// Options for the generated code.
        pub mod codegen {
            pub use $crate::stand_in::Prefix;

            /// Options for the generated code.
            pub type CodegenOptions = <$crate::stand_in::Shape<{ super::RELEASE.options_since() }> as $crate::stand_in::HasOptions>::Options;
        }

        /// Why a compilation failed.
        pub mod error {
            pub use $crate::stand_in::Errors;
        }

        /// From rule files to Rust.
        pub mod compile {
            /// Compiles these files together, and gives the Rust.
            pub fn from_files<P: AsRef<std::path::Path>>(
                inputs: impl IntoIterator<Item = P>,
                options: &super::codegen::CodegenOptions,
            ) -> Result<String, super::error::Errors> {
                super::RELEASE.compile(inputs, options.clone().into())
            }
        }
    };
}

/// A release of `cranelift-isle`: 123 is 0.123.
#[derive(Clone, Copy, Debug)]
pub struct Release(u32);

impl Release {
    pub const fn parse(major: &str, minor: &str) -> Release {
        match (major.as_bytes(), u32::from_str_radix(minor, 10)) {
            (b"0", Ok(minor)) => Release(minor),
            _ => Release(u32::MAX),
        }
    }

    /// The release that last added a field to `CodegenOptions`.
    pub const fn options_since(self) -> u32 {
        match self.0 {
            ..120 => 95,
            120..129 => 120,
            129.. => 129,
        }
    }

    fn multi_protocol(self) -> MultiProtocol {
        match self.0 {
            ..103 => MultiProtocol::Iterators,
            103.. => MultiProtocol::CapEveryCall,
        }
    }

    /// Earlier releases do not have the flag `rec`.
    fn missing_rec(self) -> Level {
        match self.0 {
            ..130 => Level::Allow,
            130.. => Level::Deny,
        }
    }

    pub fn compile<P: AsRef<Path>>(
        self,
        inputs: impl IntoIterator<Item = P>,
        wanted: OptionsSince129,
    ) -> Result<String, Errors> {
        // Other build scripts may search the generated text, or keep it for people to read. And one
        // that names nothing for cargo to watch would stop being rerun if we named a variable.
        let for_cranelift = in_build_script()
            && env::var_os("CARGO_PKG_NAME").is_some_and(|name| name == "cranelift-codegen");
        if for_cranelift {
            println!("cargo:rerun-if-env-changed=ISLEC_READABLE");
            println!("cargo:rerun-if-env-changed=ISLEC_COVERAGE");
        }
        let usual = Options::default();
        let threshold = wanted
            .match_arm_split_threshold
            .filter(|_| wanted.split_match_arms);
        let aliases = wanted.prefixes.into_iter();
        let options = Options {
            compact: for_cranelift && !switch_is_on("ISLEC_READABLE"),
            logging: wanted.emit_logging,
            host_allows_lints: wanted.exclude_global_allow_pragmas,
            plain_derives: true,
            multi_protocol: self.multi_protocol(),
            split_size: usual
                .split_size
                .max(threshold.unwrap_or(0).saturating_mul(ARMS_PER_FUNCTION)),
            path_aliases: aliases.map(|alias| (alias.prefix, alias.name)).collect(),
            ..usual
        };
        let output = Build::new()
            .files(inputs)
            .options(options)
            .lint("missing-rec", self.missing_rec())
            // Rules written for cranelift-isle use gaps as assertions, and cannot say so.
            .allow("gap")
            .generate()
            .map_err(|error| Errors(error.to_string()))?;
        // Elsewhere, standard output is the caller's.
        if in_build_script() {
            show_warnings(&output);
        }
        Ok(output.code)
    }
}

/// islec splits a function that is this many times the size of the arms that it then moves out.
const ARMS_PER_FUNCTION: usize = 8;

/// Selects the `CodegenOptions` of a release. A build script may name every field, so each release
/// needs exactly its own.
pub struct Shape<const SINCE: u32>;

pub trait HasOptions {
    type Options;
}

impl HasOptions for Shape<95> {
    type Options = OptionsSince95;
}

impl HasOptions for Shape<120> {
    type Options = OptionsSince120;
}

impl HasOptions for Shape<129> {
    type Options = OptionsSince129;
}

#[derive(Clone, Debug, Default)]
pub struct OptionsSince95 {
    pub exclude_global_allow_pragmas: bool,
}

#[derive(Clone, Debug, Default)]
pub struct OptionsSince120 {
    pub exclude_global_allow_pragmas: bool,
    pub prefixes: Vec<Prefix>,
}

#[derive(Clone, Debug, Default)]
pub struct OptionsSince129 {
    /// The including module allows the lints that generated functions set off.
    pub exclude_global_allow_pragmas: bool,
    /// Starts of file names to replace in the output.
    pub prefixes: Vec<Prefix>,
    /// Call `log::debug!` for each rule that fires.
    pub emit_logging: bool,
    /// Keep functions small. Large terms are always split; this lets the threshold count.
    pub split_match_arms: bool,
    /// Arms with more tests and calls than this may become functions; at least 16.
    pub match_arm_split_threshold: Option<usize>,
}

impl From<OptionsSince95> for OptionsSince129 {
    fn from(old: OptionsSince95) -> Self {
        Self {
            exclude_global_allow_pragmas: old.exclude_global_allow_pragmas,
            ..Self::default()
        }
    }
}

impl From<OptionsSince120> for OptionsSince129 {
    fn from(old: OptionsSince120) -> Self {
        Self {
            exclude_global_allow_pragmas: old.exclude_global_allow_pragmas,
            prefixes: old.prefixes,
            ..Self::default()
        }
    }
}

/// The start of a file name, and what to show in its place.
#[derive(Clone, Debug)]
pub struct Prefix {
    pub prefix: String,
    pub name: String,
}

/// Both `Display` and `Debug` show every diagnostic with its source lines.
pub struct Errors(String);

impl Errors {
    pub fn from_io(error: std::io::Error, context: impl Into<String>) -> Errors {
        Errors(format!("{}: {error}", context.into()))
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl fmt::Debug for Errors {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Errors {}
