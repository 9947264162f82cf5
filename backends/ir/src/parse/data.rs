//! Definitions of data: `data %primes readonly { i32 2, 3, 5 }`.

use super::scanner::{Parsed, Scanner};
use crate::{Data, DataAddress, DataKind, Type};

/// The most bytes that the data of one file may have.
const MAX_SIZE: usize = 1 << 28;

/// What the file's definitions have come to so far.
#[derive(Default)]
pub(super) struct Totals {
    size: usize,
    /// Where each `address` stands in the text, in order.
    pub addresses: Vec<usize>,
}

/// Reads what follows the name.
pub(super) fn definition(
    scanner: &mut Scanner<'_>,
    name: &str,
    totals: &mut Totals,
) -> Parsed<Data> {
    let kind = scanner.eat_word(|word| match word {
        "readonly" => Some(DataKind::ReadOnly),
        "writable" => Some(DataKind::Writable),
        "tls" => Some(DataKind::ThreadLocal),
        _ => None,
    });
    let mut data = Data {
        name: name.into(),
        kind: kind.ok_or_else(|| scanner.expected("`readonly`, `writable` or `tls`"))?,
        align: 16,
        bytes: Vec::new(),
        addresses: Vec::new(),
    };
    if scanner.eat(",") {
        scanner.expect("align")?;
        scanner.expect("=")?;
        let position = scanner.position;
        data.align = scanner.integer("an alignment")?;
        if !data.align.is_power_of_two() || data.align > Data::MAX_ALIGN {
            let message = format!(
                "an alignment is a power of two, at most {}",
                Data::MAX_ALIGN
            );
            return Err(scanner.error_at(position, message));
        }
    }
    scanner.expect("{")?;
    while !scanner.eat("}") {
        let item = scanner.word("kind of data", Item::from_name)?;
        let mut more = true;
        while more {
            let position = scanner.position;
            totals
                .addresses
                .extend(matches!(item, Item::Address).then_some(position));
            let zeros = item.read(scanner, &mut data)?;
            let size = data.bytes.len().saturating_add(zeros);
            if size > MAX_SIZE - totals.size {
                return Err(scanner.error_at(position, "a file's data are at most 256 MiB"));
            }
            data.bytes.resize(size, 0);
            more = scanner.eat(",");
        }
    }
    totals.size += data.bytes.len();
    Ok(data)
}

/// The word that begins a list of values.
#[derive(Clone, Copy)]
enum Item {
    Typed(Type),
    String,
    Zeros,
    Address,
}

impl Item {
    fn from_name(word: &str) -> Option<Self> {
        match word {
            "string" => Some(Self::String),
            "zeros" => Some(Self::Zeros),
            "address" => Some(Self::Address),
            _ => Type::from_name(word).map(Self::Typed),
        }
    }

    /// Appends one value to `data`, and gives how many zero bytes are to follow.
    fn read(self, scanner: &mut Scanner<'_>, data: &mut Data) -> Parsed<usize> {
        match self {
            Self::Typed(ty) => {
                let bytes = scanner.blocks(ty)?.into_iter().flat_map(u128::to_le_bytes);
                data.bytes.extend(bytes.take(ty.bytes() as usize));
                Ok(0)
            }
            Self::String => {
                data.bytes.extend(scanner.string()?.as_bytes());
                Ok(0)
            }
            Self::Zeros => scanner.integer("a number of bytes"),
            Self::Address => {
                data.addresses.push(DataAddress {
                    offset: data.bytes.len() as u32,
                    symbol: scanner.symbol_name()?.into(),
                    addend: scanner.displacement("an offset that fits 64 signed bits")?,
                });
                Ok(8)
            }
        }
    }
}
