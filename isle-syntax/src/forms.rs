//! The table of the language's forms: every word that has a meaning of its own after a `(`.
//!
//! The reader and the checker recognise forms by it. The formatter takes their layout from it, and
//! the language server what to offer and which names to refuse. A test checks the editors' grammars
//! against it, and rewrites them if `ISLEC_BLESS=1`. So a new form takes one row here, and the code
//! that gives it its meaning.

use crate::{Items, Sexp};

/// Where a form may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// At the top level of a file.
    Definition,
    /// Inside a declaration, as `enum` is inside `type`.
    Declaration,
    /// Between a rule's priority and its pattern.
    RuleHead,
    /// Between a rule's pattern and its right side.
    Guard,
    /// Wherever a pattern may stand.
    Pattern,
    /// Wherever an expression may stand.
    Expression,
    /// Directly inside a `test` or one of its stubs.
    Test,
    /// Inside a form that only the verifier gives a meaning.
    Specification,
}

/// What a word means if the program declares a term of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// Still the form.
    Reserved,
    /// The term. Every new form where a term could stand yields, so that programs keep their meaning.
    Yields,
}

/// What one item after a form's word is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A pattern of this type.
    Pattern(Typed),
    /// An expression of this type.
    Expression(Typed),
    /// `((name [Type] value)...)`
    Bindings,
    /// `(PATTERN EXPRESSION)`, which matches the form's first part.
    Arm,
    /// The name of a type.
    TypeName,
    /// The name of a term.
    TermName,
    /// A new name, or anything else for which tools have nothing to offer.
    Other,
}

/// The type of a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typed {
    /// That of the whole form.
    Same,
    /// That of the items of the whole form, which is a list.
    Item,
    /// That of the part at this position.
    AsPart(usize),
    /// The built-in type with this name.
    Named(&'static str),
    /// Any type.
    Any,
}

/// How the formatter breaks a form across lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The parts line up under the first.
    Call,
    /// Never broken.
    Line,
    /// One part stays beside the word, and the others are indented below.
    Block,
    /// As a `let`, with its bindings lined up.
    Let,
    /// As a `rule`.
    Rule,
    /// As a `decl`.
    Decl,
    /// As a `type`.
    Type,
    /// As a `test`.
    Test,
}

/// One row of the table.
#[derive(Debug)]
pub struct Syntax {
    /// The word after the `(`.
    pub word: &'static str,
    /// Where the form may stand.
    pub place: Place,
    /// Whether it gives way to a term of the same name.
    pub claim: Claim,
    /// How it is formatted.
    pub layout: Layout,
    /// The last one stands for any that follow it.
    pub parts: &'static [Part],
    /// How it is written, for messages and completion.
    pub usage: &'static str,
    /// The bare words that have a meaning inside it.
    pub flags: &'static [&'static str],
}

macro_rules! forms {
    ($($place:ident {
        $($form:ident $word:literal $claim:ident $layout:ident [$($part:expr),*] $usage:literal $($flag:literal)*;)*
    })*) => {
        /// A form of the language.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Form {
            $($(#[doc = concat!("`", $usage, "`")] $form,)*)*
        }

        impl Form {
            /// Every form.
            pub const ALL: &[Form] = &[$($(Form::$form,)*)*];

            /// The form that a word starts in this place, unless it yields to a term.
            pub fn named(place: Place, word: &str) -> Option<Form> {
                match (place, word) {
                    $($((Place::$place, $word) => Some(Form::$form),)*)*
                    _ => None,
                }
            }

            /// Its row of the table.
            pub fn syntax(self) -> &'static Syntax {
                use {Part::*, Typed::*};
                match self {
                    $($(Form::$form => &Syntax {
                        word: $word,
                        place: Place::$place,
                        claim: Claim::$claim,
                        layout: Layout::$layout,
                        parts: &[$($part),*],
                        usage: $usage,
                        flags: &[$($flag),*],
                    },)*)*
                }
            }
        }
    };
}

// Each row: the form, its word, its claim, its layout, its parts, its usage, and any flags.
forms! {
    Definition {
        Rule "rule" Reserved Rule [] "(rule [name] [priority] (term PATTERN...) GUARD... E)";
        Decl "decl" Reserved Decl [] "(decl FLAG... name (Type...) Type)" "pure" "multi" "partial" "rec" "cheapest";
        Type "type" Reserved Type [] "(type Name FLAG... BODY)" "extern" "nodebug" "once";
        Extractor "extractor" Reserved Call [] "(extractor (term name...) PATTERN)";
        Extern "extern" Reserved Line [] "(extern KIND term [function])" "constructor" "extractor" "const" "infallible";
        Convert "convert" Reserved Line [TypeName, TypeName, TermName, Other] "(convert From To term)";
        Commutative "commutative" Reserved Line [TermName, Other] "(commutative term I J [always])" "always";
        Region "region" Reserved Call [] "(region name [(within outer)])";
        Import "import" Reserved Call [] "(import \"file.rs\" Type...)";
        Use "use" Reserved Call [] "(use std)";
        Test "test" Reserved Test [] "(test name STUB... E => PATTERN)";
        Allow "allow" Reserved Call [] "(allow LINT...)";
        Warn "warn" Reserved Call [] "(warn LINT...)";
        Deny "deny" Reserved Call [] "(deny LINT...)";
        Spec "spec" Reserved Call [] "(spec (term name...) CLAUSE...)";
        Model "model" Reserved Call [] "(model Name MODEL)";
        Signatures "form" Reserved Call [] "(form name SIGNATURE...)";
        Instantiate "instantiate" Reserved Call [TermName, Other] "(instantiate term SIGNATURE...)";
        Attr "attr" Reserved Call [TermName, Other] "(attr term ATTRIBUTE...)";
        Macro "macro" Reserved Call [] "(macro (name parameter...) E)";
        State "state" Reserved Call [] "(state name (type TYPE) (default E))";
    }
    Declaration {
        Primitive "primitive" Reserved Call [] "(primitive RustType)";
        Enum "enum" Reserved Call [] "(enum VARIANT...)";
        Struct "struct" Reserved Call [] "(struct FIELD...)";
        Derive "derive" Reserved Call [] "(derive Trait...)";
        ListOf "list" Reserved Call [TypeName] "(list Type)";
        Ref "ref" Reserved Call [TypeName] "(ref Type)";
        InRegion "region" Reserved Call [] "(region name)";
        Within "within" Reserved Call [] "(within outer)";
    }
    RuleHead {
        Cost "cost" Yields Call [Expression(Named("u32"))] "(cost E)";
    }
    Guard {
        IfLet "if-let" Reserved Call [Pattern(AsPart(1)), Expression(AsPart(0))] "(if-let PATTERN E)";
        IfGuard "if" Reserved Call [Expression(Any)] "(if E)";
        When "when" Reserved Call [Expression(Named("bool"))] "(when E)";
        Unless "unless" Reserved Call [Expression(Named("bool"))] "(unless E)";
    }
    Pattern {
        And "and" Reserved Call [Pattern(Same)] "(and PATTERN...)";
        Or "or" Yields Call [Pattern(Same)] "(or PATTERN...)";
        Comm "comm" Yields Call [Pattern(Same)] "(comm PATTERN)";
        ListPattern "list" Yields Call [Pattern(Item)] "(list PATTERN... [..rest])";
        Not "not" Yields Call [Pattern(Same)] "(not PATTERN)";
        Range "range" Yields Call [Pattern(Same)] "(range LOW HIGH)";
    }
    Expression {
        Let "let" Reserved Let [Bindings, Expression(Same)] "(let ((name [Type] E)...) E)";
        List "list" Yields Call [Expression(Item)] "(list E... [..list])";
        Map "map" Yields Call [TermName, Expression(Any)] "(map term E)";
        Length "length" Yields Call [Expression(Any)] "(length E)";
        If "if" Yields Call [Expression(Named("bool")), Expression(Same)] "(if CONDITION E E)";
        Match "match" Yields Block [Expression(Any), Arm] "(match E (PATTERN E)...)";
        Rewrite "rewrite" Yields Call [TermName, Expression(Any)] "(rewrite step... E)";
    }
    Test {
        Stub "stub" Reserved Call [Expression(Any)] "(stub (term E...) E...)";
        Fails "fails" Yields Call [] "(fails)";
        Never "never" Yields Call [Pattern(Same)] "(never PATTERN)";
        Via "via" Reserved Call [] "(via rule)";
    }
    Specification {
        Provide "provide" Reserved Call [] "(provide E...)";
        Require "require" Reserved Call [] "(require E...)";
        Switch "switch" Reserved Block [] "(switch E (E E)...)";
        With "with" Reserved Block [] "(with (name...) E)";
    }
}

impl Form {
    /// The word that starts it.
    pub fn word(self) -> &'static str {
        self.syntax().word
    }

    /// The forms that may stand in a place.
    pub fn in_place(place: Place) -> impl Iterator<Item = Form> {
        let all = Form::ALL.iter().copied();
        all.filter(move |form| form.syntax().place == place)
    }

    /// The form that a word starts in this place, in a program whose terms `is_term` knows.
    pub fn find(place: Place, word: &str, is_term: impl FnOnce(&str) -> bool) -> Option<Form> {
        Form::named(place, word)
            .filter(|form| form.syntax().claim == Claim::Reserved || !is_term(word))
    }

    /// What the item at this position after the word is.
    pub fn part(self, position: usize) -> Part {
        let parts = self.syntax().parts;
        *parts.get(position).or(parts.last()).unwrap_or(&Part::Other)
    }

    /// Whether it is a definition that only the verifier gives a meaning.
    pub fn is_specification(self) -> bool {
        use Form::*;
        matches!(
            self,
            Spec | Model | Signatures | Instantiate | Attr | Macro | State
        )
    }

    /// The usages of all forms of a place, for a message: "`(a)`, `(b)` or `(c)`".
    pub fn usages(place: Place) -> String {
        let mut all: Vec<String> = Form::in_place(place)
            .map(|form| format!("`{}`", form.syntax().usage))
            .collect();
        let last = all.pop().unwrap_or_default();
        match all.is_empty() {
            true => last,
            false => format!("{} or {last}", all.join(", ")),
        }
    }
}

impl<'a> Sexp<'a> {
    /// The form that this list is in a place, unless it yields to a term; and its other items.
    pub fn form(self, place: Place) -> Option<(Form, Items<'a>)> {
        let (head, items) = self.call()?;
        Some((Form::named(place, head.text())?, items))
    }

    /// The other items of a list that starts with this form's word.
    pub fn parts_of(self, form: Form) -> Option<Items<'a>> {
        self.after(form.word())
    }
}
