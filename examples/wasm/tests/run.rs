//! The example, and the environment variables that any adopted program obeys.

use std::process::Command;

/// The exit status, the output and the errors.
fn run(file: &str, backend: &str) -> (Option<i32>, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_isle-example-wasm"));
    command
        .arg(file)
        .env("ISLE_BACKEND", backend)
        .env("ISLE_LOG", "all");
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code(),
        text(output.stdout),
        text(output.stderr),
    )
}

#[test]
fn the_environment_chooses_the_backend() {
    for (backend, ours) in [("", 3), ("isle", 3), ("cranelift", 0)] {
        let (status, output, log) = run("primes.wat", backend);
        assert_eq!((status, &*output), (Some(0), "78498\n"), "{log}");
        assert_eq!(
            log.matches("isle: compiled wasm[0]::function[").count(),
            ours,
            "{log}"
        );
    }
}

#[test]
fn mistakes_are_named() {
    for (file, backend, words) in [
        ("primes.wat", "llvm", "`isle`, `isle-native` or `cranelift`"),
        ("absent.wasm", "isle", "cannot load absent.wasm"),
    ] {
        let (status, _, errors) = run(file, backend);
        assert!(status == Some(1) && errors.contains(words), "{errors}");
    }
}
