//! `islec` and the code that it generates, as a user meets them.

mod additions;
mod bad_input;
mod cases;
mod cheapest;
mod data;
mod generated_code;
mod host;
mod host_names;
mod imports;
mod installed;
mod limits;
mod lists;
mod manual;
mod outside_rules;
mod planner;
mod random_rewrites;
mod rewriting;
mod riscv;
