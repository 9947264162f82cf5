//! The Rust for the instructions: their type, operand roles, defined bits, encoder and constructors.
//!
//! The including module provides `Assembler`, `Feature`, `Field`, `OperandVisitor`, `Reg`, the
//! operands' types, which are all `Copy`, and whatever the rows' expressions name.

use crate::rows::{Form, Read, Row, Rows, Table, Write};
use std::collections::BTreeSet;

/// A form need not use each of its fields in each of its expressions.
pub(crate) const LENIENT: &str = "#[allow(unused, clippy::all)]";

fn each<T>(items: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    items.into_iter().map(text).collect()
}

fn parameters(form: &Form) -> String {
    each(form.fields(), |(name, ty)| format!("{name}: {ty}, "))
}

/// The arms of a `match` on an instruction, for the forms that have a `body`.
fn arms(rows: &Rows, body: impl Fn(&Form) -> Option<String>) -> String {
    each(&rows.forms, |form| match body(form) {
        Some(body) => format!("// {}\n{} => {{ {body} }}\n", form.place, form.instance()),
        None => String::new(),
    })
}

fn roles(form: &Form) -> String {
    // The allocator knows an overwritten input by its position, so that one comes first.
    let mut inputs: Vec<_> = form.inputs.iter().collect();
    inputs.sort_by_key(|input| Some(input.name.as_str()) != form.overwritten());
    let reads = each(inputs, |input| {
        let visit = match &input.role {
            Read::Early => "read(reg)".into(),
            Read::Late => "read_late(reg)".into(),
            Read::Fixed(register) => format!("read_fixed(reg, {register})"),
        };
        let name = &input.name;
        format!("Field::each_reg({name}, #[inline(always)] |reg| visitor.{visit});\n")
    });
    let writes = each(&form.outputs, |output| {
        let name = &output.name;
        match &output.role {
            Write::Late => format!("visitor.write({name});\n"),
            Write::Early => format!("visitor.write_early({name});\n"),
            Write::Fixed(register) => format!("visitor.write_fixed({name}, {register});\n"),
            Write::Over { unless: None, .. } => format!("visitor.write_reusing({name}, 0);\n"),
            Write::Over {
                unless: Some(field),
                ..
            } => format!(
                "if *{field} {{ visitor.write({name}) }} else {{ visitor.write_reusing({name}, 0) }}\n"
            ),
        }
    });
    reads + &writes
}

fn instruction_type(rows: &Rows) -> String {
    let variants = each(&rows.forms, |form| {
        format!("{} {{ {} }},\n", form.variant(), parameters(form))
    });
    let roles = arms(rows, |form| form.result_type.as_ref().map(|_| roles(form)));
    let bits = arms(rows, |form| {
        let bits = rows.by_row(form, form.bits.as_ref()?, |row| row.bits.clone());
        Some(format!("Some(({}, {bits}))", form.outputs[0].name))
    });
    let extensions = arms(rows, |form| {
        let (extends, to) = (form.extends.as_ref()?, &form.outputs[0].name);
        Some(format!(
            "({extends}).map(|(from, bits)| ({to}, from, bits))"
        ))
    });
    format!(
        "{LENIENT} #[derive(Clone, Copy, Debug)] pub enum MInst {{\n{variants}}}
        {LENIENT} impl MInst {{
        #[inline] pub fn visit_operands(&mut self, visitor: &mut impl OperandVisitor) {{
            match self {{\n{roles} _ => unreachable!(\"rules cannot make an internal form\") }}
        }}
        #[inline(always)] pub fn defined_bits(&self) -> Option<(Reg, u32)> {{
            match *self {{\n{bits} _ => None }}
        }}
        #[inline] pub fn zero_extension(&self) -> Option<(Reg, Reg, u32)> {{
            match *self {{\n{extensions} _ => None }}
        }}
        }}\n"
    )
}

fn encoder(rows: &Rows) -> String {
    let dispatch = arms(rows, |form| {
        Some(format!("self.{}({})", form.name, form.field_names()))
    });
    let methods = each(&rows.forms, |form| {
        let Form {
            name,
            place,
            encode,
            ..
        } = form;
        let own_code = form.code.as_deref().unwrap_or("()");
        let code = rows.by_row(form, own_code, |row| Some(row.code.clone()));
        format!(
            "// {place}\n#[inline] pub fn {name}(&mut self, {}) {{\nlet code = {code};\n{encode};\n}}\n",
            parameters(form)
        )
    });
    format!(
        "{LENIENT} impl Assembler<'_> {{
        #[inline] pub fn instruction(&mut self, inst: &MInst) {{ match *inst {{\n{dispatch}}} }}
        {methods}}}\n"
    )
}

fn all_of(features: &[String]) -> String {
    each(features, |feature| format!("has(Feature::{feature}) && ")) + "true"
}

fn table_items(table: &Table) -> String {
    let name = &table.name;
    let arm = |row: &Row| format!("Self::{} => {},\n", row.name, all_of(&row.needs));
    format!(
        "impl Field for {name} {{}}
        {LENIENT} impl {name} {{
        #[inline] pub fn is_available(self, has: impl Fn(Feature) -> bool) -> bool {{
            match self {{\n{}}}
        }}
        }}\n",
        each(&table.rows, arm)
    )
}

/// The method `has_FORM`, and a statement that fails if a rule has forgotten to ask it.
fn feature_test(rows: &Rows, form: &Form) -> (String, String) {
    if !rows.is_optional(form) {
        return Default::default();
    }
    let (name, of_form) = (&form.name, all_of(&form.needs));
    let [parameter, of_row, argument] = match rows.table_of(form) {
        Some((selector, table)) => [
            format!("row: &{}", table.name),
            "&& row.is_available(has)".into(),
            format!("&{selector}"),
        ],
        None => Default::default(),
    };
    let method = format!(
        "{LENIENT} #[inline] fn has_{name}(&mut self, {parameter}) -> bool {{
            let has = |feature| self.target.has(feature);
            {of_form} {of_row}
        }}\n"
    );
    let check = format!("assert!(self.has_{name}({argument}), \"the CPU lacks this `{name}`\");\n");
    (method, check)
}

fn constructor(rows: &Rows, form: &Form, borrowed: &BTreeSet<String>) -> String {
    let Some(result) = &form.result_type else {
        return String::new();
    };
    let Form { name, place, .. } = form;
    let parameters = each(&form.inputs, |input| {
        let reference = if borrowed.contains(&input.ty) {
            "&"
        } else {
            ""
        };
        format!("{reference}{}: {reference}{}, ", input.name, input.ty)
    });
    let computed = each(&form.computed, |field| {
        format!("let {} = {};\n", field.name, field.value)
    });
    let registers = each(&form.outputs, |output| {
        let register = match output.class.strip_prefix("vector(") {
            Some(width) => format!("new_wide_reg(isle_backend::RegClass::Float, ({width}.into())"),
            None => format!("new_{}_reg()", output.class),
        };
        format!("let {} = self.{register};\n", output.name)
    });
    let first = form.outputs.first().map(|output| &output.name);
    let gives = form.gives.as_ref().or(first).map_or("()", String::as_str);
    let (condition, instance) = (rows.condition(form), form.instance());
    let (has_method, has_check) = feature_test(rows, form);
    format!(
        "// {place}\n{has_method}{LENIENT} #[inline] fn {name}(&mut self, {parameters}) -> {result} {{
            {has_check}{computed}{registers}
            debug_assert!({condition}, \"cannot encode {{:?}}\", {instance});
            self.push({instance});
            {gives}
        }}\n"
    )
}

/// `borrowed` has the types that islec passes by reference.
pub(crate) fn instructions(rows: &Rows, borrowed: &BTreeSet<String>) -> String {
    let constructors = each(&rows.forms, |form| constructor(rows, form, borrowed));
    format!(
        "{}{}{}macro_rules! instruction_externs {{ () => {{\n{constructors}}} }}
        pub(crate) use instruction_externs;\n",
        instruction_type(rows),
        encoder(rows),
        each(&rows.tables, table_items),
    )
}
