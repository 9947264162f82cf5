//! Tests of `islec verify`. They need z3 and cvc5.

mod command;
mod cranelift;
mod faults;
mod floats;
mod language;
mod library;
mod run;
