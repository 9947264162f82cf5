//! Prints selected instructions for the GNU assembler. In place of a register allocator, each
//! instruction's result has a slot on the stack, and passes through scratch registers.

use crate::glue::Inst;

/// Arguments are in `a0` to `a7`, and any more on the stack.
const ARGUMENT_REGISTERS: usize = 8;

/// The instruction with virtual registers, each named after the instruction that writes it.
pub fn listing(code: &[Inst]) -> String {
    let line = |(result, inst)| {
        text(inst, |file, operand| {
            format!("{file}{}", operand.unwrap_or(result))
        }) + "\n"
    };
    code.iter().enumerate().map(line).collect()
}

/// `name` gives the register of a file, `x` or `f`, for an operand, or for the result.
fn text(inst: &Inst, mut name: impl FnMut(char, Option<usize>) -> String) -> String {
    let mut registers = |op: &str, files: &str, operands: &[usize]| {
        let all = [None].into_iter().chain(operands.iter().copied().map(Some));
        let names: Vec<_> = files
            .chars()
            .zip(all)
            .map(|(file, operand)| name(file, operand))
            .collect();
        format!("{op} {}", names.join(", "))
    };
    match inst {
        Inst::Param { index } => format!("{}, a{index}", registers("mv", "x", &[])),
        Inst::Constant { value } => format!("{}, {value}", registers("li", "x", &[])),
        Inst::Address { symbol } => format!("{}, {symbol}", registers("la", "x", &[])),
        Inst::Unary { op, a } => registers(op, "xx", &[*a]),
        Inst::Binary { op, a, b } => registers(op, "xxx", &[*a, *b]),
        Inst::Immediate { op, a, imm } => format!("{}, {imm}", registers(op, "xx", &[*a])),
        Inst::Load { base, offset } => {
            registers("ld", "xx", &[*base]).replace(", ", &format!(", {offset}(")) + ")"
        }
        Inst::FloatLoad { base, offset } => {
            registers("fld", "fx", &[*base]).replace(", ", &format!(", {offset}(")) + ")"
        }
        Inst::FloatUnary { op, a } => registers(op, "ff", &[*a]),
        Inst::FloatBinary { op, a, b } => registers(op, "fff", &[*a, *b]),
        Inst::ToFloat { op, a } => registers(op, "fx", &[*a]),
        Inst::FromFloat { a } => registers("fmv.x.d", "xf", &[*a]),
        Inst::Call { callee, args } => registers(
            &format!("call {callee},"),
            &"x".repeat(args.len() + 1),
            args,
        ),
    }
}

/// A function that returns the value of the instruction at `result`.
pub fn function(name: &str, code: &[Inst], result: usize) -> String {
    let most_arguments = code.iter().map(|inst| match inst {
        Inst::Call { args, .. } => args.len(),
        _ => 0,
    });
    // From `sp` up: outgoing arguments, results, the incoming arguments, and the return address.
    let results = most_arguments.max().unwrap_or(0);
    let params = results + code.len();
    let link = params + ARGUMENT_REGISTERS;
    let size = (8 * (link + 1)).next_multiple_of(16);
    let access = |op: &str, register: &str, slot: usize| {
        format!(
            "li t6, {}\nadd t6, t6, sp\n{op} {register}, (t6)\n",
            8 * slot
        )
    };

    let mut out = format!(".globl {name}\n{name}:\nli t6, {size}\nsub sp, sp, t6\n")
        + &access("sd", "ra", link);
    for index in 0..ARGUMENT_REGISTERS {
        out += &access("sd", &format!("a{index}"), params + index);
    }
    for (position, inst) in code.iter().enumerate() {
        let mut store = access("sd", "a0", results + position);
        match inst {
            Inst::Param { index } => out += &access("ld", "a0", params + *index as usize),
            Inst::Call { callee, args } => {
                for (index, arg) in args.iter().enumerate() {
                    out += &match index.checked_sub(ARGUMENT_REGISTERS) {
                        None => access("ld", &format!("a{index}"), results + arg),
                        Some(slot) => access("ld", "t0", results + arg) + &access("sd", "t0", slot),
                    };
                }
                out += &format!("call {callee}\n");
            }
            _ => {
                let mut scratch = 0..;
                let line = text(inst, |file, operand| {
                    let prefix = if file == 'f' { "f" } else { "" };
                    let register = format!("{prefix}t{}", scratch.next().unwrap_or(0));
                    match operand {
                        Some(operand) => {
                            out += &access(&format!("{prefix}ld"), &register, results + operand)
                        }
                        None => {
                            store = access(&format!("{prefix}sd"), &register, results + position)
                        }
                    }
                    register
                });
                out += &(line + "\n");
            }
        }
        out += &store;
    }
    out + &access("ld", "a0", results + result)
        + &access("ld", "ra", link)
        + &format!("li t6, {size}\nadd sp, sp, t6\nret\n")
}
