//! Writes the `isle.toml` of a project that holds Cranelift's source. Its sets are those of
//! Cranelift's build script, and the specifications that only Cranelift's verifier reads.

use std::path::Path;

use isle_codegen::Manifest;
use toml_edit::Value;

use crate::Result;
use crate::changes::Changes;
use crate::files::{read_text, relative};

const HEADER: &str =
    "# Written by `islec adopt`, which rewrites this file as long as this line stays.";

const SPECS: &[&str] = &[
    "spec/prelude_spec.isle",
    "spec/inst_specs.isle",
    "spec/inst_tags.isle",
];
const LOWERING: &[&str] = &["prelude.isle", "prelude_lower.isle"];
const LOWERING_SPECS: &[&str] = &["inst_specs.isle", "spec/prelude_lower_spec.isle"];
const MACHINE_SPECS: &[&str] = &["spec/fpconst.isle", "spec/state.isle"];

/// The folder of each set's rules, and the other files that it takes, from `src`. No release has them
/// all. A set is named after its folder, as it is in the record of a build.
const SETS: [(&str, &[&[&str]]); 6] = [
    (
        "opts",
        &[
            &["prelude.isle", "prelude_opt.isle"],
            SPECS,
            &["spec/fpconst.isle", "spec/opt.isle"],
        ],
    ),
    ("isa/x64", &[LOWERING, SPECS, LOWERING_SPECS, MACHINE_SPECS]),
    (
        "isa/aarch64",
        &[LOWERING, SPECS, LOWERING_SPECS, MACHINE_SPECS],
    ),
    ("isa/s390x", &[LOWERING, SPECS, LOWERING_SPECS]),
    ("isa/riscv64", &[LOWERING, SPECS, LOWERING_SPECS]),
    ("isa/pulley_shared", &[LOWERING]),
];

/// Tells whether the file is ours; one that the user has written or taken over is left alone.
pub fn write_isle_toml(root: &Path, package: &Path, changes: &mut Changes) -> Result<bool> {
    let path = root.join(Manifest::FILE_NAME);
    if read_text(&path)?.is_some_and(|text| !text.starts_with(HEADER)) {
        return Ok(false);
    }
    let source = package.join("src");
    let mut text = format!("{HEADER}\n");
    for (folder, others) in SETS {
        let rules = source.join(folder);
        if !rules.is_dir() {
            continue;
        }
        let name = folder.trim_start_matches("isa/");
        text += &format!("\n[sets.{name}]\ngenerated-by = \"cranelift-codegen\"\nfiles = [\n");
        let others = others
            .iter()
            .copied()
            .flatten()
            .map(|file| source.join(file));
        for file in others
            .chain([rules.join("spec"), rules])
            .filter(|file| file.exists())
        {
            text += &format!("    {},\n", Value::from(relative(&file, root)));
        }
        text += "]\n";
    }
    changes.write(&path, &text)?;
    Ok(true)
}
