//! The table of diagnostic codes. `docs/diagnostics.md` has an example of each, which a test checks.

use std::fmt;

macro_rules! codes {
    ($($code:ident $name:literal $meaning:literal;)*) => {
        /// The kind of fault that a diagnostic reports. The code of a lint is also its name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $(#[doc = concat!("`", $name, "`: ", $meaning, ".")] $code,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$code),*];

            /// The code as users see it, in the brackets of `error[...]`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Code::$code => $name,)*
                }
            }
        }
    };
}

codes! {
    Overlap "overlap" "two rules match one input, and neither beats the other";
    ShadowedRule "shadowed-rule" "a rule that one of higher priority always beats";
    Contradiction "contradiction" "a left side that no input matches";
    NonExhaustiveMatch "non-exhaustive-match" "a value that no arm of a `match` takes";
    Undecided "undecided" "the analysis gave up on a question that must be answered";

    MisleadingVariable "misleading-variable" "a variable that reads like a test, or a test like a variable";
    HiddenRule "hidden-rule" "a rule that can never fire";
    NeverCheapest "never-cheapest" "a rule of a `cheapest` term that other rules always undercut";
    Gap "gap" "an input that no rule of a total term matches";
    MissingRec "missing-rec" "a recursive term that is not declared `rec`";
    InfallibleGuard "infallible-guard" "a guard that cannot fail";
    DuplicateRule "duplicate-rule" "a rule of a `multi` term that repeats another";
    DuplicateRuleName "duplicate-rule-name" "two rules with one name";
    IgnoredArgument "ignored-argument" "a pattern that a macro never tests";
    IdleComm "idle-comm" "a `comm` around nothing commutative";
    RuleLoop "rule-loop" "rules that rewrite or call each other for ever";
    HiddenChildren "hidden-children" "a field that may hold trees which rewriting cannot see";
    AnalysisBudget "analysis-budget" "a search for hidden rules or gaps that gave up";
    UnusedTerm "unused-term" "a term that nothing calls or matches";
    UnusedVariable "unused-variable" "a variable that is never used";
    NeedlessPriority "needless-priority" "a priority that changes nothing";
    UnknownLint "unknown-lint" "a level set for a lint that does not exist";

    UnreadableFile "unreadable-file" "an input that cannot be read";
    UnwritableFile "unwritable-file" "an output that cannot or must not be written";
    Unbalanced "unbalanced" "a parenthesis without its partner";
    Syntax "syntax" "a malformed word or form";
    Limit "limit" "input that is larger or deeper than islec allows";

    UnknownName "unknown-name" "a name that nothing defines";
    DuplicateDefinition "duplicate-definition" "a name that is defined twice";
    UndefinedTerm "undefined-term" "a term that is declared, but has no rules and no `extern`";
    BadDeclaration "bad-declaration" "a declaration whose parts do not go together";
    BadImport "bad-import" "a Rust type that cannot be imported";
    BadRewrite "bad-rewrite" "a `rewrite` with an unfit step or tree";
    RecursiveMacro "recursive-macro" "a macro that uses itself";
    RecursiveType "recursive-type" "a type that contains itself outside a region";
    RustName "rust-name" "a name that the generated Rust cannot use";

    TypeMismatch "type-mismatch" "a value of another type than is wanted";
    ArgumentCount "argument-count" "too many or too few arguments";
    LiteralRange "literal-range" "a number that does not fit its type";
    BareVariant "bare-variant" "a variant that is written like a variable";
    AmbiguousAnd "ambiguous-and" "an `and` that could be the form or a term";
    OrBindings "or-bindings" "alternatives that bind different variables";
    NoExtractor "no-extractor" "a term in a pattern that cannot be matched";
    NoConstructor "no-constructor" "a term in an expression that cannot be called";

    Cheapest "cheapest" "a `cheapest` term or a cost that breaks their rules";
    ImpureCall "impure-call" "a call with effects where only pure ones may stand";
    PartialCall "partial-call" "a call that may fail where nothing may";
    Multi "multi" "a `multi` term used as it cannot be";
    Region "region" "a value that could outlive its region";
    UsedTwice "used-twice" "a `once` value that may be used more than once";
    BorrowEscapes "borrow-escapes" "a borrowed value that is kept or given away";

    TestFailed "test-failed" "a `test` whose result is not the expected one";
    BadStub "bad-stub" "a stub that cannot stand in for the host";
    NoRule "no-rule" "a call of a total term that no rule matched";
    NeedsHost "needs-host" "a run that reached an extern with no stub";
    EndlessRewrite "endless-rewrite" "a `rewrite` that does not end";
    RunLimit "run-limit" "a run that took too many steps, or too much room";

    Manifest "manifest" "a fault in `isle.toml`";
    Adopt "adopt" "a project that `islec adopt` cannot set up";
    IncompleteSet "incomplete-set" "a rule set of which some files are missing";
    NoTrie "no-trie" "a term or path that `islec trie` cannot show";
    BadCounts "bad-counts" "coverage counts that are unreadable, or of other rules";
    UnfiredRule "unfired-rule" "a rule that coverage counts show has never fired";
    Internal "internal" "a fault in islec itself";

    Refuted "refuted" "a rule with a counterexample";
    BadSpec "bad-spec" "a specification that is malformed or ill-typed";
    UnusedSpec "unused-spec" "a specification of something that is not there";
    NoSolver "no-solver" "no SMT solver could be run";
    Unknown "unknown" "a rule that is neither proved nor refuted";
    Unspecified "unspecified" "a rule whose proof lacks a specification";
    Unproved "unproved" "a run of the verifier that proved less than was asked";
}

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}
