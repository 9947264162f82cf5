//! Tests of `islec verify`, and of the specs of our backends. They need z3.

#[cfg(target_os = "linux")]
mod aarch64_specs;
mod backends;
mod command;
mod cranelift;
mod faults;
mod floats;
mod ir_specs;
mod ir_wide_specs;
mod language;
mod library;
#[cfg(target_os = "linux")]
mod machine;
mod run;
mod samples;
#[cfg(target_os = "linux")]
mod x64_specs;
