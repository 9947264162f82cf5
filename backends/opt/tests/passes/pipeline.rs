use crate::*;
use isle_ir::SourceLoc;

const FOLDED: &str = "function %f(i64) -> i64 {
        ss0 = explicit_slot 8
        fn0 = %g(i64) -> i64
    block0(v0: i64):
        v1 = iconst.i8 0
        brif v1, block1, block2(v0)
    block1:
        trap user1
    block2(v2: i64):
        @0010 v3 = call fn0(v2)
        @0020 v4 = load.i64 v3
        @0030 stack_store v4, ss0
        @0040 v5 = udiv v2, v4
        brif v5, block2(v5), block3
    block3:
        return v5
    }";

#[test]
fn the_result_is_a_whole_function_without_unreachable_blocks() {
    let (source, function) = (parse(FOLDED), optimized(FOLDED));
    assert_eq!(function.blocks.len(), 3);
    assert_eq!(
        (&function.name, &function.slots),
        (&source.name, &source.slots)
    );
    assert_eq!(function.externals, source.externals);
    assert_eq!(
        parse(&function.to_string()).nodes.len(),
        function.nodes.len()
    );
}

#[test]
fn instructions_keep_their_source_locations() {
    let function = optimized(FOLDED);
    let locations = [Opcode::Call, Opcode::Load, Opcode::Store, Opcode::Udiv]
        .map(|op| function.location(values(&function, op)[0]));
    assert_eq!(locations, [0x10, 0x20, 0x30, 0x40].map(SourceLoc));
}

#[test]
fn each_pass_that_runs_can_be_dumped() {
    let dumps = |optimize, names: &str| {
        let dump_after = names.parse().unwrap();
        let options = Options {
            optimize,
            dump_after,
            ..OPTIONS
        };
        let mut optimizer = Optimizer::new(everything(), options);
        optimizer.run(&parse(FOLDED), &mut Tracer::default());
        optimizer.take_dumps()
    };
    for name in PassSet::ALL.names() {
        let text = dumps(true, name) + &dumps(false, name);
        assert!(
            text.starts_with(&format!("; after {name}\nfunction %f")),
            "{text}"
        );
    }
    assert_eq!(dumps(true, "unroll,simplify").matches("; after").count(), 2);
    assert!(
        "simplify,nothing"
            .parse::<PassSet>()
            .unwrap_err()
            .contains("`nothing`")
    );
}
