//! Measures rustc on generated code alone.
//!
//! The host is a stand-in, the same for both generators: every primitive is an integer, extern
//! enums are generated like any other, and every extern is a call that the optimiser cannot see
//! into.

use crate::work::{self, Comparison, figures, run};
use isle_bench::{command, output};
use isle_corpus::RuleSet;
use regex::{Captures, Regex, Replacer};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

const PRELUDE: &str = r#"
extern crate alloc;
pub mod g { include!(env!("RULES")); }
use g::*;
pub struct Host;
const MAX_ISLE_RETURNS: usize = 8;
type ConstructorVec<T> = Vec<T>;
#[inline(never)]
fn unknown<T>(_: &dyn Sync) -> T {
    fn never<T>() -> T { unreachable!() }
    std::hint::black_box(never as fn() -> T)()
}
"#;

fn replace(text: &str, pattern: &str, with: impl Replacer) -> String {
    Regex::new(pattern).unwrap().replace_all(text, with).into()
}

/// The groups of each match.
fn find<'a, const N: usize>(text: &'a str, pattern: &str) -> Vec<[&'a str; N]> {
    let pattern = Regex::new(pattern).unwrap();
    pattern
        .captures_iter(text)
        .map(|found| found.extract().1)
        .collect()
}

fn self_contained(set: &RuleSet) -> String {
    let texts = set
        .files
        .iter()
        .map(|file| fs::read_to_string(file).unwrap() + "\n");
    let rules = replace(&texts.collect::<String>(), ";.*", "");
    let rules = replace(
        &rules,
        r"extern\s+\(enum\s*\)",
        "(enum (Opaque (bits u64)))",
    );
    replace(&rules, r"(\(type\s+\S+)(\s+(extern|nodebug))+", "$1")
}

/// The types, constants and methods that `code`, which is islec's compact output, asks of its host.
fn host(rules: &str, code: &str, entry: &str) -> String {
    let mut host = PRELUDE.to_owned();
    let pairs =
        |pattern| BTreeMap::from_iter(find(rules, pattern).into_iter().map(|[a, b]| (a, b)));
    let primitives = pairs(r"\(type\s+(\w+)\s+\(primitive\s+(\w+)\)");
    let built_in = Regex::new("^(bool|[ui](8|16|32|64|128|size))$").unwrap();
    for name in BTreeSet::from_iter(primitives.values().filter(|name| !built_in.is_match(name))) {
        host += &format!("pub type {name} = i64;\n");
    }
    for (number, (name, ty)) in pairs(r"\(extern\s+const\s+\$(\w+)\s+(\w+)\)")
        .iter()
        .enumerate()
    {
        host += &format!(
            "const {name}: {} = {number};\n",
            primitives.get(ty).unwrap_or(ty)
        );
    }
    let [members] = find(code, r"pub trait Context \{(.*)\}")[0];
    let members = replace(
        members,
        r"(type \w+) : .*?Output = (.*?) > ;",
        "$1 = ContextIterWrapper<Vec<$2>, Self>;",
    );
    let members = replace(&members, "(fn [^;]*);", |method: &Captures| {
        let arguments = find(&method[1], r"(arg\d+) :")
            .into_iter()
            .map(|[name]| format!("{name},"));
        format!(
            "{} {{ unknown(&({})) }}",
            &method[1],
            arguments.collect::<String>()
        )
    });
    let signature =
        format!(r"pub fn constructor_{entry} < C : Context > \(ctx : & mut C , \w+ : (\w+)");
    let [input] = find(code, &signature)[0];
    let sink = if entry == "simplify" {
        ", &mut Vec::new()"
    } else {
        ""
    };
    host + &format!(
        "impl Context for Host {{ {members} }}
         pub fn entry(input: {input}) {{ std::hint::black_box(constructor_{entry}(&mut Host, input{sink})); }}"
    )
}

/// A clean compile of each set, beside both forms of cranelift-isle's code.
pub fn generated_code(sets: &[RuleSet]) {
    let mut comparison = Comparison::new("rustc");
    let folder = work::folder("rustc");
    for set in sets {
        let rules = self_contained(set);
        fs::write(folder.join("rules.isle"), &rules).unwrap();
        let [ours, peer, split] = ["islec", "peer", "peer-split"].map(|form| {
            output(
                Command::new(work::GENERATOR)
                    .args([form, "rules.isle"])
                    .current_dir(&folder),
            )
        });
        let entry = if set.name == "opt" {
            "simplify"
        } else {
            "lower"
        };
        fs::write(folder.join("host.rs"), host(&rules, &ours, entry)).unwrap();
        for (profile, flag) in [("debug", "-Cdebuginfo=2"), ("release", "-Copt-level=3")] {
            let compile = |code: &str| {
                fs::write(folder.join("rules.rs"), code).unwrap();
                let mut rustc =
                    command("rustc host.rs --edition=2021 --crate-type=lib --cap-lints=allow");
                figures(run(rustc
                    .arg(flag)
                    .env("RULES", "rules.rs")
                    .current_dir(&folder)))
            };
            let (name, ours) = (format!("{}, {profile}", set.name), compile(&ours));
            comparison.push(&name, ours, compile(&peer));
            // The peer splits only multi terms, which most sets lack.
            if split != peer {
                comparison.push(
                    &format!("{name}, with `isle-split-match`"),
                    ours,
                    compile(&split),
                );
            }
        }
    }
    print!("{comparison}");
}
