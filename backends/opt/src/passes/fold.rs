//! Lets the loop of a CRC take many bytes at each step: see [`crate::checksum`].

use crate::analysis::induction::Induction;
use crate::analysis::turn::Turn;
use crate::checksum::{ChecksumLoop, may_be_checksum};
use crate::job::Job;
use crate::prefix::Prefixes;
use isle_ir::{Opcode, Type};

pub fn run(job: &mut Job<'_>) {
    let (function, flow) = (job.body.function(), job.body.flow());
    let needs = [
        (Opcode::ClmulEven, Type::I64X2),
        (Opcode::Swizzle, Type::I8X16),
    ];
    if !flow.has_cycles || !needs.iter().all(|&(op, ty)| job.support.has(op, ty)) {
        return;
    }
    let order = flow.order();
    let loops = (0..order.len()).filter_map(|start| {
        let (blocks, entry) = flow.whole_loop(&order[start..])?;
        may_be_checksum(function, blocks).then_some(())?;
        let turn = Turn::of(function, flow, blocks, entry)?;
        let induction = Induction::of(&turn)?;
        ChecksumLoop::of(job, turn, induction)
    });
    let loops: Vec<ChecksumLoop> = loops.collect();
    if loops.is_empty() {
        return;
    }
    let mut prefixes = Prefixes::new(function, job.editor);
    for found in &loops {
        found.write_prefix(&mut prefixes, function);
    }
    prefixes.finish();
    job.commit();
    job.simplify();
}
