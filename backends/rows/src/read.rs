//! Reads files of rows. Indentation gives the structure: a line that is indented further than the
//! attribute or row above it continues that one.

use crate::rows::{Computed, Form, Input, Output, Read, Row, Rows, Table, Write};
use std::fs;
use std::path::Path;

const ROW_ATTRIBUTES: [&str; 5] = ["needs", "named", "bits", "sample", "where"];

/// An unindented line, with the comment above it and the indented lines below it.
struct Item {
    place: String,
    comment: String,
    header: String,
    body: Vec<String>,
}

fn items(file: &str, text: &str) -> Result<Vec<Item>, String> {
    let (mut items, mut comment, mut body_indent) = (Vec::<Item>::new(), String::new(), 0);
    for (number, line) in (1..).zip(text.lines()) {
        let code = line.split(";;").next().unwrap_or_default().trim();
        let indent = line.len() - line.trim_start().len();
        if line.starts_with(";; ") {
            comment += &format!("{line}\n");
        } else if line.trim().is_empty() {
            comment.clear();
        } else if code.is_empty() {
            continue;
        } else if indent == 0 {
            items.push(Item {
                place: format!("{file}:{number}"),
                comment: std::mem::take(&mut comment),
                header: code.into(),
                body: Vec::new(),
            });
        } else {
            let item = items
                .last_mut()
                .ok_or(format!("{file}:{number}: expected a form or table"))?;
            let has_open_header =
                item.header.matches('(').count() > item.header.matches(')').count();
            match item.body.last_mut() {
                None if has_open_header => item.header += &format!(" {code}"),
                Some(above) if indent > body_indent => *above += &format!(" {code}"),
                _ => {
                    item.body.push(code.into());
                    body_indent = indent;
                }
            }
        }
    }
    Ok(items)
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    (word, rest.trim())
}

fn words(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

fn comma_separated<T>(text: &str, read: fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    text.split(',')
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .map(read)
        .collect()
}

/// Pairs of a keyword and its value. Each is taken once, so what is left over is a mistake.
struct Attributes(Vec<(String, String)>);

impl Attributes {
    fn new(lines: &[String]) -> Self {
        let pairs = lines.iter().map(|line| first_word(line));
        Self(
            pairs
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
        )
    }

    fn take(&mut self, key: &str) -> Option<String> {
        let position = self.0.iter().position(|pair| pair.0 == key)?;
        Some(self.0.remove(position).1)
    }

    fn require(&mut self, key: &str) -> Result<String, String> {
        self.take(key).ok_or(format!("it has no `{key}`"))
    }

    fn needs(&mut self) -> Vec<String> {
        self.take("needs")
            .unwrap_or_default()
            .split_whitespace()
            .map(String::from)
            .collect()
    }

    fn finish(self) -> Result<(), String> {
        self.0.first().map_or(Ok(()), |(key, _)| {
            Err(format!("`{key}` is unknown or repeated"))
        })
    }
}

/// `Name CODE; KEY VALUE; ...`. A `;` that no keyword follows is part of the value.
fn row(line: &str, codes: &str) -> Result<Row, String> {
    let mut parts: Vec<String> = Vec::new();
    for part in line.split(';') {
        match parts.last_mut() {
            Some(last) if !ROW_ATTRIBUTES.contains(&first_word(part).0) => {
                *last += &format!(";{part}")
            }
            _ => parts.push(part.into()),
        }
    }
    let (name, code) = first_word(&parts[0]);
    if code.is_empty() {
        return Err(format!("the row `{name}` has no code"));
    }
    let mut attributes = Attributes::new(&parts[1..]);
    let row = Row {
        name: name.into(),
        mnemonic: attributes.take("named").unwrap_or(name.to_lowercase()),
        needs: attributes.needs(),
        code: codes.replace('$', code),
        bits: attributes.take("bits"),
        sample: attributes.take("sample"),
        condition: attributes.take("where"),
    };
    attributes.finish().map(|()| row)
}

fn input(text: &str) -> Result<Input, String> {
    let mistake = || format!("expected `NAME: TYPE [late | in REGISTER]`, found `{text}`");
    let (name, rest) = text.split_once(':').ok_or_else(mistake)?;
    let (ty, role) = match words(rest)[..] {
        [ty] => (ty, Read::Early),
        [ty, "late"] => (ty, Read::Late),
        [ty, "in", register] => (ty, Read::Fixed(register.into())),
        _ => return Err(mistake()),
    };
    Ok(Input {
        name: name.into(),
        ty: ty.into(),
        role,
    })
}

fn output(text: &str) -> Result<Output, String> {
    let over = |input: &str, unless: Option<&str>| Write::Over {
        input: input.into(),
        unless: unless.map(String::from),
    };
    let (class, name, role) = match words(text)[..] {
        [class, name] => (class, name, Write::Late),
        [class, name, "early"] => (class, name, Write::Early),
        [class, name, "in", register] => (class, name, Write::Fixed(register.into())),
        [class, name, "over", input] => (class, name, over(input, None)),
        [class, name, "over", input, "unless", field] => (class, name, over(input, Some(field))),
        _ => {
            let expected = "CLASS NAME [early | in REGISTER | over INPUT [unless FIELD]]";
            return Err(format!("expected `{expected}`, found `{text}`"));
        }
    };
    Ok(Output {
        name: name.into(),
        class: class.into(),
        role,
    })
}

fn computed(text: &str) -> Result<Computed, String> {
    let mistake = || format!("expected `with NAME: TYPE = VALUE`, found `{text}`");
    let (field, value) = text.split_once('=').ok_or_else(mistake)?;
    let (name, ty) = field.split_once(':').ok_or_else(mistake)?;
    let [name, ty, value] = [name, ty, value].map(|part| part.trim().to_owned());
    Ok(Computed { name, ty, value })
}

fn form(item: &Item, codes: &str) -> Result<Form, String> {
    let (keyword, signature) = first_word(&item.header);
    let expected = "expected `form NAME(INPUT, ...) -> TYPE` or `internal NAME(INPUT, ...)`";
    let (name, rest) = signature.split_once('(').ok_or(expected)?;
    let (inputs, result) = rest.split_once(')').ok_or(expected)?;
    let result_type = match (keyword, &words(result)[..]) {
        ("form", &["->", ty]) => Some(ty.into()),
        ("internal", []) => None,
        _ => return Err(expected.into()),
    };
    let mut attributes = Attributes::new(&item.body);
    let form = Form {
        name: name.into(),
        place: item.place.clone(),
        comment: item.comment.clone(),
        result_type,
        inputs: comma_separated(inputs, input)?,
        outputs: comma_separated(&attributes.take("writes").unwrap_or_default(), output)?,
        computed: std::iter::from_fn(|| attributes.take("with"))
            .map(|text| computed(&text))
            .collect::<Result<_, _>>()?,
        needs: attributes.needs(),
        gives: attributes.take("gives"),
        bits: attributes.take("bits"),
        extends: attributes.take("extends"),
        condition: attributes.take("where"),
        code: attributes
            .take("code")
            .map(|code| codes.replace('$', &code)),
        encode: attributes.require("encode")?,
        given: attributes.take("given"),
        sample: attributes.require("sample")?,
    };
    attributes
        .finish()
        .and_then(|()| check(&form))
        .map(|()| form)
}

/// The mistakes that rustc would not find in the generated code.
fn check(form: &Form) -> Result<(), String> {
    let writes_integer = form
        .outputs
        .first()
        .is_some_and(|output| output.class == "int");
    let overwrites = |output: &&Output| matches!(output.role, Write::Over { .. });
    if writes_integer && form.result_type.is_some() && form.bits.is_none() {
        Err("it has no `bits`; 64 says that nothing is known".into())
    } else if form.outputs.is_empty() && (form.bits.is_some() || form.extends.is_some()) {
        Err("it describes a result, but has no `writes`".into())
    } else if form.outputs.iter().filter(overwrites).count() > 1 {
        Err("only one result can overwrite an input".into())
    } else {
        Ok(())
    }
}

impl Rows {
    /// Reads each `.rows` file in the folder.
    pub fn load(folder: &Path) -> Result<Self, String> {
        let mut rows = Self::default();
        for path in crate::files_in(folder, "rows")? {
            let file = path.display().to_string();
            let text = fs::read_to_string(&path).map_err(|error| format!("{file}: {error}"))?;
            rows.read(&file, &text)?;
        }
        Ok(rows)
    }

    fn read(&mut self, file: &str, text: &str) -> Result<(), String> {
        let mut codes = String::from("$");
        for item in items(file, text)? {
            let (keyword, rest) = first_word(&item.header);
            let name = rest.split('(').next().unwrap_or_default();
            let located = |error| format!("{}: in `{name}`: {error}", item.place);
            match keyword {
                "codes" => codes = rest.into(),
                "table" => {
                    let rows = item.body.iter().map(|line| row(line, &codes));
                    self.tables.push(Table {
                        name: name.into(),
                        rows: rows.collect::<Result<_, _>>().map_err(located)?,
                        comment: item.comment.clone(),
                    });
                }
                _ => self.forms.push(form(&item, &codes).map_err(located)?),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Rows;

    const WHOLE: &str = "
table Op
    Neg F7 /3; needs Base

form unary(op: Op, src: Reg) -> Reg
    writes int dst over src
    bits   64
    encode self.unary(code,
               dst)
    sample {op} {dst}";

    #[test]
    fn a_missing_or_mistaken_part_is_named_with_its_place() {
        assert_eq!(Rows::default().read("a.rows", WHOLE), Ok(()));
        for (right, wrong, message) in [
            ("F7 /3", "", "a.rows:2: in `Op`: the row `Neg` has no code"),
            ("bits ", ";; ", "a.rows:5: in `unary`: it has no `bits`"),
            (
                "encode",
                "encoder",
                "a.rows:5: in `unary`: it has no `encode`",
            ),
            ("sample", ";;", "a.rows:5: in `unary`: it has no `sample`"),
            (
                "writes",
                "write",
                "a.rows:5: in `unary`: `write` is unknown",
            ),
            (
                "over src",
                "over",
                "a.rows:5: in `unary`: expected `CLASS NAME",
            ),
            (" -> Reg", "", "a.rows:5: in `unary`: expected `form NAME"),
        ] {
            let error = Rows::default()
                .read("a.rows", &WHOLE.replace(right, wrong))
                .unwrap_err();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
