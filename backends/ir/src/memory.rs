//! What a load or store promises, which trap it raises, and which memory it may touch.

use crate::{Node, Opcode, Region, TrapCode, Type};
use std::fmt;

/// Promises about a memory access. The default promises nothing.
///
/// The low five bits are the promises. The rest give the trap code and the alias region, which
/// the function's [`Accesses`] read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemFlags(pub(crate) u16);

impl MemFlags {
    /// Nothing is promised about the access.
    pub const NONE: Self = Self(0);
    /// The access cannot fault, so an unused load may be removed.
    pub const NOTRAP: Self = Self(1);
    /// The address is a multiple of the size of the access.
    pub const ALIGNED: Self = Self(2);
    /// The memory does not change while the function runs.
    pub const READONLY: Self = Self(4);
    /// The access is safe wherever its address is known, even above the checks that precede it.
    pub const CAN_MOVE: Self = Self(8);
    /// The `i64` that is loaded is the address of a heap, such as a WebAssembly memory, and the
    /// next `i64` holds the heap's length. All of the heap can be read and written, and it never
    /// shrinks. See [`Node::heap_length`].
    pub const HEAP_BASE: Self = Self(16);

    const NAMED: [(Self, &'static str); 5] = [
        (Self::NOTRAP, "notrap"),
        (Self::ALIGNED, "aligned"),
        (Self::READONLY, "readonly"),
        (Self::CAN_MOVE, "can_move"),
        (Self::HEAP_BASE, "heap_base"),
    ];
    const PROMISE_BITS: usize = Self::NAMED.len();

    /// Whether all of `flags` are set.
    #[inline]
    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    /// These flags, less some promises.
    pub fn without(self, promises: Self) -> Self {
        Self(self.0 & !promises.0)
    }

    /// Both targets are little-endian, and the older names of alias regions promise nothing.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "little" | "heap" | "table" | "vmctx" => Some(Self::NONE),
            _ => Some(Self::NAMED.iter().find(|named| named.1 == name)?.0),
        }
    }

    #[inline]
    fn kind(self) -> usize {
        usize::from(self.0) >> Self::PROMISE_BITS
    }

    fn with_kind(self, kind: usize) -> Self {
        Self((self.0 % (1 << Self::PROMISE_BITS)) | (kind << Self::PROMISE_BITS) as u16)
    }
}

impl std::ops::BitOr for MemFlags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Prints each promise after a space.
impl fmt::Display for MemFlags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut present = Self::NAMED.iter().filter(|named| self.contains(named.0));
        present.try_for_each(|(_, name)| write!(f, " {name}"))
    }
}

impl Node {
    /// If this node loads the address of a heap, a load of that heap's length in bytes. Comparing
    /// against it shows, ahead of a loop, that none of the loop's accesses to the heap can fault.
    pub fn heap_length(&self) -> Option<Self> {
        let loads_word = self.op == Opcode::Load && self.ty == Type::I64;
        (loads_word && self.flags().contains(MemFlags::HEAP_BASE)).then_some(())?;
        let offset = self.offset().checked_add(8)?;
        Some(self.with_flags(MemFlags::NOTRAP).with_offset(offset))
    }
}

/// Kinds below this have no region: 0 raises `heap_oob`, and any other is its trap code.
const FIRST_LISTED_KIND: usize = 256;
const KINDS: usize = 1 << (16 - MemFlags::PROMISE_BITS);

/// The pairs of trap code and alias region that a function's accesses have.
///
/// Accesses in different regions never overlap. One with no region may overlap any other.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Accesses {
    listed: Vec<(TrapCode, Region)>,
}

impl Accesses {
    /// Forgets every access, and keeps the memory.
    pub fn clear(&mut self) {
        self.listed.clear();
    }

    /// Adds a trap code and a region to the promises of `flags`. Once the table is full, further
    /// regions are dropped, which only forgoes optimisations.
    pub fn describe(
        &mut self,
        flags: MemFlags,
        code: TrapCode,
        region: Option<Region>,
    ) -> MemFlags {
        let listed = region.and_then(|region| {
            let known = self.listed.iter().position(|&pair| pair == (code, region));
            known.or_else(|| {
                let index = self.listed.len();
                let has_room = FIRST_LISTED_KIND + index < KINDS;
                has_room.then(|| self.listed.push((code, region)))?;
                Some(index)
            })
        });
        flags.with_kind(match listed {
            Some(index) => FIRST_LISTED_KIND + index,
            None if code == TrapCode::HEAP_OOB => 0,
            None => code.byte().into(),
        })
    }

    #[inline]
    fn listed(&self, flags: MemFlags) -> Option<&(TrapCode, Region)> {
        self.listed
            .get(flags.kind().wrapping_sub(FIRST_LISTED_KIND))
    }

    /// Whether `flags` came from this table, or need none.
    pub(crate) fn knows(&self, flags: MemFlags) -> bool {
        flags.kind() < FIRST_LISTED_KIND + self.listed.len()
    }

    /// The trap that a fault of this access means, unless it cannot fault.
    #[inline]
    pub fn trap_code(&self, flags: MemFlags) -> Option<TrapCode> {
        (!flags.contains(MemFlags::NOTRAP)).then(|| match self.listed(flags) {
            Some(&(code, _)) => code,
            None => TrapCode::from_byte(flags.kind() as u8).unwrap_or(TrapCode::HEAP_OOB),
        })
    }

    /// The alias region of an access with these flags, if it has one.
    #[inline]
    pub fn region(&self, flags: MemFlags) -> Option<Region> {
        self.listed(flags).map(|&(_, region)| region)
    }

    /// One more than the highest region in use.
    pub fn region_count(&self) -> usize {
        let counts = self.listed.iter().map(|(_, region)| region.index() + 1);
        counts.max().unwrap_or(0)
    }
}
