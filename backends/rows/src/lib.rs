//! Turns a target's `rows/*.rows` into all that the backend needs to know about its instructions.
//!
//! A *form* is a shape of operands. A *table* lists the instructions that share forms, one row
//! each. A form without a table is its own row.
//!
//! ```text
//! table CountOp
//!     Popcnt  F3 0F B8; needs Popcnt
//!     Lzcnt   F3 0F BD; needs Lzcnt
//!
//! form x64_count(op: CountOp, size: Size, src: RegMem) -> Reg
//!     writes  int dst
//!     bits    7
//!     encode  self.modrm(code, size, dst, src)
//!     sample  {op} {dst:size}, {src:size}
//! ```
//!
//! | File in `OUT_DIR` | Holds |
//! |---|---|
//! | `instructions.isle` | An enum for each table; a constructor and a feature test for each form |
//! | `instructions.rs` | `MInst`, its operand roles and defined bits, the encoder, and the constructors |
//! | `samples.rs` | Random instances of each row, with their text for the GNU assembler |
//!
//! `docs/backends.md` lists the attributes.

mod gnu;
mod isle;
mod read;
mod rows;
mod rust;
mod samples;

pub use gnu::{Dice, Gnu, Sample};
pub use rows::{Row, Rows, Table};

use isle_syntax::ast::{DefinitionKind, TypeBody};
use isle_syntax::{Sources, read_definitions};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The generated declarations. A copy is committed in `isle/`, for `islec verify` and for editors.
const DECLARATIONS: &str = "instructions.isle";

/// For a target's `build.rs`: writes the generated files, and gives all the files of its rule set.
/// A faulty row ends the build with its place and the reason.
pub fn generate() -> Vec<PathBuf> {
    try_generate().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        std::process::exit(1)
    })
}

fn try_generate() -> Result<Vec<PathBuf>, String> {
    let folder = |name| {
        env::var_os(name)
            .map(PathBuf::from)
            .ok_or(format!("{name} is not set"))
    };
    println!("cargo::rerun-if-changed=rows\ncargo::rerun-if-changed=isle");
    let (ir, out) = (folder("DEP_ISLE_IR_RULES")?, folder("OUT_DIR")?);
    let mut files = vec![ir.join("ir.isle"), ir.join("prelude.isle")];
    files.extend(files_in(&folder("DEP_ISLE_BACKEND_RULES")?, "isle")?);
    files.extend(files_in("isle".as_ref(), "isle")?);
    files.retain(|file| !file.ends_with(DECLARATIONS));

    let rows = Rows::load("rows".as_ref())?;
    let mut borrowed = types_passed_by_reference(&files)?;
    borrowed.extend(rows.tables.iter().map(|table| table.name.clone()));
    for (name, text) in [
        (DECLARATIONS, isle::declarations(&rows)),
        ("instructions.rs", rust::instructions(&rows, &borrowed)),
        ("samples.rs", samples::samples(&rows)),
    ] {
        let path = out.join(name);
        // A new time stamp would make cargo run the build script again.
        if !fs::read_to_string(&path).is_ok_and(|old| old == text) {
            fs::write(&path, text).map_err(|error| format!("{}: {error}", path.display()))?;
        }
    }
    files.push(out.join(DECLARATIONS));
    Ok(files)
}

/// For a target's tests: panics if its committed declarations are stale, or renews them if
/// `UPDATE_ISLE` is set.
pub fn check_declarations(package: impl AsRef<Path>) {
    let rows = Rows::load(&package.as_ref().join("rows")).expect("the build has read the rows");
    let path = package.as_ref().join("isle").join(DECLARATIONS);
    let expected = isle::declarations(&rows);
    if env::var_os("UPDATE_ISLE").is_some() {
        fs::write(&path, &expected).expect("the rules' folder is writable");
    }
    assert!(
        fs::read_to_string(&path).is_ok_and(|found| found == expected),
        "{} is stale: run this test with UPDATE_ISLE=1",
        path.display()
    );
}

fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, String> {
    let mut files: Vec<PathBuf> = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .map_err(|error| format!("{}: {error}", folder.display()))?;
    files.retain(|file| file.extension().is_some_and(|its| its == extension));
    files.sort();
    Ok(files)
}

/// islec passes an enum or struct to an extern by reference, unless it is `once`.
fn types_passed_by_reference(files: &[PathBuf]) -> Result<BTreeSet<String>, String> {
    let sources = Sources::load(files).map_err(|_| "a file of rules cannot be read")?;
    let definitions = sources
        .ids()
        .flat_map(|file| read_definitions(&sources, file).definitions);
    let borrowed = definitions.filter_map(|definition| match definition.kind {
        DefinitionKind::Type(ty) if !ty.once && !matches!(ty.body, TypeBody::Primitive(_)) => {
            Some(ty.name.text.to_owned())
        }
        _ => None,
    });
    Ok(borrowed.collect())
}
