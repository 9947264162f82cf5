//! Every operation on values, at every type. The list comes from the IR's opcode table.

mod inputs;
mod shuffles;

pub use inputs::edge_values;

use crate::list;
use isle_ir::Type::{self, I8, I8X16, I32, I64, I128};
use isle_ir::{AbiParam, AtomicOp, FloatCC, Format, IntCC, Literal, Opcode, words};

#[derive(Clone)]
pub struct Operation {
    pub op: Opcode,
    /// The instruction, up to its operands.
    pub opcode: String,
    /// What follows its operands.
    pub immediate: String,
    pub operands: Vec<Type>,
    pub results: Vec<Type>,
    /// If a lane of the result is a NaN, its sign and payload are the target's choice.
    pub loose_nan: bool,
}

/// The basic operations at the basic types.
pub fn all() -> Vec<Operation> {
    every().filter(Operation::is_basic).collect()
}

/// The others of up to 128 bits: on `i128`, `f16`, `f128` and vectors, with a carry in, or guarded.
pub fn wide() -> Vec<Operation> {
    every()
        .filter(|each| !each.is_basic() && !each.is_long())
        .collect()
}

/// The operations that take or give a vector of 256 or 512 bits.
pub fn long() -> Vec<Operation> {
    every().filter(Operation::is_long).collect()
}

fn every() -> impl Iterator<Item = Operation> {
    let typed = Opcode::ALL
        .iter()
        .flat_map(|&op| op.type_class().types().map(move |ty| (op, ty)));
    typed.flat_map(|(op, ty)| {
        let format = op.format();
        let mut results = vec![format.node_type(ty)];
        results.extend(matches!(format, Format::Overflow | Format::Carry).then_some(I8));
        let mut operations = Vec::new();
        for [opcode, immediate] in spellings(op, ty) {
            operations.extend(operand_types(op, ty).into_iter().map(|operands| Operation {
                op,
                opcode: opcode.clone(),
                immediate: immediate.clone(),
                operands,
                results: results.clone(),
                loose_nan: op.has_arbitrary_nan(),
            }));
        }
        operations
    })
}

/// The text before and after the operands, for each immediate. None, unless `op` is arithmetic.
fn spellings(op: Opcode, ty: Type) -> Vec<[String; 2]> {
    use Format::*;
    let before = |text: String| [format!("{op}{text}"), String::new()];
    let after = |text: String| [op.to_string(), format!(", {text}")];
    match op.format() {
        Unary | Binary | Ternary | Shift | Checksum | Select | Overflow | Carry | Derive(_)
        | Combine(_) => vec![before(String::new())],
        Convert(..) if op == Opcode::Bitcast => vec![before(format!(".{ty} little"))],
        Convert(..) if op.type_class().single().is_some() => vec![before(String::new())],
        Convert(..) | Splat => vec![before(format!(".{ty}"))],
        IntCompare => IntCC::ALL
            .iter()
            .map(|cc| before(format!(" {cc}")))
            .collect(),
        FloatCompare => FloatCC::ALL
            .iter()
            .map(|cc| before(format!(" {cc}")))
            .collect(),
        BinaryTrap => vec![after("user1".into())],
        // Of a long vector, one lane in each block, and the last.
        ExtractLane | InsertLane => (0..ty.lanes())
            .filter(|lane| {
                !ty.is_long() || lane % (ty.block().lanes() + 1) == 0 || lane + 1 == ty.lanes()
            })
            .map(|lane| after(lane.to_string()))
            .collect(),
        Shuffle => {
            let masks = shuffles::masks().into_iter().map(u128::from_le_bytes);
            let masks = masks.step_by(if ty.is_long() { 3 } else { 1 });
            masks
                .map(|mask| after(Literal(I8X16, mask).to_string()))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Each list of types that the operands may have. For a shift's count, only a few; and beside a
/// long vector, only one for a count or a condition.
fn operand_types(op: Opcode, ty: Type) -> Vec<Vec<Type>> {
    let format = op.format();
    let suits = |index: usize, other: Type| match format {
        Format::Convert(_, width) => width.allows(other, ty),
        Format::Shift | Format::Select if ty.is_long() && !other.is_vector() => other == I32,
        Format::Shift if index == 1 && ty.is_vector() => [I8, I32, I64, I128].contains(&other),
        Format::Shift if index == 1 => [ty, if ty == I8 { I64 } else { I8 }, I128].contains(&other),
        _ => true,
    };
    (0..op.arity()).fold(vec![Vec::new()], |lists, index| {
        let types = format
            .operand_class(index, ty)
            .types()
            .filter(|&other| suits(index, other));
        types
            .flat_map(|other| lists.iter().map(move |list| [&list[..], &[other]].concat()))
            .collect()
    })
}

/// Where an operation's operand comes from.
#[derive(Clone, Copy)]
pub enum Operand {
    Parameter,
    /// Memory, whose address is a parameter.
    Loaded,
    /// The parameter is ignored.
    Constant(u128),
}

/// The instructions that make `name` a constant. They may also define `name` with a 0 or 1 added.
fn constant(name: &str, ty: Type, bits: u128) -> String {
    let literal = Literal(ty, bits);
    match ty {
        I128 => {
            let half = |index: u32| {
                constant(
                    &format!("{name}{index}"),
                    I64,
                    bits >> (64 * index) & I64.wide_mask(),
                )
            };
            format!(
                "{}{}    {name} = iconcat {name}0, {name}1\n",
                half(0),
                half(1)
            )
        }
        _ if ty.is_vector() => format!("    {name} = vconst.{ty} {literal}\n"),
        _ if ty.is_float() => format!("    {name} = {ty}const {literal}\n"),
        _ => format!("    {name} = iconst.{ty} {literal}\n"),
    }
}

fn function(
    name: &str,
    params: &[Type],
    results: &[Type],
    declarations: &str,
    body: &str,
) -> String {
    let named = params
        .iter()
        .enumerate()
        .map(|(index, ty)| format!("v{index}: {ty}"));
    format!(
        "function %{name}({}) -> {} {{\n{declarations}block0({}):\n{body}    return {}\n}}\n",
        list(params),
        list(results),
        list(named),
        list((0..results.len()).map(|index| format!("v2{index}"))),
    )
}

/// Arguments of these types, as [words], on edge values.
pub fn inputs(types: &[Type]) -> Vec<Vec<u64>> {
    let params: Vec<AbiParam> = types.iter().map(|&ty| ty.into()).collect();
    let lists = inputs::combinations(types).into_iter();
    lists.map(|values| words::pack(&params, &values)).collect()
}

impl Operation {
    fn is_basic(&self) -> bool {
        self.op.is_basic() && self.types().all(Type::is_basic)
    }

    fn is_long(&self) -> bool {
        self.types().any(Type::is_long)
    }

    /// Whether Cranelift compiles it for x86-64.
    pub fn suits_cranelift(&self) -> bool {
        use {Opcode::*, Type::*};
        let (ty, from) = (self.results[0], self.operands[0]);
        let has_common_types = self
            .types()
            .all(|ty| ty.is_basic() || ty.bits() == 128 && !ty.is_float());
        has_common_types
            && match self.op {
                Vconcat | Vlow | Vhigh | Vuextend | Vsextend | Vireduce => false,
                Vishl | Vushr | Vsshr | ClmulEven | ClmulOdd | X86Psadbw => false,
                Clmul | Bytemap | Bitrev => !ty.is_vector(),
                Umulhi | Smulhi | Fcopysign | Uunarrow => false,
                _ if self.op.format() == Format::Carry => false,
                Imul | ScalarToVector => ty != I8X16,
                Umin | Umax | Smin | Smax => ty != I128,
                Rotl | Rotr => !ty.is_vector(),
                Popcnt => matches!(ty, I8X16 | I128),
                Iconcat => ty == I128,
                Fcmp => !matches!(&*self.opcode, "fcmp one" | "fcmp ueq"),
                AvgRound | UaddSat | SaddSat | UsubSat | SsubSat | SqmulRoundSat => ty.lanes() > 4,
                FcvtToUintSat | FcvtToSintSat | X86Cvtt2dq | IaddPairwise | Snarrow | Unarrow => {
                    from.lanes() > 2
                }
                Blendv => matches!(ty, I8X16 | I32X4 | I64X2),
                _ => true,
            }
    }

    fn types(&self) -> impl Iterator<Item = Type> {
        self.operands.iter().chain(&self.results).copied()
    }

    /// A function with a parameter for each operand, which returns the results.
    pub fn function(&self, name: &str, sources: &[Operand]) -> String {
        let (mut params, mut body) = (Vec::new(), String::new());
        for (index, (&ty, source)) in self.operands.iter().zip(sources).enumerate() {
            params.push(if matches!(source, Operand::Loaded) {
                I64
            } else {
                ty
            });
            body += &match *source {
                Operand::Parameter => format!("    v1{index} -> v{index}\n"),
                Operand::Loaded => format!("    v1{index} = load.{ty} v{index}\n"),
                Operand::Constant(bits) => constant(&format!("v1{index}"), ty, bits),
            };
        }
        let operands = list((0..params.len()).map(|index| format!("v1{index}")));
        let results = list((0..self.results.len()).map(|index| format!("v2{index}")));
        body += &format!(
            "    {results} = {} {operands}{}\n",
            self.opcode, self.immediate
        );
        function(name, &params, &self.results, "", &body)
    }

    /// Every combination of edge values; for three operands, of fewer values.
    pub fn inputs(&self) -> Vec<Vec<u64>> {
        inputs(&self.operands)
    }
}

/// A function for each access that [`all`] and the scalar tests leave out: atomic ones, and those
/// of the wider types. Each works in the middle of a stack slot, and returns what it read and the
/// bytes around it. Its first parameter is what the memory holds at first.
pub fn accesses() -> Vec<String> {
    let mut functions = Vec::new();
    for &op in Opcode::ALL
        .iter()
        .filter(|op| op.format().address_operand().is_some())
    {
        for ty in op
            .type_class()
            .types()
            .filter(|ty| !ty.is_long() && (!op.is_basic() || !ty.is_basic()))
            // Masked accesses are our own, and so is an atomic `i64x2`. Cranelift would refuse them.
            .filter(|ty| !op.effects().is_ordered() || !ty.is_vector())
        {
            let (held, operands, instructions) = match op.format() {
                Format::Load(held) => (held.unwrap_or(ty), 0, vec![format!("v20 = {op}.{ty} v9")]),
                Format::AtomicLoad => (ty, 0, vec![format!("v20 = {op}.{ty} v9")]),
                Format::AtomicCas => (ty, 2, vec![format!("v20 = {op} v9, v1, v2")]),
                Format::AtomicRmw => {
                    let each = AtomicOp::ALL.iter().flat_map(|operation| {
                        let instruction = format!("{op}.{ty} {operation} v9, v1");
                        [
                            format!("v20 = {instruction}"),
                            format!("v19 = {instruction}\n    v20 -> v1"),
                        ]
                    });
                    (ty, 1, each.collect())
                }
                _ => (ty, 1, vec![format!("{op} v1, v9\n    v20 -> v1")]),
            };
            let params = [vec![held], vec![ty; operands]].concat();
            for instruction in instructions {
                let name = format!("{op}_{ty}_{}", functions.len());
                let results = [ty, I64, I64, I64, I64];
                let slot = "    ss0 = explicit_slot 48, align = 16\n";
                functions.push(function(
                    &name,
                    &params,
                    &results,
                    slot,
                    &in_slot(&instruction),
                ));
            }
        }
    }
    functions
}

/// Puts `v0` at the address `v9`, among other bytes, and reads them all back after `instruction`.
fn in_slot(instruction: &str) -> String {
    let offsets = [-8, 0, 8, 16];
    let fill = offsets.map(|offset| format!("    store notrap v8, v9{offset:+}\n"));
    let read = (1..)
        .zip(offsets)
        .map(|(index, offset)| format!("    v2{index} = load.i64 notrap v9{offset:+}\n"));
    format!(
        "    v8 = iconst.i64 0x5a6b7c8d9eafb0c1\n    v9 = stack_addr.i64 ss0+16\n{}    store v0, v9\n    \
         fence\n    {instruction}\n{}",
        fill.concat(),
        read.collect::<String>(),
    )
}
