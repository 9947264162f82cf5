//! Which traits each generated type has.
//!
//! A type has those that the generated code needs, and those that it asks for. Rust can derive a
//! trait only if the fields have it, so each passes down to the generated types of the fields.

use isle_sema::clauses::Condition;
use isle_sema::{Checked, FloatType, Program, Table, Type, TypeId, TypeKind};
use isle_syntax::{Code, Diagnostic};

/// Rust's own derives, in the order in which they are written, each with those that need it.
const STANDARD: [(&str, &[&str]); 9] = [
    ("Copy", &[]),
    ("Clone", &[]),
    ("PartialEq", &["Eq", "PartialOrd", "Ord"]),
    ("Eq", &["Ord"]),
    ("PartialOrd", &["Ord"]),
    ("Ord", &[]),
    ("Debug", &[]),
    ("Hash", &[]),
    ("Default", &[]),
];

pub(crate) fn is_standard(name: &str) -> bool {
    STANDARD.iter().any(|&(standard, _)| standard == name)
}

pub(crate) fn is_primitive_float(ty: &Type) -> bool {
    matches!(&ty.kind, TypeKind::Primitive(rust) if FloatType::named(rust).is_some())
}

pub(crate) fn field_types(program: &Program, ty: TypeId) -> impl Iterator<Item = TypeId> {
    let variants = program.types[ty].variants().iter();
    variants.flat_map(|&variant| program.terms[variant].params.iter().map(|field| field.ty))
}

/// Marks the types that can be reached from those that are `pending`.
pub(crate) fn reachable<Next: IntoIterator<Item = TypeId>>(
    program: &Program,
    mut pending: Vec<TypeId>,
    next: impl Fn(TypeId) -> Next,
) -> Table<TypeId, bool> {
    let mut reached = program.types.map(|_| false);
    while let Some(ty) = pending.pop() {
        if !std::mem::replace(&mut reached[ty], true) {
            pending.extend(next(ty));
        }
    }
    reached
}

fn those(program: &Program, wanted: impl Fn(&Type) -> bool) -> Vec<TypeId> {
    program
        .types
        .ids()
        .filter(|&ty| wanted(&program.types[ty]))
        .collect()
}

/// The types whose values the generated code compares.
fn compared(checked: &Checked) -> Vec<TypeId> {
    let program = &checked.program;
    let mut types = Vec::new();
    for matcher in checked.matchers.values() {
        let steps = matcher.clauses.all_steps();
        let equalities = steps.filter(|step| matches!(step.condition, Condition::Equals(_)));
        types.extend(equalities.map(|step| matcher.clauses.places[step.place].ty));
    }
    for rule in program
        .rules
        .values()
        .filter(|rule| program.terms[rule.term].flags.multi)
    {
        types.extend(
            rule.distinct_by
                .iter()
                .flatten()
                .map(|&var| rule.vars[var].ty),
        );
    }
    types
}

/// The fields that a derive reaches: not those of the host's types, nor those behind a handle,
/// nor the items of a default list.
fn inline_fields<'p>(
    program: &'p Program,
    name: &str,
    id: TypeId,
) -> impl Iterator<Item = TypeId> + use<'p> {
    let ty = &program.types[id];
    let is_reached = !(ty.external || ty.region.is_some() || name == "Default" && ty.is_sequence());
    field_types(program, id).filter(move |_| is_reached)
}

/// The types that cannot have `Debug`.
fn without_debug(program: &Program) -> Table<TypeId, bool> {
    let mut holders: Table<TypeId, Vec<TypeId>> = program.types.map(|_| Vec::new());
    for holder in those(program, |ty| !ty.external) {
        field_types(program, holder).for_each(|held| holders[held].push(holder));
    }
    reachable(program, those(program, |ty| ty.nodebug), |ty| {
        holders[ty].iter().copied()
    })
}

/// The standard traits of each type; for one in a region, those of its data.
pub(crate) fn standard_traits(checked: &Checked) -> Table<TypeId, Vec<&'static str>> {
    let program = &checked.program;
    let hashed = reachable(program, those(program, |ty| ty.region.is_some()), |ty| {
        field_types(program, ty)
    });
    let compared = reachable(program, compared(checked), |ty| field_types(program, ty));
    let without_debug = without_debug(program);
    let mut traits = program.types.map(|_| Vec::new());
    for (name, stronger) in STANDARD {
        let asks = |ty: &Type| {
            ty.derives
                .iter()
                .any(|(asked, _)| asked == name || stronger.contains(&&**asked))
        };
        let asked = reachable(program, those(program, asks), |ty| {
            inline_fields(program, name, ty)
        });
        for (id, ty) in program.types.iter() {
            let fieldless = field_types(program, id).next().is_none();
            let has = match name {
                "Copy" => fieldless && !ty.once || asked[id] && ty.region.is_none(),
                "Clone" => !ty.once,
                "PartialEq" => fieldless || hashed[id] || compared[id] || asked[id],
                "Eq" => fieldless || hashed[id] || asked[id],
                "Debug" => !without_debug[id],
                "Hash" => hashed[id] || asked[id],
                _ => asked[id],
            };
            traits[id].extend(has.then_some(name));
        }
    }
    traits
}

/// Why a type rules out a standard trait, for itself and for whatever holds it.
fn obstacle(name: &str, ty: &Type) -> Option<&'static str> {
    Some(match name {
        "Copy" | "Clone" if ty.once => "is `once`",
        "Copy" if ty.is_sequence() => "owns memory",
        "PartialOrd" | "Ord" if matches!(ty.kind, TypeKind::Float(_)) => {
            "is compared by its bits, which have no useful order"
        }
        "Ord" if is_primitive_float(ty) => "has no total order",
        "Debug" if ty.nodebug => "is `nodebug`",
        "PartialOrd" | "Ord" | "Default" if ty.region.is_some() && ty.is_data() => "is in a region",
        "Default" if matches!(ty.kind, TypeKind::Enum(_)) && !ty.external => {
            "is an enum, with no default variant"
        }
        _ => return None,
    })
}

/// Reports each trait that a type asks for and cannot have.
pub(crate) fn check(program: &Program, diagnostics: &mut Vec<Diagnostic>) {
    for (id, ty) in program.types.iter() {
        for (name, span) in &ty.derives {
            let reason = if ty.external || !ty.is_data() {
                Some("the host defines it".to_owned())
            } else if !is_standard(name) {
                syn::parse_str::<syn::Path>(name)
                    .err()
                    .map(|_| "that is not the path of a Rust macro".to_owned())
            } else {
                let held = reachable(program, vec![id], |ty| inline_fields(program, name, ty));
                let mut held = program.types.iter().filter(|&(other, _)| held[other]);
                held.find_map(|(_, held)| {
                    Some(format!("`{}` {}", held.name, obstacle(name, held)?))
                })
            };
            diagnostics.extend(reason.map(|reason| {
                let message = format!("`{}` cannot derive `{name}`: {reason}", ty.name);
                Diagnostic::error(Code::BadDeclaration, message).at(*span)
            }));
        }
    }
}
