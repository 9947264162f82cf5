//! Vectorised loops against the interpreter, which runs them as they were written.

mod arena;
mod bodies;
mod loops;
mod masked;
mod random;
mod results;
