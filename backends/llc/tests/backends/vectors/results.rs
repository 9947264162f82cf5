//! The cases: trip counts, alignments, overlaps, guard pages, traps and random loops.

use super::arena::{Case, SIZE, Suite, cpus, is_vectorized};
use super::bodies::{self, named};
use super::loops::{Addressing, Body, Exit, Spelling};
use super::random;
use fastrand::Rng;
use isle_llc::{Arch, Cpu};

const K: u64 = 0x1234_5678_9abc_def3;

/// Arrays that lie apart. The one at position `last` ends at the guard page, and the next starts at
/// the other.
fn apart(body: &Body, spelling: Spelling, turns: u64, last: usize) -> Case {
    let elements = turns as i64 * spelling.copies;
    let arrays = std::array::from_fn(|array| {
        let stride = body.strides[array];
        // Some bodies reach for the next element too, or into a table.
        let beyond = if body.code.contains('+') { stride } else { 0 };
        let size = if stride == 0 {
            256
        } else {
            elements * stride.abs() + beyond
        };
        let start = [SIZE as i64 - size, 0, SIZE as i64 / 3 + 1][(array + 3 - last) % 3];
        (start + if stride < 0 { size + stride } else { 0 }) as u64
    });
    Case {
        arrays,
        turns,
        k: K,
    }
}

fn some_counts(body: &Body, spelling: Spelling) -> [Case; 3] {
    let mut last = 0..;
    [37, 256, 299].map(|elements| {
        apart(
            body,
            spelling,
            elements / spelling.copies as u64,
            last.next().unwrap(),
        )
    })
}

/// The first CPU with all that the bodies need, and aarch64.
fn capable() -> [Cpu; 2] {
    [
        Cpu::with_features(Arch::X64, &["avx2"]).unwrap(),
        Cpu::baseline(Arch::Aarch64),
    ]
}

const BACKWARDS: Spelling = Spelling {
    addressing: Addressing::Pointers,
    exit: Exit::Top,
    is_backwards: true,
    ..Spelling::PLAIN
};

#[test]
fn ordinary_loops_are_vectorised() {
    let (mut suite, mut missed) = (Suite::default(), Vec::new());
    for body in bodies::vectorized() {
        for spelling in [Spelling::PLAIN, Spelling::WASM] {
            suite.add(&body, spelling, some_counts(&body, spelling));
            let misses = capable()
                .into_iter()
                .filter(|&cpu| !is_vectorized(cpu, &body, spelling));
            missed.extend(
                misses.map(|cpu| format!("{} by {} on {}", body.name, spelling.copies, cpu.arch())),
            );
        }
    }
    suite.check(&cpus());
    suite.check_with_avx512();
    assert!(missed.is_empty(), "{missed:#?}");
}

/// LLVM narrows such a total once in each turn, however many elements that takes.
#[test]
fn totals_that_are_narrowed_again() {
    let mut suite = Suite::default();
    for code in [
        "$x = uload8.i32 $a; $t = band_imm $total, 255; $next = umax $x, $t",
        "$x = sload8.i32 $a; $r = ireduce.i16 $total; $t = sextend.i32 $r; $next = smin $t, $x",
    ] {
        let body = Body {
            code: code.into(),
            ..named("count")
        };
        assert!(
            is_vectorized(capable()[0], &body, Spelling::PLAIN),
            "{code}"
        );
        suite.add(&body, Spelling::PLAIN, some_counts(&body, Spelling::PLAIN));
    }
    suite.check(&cpus());
}

/// LLVM adds to an even index by `bor`, and subtracts it by `bxor`.
#[test]
fn indexes_with_low_bits_set() {
    let mut suite = Suite::default();
    for (shift, expected) in [(1, true), (0, false)] {
        let code = format!("$j = ishl_imm $i, {shift}; $odd = bor_imm $j, 1; $down = bnot $j; $lower = bxor_imm $j, -2
                $p = iadd $a, $down; $q = iadd $a, $lower; $r = iadd $out, $j; $s = iadd $out, $odd
                $x = load.i8 $p; $y = load.i8 $q; store $x, $r; store $y, $s");
        let body = Body {
            code,
            strides: [0; 3],
            ..named("add_bytes")
        };
        assert_eq!(
            is_vectorized(capable()[0], &body, Spelling::PLAIN),
            expected
        );
        let (arrays, turns) = ([1000, 0, 2000], 150);
        suite.add(
            &body,
            Spelling::PLAIN,
            [Case {
                arrays,
                turns,
                k: K,
            }],
        );
    }
    assert_eq!(suite.check(&[Cpu::native()]), 0);
}

#[test]
fn near_misses_are_not() {
    let mut suite = Suite::default();
    for body in bodies::near_misses() {
        for spelling in [Spelling::PLAIN, Spelling::WASM] {
            assert!(
                !is_vectorized(capable()[0], &body, spelling),
                "{}",
                body.name
            );
            suite.add(&body, spelling, some_counts(&body, spelling));
        }
    }
    suite.check(&[Cpu::native()]);
}

#[test]
fn every_trip_count_beside_a_guard_page() {
    let mut suite = Suite::default();
    let loops = [
        ("add_bytes", Spelling::PLAIN),
        ("xor_and_store", BACKWARDS),
        ("reverse_and_widen", Spelling::PLAIN),
        ("sum_bytes", Spelling::WASM),
        ("narrow", Spelling::WASM),
        ("widen_far", Spelling::PLAIN),
        ("xor_and_store", Spelling::PLAIN),
    ];
    for (name, spelling) in loops {
        let body = named(name);
        let counts = 0..=300 / spelling.copies as u64;
        suite.add(
            &body,
            spelling,
            counts.map(|turns| apart(&body, spelling, turns, 2 * (turns / 7 % 2) as usize)),
        );
    }
    assert_eq!(suite.check(&cpus()), 0);
}

#[test]
fn every_misalignment() {
    let mut suite = Suite::default();
    for name in ["add_bytes", "add_words", "widen"] {
        let case = |shift| Case {
            arrays: [shift, 2048 + shift * 5 % 64, 4096 + shift * 27 % 64],
            turns: 131,
            k: K,
        };
        suite.add(&named(name), Spelling::PLAIN, (0..64).map(case));
    }
    assert_eq!(suite.check(&cpus()), 0);
}

#[test]
fn every_overlap() {
    let mut suite = Suite::default();
    let unrolled_backwards = Spelling {
        is_backwards: true,
        ..Spelling::WASM
    };
    // Each has at least one trip of four vectors of 512 bits, and all the distances that it spans.
    let loops = [
        ("copy", Spelling::PLAIN, 130),
        ("add_words", BACKWARDS, 34),
        ("add_words", unrolled_backwards, 9),
        ("two_stores", Spelling::WASM, 17),
        ("store_then_load", Spelling::PLAIN, 130),
        ("narrow", Spelling::PLAIN, 66),
        ("reverse", Spelling::PLAIN, 33),
    ];
    for (name, spelling, turns) in loops {
        let case = |out| Case {
            arrays: [4096, 0, out],
            turns,
            k: K,
        };
        suite.add(&named(name), spelling, (4096 - 270..4096 + 270).map(case));
    }
    let on_the_fixed_word = |b| Case {
        arrays: [0, b, 4096],
        turns: 33,
        k: K,
    };
    suite.add(
        &named("fixed_load"),
        Spelling::PLAIN,
        (4090..4096 + 140).map(on_the_fixed_word),
    );
    assert_eq!(suite.check(&cpus()), 0);
}

#[test]
fn a_constant_distance_limits_the_trip() {
    let mut suite = Suite::default();
    for distance in [-40, -1, 1, 7, 15, 16, 17, 31, 32, 33, 63, 64, 127, 128] {
        let body = Body {
            code: format!("$x = load.i8 $a; $y = iadd_imm $x, 3; store $y, $a{distance:+}"),
            ..named("add_bytes")
        };
        for spelling in [Spelling::PLAIN, BACKWARDS] {
            let lag = if spelling.is_backwards {
                -distance
            } else {
                distance
            };
            let expected = !(0..16).contains(&lag);
            assert_eq!(
                is_vectorized(capable()[0], &body, spelling),
                expected,
                "{lag}"
            );
            let (arrays, turns) = ([1000, 0, 0], 290);
            suite.add(
                &body,
                spelling,
                [Case {
                    arrays,
                    turns,
                    k: K,
                }],
            );
        }
    }
    suite.check(&[Cpu::native()]);
}

/// What has been stored when a loop traps is compared too.
#[test]
fn traps_stay_where_they_were() {
    let mut suite = Suite::default();
    let plain = |addressing, exit| Spelling {
        addressing,
        exit,
        ..Spelling::PLAIN
    };
    let (heap, faulting) = (
        plain(Addressing::Heap, Exit::Top),
        plain(Addressing::Faulting, Exit::Bottom),
    );
    let backwards = Spelling {
        is_backwards: true,
        ..heap
    };
    for (name, spelling, expected) in [
        ("add_bytes", heap, true),
        ("add_bytes", backwards, true),
        ("add_bytes", Spelling::WASM, true),
        ("add_bytes", faulting, false),
        ("minimum", faulting, true),
    ] {
        let body = named(name);
        assert_eq!(
            is_vectorized(capable()[0], &body, spelling),
            expected,
            "{spelling:?}"
        );
        let cases = (0..3).flat_map(|array| {
            [-70, -1, 0, 1, 2, 33, 159].map(|excess: i64| {
                let mut case = apart(&body, spelling, 160 / spelling.copies as u64, 0);
                case.arrays = [1000, 2000, 3000];
                // A pointer that passes below the heap wraps.
                case.arrays[array] = if spelling.is_backwards {
                    -excess
                } else {
                    SIZE as i64 - 160 + excess
                } as u64;
                case
            })
        });
        suite.add(&body, spelling, cases);
    }
    // With `a` outside the block, the load of `b` must not come first: it has no trap site.
    for (flags, expected) in [("notrap", false), ("notrap can_move", true)] {
        let code = format!(
            "$x = load.i8 $a; $y = load.i8 {flags} $b; $z = bor $x, $y; $next = umin $total, $z"
        );
        let body = Body {
            code,
            ..named("minimum")
        };
        assert_eq!(is_vectorized(capable()[0], &body, faulting), expected);
    }
    let (body, checked) = (
        named("add_words"),
        plain(Addressing::SignedIndex, Exit::Checked),
    );
    assert!(is_vectorized(capable()[0], &body, checked));
    let whole = apart(&body, checked, 64, 2);
    suite.add(&body, checked, (0..70).map(|k| Case { k, ..whole }));
    assert!(suite.check(&cpus()) > 100);
}

/// Where a 32-bit index wraps, the loop leaves the block, and faults. A vector loop that stepped a
/// 64-bit address in its place would not.
#[test]
fn indexes_that_wrap() {
    let mut suite = Suite::default();
    for (extend, wrap) in [("uextend", 0u32), ("sextend", 1 << 31)] {
        for (is_backwards, copies) in [(false, 1), (true, 1), (false, 4), (true, 4)] {
            let spelling = Spelling {
                is_backwards,
                copies,
                ..Spelling::PLAIN
            };
            let code = format!(
                "$w = iadd $i, $k; $j = ireduce.i32 $w; $e = {extend}.i64 $j; $p = iadd $out, $e
                $x = load.i8 $a; store $x, $p"
            );
            let body = Body {
                strides: [1, 0, 0],
                code,
                ..named("add_bytes")
            };
            assert!(is_vectorized(capable()[0], &body, spelling), "{spelling:?}");
            let cases = [1, 2, 5, 100, 157, 158, 159, 160, 161, 400].map(|before: u32| {
                let (k, first) = (
                    wrap.wrapping_sub(before),
                    if is_backwards { 159 } else { 0 },
                );
                let index = k.wrapping_add(first);
                let index = if wrap == 0 {
                    i64::from(index)
                } else {
                    i64::from(index as i32)
                };
                Case {
                    arrays: [0, 0, (4096 - index) as u64],
                    turns: 160 / copies as u64,
                    k: k.into(),
                }
            });
            suite.add(&body, spelling, cases);
        }
    }
    assert_eq!(suite.check(&[Cpu::native()]), 8 * 7);
}

#[test]
fn every_spelling_is_vectorised() {
    let (mut suite, mut rng) = (Suite::default(), Rng::with_seed(1));
    for name in ["copy", "count_up", "sum"].repeat(14) {
        let (body, spelling) = (named(name), random::spelling(&mut rng));
        assert!(
            is_vectorized(capable()[0], &body, spelling),
            "{name} {spelling:?}"
        );
        let counts = [0, 1, 15, 16, 17, 63, 64, 65];
        suite.add(
            &body,
            spelling,
            counts.map(|turns| apart(&body, spelling, turns, 0)),
        );
    }
    assert_eq!(
        suite.check(&[Cpu::native(), Cpu::baseline(Arch::Aarch64)]),
        0
    );
}

/// More seeds, for a long run: `VECTOR_SEEDS=0..5000 cargo test --release random_loops`.
#[test]
fn random_loops() {
    let seeds = std::env::var("VECTOR_SEEDS").unwrap_or("0..100".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let (cpus, mut vectorized) = (cpus(), 0);
    let mut suites: Vec<Suite> = cpus.iter().map(|_| Suite::default()).collect();
    for seed in seeds.clone() {
        let mut rng = Rng::with_seed(seed);
        let (body, spelling) = (random::body(&mut rng), random::spelling(&mut rng));
        let cpu = seed as usize % cpus.len();
        vectorized += usize::from(is_vectorized(cpus[cpu], &body, spelling));
        let cases = some_counts(&body, spelling).map(|case| Case {
            k: rng.u64(..),
            ..case
        });
        suites[cpu].add(&body, spelling, cases);
    }
    suites[0].check_with_avx512();
    for (suite, cpu) in suites.iter().zip(cpus) {
        assert_eq!(suite.check(&[cpu]), 0);
    }
    assert!(
        3 * vectorized > seeds.count(),
        "only {vectorized} are vectorised"
    );
}
