//! The ISLE files are what the opcode table yields.

use std::{env, fs, path::Path};

#[test]
fn generated_files_are_current() {
    let files = [
        ("ir.isle", isle_ir::isle::declarations()),
        ("construct.isle", isle_ir::isle::constructors()),
    ];
    for (name, expected) in files {
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("isle")
            .join(name);
        if env::var_os("UPDATE_ISLE").is_some() {
            fs::write(&path, &expected).unwrap();
        }
        let found = fs::read_to_string(path).unwrap();
        assert!(
            found == expected,
            "{name} is stale: run `UPDATE_ISLE=1 cargo test -p isle-ir`"
        );
    }
}
