//! Signatures, and the declarations before a function's first block.

use super::Parser;
use super::scanner::{Parsed, Scanner};
use crate::{
    AbiParam, Convention, Extension, ExternalFunction, Purpose, SigRef, Signature, SlotData, Type,
};

fn abi_param(scanner: &mut Scanner<'_>) -> Parsed<AbiParam> {
    let ty = scanner.ty()?;
    if !scanner.peek().is_ascii_alphabetic() {
        return Ok(ty.into());
    }
    let extension = scanner.eat_word(|word| match word {
        "uext" => Some(Extension::Zero),
        "sext" => Some(Extension::Sign),
        _ => None,
    });
    let purpose = if scanner.eat_keyword("vmctx") {
        Purpose::VmContext
    } else if scanner.eat_keyword("sret") {
        Purpose::StructReturn
    } else if scanner.eat_keyword("low_half") {
        Purpose::LowHalf
    } else if scanner.eat_keyword("sarg") {
        scanner.expect("(")?;
        let size = scanner.integer("a size of at most 32 bits")?;
        scanner.expect(")")?;
        Purpose::StructArgument(size)
    } else {
        Purpose::Normal
    };
    Ok(AbiParam {
        ty,
        extension: extension.unwrap_or_default(),
        purpose,
    })
}

pub(super) fn signature(scanner: &mut Scanner<'_>) -> Parsed<Signature> {
    let mut signature = Signature::default();
    scanner.expect("(")?;
    scanner.list(")", |scanner| {
        signature.params.push(abi_param(scanner)?);
        if scanner.peek().is_ascii_alphabetic() {
            scanner.word("kind of parameter", |_| None)?
        }
        Ok(())
    })?;
    let mut more = scanner.eat("->");
    while more {
        if signature.results.len() == usize::from(u16::MAX) {
            return Err(scanner.error("a function has at most 65,535 results"));
        }
        signature.results.push(abi_param(scanner)?);
        more = scanner.eat(",");
    }
    if scanner.on_same_line() && scanner.peek().is_ascii_alphabetic() {
        signature.convention = scanner.word("calling convention", |word| match word {
            // Callers cannot rely on the details of `fast` or `cold`, so C's will do.
            "system_v" | "fast" | "cold" => Some(Convention::C),
            "tail" => Some(Convention::Tail),
            _ => None,
        })?;
    }
    Ok(signature)
}

fn slot(scanner: &mut Scanner<'_>) -> Parsed<SlotData> {
    scanner.word("kind of stack slot", |word| {
        (word == "explicit_slot").then_some(())
    })?;
    let size = scanner.integer("a size of at most 32 bits")?;
    let mut align = 8;
    if scanner.eat(",") {
        scanner.expect("align")?;
        scanner.expect("=")?;
        align = scanner.integer("an alignment")?;
    }
    Ok(SlotData { size, align })
}

impl Parser<'_> {
    /// Reads one declaration, if there is one.
    pub(super) fn declaration(&mut self) -> Parsed<bool> {
        let Self {
            scanner,
            function,
            names,
            ..
        } = self;
        let position = scanner.position;
        let is_new = if let Some(number) = scanner.eat_numbered("ss") {
            scanner.expect("=")?;
            function.slots.push(slot(scanner)?);
            self.positions.slots.push(position);
            names.slots.insert(number, function.slots.len() as u32 - 1)
        } else if let Some(number) = scanner.eat_numbered("sig") {
            scanner.expect("=")?;
            function.signatures.push(signature(scanner)?);
            names
                .signatures
                .insert(number, function.signatures.len() as u32 - 1)
        } else if let Some(number) = scanner.eat_numbered("fn") {
            scanner.expect("=")?;
            let colocated = scanner.eat_keyword("colocated");
            let name = scanner.function_name()?.into();
            let signature = SigRef(if scanner.peek() == b'(' {
                function.signatures.push(signature(scanner)?);
                let id = function.signatures.len() as u32 - 1;
                // A signature written in place takes the next free name.
                names.signatures.insert(names.signatures.next_number(), id);
                id
            } else {
                names.signatures.read("sig", scanner)?
            });
            self.positions.declarations.externals.push(position);
            function.externals.push(ExternalFunction {
                name,
                signature,
                colocated,
            });
            names
                .externals
                .insert(number, function.externals.len() as u32 - 1)
        } else if let Some(number) = scanner.eat_numbered("region") {
            scanner.expect("=")?;
            scanner.integer::<u32>("the number of an alias region")?;
            scanner.string()?;
            names.regions.insert(number, names.regions.len())
        } else if let Some(number) = scanner.eat_numbered("const") {
            scanner.expect("=")?;
            let ty = scanner.eat_word(Type::from_name).unwrap_or(Type::I8X16);
            let constant = function.constants.intern(scanner.literal(ty)?);
            names.constants.insert(number, constant.0)
        } else if let Some(number) = scanner.eat_numbered("gv") {
            scanner.expect("=")?;
            let global = self.global_definition()?;
            self.globals.push(global);
            self.names
                .globals
                .insert(number, self.globals.len() as u32 - 1)
        } else if scanner.eat_keyword("stack_limit") {
            scanner.expect("=")?;
            let limit = self.stack_limit()?;
            self.function.stack_limit.replace(limit).is_none()
        } else {
            return Ok(false);
        };
        if is_new {
            Ok(true)
        } else {
            Err(self
                .scanner
                .error_at(position, "this name is declared twice"))
        }
    }
}
