//! The code that is generated from `rows/`, with the names that the rows use.

use crate::Feature;
use crate::encode::*;
use crate::imm::{FloatImm, VectorImm};
use crate::operands::{Condition, Flags, Test, q};
use crate::rules::{Element::*, Size::*, *};
use isle_backend::{Field, JumpTable, Label, OperandVisitor, PReg, Reg, RegClass};
use isle_ir::{AtomicOp, TrapCode};

const V30: PReg = PReg::new(30, RegClass::Float);
const V31: PReg = PReg::new(31, RegClass::Float);

include!(concat!(env!("OUT_DIR"), "/instructions.rs"));

#[cfg(test)]
mod samples;
