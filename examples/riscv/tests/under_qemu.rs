//! Random functions give the same results as RISC-V code under qemu as in the IR's interpreter.

use std::process::Command;

use fastrand::Rng;
use riscv::interpreter::{World, evaluate};
use riscv::ir::{Function, NodeId, Op};

const FUNCTIONS: u64 = 400;
const TABLE_WORDS: i64 = 1024;
const INTEGERS: [i64; 20] = [
    0,
    1,
    -1,
    2,
    3,
    5,
    9,
    8,
    63,
    64,
    255,
    0xffff,
    2047,
    2048,
    -2048,
    -2049,
    0xffff_ffff,
    1 << 40,
    i64::MIN,
    i64::MAX,
];
const FLOATS: [f64; 7] = [0.0, -0.0, 1.0, 2.0, -1.5, 1e300, f64::NAN];

/// A table of words, and functions `mixN` that fold their `N` arguments.
struct Runtime;

impl World for Runtime {
    fn address(&self, _: &str) -> i64 {
        0
    }

    fn load(&self, address: i64) -> i64 {
        assert!(address % 8 == 0 && (0..TABLE_WORDS * 8).contains(&address));
        (address + 1).wrapping_mul(0x3fe3_79b9_7f4a_7c15)
    }

    fn call(&self, _: &str, args: &[i64]) -> i64 {
        args.iter().fold(7, |mixed, arg| (mixed << 1) ^ arg)
    }
}

fn runtime_assembly() -> String {
    let words = (0..TABLE_WORDS).map(|index| format!(".quad {}\n", Runtime.load(index * 8)));
    let mut text = format!(
        ".section .rodata\n.balign 8\ntable:\n{}.text\n",
        words.collect::<String>()
    );
    for count in 0..=10 {
        text += &format!("mix{count}:\nli t0, 7\n");
        for index in 0..count {
            let fetch = if index < 8 {
                format!("mv t1, a{index}")
            } else {
                format!("ld t1, {}(sp)", 8 * (index - 8))
            };
            text += &format!("{fetch}\nslli t0, t0, 1\nxor t0, t0, t1\n");
        }
        text += "mv a0, t0\nret\n";
    }
    text
}

struct Generator {
    rng: Rng,
    function: Function,
    /// The nodes that may be used again. Addresses differ from the interpreter's, so they may not.
    values: Vec<NodeId>,
}

impl Generator {
    fn constant(&mut self, value: i64) -> NodeId {
        self.function.add(Op::Const(value))
    }

    fn either_order(&mut self, op: fn(NodeId, NodeId) -> Op, a: NodeId, b: NodeId) -> NodeId {
        self.function
            .add(if self.rng.bool() { op(a, b) } else { op(b, a) })
    }

    fn with_constant(&mut self, op: fn(NodeId, NodeId) -> Op, a: NodeId, value: i64) -> NodeId {
        let constant = self.constant(value);
        self.function.add(op(a, constant))
    }

    fn address(&mut self, depth: u32) -> NodeId {
        let (table, index) = (
            self.function.add(Op::Symbol("table".into())),
            self.value(depth),
        );
        let index = self.with_constant(Op::And, index, 255);
        let scaled = self.with_constant(Op::Shl, index, 3);
        let element = self.either_order(Op::Add, table, scaled);
        match self.rng.choice([0, 8, 2040, 2048]).unwrap() {
            0 => element,
            offset => self.with_constant(Op::Add, element, offset),
        }
    }

    fn value(&mut self, depth: u32) -> NodeId {
        const BINARY: [fn(NodeId, NodeId) -> Op; 12] = [
            Op::Add,
            Op::Sub,
            Op::Mul,
            Op::And,
            Op::Or,
            Op::Xor,
            Op::Shl,
            Op::Shr,
            Op::Less,
            Op::Equal,
            Op::FAdd,
            Op::FMul,
        ];
        let below = depth.saturating_sub(1);
        let op = match self.rng.usize(..if depth == 0 { 8 } else { 40 }) {
            0 if !self.values.is_empty() => {
                return self.values[self.rng.usize(..self.values.len())];
            }
            0..=3 => Op::Param(self.rng.u8(0..3)),
            4..=6 => Op::Const(self.rng.choice(INTEGERS).unwrap()),
            7 => Op::Float(self.rng.choice(FLOATS).unwrap()),
            8 | 9 => Op::Load(self.address(below)),
            10 => Op::ToFloat(self.value(below)),
            11 => Op::Call {
                callee: "sqrt".into(),
                args: vec![self.value(below)],
            },
            12 => {
                let args: Vec<_> = (0..self.rng.usize(..=10))
                    .map(|_| self.value(below / 2))
                    .collect();
                Op::Call {
                    callee: format!("mix{}", args.len()),
                    args,
                }
            }
            13 => {
                let (x, count) = (self.value(below), self.rng.i64(0..66));
                Op::Or(
                    self.with_constant(Op::Shr, x, count),
                    self.with_constant(Op::Shl, x, 64 - count),
                )
            }
            14 | 15 => {
                let (a, b) = (self.value(below), self.value(below));
                Op::Add(a, {
                    let count = self.rng.i64(0..5);
                    self.with_constant(Op::Shl, b, count)
                })
            }
            16 | 17 => {
                let (a, b) = (self.value(below), self.value(below));
                BINARY[self.rng.usize(3..6)](a, self.with_constant(Op::Xor, b, -1))
            }
            choice => {
                let (a, b) = (
                    self.value(below),
                    self.value(if choice % 2 == 0 { 0 } else { below }),
                );
                let op = self.rng.choice(BINARY).unwrap();
                return self.either_order(op, a, b);
            }
        };
        self.values.push(self.function.add(op));
        self.function.result()
    }
}

/// It mixes several values, since one comparison would hide all below it.
fn random_function(seed: u64) -> Function {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        function: Function::default(),
        values: Vec::new(),
    };
    let args = (0..6).map(|part| generator.value(1 + part / 2)).collect();
    generator.function.add(Op::Call {
        callee: "mix6".into(),
        args,
    });
    generator.function
}

fn run(program: &str, args: &[&str], folder: &std::path::Path) -> Vec<u8> {
    let output = Command::new(program)
        .args(args)
        .current_dir(folder)
        .output();
    let output = output
        .unwrap_or_else(|error| panic!("{program}: {error}; scripts/install-packages installs it"));
    assert!(
        output.status.success(),
        "{program}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

#[test]
fn the_code_agrees_with_the_interpreter() {
    for (has_bitmanip, architecture) in [(false, "-march=rv64g"), (true, "-march=rv64g_zba_zbb")] {
        let (mut functions, mut start, mut expected) =
            (runtime_assembly(), String::new(), Vec::new());
        for seed in 0..FUNCTIONS {
            let function = random_function(seed);
            let (code, result) = riscv::select(&function, has_bitmanip);
            functions += &riscv::assembly::function(&format!("f{seed}"), &code, result);
            let mut rng = Rng::with_seed(seed);
            for _ in 0..4 {
                let params = [
                    rng.i64(..),
                    rng.choice(INTEGERS).unwrap(),
                    (rng.f64() * 9.0).to_bits() as i64,
                ];
                expected.push((seed, evaluate(&function, &params, &Runtime)));
                let [a0, a1, a2] = params;
                start += &format!("li a0, {a0}\nli a1, {a1}\nli a2, {a2}\ncall f{seed}\n");
                // write(1, &result, 8)
                start += "sd a0, (sp)\nli a0, 1\nmv a1, sp\nli a2, 8\nli a7, 64\necall\n";
            }
        }
        let folder = tempfile::tempdir().unwrap();
        let text = format!(
            "{functions}.globl _start\n_start:\naddi sp, sp, -16\n{start}li a0, 0\nli a7, 93\necall\n"
        );
        std::fs::write(folder.path().join("all.s"), text).unwrap();
        run(
            "riscv64-linux-gnu-as",
            &[architecture, "-mno-relax", "all.s", "-o", "all.o"],
            folder.path(),
        );
        run(
            "riscv64-linux-gnu-ld",
            &["all.o", "-o", "all"],
            folder.path(),
        );
        let printed = run("qemu-riscv64", &["all"], folder.path());
        assert_eq!(printed.len(), 8 * expected.len());
        for (word, (seed, value)) in printed.chunks(8).zip(expected) {
            assert_eq!(
                word,
                value.to_le_bytes(),
                "{architecture}: {:#?}",
                random_function(seed)
            );
        }
    }
}
