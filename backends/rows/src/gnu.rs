//! Compares the bytes of each row's samples with what the GNU assembler makes of their text.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

const SAMPLES_PER_ROW: usize = 60;
const TRIES_PER_ROW: usize = 100 * SAMPLES_PER_ROW;
/// Each sample is assembled into so many bytes, of which the last holds its length.
const SLOT_SIZE: usize = 128;

/// The same random numbers in every run.
#[derive(Default)]
pub struct Dice(u64);

impl Dice {
    /// SplitMix64.
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number less than `limit`.
    pub fn below(&mut self, limit: u32) -> u32 {
        (self.word() % u64::from(limit)) as u32
    }

    /// One of the items.
    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }
}

/// An instruction on physical registers. In its text, `1b` is its own start.
pub struct Sample<I> {
    /// The name of the row that it is a sample of.
    pub row: String,
    /// The instruction, for our encoder.
    pub inst: I,
    /// The same instruction, for the assembler.
    pub text: String,
}

impl<I> Sample<I> {
    /// `make` gives nothing if it has drawn operands that cannot be encoded.
    pub fn several(
        row: &str,
        dice: &mut Dice,
        make: impl Fn(&mut Dice) -> Option<(I, String)>,
    ) -> Vec<Self> {
        let made = (0..TRIES_PER_ROW)
            .filter_map(|_| make(dice))
            .take(SAMPLES_PER_ROW);
        let samples: Vec<Self> = made
            .map(|(inst, text)| Self {
                row: row.into(),
                inst,
                text,
            })
            .collect();
        assert!(
            !samples.is_empty(),
            "no operands meet the `where` of `{row}`"
        );
        samples
    }
}

/// How to run the assembler for one architecture.
pub struct Gnu<'a> {
    /// As in `ARCHITECTURE-linux-gnu-as`.
    pub architecture: &'a str,
    /// Directives before all samples.
    pub preamble: &'a str,
    /// Directives after each sample.
    pub after_each: &'a str,
    /// For scratch files.
    pub folder: &'a Path,
    /// Whether our bytes, the first, will do although they differ from the assembler's.
    pub is_equivalent: fn(&[u8], &[u8]) -> bool,
}

impl Gnu<'_> {
    fn run(&self, tool: &str, arguments: &[&str]) {
        let program = format!("{}-linux-gnu-{tool}", self.architecture);
        let output = Command::new(&program)
            .args(arguments)
            .current_dir(self.folder)
            .output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
        let errors = String::from_utf8_lossy(&output.stderr);
        let errors: Vec<&str> = errors.lines().take(30).collect();
        assert!(
            output.status.success(),
            "in {}:\n{}",
            self.folder.display(),
            errors.join("\n")
        );
    }

    fn assemble<I>(&self, samples: &[Sample<I>]) -> Vec<u8> {
        let slots = samples.iter().map(|sample| {
            let (text, after, last) = (&sample.text, self.after_each, SLOT_SIZE - 1);
            format!("1: {text}\n2: {after}\n.org 1b + {last}\n.byte 2b - 1b\n")
        });
        let source = format!("{}\n{}", self.preamble, slots.collect::<String>());
        fs::write(self.folder.join("samples.s"), source).expect("the folder is writable");
        self.run("as", &["samples.s", "-o", "samples.o"]);
        self.run(
            "objcopy",
            &["-O", "binary", "-j", ".text", "samples.o", "samples.bin"],
        );
        fs::read(self.folder.join("samples.bin")).expect("objcopy has written it")
    }

    /// Panics with one sample of each row that `encode` gets wrong.
    pub fn check<I>(&self, samples: &[Sample<I>], encode: impl Fn(&I) -> Vec<u8>) {
        let assembled = self.assemble(samples);
        assert_eq!(assembled.len(), samples.len() * SLOT_SIZE);
        let mut wrong = BTreeMap::new();
        for (Sample { row, inst, text }, slot) in samples.iter().zip(assembled.chunks(SLOT_SIZE)) {
            let (ours, theirs) = (encode(inst), &slot[..slot[SLOT_SIZE - 1].into()]);
            if ours != theirs && !(self.is_equivalent)(&ours, theirs) {
                wrong.insert(
                    row,
                    format!("{row}: `{text}` is {theirs:02x?}, not {ours:02x?}\n"),
                );
            }
        }
        assert!(
            wrong.is_empty(),
            "\n{}",
            wrong.into_values().collect::<String>()
        );
    }
}

/// Implements a target's `Pick` trait for each type, by an expression that draws a value from `$dice`.
#[macro_export]
macro_rules! picks {
    ($dice:ident; $($ty:ty = $value:expr;)*) => {
        $(impl Pick for $ty {
            #[allow(unused_variables)]
            fn pick($dice: &mut $crate::Dice) -> Self {
                $value
            }
        })*
    };
}
