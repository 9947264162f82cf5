//! Loads and stores, in every addressing form, within an initialised window of the stack slot.

use super::{Body, I32, I64, INTS, Type, Val};

/// The size of the window in bytes. Addresses start from its middle.
pub(super) const WINDOW: u32 = 256;

impl Body<'_> {
    pub(super) fn window_address(&mut self, offset: u32) -> Val {
        let offset = self.window.expect("the function has memory") + offset;
        self.define(I64, format_args!("stack_addr.i64 ss0+{offset}"))
    }

    /// Runs `visit` on the address of each word of the window.
    fn for_each_word(&mut self, visit: fn(&mut Self, Val)) {
        self.counted_loop(I64, u64::from(WINDOW / 8), &[], |body, index| {
            let (base, offset) = (body.window_address(0), body.op_constant("ishl", index, 3));
            let address = body.op("iadd", &[base, offset]);
            visit(body, address);
        });
    }

    pub(super) fn fill_memory(&mut self) {
        self.for_each_word(|body, address| {
            let scrambled = body.op_constant("imul", body.hash, 0x2545_f491_4f6c_dd1d);
            body.hash = body.op_constant("rotr", scrambled, 23);
            let hash = body.hash;
            body.line(format_args!("store notrap {hash}, {address}"));
        });
    }

    pub(super) fn observe_memory(&mut self) {
        self.for_each_word(|body, address| {
            let word = body.define(I64, format_args!("load.i64 notrap {address}"));
            body.observe(word);
        });
    }

    /// An address operand: a value and an offset.
    fn address(&mut self, ty: Type) -> String {
        let mut address = self.window_address(WINDOW / 2);
        if self.rng.bool() {
            let index_ty = self.pick(&[I32, I32, I64, I64, INTS[0]]);
            let (index, signed) = (self.variable(index_ty), self.rng.bool());
            // -4 to 3, or 0 to 7.
            let mut index = self.op_constant(
                if signed { "sshr" } else { "ushr" },
                index,
                u64::from(index_ty.bits() - 3),
            );
            let natural = ty.bytes().ilog2().min(3);
            let scale = self.pick(&[0, 1, 2, 3, natural, natural, natural]).into();
            let scale_first = self.one_in(5);
            if scale_first {
                index = self.op_constant("ishl", index, scale);
            }
            index = self.resize(index, I64, signed);
            if !scale_first && scale > 0 {
                index = self.op_constant("ishl", index, scale);
            }
            let operands = if self.one_in(4) {
                [index, address]
            } else {
                [address, index]
            };
            address = self.op("iadd", &operands);
        }
        let mut offset = match self.rng.u8(..3) {
            0 => 0,
            1 => self.rng.i64(-8..8) * 8,
            _ => self.rng.i64(-64..56),
        };
        // With the greatest index, a long vector must still end within the window.
        offset = offset.min(72 - i64::from(ty.bytes()));
        // Part of the offset, perhaps a huge one, moves into the address.
        if self.one_in(4) {
            let moved = self.pick(&[
                offset,
                8,
                -8,
                300,
                -4096,
                -32760,
                -40_000,
                1 << 24,
                -0x7fff_0000,
            ]);
            address = self.op_constant("iadd", address, moved as u64);
            offset -= moved;
        }
        format!("{address}{offset:+}")
    }

    pub(super) fn load(&mut self, ty: Type) -> Val {
        let stored = self.pick(&INTS);
        if INTS.contains(&ty) && stored.bits() < ty.bits() && self.one_in(3) {
            let (sign, address) = (self.pick(&['u', 's']), self.address(stored));
            let suffix = if stored == I32 {
                String::new()
            } else {
                format!(".{ty}")
            };
            return self.define(
                ty,
                format_args!("{sign}load{}{suffix} notrap {address}", stored.bits()),
            );
        }
        let (flags, address) = (self.pick(&["notrap ", ""]), self.address(ty));
        self.define(ty, format_args!("load.{ty} {flags}{address}"))
    }

    pub(super) fn store(&mut self, depth: u32) {
        let (ty, stored) = (self.pick(self.types), self.pick(&INTS));
        let value = if self.one_in(8) && INTS.contains(&ty) {
            self.constant(ty, 0)
        } else {
            self.exact(ty, depth)
        };
        if INTS.contains(&ty) && stored.bits() < ty.bits() && self.rng.bool() {
            let address = self.address(stored);
            self.line(format_args!(
                "istore{} notrap {value}, {address}",
                stored.bits()
            ));
        } else {
            let address = self.address(ty);
            self.line(format_args!("store notrap {value}, {address}"));
        }
    }

    /// Read-modify-write, sometimes with another store in between or a second use of the load.
    pub(super) fn update(&mut self) {
        let ty = self.pick(&INTS);
        let (address, operand) = (self.address(ty), self.leaf(ty));
        let old = self.define(ty, format_args!("load.{ty} notrap {address}"));
        if self.one_in(5) {
            self.store(0);
        }
        let opcode = self.pick(&["iadd", "isub", "band", "bor", "bxor", "ineg", "bnot"]);
        let new = match opcode {
            "ineg" | "bnot" => self.op(opcode, &[old]),
            _ if self.one_in(4) => self.op(opcode, &[operand, old]),
            _ => self.op(opcode, &[old, operand]),
        };
        self.line(format_args!("store notrap {new}, {address}"));
        if self.one_in(5) {
            let again = self.pick(&[old, new]);
            self.observe(again);
        }
    }
}
