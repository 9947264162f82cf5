//! GNU binutils' reading of what we encode.

use crate::differential::{Config, parse, unless_unsupported};
use crate::tools::{gnu, succeed, test_path};
use isle_llc::Arch;
use isle_llc::ir::Module;
use isle_testkit::clif_files;
use isle_testkit::generate::program;
use std::collections::BTreeMap;
use std::fs;

fn idiom_modules() -> impl Iterator<Item = Module> {
    let files = clif_files(&test_path("../../aarch64/tests/idioms"));
    files
        .into_iter()
        .map(|path| parse(&fs::read_to_string(path).unwrap()))
}

/// The instructions in lines of the form `offset: text`, up to any comment.
fn instructions(listing: &str, start: u64) -> impl Iterator<Item = (u64, &str)> {
    listing.lines().filter_map(move |line| {
        let (offset, text) = line.strip_prefix(' ')?.split_once(':')?;
        let offset = start + u64::from_str_radix(offset.trim(), 16).ok()?;
        Some((offset, text.split(';').next()?.trim()))
            .filter(|(_, text)| !text.starts_with(".data"))
    })
}

/// Code of every kind in one stream, without its constants; and its listing, by offset.
fn sample(config: Config) -> (Vec<u8>, BTreeMap<u64, (u64, String)>) {
    let modules = idiom_modules().chain((0..6).map(|seed| parse(&program(seed).text)));
    let functions = modules
        .chain([crate::operations::on_registers().module])
        .flat_map(|module| module.functions);
    let mut compiler = config.translator(config.options());
    let (mut bytes, mut listed) = (Vec::new(), BTreeMap::new());
    for function in functions {
        let start = bytes.len() as u64;
        let Some(listing) = unless_unsupported(compiler.listing(&function)) else {
            continue;
        };
        listed.extend(
            instructions(&listing, start).map(|(offset, text)| (offset, (start, text.to_owned()))),
        );
        let code = compiler.compile(&function).unwrap();
        bytes.extend(&code.bytes[..code.code_size as usize]);
    }
    (bytes, listed)
}

fn sampled_configs(arch: Arch) -> impl Iterator<Item = Config> {
    Config::all().filter(move |config| config.arch == arch && config.features == config.optimize)
}

/// The assembler, given a listing, makes the same words.
#[test]
fn aarch64_listings_assemble_to_the_code() {
    for config in sampled_configs(Arch::Aarch64) {
        let (bytes, listed) = sample(config);
        let line = |(&offset, (start, text)): (&u64, &(u64, String))| {
            let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
            let last = operands.rsplit(' ').next().unwrap_or_default();
            match last.strip_prefix("0x") {
                // A relocation will supply the page.
                Some(_) if mnemonic == "adrp" => {
                    format!("{} elsewhere\n", text.trim_end_matches(last))
                }
                Some(target) => {
                    let distance =
                        (start + u64::from_str_radix(target, 16).unwrap()) as i64 - offset as i64;
                    format!("{} .{distance:+}\n", text.strip_suffix(last).unwrap())
                }
                None => format!("{text}\n"),
            }
        };
        let directory = tempfile::tempdir().unwrap();
        fs::write(
            directory.path().join("code.s"),
            listed.iter().map(line).collect::<String>(),
        )
        .unwrap();
        for (tool, args) in [
            ("as", "-march=armv8.2-a+aes+dotprod code.s -o code.o"),
            ("objcopy", "-O binary code.o code"),
        ] {
            succeed(
                gnu(tool, config.arch)
                    .args(args.split(' '))
                    .current_dir(&directory),
            );
        }
        let assembled = fs::read(directory.path().join("code")).unwrap();
        assert_eq!(assembled.len(), bytes.len());
        for ((ours, theirs), (_, text)) in bytes
            .chunks(4)
            .zip(assembled.chunks(4))
            .zip(listed.values())
        {
            assert_eq!(ours, theirs, "{text}");
        }
    }
}

/// objdump finds the same instructions at the same offsets, on the same registers.
#[test]
fn x64_listings_agree_with_objdump() {
    fn names(text: &str) -> Vec<&str> {
        let words = text
            .split(['#', '<'])
            .next()
            .unwrap()
            .split(|c: char| !c.is_ascii_alphanumeric());
        let is_noise = |word: &str| {
            [
                "byte", "word", "dword", "qword", "xmmword", "ymmword", "zmmword", "ptr", "short",
                "rip", "rel",
            ]
            .contains(&word)
        };
        let words = words.filter(|word| word.starts_with(char::is_alphabetic) && !is_noise(word));
        let mut names: Vec<&str> = words
            .map(|word| if word == "movabs" { "mov" } else { word })
            .collect();
        // Our listing names a register once where `imul` has it twice.
        if names[0] == "imul" {
            names.dedup();
        }
        names
    }
    for config in sampled_configs(Arch::X64) {
        let (bytes, listed) = sample(config);
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let args = "-D -z -b binary -m i386:x86-64 -M intel --no-show-raw-insn".split(' ');
        let dump = succeed(gnu("objdump", config.arch).args(args).arg(file.path())).to_lowercase();
        let theirs: Vec<(u64, &str)> = instructions(&dump, 0).collect();
        assert_eq!(theirs.len(), listed.len());
        for ((&offset, (_, ours)), theirs) in listed.iter().zip(theirs) {
            assert_eq!(
                (offset, names(ours)),
                (theirs.0, names(theirs.1)),
                "{ours} is {}",
                theirs.1
            );
        }
    }
}
