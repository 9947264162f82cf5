//! The ISLE files are what the opcode table yields.

use std::{env, fs, path::Path};

#[test]
fn generated_files_are_current() {
    let files = [
        ("isle/ir.isle", isle_ir::isle::declarations()),
        ("isle/construct.isle", isle_ir::isle::constructors()),
        ("spec/terms.isle", isle_ir::isle::specs()),
    ];
    for (name, expected) in files {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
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
