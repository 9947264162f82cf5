//! Times our code for loops of bit tricks, arithmetic and checksums, beside the code of gcc, clang,
//! rustc and Cranelift for this machine's CPU. It prints tables, and draws the manual's chart.
//!
//! ```text
//! cargo bench -p isle-swar-benches                             # everything
//! cargo bench -p isle-swar-benches -- --quick 'spread|crc32c'  # loops whose names match
//! ```
//!
//! | Environment variable | Meaning |
//! |---|---|
//! | `GCC`, `CLANG`, `RUSTC` | The command for that compiler |
//! | `BYTES` | The size of every input, in place of the usual ones |
//! | `SWAR_JSON` | The file that the JSON job reads, in place of the output of `cargo metadata` |
//! | `ISLE_LLC` | More contestants: commands such as `old/isle-llc --cpu avx2`, separated by `;` |

mod chart;
mod contestants;
mod kernels;
mod turn;

use contestants::{COMPILERS, CRATES, Code, Loop, SCRATCH};
use isle_bench::{Races, Table, command, output, time};
use isle_llc::ir::{Function, Module};
use std::path::Path;
use std::{env, fs};

/// Three arrays of this size stay in the first-level cache.
const USUAL: &[usize] = &[8192];
const SHORT: &[usize] = &[3, 8, 32, 128];
const LONG: &[usize] = &[1024, 65536];

/// Loops that share a table, and a row of the chart.
struct Group<'a> {
    title: &'static str,
    loops: &'a [Function],
    inputs: Vec<&'a [u8]>,
}

fn json_text() -> Vec<u8> {
    match env::var_os("SWAR_JSON") {
        Some(path) => fs::read(path).unwrap(),
        None => output(&mut command("cargo metadata --format-version 1")).into_bytes(),
    }
}

/// Nanoseconds for each 8 bytes of input, for each of the loops. They must all agree.
fn race(races: &mut Races, name: &str, loops: &[Loop], input: &[u8]) -> Option<Vec<f64>> {
    let size = input.len();
    // One block, so that the arrays lie alike in every run. The gaps keep them off the same cache
    // sets. A loop that widens its elements needs an output of twice the size.
    let spacing = size.next_multiple_of(64) + 512;
    let mut memory = vec![0; 4 * spacing + 4096];
    let aligned = memory.as_ptr().align_offset(4096);
    let (out, rest) = memory[aligned..].split_at_mut(spacing + size.next_multiple_of(64));
    let (a, b) = rest.split_at_mut(spacing);
    a[..size].copy_from_slice(input);
    fastrand::Rng::with_seed(2).fill(b);
    // SAFETY: the arrays are separate, and large enough.
    let call = |code: Loop, out: &mut [u8]| unsafe {
        code(a.as_ptr(), b.as_ptr(), out.as_mut_ptr(), size)
    };

    let mut expected = None;
    let mut is_checked = vec![false; loops.len()];
    let seconds = races.run(name, loops.len(), |contestant, calls| {
        let code = loops[contestant];
        if !std::mem::replace(&mut is_checked[contestant], true) {
            out.fill(0);
            let answer = (call(code, out), out.to_vec());
            let agrees = *expected.get_or_insert(answer.clone()) == answer;
            assert!(
                agrees,
                "{name}: contestant {contestant} disagrees with the first"
            );
        }
        time(calls, || call(code, out))
    })?;
    Some(seconds.iter().map(|it| it * 8e9 / size as f64).collect())
}

fn table(races: &mut Races, group: &Group, contestants: &[(String, Code)]) -> Table {
    let takes_part = |code: &Code| group.loops.iter().any(|it| code.find(&it.name).is_some());
    let (names, codes): (Vec<&String>, Vec<&Code>) = (contestants.iter())
        .filter_map(|(name, code)| takes_part(code).then_some((name, code)))
        .unzip();
    let mut table = Table::new(&format!("{} (ns for 8 bytes)", group.title), &names)
        .against("best compiler", &COMPILERS)
        .against("Cranelift", &["Cranelift"])
        .against("best crate", &CRATES);
    for function in group.loops {
        let loops: Vec<Option<Loop>> = codes.iter().map(|code| code.find(&function.name)).collect();
        let present: Vec<Loop> = loops.iter().copied().flatten().collect();
        for input in &group.inputs {
            let name = format!("{} {}", function.name, input.len());
            if let Some(times) = race(races, &name, &present, input) {
                let mut times = times.into_iter();
                table.push(
                    &name,
                    loops
                        .iter()
                        .map(|it| it.and_then(|_| times.next()).unwrap_or(f64::NAN)),
                );
            }
        }
    }
    table
}

fn main() {
    let (streams, chains, plain) = (kernels::streams(), kernels::chains(), kernels::plain());
    let (bitwise, by_table) = (kernels::bitwise_checksums(), [kernels::table_checksum()]);
    let (json, morton) = ([kernels::json()], [kernels::morton()]);
    let contestants = contestants::all(&Module {
        functions: [
            &streams[..],
            &chains,
            &plain,
            &bitwise,
            &by_table,
            &json,
            &morton,
        ]
        .concat(),
        data: vec![kernels::crc_table()],
    });

    let chosen_size: Option<usize> = env::var("BYTES").ok().map(|bytes| bytes.parse().unwrap());
    let mut random = vec![0; chosen_size.unwrap_or(LONG[1])];
    fastrand::Rng::with_seed(1).fill(&mut random);
    let group = |title, loops, sizes: &[usize]| Group {
        title,
        loops,
        inputs: match chosen_size {
            Some(_) => vec![&random[..]],
            None => sizes.iter().map(|&size| &random[..size]).collect(),
        },
    };
    let text = json_text();
    let (main_streams, other_streams) = streams.split_at(kernels::MAIN_TRICKS);
    let (main_chains, other_chains) = chains.split_at(kernels::MAIN_TRICKS);
    let groups = [
        group("Streams of the six main tricks", main_streams, USUAL),
        group("Streams of other tricks", other_streams, USUAL),
        group("Streams of plain arithmetic", &plain, USUAL),
        group("Chains of the six main tricks", main_chains, USUAL),
        group("Chains of other tricks", other_chains, USUAL),
        group("Morton codes", &morton, USUAL),
        Group {
            title: "Finding the strings in JSON",
            loops: &json,
            inputs: vec![&text[..chosen_size.unwrap_or(usize::MAX).min(text.len())]],
        },
        group("CRCs bit by bit, 3 to 128 bytes", &bitwise, SHORT),
        group("CRCs bit by bit, 1 and 64 KiB", &bitwise, LONG),
        group("CRC-32 by table, 3 to 128 bytes", &by_table, SHORT),
        group("CRC-32 by table, 1 and 64 KiB", &by_table, LONG),
    ];

    let mut races = Races::from_args();
    let tables = groups.map(|group| (group.title, table(&mut races, &group, &contestants)));
    tables.iter().for_each(|(_, table)| print!("{table}"));
    let path = Path::new(SCRATCH).join("swar.svg");
    let rows = tables.map(|(title, table)| (title, table.ratios(0)));
    fs::write(&path, chart::draw(&rows)).unwrap();
    println!("\nThe chart is {}.", path.display());
}
