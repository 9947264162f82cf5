//! Writes the loop of a CRC in many ways.
//!
//! Each is a function of `(heap, place, turns, state)`, where `heap` points to the address and the
//! length of some memory. It returns the state after so many turns from that place in the memory,
//! and how many bytes its counter has passed.

use fastrand::Rng;
use isle_ir::Type;
use isle_testkit::list;

/// Where tables lie in the heap.
pub const TABLE_PLACE: usize = 0x8000;

/// How a turn takes in its data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spelling {
    /// Xors the word in, and takes a masked step for each bit.
    Masked,
    /// The same in an inner loop, with a branch.
    Branchy,
    /// An inner loop, each step of which takes one bit of data.
    BitByBit,

    /// Shifts each bit in at the far end.
    Augmented,
    /// `Masked`, with the state inverted before and after.
    Inverted,
    /// Tables in read-only data, with an index of so many bits.
    ConstantTable(u32),
    /// The same in the heap.
    HeapTable(u32),
}

/// How the loop counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// `for (i = 0; i < n; i++)`, tested first.
    Index,
    /// `do ... while (p != end)`.
    Pointer,
    /// As LLVM writes for WebAssembly: a 32-bit address, and a count that goes down.
    Countdown32,
    /// A 32-bit index that is added to a 32-bit address.
    Index32,
}

/// A change that makes the loop something else than a CRC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    AddsData,
    /// The second step of each word has another polynomial.
    TwoPolynomials,
    SkipsBytes,
    /// Copies the data to another array.
    Stores,
    /// The table has a wrong bit at this position, modulo its size.
    WrongEntry(usize),
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub ty: Type,
    pub width: u32,
    /// With the highest power in the highest bit, and without the leading term.
    pub polynomial: u64,
    pub shifts_left: bool,
    /// Whether a step to the left drops the bits above the width.
    pub masks: bool,
    /// What each load reads. With tables, a word is sliced: each part of it has its own table.
    pub word: Type,
    pub swaps_bytes: bool,
    /// Whether the polynomial is loaded from the heap before the loop, unless there are tables.
    pub has_variable: bool,
    /// Whether the bits of each word of data are reversed.
    pub reflects_data: bool,
    /// Whether each turn also stores the state, at this place in the heap.
    pub state_place: Option<usize>,
    pub words_per_turn: u32,
    pub spelling: Spelling,
    pub shape: Shape,
    pub flaw: Option<Flaw>,
}

impl Kernel {
    /// CRC-32, a byte at a time.
    pub fn crc32(spelling: Spelling, shape: Shape) -> Self {
        Self {
            ty: Type::I32,
            width: 32,
            polynomial: 0x04c1_1db7,
            shifts_left: false,
            masks: true,
            word: Type::I8,
            swaps_bytes: false,
            has_variable: false,
            reflects_data: false,
            state_place: None,
            words_per_turn: 1,
            spelling,
            shape,
            flaw: None,
        }
    }

    pub fn random(spelling: Spelling, rng: &mut Rng) -> Self {
        use {Shape::*, Spelling::*, Type::*};
        let has_table = matches!(spelling, ConstantTable(_) | HeapTable(_));
        let usual = rng.choice([8, 16, 32, 64]).unwrap();
        let width = if rng.bool() { usual } else { rng.u32(1..=64) };
        let width = width.max(if has_table { 8 } else { 0 });
        let fits = |ty: &Type| ty.bits() >= width;
        let types: Vec<Type> = [I8, I16, I32, I64].into_iter().filter(fits).collect();
        let words = [I8, I8, I8, I16, I32, I64].into_iter();
        let words: Vec<Type> = words.filter(|word| word.bits() <= width.max(8)).collect();
        let word = match spelling {
            ConstantTable(4) | HeapTable(4) => I8,
            _ => rng.choice(words).unwrap(),
        };
        let shapes = [Index, Pointer, Countdown32, Index32];
        let first_shape = if let HeapTable(_) = spelling { 2 } else { 0 };
        Self {
            ty: types[usize::from(types.len() > 1 && rng.bool())],
            width,
            // Every published polynomial is odd, but only the augmented form depends on that.
            polynomial: (rng.u64(..) >> (64 - width) | u64::from(spelling == Augmented)).max(1),
            shifts_left: rng.bool(),
            masks: rng.bool(),
            word,
            swaps_bytes: word != I8 && rng.bool(),
            has_variable: matches!(spelling, Masked | Branchy | BitByBit)
                && rng.bool()
                && word != I64,
            reflects_data: rng.u8(..4) == 0,
            state_place: (rng.u8(..4) == 0).then_some(TABLE_PLACE - 8),
            words_per_turn: rng.u32(1..=if word == I8 { 4 } else { 2 }),
            spelling,
            shape: shapes[rng.usize(first_shape..4)],
            flaw: None,
        }
    }

    pub fn bytes_per_turn(&self) -> usize {
        let gap = usize::from(self.flaw == Some(Flaw::SkipsBytes));
        (self.words_per_turn * self.word.bytes()) as usize + gap
    }

    /// A CRC that shifts left and is narrower than a byte lies at the top of one.
    fn register_bits(&self) -> u32 {
        self.width.max(8)
    }

    pub fn state_mask(&self) -> u64 {
        u64::MAX >> (64 - self.register_bits())
    }

    fn feedback(&self) -> u64 {
        match self.shifts_left {
            true => self.polynomial << (self.register_bits() - self.width),
            false => self.polynomial.reverse_bits() >> (64 - self.width),
        }
    }

    fn entry_type(&self) -> Type {
        Type::int(self.register_bits().next_power_of_two()).unwrap()
    }

    /// All the tables, of which each is for one index more than the one before; or else the polynomial.
    pub fn tables(&self) -> Vec<u8> {
        let (Spelling::ConstantTable(bits) | Spelling::HeapTable(bits)) = self.spelling else {
            return self.feedback().to_le_bytes().into();
        };
        let (top, feedback) = (self.register_bits() - 1, self.feedback());
        let step = |state: u64, _| match self.shifts_left {
            true => (state << 1 ^ (feedback * (state >> top))) & self.state_mask(),
            false => state >> 1 ^ (feedback * (state & 1)),
        };
        let shift = if self.shifts_left { top + 1 - bits } else { 0 };
        let mut bytes = Vec::new();
        for table in 1..=self.word.bytes() {
            for index in 0..1 << bits {
                let entry = (0..table * bits).fold(index << shift, step).to_le_bytes();
                bytes.extend(&entry[..self.entry_type().bytes() as usize]);
            }
        }
        if let Some(Flaw::WrongEntry(bit)) = self.flaw {
            let byte = bit / 8 % bytes.len();
            bytes[byte] ^= 1 << (bit % 8);
        }
        bytes
    }

    /// The function `%name`, and its tables as the data `%name_tables`.
    pub fn text(&self, name: &str) -> String {
        let mut writer = Writer {
            kernel: self,
            text: String::new(),
            count: 100,
        };
        let ty = self.ty;
        let first = writer.resize("v3", Type::I64, ty);
        let stride = self.bytes_per_turn();
        let keep = |state: &str| {
            self.state_place
                .map_or(String::new(), |place| format!("store {state}, v4+{place}"))
        };
        let (counters, start, address) = match self.shape {
            Shape::Index => ("v10: i64", "v7", "v11 = iadd v5, v10"),
            Shape::Pointer => ("v11: i64", "v5", ""),
            Shape::Countdown32 => ("v11: i32, v10: i32", "v20, v21", ""),
            Shape::Index32 => ("v10: i32", "v22", "v11 = iadd v20, v10"),
        };
        let test_first = match self.shape {
            Shape::Index => "v13 = icmp ult v10, v6\nbrif v13, block3, block2(v12, v10)\nblock3:",
            _ => "",
        };
        writer.line(format!(
            "v4 = load.i64 notrap readonly can_move heap_base v0
            v5 = iadd v4, v1
            v6 = imul_imm v2, {stride}
            v7 = iconst.i64 0
            v8 = iadd v5, v6
            v9 = symbol_value.i64 gv0
            v20 = ireduce.i32 v1
            v21 = ireduce.i32 v2
            v22 = iconst.i32 0
            v23 = ireduce.i32 v6
            v24 = {}
            {}
            brif v2, block1({first}, {start}), block2({first}, v7)
            block1(v12: {ty}, {counters}):
            {test_first}
            {address}",
            match self.has_variable {
                true => format!("load.{ty} notrap v4+{TABLE_PLACE}"),
                false => format!("iconst.{ty} {}", self.feedback()),
            },
            keep(&first)
        ));
        let words = 0..self.words_per_turn;
        let next = words.fold("v12".into(), |state, word| writer.take_word(state, word));
        writer.line(keep(&next));
        writer.line(match self.shape {
            Shape::Index => format!("v14 = iadd_imm v10, {stride}\njump block1({next}, v14)"),
            Shape::Pointer => format!(
                "v14 = iadd_imm v11, {stride}\nv15 = icmp ne v14, v8\nbrif v15, block1({next}, v14), block3
                block3:\nv16 = isub v14, v5\njump block2({next}, v16)"
            ),
            Shape::Countdown32 => format!(
                "v14 = iadd_imm v11, {stride}\nv15 = iadd_imm v10, -1\nbrif v15, block1({next}, v14, v15), block3
                block3:\nv16 = isub v14, v20\nv17 = uextend.i64 v16\njump block2({next}, v17)"
            ),
            Shape::Index32 => format!(
                "v14 = iadd_imm v10, {stride}\nv15 = icmp eq v14, v23\nbrif v15, block3, block1({next}, v14)
                block3:\nv17 = uextend.i64 v14\njump block2({next}, v17)"
            ),
        });
        writer.line(format!("block2(v30: {ty}, v31: i64):"));
        let last = match self.state_place {
            Some(place) => writer.value(format!("load.{ty} v4+{place}")),
            None => "v30".into(),
        };
        let last = writer.resize(&last, ty, Type::I64);
        format!(
            "; {self:x?}\ndata %{name}_tables readonly {{ i8 {} }}
            function %{name}(i64, i64, i64, i64) -> i64, i64 {{
            gv0 = symbol colocated %{name}_tables
            block0(v0: i64, v1: i64, v2: i64, v3: i64):\n{}return {last}, v31\n}}\n",
            list(self.tables().into_iter().chain([0])),
            writer.text
        )
    }
}

struct Writer<'a> {
    kernel: &'a Kernel,
    text: String,
    /// For the numbers of values and blocks.
    count: u32,
}

impl Writer<'_> {
    fn line(&mut self, line: String) {
        self.text += &(line + "\n");
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.count += 1;
        format!("{prefix}{}", self.count)
    }

    fn value(&mut self, operation: String) -> String {
        let value = self.fresh("v");
        self.line(format!("{value} = {operation}"));
        value
    }

    fn op(&mut self, op: &str, x: &str, y: impl std::fmt::Display) -> String {
        self.value(format!("{op} {x}, {y}"))
    }

    fn resize(&mut self, value: &str, from: Type, to: Type) -> String {
        match from.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.value(format!("uextend.{to} {value}")),
            std::cmp::Ordering::Equal => value.into(),
            std::cmp::Ordering::Greater => self.value(format!("ireduce.{to} {value}")),
        }
    }

    /// A load of the heap at a 32-bit address, with a source location of its own.
    fn heap_load(&mut self, ty: Type, index: &str, offset: usize) -> String {
        let index = self.resize(index, Type::I32, Type::I64);
        let (address, value) = (self.op("iadd", "v4", index), self.fresh("v"));
        self.line(format!(
            "@{:04x} {value} = load.{ty} {address}+{offset}",
            self.count
        ));
        value
    }

    fn load_word(&mut self, position: u32) -> String {
        let Kernel { word, ty, .. } = *self.kernel;
        let offset = position * word.bytes();
        let mut data = match self.kernel.shape {
            Shape::Index | Shape::Pointer => {
                // With a store in the loop, it would matter which access faults first.
                let flags = if self.kernel.state_place.is_some() {
                    "notrap"
                } else {
                    ""
                };
                self.value(format!("load.{word} {flags} v11+{offset}"))
            }
            Shape::Countdown32 | Shape::Index32 => {
                let index = self.op("iadd_imm", "v11", offset);
                self.heap_load(word, &index, 0)
            }
        };
        if self.kernel.flaw == Some(Flaw::Stores) {
            let index = self.resize("v10", Type::I32, Type::I64);
            let address = self.op("iadd", "v4", index);
            self.line(format!("store {data}, {address}+{TABLE_PLACE}"));
        }
        if self.kernel.swaps_bytes {
            data = self.value(format!("bswap {data}"));
        }
        if self.kernel.reflects_data {
            data = self.value(format!("bitrev {data}"));
        }
        self.resize(&data, word, ty)
    }

    fn take_word(&mut self, state: String, position: u32) -> String {
        use Spelling::*;
        let (kernel, data) = (self.kernel, self.load_word(position));
        match kernel.spelling {
            Masked => self.masked_steps(&state, &data),
            Inverted => {
                let state = self.op("bxor_imm", &state, kernel.state_mask());
                let state = self.masked_steps(&state, &data);
                self.op("bxor_imm", &state, kernel.state_mask())
            }
            Branchy => {
                let state = self.mix(&state, &data);
                self.each_bit(&state, |writer, state, _| {
                    let leaving = writer.leaving_bits(state, 1);
                    writer.branchy_step(state, &leaving)
                })
            }
            BitByBit | Augmented => self.each_bit(&state, |writer, state, count| {
                writer.take_bit(state, &data, count)
            }),
            ConstantTable(bits) | HeapTable(bits) => {
                let state = self.mix(&state, &data);
                (0..8 / bits).fold(state, |state, _| self.sliced(&state, bits))
            }
        }
    }

    /// The state with a word of data at the end where bits leave.
    fn mix(&mut self, state: &str, data: &str) -> String {
        let kernel = self.kernel;
        let room = kernel.register_bits() - kernel.word.bits();
        let data = self.op("ishl_imm", data, if kernel.shifts_left { room } else { 0 });
        let adds = kernel.flaw == Some(Flaw::AddsData);
        self.op(if adds { "iadd" } else { "bxor" }, state, data)
    }

    fn leaving_bits(&mut self, state: &str, count: u32) -> String {
        let below = self.kernel.register_bits() - count;
        let moved = self.op(
            "ushr_imm",
            state,
            if self.kernel.shifts_left { below } else { 0 },
        );
        self.op("band_imm", &moved, (1 << count) - 1)
    }

    fn shifted(&mut self, state: &str, count: u32) -> String {
        let kernel = self.kernel;
        if count == kernel.ty.bits() {
            return self.value(format!("iconst.{} 0", kernel.ty));
        }
        if !kernel.shifts_left {
            return self.op("ushr_imm", state, count);
        }
        let mask = if kernel.masks {
            kernel.state_mask()
        } else {
            kernel.ty.mask()
        };
        let moved = self.op("ishl_imm", state, count);
        self.op("band_imm", &moved, mask)
    }

    fn masked_step(&mut self, state: &str, bit: &str, feedback: &str) -> String {
        let mask = self.value(format!("ineg {bit}"));
        let (term, moved) = (self.op("band", &mask, feedback), self.shifted(state, 1));
        self.op("bxor", &moved, term)
    }

    fn masked_steps(&mut self, state: &str, data: &str) -> String {
        let (kernel, state) = (self.kernel, self.mix(state, data));
        (0..kernel.word.bits()).fold(state, |state, step| {
            let is_odd_one = step == 1 && kernel.flaw == Some(Flaw::TwoPolynomials);
            let bit = self.leaving_bits(&state, 1);
            let feedback = match is_odd_one {
                true => self.op("bxor_imm", "v24", 4),
                false => "v24".into(),
            };
            self.masked_step(&state, &bit, &feedback)
        })
    }

    fn branchy_step(&mut self, state: &str, bit: &str) -> String {
        let [arm, join] = [(); 2].map(|_| self.fresh("block"));
        let (moved, next) = (self.shifted(state, 1), self.fresh("v"));
        self.line(format!("brif {bit}, {arm}, {join}({moved})\n{arm}:"));
        let fed = self.op("bxor", &moved, "v24");
        self.line(format!(
            "jump {join}({fed})\n{join}({next}: {}):",
            self.kernel.ty
        ));
        next
    }

    /// One step, after `count` others, with one bit of `data`.
    fn take_bit(&mut self, state: &str, data: &str, count: &str) -> String {
        let kernel = self.kernel;

        let place = self.op(
            "bxor_imm",
            count,
            if kernel.shifts_left {
                kernel.word.bits() - 1
            } else {
                0
            },
        );
        let moved = self.op("ushr", data, place);
        let (bit, leaving) = (self.op("band_imm", &moved, 1), self.leaving_bits(state, 1));
        if kernel.spelling != Spelling::Augmented {
            let differs = self.op("bxor", &bit, leaving);
            return self.branchy_step(state, &differs);
        }
        let far_end = match kernel.shifts_left {
            true => kernel.register_bits() - kernel.width,
            false => kernel.width - 1,
        };
        let state = self.masked_step(state, &leaving, "v24");
        let entering = self.op("ishl_imm", &bit, far_end);
        self.op("bxor", &state, entering)
    }

    /// An inner loop with a turn for each bit of a word. `step` gets the state and the count.
    fn each_bit(&mut self, first: &str, step: impl Fn(&mut Self, &str, &str) -> String) -> String {
        let [header, exit] = [(); 2].map(|_| self.fresh("block"));
        let [state, count] = [(); 2].map(|_| self.fresh("v"));
        let ty = self.kernel.ty;
        self.line(format!(
            "jump {header}({first}, v22)\n{header}({state}: {ty}, {count}: i32):"
        ));
        let (next, more) = (step(self, &state, &count), self.op("iadd_imm", &count, 1));
        let goes_on = self.op("icmp_imm ult", &more, self.kernel.word.bits());
        self.line(format!(
            "brif {goes_on}, {header}({next}, {more}), {exit}\n{exit}:"
        ));
        next
    }

    /// Looks up the next `bits` bits to leave in the last table, those after them in the one
    /// before, and so on.
    fn sliced(&mut self, state: &str, bits: u32) -> String {
        let kernel = self.kernel;
        let (entry, tables) = (kernel.entry_type(), kernel.word.bytes());
        (0..tables).fold(self.shifted(state, tables * bits), |sum, earlier| {
            let rest = self.shifted(state, earlier * bits);
            let index = self.leaving_bits(&rest, bits);
            let index = self.resize(&index, kernel.ty, Type::I32);
            let offset = self.op("imul_imm", &index, entry.bytes());
            let table = (((tables - 1 - earlier) * entry.bytes()) as usize) << bits;
            let found = if let Spelling::HeapTable(_) = kernel.spelling {
                self.heap_load(entry, &offset, TABLE_PLACE + table)
            } else {
                let offset = self.resize(&offset, Type::I32, Type::I64);
                let address = self.op("iadd", "v9", offset);
                self.value(format!("load.{entry} {address}+{table}"))
            };
            let found = self.resize(&found, entry, kernel.ty);
            self.op("bxor", &sum, found)
        })
    }
}
