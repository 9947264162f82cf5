//! Writes a loop around a body, in the ways in which front ends write loops.
//!
//! A body is CLIF for one element, with `;` between instructions, and `$name` and `@name` for values
//! and blocks. It reads the addresses `$a`, `$b` and `$out`, the element's number `$i` and the
//! argument `$k`, all `i64`s. A body with a total reads `$total` and defines `$next`.

use isle_llc::ir::{IntCC, Type};
use std::fmt::Write;

#[derive(Clone, Debug)]
pub struct Body {
    pub name: String,
    /// The bytes from one element to the next in `a`, `b` and `out`. They may be negative.
    pub strides: [i64; 3],
    pub total: Option<Type>,
    pub code: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// `base + i * stride`, with a 64-bit index.
    Index,
    /// The same with a 32-bit index that is sign-extended, as from a C `int`.
    SignedIndex,
    /// A pointer for each array.
    Pointers,
    /// WebAssembly's: a 32-bit pointer for each array, into a heap. The accesses may fault.
    Heap,
    /// As `Index`, but the accesses may fault.
    Faulting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Top,
    Bottom,
    /// At the bottom, but each turn first traps unless its element lies below `$k`.
    Checked,
}

#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    pub addressing: Addressing,
    pub exit: Exit,
    /// The loop goes on while `counter cc end`. The counter has this type, start and step.
    pub cc: IntCC,
    pub counter: (Type, i64, i64),
    /// Whether the elements are taken from the last to the first.
    pub is_backwards: bool,
    /// How many elements a turn takes.
    pub copies: i64,
}

impl Spelling {
    pub const PLAIN: Self = Self {
        addressing: Addressing::Index,
        exit: Exit::Bottom,
        cc: IntCC::Ne,
        counter: (Type::I64, 0, 1),
        is_backwards: false,
        copies: 1,
    };

    /// As LLVM leaves a small loop in WebAssembly.
    pub const WASM: Self = Self {
        addressing: Addressing::Heap,
        counter: (Type::I32, 0, 4),
        copies: 4,
        ..Self::PLAIN
    };

    /// `%name(heap, a, b, out, turns, k) -> total, counter`. `heap` points to a base and a length, and
    /// the arrays are offsets from that base.
    pub fn function(&self, name: &str, body: &Body) -> String {
        let mut text = self.entry(body) + &self.turn(body);
        text += "@exit($last_total: TOTAL, $last_count: COUNT):; return $last_total, $last_count";
        let text = format!(
            "function %{name}(i64, i64, i64, i64, i64, i64) -> TOTAL, COUNT {{; {text}; }};"
        );
        let (index, pointer) = match self.addressing {
            Addressing::SignedIndex => ("i32", "i64"),
            Addressing::Heap => ("i32", "i32"),
            _ => ("i64", "i64"),
        };
        let text = (text.replace("TOTAL", body.total.unwrap_or(Type::I64).name()))
            .replace("COUNT", self.counter.0.name())
            .replace("INDEX", index)
            .replace("POINTER", pointer);
        numbered(&text).replace(';', "\n")
    }

    fn direction(&self) -> i64 {
        if self.is_backwards { -1 } else { 1 }
    }

    fn entry(&self, body: &Body) -> String {
        let (ty, start, step) = self.counter;
        let is_inclusive = matches!(self.cc, IntCC::Ule | IntCC::Sle | IntCC::Uge | IntCC::Sge);
        let mut text = format!(
            "@entry($heap: i64, $0: i64, $1: i64, $2: i64, $turns: i64, $k: i64):
            $base = load.i64 notrap aligned readonly can_move heap_base $heap
            $start = iconst.COUNT {}; $travel = imul_imm $turns, {step}
            $wide_end = iadd_imm $travel, {}; {}; {}
            $elements = imul_imm $turns, {}; $final = iadd_imm $elements, -1
            $wide_first = imul_imm $final, {}; {};",
            ty.sign_extend(start as u64),
            start.wrapping_sub(i64::from(is_inclusive) * step.signum()),
            resize("$end", "$wide_end", ty),
            resize("$initial", "$k", body.total.unwrap_or(Type::I64)),
            self.copies,
            i64::from(self.is_backwards),
            resize("$first", "$wide_first", self.index_type()),
        );
        for (array, stride) in body.strides.iter().enumerate() {
            let _ = write!(text, "$skip{array} = imul_imm $wide_first, {stride};");
            let _ = match self.addressing {
                Addressing::Heap => write!(
                    text,
                    "$w{array} = iadd ${array}, $skip{array}; $p{array} = ireduce.i32 $w{array};"
                ),
                Addressing::Pointers => write!(
                    text,
                    "$w{array} = iadd ${array}, $skip{array}; $p{array} = iadd $base, $w{array};"
                ),
                _ => write!(text, "$p{array} = iadd $fixed, ${array};"),
            };
        }
        // Only a heap's accesses may be known to use its base.
        let text = text.replacen("$start =", "$fixed = load.i64 notrap $heap+16; $start =", 1);
        let enter = "@loop($start, $first, $p0, $p1, $p2, $initial)";
        match self.exit {
            Exit::Top => format!("{text} jump {enter};"),
            _ => format!("{text} brif $turns, {enter}, @exit($initial, $start);"),
        }
    }

    fn index_type(&self) -> Type {
        match self.addressing {
            Addressing::SignedIndex | Addressing::Heap => Type::I32,
            _ => Type::I64,
        }
    }

    fn turn(&self, body: &Body) -> String {
        let cc = self.cc;
        let mut text = "@loop($count: COUNT, $index: INDEX, $q0: POINTER, $q1: POINTER, $q2: POINTER, $total0: TOTAL):;".to_owned();
        if self.exit == Exit::Top {
            let _ = write!(
                text,
                "$stop = icmp {} $count, $end; brif $stop, @exit($total0, $count), @body; @body:;",
                cc.inverted()
            );
        }
        for copy in 0..self.copies {
            text += &self.element(body, copy);
        }
        let elements = self.copies * self.direction();
        let _ = write!(
            text,
            "$counted = iadd_imm $count, {}; $stepped = iadd_imm $index, {elements};",
            self.counter.2
        );
        for (array, stride) in body.strides.iter().enumerate() {
            let moves = matches!(self.addressing, Addressing::Pointers | Addressing::Heap);
            let _ = write!(
                text,
                "$r{array} = iadd_imm $q{array}, {};",
                i64::from(moves) * stride * elements
            );
        }
        let total = format!(
            "$total{}",
            if body.total.is_some() { self.copies } else { 0 }
        );
        let again = format!("@loop($counted, $stepped, $r0, $r1, $r2, {total})");
        match self.exit {
            Exit::Top => format!("{text} jump {again};"),
            _ => format!(
                "{text} $more = icmp {cc} $counted, $end; brif $more, {again}, @exit({total}, $counted);"
            ),
        }
    }

    fn element(&self, body: &Body, copy: i64) -> String {
        let ahead = copy * self.direction();
        let mut text = format!("$number = iadd_imm $INDEX, {ahead};");
        text += match self.addressing {
            Addressing::SignedIndex | Addressing::Heap => "$i = sextend.i64 $number;",
            _ => "$i = iadd_imm $number, 0;",
        };
        if self.exit == Exit::Checked {
            text += "$inside = icmp ult $i, $k; trapz $inside, user1;";
        }
        for (array, (name, stride)) in ["$a", "$b", "$out"].iter().zip(body.strides).enumerate() {
            let near = format!("iadd_imm $Q{array}, {}", ahead * stride);
            let _ = match self.addressing {
                Addressing::Pointers => write!(text, "{name} = {near};"),
                Addressing::Heap => write!(
                    text,
                    "{name}_32 = {near}; {name}_64 = uextend.i64 {name}_32; {name} = iadd $BASE, {name}_64;"
                ),
                _ => write!(
                    text,
                    "{name}_offset = imul_imm $i, {stride}; {name} = iadd $Q{array}, {name}_offset;"
                ),
            };
        }
        let may_fault = matches!(self.addressing, Addressing::Heap | Addressing::Faulting);
        for inst in body.code.split([';', '\n']) {
            let mut words: Vec<&str> = inst.split_whitespace().collect();
            let is_access = |word: &&str| {
                !word.starts_with('$') && (word.contains("load") || word.contains("store"))
            };
            if let Some(op) = words.iter().position(is_access).filter(|_| !may_fault) {
                words.insert(op + 1, "notrap");
            }
            text += &(words.join(" ") + ";");
        }
        rename(&text, |name| match name {
            "$k" => name.into(),
            "$total" => format!("$total{copy}"),
            "$next" => format!("$total{}", copy + 1),
            _ if name.contains(char::is_uppercase) => name.to_lowercase(),
            _ => format!("{name}_of_{copy}"),
        })
    }
}

fn resize(result: &str, word: &str, ty: Type) -> String {
    match ty {
        Type::I64 => format!("{result} = iadd_imm {word}, 0"),
        Type::F64 => format!("{result} = fcvt_from_sint.f64 {word}"),
        _ => format!("{result} = ireduce.{ty} {word}"),
    }
}

/// Replaces each `$name` and `@name`.
fn rename(text: &str, mut new: impl FnMut(&str) -> String) -> String {
    let (mut renamed, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(['$', '@']) {
        let length = rest[start + 1..].find(|c: char| !c.is_alphanumeric() && c != '_');
        let end = length.map_or(rest.len(), |length| start + 1 + length);
        renamed += &rest[..start];
        renamed += &new(&rest[start..end]);
        rest = &rest[end..];
    }
    renamed + rest
}

fn numbered(text: &str) -> String {
    let mut numbers = std::collections::HashMap::new();
    rename(text, |name| {
        let count = numbers.len();
        let number = numbers.entry(name.to_owned()).or_insert(count);
        format!(
            "{}{number}",
            if name.starts_with('$') { "v" } else { "block" }
        )
    })
}
