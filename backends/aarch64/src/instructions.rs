//! The code that is generated from `rows/`, with the names that the rows use.

use crate::Feature;
use crate::branch::Branch;
use crate::encode::*;
use crate::imm::FloatImm;
use crate::operands::{Condition, Test, q};
use crate::rules::{Element::*, Size::*, *};
use isle_backend::{Field, JumpTable, Label, OperandVisitor, Reg};
use isle_ir::TrapCode;

include!(concat!(env!("OUT_DIR"), "/instructions.rs"));

#[cfg(test)]
#[path = "samples.rs"]
mod samples;
