//! The expressions of specifications.

use isle_syntax::{Integer, Items, Sexp, Span};

use super::model::{Model, Size};
use super::operators::Operator;
use super::{Read, distinct, exactly, keys, malformed, name, pairs};
use crate::logic::Op;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Bool(bool),
    Int(i128),
    /// Pieces of at most 128 bits with their widths, the highest first.
    Bits(Vec<(u32, u128)>),
    Str(isle_sema::Literal),
    Var(String),
    Call(Operator, Vec<Expr>),
    Macro(String, Vec<Expr>),
    Field(String, Box<Expr>),
    IsVariant(VariantName, Box<Expr>),
    Variant(VariantName, Vec<Expr>),
    Struct(Vec<(String, Expr)>),
    Match(Box<Expr>, Vec<Arm>),
    Switch(Box<Expr>, Vec<(Expr, Expr)>),
    Let(Vec<(String, Expr)>, Box<Expr>),
    With(Vec<String>, Box<Expr>),
    As(Box<Expr>, Model),
    /// Named vectors, and what to compute from each lane of them.
    Lanes(Lanes, Vec<(String, Expr)>, Box<Expr>),
    /// A state's value after the call.
    Next(String),
    /// A function's name, then its result's width and its arguments.
    Uninterpreted(String, Vec<Expr>),
    /// Only a rule that depends on it is affected.
    Unsupported(String),
}

/// How the results for the lanes are combined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lanes {
    Map,
    All,
    Any,
}

/// With or without its type.
#[derive(Clone, Debug)]
pub struct VariantName {
    pub text: String,
    pub span: Span,
}

impl VariantName {
    /// Leaves out the `?` of a test.
    fn read(head: Sexp<'_>) -> VariantName {
        let text = head.text().trim_matches('?').to_owned();
        let start = head.span().start + u32::from(head.text().starts_with('?'));
        let end = start + text.len() as u32;
        VariantName {
            text,
            span: Span {
                start,
                end,
                ..head.span()
            },
        }
    }

    pub fn unqualified(&self) -> &str {
        self.text.rsplit('.').next().unwrap_or(&self.text)
    }
}

/// `(= value (widthof of))` or `(= value (lanesof of))`, either way round.
pub struct SizeEquation<'a> {
    pub size: Size,
    pub value: &'a Expr,
    pub of: &'a Expr,
}

#[derive(Clone, Debug)]
pub struct Arm {
    /// None for `_`.
    pub variant: Option<VariantName>,
    pub fields: Vec<String>,
    pub body: Expr,
}

pub fn list(items: Items<'_>) -> Read<Vec<Expr>> {
    items.map(Expr::read).collect()
}

fn boxed(form: Sexp<'_>) -> Read<Box<Expr>> {
    Expr::read(form).map(Box::new)
}

fn named(items: Items<'_>) -> Read<Vec<(String, Expr)>> {
    pairs(items, "`(name value)`", |key, value| {
        Ok((name(key)?, Expr::read(value)?))
    })
}

impl Expr {
    pub fn read(form: Sexp<'_>) -> Read<Expr> {
        let kind = match (form.atom(), form.call()) {
            (Some(text), _) => atom(form, text)?,
            (_, Some((head, items))) => application(form, head, items)?,
            _ => return Err(malformed(form, "an expression")),
        };
        Ok(Expr {
            kind,
            span: form.span(),
        })
    }

    pub fn children(&self) -> Vec<&Expr> {
        fn values(named: &[(String, Expr)]) -> impl Iterator<Item = &Expr> {
            named.iter().map(|(_, value)| value)
        }
        match &self.kind {
            Kind::Bool(_)
            | Kind::Int(_)
            | Kind::Bits(_)
            | Kind::Str(_)
            | Kind::Var(_)
            | Kind::Next(_)
            | Kind::Unsupported(_) => Vec::new(),
            Kind::Call(_, args)
            | Kind::Macro(_, args)
            | Kind::Variant(_, args)
            | Kind::Uninterpreted(_, args) => args.iter().collect(),
            Kind::Field(_, inner)
            | Kind::IsVariant(_, inner)
            | Kind::With(_, inner)
            | Kind::As(inner, _) => vec![inner],
            Kind::Struct(fields) => values(fields).collect(),
            Kind::Let(bindings, body) | Kind::Lanes(_, bindings, body) => {
                values(bindings).chain([&**body]).collect()
            }
            Kind::Match(subject, arms) => arms
                .iter()
                .map(|arm| &arm.body)
                .chain([&**subject])
                .collect(),
            Kind::Switch(subject, cases) => cases
                .iter()
                .flat_map(|(case, body)| [case, body])
                .chain([&**subject])
                .collect(),
        }
    }

    pub fn is_variable(&self, name: &str) -> bool {
        matches!(&self.kind, Kind::Var(own) if own == name)
    }

    /// Whether it uses a variable of this name, other than one that it binds itself.
    pub fn names(&self, name: &str) -> bool {
        let hides = |names: &[String]| names.iter().any(|own| own == name);
        match &self.kind {
            Kind::With(names, _) if hides(names) => false,
            Kind::Let(bindings, body) => bindings
                .iter()
                .rfold(body.names(name), |is_used_later, (own, value)| {
                    value.names(name) || is_used_later && own != name
                }),
            Kind::Lanes(_, vectors, _) if vectors.iter().any(|(own, _)| own == name) => {
                vectors.iter().any(|(_, vector)| vector.names(name))
            }
            Kind::Match(subject, arms) => {
                let names = |arm: &Arm| !hides(&arm.fields) && arm.body.names(name);
                subject.names(name) || arms.iter().any(names)
            }
            _ => self.is_variable(name) || self.children().iter().any(|child| child.names(name)),
        }
    }

    /// `E`, if this is `(=> premise E)`. Without a premise, the expression itself.
    pub fn conclusion(&self, premise: Option<&str>) -> Option<&Expr> {
        match (&self.kind, premise) {
            (_, None) => Some(self),
            (Kind::Call(Operator::Implies, operands), Some(name))
                if operands.len() == 2 && operands[0].is_variable(name) =>
            {
                Some(&operands[1])
            }
            _ => None,
        }
    }

    /// The operands of an `and`, and nothing for any other expression.
    pub fn conjuncts(&self) -> &[Expr] {
        match &self.kind {
            Kind::Call(Operator::Connective(Op::And, _), operands) => operands,
            _ => &[],
        }
    }

    /// Such a clause is part of a term's type: it says which of its signatures a call has.
    pub fn size_equation(&self) -> Option<SizeEquation<'_>> {
        let Kind::Call(Operator::Equal, sides) = &self.kind else {
            return None;
        };
        let equations = [(&sides[0], &sides[1]), (&sides[1], &sides[0])].map(|(value, measure)| {
            let (size, operands) = match &measure.kind {
                Kind::Call(Operator::WidthOf, operands) => (Size::Width, operands),
                Kind::Call(Operator::LanesOf, operands) => (Size::Lanes, operands),
                _ => return None,
            };
            Some(SizeEquation {
                size,
                value,
                of: &operands[0],
            })
        });
        equations
            .into_iter()
            .flatten()
            .min_by_key(|equation| equation.value.names("result"))
    }

    /// Knows only the kinds that the library's specs use.
    pub fn relocate(&mut self, span: Span) {
        self.span = span;
        match &mut self.kind {
            Kind::Call(_, args) => args.iter_mut().for_each(|arg| arg.relocate(span)),
            Kind::With(_, inner) | Kind::As(inner, _) => inner.relocate(span),
            Kind::Let(bindings, body) => {
                bindings
                    .iter_mut()
                    .for_each(|(_, value)| value.relocate(span));
                body.relocate(span);
            }
            _ => {}
        }
    }
}

fn atom(form: Sexp<'_>, text: &str) -> Read<Kind> {
    let digit_bits = match text.get(..2) {
        _ if text == "true" || text == "#t" => return Ok(Kind::Bool(true)),
        _ if text == "false" || text == "#f" => return Ok(Kind::Bool(false)),
        _ if text.starts_with('"') => {
            let string =
                isle_syntax::parse_string(text).map_err(|_| malformed(form, "a string"))?;
            return Ok(Kind::Str(isle_sema::Literal::string(&string)));
        }
        Some("#b") => 1,
        Some("#x") => 4,
        _ if form.is_number() => {
            let number = Integer::parse(text)
                .ok()
                .filter(|number| number.magnitude <= i128::MAX as u128);
            return number
                .map(|number| Kind::Int(number.bits() as i128))
                .ok_or_else(|| malformed(form, "an integer below 2^127"));
        }
        _ => return Ok(Kind::Var(text.to_owned())),
    };
    let digits: Option<Vec<u32>> = text[2..]
        .chars()
        .filter(|&c| c != '_')
        .map(|c| c.to_digit(1 << digit_bits))
        .collect();
    let digits = digits
        .filter(|digits| (1..=super::MAX_WIDTH as usize / digit_bits).contains(&digits.len()))
        .ok_or_else(|| malformed(form, "a bit vector, such as `#b101` or `#xff`"))?;
    let piece = |digits: &[u32]| {
        let value = digits
            .iter()
            .fold(0, |value, &digit| value << digit_bits | u128::from(digit));
        ((digits.len() * digit_bits) as u32, value)
    };
    Ok(Kind::Bits(
        digits.chunks(128 / digit_bits).map(piece).collect(),
    ))
}

fn application(form: Sexp<'_>, word: Sexp<'_>, mut items: Items<'_>) -> Read<Kind> {
    let head = word.text();
    if let Some(field) = head.strip_prefix(':') {
        let [of] = exactly(form, items, "`(:field value)`")?;
        return Ok(Kind::Field(field.to_owned(), boxed(of)?));
    }
    if head.starts_with('?') || head.ends_with('?') {
        let [of] = exactly(form, items, "`(?Variant value)`")?;
        return Ok(Kind::IsVariant(VariantName::read(word), boxed(of)?));
    }
    if let Some(name) = head.strip_suffix('!') {
        return Ok(Kind::Macro(name.to_owned(), list(items)?));
    }
    let mut first = |what| items.next().ok_or_else(|| malformed(form, what));
    Ok(match head {
        "struct" => {
            distinct(keys(items.clone()))?;
            Kind::Struct(named(items)?)
        }
        "let" => {
            let [bindings, body] = exactly(form, items, "`(let ((name value)...) body)`")?;
            Kind::Let(named(bindings.items())?, boxed(body)?)
        }
        "lanemap" | "all_lanes" | "any_lanes" => {
            let expected = format!("`({head} ((name vector)...) body)`");
            let [vectors, body] = exactly(form, items, &expected)?;
            distinct(keys(vectors.items()))?;
            let combine = match head {
                "lanemap" => Lanes::Map,
                "all_lanes" => Lanes::All,
                _ => Lanes::Any,
            };
            Kind::Lanes(combine, named(vectors.items())?, boxed(body)?)
        }
        "with" => {
            let [names, body] = exactly(form, items, "`(with (name...) body)`")?;
            Kind::With(names.items().map(name).collect::<Read<_>>()?, boxed(body)?)
        }
        "as" => {
            let [value, model] = exactly(form, items, "`(as value type)`")?;
            Kind::As(boxed(value)?, Model::read(model)?)
        }
        "next" => {
            let [state] = exactly(form, items, "`(next state)`")?;
            Kind::Next(name(state)?)
        }
        "match" => Kind::Match(
            boxed(first("a value to match")?)?,
            pairs(items, "`((Variant field...) value)`", arm)?,
        ),
        "switch" => Kind::Switch(
            boxed(first("a value to switch on")?)?,
            pairs(items, "`(case value)`", |case, value| {
                Ok((Expr::read(case)?, Expr::read(value)?))
            })?,
        ),
        "uninterpreted" if form.items().count() >= 4 => {
            Kind::Uninterpreted(name(first("a name")?)?, list(items)?)
        }
        "uninterpreted" => return Err(malformed(form, "`(uninterpreted name width value...)`")),
        _ => match Operator::named(head) {
            Some((operator, arity)) if arity.contains(&items.clone().count()) => {
                Kind::Call(operator, list(items)?)
            }
            Some((_, arity)) => {
                let more = if arity.start() == arity.end() {
                    ""
                } else {
                    " or more"
                };
                return Err(malformed(
                    form,
                    &format!("`{head}` to have {}{more} operands", arity.start()),
                ));
            }
            None if head.contains('.') && !head.starts_with("fp.") => {
                Kind::Variant(VariantName::read(word), list(items)?)
            }
            None => Kind::Unsupported(head.to_owned()),
        },
    })
}

fn arm(pattern: Sexp<'_>, body: Sexp<'_>) -> Read<Arm> {
    let (variant, fields) = match pattern.call() {
        Some((head, fields)) => {
            distinct(fields.clone())?;
            (
                Some(VariantName::read(head)),
                fields.map(name).collect::<Read<_>>()?,
            )
        }
        None if pattern.text() == "_" => (None, Vec::new()),
        None => return Err(malformed(pattern, "`(Variant field...)` or `_`")),
    };
    Ok(Arm {
        variant,
        fields,
        body: Expr::read(body)?,
    })
}
