//! The externs of the generated programs: their specs, and a host that keeps to them.

use std::cell::Cell;

use isle_sema::interpret::{self, Heap, Value};
use isle_sema::{Literal, Program, TermId};

pub const PRELUDE: &str = "(use std)
(type Tree (enum Leaf (One u8) (Two u8 u8))) (commutative Tree.Two 0 1)
(type Out (struct (rule u8) (value u8)))
(type Word (primitive Word)) (model Word (type (bv (2 4))))
(state cell (type (bv 8)))
(state trapped (type Bool) (default (not trapped)))

(decl half (u8) u8) (extern extractor half half)
(spec (half h) (match (= (extract 0 0 result) #b0)) (provide (= h (bvlshr result #x01))))
(decl digits (u8 u8) u8) (extern extractor infallible digits digits) (commutative digits 0 1)
(spec (digits a b) (provide (= a (bvlshr result #x07)) (= b (bvand result #x03))))
(decl maybe (u8) u8) (extern extractor maybe maybe)
(spec (maybe m) (provide (= m (bvnot result))))
(decl pure partial less_one (u8) u8) (extern constructor less_one less_one)
(spec (less_one x) (match (not (= x #x00))) (provide (bvult result x) (= (bvadd result #x01) x)))
(decl pure some_bits (u8) u8) (extern constructor some_bits some_bits)
(spec (some_bits x) (provide (= result (bvand x result))))
(decl odd_only (u8) u8) (extern constructor odd_only odd_only)
(spec (odd_only x) (require (= (extract 0 0 x) #b1)) (provide (= result x)))

;; A macro that is trusted, one whose spec is wrong, and one with alternatives that ignores an argument.
(decl raw (u8 u8) u8) (extern extractor raw raw)
(decl parts (u8 u8) u8) (extractor (parts low high) (raw high low))
(spec (parts low high) (match (not (= result #x02))) (provide (= low (bvand result #x01)) (= high (bvlshr result #x01))))
(decl quarter (u8) u8) (extractor (quarter q) (half (half q)))
(spec (quarter q) (provide (= q result)))
(decl either (u8 u8) u8) (extractor (either e ignored) (or (half e) (digits 1 e)))

(decl set (u8) u8) (extern constructor set set)
(spec (set v) (updates cell) (provide (= (next cell) v) (= result cell)))
(decl get () u8) (extern constructor get get) (spec (get) (provide (= result cell)))
(decl trap_if (bool) u8) (extern constructor trap_if trap_if)
(spec (trap_if b) (modifies trapped c) (provide (= c b) (=> c trapped) (= result #x00)))

(decl pure to_byte (Word) u8) (extern constructor to_byte to_byte)
(spec (to_byte w) (provide (= result (zero_ext 8 w))))
(decl pure flip (Word) Word) (extern constructor flip flip) (spec (flip w) (provide (= result (bvnot w))))
(decl pure to_word (u8) Word) (extern constructor to_word to_word)
(spec (to_word x) (provide (= result (extract 3 0 x))))
(decl pure partial if_wide (Word) Word) (extern constructor if_wide if_wide)
(spec (if_wide w) (match (= (widthof w) 4)) (provide (= result w)))
(decl sum (Word Word) Word) (extern constructor sum sum) (spec (sum a b) (provide (= result (bvadd a b))))
(decl bits (u8) Word) (extern extractor infallible bits bits) (spec (bits b) (provide (= b (zero_ext 8 result))))
(decl halves (Word Word) Word) (extern extractor halves halves) (commutative halves 0 1)
(spec (halves high low) (provide (= result (concat high low))))
(instantiate halves ((args (bv 2) (bv 2)) (ret (bv 4))))
";

pub fn value(number: u32) -> Value {
    isle_syntax::Integer::from(u128::from(number)).into()
}

pub fn number(value: Value) -> u32 {
    match value {
        Value::Literal(Literal::Int(number)) => number.bits() as u32,
        other => u32::from(other == true.into()),
    }
}

/// A `Word` is its width, times 256, plus its bits.
pub fn word(width: u32, bits: u32) -> Value {
    value(width << 8 | bits & ((1 << width) - 1))
}

pub struct Host<'p> {
    program: &'p Program,
    pub cell: Cell<u32>,
    pub trapped: Cell<bool>,
    /// A call broke a `require`, or had arguments of different widths.
    pub broke_a_spec: Cell<bool>,
}

impl<'p> Host<'p> {
    pub fn new(program: &'p Program) -> Host<'p> {
        let (cell, trapped, broke_a_spec) = Default::default();
        Host {
            program,
            cell,
            trapped,
            broke_a_spec,
        }
    }

    pub fn reset(&self, cell: u32) {
        self.cell.set(cell);
        self.trapped.set(false);
        self.broke_a_spec.set(false);
    }

    fn require(&self, holds: bool) {
        self.broke_a_spec.set(self.broke_a_spec.get() || !holds);
    }
}

impl interpret::Host for &Host<'_> {
    fn construct(&mut self, _: &mut Heap, term: TermId, args: &[Value]) -> Option<Vec<Value>> {
        let [a, b] = [0, 1].map(|position| args.get(position).copied().map_or(0, number));
        let result = match &self.program.terms[term].name[..] {
            "less_one" => a.checked_sub(1).map(value),
            "some_bits" => Some(value(a & 0x81)),
            "odd_only" => {
                self.require(a % 2 == 1);
                Some(args[0])
            }
            "set" => Some(value(self.cell.replace(a))),
            "get" => Some(value(self.cell.get())),
            "trap_if" => {
                self.trapped.set(self.trapped.get() || a == 1);
                Some(value(0))
            }
            "to_byte" => Some(value(a & 255)),
            "flip" => Some(word(a >> 8, !a)),
            "to_word" => Some(word(4, a)),
            "if_wide" => (a >> 8 == 4).then_some(args[0]),
            "sum" => {
                self.require(a >> 8 == b >> 8);
                Some(word(a >> 8, a + b))
            }
            _ => return None,
        };
        Some(Vec::from_iter(result))
    }

    fn extract(&mut self, _: &mut Heap, term: TermId, input: Value) -> Option<Vec<Vec<Value>>> {
        let x = number(input);
        let outputs = match &self.program.terms[term].name[..] {
            "half" => (x & 1 == 0).then(|| vec![value(x / 2)]),
            "digits" => Some(vec![value(x >> 7), value(x & 3)]),
            "maybe" => (x & 3 != 1).then(|| vec![value(!x & 255)]),
            "raw" => (x != 2).then(|| vec![value(x >> 1), value(x & 1)]),
            "bits" => Some(vec![value(x & 255)]),
            "halves" => (x >> 8 == 4 && x & 15 != 6).then(|| vec![word(2, x >> 2), word(2, x)]),
            _ => return None,
        };
        Some(Vec::from_iter(outputs))
    }
}
