//! What a virtual machine needs of code: a stack limit, frame pointers, and the table of sites.

use crate::differential::{Config, parse};
use isle_backend::SiteKind;
use isle_llc::ir::TrapCode;
use isle_llc::run::{Call, Ending, Runner};

/// `%start(room, depth)` allows `room` bytes of stack, recurses `depth` times with frames of more
/// than `slot` bytes, and gives how far above the limit the deepest one was. The context comes after
/// `before` other arguments.
fn recursion(slot: u32, before: usize) -> String {
    let signature = format!("({}i64 vmctx) -> i64 tail", "i64, ".repeat(before));
    let params: String = (0..before)
        .map(|index| format!("v{}: i64, ", 100 + index))
        .collect();
    let args = |value: &str| format!("{value}, ").repeat(before);
    format!(
        "function %start(i64, i64) -> i64 {{
            ss0 = explicit_slot 32
            fn0 = %recurse{signature}
        block0(v0: i64, v1: i64):
            v2 = stack_addr.i64 ss0
            v3 = get_stack_pointer.i64
            v4 = isub v3, v0
            store v2, v2+8
            store v4, v2+16
            v5 = call fn0({}v2)
            v6 = isub v5, v4
            return v6
        }}
        function %recurse{signature} {{
            ss0 = explicit_slot {slot}
            gv0 = vmctx
            gv1 = load.i64 notrap gv0+8
            gv2 = load.i64 notrap gv1+16
            stack_limit = gv2
            fn0 = %recurse{signature}
        block0({params}v0: i64):
            brif v100, block1, block2
        block1:
            v1 = iadd_imm v100, -1
            v2 = call fn0({}v0)
            return v2
        block2:
            v3 = get_stack_pointer.i64
            return v3
        }}",
        args("v1"),
        args("v1")
    )
}

#[test]
fn the_stack_stops_at_its_limit() {
    let mut runner = Runner::default();
    for config in Config::all().filter(|config| !config.features && config.optimize) {
        for (slot, before) in [(8, 1), (8, 9), (20_000, 1)] {
            let room = 8 * u64::from(slot) + 600;
            let call = |room, depth| Call {
                function: 0,
                args: vec![room, depth],
            };
            let mut calls: Vec<Call> = (0..30).map(|depth| call(room, depth)).collect();
            // The limit is above every address.
            calls.push(call(1 << 60, 0));
            let module = parse(&recursion(slot, before));
            let endings = runner.run(&mut config.compiler(), &module, &calls).unwrap();
            let margins: Vec<u64> = (endings.iter())
                .map_while(|ending| match ending {
                    Ending::Returned(margin) => Some(margin[0]),
                    _ => None,
                })
                .collect();
            let (frame, least) = (margins[0] - margins[1], margins[margins.len() - 1]);
            assert!((16..frame + 16).contains(&least), "{config:?}: {margins:?}");
            let overflow = Ending::Trapped(TrapCode::STK_OVF);
            let rest = &endings[margins.len()..];
            assert!(
                rest.len() > 1 && rest.iter().all(|ending| *ending == overflow),
                "{config:?}: {rest:?}"
            );
        }
    }
}

#[test]
fn a_callee_finds_its_caller_through_the_frame_pointer() {
    let module = parse(
        "function %caller() -> i64, i64 {
            fn0 = %callee() -> i64, i64
            fn1 = %caller() -> i64, i64
        block0:
            v0, v1 = call fn0()
            v2 = get_frame_pointer.i64
            v3 = isub v0, v2
            v4 = func_addr.i64 fn1
            v5 = isub v1, v4
            v6 = ushr_imm v5, 6
            return v3, v6
        }
        function %callee() -> i64, i64 {
        block0:
            v0 = get_frame_pointer.i64
            v1 = load.i64 v0
            v2 = get_return_address.i64
            return v1, v2
        }",
    );
    let (mut runner, calls) = (
        Runner::default(),
        [Call {
            function: 0,
            args: Vec::new(),
        }],
    );
    for config in Config::all().filter(|config| !config.features) {
        let endings = runner.run(&mut config.compiler(), &module, &calls).unwrap();
        assert_eq!(endings, [Ending::Returned(vec![0, 0])], "{config:?}");
    }
}

#[test]
fn each_site_has_the_code_and_location_of_its_own_instruction() {
    let module = parse(
        "function %f(i64, i32) {
            fn0 = %g()
        block0(v0: i64, v1: i32):
        @0010   v2 = load.i32 user1 v0
        @0020   v3 = icmp eq v2, v1
        @0030   trapnz v3, user2
        @0040   trapz v1, user2
        @0050   v4 = load.i32 notrap v0+8
        @0060   store v4, v0+16
        @0070   call fn0()
        @0080   return
        }",
    );
    let user = |code| TrapCode::user(code).unwrap();
    for config in Config::all() {
        let mut compiler = config.compiler();
        let code = compiler.compile(&module.functions[0]).unwrap();
        assert!(code.sites.is_sorted_by_key(|site| site.offset));
        let mut sites: Vec<_> = code
            .sites
            .iter()
            .map(|site| (site.location.0, site.kind))
            .collect();
        sites.retain(|site| !matches!(site.1, SiteKind::Frame(_) | SiteKind::Body));
        sites.sort_by_key(|site| site.0);
        let expected = [
            (0x10, SiteKind::Access(user(1))),
            (0x30, SiteKind::Trap(user(2))),
            (0x40, SiteKind::Trap(user(2))),
            (0x60, SiteKind::Access(TrapCode::HEAP_OOB)),
            (0x70, SiteKind::Call),
        ];
        assert_eq!(sites, expected, "{config:?}");
    }
}

#[test]
fn a_null_check_comes_before_the_load_that_relies_on_it() {
    let module = parse(
        "function %f(i64) -> i64 {
        block0(v0: i64):
            v1 = load.i32 user7 v0+16
            v2 = load.i64 notrap v0+24
            v3 = sextend.i64 v1
            v4 = isub v2, v3
            return v4
        }",
    );
    let check = SiteKind::Access(TrapCode::user(7).unwrap());
    for config in Config::all() {
        let mut compiler = config.compiler();
        let first = compiler.compile(&module.functions[0]).unwrap().sites[0];
        assert_eq!((first.offset, first.kind), (0, check), "{config:?}");
    }
}

#[test]
fn accesses_with_different_trap_codes_stay_apart() {
    let module = parse(
        "function %f(i64, i32) {
        block0(v0: i64, v1: i32):
            v2 = load.i32 user1 v0
            v3 = iadd v2, v1
            store user2 v3, v0
            return
        }",
    );
    let expected = [1, 2].map(|code| SiteKind::Access(TrapCode::user(code).unwrap()));
    for config in Config::all() {
        let mut compiler = config.compiler();
        let sites = &compiler.compile(&module.functions[0]).unwrap().sites;
        assert!(
            sites.iter().map(|site| site.kind).eq(expected),
            "{config:?}: {sites:?}"
        );
    }
}
