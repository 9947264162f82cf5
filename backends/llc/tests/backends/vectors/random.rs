//! Random bodies and spellings. They mix widths, signs and constants at the edges of lanes, where a
//! lane that is too narrow would show.

use super::loops::{Addressing, Body, Exit, Spelling};
use fastrand::Rng;
use isle_llc::ir::IntCC;
use isle_llc::ir::Type::{self, *};

const INTS: [Type; 4] = [I8, I16, I32, I64];

fn one_of<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

pub fn spelling(rng: &mut Rng) -> Spelling {
    use {Addressing::*, IntCC::*};
    let cc = one_of(rng, &[Ne, Ne, Ult, Ule, Slt, Sle, Ugt, Uge, Sgt, Sge]);
    let descends = matches!(cc, Ugt | Uge | Sgt | Sge) || cc == Ne && rng.bool();
    let ty = one_of(rng, &[I16, I32, I32, I64, I64]);
    let step = one_of(rng, &[1, 1, 2, 3, 8]) * if descends { -1 } else { 1 };
    // The counter passes the point at which the other kind of comparison would wrap.
    let wrap = if cc.is_signed() || cc == Ne {
        0
    } else {
        ty.sign_bit() as i64
    };
    Spelling {
        addressing: one_of(rng, &[Index, SignedIndex, Pointers, Heap]),
        exit: one_of(rng, &[Exit::Top, Exit::Bottom]),
        cc,
        counter: (ty, wrap.wrapping_sub(rng.i64(0..40) * step), step),
        is_backwards: rng.u8(..3) == 0,
        copies: one_of(rng, &[1, 1, 1, 2, 3, 4]),
    }
}

struct Writer<'a> {
    rng: &'a mut Rng,
    code: String,
    types: Vec<Type>,
}

pub fn body(rng: &mut Rng) -> Body {
    // Mostly narrow data, which gives the choice of widths the most to do.
    let elements = [(); 3].map(|()| one_of(rng, &[I8, I8, I16, I16, I32, I64]));
    let total = (rng.u8(..3) == 0).then(|| one_of(rng, &INTS));
    let strides = elements.map(|ty| i64::from(ty.bytes()) * if rng.u8(..12) == 0 { -1 } else { 1 });
    let work = one_of(rng, &[I16, I32, I32, I64]);
    let mut writer = Writer {
        rng,
        code: String::new(),
        types: Vec::new(),
    };
    // The total may instead be an earlier value of the loop, which the operations can read.
    let delayed = total.filter(|_| writer.rng.u8(..3) == 0);
    for (ty, array) in elements.into_iter().zip(["$a", "$b"]) {
        writer.define(ty, format!("load.{ty} {array}"));
    }
    if let Some(ty) = delayed {
        writer.operation(work);
        let source = writer.value(ty);
        writer.code += &format!("$next = iadd_imm {source}, 0;");
        writer.define(ty, "iadd_imm $total, 0".into());
    }
    for _ in 0..writer.rng.usize(1..9) {
        let ty = if writer.rng.u8(..5) == 0 {
            one_of(writer.rng, &INTS)
        } else {
            work
        };
        writer.operation(ty);
    }
    let last = writer.types.len() - 1;
    if total == delayed || writer.rng.bool() {
        let stored = writer.resized(last, elements[2]);
        writer.code += &format!("store {stored}, $out;");
    }
    if let Some(ty) = total.filter(|_| delayed.is_none()) {
        let ops = [
            "iadd", "iadd", "iadd", "isub", "bxor", "bor", "band", "umin", "umax", "smin", "smax",
        ];
        let (op, term) = (one_of(writer.rng, &ops), writer.resized(last, ty));
        let condition = writer.comparison(work);
        writer.code += &match writer.rng.u8(..3) {
            0 => format!("$new = {op} $total, {term}; $next = select {condition}, $new, $total"),
            _ => format!("$next = {op} $total, {term}"),
        };
    }
    Body {
        name: "random".into(),
        strides,
        total,
        code: writer.code,
    }
}

impl Writer<'_> {
    fn define(&mut self, ty: Type, expression: String) -> String {
        self.types.push(ty);
        let name = format!("$v{}", self.types.len() - 1);
        self.code += &format!("{name} = {expression};");
        name
    }

    fn convert(&mut self, name: String, from: Type, to: Type) -> String {
        let op = match to.bits().cmp(&from.bits()) {
            std::cmp::Ordering::Equal => return name,
            std::cmp::Ordering::Less => "ireduce",
            std::cmp::Ordering::Greater => one_of(self.rng, &["uextend", "sextend"]),
        };
        self.define(to, format!("{op}.{to} {name}"))
    }

    fn resized(&mut self, index: usize, ty: Type) -> String {
        self.convert(format!("$v{index}"), self.types[index], ty)
    }

    /// Most often a recent one, so that little is dead.
    fn value(&mut self, ty: Type) -> String {
        let count = self.types.len();
        let index = if self.rng.bool() {
            count - 1
        } else {
            self.rng.usize(..count)
        };
        self.resized(index, ty)
    }

    fn operand(&mut self, ty: Type) -> String {
        match self.rng.u8(..12) {
            0 => self.convert("$k".into(), I64, ty),
            1 => self.convert("$i".into(), I64, ty),
            2..6 => {
                let edge = one_of(
                    self.rng,
                    &[0, 1, 15, 100, 127, 255, 0x7fff, 0xffff, 0xffff_ffff],
                );
                let bits =
                    (edge + one_of(self.rng, &[0, 0, 0, 1])) ^ one_of(self.rng, &[0, 0, 0, !0]);
                // It must not count as the most recent value.
                let name = format!("$c{}", self.code.len());
                self.code += &format!("{name} = iconst.{ty} {};", ty.sign_extend(bits));
                name
            }
            _ => self.value(ty),
        }
    }

    fn comparison(&mut self, ty: Type) -> String {
        let (x, y, cc) = (
            self.value(ty),
            self.operand(ty),
            one_of(self.rng, IntCC::ALL),
        );
        self.define(I8, format!("icmp {cc} {x}, {y}"))
    }

    fn operation(&mut self, ty: Type) {
        let x = self.value(ty);
        let expression = match self.rng.u8(..20) {
            0..9 => {
                let ops = [
                    "iadd", "iadd", "isub", "imul", "band", "band", "bor", "bxor", "umin", "umax",
                    "smin", "smax",
                ];
                format!("{} {x}, {}", one_of(self.rng, &ops), self.operand(ty))
            }
            9..12 => {
                let op = one_of(self.rng, &["ishl", "ushr", "ushr", "sshr", "sshr", "rotl"]);
                let count = one_of(self.rng, &[1, 1, 3, 7, 8, 9, 15, 16, 17, 31, 32]);
                format!("{op}_imm {x}, {count}")
            }
            12 => format!(
                "{}_imm {x}, {}",
                one_of(self.rng, &["udiv", "udiv", "sdiv", "urem"]),
                self.rng.u8(3..128)
            ),
            13 => format!(
                "{} {x}, {}",
                one_of(self.rng, &["ishl", "ushr", "sshr"]),
                self.operand(ty)
            ),
            14 | 15 => format!(
                "{} {x}",
                one_of(self.rng, &["ineg", "bnot", "iabs", "iabs", "popcnt"])
            ),
            16 => {
                let (first, second) = (self.comparison(ty), self.comparison(ty));
                let op = one_of(self.rng, &["band", "bor", "bxor"]);
                let flag = self.define(I8, format!("{op} {first}, {second}"));
                format!("iadd {x}, {}", self.convert(flag, I8, ty))
            }
            17 => format!("bmask.{ty} {}", self.comparison(ty)),
            _ => {
                let y = self.operand(ty);
                let condition = if self.rng.u8(..4) == 0 {
                    self.operand(I16)
                } else {
                    self.comparison(ty)
                };
                format!("select {condition}, {x}, {y}")
            }
        };
        self.define(ty, expression);
    }
}
