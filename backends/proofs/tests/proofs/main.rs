//! Proofs of the backends' rules, and tests of the specs on which they rest. They need z3.

#[cfg(target_os = "linux")]
mod aarch64_specs;
mod ir_specs;
mod ir_wide_specs;
#[cfg(target_os = "linux")]
mod machine;
mod prove;
mod rules;
mod samples;
#[cfg(target_os = "linux")]
mod x64_specs;
