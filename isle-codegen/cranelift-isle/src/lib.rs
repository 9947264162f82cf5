//! islec behind the build API of `cranelift-isle`. See `docs/moving.md`.

pub mod codegen {
    //! Options for the generated code.

    #[derive(Clone, Debug, Default)]
    pub struct CodegenOptions {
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

    #[derive(Clone, Debug)]
    pub struct Prefix {
        pub prefix: String,
        /// What to show instead.
        pub name: String,
    }
}

pub mod error {
    //! Why a compilation failed.

    use std::fmt;

    /// Both `Display` and `Debug` show every diagnostic with its source lines.
    pub struct Errors(pub(crate) String);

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
}

pub mod compile {
    //! From rule files to Rust.

    use std::env;
    use std::path::Path;

    use isle_codegen::{Build, Options};

    use crate::codegen::CodegenOptions;
    use crate::error::Errors;

    /// islec splits a function that is this many times the size of the arms that it then moves out.
    const ARMS_PER_FUNCTION: usize = 8;

    /// Whether a switch in the environment is on.
    fn switch(name: &str) -> bool {
        // Naming anything stops cargo from watching a whole package, which other scripts may rely on.
        if env::var_os("CARGO_PKG_NAME").is_some_and(|package| package == "cranelift-codegen") {
            tell_cargo(&format!("rerun-if-env-changed={name}"));
        }
        env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0")
    }

    fn tell_cargo(instruction: &str) {
        // Cargo sets this for build scripts alone. Elsewhere, standard output is the caller's.
        if env::var_os("NUM_JOBS").is_some() {
            println!("cargo:{instruction}");
        }
    }

    pub fn from_files<P: AsRef<Path>>(
        inputs: impl IntoIterator<Item = P>,
        options: &CodegenOptions,
    ) -> Result<String, Errors> {
        let usual = Options::default();
        let threshold = options
            .match_arm_split_threshold
            .filter(|_| options.split_match_arms);
        let options = Options {
            compact: !switch("ISLEC_READABLE"),
            logging: options.emit_logging,
            coverage: switch("ISLEC_COVERAGE"),
            host_allows_lints: options.exclude_global_allow_pragmas,
            split_size: usual
                .split_size
                .max(threshold.unwrap_or(0).saturating_mul(ARMS_PER_FUNCTION)),
            path_aliases: options
                .prefixes
                .iter()
                .map(|alias| (alias.prefix.clone(), alias.name.clone()))
                .collect(),
            ..usual
        };
        let output = Build::new()
            .files(inputs)
            .options(options)
            .deny("missing-rec")
            // Rules written for cranelift-isle use gaps as assertions, and cannot say so.
            .allow("gap")
            .generate()
            .map_err(|error| Errors(error.to_string()))?;
        for line in output
            .warnings
            .iter()
            .flat_map(|warning| warning.trim_end().lines())
        {
            tell_cargo(&format!("warning={line}"));
        }
        Ok(output.code)
    }
}
