//! The code that is generated from `rows/`, with the names that the rows use.

use crate::Feature;
use crate::abi::{RAX, RCX, RDX};
use crate::context::rules::{Size::*, *};
use crate::encode::{Assembler, Imm, MOV_LOAD, MOVSXD, Opcode, X64Branch};
use crate::operands::FrameAddress;
use isle_backend::{Field, JumpTable, Label, OperandVisitor, Reg};
use isle_ir::TrapCode;

const PUNPCKHQDQ: Opcode = Opcode::new("66 0F 6D");

include!(concat!(env!("OUT_DIR"), "/instructions.rs"));

#[cfg(test)]
#[path = "samples.rs"]
mod samples;
