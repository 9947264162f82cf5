//! The root of the crate that rustc builds around a batch of programs. It is no module of the tests.
//!
//! It reads one case from each line of standard input, and prints one line for it.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::fmt::Write;

pub use crate::world::{Behaviour, Dice, FLOATS, SAMPLE_DEPTH, STRINGS, World};

pub const MAX_ISLE_RETURNS: usize = 1 << 20;
pub type ConstructorVec<T> = Vec<T>;

pub type Alias = i16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opaque(pub u8);

#[derive(Debug)]
pub struct Token(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol<'a>(pub &'a u8);

pub trait Sample {
    fn sample(dice: Dice, depth: u32) -> Self;
}

/// Writes a value as the interpreter prints it.
pub trait Show {
    fn show(&self, out: &mut String);
}

impl<T: Show + ?Sized> Show for &T {
    fn show(&self, out: &mut String) {
        T::show(self, out)
    }
}

macro_rules! atoms {
    ($($ty:ty: |$bits:ident| $make:expr, |$value:ident| $number:expr;)*) => {$(
        impl Sample for $ty {
            fn sample(dice: Dice, _: u32) -> Self {
                let $bits = dice.bits(stringify!($ty) == "u64");
                $make
            }
        }

        impl Show for $ty {
            fn show(&self, out: &mut String) {
                let $value = self;
                write!(out, "{}", $number).unwrap()
            }
        }
    )*};
    ($($int:ident)*) => { atoms! { $($int: |bits| bits as $int, |value| value;)* } };
}

atoms!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
atoms! {
    bool: |bits| bits & 1 == 1, |value| value;
    f64: |bits| FLOATS[bits as usize % FLOATS.len()], |value| match value.is_finite() {
        true => format!("{value:?}"),
        false => format!("(f64_from_bits {:#x})", value.to_bits()),
    };
    String: |bits| STRINGS[bits as usize % STRINGS.len()].into(), |value| format!("{value:?}");
    Box<str>: |bits| STRINGS[bits as usize % STRINGS.len()].into(), |value| format!("{value:?}");
    Opaque: |bits| Opaque(bits as u8), |value| value.0;
    Token: |bits| Token(bits as u8), |value| value.0;
    Symbol<'static>: |bits| Symbol(Box::leak(Box::new(bits as u8))), |value| value.0;
}

impl Show for str {
    fn show(&self, out: &mut String) {
        write!(out, "{self:?}").unwrap()
    }
}

/// As the interpreter has it: empty, or an item and the rest.
impl<T: Sample> Sample for Vec<T> {
    fn sample(mut dice: Dice, depth: u32) -> Self {
        if dice.list_variant(depth) == 0 {
            return Vec::new();
        }
        let mut items = vec![field(&mut dice, depth)];
        items.extend(Vec::sample(dice.rest(), depth));
        items
    }
}

impl<T: Sample> Sample for Box<[T]> {
    fn sample(dice: Dice, depth: u32) -> Self {
        Vec::sample(dice, depth).into()
    }
}

impl<T: Show> Show for [T] {
    fn show(&self, out: &mut String) {
        show_list(out, "list", &Vec::from_iter(self.iter().map(|item| item as &dyn Show)))
    }
}

impl<T: Show> Show for Vec<T> {
    fn show(&self, out: &mut String) {
        self[..].show(out)
    }
}

impl<T: Show> Show for Box<[T]> {
    fn show(&self, out: &mut String) {
        self[..].show(out)
    }
}

/// What an extractor lends.
pub fn lent<T: Sample>(dice: &mut Dice) -> &'static T {
    Box::leak(Box::new(value(dice)))
}

pub fn field<T: Sample>(dice: &mut Dice, depth: u32) -> T {
    T::sample(dice.part(), depth.saturating_sub(1))
}

pub fn value<T: Sample>(dice: &mut Dice) -> T {
    T::sample(dice.part(), SAMPLE_DEPTH)
}

pub fn show_list(out: &mut String, head: &str, items: &[&dyn Show]) {
    *out += "(";
    *out += head;
    for item in items {
        *out += " ";
        item.show(out);
    }
    *out += ")";
}

thread_local! {
    static WORLD: RefCell<World> = RefCell::default();
    static RESULTS: RefCell<Vec<String>> = RefCell::default();
    static ARENAS: RefCell<Vec<(TypeId, &'static dyn Any)>> = RefCell::default();
}

pub fn ask(behaviour: Behaviour, name: &str, args: &[&dyn Show]) -> Vec<Dice> {
    let mut call = String::new();
    show_list(&mut call, name, args);
    WORLD.with_borrow_mut(|world| world.answer(behaviour, call))
}

pub fn give(result: &dyn Show) {
    RESULTS.with_borrow_mut(|results| results.push(text(result)));
}

pub fn text(value: &dyn Show) -> String {
    let mut text = String::new();
    value.show(&mut text);
    text
}

/// For an extern type, whose fields may be of generated types that have no equality.
#[macro_export]
macro_rules! compare_as_text {
    ($name:ident) => {
        impl ::core::cmp::PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                $crate::runtime::text(self) == $crate::runtime::text(other)
            }
        }

        impl ::core::cmp::Eq for $name {}

        impl ::core::hash::Hash for $name {
            fn hash<H: ::core::hash::Hasher>(&self, _: &mut H) {}
        }
    };
}

/// The one arena of its type.
pub fn arena<A: Any>(new: fn() -> A) -> &'static A {
    let found = find_arena(TypeId::of::<A>(), &|| Box::leak(Box::new(new())));
    found.downcast_ref().unwrap()
}

fn find_arena(ty: TypeId, new: &dyn Fn() -> &'static dyn Any) -> &'static dyn Any {
    ARENAS.with_borrow_mut(|arenas| {
        let known = arenas.iter().rposition(|arena| arena.0 == ty);
        let position = known.unwrap_or_else(|| {
            arenas.push((ty, new()));
            arenas.len() - 1
        });
        arenas[position].1
    })
}

/// Takes the results of a `multi` term, and seems full when it has had `room` of them.
pub struct Sink {
    pub room: usize,
}

impl<T: Show> Extend<T> for Sink {
    fn extend<I: IntoIterator<Item = T>>(&mut self, results: I) {
        for result in results {
            self.room = self.room.saturating_sub(1);
            give(&result);
        }
    }
}

/// Calls the term with this number on arguments from the dice.
pub type Entry = fn(usize, &mut Dice, &mut Sink);

pub fn serve(programs: &[(usize, Entry)]) {
    std::panic::set_hook(Box::new(|_| {}));
    for line in std::io::stdin().lines() {
        let numbers = Vec::from_iter(line.unwrap().split(' ').map(|n| n.parse::<u64>().unwrap()));
        let [program, term, seed, unordered, room] = numbers[..] else {
            panic!("bad case")
        };
        let (_, entry) = programs.iter().find(|entry| entry.0 == program as usize).unwrap();
        WORLD.with_borrow_mut(|world| world.unordered = unordered == 1);
        let mut sink = Sink { room: MAX_ISLE_RETURNS.min(room as usize) };
        let call = move || entry(term as usize, &mut Dice::new(seed), &mut sink);
        let panicked = std::panic::catch_unwind(call).is_err();
        let (mut results, world) = (RESULTS.take(), WORLD.take());
        if panicked {
            results = vec!["panic".into()];
        }
        let queries = Vec::from_iter(world.queries);
        println!("{}\t{}\t{}", results.join(";"), world.effects.join(";"), queries.join(";"));
    }
}
