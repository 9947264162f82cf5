//! Turns `(import "ir.rs" Op)` into the `type` definitions that the user would have written.
//!
//! The types that are named are imported, and then whatever their fields hold. A type that the
//! rules define themselves is left to them.

use isle_syntax::ast::{self, Definition, DefinitionKind, Name, TypeBody};
use isle_syntax::host::{self, Body, Shape};
use isle_syntax::{Code, Diagnostic, FileId, MAX_DEPTH, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::closest_name;
use crate::{FloatType, IntType};

#[derive(Default)]
pub(super) struct Imported<'a> {
    pub definitions: Vec<Definition<'a>>,
    pub errors: Vec<Diagnostic>,
    /// The names in `import` forms that were found.
    pub found: Vec<Name<'a>>,
    /// The names that an import which failed may have been meant to define.
    pub doubtful: Vec<&'a str>,
}

impl Imported<'_> {
    /// Whether an import that failed might have brought in a name that is reported as unknown.
    pub fn may_explain(&self, sources: &Sources, error: &Diagnostic) -> bool {
        let is_like_type = |span| sources.text(span).starts_with(char::is_uppercase);
        !self.errors.is_empty()
            && error.code == Code::UnknownName
            && error.span().is_some_and(is_like_type)
    }
}

type Located<'a> = (FileId, &'a host::Item);

#[derive(Default)]
struct Importer<'a> {
    imported: Imported<'a>,
    /// The items of the imported files by name, in the order in which they are preferred.
    items: FxHashMap<&'a str, Vec<Located<'a>>>,
    /// The names of the types that are defined, or will be.
    taken: FxHashSet<&'a str>,
    /// Enums and structs whose fields are yet to be read.
    pending: Vec<Located<'a>>,
}

pub(super) fn import_types<'a>(
    sources: &'a Sources,
    definitions: impl Iterator<Item = &'a Definition<'a>> + Clone,
) -> Imported<'a> {
    let mut importer = Importer::default();
    for file in sources.ids() {
        for item in sources
            .file(file)
            .host_items()
            .into_iter()
            .flatten()
            .flatten()
        {
            importer
                .items
                .entry(&item.name.text)
                .or_default()
                .push((file, item));
        }
    }
    let mut named: FxHashSet<(FileId, &str)> = FxHashSet::default();
    for definition in definitions.clone() {
        let DefinitionKind::Import { span, names, .. } = &definition.kind else {
            continue;
        };
        let Some(file) = importer.file_of(sources, *span) else {
            importer
                .imported
                .doubtful
                .extend(names.iter().map(|name| name.text));
            continue;
        };
        for &name in names {
            importer.named(sources, file, name, named.insert((file, name.text)));
        }
    }
    if importer.pending.is_empty() {
        return importer.imported;
    }
    importer
        .taken
        .extend(definitions.filter_map(|definition| match &definition.kind {
            DefinitionKind::Type(ty) => Some(ty.name.text),
            _ => None,
        }));
    let mut next = 0;
    while let Some(&(file, item)) = importer.pending.get(next) {
        importer.define(file, item);
        next += 1;
    }
    importer.imported
}

fn is_built_in(name: &str) -> bool {
    name == "bool" || IntType::named(name).is_some() || FloatType::named(name).is_some()
}

/// A struct that only wraps a number, such as `struct NodeId(u32)`.
fn is_id(body: &Body) -> bool {
    let Body::Struct { fields, .. } = body else {
        return false;
    };
    matches!(&fields[..], [host::Field { name: None, ty: host::Type { shape: Shape::Named(inner), .. } }]
        if IntType::named(inner).is_some() || inner.starts_with("NonZero"))
}

impl<'a> Importer<'a> {
    /// The file that the path at `span` leads to, if its types could be read.
    fn file_of(&mut self, sources: &'a Sources, span: Span) -> Option<FileId> {
        let error = |message: &str| Diagnostic::error(Code::BadImport, message).at(span);
        let Some(file) = sources.import_at(span) else {
            let message =
                "this file was not loaded: call `isle_codegen::load_imports` before the check";
            self.imported.errors.push(error(message));
            return None;
        };
        let Err(fault) = sources.file(file).host_items()? else {
            return Some(file);
        };
        let places = fault.place.iter().map(|place| place.name(file).span);
        let error = places.fold(error(&fault.message), |error, place| {
            error.label(place, "in this item")
        });
        self.imported.errors.push(error);
        None
    }

    /// Imports a type that a form names. Several forms may name the same one.
    fn named(&mut self, sources: &'a Sources, file: FileId, name: Name<'a>, is_first: bool) {
        let error = |message: String| Diagnostic::error(Code::BadImport, message).at(name.span);
        let mut candidates = self.items.get(name.text).into_iter().flatten();
        let error = match candidates
            .find(|(other, _)| *other == file)
            .map(|found| found.1)
        {
            None => {
                let rust = sources.file(file);
                let error = error(format!(
                    "{} defines no enum or struct `{}`",
                    rust.name(),
                    name.text
                ));
                let items = rust.host_items().into_iter().flatten().flatten();
                match closest_name(name.text, items.map(|item| &item.name.text)) {
                    Some(similar) => {
                        error.fix(format!("did you mean `{similar}`?"), name.span, similar)
                    }
                    None => error
                        .note("a type that a macro makes, or that a `use` brings in, is not seen"),
                }
            }
            Some(host::Item {
                name: own,
                body: Body::Generic,
            }) => error(format!(
                "`{}` has type or lifetime parameters, so it cannot be imported",
                name.text
            ))
            .label(own.name(file).span, "defined here"),
            Some(item) => {
                self.imported.found.push(name);
                self.taken.insert(name.text);
                self.pending.extend(is_first.then_some((file, item)));
                return;
            }
        };
        self.imported.errors.push(error);
        self.imported.doubtful.push(name.text);
    }

    fn define(&mut self, file: FileId, item: &'a host::Item) {
        let name = item.name.name(file);
        let body = match &item.body {
            Body::Enum(variants) => {
                let variants = variants.iter().map(|variant| ast::Variant {
                    name: variant.name.name(file),
                    fields: self.fields(file, &variant.fields),
                });
                TypeBody::Enum(variants.collect())
            }
            Body::Struct { fields, .. } if !is_id(&item.body) => {
                TypeBody::Struct(self.fields(file, fields))
            }
            _ => TypeBody::Primitive(name),
        };
        self.add(name, body);
    }

    fn add(&mut self, name: Name<'a>, body: TypeBody<'a>) {
        let ty = ast::Type {
            name,
            external: !matches!(body, TypeBody::Primitive(_)),
            nodebug: false,
            once: false,
            region: None,
            derives: Vec::new(),
            body,
        };
        let (span, kind) = (name.span, DefinitionKind::Type(ty));
        self.imported.definitions.push(Definition { span, kind });
    }

    fn fields(&mut self, file: FileId, fields: &'a [host::Field]) -> Vec<ast::Field<'a>> {
        let fields = fields.iter().map(|field| ast::Field {
            name: field.name.as_ref().map(|name| name.name(file)),
            ty: self.held(file, &field.ty, MAX_DEPTH),
        });
        fields.collect()
    }

    /// The type of a field. `aliases_left` ends a chain of aliases that leads back to itself.
    fn held(&mut self, file: FileId, ty: &'a host::Type, aliases_left: usize) -> ast::Param<'a> {
        let spelling = ty.spelling.name(file);
        let plain = |ty| ast::Param {
            ty,
            lists: 0,
            borrowed: false,
        };
        let text = match &ty.shape {
            Shape::Named(text) => text,
            Shape::Text => {
                return plain(Name {
                    text: "str",
                    ..spelling
                });
            }
            Shape::List(item) => {
                let item = self.held(file, item, aliases_left);
                return ast::Param {
                    lists: item.lists + 1,
                    ..item
                };
            }
            Shape::Opaque => return plain(self.primitive(spelling, spelling)),
        };
        let name = Name { text, ..spelling };
        if is_built_in(text) || self.taken.contains(name.text) {
            return plain(name);
        }
        let candidates = self.items.get(name.text).into_iter().flatten();
        let Some(&(home, item)) = candidates.min_by_key(|(other, _)| *other != file) else {
            return plain(self.primitive(name, spelling));
        };
        match &item.body {
            Body::Alias(meant) if aliases_left > 0 => {
                return self.held(home, meant, aliases_left - 1);
            }
            Body::Enum(_)
            | Body::Struct {
                has_private_fields: false,
                ..
            } => {
                self.taken.insert(name.text);
                self.pending.push((home, item));
            }
            _ => _ = self.primitive(item.name.name(home), spelling),
        }
        plain(name)
    }

    /// A type that the rules can pass around, but not look into.
    fn primitive(&mut self, name: Name<'a>, rust: Name<'a>) -> Name<'a> {
        if self.taken.insert(name.text) {
            self.add(name, TypeBody::Primitive(rust));
        }
        name
    }
}
