//! A folder of ISLE files with a server on it.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use isle_test_kit::lsp::{Client, position, uri};

pub const PRELUDE: &str = "\
(type Reg (primitive Reg))
(type Value (primitive Value))
(type Shape (enum Dot (Box (width u32) (height u32))))
(extern const $ZERO Reg)

;; Puts a value
;; in a register.
(spec (put_in_reg v) (provide (= result v)))
(decl put_in_reg (Value) Reg)
(extern constructor put_in_reg put_in_reg)
(convert Value Reg put_in_reg)

(decl iadd (Value Value) Value)
(extern extractor iadd iadd)
(decl add (Reg Reg) Reg)
(extern constructor add add)
(decl lower (Value) Reg)
";

pub const ONE: &str = "\
(rule (lower (iadd x y)) (; é😀 ;) (add x (put_in_reg y)))
(rule -1 (lower _) $ZERO)
(decl pure area (Shape) u32)
(rule (area (Shape.Dot)) 0)
(rule (area (Shape.Box w _)) w)
";

pub const TWO: &str = "(rule (lower v) (put_in_reg v))\n";

const MANIFEST: &str = "\
[sets.one]
files = ['prelude.isle', 'one.isle']
[sets.two]
files = ['prelude.isle', 'two.isle']
";

pub struct Project {
    folder: TempDir,
    pub texts: BTreeMap<String, String>,
    pub client: Client,
}

impl Project {
    pub fn of(files: &[(&str, &str)], capabilities: Value) -> Project {
        let folder = TempDir::with_prefix("règles 100% #").unwrap();
        let client = Client::start(folder.path(), capabilities);
        let mut project = Project {
            folder,
            texts: BTreeMap::new(),
            client,
        };
        files
            .iter()
            .for_each(|(name, text)| project.write(name, text));
        project
    }

    /// Two sets that share a prelude, with `one.isle` open.
    pub fn standard() -> Project {
        Project::standard_for(json!({ "textDocument": {
            "hover": { "contentFormat": ["markdown"] },
            "signatureHelp": { "signatureInformation": { "parameterInformation": { "labelOffsetSupport": true } } },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            "codeAction": { "codeActionLiteralSupport": {} },
        } }))
    }

    pub fn standard_for(capabilities: Value) -> Project {
        let files = [
            ("isle.toml", MANIFEST),
            ("prelude.isle", PRELUDE),
            ("one.isle", ONE),
            ("two.isle", TWO),
        ];
        let mut project = Project::of(&files, capabilities);
        project.open("one.isle");
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&mut self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self.texts.insert(name.into(), text.into());
    }

    pub fn open(&mut self, name: &str) {
        self.client.open(&self.path(name), &self.texts[name]);
    }

    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let text = &self.texts[name];
        let start = text.find(old).unwrap();
        let range =
            json!({ "start": position(text, start), "end": position(text, start + old.len()) });
        self.client
            .change(&self.path(name), json!({ "range": range, "text": new }));
        self.texts.insert(name.into(), text.replacen(old, new, 1));
    }

    pub fn errors(&mut self, name: &str) -> Vec<Value> {
        let mut found = self.client.diagnostics(&self.path(name));
        found.retain(|diagnostic| diagnostic["severity"] == 1);
        found
    }

    /// Asks at the `|` of `place`, which is a piece of the file.
    pub fn ask_with(
        &mut self,
        method: &str,
        name: &str,
        place: &str,
        mut params: Value,
    ) -> Result<Value, Value> {
        let text = &self.texts[name];
        let offset = text.find(&place.replace('|', "")).unwrap() + place.find('|').unwrap();
        params["textDocument"] = json!({ "uri": uri(&self.path(name)) });
        params["position"] = position(text, offset);
        self.client
            .request(&format!("textDocument/{method}"), params)
    }

    pub fn ask(&mut self, method: &str, name: &str, place: &str) -> Value {
        self.ask_with(method, name, place, json!({})).unwrap()
    }

    fn name_of(&self, wanted: &str) -> String {
        let mut names = self.texts.keys();
        names
            .find(|name| uri(&self.path(name)) == wanted)
            .unwrap()
            .clone()
    }

    pub fn offset(&self, name: &str, wanted: &Value) -> usize {
        let text = &self.texts[name];
        let mut boundaries = (0..=text.len()).filter(|&at| text.is_char_boundary(at));
        boundaries
            .find(|&at| position(text, at) == *wanted)
            .unwrap()
    }

    fn offsets(&self, name: &str, range: &Value) -> std::ops::Range<usize> {
        self.offset(name, &range["start"])..self.offset(name, &range["end"])
    }

    pub fn text_at(&self, name: &str, range: &Value) -> &str {
        &self.texts[name][self.offsets(name, range)]
    }

    /// Each location as `file:line text`.
    pub fn show(&self, locations: &Value) -> Vec<String> {
        let show = |location: &Value| {
            let (name, range) = (
                self.name_of(location["uri"].as_str().unwrap()),
                &location["range"],
            );
            let line = range["start"]["line"].as_u64().unwrap() + 1;
            format!("{name}:{line} {}", self.text_at(&name, range))
        };
        locations.as_array().unwrap().iter().map(show).collect()
    }

    pub fn edited(&self, name: &str, edits: &Value) -> String {
        let mut text = self.texts[name].clone();
        for edit in edits.as_array().unwrap().iter().rev() {
            text.replace_range(
                self.offsets(name, &edit["range"]),
                edit["newText"].as_str().unwrap(),
            );
        }
        text
    }

    /// The new text of each file that a workspace edit changes.
    pub fn applied(&self, edit: &Value) -> BTreeMap<String, String> {
        let changes = edit["changes"].as_object().unwrap().iter();
        let changes = changes.map(|(uri, edits)| (self.name_of(uri), edits));
        changes
            .map(|(name, edits)| (name.clone(), self.edited(&name, edits)))
            .collect()
    }
}
