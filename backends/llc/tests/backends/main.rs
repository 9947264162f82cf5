//! Whole-compiler tests of both targets. They execute aarch64 code under qemu, and need
//! `qemu-user` and `gcc-aarch64-linux-gnu`.

mod allocation;
mod bitforms;
mod checksums;
mod command;
mod conventions;
mod coverage;
mod differential;
mod fault_order;
mod generated;
mod guard_pages;
mod interop;
mod jit;
mod large;
mod listings;
mod manual;
mod operations;
mod output;
mod sites;
mod suite;
mod swar;
mod tools;
mod unwinding;
mod vectors;
mod x64_levels;
