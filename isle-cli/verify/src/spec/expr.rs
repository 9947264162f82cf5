//! The expressions of specifications.

use isle_syntax::{Integer, Items, Sexp, Span};

use super::model::Model;
use super::operators::Operator;
use super::{Read, exactly, malformed, name, pairs};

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
    Var(String),
    Call(Operator, Vec<Expr>),
    Macro(String, Vec<Expr>),
    Field(String, Box<Expr>),
    IsVariant(String, Box<Expr>),
    Variant(String, Vec<Expr>),
    Struct(Vec<(String, Expr)>),
    Match(Box<Expr>, Vec<Arm>),
    Switch(Box<Expr>, Vec<(Expr, Expr)>),
    Let(Vec<(String, Expr)>, Box<Expr>),
    With(Vec<String>, Box<Expr>),
    As(Box<Expr>, Model),
    /// A state's value after the call.
    Next(String),
    /// A function's name, then its result's width and its arguments.
    Uninterpreted(String, Vec<Expr>),
    /// Only a rule that depends on it is affected.
    Unsupported(String),
}

#[derive(Clone, Debug)]
pub struct Arm {
    /// None for `_`.
    pub variant: Option<String>,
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

fn unqualified(variant: &str) -> String {
    variant.rsplit('.').next().unwrap_or(variant).to_owned()
}

impl Expr {
    pub fn read(form: Sexp<'_>) -> Read<Expr> {
        let kind = match (form.atom(), form.call()) {
            (Some(text), _) => atom(form, text)?,
            (_, Some((head, items))) => application(form, head.text(), items)?,
            _ => return Err(malformed(form, "an expression")),
        };
        Ok(Expr {
            kind,
            span: form.span(),
        })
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

fn application(form: Sexp<'_>, head: &str, mut items: Items<'_>) -> Read<Kind> {
    if let Some(field) = head.strip_prefix(':') {
        let [of] = exactly(form, items, "`(:field value)`")?;
        return Ok(Kind::Field(field.to_owned(), boxed(of)?));
    }
    if let Some(variant) = head.strip_prefix('?').or(head.strip_suffix('?')) {
        let [of] = exactly(form, items, "`(?Variant value)`")?;
        return Ok(Kind::IsVariant(unqualified(variant), boxed(of)?));
    }
    if let Some(name) = head.strip_suffix('!') {
        return Ok(Kind::Macro(name.to_owned(), list(items)?));
    }
    let mut first = |what| items.next().ok_or_else(|| malformed(form, what));
    Ok(match head {
        "struct" => Kind::Struct(named(items)?),
        "let" => {
            let [bindings, body] = exactly(form, items, "`(let ((name value)...) body)`")?;
            Kind::Let(named(bindings.items())?, boxed(body)?)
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
                Kind::Variant(head.to_owned(), list(items)?)
            }
            None => Kind::Unsupported(head.to_owned()),
        },
    })
}

fn arm(pattern: Sexp<'_>, body: Sexp<'_>) -> Read<Arm> {
    let (variant, fields) = match pattern.call() {
        Some((head, fields)) => (
            Some(unqualified(head.text())),
            fields.map(name).collect::<Read<_>>()?,
        ),
        None if pattern.text() == "_" => (None, Vec::new()),
        None => return Err(malformed(pattern, "`(Variant field...)` or `_`")),
    };
    Ok(Arm {
        variant,
        fields,
        body: Expr::read(body)?,
    })
}
