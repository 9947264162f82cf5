//! Writes the prefix of a checksum's loop. With 32-byte vectors it is:
//!
//! ```text
//! if at least 128 bytes are left:
//!     take 128 bytes into four sums, and fold in 128 more while there are so many
//!     fold the first two sums into the others, and fold in 64 bytes if there are so many
//!     the same for one sum and 32 bytes; then fold its low half into its high half
//! else take 16 bytes
//! fold in 16 bytes while there are so many, and then the last 1 to 15; reduce the sum
//! ```
//!
//! It reads the bytes that the loop would and no others, in rising order.

use super::addresses::{Memory, sum_of};
use super::audit::{Audit, check_variable, require_clear, require_in_heap};
use super::crc::{Crc, Direction, Order};
use super::find::ChecksumLoop;
use super::linear::{Arrangement, Shifts};
use super::meaning::{Checksum, Polynomial};
use super::products::{
    BLOCK, PAIR, Products, bytes_from, carry, lengthen, shuffle, vector_constant, with_lanes, xor,
};
use super::reads::data_and_stores;
use crate::prefix::{Prefix, Prefixes, Scalars, Stream};
use isle_ir::{Function, IntCC, Node, Opcode, Type, Value};

/// So many independent sums hide the latency of the products.
const SUMS: i64 = 4;

/// The bytes of all the turns that the prefix takes. There is at least a block of them.
#[derive(Clone, Copy)]
struct Message {
    memory: Memory,
    start: Value,
    end: Value,
    /// As an `i64`.
    length: Value,
    least_length: i64,
}

impl ChecksumLoop {
    pub fn write_prefix(&self, prefixes: &mut Prefixes<'_>, function: &Function) {
        let mut prefix = prefixes.begin(&self.turn, &self.induction, self.least_turns);
        let streams = Stream::all(&self.induction);
        prefix.require_no_faults(&streams);
        let (data, stores) = data_and_stores(&streams).expect("the loop has data");
        let mut read = vec![prefix.extent(data)];
        if let Polynomial::InTables(tables) = &self.readings[0].polynomial
            && self.reads.heap.is_some()
        {
            read.push(require_in_heap(&mut prefix, function, &self.reads, tables));
        }
        for store in stores {
            let written = prefix.extent(store);
            for &read in &read {
                let is_apart = prefix.are_apart(written, read);
                prefix.require(is_apart);
            }
        }
        let message = self.message(&mut prefix, data);
        let state = self.pack_state(&mut prefix);

        let done = prefix.new_block();
        for checksum in &self.readings {
            let (farthest, otherwise) = (SUMS * i64::from(self.vector.bytes()), prefix.new_block());
            let order = checksum.order;
            let products = match &checksum.polynomial {
                &Polynomial::Known(polynomial) => {
                    Products::of_known(&mut prefix.code, Crc { order, polynomial }, farthest)
                }
                Polynomial::InTables(tables) => {
                    let mut polynomial = match self.inputs.variable {
                        Some(variable) => check_variable(&mut prefix, tables, variable),
                        None => {
                            Audit::new(&mut prefix.code, self, tables, otherwise).write(&mut prefix)
                        }
                    };
                    if tables.direction != order.direction {
                        polynomial =
                            (prefix.code).push(Node::new(Opcode::Bitrev, Type::I64, &[polynomial]));
                    }
                    Products::of_unknown(
                        &mut prefix.code,
                        order.direction,
                        polynomial,
                        tables.width,
                        farthest,
                    )
                }
            };
            let folder = Folder {
                prefix: &mut prefix,
                message,
                order,
                products,
            };
            let state = folder.advance(checksum, state, self.vector);
            prefix.jump(done, &[state]);
            prefix.open(otherwise, &[]);
        }
        prefix.give_up();

        let state = Value(prefix.open(done, &[state]).start);
        for (param, first) in self.state_params() {
            let part = prefix.code.with_constant(Opcode::Ushr, state, first);
            let part = prefix.code.resize(part, self.turn.code[param].ty);
            prefix.code.set_state(param.index(), part);
        }
        prefix.skip_turns_left();
        prefix.resume();
    }

    fn message(&self, prefix: &mut Prefix<'_>, stream: &Stream<'_>) -> Message {
        if self.spare_turns > 0 {
            prefix.leave_turns(self.spare_turns);
        }
        let code = &mut prefix.code;
        let length = code.with_constant(Opcode::Imul, prefix.left, self.reads.bytes);
        let offset = stream.address.constant.wrapping_add(stream.reach().0);
        let is_index = |term: &(Value, i64)| {
            let mut extensions = self.induction.extensions.iter();
            term.1 == 1 && extensions.any(|known| known.value == term.0 && !known.is_signed)
        };
        let (indexes, others): (Vec<_>, Vec<_>) =
            stream.address.terms.iter().copied().partition(is_index);
        // An address that is a fixed base plus a 32-bit index keeps that form: see `Memory`.
        let is_fixed = |term: &(Value, i64)| self.induction.step(term.0) == Some(0);
        let (base, start) = if indexes.len() == 1 && others.iter().all(is_fixed) {
            let base = sum_of(code, Type::I64, &others, offset.max(0));
            let start = sum_of(code, Type::I64, &indexes, offset.min(0));
            let end = code.binary(Opcode::Iadd, start, length);
            let both = code.binary(Opcode::Bor, start, end);
            let fits = code.compare(IntCC::Ule, both, u32::MAX.into());
            let start = code.resize(start, Type::I32);
            prefix.require(fits);
            (Some(base), start)
        } else {
            (None, sum_of(code, Type::I64, &stream.address.terms, offset))
        };
        let distance = prefix.code.resize(length, prefix.code.type_of(start));
        Message {
            memory: Memory {
                base,
                flags: self.reads.flags,
                like: self.reads.data[0].0,
            },
            start,
            end: prefix.code.binary(Opcode::Iadd, start, distance),
            length,
            least_length: (self.least_turns - self.spare_turns) * self.reads.bytes,
        }
    }

    /// The state as one `i64`.
    fn pack_state(&self, prefix: &mut Prefix<'_>) -> Value {
        let code = &mut prefix.code;
        let mut state = code.constant(Type::I64, 0);
        for (param, first) in self.state_params() {
            let part = code.resize(code.state()[param.index()], Type::I64);
            let part = code.with_constant(Opcode::Ishl, part, first);
            state = code.binary(Opcode::Bor, state, part);
        }
        require_clear(prefix, state, self.inputs.zeros);
        state
    }
}

impl Shifts {
    fn write(&self, code: &mut Scalars<'_>, word: Value) -> Value {
        let word = match self.arrangement {
            Arrangement::Unchanged => word,
            Arrangement::BytesReversed => code.push(Node::new(Opcode::Bswap, Type::I64, &[word])),
            Arrangement::BitsReversed => code.push(Node::new(Opcode::Bitrev, Type::I64, &[word])),
        };
        let zero = code.constant(Type::I64, 0);
        self.terms.iter().fold(zero, |sum, &(count, bits)| {
            let shift = if count < 0 {
                Opcode::Ushr
            } else {
                Opcode::Ishl
            };
            let part = code.with_constant(Opcode::Band, word, bits as i64);
            let moved = code.with_constant(shift, part, count.abs().into());
            xor(code, sum, moved)
        })
    }
}

/// Writes the code for one of the CRCs that the loop may be.
struct Folder<'a, 'b> {
    prefix: &'a mut Prefix<'b>,
    message: Message,
    order: Order,
    products: Products,
}

/// The cursor, and then the sums, which stand for all the bytes before it.
type Progress = Vec<Value>;

impl Folder<'_, '_> {
    /// The state after the message.
    fn advance(mut self, checksum: &Checksum, state: Value, vector: Type) -> Value {
        let code = &mut self.prefix.code;
        let state = code.with_constant(Opcode::Bxor, state, checksum.offset as i64);
        let register = checksum.into_register.write(code, state);
        let first = self.products.block_of(code, register);
        let progress = self.take_whole_blocks(first, vector);
        let block = self.take_last_bytes(progress[0], progress[1]);
        let code = &mut self.prefix.code;
        let register = self.products.register_of(code, block);
        let state = checksum.into_state.write(code, register);
        code.with_constant(Opcode::Bxor, state, checksum.offset as i64)
    }

    /// `first` is xored into the first block.
    fn take_whole_blocks(&mut self, first: Value, vector: Type) -> Progress {
        let (stride, joined) = (SUMS * i64::from(vector.bytes()), self.prefix.new_block());
        if self.message.least_length < stride {
            let [long, short] = [(); 2].map(|()| self.prefix.new_block());
            let is_long = self
                .prefix
                .code
                .compare(IntCC::Uge, self.message.length, stride);
            self.prefix.branch(is_long, (long, &[]), (short, &[]));
            self.prefix.open(short, &[]);
            let progress = self.start(first, PAIR, 1);
            self.prefix.jump(joined, &progress);
            self.prefix.open(long, &[]);
        }
        let progress = self.start(first, vector, SUMS);
        let mut progress = self.fold_in(progress, true);
        progress = self.halve(&progress);
        while self.stride(&progress) > BLOCK {
            progress = self.fold_in(progress, false);
            progress = self.halve(&progress);
        }
        self.prefix.jump(joined, &progress);
        let progress = self.prefix.open(joined, &progress).values().collect();
        self.fold_in(progress, true)
    }

    fn start(&mut self, first: Value, ty: Type, sums: i64) -> Progress {
        let (cursor, bytes) = (self.message.start, i64::from(ty.bytes()));
        let mut progress = vec![self.prefix.code.add(cursor, sums * bytes)];
        progress.extend((0..sums).map(|sum| self.load(ty, cursor, sum * bytes)));
        let code = &mut self.prefix.code;
        let zeros =
            |code: &mut Scalars<'_>, like: Value| vector_constant(code, code.type_of(like), 0);
        let first = lengthen(code, first, ty, zeros);
        progress[1] = xor(code, progress[1], first);
        progress
    }

    /// How many bytes the sums hold.
    fn stride(&self, progress: &[Value]) -> i64 {
        (progress.len() as i64 - 1) * i64::from(self.prefix.code.type_of(progress[1]).bytes())
    }

    /// Folds in as many bytes as the sums hold, if so many are left; and if `repeats`, again while so.
    fn fold_in(&mut self, before: Progress, repeats: bool) -> Progress {
        let (stride, ty) = (self.stride(&before), self.prefix.code.type_of(before[1]));
        let [body, after] = [(); 2].map(|()| self.prefix.new_block());
        let last = self.prefix.code.add(self.message.end, -stride);
        let go_on = |prefix: &mut Prefix<'_>, progress: &[Value]| {
            let is_enough = prefix.code.push(Node::icmp(IntCC::Ule, progress[0], last));
            prefix.branch(is_enough, (body, progress), (after, progress));
        };
        go_on(self.prefix, &before);

        let mut progress: Progress = self.prefix.open(body, &before).values().collect();
        let (cursor, powers) = (
            progress[0],
            self.products.powers(&mut self.prefix.code, stride, ty),
        );
        for (position, sum) in (0..).zip(&mut progress[1..]) {
            let data = self.load(ty, cursor, position * i64::from(ty.bytes()));
            *sum = carry(&mut self.prefix.code, *sum, powers, Some(data));
        }
        progress[0] = self.prefix.code.add(cursor, stride);
        match repeats {
            true => go_on(self.prefix, &progress),
            false => self.prefix.jump(after, &progress),
        }
        self.prefix.open(after, &before).values().collect()
    }

    /// Folds the first half of the sums into the second.
    fn halve(&mut self, progress: &[Value]) -> Progress {
        let (distance, code) = (self.stride(progress) / 2, &mut self.prefix.code);
        let mut sums = progress[1..].to_vec();
        if let [only] = sums[..] {
            let half = code.type_of(only).halved().expect("it has several blocks");
            sums = [Opcode::Vlow, Opcode::Vhigh]
                .map(|op| code.push(Node::new(op, half, &[only])))
                .into();
        }
        let powers = self.products.powers(code, distance, code.type_of(sums[0]));
        let (earlier, later) = sums.split_at(sums.len() / 2);
        let folded = earlier
            .iter()
            .zip(later)
            .map(|(&x, &y)| carry(code, x, powers, Some(y)));
        [progress[0]].into_iter().chain(folded).collect()
    }

    /// Appends the bytes that make no whole block. As many of the sum's first bytes are pushed out
    /// into a block before it, which is folded back in. The load overlaps bytes that are already taken.
    fn take_last_bytes(&mut self, cursor: Value, sum: Value) -> Value {
        let [body, after] = [(); 2].map(|()| self.prefix.new_block());
        let count = self
            .prefix
            .code
            .binary(Opcode::Isub, self.message.end, cursor);
        self.prefix.branch(count, (body, &[]), (after, &[sum]));

        self.prefix.open(body, &[]);
        let last = self.prefix.code.add(self.message.end, -BLOCK);
        let (data, code) = (self.load(PAIR, last, 0), &mut self.prefix.code);
        let earlier = match self.order.direction {
            Direction::Left => Opcode::Isub,
            Direction::Right => Opcode::Iadd,
        };
        let count = code.resize(count, Type::I8);
        let count = code.push(Node::new(Opcode::Splat, Type::I8X16, &[count]));
        let [places, sixteens, ones] = [bytes_from(|byte| byte), bytes_from(|_| 16), u128::MAX]
            .map(|bits| vector_constant(code, Type::I8X16, bits));
        // A `swizzle` gives zero for a place outside the block.
        let staying = code.binary(earlier, places, count);
        let leaving = match self.order.direction {
            Direction::Left => code.binary(Opcode::Iadd, staying, sixteens),
            Direction::Right => code.binary(Opcode::Isub, staying, sixteens),
        };
        let bytes = with_lanes(code, sum, Type::I8);
        let [kept, pushed_out, room] =
            [(bytes, staying), (bytes, leaving), (ones, leaving)].map(|(from, places)| {
                let moved = code.binary(Opcode::Swizzle, from, places);
                with_lanes(code, moved, Type::I64)
            });
        let fresh = code.binary(Opcode::Band, data, room);
        let (block, powers) = (
            xor(code, kept, fresh),
            self.products.powers(code, BLOCK, PAIR),
        );
        let folded = carry(code, pushed_out, powers, Some(block));
        self.prefix.jump(after, &[folded]);
        Value(self.prefix.open(after, &[sum]).start)
    }

    /// Loads blocks of the message, with their bytes in the order of their powers.
    fn load(&mut self, ty: Type, cursor: Value, offset: i64) -> Value {
        let blocks = (self.message.memory).load(&mut self.prefix.code, ty, cursor, offset);
        let order = self.order;
        if order.direction == Direction::Right && order.word_bytes == 1 {
            return blocks;
        }
        shuffle(&mut self.prefix.code, blocks, |place| {
            let later = order.direction.bit_before(place.into(), BLOCK as usize);
            order.byte_after(BLOCK as usize - 1 - later) as u8
        })
    }
}
