//! What the register allocator costs in code and in stack, on the shapes of real interpreters.

use isle_llc::{Allocator, Arch, Compiler, Cpu, Options, ir};
use std::fmt::Write;

fn compiler(arch: Arch, allocator: Allocator) -> Compiler {
    let options = Options {
        allocator,
        ..Options::default()
    };
    Compiler::new(Cpu::baseline(arch), options)
}

/// The x86-64 instructions of the last function, whose allocation is checked.
fn listing(text: &str) -> Vec<String> {
    let options = Options {
        check_allocation: true,
        ..Options::default()
    };
    let module = ir::parse(text).unwrap();
    let mut compiler = Compiler::new(Cpu::baseline(Arch::X64), options);
    let listing = compiler.listing(module.functions.last().unwrap()).unwrap();
    let instructions = listing.lines().filter_map(|line| line.split_once(":  "));
    instructions.map(|line| line.1.to_owned()).collect()
}

fn is_spill(instruction: &str) -> bool {
    instruction.starts_with("mov [rsp")
}

fn list(values: &[usize], suffix: &str) -> String {
    let names: Vec<_> = values.iter().map(|v| format!("v{v}{suffix}")).collect();
    names.join(", ")
}

/// `width` values cross `cases` merges. Each case calls, changes one value, and may jump to any other.
fn merges(width: usize, cases: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let mut numbers = 2..;
    let mut fresh = |count| numbers.by_ref().take(count).collect::<Vec<usize>>();
    let mut text = String::from(
        "function %f(i64, i64) -> i64 {\nsig0 = (i64) -> i64\nblock0(v0: i64, v1: i64):\n",
    );
    let mut state = fresh(width);
    for value in &state {
        writeln!(text, "v{value} = load.i64 v0+{}", 8 * value).unwrap();
    }
    writeln!(text, "jump block1({})", list(&state, "")).unwrap();
    for block in 1..=cases {
        state = fresh(width);
        let [passed, added, changed] = [(); 3].map(|()| random.usize(..width));
        let called = fresh(2)[0];
        writeln!(text, "block{block}({}):", list(&state, ": i64")).unwrap();
        writeln!(
            text,
            "v{called} = call_indirect sig0, v1(v{})",
            state[passed]
        )
        .unwrap();
        writeln!(text, "v{} = iadd v{called}, v{}", called + 1, state[added]).unwrap();
        state[changed] = called + 1;
        let (args, other) = (list(&state, ""), random.usize(1..=cases));
        writeln!(
            text,
            "brif v{called}, block{other}({args}), block{}({args})",
            block + 1
        )
        .unwrap();
    }
    state = fresh(width);
    writeln!(text, "block{}({}):", cases + 1, list(&state, ": i64")).unwrap();
    for (index, value) in state.iter().enumerate() {
        writeln!(text, "store v{value}, v0+{}", 8 * index).unwrap();
    }
    text + &format!("return v{}\n}}", state[0])
}

#[test]
fn many_values_across_many_merges_take_no_more_code_than_with_backtracking() {
    for (width, cases) in [
        (3, 50),
        (10, 150),
        (14, 100),
        (20, 20),
        (40, 5),
        (60, 80),
        (200, 20),
    ] {
        let module = ir::parse(&merges(width, cases)).unwrap();
        for arch in Arch::ALL {
            let [ours, theirs] = [Allocator::Scan, Allocator::Backtracking].map(|allocator| {
                let mut compiler = compiler(arch, allocator);
                compiler.compile(&module.functions[0]).unwrap().bytes.len()
            });
            assert!(
                5 * ours <= 6 * theirs,
                "{width} by {cases} on {arch}: {ours} bytes against {theirs}"
            );
        }
    }
}

#[test]
fn a_parameter_and_its_arguments_share_a_slot() {
    let listing = listing(&merges(30, 40));
    let spills = listing.iter().filter(|line| is_spill(line));
    let mut slots: Vec<_> = spills.map(|line| line.split(',').next()).collect();
    slots.sort_unstable();
    slots.dedup();
    assert!((24..=34).contains(&slots.len()), "{} slots", slots.len());
}

#[test]
fn values_that_are_never_live_together_share_slots() {
    let mut text = String::from("function %f(i64) {\nfn0 = %g()\nblock0(v0: i64):\n");
    for round in (1..200).step_by(10) {
        (round..round + 10).for_each(|v| writeln!(text, "v{v} = load.i64 v0+{v}").unwrap());
        text += "call fn0()\n";
        (round..round + 10).for_each(|v| writeln!(text, "store v{v}, v0+{v}").unwrap());
    }
    let listing = listing(&(text + "return\n}"));
    let frame = listing
        .iter()
        .find_map(|line| line.strip_prefix("sub rsp, 0x"));
    assert!(
        u32::from_str_radix(frame.unwrap(), 16).unwrap() <= 8 * 8,
        "{listing:#?}"
    );
}

#[test]
fn constants_are_made_again_and_never_spilled() {
    let mut text = String::from("function %f(i64) {\nblock0(v0: i64):\n");
    (1..=30u64).for_each(|v| writeln!(text, "v{v} = iconst.i64 {}", v << 40 | 1).unwrap());
    for (offset, v) in (1..=30).chain(1..=30).enumerate() {
        writeln!(text, "store v{v}, v0+{}", 8 * offset).unwrap();
    }
    let listing = listing(&(text + "return\n}"));
    assert!(
        !listing.iter().any(|line| line.contains("rsp")),
        "{listing:#?}"
    );
}

/// Ten values go round an interpreter's loop. Every case changes two, and a few cases call.
#[test]
fn a_dispatch_loop_spills_only_in_the_cases_that_call() {
    let state: Vec<usize> = (10..20).collect();
    let cases: Vec<_> = (3..43).map(|case| format!("block{case}")).collect();
    let mut text = format!(
        "function %f(i64) -> i64 {{\nfn0 = %g()\nblock0(v0: i64):\njump block1({})\n\
         block1({}):\nv1 = load.i32 v10\nv2 = iadd_imm v10, 4\nbr_table v1, block2, [{}]\n\
         block2:\nreturn v11\n",
        list(&[0; 10], ""),
        list(&state, ": i64"),
        cases.join(", ")
    );
    for case in 3..43 {
        let (mut next, changed) = (state.clone(), 1 + case % 9);
        let call = if case % 20 == 0 { "call fn0()" } else { "" };
        let (old, other) = (state[changed], state[1 + (case + 1) % 9]);
        (next[0], next[changed]) = (2, 100 + case);
        let (new, args) = (next[changed], list(&next, ""));
        writeln!(
            text,
            "block{case}:\n{call}\nv{new} = bxor v{old}, v{other}\njump block1({args})"
        )
        .unwrap();
    }
    let listing = listing(&(text + "}"));
    let is_dispatch = |line: &String| line.starts_with("jmp r");
    let mut header = listing.iter().take_while(|line| !is_dispatch(line));
    assert!(
        listing.iter().any(is_dispatch) && !header.any(|line| is_spill(line)),
        "{listing:#?}"
    );
    assert!(
        listing.iter().filter(|line| is_spill(line)).count() <= 16,
        "{listing:#?}"
    );
}
