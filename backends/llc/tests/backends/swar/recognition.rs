//! What the idioms become, however they are spelled.

use isle_ir::{Function, Opcode};
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_testkit::tricks;

/// The operations that the function is left with, apart from changes of width.
pub fn operations(cpu: Cpu, function: &Function) -> Vec<Opcode> {
    use Opcode::*;
    let nodes = Compiler::new(cpu, Options::default())
        .optimized(function)
        .nodes;
    let mut operations: Vec<Opcode> = nodes.iter().map(|node| node.op).collect();
    operations.retain(|op| !matches!(op, Param | Iconst | Uextend | Ireduce | Jump | Return));
    operations
}

#[test]
fn textbook_spellings() {
    let mut table = String::new();
    for trick in tricks::all() {
        let function = trick.spelled(None);
        let [x64, aarch64] = Arch::ALL.map(|arch| match operations(Cpu::full(arch), &function) {
            many if many.len() > 7 => format!("({} operations)", many.len()),
            few => few.iter().map(|op| op.name()).collect::<Vec<_>>().join(" "),
        });
        table += &format!("{:30}{x64:44}{aarch64}\n", function.name);
    }
    insta::with_settings!({ snapshot_path => "../../listings", prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("swar", table);
    });
}

/// Where the textbook's spelling becomes a special operation, so does any other.
#[test]
fn spelling_does_not_matter() {
    use Opcode::*;
    let special = |cpu, function: &Function| {
        let mut operations = operations(cpu, function);
        operations.retain(|op| {
            matches!(
                op,
                Clmul
                    | Clmulhi
                    | Pdep
                    | Pext
                    | Bytemap
                    | Crc32
                    | Crc32c
                    | Popcnt
                    | Bswap
                    | Bitrev
                    | Clz
                    | Ctz
            )
        });
        operations.sort_by_key(|&op| op as u8);
        operations
    };
    let mut missed = Vec::new();
    for (trick, arch) in tricks::all()
        .iter()
        .flat_map(|trick| Arch::ALL.map(|arch| (trick, arch)))
    {
        let textbook = trick.spelled(None);
        let expected = special(Cpu::full(arch), &textbook);
        // Left out are partial rewrites, and `pmull` on bytes, which wins by too little for a
        // shorter spelling to need it.
        let is_whole = operations(Cpu::full(arch), &textbook).len() <= 8;
        let is_marginal = arch == Arch::Aarch64 && trick.ty.bits() == 8 && expected == [Clmul];
        if expected.is_empty() || !is_whole || is_marginal {
            continue;
        }
        for seed in 0..8 {
            let function = trick.spelled(Some(seed));
            let found = special(Cpu::full(arch), &function);
            if found != expected {
                missed.push(format!(
                    "{arch}: {found:?}, not {expected:?}, for {function}"
                ));
            }
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}
