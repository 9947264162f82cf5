//! Writes the check that the tables in a heap are those of a CRC, which also finds its polynomial.
//!
//! The entries for single bits must follow from one another by a step of the CRC. Every other entry
//! `i` must be the xor of those for `i & -i` and for `i & (i - 1)`, which a vector checks for many `i`.
//!
//! The loop might never read some of these entries. But they lie inside the heap, so reading them
//! cannot fault; and the loop has no call or fence, and does not store to them, so it need not see them change.

use super::addresses::{Memory, sum_of};
use super::crc::Direction;
use super::find::ChecksumLoop;
use super::meaning::Tables;
use super::products::{BLOCK, vector_constant, xor};
use super::reads::{Reads, lasting_flags};
use crate::prefix::{Prefix, Scalars};
use isle_ir::{Block, Function, IntCC, Node, Opcode, Type, Value};

pub struct Audit<'a> {
    tables: &'a Tables,
    memory: Memory,
    /// The `i32` address of the first table.
    first: Value,
    /// The vector of entries that one step of the check compares.
    vector: Type,
    otherwise: Block,
}

/// Requires the tables to lie inside their heap. Gives their address, and how many bytes they span.
pub fn require_in_heap(
    prefix: &mut Prefix<'_>,
    function: &Function,
    reads: &Reads,
    tables: &Tables,
) -> (Value, Value) {
    let code = &mut prefix.code;
    let (base, pointer) = origin(code, reads);
    let length = function[base]
        .heap_length()
        .expect("that is the base of a heap");
    let (lowest, highest) = (
        tables.first.min(tables.last()),
        tables.first.max(tables.last()),
    );
    let pointer = code.resize(pointer, Type::I64);
    let (start, size) = (code.add(pointer, lowest), highest - lowest + tables.bytes());
    let (end, length) = (code.add(start, size), code.push(length));
    let reachable = code.with_constant(Opcode::Umin, length, 1 << 32);
    let is_inside = code.push(Node::icmp(IntCC::Ule, end, reachable));
    let extent = (
        code.binary(Opcode::Iadd, base, start),
        code.constant(Type::I64, size),
    );
    prefix.require(is_inside);
    extent
}

/// The base of the tables' heap, and the `i32` address from which their places are counted.
fn origin(code: &mut Scalars<'_>, reads: &Reads) -> (Value, Value) {
    let origin = reads.heap.as_ref().expect("the tables are in a heap");
    (
        code.turn.origin(origin.base),
        sum_of(code, Type::I32, &origin.pointer, 0),
    )
}

impl<'a> Audit<'a> {
    /// Each failed check will lead to `otherwise`.
    pub fn new(
        code: &mut Scalars<'_>,
        found: &ChecksumLoop,
        tables: &'a Tables,
        otherwise: Block,
    ) -> Self {
        let ((base, pointer), like) = (origin(code, &found.reads), found.reads.lookups[0].load);
        // The entries of the first vector are checked one by one, so it should not have many.
        let lanes = (found.vector.bytes() / tables.entry.bytes())
            .min(8)
            .max(BLOCK as u32 / tables.entry.bytes());
        Self {
            tables,
            memory: Memory {
                base: Some(base),
                flags: lasting_flags(&found.turn, like),
                like,
            },
            first: code.add(pointer, tables.first),
            vector: Type::vector(tables.entry, lanes).expect("it is a whole vector"),
            otherwise,
        }
    }

    /// Gives the polynomial, as it lies in a register.
    pub fn write(&self, prefix: &mut Prefix<'_>) -> Value {
        let (tables, direction, code) = (self.tables, self.tables.direction, &mut prefix.code);
        let unused = 64 - i64::from(tables.width);
        let entry = self.single_bit_entry(code, self.first, 0);
        let polynomial = in_register(code, tables, entry);

        let [each_table, after] = [(); 2].map(|()| prefix.new_block());
        prefix.jump(each_table, &[self.first, polynomial]);
        let params = prefix.open(each_table, &[self.first, polynomial]);
        let (table, mut register) = (Value(params.start), Value(params.start + 1));
        let code = &mut prefix.code;
        let mut errors = code.constant(Type::I64, 0);
        for later in 0..tables.index_bits {
            let shift = if direction == Direction::Left {
                unused
            } else {
                0
            };
            let expected = code.with_constant(Opcode::Ushr, register, shift);
            let entry = self.single_bit_entry(code, table, later);
            let error = xor(code, entry, expected);
            errors = code.binary(Opcode::Bor, errors, error);
            register = step(code, direction, register, polynomial);
        }
        self.require_zero(prefix, errors);
        let one_by_one = tables.bytes().min(self.vector.bytes().into());
        self.require_linear(prefix, table, tables.entry, one_by_one);
        if one_by_one < tables.bytes() {
            self.require_linear(prefix, table, self.vector, tables.bytes());
        }

        let code = &mut prefix.code;
        let last = code.add(self.first, tables.last() - tables.first);
        let is_last = code.push(Node::icmp(IntCC::Eq, table, last));
        let is_last = if tables.count == 1 {
            code.constant(Type::I8, 1)
        } else {
            is_last
        };
        let next = code.add(table, tables.spacing);
        prefix.branch(is_last, (after, &[]), (each_table, &[next, register]));
        prefix.open(after, &[]);
        polynomial
    }

    /// The entry, as an `i64`, for an index with a single bit set: the bit after which the CRC takes
    /// `later` more bits of that index.
    fn single_bit_entry(&self, code: &mut Scalars<'_>, table: Value, later: usize) -> Value {
        let (ty, bit) = (
            self.tables.entry,
            self.tables
                .direction
                .bit_before(later, self.tables.index_bits),
        );
        let entry = self
            .memory
            .load(code, ty, table, i64::from(ty.bytes()) << bit);
        code.resize(entry, Type::I64)
    }

    /// Checks that each entry up to the byte `end` is the xor of two earlier ones, a `ty` at a time.
    /// If `ty` is a vector, the entries of the first must have been checked already. If it is one
    /// entry, the first step also shows that entry 0 is zero.
    fn require_linear(&self, prefix: &mut Prefix<'_>, table: Value, ty: Type, end: i64) {
        let [body, after] = [(); 2].map(|()| prefix.new_block());
        let first = [
            prefix.code.constant(Type::I32, ty.bytes().into()),
            vector_constant(&mut prefix.code, ty, 0),
        ];
        prefix.jump(body, &first);

        let (params, code) = (prefix.open(body, &first), &mut prefix.code);
        let (offset, errors) = (Value(params.start), Value(params.start + 1));
        let below = code.add(offset, -1);
        let upper_bits = code.binary(Opcode::Band, offset, below);
        let lowest_bit = xor(code, offset, upper_bits);
        let [whole, upper, mut lowest] = [(ty, offset), (ty, upper_bits), (ty.lane(), lowest_bit)]
            .map(|(ty, offset)| {
                let cursor = code.binary(Opcode::Iadd, table, offset);
                self.memory.load(code, ty, cursor, 0)
            });
        if ty.is_vector() {
            lowest = code.push(Node::new(Opcode::Splat, ty, &[lowest]));
        }
        let expected = xor(code, upper, lowest);
        let error = xor(code, whole, expected);
        let next = [
            code.add(offset, ty.bytes().into()),
            code.binary(Opcode::Bor, errors, error),
        ];
        let goes_on = code.compare(IntCC::Ne, next[0], end);
        prefix.branch(goes_on, (body, &next), (after, &[]));
        prefix.open(after, &[]);
        self.require_zero(prefix, next[1]);
    }

    fn require_zero(&self, prefix: &mut Prefix<'_>, mut errors: Value) {
        if prefix.code.type_of(errors).is_vector() {
            errors = prefix
                .code
                .push(Node::new(Opcode::VanyTrue, Type::I8, &[errors]));
        }
        let is_zero = prefix.code.compare(IntCC::Eq, errors, 0);
        prefix.require_or(is_zero, self.otherwise);
    }
}

/// Gives the polynomial that a variable holds, as it lies in a register.
pub fn check_variable(prefix: &mut Prefix<'_>, tables: &Tables, variable: Value) -> Value {
    let entry = prefix.code.resize(variable, Type::I64);
    require_clear(prefix, entry, tables.zeros);
    in_register(&mut prefix.code, tables, entry)
}

pub fn require_clear(prefix: &mut Prefix<'_>, word: Value, bits: u64) {
    if bits != 0 {
        let stray = prefix.code.with_constant(Opcode::Band, word, bits as i64);
        let is_clear = prefix.code.compare(IntCC::Eq, stray, 0);
        prefix.require(is_clear);
    }
}

fn in_register(code: &mut Scalars<'_>, tables: &Tables, entry: Value) -> Value {
    let unused = 64 - i64::from(tables.width);
    let at_top = code.with_constant(Opcode::Ishl, entry, unused);
    match tables.direction {
        Direction::Left => at_top,
        Direction::Right => code.with_constant(Opcode::Ushr, at_top, unused),
    }
}

/// The register after a zero bit.
fn step(code: &mut Scalars<'_>, direction: Direction, register: Value, polynomial: Value) -> Value {
    let (shift, to_top) = match direction {
        Direction::Left => (Opcode::Ishl, 0),
        Direction::Right => (Opcode::Ushr, 63),
    };
    let leaving = code.with_constant(Opcode::Ishl, register, to_top);
    let mask = code.with_constant(Opcode::Sshr, leaving, 63);
    let feedback = code.binary(Opcode::Band, mask, polynomial);
    let moved = code.with_constant(shift, register, 1);
    xor(code, moved, feedback)
}
