//! Reads the atoms that are not variables: literals and constants.

use isle_syntax::{Code, Diagnostic, Integer, Sexp, Span, parse_string};

use super::rules::{Body, name_of};
use crate::{ConstId, FloatType, Literal, TypeId, TypeKind};

/// An atom that is not a variable.
pub(super) enum Fixed {
    Literal(Literal),
    Const(ConstId),
    Faulty,
}

/// Whether a number is written as a float is.
fn is_float(text: &str) -> bool {
    text.contains(['.', 'e', 'E']) && FloatType::F64.parse(text).is_some()
}

impl<'a> Body<'_, 'a> {
    /// Reads a literal or a constant, and gives its type. None if the atom is a variable.
    pub fn fixed(&mut self, atom: Sexp<'a>, expected: Option<TypeId>) -> Option<(Fixed, TypeId)> {
        let (text, span) = (atom.text(), atom.span());
        let (fixed, ty) = match text {
            "true" | "#t" | "$true" => (Fixed::Literal(Literal::Bool(true)), TypeId::BOOL),
            "false" | "#f" | "$false" => (Fixed::Literal(Literal::Bool(false)), TypeId::BOOL),
            _ if atom.is_number() || atom.is_string() => {
                let literal = if atom.is_string() {
                    self.string(atom)
                } else {
                    self.number(text, span, expected)
                };
                literal.map_or((Fixed::Faulty, TypeId::UNKNOWN), |(literal, ty)| {
                    (Fixed::Literal(literal), ty)
                })
            }
            _ if text.starts_with('$') => match self.checker.constant_named(name_of(atom)) {
                Some(constant) => (
                    Fixed::Const(constant),
                    self.checker.program.constants[constant].ty,
                ),
                None => (Fixed::Faulty, TypeId::UNKNOWN),
            },
            // Such an atom would otherwise be a variable that matches anything.
            _ if text.starts_with(['#', '\''])
                || text
                    .strip_prefix('+')
                    .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) =>
            {
                self.error(Code::Syntax, span, format!("`{text}` is neither a literal nor a name; literals look like `true`, `-5`, `0xff`, `2.5` and `\"text\"`"));
                (Fixed::Faulty, TypeId::UNKNOWN)
            }
            _ => return None,
        };
        self.agree(text, span, ty, expected.unwrap_or(ty));
        Some((fixed, ty))
    }

    fn string(&mut self, atom: Sexp<'a>) -> Option<(Literal, TypeId)> {
        // The reader has reported any fault.
        let text = parse_string(atom.text()).ok()?;
        let ty = self.checker.find_type("str")?;
        if !matches!(self.checker.program.types[ty].kind, TypeKind::Str) {
            self.error(
                Code::TypeMismatch,
                atom.span(),
                "a string has the built-in type `str`, which this program has replaced",
            );
            return None;
        }
        Some((Literal::string(&text), ty))
    }

    fn number(
        &mut self,
        text: &str,
        span: Span,
        expected: Option<TypeId>,
    ) -> Option<(Literal, TypeId)> {
        let Some(id) = expected else {
            self.error(
                Code::TypeMismatch,
                span,
                format!("nothing here says which type `{text}` has"),
            );
            return None;
        };
        let ty = &self.checker.program.types[id];
        let error = match (&ty.kind, is_float(text)) {
            (TypeKind::Unknown, _) => return None,
            (&TypeKind::Float(float), true) => {
                match float.parse(text).filter(|value| value.value().is_finite()) {
                    Some(value) => return Some((Literal::Float(value), id)),
                    None => Diagnostic::error(
                        Code::LiteralRange,
                        format!("`{text}` is too large for `{}`", ty.name),
                    ),
                }
            }
            (TypeKind::Float(_), false) if text.parse::<i128>().is_ok() => {
                let message = format!("expected `{}`, but `{text}` is an integer", ty.name);
                Diagnostic::error(Code::TypeMismatch, message).fix(
                    format!("write `{text}.0`"),
                    span,
                    format!("{text}.0"),
                )
            }
            (TypeKind::Float(_), false) => Diagnostic::error(
                Code::LiteralRange,
                format!("`{text}` is not a valid float; floats look like `2.0`, `-0.5` and `1e9`"),
            ),
            (kind, true) => {
                let error = Diagnostic::error(
                    Code::TypeMismatch,
                    format!("expected `{}`, but `{text}` is a float", ty.name),
                );
                match kind {
                    TypeKind::Primitive(rust) if FloatType::named(rust).is_some() => {
                        error.note(format!("only the built-in `{rust}` has literals: use it in place of this primitive"))
                    }
                    _ => error,
                }
            }
            (_, false) => return Some((Literal::Int(self.integer(text, span, id)?), id)),
        };
        self.fail(error.at(span));
        None
    }

    fn integer(&mut self, text: &str, span: Span, id: TypeId) -> Option<Integer> {
        let value = Integer::parse(text)
            .map_err(|fault| self.error(Code::LiteralRange, span, format!("`{text}` {fault}")))
            .ok()?;
        let ty = &self.checker.program.types[id];
        match (&ty.kind, ty.int_type()) {
            (_, Some(int)) if !ty.once => {
                if !int.admits(value) {
                    let message = format!(
                        "`{text}` does not fit in `{}`, as signed or as unsigned",
                        ty.name
                    );
                    // Only the sign overflows here, and programs for cranelift-isle rely on that.
                    if int.bits == 128 {
                        let note = format!("it is read as {}", int.wrap(value.bits()));
                        self.checker.report(
                            Diagnostic::warning(Code::LiteralRange, message)
                                .at(span)
                                .note(note),
                        );
                    } else {
                        self.error(Code::LiteralRange, span, message);
                    }
                }
                Some(int.wrap(value.bits()))
            }
            (TypeKind::Primitive(rust), _)
                if !matches!(&**rust, "bool" | "char" | "f32" | "f64")
                    && !ty.once
                    && ty.region.is_none() =>
            {
                Some(value)
            }
            _ => {
                self.error(
                    Code::TypeMismatch,
                    span,
                    format!("expected `{}`, but `{text}` is an integer", ty.name),
                );
                None
            }
        }
    }
}
