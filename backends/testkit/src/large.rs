//! Very large functions `%large(i64) -> i64`, in shapes that make compilers slow.

use std::fmt::Write;

pub struct Shape {
    pub name: &'static str,
    /// The size at which it has about 100,000 instructions or 10,000 blocks.
    pub full_size: usize,
    body: fn(usize, &mut String) -> std::fmt::Result,
}

pub const SHAPES: [Shape; 9] = [
    Shape {
        name: "straight",
        full_size: 25_000,
        body: straight,
    },
    Shape {
        name: "live",
        full_size: 5_000,
        body: live,
    },
    Shape {
        name: "calls",
        full_size: 10_000,
        body: calls,
    },
    Shape {
        name: "diamonds",
        full_size: 3_400,
        body: diamonds,
    },
    Shape {
        name: "exits",
        full_size: 10_000,
        body: exits,
    },
    Shape {
        name: "switch",
        full_size: 10_000,
        body: switch,
    },
    Shape {
        name: "nested",
        full_size: 5_000,
        body: nested,
    },
    Shape {
        name: "dispatch",
        full_size: 10_000,
        body: dispatch,
    },
    Shape {
        name: "wide",
        full_size: 10_000,
        body: wide,
    },
];

impl Shape {
    pub fn text(&self, size: usize) -> String {
        let mut text = String::from(
            "function %twice(i64) -> i64 system_v {\nblock0(v0: i64):\nv1 = iadd v0, v0\nreturn v1\n}\n\
             function %large(i64) -> i64 system_v {\nfn0 = colocated %twice(i64) -> i64 system_v\nblock0(v0: i64):\n",
        );
        (self.body)(size, &mut text).unwrap();
        text + "}\n"
    }
}

/// One long chain of arithmetic.
fn straight(size: usize, out: &mut String) -> std::fmt::Result {
    for v in (0..size * 4).step_by(4) {
        writeln!(
            out,
            "v{} = iconst.i64 {}\nv{} = imul v{v}, v{}",
            v + 1,
            v * 7919 + 1,
            v + 2,
            v + 1
        )?;
        writeln!(
            out,
            "v{} = rotl v{}, v0\nv{} = iadd v{}, v{v}",
            v + 3,
            v + 2,
            v + 4,
            v + 3
        )?;
    }
    writeln!(out, "return v{}", size * 4)
}

/// Values that are all alive at once.
fn live(size: usize, out: &mut String) -> std::fmt::Result {
    for v in 0..size {
        let opcode = ["imul", "rotl", "iadd"][v % 3];
        writeln!(out, "v{} = {opcode} v{v}, v0", v + 1)?;
    }
    for v in size..2 * size {
        let opcode = ["bxor", "isub"][v % 2];
        writeln!(out, "v{} = {opcode} v{v}, v{}", v + 1, 2 * size - v - 1)?;
    }
    writeln!(out, "return v{}", 2 * size)
}

/// Calls, with values that live across a few of them.
fn calls(size: usize, out: &mut String) -> std::fmt::Result {
    for v in (0..size * 2).step_by(2) {
        writeln!(
            out,
            "v{} = call fn0(v{v})\nv{} = bxor v{}, v{}",
            v + 1,
            v + 2,
            v + 1,
            v.saturating_sub(8)
        )?;
    }
    writeln!(out, "return v{}", size * 2)
}

/// If and else, one after another.
fn diamonds(size: usize, out: &mut String) -> std::fmt::Result {
    for (v, b) in (0..size).map(|step| (step * 5, step * 3)) {
        writeln!(
            out,
            "v{} = iconst.i64 {}\nv{} = band v{v}, v{}",
            v + 1,
            1 << (b % 7),
            v + 2,
            v + 1
        )?;
        writeln!(out, "brif v{}, block{}, block{}", v + 2, b + 1, b + 2)?;
        writeln!(
            out,
            "block{}:\nv{} = rotr v{v}, v{}\njump block{}(v{})",
            b + 1,
            v + 3,
            v + 1,
            b + 3,
            v + 3
        )?;
        writeln!(
            out,
            "block{}:\nv{} = iadd v{v}, v0\njump block{}(v{})",
            b + 2,
            v + 4,
            b + 3,
            v + 4
        )?;
        writeln!(out, "block{}(v{}: i64):", b + 3, v + 5)?;
    }
    writeln!(out, "return v{}", size * 5)
}

/// A chain of blocks, each of which may leave for the same one.
fn exits(size: usize, out: &mut String) -> std::fmt::Result {
    let exit = size + 1;
    for (v, b) in (0..size).map(|step| (step * 3, step)) {
        writeln!(
            out,
            "v{} = iconst.i64 {b}\nv{} = icmp eq v0, v{}",
            v + 1,
            v + 2,
            v + 1
        )?;
        writeln!(
            out,
            "v{} = iadd v{v}, v0\nbrif v{}, block{exit}(v{v}), block{}",
            v + 3,
            v + 2,
            b + 1
        )?;
        writeln!(out, "block{}:", b + 1)?;
    }
    let v = size * 3;
    writeln!(
        out,
        "jump block{exit}(v{v})\nblock{exit}(v{0}: i64):\nreturn v{0}",
        v + 1
    )
}

/// One jump table.
fn switch(size: usize, out: &mut String) -> std::fmt::Result {
    let arms = crate::list((2..size + 2).map(|arm| format!("block{arm}")));
    writeln!(
        out,
        "v1 = ireduce.i32 v0\nbr_table v1, block1(v0), [{arms}]"
    )?;
    for (b, v) in (2..size + 2).map(|arm| (arm, arm * 2)) {
        writeln!(
            out,
            "block{b}:\nv{v} = iconst.i64 {}\nv{1} = bxor v0, v{v}\njump block1(v{1})",
            b * 31,
            v + 1
        )?;
    }
    writeln!(out, "block1(v2: i64):\nreturn v2")
}

/// Loops within loops. Each ends once the sum, which only grows, has passed the argument's low bits.
fn nested(size: usize, out: &mut String) -> std::fmt::Result {
    writeln!(
        out,
        "v1 = iconst.i64 0xffff\nv2 = band v0, v1\nv3 = iconst.i64 1\nv4 = iconst.i64 0"
    )?;
    for (b, v) in (1..=size).map(|depth| (depth, depth * 2 + 2)) {
        writeln!(
            out,
            "jump block{b}(v{v})\nblock{b}(v{0}: i64):\nv{1} = iadd v{0}, v3",
            v + 1,
            v + 2
        )?;
    }
    let innermost = size * 2 + 4;
    for (step, v) in (0..size).map(|step| (step, innermost + step * 2)) {
        writeln!(
            out,
            "v{} = icmp ult v{v}, v2\nv{} = iadd v{v}, v3",
            v + 1,
            v + 2
        )?;
        writeln!(
            out,
            "brif v{}, block{}(v{}), block{3}\nblock{3}:",
            v + 1,
            size - step,
            v + 2,
            size + step + 1
        )?;
    }
    writeln!(out, "return v{}", innermost + size * 2)
}

/// An interpreter's loop, in which each case has a constant of its own and a value to hoist.
fn dispatch(size: usize, out: &mut String) -> std::fmt::Result {
    let arms = crate::list((3..size + 3).map(|arm| format!("block{arm}")));
    writeln!(
        out,
        "v1 = iconst.i32 0\njump block1(v1, v0)\nblock1(v2: i32, v3: i64):\nv4 = iadd_imm v2, 7\n\
         br_table v2, block2, [{arms}]\nblock2:\nreturn v3"
    )?;
    for (b, v) in (3..size + 3).map(|arm| (arm, arm * 3)) {
        let (mixed, next, constant) = (v + 1, v + 2, b * 0x1_2345_6789);
        writeln!(
            out,
            "block{b}:\nv{v} = iadd_imm v0, {b}\nv{mixed} = bxor_imm v3, {constant}\n\
             v{next} = imul v{mixed}, v{v}\njump block1(v4, v{next})"
        )?;
    }
    Ok(())
}

/// A row of blocks, each of which makes a value that lives to the end.
fn wide(size: usize, out: &mut String) -> std::fmt::Result {
    let exit = size + 1;
    for b in 1..=size {
        writeln!(
            out,
            "v{b} = imul_imm v{}, {}\nbrif v{b}, block{b}, block{exit}\nblock{b}:",
            b - 1,
            2 * b + 1
        )?;
    }
    for b in 1..=size {
        writeln!(out, "v{} = bxor v{}, v{b}", size + b, size + b - 1)?;
    }
    writeln!(out, "return v{}\nblock{exit}:\nreturn v0", 2 * size)
}
