//! What the compilers are given.

use isle_llc::Arch;
use isle_testkit::cranelift::Cranelift;
use isle_testkit::cranelift_suite;
use isle_testkit::generate::program_of_size;

pub struct Workload {
    pub name: &'static str,
    /// One for each module.
    pub texts: Vec<String>,
}

/// Modules that Cranelift cannot compile for `arch` are left out.
pub fn all(arch: Arch) -> Vec<Workload> {
    let workload = |name, texts: &mut dyn Iterator<Item = String>, count| {
        // Cranelift panics on a few valid functions.
        let compiles = |text: &String| {
            [true, false].into_iter().all(|optimize| {
                std::panic::catch_unwind(|| Cranelift::new(arch, optimize, true).accepts(text))
                    .unwrap_or(false)
            })
        };
        Workload {
            name,
            texts: texts.filter(compiles).take(count).collect(),
        }
    };
    let suite = cranelift_suite().unwrap_or_default();
    let mut files = suite
        .iter()
        .map(|path| functions_only(&std::fs::read_to_string(path).unwrap()));
    let mut all = vec![
        workload("suite", &mut files, usize::MAX),
        workload(
            "large",
            &mut (0..).map(|seed| program_of_size(seed, 200).text),
            1,
        ),
    ];
    all.retain(|workload| !workload.texts.is_empty());
    all
}

/// Without comments, and without the header lines for which Cranelift's reader would build targets.
fn functions_only(text: &str) -> String {
    let lines = text
        .lines()
        .map(|line| line.split(';').next().unwrap_or_default());
    let lines = lines
        .skip_while(|line| !line.starts_with("function"))
        .filter(|line| !line.is_empty());
    lines.flat_map(|line| [line, "\n"]).collect()
}
