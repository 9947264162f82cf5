//! The Rust that makes random instances of each row, with their assembly text.
//!
//! The including module provides `Dice` and `Sample`, and implements the generated trait `Pick` for
//! each type of operand.

use crate::rows::{Form, Read, Rows, Table, Write};
use crate::rust::LENIENT;

/// A `format!` for a sample's text, in which `{x:how}` is `x.text(how)` and `{x}` is any expression.
fn formatted(template: &str) -> String {
    let (mut literal, mut arguments, mut rest) = (String::new(), String::new(), template);
    while let Some(open) = rest.find('{') {
        literal += &rest[..open];
        // A doubled brace is a literal one, as in a list of registers.
        if let Some(after) = rest[open..].strip_prefix("{{") {
            literal += "{{";
            rest = after;
            continue;
        }
        let (inside, after) = rest[open + 1..]
            .split_once('}')
            .unwrap_or((&rest[open..], ""));
        arguments += &match inside
            .split_once(':')
            .filter(|(_, how)| !how.starts_with(':'))
        {
            Some((operand, how)) => format!(", {operand}.text({how})"),
            None => format!(", {inside}"),
        };
        literal += "{}";
        rest = after;
    }
    format!("format!({:?}{arguments})", literal + rest)
}

/// Statements that put the registers where the allocator would.
fn constraints(form: &Form) -> String {
    let mut text = String::new();
    for input in &form.inputs {
        if let Read::Fixed(register) = &input.role {
            let name = &input.name;
            text +=
                &format!("Field::each_reg(&mut {name}, |reg| *reg = Reg::physical({register}));\n");
        }
    }
    for output in &form.outputs {
        let name = &output.name;
        match &output.role {
            Write::Fixed(register) => text += &format!("{name} = Reg::physical({register});\n"),
            Write::Over { input, unless } => {
                let unless = unless.as_deref().unwrap_or("false");
                text += &format!(
                    "if !{unless} {{ Field::each_reg(&mut {input}, |reg| {name} = *reg) }}\n"
                );
            }
            Write::Late | Write::Early => {}
        }
    }
    text
}

fn form_samples(rows: &Rows, form: &Form) -> String {
    let Form { name, place, .. } = form;
    let table = rows.table_of(form);
    let (repeat, title) = match table {
        Some((selector, table)) => (
            format!("for &{selector} in {}::ALL", table.name),
            format!("&format!(\"{name} {{{selector}:?}}\")"),
        ),
        None => (String::new(), format!("{name:?}")),
    };
    let picks: String = form
        .fields()
        .filter(|(field, _)| table.is_none_or(|(selector, _)| selector != *field))
        .map(|(field, ty)| format!("let mut {field}: {ty} = Pick::pick(dice);\n"))
        .collect();
    let given = form.given.as_deref().unwrap_or_default();
    let (constraints, condition, instance) =
        (constraints(form), rows.condition(form), form.instance());
    let text = rows.by_row(form, &formatted(&form.sample), |row| {
        row.sample.as_deref().map(formatted)
    });
    format!(
        "// {place}\n{repeat} {{ all.extend(Sample::several({title}, dice, |dice| {{
            {picks}{given}\n{constraints}
            ({condition}).then(|| ({instance}, {text}))
        }})); }}\n"
    )
}

fn table_items(table: &Table) -> String {
    let name = &table.name;
    let all: Vec<_> = table
        .rows
        .iter()
        .map(|row| format!("Self::{}", row.name))
        .collect();
    let mnemonics: Vec<_> = table.rows.iter().map(|row| &row.mnemonic).collect();
    format!(
        "impl {name} {{ const ALL: &[Self] = &[{}]; }}
        impl std::fmt::Display for {name} {{
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {{
                f.write_str({mnemonics:?}[*self as usize])
            }}
        }}\n",
        all.join(", ")
    )
}

pub(crate) fn samples(rows: &Rows) -> String {
    let tables: String = rows.tables.iter().map(table_items).collect();
    let forms: String = rows
        .forms
        .iter()
        .map(|form| form_samples(rows, form))
        .collect();
    format!(
        "trait Pick {{ fn pick(dice: &mut Dice) -> Self; }}
        {tables}{LENIENT} fn samples(dice: &mut Dice) -> Vec<Sample<MInst>> {{
            let mut all = Vec::new();\n{forms}all
        }}\n"
    )
}
