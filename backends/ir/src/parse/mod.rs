//! Reads CLIF text into verified functions.

mod control;
mod data;
mod declaration;
mod expectation;
mod global;
mod instruction;
mod names;
mod scanner;
mod shorthand;
mod unsupported;

pub use expectation::{Expectation, Outcome, count_expectations, parse_expectations};

use crate::verify::Verifier;
use crate::{
    BlockData, DataKind, Function, Module, Node, Opcode, Place, Settings, SourceLoc, Span,
};
use names::Names;
use rustc_hash::{FxHashMap, FxHashSet};
use scanner::{Parsed, Scanner, is_word_byte};
use std::fmt;
use std::ops::Range;

/// A fault in the text, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// The bytes of the token at fault.
    pub span: Range<usize>,
    /// What is wrong, for the user.
    pub message: String,
}

impl Error {
    fn new(text: &str, position: usize, message: String) -> Self {
        let (before, rest) = text.split_at(position);
        let word = rest.bytes().take_while(|&byte| is_word_byte(byte)).count();
        let length = word.max(rest.chars().next().map_or(0, char::len_utf8));
        let line_start = before.rsplit('\n').next().unwrap_or_default();
        Self {
            line: before.matches('\n').count() + 1,
            column: line_start.trim_start_matches('\u{feff}').chars().count() + 1,
            span: position..position + length,
            message,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for Error {}

/// Keeps every id and position within 31 bits.
const MAX_TEXT_SIZE: usize = 1 << 30;

/// Parses and verifies every function of a file. `test` and `target` lines are skipped, and so are
/// the `set` lines that leave a program's meaning as it is.
pub fn parse(text: &str) -> Result<Module, Error> {
    if text.len() > MAX_TEXT_SIZE {
        return Err(Error::new(text, 0, "the input is larger than 1 GiB".into()));
    }
    // It would look like the end of a comment, and not be one.
    let is_lone = |&(position, _): &(usize, _)| !text[position..].starts_with("\r\n");
    if let Some((position, _)) = text.match_indices('\r').find(is_lone) {
        let message = "a carriage return without a line feed; end lines with LF or CRLF";
        return Err(Error::new(text, position, message.into()));
    }
    let mut parser = Parser {
        scanner: Scanner::new(text, 0),
        function: Function::default(),
        names: Names::default(),
        positions: Positions::default(),
        result_names: Vec::new(),
        globals: Vec::new(),
        settings: Settings::default(),
        has_canonical_nans: false,
        verifier: Verifier::default(),
    };
    parser.module().map_err(|error| *error)
}

/// Where a function declares the functions and the data that it names.
#[derive(Default)]
struct Declarations {
    externals: Vec<usize>,
    symbols: Vec<usize>,
}

/// Where each part of the current function stands in the text.
#[derive(Default)]
struct Positions {
    nodes: Vec<u32>,
    slots: Vec<usize>,
    declarations: Declarations,
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    /// Grows once; each finished function is an exact copy.
    function: Function,
    names: Names,
    positions: Positions,
    result_names: Vec<(u32, usize)>,
    globals: Vec<global::Global>,
    /// What the `set` lines so far have said.
    settings: Settings,
    has_canonical_nans: bool,
    verifier: Verifier,
}

impl Parser<'_> {
    fn module(&mut self) -> Parsed<Module> {
        let mut module = Module::default();
        let mut defined = FxHashSet::default();
        let mut declarations = Vec::new();
        let mut totals = data::Totals::default();
        while !self.scanner.at_end() {
            let start = self.scanner.position;
            let is_data = match self.scanner.eat_word(Some) {
                Some("function") => false,
                Some("data") => true,
                Some("set") => {
                    self.set_line()?;
                    continue;
                }
                Some("test" | "target" | "feature") => {
                    self.scanner.position = start;
                    self.scanner.skip_line();
                    continue;
                }
                _ => return Err(self.scanner.error_at(start, "expected `function`")),
            };
            let start = self.scanner.position;
            let name = self.scanner.symbol_name()?;
            if !defined.insert(name) {
                return Err(self
                    .scanner
                    .error_at(start, format!("`%{name}` is defined twice")));
            }
            if is_data {
                module
                    .data
                    .push(data::definition(&mut self.scanner, name, &mut totals)?);
                continue;
            }
            self.function(name, start)?;
            module.functions.push(self.function.clone());
            declarations.push(std::mem::take(&mut self.positions.declarations));
        }
        if let Some(call) = module.mismatched_call() {
            let Function {
                name, signature, ..
            } = call.callee;
            return Err(self.scanner.error_at(
                declarations[call.caller].externals[call.declaration.index()],
                format!("this file defines `%{name}` with another signature: {signature}"),
            ));
        }
        self.check_uses_of_data(&module, &declarations, &totals.addresses)?;
        self.check_pinning(&module, &declarations)?;
        Ok(module)
    }

    /// A function that pins a register overwrites it, so its callers must not keep values there.
    fn check_pinning(&self, module: &Module, declarations: &[Declarations]) -> Parsed<()> {
        let pins = |function: &&Function| function.settings.pinned_register;
        let pinning: FxHashSet<&str> = module
            .functions
            .iter()
            .filter(pins)
            .map(|each| &*each.name)
            .collect();
        let others = module
            .functions
            .iter()
            .zip(declarations)
            .filter(|(each, _)| !pins(each));
        let mut named =
            others.flat_map(|(each, positions)| each.externals.iter().zip(&positions.externals));
        match named.find(|(external, _)| pinning.contains(&*external.name)) {
            Some((external, &position)) => Err(self.scanner.error_at(
                position,
                format!(
                    "`%{}` has `enable_pinned_reg` set, so a function that names it needs that too",
                    external.name
                ),
            )),
            None => Ok(()),
        }
    }

    /// The file's data must not be declared as functions, nor with the wrong word on `tls`, and
    /// other data cannot hold the address of what is thread-local.
    fn check_uses_of_data(
        &self,
        module: &Module,
        declarations: &[Declarations],
        addresses: &[usize],
    ) -> Parsed<()> {
        let is_tls: FxHashMap<&str, bool> = (module.data.iter())
            .map(|data| (&*data.name, data.kind == DataKind::ThreadLocal))
            .collect();
        let refuse = |position: usize, name: &str, what: &str| {
            Err(self
                .scanner
                .error_at(position, format!("this file defines `%{name}` as {what}")))
        };
        let held = module.data.iter().flat_map(|data| &data.addresses);
        for (address, &position) in held.zip(addresses) {
            if is_tls.get(&*address.symbol) == Some(&true) {
                return refuse(
                    position,
                    &address.symbol,
                    "`tls` data, which have no single address",
                );
            }
        }
        for (function, positions) in module.functions.iter().zip(declarations) {
            for (external, &position) in function.externals.iter().zip(&positions.externals) {
                if is_tls.contains_key(&*external.name) {
                    return refuse(position, &external.name, "data");
                }
            }
            for (symbol, &position) in function.symbols.iter().zip(&positions.symbols) {
                match (is_tls.get(&*symbol.name), symbol.tls) {
                    (Some(true), false) => return refuse(position, &symbol.name, "`tls` data"),
                    (Some(false), true) => {
                        return refuse(position, &symbol.name, "data that is not `tls`");
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Reads the rest of a line such as `set a=true b`.
    fn set_line(&mut self) -> Parsed<()> {
        let Self {
            scanner, settings, ..
        } = self;
        while !scanner.at_end() && scanner.on_same_line() {
            let name = scanner.eat_word(|word| (!word.is_empty()).then_some(word));
            let flag = match name {
                Some("enable_pinned_reg") => &mut settings.pinned_register,
                Some("preserve_frame_pointers") => &mut settings.frame_pointers,
                Some("enable_nan_canonicalization") => &mut self.has_canonical_nans,
                Some(_) => {
                    scanner.eat("=");
                    continue;
                }
                None => {
                    scanner.skip_line();
                    continue;
                }
            };
            *flag = !scanner.eat("=")
                || scanner.word("truth value", |word| match word {
                    "true" | "on" | "yes" | "1" => Some(true),
                    "false" | "off" | "no" | "0" => Some(false),
                    _ => None,
                })?;
        }
        Ok(())
    }

    fn function(&mut self, name: &str, start: usize) -> Parsed<()> {
        self.function.clear();
        self.function.settings = self.settings;
        self.names.clear();
        self.globals.clear();
        self.positions.nodes.clear();
        self.positions.slots.clear();
        self.function.name.push_str(name);
        self.function.signature = declaration::signature(&mut self.scanner)?;
        self.scanner.expect("{")?;
        while !self.scanner.is_at_numbered("block") && self.declaration()? {}
        while !self.scanner.eat("}") {
            self.block()?;
        }
        if !self.function.locations.is_empty() {
            self.locate_new_nodes(SourceLoc::NONE);
        }
        self.names.resolve(&mut self.function, &self.scanner)?;
        self.verifier.verify(&self.function).map_err(|error| {
            let position = match error.place {
                Place::Signature => start,
                Place::Slot(slot) => self.positions.slots[slot.index()],
                Place::Block(block) => self.names.block_position(block),
                Place::Instruction(inst) => self.positions.nodes[inst.index()] as usize,
            };
            self.scanner.error_at(position, error.message)
        })
    }

    fn block(&mut self) -> Parsed<()> {
        let Self {
            scanner,
            function,
            names,
            ..
        } = self;
        let block = names.define_block(scanner)?;
        let first_param = function.nodes.len();
        if scanner.eat("(") {
            scanner.list(")", |scanner| {
                let name = (scanner.position, scanner.numbered("v")?);
                scanner.expect(":")?;
                let param =
                    function.push(Node::new(Opcode::Param, scanner.ty()?, &[]).with_id(block.0));
                names.define_value(name.1, param, name.0, scanner)
            })?;
        }
        let cold = scanner.eat_keyword("cold");
        scanner.expect(":")?;
        let params = Span::new(first_param, function.nodes.len());
        self.positions.nodes.resize(function.nodes.len(), 0);
        while !self.at_block_end() {
            self.statement()?;
        }
        let body = Span::new(params.end as usize, self.function.nodes.len());
        self.function
            .blocks
            .resize(self.names.block_count(), BlockData::default());
        self.function.blocks[block.index()] = BlockData { params, body, cold };
        Ok(())
    }

    /// Gives a source location to each node that has none yet.
    fn locate_new_nodes(&mut self, location: SourceLoc) {
        let count = self.function.nodes.len();
        self.function.locations.resize(count, location);
    }

    fn at_block_end(&mut self) -> bool {
        self.scanner.peek() == b'}' || self.scanner.is_at_numbered("block")
    }
}
