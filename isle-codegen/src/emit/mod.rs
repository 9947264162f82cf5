//! Writes Rust.
//!
//! In compact output each term is one line, and the helpers cut from large terms fill a fixed
//! number of one-line modules. So an edit to a rule moves nothing but its own line's neighbours,
//! and rustc reuses its work on everything else.

mod action;
mod announce;
mod bitwise;
mod cheapest;
mod choice;
mod context;
mod drivers;
mod iterator_protocol;
mod library;
mod lists;
mod locals;
mod matching;
mod print;
mod regions;
mod scope;
mod seen;
mod spelling;
mod term;
mod types;

use std::collections::BTreeSet;

use isle_sema::cheapest::{COSTS_SOURCE, Helper};
use isle_sema::clauses::Case;
use isle_sema::{Checked, Origin, Table, TermId, TypeId};
use isle_syntax::{Sources, parallel};
use proc_macro2::TokenStream;
use quote::quote;
use rustc_hash::FxHashMap;

use crate::coverage::Numbering;
use crate::{Options, names, shape};
use print::print;
use scope::allow_lints;
use spelling::{Spelling, string};
use term::{HELPER_MODULES, TermCode, emit_term};

/// What the writers of all terms read.
struct Shared<'a> {
    sources: &'a Sources,
    checked: &'a Checked,
    options: &'a Options,
    spelling: Spelling<'a>,
    loops: Table<TermId, Option<shape::Looping>>,
    /// The functions of terms that the host does not call.
    private_names: FxHashMap<TermId, String>,
    /// The terms that stand in for `cheapest` ones.
    helpers: &'a [(TermId, Helper)],
    rewrites: Vec<&'a isle_sema::Rewrite>,
    /// The name of each file, as it is shown in string literals and as it is shown in comments.
    file_names: Vec<(String, String)>,
    coverage: Option<Numbering>,
    /// The name of the method of `Context` that is told of each rule, if rules are traced.
    trace_method: Option<String>,
}

impl Shared<'_> {
    fn function_name(&self, term: TermId) -> String {
        if let Some(rewrite) = self.spelling.program.terms[term].rewrite() {
            return drivers::inner_name(self.spelling.program, rewrite);
        }
        self.private_names
            .get(&term)
            .cloned()
            .unwrap_or_else(|| names::constructor(self.spelling.program, term))
    }
}

fn private_names(checked: &Checked, options: &Options) -> FxHashMap<TermId, String> {
    let (terms, mut counts) = (&checked.program.terms, FxHashMap::default());
    let name = |(id, term): (TermId, &isle_sema::Term)| {
        if options.returns_iterators() && iterator_protocol::has_many_results(term) {
            return Some((id, format!("isle_fill_{}", term.name)));
        }
        let Origin::Match {
            owner: Some(owner), ..
        } = term.origin
        else {
            return None;
        };
        let count: &mut usize = counts.entry(owner).or_default();
        *count += 1;
        Some((id, format!("isle_match_{count}_in_{}", terms[owner].name)))
    };
    terms.iter().filter_map(name).collect()
}

enum Job {
    Types,
    Context,
    Term(TermId),
}

pub(crate) fn emit(sources: &Sources, checked: &Checked, options: &Options) -> String {
    let lowered = isle_sema::cheapest::lower(checked);
    let (checked, helpers) = match &lowered {
        Some(lowered) => (&lowered.checked, &lowered.helpers[..]),
        None => (checked, &[][..]),
    };
    let program = &checked.program;
    let mut private_names = private_names(checked, options);
    private_names.extend(
        helpers
            .iter()
            .map(|(id, helper)| (*id, cheapest::helper_name(program, helper))),
    );
    let shown_names = sources
        .files()
        .iter()
        .map(|file| options.shown_name(file.name()));
    let shared = Shared {
        sources,
        checked,
        options,
        spelling: Spelling::new(program),
        loops: shape::find_loops(checked),
        private_names,
        helpers,
        rewrites: drivers::rewrites(program),
        coverage: options.coverage.then(|| Numbering::of(sources)),
        trace_method: options.trace.then(|| names::trace_method(program)),
        file_names: shown_names
            .map(|name| (name.clone(), announce::comment_text(&name)))
            .collect(),
    };
    let is_built = |term: &isle_sema::Term| {
        !term.rules.is_empty() && !matches!(term.origin, Origin::Match { owner: None, .. })
    };
    let terms = program
        .terms
        .iter()
        .filter(|(_, term)| is_built(term))
        .map(|(id, _)| Job::Term(id));
    let mut jobs: Vec<(usize, Job)> = [Job::Types, Job::Context]
        .into_iter()
        .chain(terms)
        .enumerate()
        .collect();
    // The largest first, so that no core is left waiting for it at the end.
    jobs.sort_by_key(|(_, job)| {
        std::cmp::Reverse(if let Job::Term(term) = job {
            program.terms[*term].rules.len()
        } else {
            100
        })
    });
    let mut written = parallel::map(&jobs, |(position, job)| (*position, run(&shared, job)));
    written.sort_unstable_by_key(|&(position, _)| position);
    assemble(&shared, written.into_iter().map(|(_, code)| code).collect())
}

fn run(shared: &Shared<'_>, job: &Job) -> TermCode {
    let spelling = &shared.spelling;
    let mut variables = Default::default();
    let items = match *job {
        Job::Term(term) => {
            let mut code = emit_term(shared, term);
            // The rules of a `cheapest` term are emitted twice, to cost them and to run them. The
            // index lists them once.
            if shared
                .helpers
                .iter()
                .any(|(id, helper)| *id == term && matches!(helper, Helper::Costs(_)))
            {
                code.index.clear();
            }
            return code;
        }
        Job::Types => {
            let mut items =
                types::definitions(shared.checked, spelling, shared.options.plain_derives);
            if !spelling.program.regions.is_empty() {
                items.extend(
                    spelling
                        .program
                        .regions
                        .ids()
                        .flat_map(|region| regions::arena(spelling, region)),
                );
                items.extend(drivers::drivers(shared.checked, spelling, &shared.rewrites));
            }
            items
        }
        Job::Context => {
            variables = context::argument_names(spelling);
            let mut items = context::context_trait(shared);
            if shared.options.returns_iterators() {
                items.extend(iterator_protocol::constructors(shared));
            }
            if !shared.helpers.is_empty() {
                items.extend(cheapest::items(shared));
            }
            items
        }
    };
    let exports = items.iter().filter_map(|item| item.export.as_ref());
    let exports = exports.map(ToString::to_string).collect();
    let items = items
        .into_iter()
        .map(|item| print(item.tokens, shared.options))
        .collect();
    TermCode {
        items,
        exports,
        variables,
        ..TermCode::default()
    }
}

/// The module `isle_support`: those files of `support/` that this output needs, as they are.
fn support(shared: &Shared<'_>, checks_constants: bool) -> String {
    let program = shared.spelling.program;
    let has_regions = program
        .regions
        .ids()
        .any(|region| Some(region) != program.host_region)
        || program.types.values().any(|ty| ty.region.is_some());
    let returns_iterators = shared.options.returns_iterators();
    let has_rewrites = !shared.rewrites.is_empty();
    let has_costs = !shared.helpers.is_empty();
    let files = [
        ("mod costs {\n", has_costs),
        (COSTS_SOURCE, has_costs),
        ("}\n", has_costs),
        (include_str!("../support/selection.rs"), has_costs),
        (include_str!("../support/prelude.rs"), true),
        (include_str!("../support/iterators.rs"), true),
        (
            include_str!("../support/data.rs"),
            shared.spelling.has_data_types() || has_rewrites,
        ),
        (
            include_str!("../support/item_iterators.rs"),
            returns_iterators,
        ),
        (include_str!("../support/distinct.rs"), checks_constants),
        (include_str!("../support/arena.rs"), has_regions),
        (include_str!("../support/endless.rs"), has_rewrites),
    ];
    let mut text = allow_lints() + "mod isle_support {\n";
    text.extend(
        files
            .iter()
            .filter(|(_, wanted)| *wanted)
            .map(|&(file, _)| file),
    );
    let endless = if has_rewrites { ", EndlessRewrite" } else { "" };
    let fuel = if has_regions { ", OutOfFuel" } else { "" };
    let wrapper = if returns_iterators {
        "ItemIterWrapper as "
    } else {
        ""
    };
    format!(
        "{text}}}\n{}pub use self::isle_support::{{ContextIter, {wrapper}ContextIterWrapper, IntoContextIter, Length{fuel}{endless}}};\n",
        allow_lints()
    )
}

fn assemble(shared: &Shared<'_>, codes: Vec<TermCode>) -> String {
    let compact = shared.options.compact;
    let mut out = String::from(
        "// Generated by islec; do not edit. The index at the end gives the place of each rule.\n\n",
    );
    out.extend([&allow_lints(), "use super::*;\n\n"]);
    if shared.options.host_allows_lints {
        out.push_str(include_str!("../support/lints.rs"));
    }
    out.push_str(&scope::bridges(shared));
    let distinct: BTreeSet<_> = codes.iter().flat_map(|code| &code.distinct).collect();
    let support = support(shared, compact || !distinct.is_empty());
    if compact {
        out.push_str(&support);
    }
    let exports = codes.iter().flat_map(|code| &code.exports);
    let exports: Vec<&str> = exports.map(String::as_str).collect();
    let variables = codes.iter().flat_map(|code| &code.variables);
    out.push_str(&scope::opening(
        shared,
        &exports,
        variables.map(String::as_str).collect(),
    ));
    let mut modules = vec![String::new(); HELPER_MODULES as usize];
    for code in &codes {
        code.items.iter().for_each(|item| out.extend([item, "\n"]));
        for (module, helper) in &code.helpers {
            if compact {
                modules[*module as usize].extend([helper, " "])
            } else {
                out.extend([helper, "\n"])
            }
        }
    }
    if compact && modules.iter().any(|module| !module.is_empty()) {
        for (number, helpers) in modules.iter().enumerate() {
            out.extend([
                "mod isle_helpers_",
                &number.to_string(),
                " { use super::*; ",
                helpers,
                "}\n",
            ]);
        }
    }
    for (ty, cases) in widest_sets(distinct) {
        out.extend([
            &print(
                assert_distinct(&shared.spelling, *ty, cases),
                shared.options,
            ),
            "\n",
        ]);
    }
    out.push_str("}\n\n");
    if !compact {
        out.extend([&support, "\n"]);
    }
    if let Some(numbering) = &shared.coverage {
        out.extend([&allow_lints(), &numbering.runtime(), "\n"]);
    }
    out.extend(codes.iter().map(|code| code.index.as_str()));
    out
}

/// The sets of cases that must be checked for duplicates. A subset of one of the 64 largest needs no
/// check of its own.
fn widest_sets(sets: BTreeSet<&(TypeId, Vec<Case>)>) -> Vec<&(TypeId, Vec<Case>)> {
    let mut sets: Vec<_> = sets.into_iter().collect();
    sets.sort_by_key(|(_, cases)| std::cmp::Reverse(cases.len()));
    let mut kept: Vec<&(TypeId, Vec<Case>)> = Vec::new();
    for set @ (ty, cases) in sets {
        if !kept.iter().take(64).any(|(other, wider)| {
            other == ty && cases.iter().all(|case| wider.binary_search(case).is_ok())
        }) {
            kept.push(set);
        }
    }
    kept
}

/// Makes rustc fail if two cases of one `match` are equal, and name both.
fn assert_distinct(spelling: &Spelling<'_>, ty: TypeId, cases: &[Case]) -> TokenStream {
    let names = cases.iter().map(|&case| match case {
        Case::Const(constant) => string(&spelling.program.constants[constant].name),
        Case::Literal(literal) => string(&literal.to_string()),
        Case::Variant(variant) => string(&spelling.program.terms[variant].name),
    });
    let values: Vec<_> = cases.iter().map(|&case| spelling.case(ty, case)).collect();
    let (positions, past) = (
        (0..cases.len()).map(proc_macro2::Literal::usize_unsuffixed),
        proc_macro2::Literal::usize_unsuffixed(0),
    );
    let (lifetimes, ty) = (
        spelling.lifetimes(&spelling.program.types[ty].lifetimes),
        spelling.ty(ty),
    );
    quote! {
        const _: () = {
            const fn isle_first #lifetimes(result: &#ty) -> usize {
                match *result { #(#values => #positions,)* _ => #past }
            }
            isle_support::assert_distinct(&[#(#names),*], &[#(isle_first(&#values)),*]);
        };
    }
}
