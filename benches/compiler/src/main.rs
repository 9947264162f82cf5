//! `isle-bench-compiler peer|islec FILE...` generates a rule set as Cranelift's build script does.
//! Built without optimisation, it takes as long as a build script would. With `OUT_DIR` set, islec
//! keeps its cache there.

use cranelift_isle::codegen::CodegenOptions;
use isle_codegen::{Build, Options};

fn main() {
    let mut args = std::env::args().skip(1);
    let code = if args.next().as_deref() == Some("peer") {
        let options = CodegenOptions {
            exclude_global_allow_pragmas: true,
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
    println!("{} bytes", code.len());
}
