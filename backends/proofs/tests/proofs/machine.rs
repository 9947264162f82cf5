//! Runs instructions by way of the GNU assembler, natively or under qemu.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use crate::samples::check;

/// Each function gets ten words: three operands, the flags and a word of memory; then room for
/// results. The last word is set if it faults. After them come 256 bytes that count up from 0.
const DRIVER: &str = r#"
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct sample { void (*run)(uint64_t *); uint64_t inputs[5]; };
extern const struct sample samples[];
static sigjmp_buf recovery;
static uint64_t words[10 + 32];
static void on_fault(int number) { siglongjmp(recovery, number); }

static void run(const struct sample *sample) {
    memset(words, 0, 80);
    memcpy(words, sample->inputs, sizeof sample->inputs);
    signal(SIGFPE, on_fault);
    if (sigsetjmp(recovery, 1)) words[9] = 1; else sample->run(words);
    fwrite(words, 8, 10, stdout);
}

int main(void) {
    for (int byte = 0; byte < 256; byte++) ((uint8_t *)(words + 10))[byte] = byte;
    for (const struct sample *sample = samples; sample->run; sample++) run(sample);
    return 0;
}
"#;

/// What both targets' samples use. `written` and `holding` are about the one word of memory.
const HARNESS: &str = "
    (decl partial sample (usize) Unit)
    (spec (sample index) (updates flags trap written destination) (require (is_zero! trap) (is_zero! (:size written))) (provide true))
    (decl reg (u64) Reg) (extern constructor reg reg) (spec (reg bits) (provide (is_virtual! result) (= (held! result) bits)))
    (decl partial saw (Reg u64) Unit) (extern constructor saw saw) (spec (saw reg bits) (match (= (held! reg) bits)))
    (decl partial saw_branch (u32) Unit) (extern constructor saw_branch saw_branch) (spec (saw_branch to) (match (= destination to)))
    (decl partial saw_effects (bool u64 u64) Unit) (extern constructor saw_effects saw_effects)
    (spec (saw_effects fault before after)
      (match (= fault (not (is_zero! trap)))
             (= after (bvor (bvand before (bvshl (int2bv 64 -1) (zero_ext 64 (:size written)))) (if (is_zero! (:size written)) (int2bv 64 0) (conv_to 64 (:bits written)))))))
    (macro (holds_at n address bits) (= (memory! n address) (conv_to n bits)))
    (macro (holding at bits) (and (holds_at! 8 at bits) (holds_at! 16 at bits) (holds_at! 32 at bits) (holds_at! 64 at bits)))";

pub struct Sample {
    /// The operands, the flags and the word of memory.
    pub inputs: [u64; 5],
    pub assembly: String,
    /// Bindings of a `let`. `{0}` to `{2}` stand for the results, and `{a}` to `{c}` for the operands.
    pub isle: String,
}

pub struct Target {
    pub set: &'static str,
    pub architecture: &'static str,
    pub preamble: &'static str,
    /// Around each instruction: they load the inputs, and store three results and the flags.
    pub prologue: &'static str,
    pub epilogue: &'static str,
    /// Declares `given_flags` and `saw_flags`.
    pub harness: &'static str,
}

fn output(command: &mut Command) -> Vec<u8> {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {} {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

impl Target {
    fn run(&self, samples: &[Sample]) -> Vec<u8> {
        let (mut code, mut table) = (format!("{}\n.text\n", self.preamble), String::new());
        for (index, sample) in samples.iter().enumerate() {
            writeln!(
                code,
                "sample{index}:\n{}\n{}\n{}",
                self.prologue, sample.assembly, self.epilogue
            )
            .unwrap();
            writeln!(
                table,
                ".quad sample{index}, {}",
                sample.inputs.map(|word| word.to_string()).join(", ")
            )
            .unwrap();
        }
        let folder = tempfile::tempdir().unwrap();
        fs::write(
            folder.path().join("samples.s"),
            format!("{code}.data\n.balign 8\n.globl samples\nsamples:\n{table}.quad 0\n"),
        )
        .unwrap();
        fs::write(folder.path().join("driver.c"), DRIVER).unwrap();
        let compiler = format!("{}-linux-gnu-gcc", self.architecture);
        output(Command::new(compiler).current_dir(&folder).args([
            "-static",
            "driver.c",
            "samples.s",
            "-o",
            "driver",
        ]));
        let driver = folder.path().join("driver");
        if std::env::consts::ARCH == self.architecture {
            output(&mut Command::new(driver))
        } else {
            output(
                Command::new(format!("qemu-{}", self.architecture))
                    .args(["-cpu", "max"])
                    .arg(driver),
            )
        }
    }

    /// The first sample must be one whose two halves disagree.
    pub fn check(&self, samples: &[Sample]) {
        let rule = |(index, (sample, bytes)): (usize, (&Sample, &[u8]))| {
            let word =
                |index: usize| u64::from_le_bytes(bytes[8 * index..][..8].try_into().unwrap());
            let ([a, b, c, flags, memory], fault) = (sample.inputs, word(9) == 1);
            let mut steps = sample.isle.replace("{m}", &memory.to_string());
            for (name, operand) in [("{a}", a), ("{b}", b), ("{c}", c)] {
                steps = steps.replace(name, &format!("(reg {operand})"));
            }
            for index in 0..3 {
                steps = steps.replace(&format!("{{{index}}}"), &word(5 + index).to_string());
            }
            // A fault leaves no results.
            let steps = match steps.split_once("(_ Unit (saw ") {
                Some((before_results, _)) if fault => before_results.to_owned(),
                _ => format!("{steps} (_ Unit (saw_flags {}))", word(8)),
            };
            format!(
                "(sample {index}) (let ((_ Unit (given_flags {flags})) {steps}) (saw_effects {fault} {memory} {}))",
                word(4)
            )
        };
        let rules: Vec<String> = samples
            .iter()
            .zip(self.run(samples).chunks(80))
            .enumerate()
            .map(rule)
            .collect();
        assert_eq!(rules.len(), samples.len());
        check(self.set, &format!("{HARNESS}{}", self.harness), &rules);
    }
}
