//! What can end a run early, and the message for it.

use isle_syntax::{Code, Diagnostic, Span};

use super::{Call, Heap, MAX_CALL_DEPTH, MAX_RESULTS, MAX_VALUES, Value};
use crate::{ConstId, Constructor, MAX_NESTED_CHANGES, Program, RuleId};

/// Why a run of the interpreter ended without a result.
#[derive(Clone, Debug)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// Where, if it has a place in the rules.
    pub span: Option<Span>,
    /// The innermost calls in progress, innermost first.
    pub during: Vec<Call>,
}

/// What can go wrong in a run.
#[derive(Clone, Debug)]
pub enum FaultKind {
    /// No rule of a total term matches the first call of `during`. Generated code panics.
    NoRule,
    /// The host has no answer for this call.
    UnknownConstructor(Call),
    /// The host has no answer for this call of an extractor.
    UnknownExtractor(Call),
    /// A test or some arithmetic needs the value of this constant.
    UnknownConstant(ConstId),
    /// The run has used all of this much fuel.
    OutOfFuel(u64),
    /// A `rewrite` has come back to `tree` by these rules; or, unless it `repeats`, has passed the
    /// limit on nested changes there.
    Endless {
        /// The rules that fired.
        rules: Vec<RuleId>,
        /// The tree at which rewriting was stopped.
        tree: Value,
        /// Whether that tree had been seen before.
        repeats: bool,
    },
    /// Calls nest deeper than [`MAX_CALL_DEPTH`](super::MAX_CALL_DEPTH).
    TooDeep,
    /// The run has built more than [`MAX_VALUES`](super::MAX_VALUES) values.
    TooManyValues,
    /// A call has more than [`MAX_RESULTS`](super::MAX_RESULTS) results.
    TooManyResults,
}

impl Fault {
    pub(super) const CALLS_SHOWN: usize = 3;

    pub(super) fn new(kind: FaultKind, span: Option<Span>) -> Fault {
        Fault {
            kind,
            span,
            during: Vec::new(),
        }
    }

    /// The fault as a message for the user.
    pub fn diagnostic(&self, program: &Program, heap: &Heap) -> Diagnostic {
        let text = |call: &Call| heap.brief_call(program, call.term, &call.args);
        let limit = |message: String| Diagnostic::error(Code::RunLimit, message);
        let needs_host = |message: String| Diagnostic::error(Code::NeedsHost, message);
        let mut during = self.during.iter();
        let diagnostic = match &self.kind {
            FaultKind::NoRule => {
                let call = during.next().map(text).unwrap_or_default();
                Diagnostic::error(Code::NoRule, format!("no rule matches `{call}`"))
                    .note("the term is not `partial`, so generated code would panic here")
            }
            FaultKind::UnknownConstructor(call) => {
                let call = text(call);
                needs_host(format!("only the host knows the result of `{call}`"))
                    .note(format!("in a test, write `(stub {call} VALUE)`"))
            }
            FaultKind::UnknownExtractor(call) => {
                let term = &program.terms[call.term];
                let (name, input) = (&term.name, heap.brief(program, call.args[0]));
                let is_ambiguous = matches!(term.constructor, Some(Constructor::Extern(_)));
                let which = if is_ambiguous { "extractor " } else { "" };
                let outputs = " VALUE".repeat(term.params.len());
                needs_host(format!(
                    "only the host knows what the extractor `{name}` makes of `{input}`"
                ))
                .note(format!(
                    "in a test, write `(stub ({which}{name} {input}){outputs})`"
                ))
            }
            FaultKind::UnknownConstant(id) => {
                let name = &program.constants[*id].name;
                needs_host(format!("only the host knows the value of `{name}`"))
                    .note(format!("in a test, write `(stub {name} VALUE)`"))
            }
            FaultKind::OutOfFuel(fuel) => {
                limit(format!("stopped at the limit of {fuel} attempts to match"))
                    .note("the rules may never finish; if they do, raise the limit with `--fuel`")
            }
            FaultKind::Endless {
                rules,
                tree,
                repeats,
            } => {
                let (names, tree) = (program.name_rules(rules), heap.brief(program, *tree));
                let message = match repeats {
                    true => format!("rewriting never ends: it comes back to `{tree}` by {names}"),
                    false => format!(
                        "rewriting by {names} goes on past the limit of {MAX_NESTED_CHANGES} nested changes, at `{tree}`"
                    ),
                };
                let spans = rules.iter().map(|&rule| program.rules[rule].pattern_span);
                spans.fold(
                    Diagnostic::error(Code::EndlessRewrite, message),
                    Diagnostic::at,
                )
            }
            FaultKind::TooDeep => limit(format!(
                "calls nest deeper than the limit of {MAX_CALL_DEPTH}"
            ))
            .note("the recursion may have no end; tail calls do not count towards the limit"),
            FaultKind::TooManyValues => limit(format!(
                "the rules built more than the limit of {MAX_VALUES} values"
            )),
            FaultKind::TooManyResults => limit(format!(
                "a `multi` term gave more than the limit of {MAX_RESULTS} results"
            )),
        };
        let located = self.span.into_iter().fold(diagnostic, Diagnostic::at);
        during.fold(located, |diagnostic, call| {
            diagnostic.note(format!("in the call `{}`", text(call)))
        })
    }
}
