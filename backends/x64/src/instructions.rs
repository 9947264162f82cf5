//! The code that is generated from `rows/`, with the names that the rows use.

use crate::Feature;
use crate::abi::{RAX, RBX, RCX, RDX};
use crate::context::rules::{Size::*, VecLen::*, *};
use crate::encode::{Assembler, Imm, MOV_LOAD, MOVSXD, Opcode, Rm, X64Branch};
use crate::operands::FrameAddress;
use isle_backend::{Field, JumpTable, Label, OperandVisitor, Reg};
use isle_ir::{AtomicOp, IntCC, TrapCode};

const SHORT_PEXTRW: Opcode = Opcode::new("66 0F C5");
const ROUNDPD: Opcode = Opcode::new("66 0F 3A 09 Q");
const MOVQ_LOAD: Opcode = Opcode::new("F3 0F 7E");

include!(concat!(env!("OUT_DIR"), "/instructions.rs"));

#[cfg(test)]
mod samples;
