//! Reads definitions from top-level S-expressions.

use crate::ast::*;
use crate::forms::{Form, Place};
use crate::{Code, Diagnostic, FileId, Integer, Items, Kind, Sexp, Sources, Span};

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// What could be read of one file.
#[derive(Debug, Default)]
pub struct Definitions<'a> {
    /// Those without a syntax error, in source order.
    pub definitions: Vec<Definition<'a>>,
    /// Syntax errors of every kind.
    pub errors: Vec<Diagnostic>,
    /// Forms that could not be read. Names in them may have been meant as declarations.
    pub unreadable: Vec<Sexp<'a>>,
}

/// Reads the top-level forms of a file. One with an error is reported, and left out.
pub fn read_definitions(sources: &Sources, file: FileId) -> Definitions<'_> {
    let mut read = Definitions {
        errors: sources.syntax_errors(file).collect(),
        ..Definitions::default()
    };
    let damage: Vec<Span> = sources.damage(file).collect();
    let mut after_stray_atom = false;
    for form in sources.forms(file) {
        let span = form.span();
        let damaged = damage
            .get(damage.partition_point(|damaged| damaged.end < span.end))
            .is_some_and(|damaged| damaged.contains(span));
        let result = read_definition(form);
        if damaged || result.is_err() {
            read.unreadable.push(form);
        }
        let stray_atom = form.kind() != Kind::List;
        match result {
            Ok(kind) => read.definitions.push(Definition { span, kind }),
            Err(_) if damaged || (stray_atom && after_stray_atom) => {}
            Err(error) => read.errors.push(*error),
        }
        after_stray_atom = stray_atom;
    }
    read
}

fn malformed(span: Span, message: String) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(Code::Syntax, message).at(span))
}

fn expected(what: &str, found: Sexp<'_>) -> Box<Diagnostic> {
    let shown = found
        .atom()
        .map_or(String::new(), |atom| format!(", found `{atom}`"));
    malformed(found.span(), format!("expected {what}{shown}"))
}

fn name<'a>(item: Sexp<'a>, what: &str) -> Result<Name<'a>> {
    match item.atom() {
        Some(text) if !item.is_number() => Ok(Name {
            text,
            span: item.span(),
        }),
        _ => Err(expected(what, item)),
    }
}

/// The unread items of one list.
struct Cursor<'a> {
    list: Sexp<'a>,
    items: Items<'a>,
}

impl<'a> Cursor<'a> {
    fn of(list: Sexp<'a>, what: &str) -> Result<Cursor<'a>> {
        match list.kind() {
            Kind::List => Ok(Cursor {
                list,
                items: list.items(),
            }),
            _ => Err(expected(what, list)),
        }
    }

    fn next(&mut self, what: &str) -> Result<Sexp<'a>> {
        self.items.next().ok_or_else(|| {
            let whole = self.list.span();
            let closer = whole.end - u32::from(self.list.text().ends_with(')'));
            malformed(
                Span {
                    start: closer,
                    ..whole
                },
                format!("expected {what} before this `)`"),
            )
        })
    }

    fn name(&mut self, what: &str) -> Result<Name<'a>> {
        name(self.next(what)?, what)
    }

    fn list(&mut self, what: &str) -> Result<Cursor<'a>> {
        Cursor::of(self.next(what)?, what)
    }

    fn eat(&mut self, word: &str) -> bool {
        self.take_if(|item| item.atom() == Some(word)).is_some()
    }

    fn take_if(&mut self, wanted: impl FnOnce(&Sexp<'a>) -> bool) -> Option<Sexp<'a>> {
        self.items
            .peek()
            .filter(wanted)
            .and_then(|_| self.items.next())
    }

    /// An optional `(WORD NAME)` of this form.
    fn clause(&mut self, form: Form, what: &str) -> Result<Option<Name<'a>>> {
        let word = form.word();
        let Some(list) = self.take_if(|item| item.after(word).is_some()) else {
            return Ok(None);
        };
        let mut inner = Cursor::of(list, word)?;
        inner.eat(word);
        let found = inner.name(what)?;
        inner.end(Some(found))
    }

    fn names(&mut self, what: &str) -> Result<Vec<Name<'a>>> {
        self.items.by_ref().map(|item| name(item, what)).collect()
    }

    fn end<T>(mut self, value: T) -> Result<T> {
        self.items
            .next()
            .map_or(Ok(value), |extra| Err(expected("`)`", extra)))
    }
}

const FORMS: &str =
    "`type`, `decl`, `rule`, `extractor`, `extern`, `convert` or another kind of definition";

/// Reads one top-level form.
pub fn read_definition(form: Sexp<'_>) -> Result<DefinitionKind<'_>> {
    let mut cursor = Cursor::of(form, "a definition in parentheses")?;
    let head = cursor.name(FORMS)?;
    let kind = match Form::named(Place::Definition, head.text) {
        Some(Form::Rule) => DefinitionKind::Rule(rule(&mut cursor)?),
        Some(Form::Decl) => DefinitionKind::Decl(decl(&mut cursor)?),
        Some(Form::Extern) => external(&mut cursor)?,
        Some(Form::Type) => DefinitionKind::Type(type_definition(&mut cursor)?),
        Some(Form::Extractor) => {
            let mut signature = cursor.list("`(name parameter...)`")?;
            DefinitionKind::Macro {
                name: signature.name("the term's name")?,
                params: signature.names("a parameter name")?,
                pattern: cursor.next("a pattern")?,
            }
        }
        Some(Form::Convert) => DefinitionKind::Convert {
            from: read_type(cursor.next("the type to convert from")?)?,
            to: read_type(cursor.next("the type to convert to")?)?,
            term: cursor.name("the converting term")?,
        },
        Some(known) if known.is_specification() => {
            return Ok(DefinitionKind::Specification(form));
        }
        Some(Form::Region) => DefinitionKind::Region {
            name: cursor.name("the region's name")?,
            within: cursor.clause(Form::Within, "a region")?,
        },
        Some(Form::Commutative) => DefinitionKind::Commutative {
            term: cursor.name("a term")?,
            positions: [
                number(cursor.next("an argument position")?, "an argument position")?,
                number(
                    cursor.next("a second argument position")?,
                    "an argument position",
                )?,
            ],
            always: cursor.eat("always"),
        },
        Some(Form::Import) => import(&mut cursor)?,
        Some(Form::Use) => DefinitionKind::Use {
            library: cursor.name("`std`")?,
        },
        Some(form @ (Form::Allow | Form::Warn | Form::Deny)) => DefinitionKind::LintLevel {
            level: match form {
                Form::Allow => Level::Allow,
                Form::Warn => Level::Warn,
                _ => Level::Deny,
            },
            lints: cursor.names("a lint's name")?,
        },
        Some(Form::Test) => DefinitionKind::Test(test(&mut cursor)?),
        _ => {
            return Err(malformed(
                head.span,
                format!("expected {FORMS}, found `{}`", head.text),
            ));
        }
    };
    cursor.end(kind)
}

fn import<'a>(cursor: &mut Cursor<'a>) -> Result<DefinitionKind<'a>> {
    const PATH: &str = "the path of a Rust file, in quotes";
    let item = cursor.next(PATH)?;
    let path = item
        .is_string()
        .then(|| crate::parse_string(item.text()).ok());
    let path = path.flatten().ok_or_else(|| expected(PATH, item))?;
    let mut names = vec![cursor.name("the name of an enum or struct")?];
    names.extend(cursor.names("the name of an enum or struct")?);
    let span = item.span();
    Ok(DefinitionKind::Import { path, span, names })
}

fn number<T: TryFrom<i128>>(item: Sexp<'_>, what: &str) -> Result<T> {
    let value = item.atom().and_then(|text| Integer::parse(text).ok());
    value
        .filter(|value| value.magnitude <= u64::MAX.into())
        .and_then(|value| T::try_from(value.bits() as i128).ok())
        .ok_or_else(|| expected(what, item))
}

fn rule<'a>(cursor: &mut Cursor<'a>) -> Result<Rule<'a>> {
    let rule_name = cursor.take_if(|item| item.kind() == Kind::Atom && !item.is_number());
    let priority = cursor.take_if(|item| item.is_number());
    let pattern = cursor.next("a pattern")?;
    if pattern.kind() == Kind::Atom {
        return Err(expected(
            "a pattern: a rule starts `(rule [name] [priority] (term ...)`",
            pattern,
        ));
    }
    let mut guards = Vec::new();
    let mut body = cursor.next("the rule's right side")?;
    for later in cursor.items.by_ref() {
        guards.push(std::mem::replace(&mut body, later));
    }
    Ok(Rule {
        name: rule_name.map(|item| name(item, "a name")).transpose()?,
        priority: priority
            .map(|item| {
                number(item, "a priority that fits in 64 bits").map(|value| (value, item.span()))
            })
            .transpose()?,
        pattern,
        guards,
        body,
    })
}

/// Reads `T` or `(list T)`.
pub fn read_type(mut item: Sexp<'_>) -> Result<Param<'_>> {
    let mut lists = 0;
    while let Some([element]) = item.parts_of(Form::ListOf).and_then(Items::exactly) {
        (item, lists) = (element, lists + 1);
    }
    Ok(Param {
        ty: name(item, "a type")?,
        lists,
        borrowed: false,
    })
}

fn param(item: Sexp<'_>) -> Result<Param<'_>> {
    match item.parts_of(Form::Ref).and_then(Items::exactly) {
        Some([ty]) => Ok(Param {
            borrowed: true,
            ..read_type(ty)?
        }),
        None => read_type(item),
    }
}

fn decl<'a>(cursor: &mut Cursor<'a>) -> Result<Decl<'a>> {
    let mut flags = Flags::default();
    let mut name = cursor.name("the term's name")?;
    // The last word before the parameters is the name, even if it reads like a flag.
    while cursor
        .items
        .peek()
        .is_some_and(|item| item.kind() == Kind::Atom)
    {
        *match name.text {
            "pure" => &mut flags.pure,
            "multi" => &mut flags.multi,
            "partial" => &mut flags.partial,
            "rec" => &mut flags.rec,
            "cheapest" => &mut flags.cheapest,
            other => {
                let message = format!(
                    "`{other}` is not `pure`, `multi`, `partial`, `rec` or `cheapest`, and no parameter list follows it"
                );
                return Err(malformed(name.span, message));
            }
        } = true;
        name = cursor.name("the term's name")?;
    }
    let params = cursor
        .list("the parameter types in parentheses")?
        .items
        .map(param)
        .collect::<Result<_>>()?;
    Ok(Decl {
        name,
        flags,
        params,
        result: param(cursor.next("the result type")?)?,
    })
}

/// The Rust name is the term's, unless another is given.
fn term_and_function<'a>(cursor: &mut Cursor<'a>) -> Result<(Name<'a>, Name<'a>)> {
    let term = cursor.name("a term")?;
    let function = cursor
        .items
        .next()
        .map_or(Ok(term), |item| name(item, "a Rust name"))?;
    Ok((term, function))
}

fn external<'a>(cursor: &mut Cursor<'a>) -> Result<DefinitionKind<'a>> {
    const KINDS: &str = "`constructor`, `extractor` or `const`";
    let kind = cursor.next(KINDS)?;
    Ok(match kind.atom() {
        Some("constructor") => {
            let (term, function) = term_and_function(cursor)?;
            DefinitionKind::ExternConstructor { term, function }
        }
        Some("extractor") => {
            let infallible = cursor.eat("infallible");
            let (term, function) = term_and_function(cursor)?;
            DefinitionKind::ExternExtractor {
                term,
                function,
                infallible,
            }
        }
        Some("const") => {
            let name = cursor.name("a constant, such as `$I32`")?;
            if !name.text.starts_with('$') {
                return Err(malformed(
                    name.span,
                    format!("a constant's name starts with `$`: write `${}`", name.text),
                ));
            }
            DefinitionKind::ExternConst {
                name,
                ty: read_type(cursor.next("a type")?)?,
            }
        }
        _ => return Err(expected(KINDS, kind)),
    })
}

fn type_definition<'a>(cursor: &mut Cursor<'a>) -> Result<Type<'a>> {
    const BODIES: &str = "`(primitive ...)`, `(enum ...)` or `(struct ...)`";
    let name = cursor.name("the type's name")?;
    let (mut external, mut nodebug, mut once, mut region) = (false, false, false, None);
    let mut derives = Vec::new();
    loop {
        if cursor.eat("extern") {
            external = true;
        } else if cursor.eat("nodebug") {
            nodebug = true;
        } else if cursor.eat("once") {
            once = true;
        } else if let Some(list) = cursor.take_if(|item| item.parts_of(Form::Derive).is_some()) {
            let mut inner = Cursor::of(list, "derive")?;
            inner.items.next();
            derives.extend(inner.names("a trait")?);
        } else if region.is_none()
            && let Some(found) = cursor.clause(Form::InRegion, "a region")?
        {
            region = Some(found);
        } else {
            break;
        }
    }
    let mut inner = cursor.list(BODIES)?;
    let word = inner.next(BODIES)?;
    let body = match Form::named(Place::Declaration, word.text()) {
        Some(Form::Primitive) => TypeBody::Primitive(inner.name("a Rust type")?),
        Some(Form::Enum) => {
            TypeBody::Enum(inner.items.by_ref().map(variant).collect::<Result<_>>()?)
        }
        Some(Form::Struct) => TypeBody::Struct(fields(&mut inner)?),
        _ => return Err(expected(BODIES, word)),
    };
    inner.end(Type {
        name,
        external,
        nodebug,
        once,
        region,
        derives,
        body,
    })
}

fn variant(item: Sexp<'_>) -> Result<Variant<'_>> {
    if item.kind() == Kind::Atom {
        return Ok(Variant {
            name: name(item, "a variant")?,
            fields: Vec::new(),
        });
    }
    let mut cursor = Cursor::of(item, "a variant")?;
    Ok(Variant {
        name: cursor.name("the variant's name")?,
        fields: fields(&mut cursor)?,
    })
}

fn fields<'a>(cursor: &mut Cursor<'a>) -> Result<Vec<Field<'a>>> {
    // `(list T)` is a field named `list`, unless the other fields show that none has a name.
    let is_list = |item: Sexp<'_>| item.parts_of(Form::ListOf).is_some();
    let named = cursor.items.peek().is_some_and(|first| {
        let mut others = cursor.items.clone().skip(1);
        first.kind() != Kind::Atom
            && !(is_list(first) && others.any(|other| other.kind() == Kind::Atom || is_list(other)))
    });
    let field = |item: Sexp<'a>| {
        if !named {
            return Ok(Field {
                name: None,
                ty: param(item)?,
            });
        }
        let mut pair = Cursor::of(item, "a field, `(name Type)`")?;
        let field = Field {
            name: Some(pair.name("the field's name")?),
            ty: param(pair.next("the field's type")?)?,
        };
        pair.end(field)
    };
    cursor.items.by_ref().map(field).collect()
}

fn test<'a>(cursor: &mut Cursor<'a>) -> Result<Test<'a>> {
    let name = cursor.name("the test's name")?;
    let mut stubs = Vec::new();
    let mut expr = cursor.next("an expression")?;
    while !cursor.eat("=>") {
        let following = cursor.next("`=>`")?;
        stubs.push((
            expr.span(),
            expr.parts_of(Form::Stub)
                .ok_or_else(|| expected("`=>`", following))?,
        ));
        expr = following;
    }
    let expected = cursor.next("the expected pattern")?;
    Ok(Test {
        name,
        stubs,
        expr,
        expected,
        via: cursor.clause(Form::Via, "a rule's name")?,
    })
}
