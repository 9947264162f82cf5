//! Random functions with every kind of operand, on a machine with few registers, under regalloc2's
//! checker. Their graphs are arbitrary, so many are irreducible.

use super::{Allocator, Allocators};
use crate::Allocatable;
use crate::shape::{Constant, Exit, MachineBlock, Shape, Step};
use crate::{
    Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, RegClass, VReg, Width,
};
use OperandConstraint::{FixedReg, Reg, Reuse};
use OperandPos::{Early, Late};
use isle_ir::{Cfg, Edge, Span};

fn read(reg: VReg, constraint: OperandConstraint, pos: OperandPos) -> Operand {
    let kind = OperandKind::Use;
    Operand {
        reg,
        constraint,
        kind,
        pos,
    }
}

fn write(reg: VReg, constraint: OperandConstraint, pos: OperandPos) -> Operand {
    let kind = OperandKind::Def;
    Operand {
        reg,
        constraint,
        kind,
        pos,
    }
}

const CLASSES: [RegClass; 2] = [RegClass::Int, RegClass::Float];

fn registers(numbers: std::ops::Range<usize>) -> PRegSet {
    numbers
        .flat_map(|number| CLASSES.map(|class| PReg::new(number, class)))
        .collect()
}

/// The successors of each block, in reverse postorder, with no critical edge.
fn random_graph(random: &mut fastrand::Rng) -> Vec<Vec<usize>> {
    let count = random.usize(2..12);
    let mut edges = Vec::new();
    let mut exits = vec![Span::default(); count];
    let edge = |block: usize| Edge {
        block: isle_ir::Block(block as u32),
        args: Span::default(),
    };
    for block in 0..count {
        let targets: Vec<usize> = (0..[0, 1, 2, 2, 2, 3][random.usize(..6)])
            .map(|_| random.usize(1..count))
            .collect();
        let first_split = exits.len();
        exits.extend(
            targets
                .iter()
                .map(|&target| Span::append(&mut edges, [edge(target)])),
        );
        exits[block] = Span::append(&mut edges, (first_split..exits.len()).map(edge));
    }
    let mut cfg = Cfg::default();
    cfg.compute(exits.len(), &edges, |block| exits[block.index()]);
    let successors = |block: &isle_ir::Block| {
        edges[exits[block.index()].range()]
            .iter()
            .map(|edge| cfg.rank(edge.block) as usize)
            .collect()
    };
    cfg.order().iter().map(successors).collect()
}

struct Generator {
    random: fastrand::Rng,
    shape: Shape,
    has_vectors: bool,
    /// The values that dominate the current position.
    available: Vec<VReg>,
}

impl Generator {
    fn class(&mut self) -> RegClass {
        CLASSES[usize::from(self.random.u8(..4) == 0)]
    }

    fn fresh(&mut self, class: RegClass) -> VReg {
        let width = self.width(class);
        self.fresh_of(class, width)
    }

    fn width(&mut self, class: RegClass) -> Width {
        let is_vector = class == RegClass::Float && self.has_vectors && self.random.bool();
        Width::ALL[if is_vector {
            self.random.usize(1..4)
        } else {
            0
        }]
    }

    fn fresh_of(&mut self, class: RegClass, width: Width) -> VReg {
        self.shape.reg_count += 1;
        VReg::new(self.shape.reg_count - 1, class, width)
    }

    fn constant(&mut self, class: RegClass) -> VReg {
        let reg = self.fresh_of(class, Width::Bytes8);
        // The checker can tell that two constants are equal only within a jump, so none are.
        let bits = reg.index() as u64;
        self.shape.constants.push(Constant { reg, bits });
        reg
    }

    fn argument(&mut self, (class, width): (RegClass, Width)) -> VReg {
        if width == Width::Bytes8 && self.random.u8(..8) == 0 {
            return self.constant(class);
        }
        loop {
            let reg = self.existing(class);
            if reg.width() >= width {
                return reg;
            }
        }
    }

    fn existing(&mut self, class: RegClass) -> VReg {
        let candidates: Vec<VReg> = self
            .available
            .iter()
            .copied()
            .filter(|reg| reg.class() == class)
            .collect();
        let recent =
            candidates
                .len()
                .saturating_sub(if self.random.bool() { 3 } else { usize::MAX });
        candidates[self.random.usize(recent..candidates.len())]
    }

    fn push(&mut self, operands: Vec<Operand>, clobbers: PRegSet, exit: Exit) {
        let defined = operands
            .iter()
            .filter(|operand| operand.kind == OperandKind::Def);
        self.available.extend(defined.map(|operand| operand.reg));
        let has_clobbers = clobbers != PRegSet::empty();
        self.shape.clobbers.extend(has_clobbers.then_some(clobbers));
        let clobbers = if has_clobbers {
            self.shape.clobbers.len() as u32 - 1
        } else {
            0
        };
        let inputs = operands
            .iter()
            .take_while(|operand| operand.kind == OperandKind::Use)
            .count();
        let operands = Span::append(&mut self.shape.operands, operands);
        let has_fixed = self.shape.operands[operands.range()]
            .iter()
            .any(|operand| matches!(operand.constraint, OperandConstraint::FixedReg(_)));
        self.shape.steps.push(Step {
            inst: 0,
            operands,
            first_result: operands.start + inputs as u32,
            clobbers,
            has_fixed,
            exit,
        });
    }

    fn instruction(&mut self) {
        let class = self.class();
        let [x, y, z] = [(); 3].map(|()| self.existing(class));
        let result = self.fresh(class);
        let fixed = |number| PReg::new(number, class);
        let mut clobbers = PRegSet::empty();
        let operands = match self.random.u8(..9) {
            0 => vec![write(self.constant(class), Reg, Late)],
            1 | 2 => vec![
                read(x, Reg, Early),
                read(y, Reg, Early),
                write(result, Reg, Late),
            ],
            3 | 4 => vec![
                read(x, Reg, Early),
                read(y, Reg, Early),
                write(result, Reuse(0), Late),
            ],
            5 => vec![
                read(x, Reg, Early),
                read(y, FixedReg(fixed(1)), Early),
                write(result, Reuse(0), Late),
            ],
            6 => {
                let early = write(self.fresh(class), Reg, Early);
                vec![
                    read(x, Reg, Early),
                    read(y, Reg, Late),
                    write(result, Reg, Late),
                    early,
                ]
            }
            kind => {
                if kind == 7 {
                    clobbers = registers(0..4);
                    clobbers.remove(fixed(0));
                }
                let (y, z) = (
                    read(y, FixedReg(fixed(0)), Early),
                    read(z, FixedReg(fixed(2)), Early),
                );
                vec![
                    read(x, Reg, Early),
                    y,
                    z,
                    write(result, FixedReg(fixed(0)), Late),
                ]
            }
        };
        self.push(operands, clobbers, Exit::None);
    }
}

fn random_shape(seed: u64) -> Shape {
    let mut random = fastrand::Rng::with_seed(seed);
    let graph = random_graph(&mut random);
    let sources = |block: usize| -> Vec<usize> {
        (0..graph.len())
            .filter(|&from| graph[from].contains(&block))
            .collect()
    };
    let mut generator = Generator {
        has_vectors: seed.is_multiple_of(2),
        random,
        shape: Shape::default(),
        available: Vec::new(),
    };
    generator.shape.clobbers.push(PRegSet::empty());
    let param_classes: Vec<Vec<(RegClass, Width)>> = (0..graph.len())
        .map(|block| {
            let count = if block > 0 && sources(block).iter().all(|&from| graph[from].len() == 1) {
                generator.random.usize(..10)
            } else {
                0
            };
            (0..count)
                .map(|_| {
                    let class = generator.class();
                    (class, generator.width(class))
                })
                .collect()
        })
        .collect();
    let mut available_at_exit: Vec<Vec<VReg>> = Vec::new();
    let mut edges = Vec::new();
    let edge = |&block: &usize| Edge {
        block: isle_ir::Block(block as u32),
        args: Span::default(),
    };
    let exits: Vec<Span> = graph
        .iter()
        .map(|targets| Span::append(&mut edges, targets.iter().map(edge)))
        .collect();
    let mut cfg = Cfg::default();
    cfg.compute(graph.len(), &edges, |block| exits[block.index()]);

    for (index, targets) in graph.iter().enumerate() {
        let g = &mut generator;
        let dominator = cfg.dominator(isle_ir::Block(index as u32)).index();
        g.available = available_at_exit
            .get(dominator)
            .cloned()
            .unwrap_or_default();
        let params: Vec<VReg> = param_classes[index]
            .iter()
            .map(|&(class, width)| g.fresh_of(class, width))
            .collect();
        g.available.extend(&params);
        let first_step = g.shape.steps.len();
        if index == 0 {
            let widest = Width::ALL[3 * usize::from(g.has_vectors)];
            let args = [(RegClass::Int, Width::Bytes8), (RegClass::Float, widest)].map(
                |(class, width)| {
                    write(
                        g.fresh_of(class, width),
                        FixedReg(PReg::new(1, class)),
                        Late,
                    )
                },
            );
            g.push(args.into(), PRegSet::empty(), Exit::None);
        }
        (0..[0, 0, 2, 5, 20][g.random.usize(..5)]).for_each(|_| g.instruction());
        let passed = if let [target] = targets[..] {
            &param_classes[target][..]
        } else {
            &[]
        };
        let args: Vec<VReg> = passed.iter().map(|&kind| g.argument(kind)).collect();
        g.push(
            Vec::new(),
            PRegSet::empty(),
            if targets.is_empty() {
                Exit::Leave
            } else {
                Exit::Branch
            },
        );
        let block = MachineBlock {
            steps: Span::new(first_step, g.shape.steps.len()),
            successors: Span::append(
                &mut g.shape.neighbours,
                targets.iter().map(|&target| isle_ir::Block(target as u32)),
            ),
            predecessors: Span::append(
                &mut g.shape.neighbours,
                sources(index)
                    .into_iter()
                    .map(|source| isle_ir::Block(source as u32)),
            ),
            params: Span::append(&mut g.shape.block_values, params),
            args: Span::append(&mut g.shape.block_values, args),
            depth: g.random.u32(..3),
            cold: g.random.u8(..8) == 0,
            is_edge: false,
            has_call: g.shape.steps[first_step..]
                .iter()
                .any(|step| step.clobbers != 0),
        };
        g.shape.blocks.push(block);
        available_at_exit.push(g.available.clone());
    }
    generator.shape
}

#[test]
fn random_functions_pass_the_checker() {
    let (caller_saved, callee_saved) = (registers(0..4), registers(4..6));
    let abi = Allocatable {
        caller_saved,
        callee_saved,
        half_saved: PRegSet::only(PReg::new(5, RegClass::Float)),
    };
    let mut allocators = Allocators::default();
    let count = std::env::var("ISLEC_ALLOCATOR_CASES").map_or(500, |count| count.parse().unwrap());
    for seed in 0..count {
        let shape = random_shape(seed);
        allocators.scan.max_live_bits = [None, Some(5), Some(0)][seed as usize % 3];
        let output = allocators
            .run(&shape, &abi, Allocator::Scan, true)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        // The checker lets a result land on a late input, or on another result that is never used.
        for step in &shape.steps {
            let placed = || {
                shape.operands[step.operands.range()]
                    .iter()
                    .zip(&output.registers[step.operands.range()])
            };
            for (result, place) in placed().filter(|pair| pair.0.kind == OperandKind::Def) {
                let is_early = result.pos == OperandPos::Early;
                let conflicts = |other: &Operand| {
                    other != result && (is_early || other.pos == OperandPos::Late)
                };
                assert!(
                    !placed().any(|other| conflicts(other.0) && other.1 == place),
                    "seed {seed}"
                );
                if let OperandConstraint::Reuse(input) = result.constraint {
                    assert_eq!(
                        output.registers[step.operands.start as usize + usize::from(input)],
                        *place,
                        "seed {seed}"
                    );
                }
            }
        }
    }
}
