//! Builds a counted loop in our IR, around a body that is written as a Rust expression.

use isle_llc::ir::Type::{I32, I64};
use isle_llc::ir::{Builder, Function, IntCC, MemFlags, Opcode, Signature, Symbol, Type};
use isle_testkit::tricks::{Pen, Word};

/// One turn of a loop over the arrays `a`, `b` and `out`.
pub struct Turn<'a> {
    pen: &'a Pen,
    pub arrays: [Word<'a>; 3],
    pub index: Word<'a>,
}

fn element<'a>(array: Word<'a>, index: Word<'a>, ty: Type) -> Word<'a> {
    array + (index.to(I64) << (ty.bits() / 8).ilog2())
}

impl<'a> Turn<'a> {
    pub fn load(&self, ty: Type, address: Word<'a>, offset: i32) -> Word<'a> {
        let mut builder = self.pen.builder.borrow_mut();
        let value = builder.load(Opcode::Load, ty, MemFlags::NOTRAP, address.value, offset);
        self.pen.word(value)
    }

    /// This turn's elements of `a` and `b`.
    pub fn inputs(&self, ty: Type) -> [Word<'a>; 2] {
        [0, 1].map(|array| self.load(ty, element(self.arrays[array], self.index, ty), 0))
    }

    /// Stores this turn's element of `out`.
    pub fn output(&self, word: Word<'a>) {
        let address = element(self.arrays[2], self.index, word.ty()).value;
        let mut builder = self.pen.builder.borrow_mut();
        builder.store(Opcode::Store, MemFlags::NOTRAP, word.value, address, 0);
    }

    /// An entry of the module's table of `i32` that has this name.
    pub fn look_up(&self, table: &str, index: Word<'a>) -> Word<'a> {
        let symbol = self.pen.builder.borrow_mut().import_symbol(Symbol {
            name: table.into(),
            colocated: true,
            tls: false,
        });
        let table = self.pen.builder.borrow_mut().symbol_value(symbol);
        self.load(I32, element(self.pen.word(table), index, I32), 0)
    }

    /// An inner loop that applies `step` eight times.
    pub fn eight_times(&self, start: Word<'a>, step: impl Fn(Word<'a>) -> Word<'a>) -> Word<'a> {
        let builder = || self.pen.builder.borrow_mut();
        let types = [start.ty(), I32];
        let body = builder().block(&types);
        let exit = builder().block(&[]);
        let zero = builder().constant(I32, 0);
        builder().jump(body, &[start.value, zero]);
        builder().switch_to(body);
        let [state, count] = [0, 1].map(|index| self.pen.word(builder().param(body, index)));
        let (state, count) = (step(state), count + 1);
        let more = count.compare(IntCC::Ne, count.constant(8));
        builder().brif(more.value, (body, &[state.value, count.value]), (exit, &[]));
        builder().switch_to(exit);
        state
    }
}

/// The function `name(a, b, out, size)`, which takes one turn for each `stride` bytes of `size`.
/// It carries `N` words of type `ty` from turn to turn. They start at `start`, and the function
/// returns the first of them xor `start`.
pub fn counted<const N: usize>(
    name: &str,
    stride: u32,
    (ty, start): (Type, u64),
    body: impl for<'a> Fn(&Turn<'a>, [Word<'a>; N]) -> [Word<'a>; N],
) -> Function {
    let pen = Pen::new(Builder::new(name, Signature::new(&[I64; 4], &[I64])), None);
    let builder = || pen.builder.borrow_mut();
    let param = |block, index| pen.word(builder().param(block, index));
    let header = builder().block(&[&[I64], &[ty; N][..]].concat());
    let exit = builder().block(&[ty]);
    let [a, b, out, size] = [0, 1, 2, 3].map(|index| param(Builder::ENTRY, index));
    let (count, zero) = (size >> stride.ilog2(), size.constant(0).value);
    let first = builder().constant(ty, start);
    let arguments = [&[zero], &[first; N][..]].concat();
    builder().brif(count.value, (header, &arguments), (exit, &[first]));

    builder().switch_to(header);
    let turn = Turn {
        pen: &pen,
        arrays: [a, b, out],
        index: param(header, 0),
    };
    let state = body(&turn, std::array::from_fn(|index| param(header, index + 1)));
    let (state, next) = (state.map(|word| word.value), turn.index + 1);
    let (more, last) = (
        next.compare(IntCC::Ne, count),
        *state.first().unwrap_or(&first),
    );
    let arguments = [&[next.value], &state[..]].concat();
    builder().brif(more.value, (header, &arguments), (exit, &[last]));

    builder().switch_to(exit);
    let result = (param(exit, 0) ^ start).to(I64).value;
    builder().ret(&[result]);
    pen.builder.into_inner().finish().unwrap()
}
