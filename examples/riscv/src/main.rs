//! Selects instructions for `sqrt(table[i + 2])`, without the bit-manipulation extensions and with them.

use riscv::ir::{Function, Op};

fn main() {
    let mut function = Function::default();
    let [table, i, three, sixteen] = [
        Op::Symbol("table".into()),
        Op::Param(0),
        Op::Const(3),
        Op::Const(16),
    ]
    .map(|op| function.add(op));
    let scaled = function.add(Op::Shl(i, three));
    let element = function.add(Op::Add(table, scaled));
    let address = function.add(Op::Add(element, sixteen));
    let args = vec![function.add(Op::Load(address))];
    function.add(Op::Call {
        callee: "sqrt".into(),
        args,
    });

    for (cpu, has_bitmanip) in [("RV64G", false), ("RV64G with Zba and Zbb", true)] {
        let (code, _) = riscv::select(&function, has_bitmanip);
        println!("# {cpu}\n{}", riscv::assembly::listing(&code));
    }
}
