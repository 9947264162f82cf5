//! Vectorised loops against the interpreter, which runs them as they were written.

mod arena;
mod bodies;
mod loops;
mod random;
mod results;
