//! Writes the opcode table as ISLE. The results are kept under `isle/` and `spec/`, where build scripts and
//! editors can read them, and a test keeps them current.

use crate::{AtomicOp, FloatCC, Format, IntCC, Opcode, Type};
use std::fmt::{Debug, Write};

const HEADER: &str =
    ";; Generated from src/opcode.rs by `UPDATE_ISLE=1 cargo test -p isle-ir`. Do not edit.\n";

/// One argument of an operation's term.
#[derive(Clone, Copy, PartialEq)]
struct Field {
    name: &'static str,
    ty: &'static str,
    /// The extractor that reads it from a node.
    reader: &'static str,
}

const fn field(name: &'static str, ty: &'static str, reader: &'static str) -> Field {
    Field { name, ty, reader }
}

const TYPE: Field = field("ty", "Type", "value_type");
const X: Field = field("x", "Value", "node_operand0");
const Y: Field = field("y", "Value", "node_operand1");
const Z: Field = field("z", "Value", "node_operand2");
const BITS: Field = field("bits", "u64", "node_bits");
const INT_CC: Field = field("cc", "IntCC", "node_int_cc");
const FLOAT_CC: Field = field("cc", "FloatCC", "node_float_cc");
const CODE: Field = field("code", "TrapCode", "node_trap_code");
const FLAGS: Field = field("flags", "MemFlags", "node_flags");
const OFFSET: Field = field("offset", "i32", "node_offset");
const SLOT: Field = field("slot", "StackSlot", "node_slot");
const FUNCTION: Field = field("function", "FuncRef", "node_func_ref");
const SYMBOL: Field = field("symbol", "SymbolRef", "node_symbol");
const WIDE_BITS: Field = field("bits", "u128", "node_wide_bits");
const LANE: Field = field("lane", "u8", "node_lane");
const ATOMIC_OP: Field = field("operation", "AtomicOp", "node_atomic_op");
const OPCODE: Field = field("op", "Opcode", "node_opcode");

/// The arguments of the term for a format, or `None` if rules never see it.
fn fields(format: Format) -> Option<&'static [Field]> {
    use Format::*;
    Some(match format {
        Const => &[TYPE, BITS],
        WideConst => &[TYPE, WIDE_BITS],
        Result | Unary | Convert(..) | Derive(_) | Splat => &[TYPE, X],
        Binary | Shift | Checksum | Overflow | Combine(_) => &[TYPE, X, Y],
        Ternary | Select | Carry => &[TYPE, X, Y, Z],
        ExtractLane => &[TYPE, X, LANE],
        InsertLane => &[TYPE, X, Y, LANE],
        Shuffle => &[TYPE, X, Y, WIDE_BITS],
        MaskedLoad => &[TYPE, FLAGS, X, Y],
        MaskedStore => &[FLAGS, X, Y, Z],
        AtomicLoad => &[TYPE, FLAGS, X],
        AtomicStore => &[FLAGS, X, Y],
        AtomicRmw => &[TYPE, FLAGS, ATOMIC_OP, X, Y],
        AtomicCas => &[TYPE, FLAGS, X, Y, Z],
        Marker => &[],
        BinaryTrap => &[TYPE, X, Y, CODE],
        IntCompare => &[TYPE, INT_CC, X, Y],
        FloatCompare => &[TYPE, FLOAT_CC, X, Y],
        Load(_) => &[TYPE, FLAGS, X, OFFSET],
        Store(_) => &[FLAGS, X, Y, OFFSET],
        StackAddr => &[TYPE, SLOT, OFFSET],
        FuncAddr => &[TYPE, FUNCTION],
        Symbol => &[TYPE, SYMBOL],
        Nullary => &[TYPE],
        Trap => &[CODE],
        CondTrap => &[X, CODE],
        Branch | Consume => &[X],
        Param | Call | CallIndirect | TailCall | TailCallIndirect | Jump | Return => return None,
    })
}

/// `result` is a word of the specification language.
fn term_name(op: Opcode) -> &'static str {
    if op == Opcode::Result {
        "result_of"
    } else {
        op.name()
    }
}

fn joined(fields: &[Field], part: impl Fn(&Field) -> String) -> String {
    fields.iter().map(part).collect::<Vec<_>>().join(" ")
}

fn extern_enum(name: &str, variants: &[impl Debug]) -> String {
    let mut text = format!("(type {name} extern\n  (enum");
    for line in variants.chunks(8) {
        text += "\n   ";
        text.extend(line.iter().map(|variant| format!(" {variant:?}")));
    }
    text + "))\n"
}

/// The IR's types, and a pattern for each operation: `isle/ir.isle`.
pub fn declarations() -> String {
    let mut text = format!("{HEADER}\n");
    let mut line = |line: String| writeln!(text, "{line}").expect("a string grows");
    for name in [
        "Value",
        "Type",
        "TrapCode",
        "MemFlags",
        "StackSlot",
        "FuncRef",
        "SymbolRef",
    ] {
        line(format!("(type {name} (primitive {name}))"));
    }
    for ty in Type::ALL {
        line(format!("(extern const ${ty:?} Type)"));
    }
    for code in ["INT_DIVZ", "INT_OVF", "BAD_TOINT"] {
        line(format!("(extern const ${code} TrapCode)"));
    }
    line(String::new());
    line(extern_enum("IntCC", IntCC::ALL));
    line(extern_enum("FloatCC", FloatCC::ALL));
    line(extern_enum("AtomicOp", AtomicOp::ALL));
    line(extern_enum("Opcode", Opcode::ALL));
    line(";; Each of these reads one field of a node, whatever its opcode.".into());
    for field in [
        OPCODE, TYPE, X, Y, Z, BITS, INT_CC, FLOAT_CC, CODE, FLAGS, OFFSET, SLOT, FUNCTION, SYMBOL,
        WIDE_BITS, LANE, ATOMIC_OP,
    ] {
        let Field { ty, reader, .. } = field;
        line(format!("(decl {reader} ({ty}) Value)"));
        line(format!("(extern extractor infallible {reader} {reader})"));
    }
    for &op in Opcode::ALL {
        let Some(fields) = fields(op.format()) else {
            continue;
        };
        let name = term_name(op);
        line(format!(
            "\n(decl {name} ({}) Value)",
            joined(fields, |field| field.ty.into())
        ));
        let params: String = fields
            .iter()
            .map(|field| format!(" {}", field.name))
            .collect();
        line(format!("(extractor ({name}{params})"));
        let is_op = format!("(node_opcode (Opcode.{op:?}))");
        line(
            match &*joined(fields, |field| format!("({} {})", field.reader, field.name)) {
                "" => format!("  {is_op})"),
                reads => format!("  (and {is_op} {reads}))"),
            },
        );
        if op.is_commutative() {
            line(format!("(commutative {name} 1 2)"));
        }
    }
    text
}

/// Each operation that rules may build: the family of the host's `make_*` that builds it, the term's
/// parameters, and the arguments of that `make_*`.
fn buildable() -> impl Iterator<Item = (Opcode, &'static str, String, String)> {
    let pure = Opcode::ALL.iter().filter(|op| op.effects().is_pure());
    pure.filter_map(|&op| {
        let opcode = format!("(Opcode.{op:?}) ");
        let (family, first) = match op.format() {
            Format::Const => ("constant", ""),
            Format::IntCompare => ("icmp", ""),
            Format::FloatCompare => ("fcmp", ""),
            Format::Unary | Format::Convert(..) | Format::Derive(_) | Format::Splat => {
                ("unary", &*opcode)
            }
            Format::Binary | Format::Shift | Format::Checksum | Format::Combine(_) => {
                ("binary", &*opcode)
            }
            Format::Ternary | Format::Select => ("ternary", &*opcode),
            _ => return None,
        };
        let params = joined(fields(op.format())?, |field| field.name.into());
        let args = format!("{first}{params}");
        Some((op, family, params, args))
    })
}

/// A constructor for each pure operation, in terms of the host's `make_*`: `isle/construct.isle`.
pub fn constructors() -> String {
    let rules = buildable().map(|(op, family, params, args)| {
        format!("(rule ({op} {params}) (make_{family} {args}))\n")
    });
    format!("{HEADER}\n{}", rules.collect::<String>())
}

/// A spec for each pure operation but the constants, from the tables of `spec/pure.isle`:
/// `spec/terms.isle`.
pub fn specs() -> String {
    let operations = buildable().filter(|(op, ..)| !op.is_constant());
    let specs = operations.map(|(op, family, params, args)| {
        // A rule set without vectors still has their constructors, which could not be proved there.
        let operands = [X, Y, Z].into_iter().take(op.arity());
        let present = operands.map(|operand| format!(" (is_operand! {})", operand.name));
        let present: String = match op.is_basic() || op == Opcode::SelectSpectreGuard {
            true => std::iter::once(" (is_present! ty)".into())
                .chain(present)
                .collect(),
            false => String::new(),
        };
        format!(
            "(spec ({op} {params})
      (match (?{op:?} (:op result)) (is_operand! result))
      (require ({family}_types! {args}){present})
      (provide (gives! result ty ({family}! {args}))))\n"
        )
    });
    format!("{HEADER}\n{}", specs.collect::<String>())
}
