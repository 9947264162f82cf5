//! Prints verified functions as CLIF.

use crate::{AbiParam, Block, Edge, Extension, Format, Function, Literal, Module, Opcode};
use crate::{Convention, MemFlags, Purpose, Signature, SourceLoc, TrapCode, Value};
use crate::{Data, DataAddress, DataKind, Settings};
use std::fmt::{self, Display, Formatter};

/// Items separated by commas.
struct Commas<I>(I);

impl<I: Iterator<Item: Display> + Clone> Display for Commas<I> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, item) in self.0.clone().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}

impl Display for AbiParam {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.extension {
            Extension::None => write!(f, "{}", self.ty),
            Extension::Zero => write!(f, "{} uext", self.ty),
            Extension::Sign => write!(f, "{} sext", self.ty),
        }?;
        match self.purpose {
            Purpose::Normal => Ok(()),
            Purpose::VmContext => f.write_str(" vmctx"),
            Purpose::LowHalf => f.write_str(" low_half"),
            Purpose::StructReturn => f.write_str(" sret"),
            Purpose::StructArgument(size) => write!(f, " sarg({size})"),
        }
    }
}

impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "({})", Commas(self.params.iter()))?;
        if !self.results.is_empty() {
            write!(f, " -> {}", Commas(self.results.iter()))?;
        }
        f.write_str(match self.convention {
            Convention::C => " system_v",
            Convention::Tail => " tail",
        })
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.data
            .iter()
            .try_for_each(|data| writeln!(f, "{data}"))?;
        let mut settings = Settings::default();
        for (index, function) in self.functions.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "\n" })?;
            function.write(f, std::mem::replace(&mut settings, function.settings))?;
        }
        Ok(())
    }
}

impl Display for Data {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            DataKind::ReadOnly => "readonly",
            DataKind::Writable => "writable",
            DataKind::ThreadLocal => "tls",
        };
        let Self { name, align, .. } = self;
        writeln!(f, "data {}{name} {kind}, align = {align} {{", sigil(name))?;
        let mut start = 0;
        for DataAddress {
            offset,
            symbol,
            addend,
        } in &self.addresses
        {
            write_bytes(f, &self.bytes[start..*offset as usize])?;
            writeln!(f, "    address {}{symbol}{addend:+}", sigil(symbol))?;
            start = *offset as usize + 8;
        }
        write_bytes(f, &self.bytes[start..])?;
        writeln!(f, "}}")
    }
}

fn write_bytes(f: &mut Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    let zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
    for line in bytes[..bytes.len() - zeros].chunks(16) {
        writeln!(f, "    i8 {}", Commas(line.iter()))?;
    }
    if zeros > 0 {
        writeln!(f, "    zeros {zeros}")?;
    }
    Ok(())
}

/// Names such as `u0:1` have no `%`.
fn sigil(name: &str) -> &'static str {
    if name.contains(':') || name.starts_with("userextname") {
        ""
    } else {
        "%"
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, Settings::default())
    }
}

impl Function {
    /// `before` are the settings that the text above has made.
    fn write(&self, f: &mut Formatter<'_>, before: Settings) -> fmt::Result {
        if self.settings.pinned_register != before.pinned_register {
            writeln!(f, "set enable_pinned_reg={}", self.settings.pinned_register)?;
        }
        if self.settings.frame_pointers != before.frame_pointers {
            writeln!(
                f,
                "set preserve_frame_pointers={}",
                self.settings.frame_pointers
            )?;
        }
        writeln!(
            f,
            "function {}{}{} {{",
            sigil(&self.name),
            self.name,
            self.signature
        )?;
        for (index, slot) in self.slots.iter().enumerate() {
            writeln!(
                f,
                "    ss{index} = explicit_slot {}, align = {}",
                slot.size, slot.align
            )?;
        }
        for index in 0..self.accesses.region_count() {
            writeln!(f, "    region{index} = {index} \"\"")?;
        }
        self.write_globals(f)?;
        for (index, signature) in self.signatures.iter().enumerate() {
            writeln!(f, "    sig{index} = {signature}")?;
        }
        for (index, external) in self.externals.iter().enumerate() {
            let colocated = if external.colocated { "colocated " } else { "" };
            let (name, signature) = (&external.name, external.signature);
            writeln!(
                f,
                "    fn{index} = {colocated}{}{name} {signature}",
                sigil(name)
            )?;
        }
        let mut blocks: Vec<Block> = (0..self.blocks.len() as u32).map(Block).collect();
        blocks.sort_by_key(|&block| (block != Block(0), self[block].body.start));
        blocks
            .into_iter()
            .try_for_each(|block| self.write_block(f, block))?;
        writeln!(f, "}}")
    }

    /// The symbols, and then the global values that lead to the stack limit.
    fn write_globals(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, symbol) in self.symbols.iter().enumerate() {
            let colocated = if symbol.colocated { "colocated " } else { "" };
            let tls = if symbol.tls { "tls " } else { "" };
            let (sigil, name) = (sigil(&symbol.name), &symbol.name);
            writeln!(f, "    gv{index} = symbol {colocated}{tls}{sigil}{name}")?;
        }
        let Some(limit) = &self.stack_limit else {
            return Ok(());
        };
        let first = self.symbols.len();
        writeln!(f, "    gv{first} = vmctx")?;
        for (base, offset) in (first..).zip(&limit.loads) {
            writeln!(f, "    gv{} = load.i64 notrap gv{base}{offset:+}", base + 1)?;
        }
        writeln!(f, "    stack_limit = gv{}", first + limit.loads.len())
    }

    fn write_flags(&self, f: &mut Formatter<'_>, flags: MemFlags) -> fmt::Result {
        write!(f, "{flags}")?;
        match self.accesses.trap_code(flags) {
            None | Some(TrapCode::HEAP_OOB) => {}
            Some(code) => write!(f, " {code}")?,
        }
        let region = self.accesses.region(flags);
        region.map_or(Ok(()), |region| write!(f, " {region}"))
    }

    fn write_block(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let data = self[block];
        write!(f, "{block}")?;
        if !data.params.is_empty() {
            let params = data
                .params
                .values()
                .map(|param| format!("{param}: {}", self[param].ty));
            write!(f, "({})", Commas(params))?;
        }
        writeln!(f, "{}:", if data.cold { " cold" } else { "" })?;
        for inst in data
            .body
            .values()
            .filter(|&inst| self[inst].op != Opcode::Result)
        {
            match self.location(inst) {
                SourceLoc::NONE => f.write_str("    ")?,
                SourceLoc(location) => write!(f, "    @{location:04x} ")?,
            }
            self.write_head(f, inst)?;
            self.write_operands(f, inst)?;
            writeln!(f)?;
        }
        Ok(())
    }

    /// Writes the results and the opcode, with the type if a reader could not infer it.
    fn write_head(&self, f: &mut Formatter<'_>, inst: Value) -> fmt::Result {
        let node = &self[inst];
        let results = self.results(inst);
        if !results.is_empty() {
            write!(f, "{} = ", Commas(results.values()))?;
        }
        let suffix = match (node.op.controlling_operand(), node.op.format()) {
            (_, Format::StackAddr | Format::FuncAddr | Format::Symbol | Format::Nullary) => {
                Some(node.ty)
            }
            (_, Format::CallIndirect | Format::TailCallIndirect) => {
                let callee = self.list(node.list())[0];
                (callee > inst).then_some(self[callee].ty)
            }
            _ if node.op.type_class().implied() == Some(self.controlling_type(node)) => None,
            (_, Format::AtomicRmw) => Some(node.ty),
            (Some(index), _) => (node.operand(index) > inst).then(|| self[node.operand(index)].ty),
            (None, _) => node.op.has_value().then_some(node.ty),
        };
        match suffix {
            Some(ty) => write!(f, "{}.{ty}", node.op),
            None => write!(f, "{}", node.op),
        }
    }

    fn write_operands(&self, f: &mut Formatter<'_>, inst: Value) -> fmt::Result {
        let node = &self[inst];
        let operands = Commas(node.operands().iter());
        let list = self.list(node.list());
        let edges = self.edges[node.edges().range()]
            .iter()
            .map(|edge| self.destination(edge));
        let constant = |ty| Literal(ty, self.constants[node.constant_ref()]);
        let offset = || match node.offset() {
            0 => String::new(),
            offset => format!("{offset:+}"),
        };
        match node.op.format() {
            Format::Const => write!(f, " {}", Literal(node.ty, node.bits().into())),
            Format::WideConst => write!(f, " {}", constant(node.ty)),
            Format::Shuffle => write!(f, " {operands}, {}", constant(node.ty.block())),
            Format::ExtractLane | Format::InsertLane => write!(f, " {operands}, {}", node.lane()),
            // CLIF wants the order of the bytes wherever lanes are regrouped.
            Format::Convert(..)
                if node.op == Opcode::Bitcast
                    && node.ty.lanes() != self[node.operand(0)].ty.lanes() =>
            {
                write!(f, " little {operands}")
            }
            Format::IntCompare => write!(f, " {} {operands}", node.int_cc()),
            Format::FloatCompare => write!(f, " {} {operands}", node.float_cc()),
            Format::BinaryTrap | Format::CondTrap => write!(f, " {operands}, {}", node.trap_code()),
            Format::Trap => write!(f, " {}", node.trap_code()),
            Format::Load(_) | Format::Store(_) => {
                self.write_flags(f, node.flags())?;
                write!(f, " {operands}{}", offset())
            }
            Format::AtomicRmw => {
                self.write_flags(f, node.flags())?;
                write!(f, " {} {operands}", node.atomic_op())
            }
            Format::MaskedLoad
            | Format::MaskedStore
            | Format::AtomicLoad
            | Format::AtomicStore
            | Format::AtomicCas => {
                self.write_flags(f, node.flags())?;
                write!(f, " {operands}")
            }
            Format::StackAddr => write!(f, " {}{}", node.slot(), offset()),
            Format::FuncAddr => write!(f, " {}", node.func_ref()),
            Format::Symbol => write!(f, " {}", node.symbol()),
            Format::Nullary | Format::Marker => Ok(()),
            Format::Call | Format::TailCall => {
                write!(f, " {}({})", node.func_ref(), Commas(list.iter()))
            }
            Format::CallIndirect | Format::TailCallIndirect => {
                write!(
                    f,
                    " {}, {}({})",
                    node.sig_ref(),
                    list[0],
                    Commas(list[1..].iter())
                )
            }
            Format::Jump => write!(f, " {}", Commas(edges)),
            Format::Branch if node.op == Opcode::Brif => {
                write!(f, " {operands}, {}", Commas(edges))
            }
            Format::Branch => {
                let default = Commas(edges.clone().take(1));
                write!(f, " {operands}, {default}, [{}]", Commas(edges.skip(1)))
            }
            Format::Return if list.is_empty() => Ok(()),
            Format::Return => write!(f, " {}", Commas(list.iter())),
            _ => write!(f, " {operands}"),
        }
    }

    fn destination(&self, edge: &Edge) -> String {
        match self.list(edge.args) {
            [] => edge.block.to_string(),
            args => format!("{}({})", edge.block, Commas(args.iter())),
        }
    }
}
