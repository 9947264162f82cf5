//! `isle-bench-compiler peer|peer-split|islec FILE...` prints a rule set's code, with Cranelift's options.
//! Built without optimisation, it takes as long as a build script would. With `OUT_DIR` set, islec
//! keeps its cache there.

use cranelift_isle::codegen::CodegenOptions;
use isle_codegen::{Build, Options};

fn main() {
    let mut args = std::env::args().skip(1);
    let generator = args.next().unwrap_or_default();
    let code = if generator.starts_with("peer") {
        let options = CodegenOptions {
            exclude_global_allow_pragmas: true,
            split_match_arms: generator == "peer-split",
            match_arm_split_threshold: Some(4),
            ..CodegenOptions::default()
        };
        cranelift_isle::compile::from_files(args, &options).unwrap()
    } else {
        let options = Options {
            compact: true,
            host_allows_lints: true,
            ..Options::default()
        };
        Build::new()
            .files(args)
            .options(options)
            .generate()
            .unwrap()
            .code
    };
    print!("{code}");
}
