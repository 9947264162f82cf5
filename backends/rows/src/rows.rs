//! What the files of rows say. Expressions are Rust, kept as text.

/// All the tables and forms of a target.
#[derive(Default)]
pub struct Rows {
    /// The tables, in the order of the files.
    pub tables: Vec<Table>,
    pub(crate) forms: Vec<Form>,
}

/// Instructions that have the same shapes of operands.
pub struct Table {
    /// The table's name.
    pub name: String,
    /// Its instructions.
    pub rows: Vec<Row>,
    pub(crate) comment: String,
}

/// One instruction.
pub struct Row {
    /// The row's name in rules.
    pub name: String,
    /// The instruction's name for the assembler.
    pub mnemonic: String,
    /// Variants of the target's `Feature`.
    pub needs: Vec<String>,
    pub(crate) code: String,
    /// These two take the place of the form's.
    pub(crate) bits: Option<String>,
    pub(crate) sample: Option<String>,
    /// Must hold as well as the form's.
    pub(crate) condition: Option<String>,
}

/// One shape of operands: a constructor, a variant of `MInst` and a method of the assembler.
pub(crate) struct Form {
    pub name: String,
    pub place: String,
    pub comment: String,
    /// The constructor's type. A form that only other Rust code encodes has no constructor.
    pub result_type: Option<String>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub computed: Vec<Computed>,
    pub needs: Vec<String>,
    pub gives: Option<String>,
    pub bits: Option<String>,
    pub extends: Option<String>,
    pub condition: Option<String>,
    pub code: Option<String>,
    pub encode: String,
    pub given: Option<String>,
    pub sample: String,
}

pub(crate) struct Input {
    pub name: String,
    pub ty: String,
    pub role: Read,
}

pub(crate) enum Read {
    Early,
    /// Shares a register with no result.
    Late,
    Fixed(String),
}

pub(crate) struct Output {
    pub name: String,
    /// The register comes from `new_CLASS_reg`.
    pub class: String,
    pub role: Write,
}

pub(crate) enum Write {
    Late,
    /// Shares a register with no input.
    Early,
    Fixed(String),
    /// Overwrites an input, unless a `bool` field is true.
    Over {
        input: String,
        unless: Option<String>,
    },
}

/// A field that the constructor works out, and that rules do not see.
pub(crate) struct Computed {
    pub name: String,
    pub ty: String,
    pub value: String,
}

impl Rows {
    /// The input of `form` that selects a row, and the table that it selects from.
    pub(crate) fn table_of<'a>(&'a self, form: &'a Form) -> Option<(&'a str, &'a Table)> {
        form.inputs.iter().find_map(|input| {
            let table = self.tables.iter().find(|table| table.name == input.ty)?;
            Some((input.name.as_str(), table))
        })
    }

    /// Whether any instruction of this form needs a CPU feature.
    pub(crate) fn is_optional(&self, form: &Form) -> bool {
        let rows = self
            .table_of(form)
            .map_or(&[][..], |(_, table)| &table.rows);
        !form.needs.is_empty() || rows.iter().any(|row| !row.needs.is_empty())
    }

    /// An expression for the value of `column` in the selected row, or `default` if it has none.
    pub(crate) fn by_row(
        &self,
        form: &Form,
        default: &str,
        column: impl Fn(&Row) -> Option<String>,
    ) -> String {
        let Some((selector, table)) = self.table_of(form) else {
            return default.into();
        };
        let arm = |row: &Row| {
            Some(format!(
                "{}::{} => {},\n",
                table.name,
                row.name,
                column(row)?
            ))
        };
        let arms: Vec<String> = table.rows.iter().filter_map(arm).collect();
        match arms.len() {
            0 => default.into(),
            all if all == table.rows.len() => format!("(match {selector} {{\n{}}})", arms.concat()),
            _ => format!(
                "(match {selector} {{\n{}_ => {default},\n}})",
                arms.concat()
            ),
        }
    }

    /// An expression for whether the operands can be encoded.
    pub(crate) fn condition(&self, form: &Form) -> String {
        let of_row = self.by_row(form, "true", |row| row.condition.clone());
        format!(
            "({}) && {of_row}",
            form.condition.as_deref().unwrap_or("true")
        )
    }
}

impl Form {
    /// `x64_load_float` has the variant `MInst::X64LoadFloat`.
    pub fn variant(&self) -> String {
        let words = self.name.split('_').filter(|word| !word.is_empty());
        words
            .map(|word| word[..1].to_uppercase() + &word[1..])
            .collect()
    }

    /// The name and type of each field: results first, as in assembly.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        let outputs = self.outputs.iter().map(|output| (&*output.name, "Reg"));
        let inputs = self.inputs.iter().map(|input| (&*input.name, &*input.ty));
        let computed = self.computed.iter().map(|field| (&*field.name, &*field.ty));
        outputs.chain(inputs).chain(computed)
    }

    pub fn field_names(&self) -> String {
        self.fields()
            .map(|(name, _)| name)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The variant with all its fields, as a pattern or an expression.
    pub fn instance(&self) -> String {
        format!("MInst::{} {{ {} }}", self.variant(), self.field_names())
    }

    /// The input that a result may overwrite.
    pub fn overwritten(&self) -> Option<&str> {
        self.outputs.iter().find_map(|output| match &output.role {
            Write::Over { input, .. } => Some(input.as_str()),
            _ => None,
        })
    }
}
