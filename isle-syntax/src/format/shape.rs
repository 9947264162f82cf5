//! How each kind of list is broken across lines.

use crate::forms::{Form, Layout, Place};
use crate::{Kind, Sexp};

/// What a list is to the list around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Definition,
    Call,
    TestPart,
    Parameters,
    LetBindings,
    LetBinding,
}

/// Where the first element after the header goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum First {
    Below,
    /// Beside the header if there is room. The others are indented.
    Beside,
    /// Beside the header if there is room, with the others under it.
    Aligned,
}

#[derive(Clone, Copy)]
pub struct Shape {
    /// How many elements always share the first line.
    pub header: usize,
    pub first: First,
    /// From the opening parenthesis.
    pub indent: usize,
    pub never_flat: bool,
    parts: Role,
    /// The position of the `LetBindings`, if any.
    bindings: Option<usize>,
}

/// Cranelift's rules indent their parts as far as `(rule ` reaches.
const DEFINITION_INDENT: usize = "(rule ".len();

impl Shape {
    fn new(header: usize, first: First, indent: usize, parts: Role) -> Shape {
        Shape {
            header,
            first,
            indent,
            never_flat: false,
            parts,
            bindings: None,
        }
    }

    pub fn of(list: Sexp<'_>, role: Role) -> Shape {
        let layout = list.call().map(|(head, _)| layout_of(head.text(), role));
        let length = list.items().count();
        let words = || {
            list.items()
                .take_while(|item| item.kind() == Kind::Atom)
                .count()
        };
        let definition = |header, first, parts| Shape::new(header, first, DEFINITION_INDENT, parts);
        match (role, layout) {
            (_, Some(Layout::Rule)) => {
                let header = words() + head_clauses(list, words());
                Shape {
                    never_flat: length > header + 2,
                    ..definition(header, First::Beside, Role::Call)
                }
            }
            (_, Some(Layout::Decl)) => definition(words(), First::Beside, Role::Parameters),
            (_, Some(Layout::Type)) => Shape::new(length - 1, First::Below, 2, Role::Call),
            (_, Some(Layout::Test)) => definition(2, First::Below, Role::TestPart),
            (_, Some(Layout::Line)) => definition(length, First::Below, Role::Call),
            (Role::LetBindings, _) => Shape {
                never_flat: length > 1,
                ..Shape::new(1, First::Below, 1, Role::LetBinding)
            },
            (Role::LetBinding, Some(_)) => {
                Shape::new(length.max(2) - 1, First::Aligned, 2, Role::Call)
            }
            (Role::Parameters, _) | (_, None) => Shape::new(1, First::Below, 1, Role::Call),
            (_, Some(Layout::Let)) if length > 2 => Shape {
                never_flat: true,
                bindings: Some(1),
                ..Shape::new(2, First::Below, 2, Role::Call)
            },
            (_, Some(Layout::Block)) => Shape::new(2, First::Below, 2, Role::Call),
            _ => Shape::new(1, First::Aligned, 2, Role::Call),
        }
    }

    pub fn role_of(&self, position: usize) -> Role {
        match self.bindings == Some(position) {
            true => Role::LetBindings,
            false => self.parts,
        }
    }
}

/// How many forms such as `(cost 1)` follow the first `words` of a rule. Each could also be the
/// pattern of a term of that name, but then a guard or the right side would come next.
fn head_clauses(rule: Sexp<'_>, words: usize) -> usize {
    let parts = rule.items().skip(words);
    let with_next = parts.clone().zip(parts.clone().skip(1)).zip(parts.skip(2));
    with_next
        .take_while(|((part, next), _)| {
            part.form(Place::RuleHead).is_some() && next.form(Place::Guard).is_none()
        })
        .count()
}

/// The formatter reads one file, and so cannot know whether a word yields to a term, or whether it
/// is in a pattern or an expression. A call of such a term is laid out like the form.
fn layout_of(word: &str, role: Role) -> Layout {
    let places: &[Place] = match role {
        Role::Definition => &[Place::Definition],
        _ => &[Place::Expression, Place::Pattern, Place::Specification],
    };
    let form = places.iter().find_map(|&place| Form::named(place, word));
    form.map_or(Layout::Call, |form| form.syntax().layout)
}
