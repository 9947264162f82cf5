//! The ISLE declarations of the tables and forms.

use crate::rows::{Rows, Table};

const LINE_WIDTH: usize = 100;

/// The table as an enum, laid out as `islec fmt` would.
fn enumeration(table: &Table) -> String {
    let names: Vec<&str> = table.rows.iter().map(|row| row.name.as_str()).collect();
    let line = format!("(type {} (enum {}))", table.name, names.join(" "));
    if line.len() <= LINE_WIDTH {
        line
    } else {
        format!(
            "(type {}\n  (enum\n    {}))",
            table.name,
            names.join("\n    ")
        )
    }
}

pub(crate) fn declarations(rows: &Rows) -> String {
    let mut text = String::from(
        ";; Generated from ../rows. To renew it, run this package's tests with UPDATE_ISLE=1.\n\n\
         (allow unused-term)\n",
    );
    for table in &rows.tables {
        text += &format!("\n{}{}\n", table.comment, enumeration(table));
    }
    for form in &rows.forms {
        let Some(result) = &form.result_type else {
            continue;
        };
        let name = &form.name;
        let types: Vec<&str> = form.inputs.iter().map(|input| input.ty.as_str()).collect();
        text += &format!(
            "\n{}(decl {name} ({}) {result})\n",
            form.comment,
            types.join(" ")
        );
        text += &format!("(extern constructor {name})\n");
        if rows.is_optional(form) {
            let (table, row) = rows
                .table_of(form)
                .map_or(("", ""), |(_, table)| (&table.name, " row"));
            text += &format!("(decl pure has_{name} ({table}) bool)\n");
            text += &format!("(extern constructor has_{name})\n(spec (has_{name}{row}))\n");
        }
    }
    text
}
