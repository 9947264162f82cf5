//! Edits the project's `Cargo.toml` files, keeping their layout and comments. A comment above each
//! edit says how to undo it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use toml_edit::{
    Array, Decor, DocumentMut, InlineTable, Item, Key, KeyMut, Table, TableLike, Value,
};

use crate::changes::Changes;
use crate::files::{manifests_below, parse, read_text, relative};
use crate::graph::{Route, Use};
use crate::{CRATES_IO, FOLDER, PATH_STAND_IN, PEER, Result, stand_ins};

pub const MARK: &str = "islec adopt";
/// The words of an undo comment after which the old entry is quoted.
const REPLACE: &str = "replace the next line with";

/// The table under a key, which is added if there is none. An inline table becomes a standard one,
/// since only that can hold comments.
fn standard_table<'t>(parent: &'t mut Table, key: &str) -> Option<&'t mut Table> {
    let item = parent.entry(key).or_insert_with(|| {
        let mut table = Table::new();
        table.set_implicit(true);
        Item::Table(table)
    });
    if let Some(inline) = item.as_inline_table() {
        *item = Item::Table(inline.clone().into_table());
        parent.key_mut(key)?.leaf_decor_mut().clear();
    }
    parent.get_mut(key)?.as_table_mut()
}

fn edit(path: &Path, changes: &mut Changes, change: impl FnOnce(&mut DocumentMut)) -> Result<()> {
    let text = read_text(path)?.unwrap_or_default();
    let mut document = parse(&text, path)?;
    let before = document.to_string();
    change(&mut document);
    let after = document.to_string();
    match (after == before, text.contains("\r\n")) {
        (true, _) => Ok(()),
        (false, true) => changes.write(path, &after.replace("\r\n", "\n").replace('\n', "\r\n")),
        (false, false) => changes.write(path, &after),
    }
}

/// Makes the workspace ignore our folder, and gives the paths of our patches.
pub fn prepare(root: &Path, changes: &mut Changes) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    edit(&root.join("Cargo.toml"), changes, |document| {
        exclude_from_workspace(document);
        remove_patches(document, |_, path| {
            paths.push(path.to_owned());
            false
        });
    })?;
    Ok(paths)
}

pub fn lift_git_patches(root: &Path, changes: &mut Changes) -> Result<()> {
    edit(&root.join("Cargo.toml"), changes, |document| {
        remove_patches(document, |source, _| {
            !CRATES_IO.contains(&source) && !source.starts_with("sparse+")
        });
    })
}

pub fn point_at_stand_ins(root: &Path, uses: &[&Use], changes: &mut Changes) -> Result<()> {
    let mut patches: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for found in uses {
        let stand_in = stand_ins::all_in(root).join(stand_ins::folder_name(found));
        match &found.route {
            Route::Patch { source } => {
                patches
                    .entry(source)
                    .or_default()
                    .insert(relative(&stand_in, root));
            }
            Route::Path { key, .. } => edit(&found.manifest, changes, |document| {
                let path = relative(&stand_in, &found.manifest.with_file_name(""));
                each_dependency_table(document.as_table_mut(), &mut |table| {
                    redirect(table, key, &path)
                });
            })?,
            Route::None => {}
        }
    }
    edit(&root.join("Cargo.toml"), changes, |document| {
        let by_url = document
            .get("patch")
            .is_some_and(|sources| sources.get(CRATES_IO[1]).is_some());
        if by_url && let Some(paths) = patches.remove(CRATES_IO[0]) {
            patches.insert(CRATES_IO[1], paths);
        }
        for (source, paths) in &patches {
            patch(document, source, paths);
        }
        remove_patches(document, |source, path| {
            !patches
                .get(source)
                .is_some_and(|paths| paths.contains(path))
        });
    })
}

fn text_of<'a>(entry: &'a Item, key: &str) -> Option<&'a str> {
    entry.get(key)?.as_str()
}

fn our_path(entry: &Item) -> Option<&str> {
    text_of(entry, "path").filter(|path| path.split('/').any(|part| part == FOLDER))
}

/// Removes those of our patches that `unwanted` picks by their source and path.
fn remove_patches(document: &mut DocumentMut, mut unwanted: impl FnMut(&str, &str) -> bool) {
    let Some(sources) = document.get_mut("patch").and_then(Item::as_table_mut) else {
        return;
    };
    sources.retain(|source, entries| {
        let Some(entries) = entries.as_table_mut().filter(|entries| !entries.is_empty()) else {
            return true;
        };
        entries.retain(|_, entry| !our_path(entry).is_some_and(|path| unwanted(source, path)));
        !entries.is_empty()
    });
}

/// Makes `[patch.SOURCE]` offer these stand-ins, in the places of the entries that it has for
/// cranelift-isle, so that their comments stay.
fn patch(document: &mut DocumentMut, source: &str, paths: &BTreeSet<String>) {
    let Some(entries) =
        standard_table(document, "patch").and_then(|sources| standard_table(sources, source))
    else {
        return;
    };
    let present = entries
        .iter()
        .filter(|(key, entry)| text_of(entry, "package").unwrap_or(key) == PEER);
    let mut keys: Vec<String> = present.map(|(key, _)| key.to_owned()).collect();
    let numbered = (2..).map(|number| format!("{PEER}-{number}"));
    let free = std::iter::once(PEER.to_owned())
        .chain(numbered)
        .filter(|key| !entries.contains_key(key));
    keys.extend(free.take(paths.len().saturating_sub(keys.len())));
    for (key, path) in keys.iter().zip(paths) {
        let package = (key != PEER).then_some(("package", PEER));
        let entry = InlineTable::from_iter(package.into_iter().chain([("path", path.as_str())]));
        set_entry(entries, key, entry);
    }
    // The remaining entries are for versions that nothing asks for. Remove those that we wrote.
    for key in &keys[paths.len()..] {
        if entries.get(key).and_then(our_path).is_some() {
            entries.remove(key);
        }
    }
}

/// Visits each table of dependencies below this one, whatever their kind and platform.
fn each_dependency_table(table: &mut dyn TableLike, visit: &mut dyn FnMut(&mut dyn TableLike)) {
    for (name, item) in table.iter_mut() {
        let Some(inner) = item.as_table_like_mut() else {
            continue;
        };
        if name.get() == "target" {
            let platforms = inner
                .iter_mut()
                .filter_map(|(_, platform)| platform.as_table_like_mut());
            platforms.for_each(|platform| each_dependency_table(platform, visit));
        } else if name.ends_with("dependencies") {
            visit(inner);
        }
    }
}

/// Points the dependency `key` at a stand-in, if the table has it.
fn redirect(dependencies: &mut dyn TableLike, key: &str, path: &str) {
    if let Some(old) = dependencies.get(key) {
        let mut entry = InlineTable::from_iter([("package", PATH_STAND_IN), ("path", path)]);
        let optional = old.get("optional").and_then(Item::as_bool);
        entry.extend(optional.map(|optional| ("optional", optional)));
        set_entry(dependencies, key, entry);
    }
}

/// Puts back each dependency that was pointed at a stand-in which is now gone, so that cargo can read
/// the project and it can be set up afresh. Tells whether there was any.
pub fn undo_lost_redirections(root: &Path, changes: &mut Changes) -> Result<bool> {
    let mut has_undone = false;
    for manifest in manifests_below(root) {
        if !read_text(&manifest).is_ok_and(|text| text.is_some_and(|text| text.contains(MARK))) {
            continue;
        }
        let folder = manifest.with_file_name("");
        let stand_ins = relative(&stand_ins::all_in(root), &folder);
        let is_lost = |path: &str| {
            Path::new(path).starts_with(&stand_ins)
                && !folder.join(path).join("Cargo.toml").exists()
        };
        edit(&manifest, changes, |document| {
            each_dependency_table(document.as_table_mut(), &mut |table| {
                for (key, entry) in table.iter_mut() {
                    if our_path(entry).is_some_and(is_lost) {
                        has_undone |= undo_entry(key, entry).is_some();
                    }
                }
            });
        })?;
    }
    Ok(has_undone)
}

/// Does what the comment of [`set_entry`] says. None if that comment has been deleted or changed.
fn undo_entry(mut key: KeyMut<'_>, entry: &mut Item) -> Option<()> {
    let comments = comments_above(key.leaf_decor()).replace("\r\n", "\n");
    let (above, quoted) = comments.split_once(&undo_comment(REPLACE))?;
    let lines = quoted.lines().filter_map(|line| line.strip_prefix("# "));
    let old: DocumentMut = Vec::from_iter(lines).join("\n").parse().ok()?;
    let mut old = old.get(key.get())?.as_value()?.clone();
    *old.decor_mut() = entry.as_value()?.decor().clone();
    *entry = Item::Value(old);
    key.leaf_decor_mut().set_prefix(above);
    Some(())
}

/// Sets an entry, and keeps the comments around it. Unless we had written the entry already, a new
/// comment says how to undo the change.
fn set_entry(table: &mut dyn TableLike, name: &str, entry: InlineTable) {
    let (mut entry, mut above) = (Value::InlineTable(entry), String::new());
    match table.get_key_value(name) {
        None => above += &undo_comment("delete the next line"),
        Some((key, old)) => {
            above += comments_above(old.as_table().map_or(key.leaf_decor(), Table::decor));
            let mut was = old.clone().into_value().expect("the table has this entry");
            if let Some(trailing) = was.decor().suffix() {
                entry.decor_mut().set_suffix(trailing.clone());
            }
            was.decor_mut().clear();
            if our_path(old).is_none() {
                above += &undo_comment(&format!("{REPLACE}\n{} = {was}", Key::new(name)));
            }
        }
    }
    table.insert(name, Item::Value(entry));
    let mut key = table.key_mut(name).expect("it was just inserted");
    *key.leaf_decor_mut() = Decor::new(above, " ");
}

fn comments_above(decor: &Decor) -> &str {
    decor
        .prefix()
        .and_then(|text| text.as_str())
        .unwrap_or_default()
}

fn undo_comment(how: &str) -> String {
    format!("# To undo `{MARK}`, {}\n", how.replace('\n', "\n# "))
}

/// Keeps the stand-ins out of the project's workspace, and so out of its tests and lints.
fn exclude_from_workspace(document: &mut DocumentMut) {
    let is_workspace = document.contains_key("workspace");
    let Some(workspace) = is_workspace
        .then(|| standard_table(document, "workspace"))
        .flatten()
    else {
        return;
    };
    let excluded = workspace
        .entry("exclude")
        .or_insert(toml_edit::value(Array::new()));
    let Some(excluded) = excluded.as_array_mut() else {
        return;
    };
    if excluded.iter().any(|entry| entry.as_str() == Some(FOLDER)) {
        return;
    }
    // The first entry shows whether the list has one to a line.
    let mut entry = Value::from(FOLDER);
    let indent = excluded
        .get(0)
        .and_then(|first| first.decor().prefix()?.as_str()?.rsplit_once('\n'));
    match indent.map(|(_, indent)| format!("\n{indent}")) {
        Some(indent) => {
            entry.decor_mut().set_prefix(indent);
            excluded.insert_formatted(0, entry);
        }
        None => excluded.push(entry),
    }
    let mut key = workspace.key_mut("exclude").expect("it was just extended");
    let above = comments_above(key.leaf_decor()).to_owned()
        + &undo_comment(&format!("remove \"{FOLDER}\""));
    key.leaf_decor_mut().set_prefix(above);
}
