//! Remembers a build's output, so that a rule set whose inputs are unchanged costs almost nothing.
//!
//! An entry holds its inputs whole, and is used only if they are equal byte for byte. They include
//! the options, and the size and time of the running program, which cargo links anew whenever the
//! generator changes. A checksum guards the output. Any mismatch or I/O error is just a miss.

use std::hash::{BuildHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::Output;

pub(crate) struct Entry {
    path: PathBuf,
    inputs: Vec<u8>,
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    let mut hasher = rustc_hash::FxBuildHasher.build_hasher();
    hasher.write(bytes);
    hasher.finish().to_le_bytes()
}

fn push_field(bytes: &mut Vec<u8>, field: &str) {
    bytes.extend_from_slice(&(field.len() as u64).to_le_bytes());
    bytes.extend_from_slice(field.as_bytes());
}

fn take_field(bytes: &mut &[u8]) -> Option<String> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (field, rest) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    *bytes = rest;
    String::from_utf8(field.to_vec()).ok()
}

impl Entry {
    pub fn new(folder: &Path, settings: &str, texts: &[(String, String)]) -> Option<Entry> {
        let program = fs::metadata(env::current_exe().ok()?).ok()?;
        let mut inputs = Vec::new();
        push_field(
            &mut inputs,
            &format!(
                "{} {} {:?} {} {settings}",
                env!("CARGO_PKG_VERSION"),
                program.len(),
                program.modified().ok()?,
                texts.len()
            ),
        );
        texts
            .iter()
            .flat_map(|(name, text)| [name, text])
            .for_each(|field| push_field(&mut inputs, field));
        let names: Vec<&str> = texts.iter().map(|(name, _)| name.as_str()).collect();
        Some(Entry {
            path: folder.join(format!(
                "islec-{:016x}.cache",
                rustc_hash::FxBuildHasher.hash_one(names)
            )),
            inputs,
        })
    }

    pub fn load(&self) -> Option<Output> {
        let stored = fs::read(&self.path).ok()?;
        let (sum, mut rest) = stored.strip_prefix(&self.inputs[..])?.split_first_chunk()?;
        (*sum == checksum(rest)).then_some(())?;
        let code = take_field(&mut rest)?;
        Some(Output {
            code,
            warnings: std::iter::from_fn(|| take_field(&mut rest)).collect(),
        })
    }

    pub fn store(self, output: &Output) {
        let mut payload = Vec::new();
        [&output.code]
            .into_iter()
            .chain(&output.warnings)
            .for_each(|field| push_field(&mut payload, field));
        drop(fs::write(
            &self.path,
            [&self.inputs[..], &checksum(&payload), &payload].concat(),
        ));
    }
}
