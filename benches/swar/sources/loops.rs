//! The loops of loops.c and tricks.h, in Rust.

use std::slice::{from_raw_parts, from_raw_parts_mut};

/// Exports a loop under the C signature that all share.
macro_rules! export {
    ($name:ident $suffix:literal, |$a:ident: $In:ty, $b:ident, $out:ident: $Out:ty| $body:expr) => {
        const _: () = {
            #[allow(unused_variables)]
            fn body($a: &[$In], $b: &[$In], $out: &mut [$Out]) -> u64 {
                $body
            }
            #[unsafe(export_name = concat!(stringify!($name), $suffix))]
            unsafe extern "C" fn entry(a: *const $In, b: *const $In, out: *mut $Out, size: usize) -> u64 {
                let n = size / size_of::<$In>();
                // SAFETY: the caller passes three separate arrays of at least `n` elements.
                unsafe { body(from_raw_parts(a, n), from_raw_parts(b, n), from_raw_parts_mut(out, n)) }
            }
        };
    };
}

macro_rules! map {
    ($name:ident $suffix:literal, $In:ty, $Out:ty, $result:expr) => {
        export!($name $suffix, |a: $In, b, out: $Out| {
            let result: fn($In, $In) -> $Out = $result;
            out.iter_mut().zip(a).zip(b).for_each(|((out, &x), &y)| *out = result(x, y));
            0
        });
    };
}

macro_rules! reduce {
    ($name:ident $suffix:literal, $In:ty, $Total:ty, $next:expr) => {
        export!($name $suffix, |a: $In, b, out: u8| {
            let next: fn($Total, $In, $In) -> $Total = $next;
            a.iter().zip(b).fold(0, |total, (&x, &y)| next(total, x, y)).into()
        });
    };
}

macro_rules! checksum {
    ($name:ident, $State:ty, $take_byte:expr) => {
        export!($name "_checksum", |a: u8, b, out: u8| {
            let take_byte: fn($State, $State) -> $State = $take_byte;
            (!a.iter().fold(!0, |crc, &byte| take_byte(crc, byte.into()))).into()
        });
    };
}

macro_rules! tricks {
    ($($name:ident($x:ident, $y:pat) $body:block)*) => {$(
        #[inline(always)]
        #[allow(unused_mut)]
        fn $name(mut $x: u64, $y: u64) -> u64 $body
        reduce!($name "_chain", u64, u64, |x, a, b| $name(x.wrapping_add(a), b));
        map!($name "_stream", u64, u64, $name);
    )*};
}

const fn bytes(byte: u64) -> u64 {
    byte * 0x0101_0101_0101_0101
}

#[inline(always)]
fn crc_byte(crc: u64, byte: u64, polynomial: u32) -> u64 {
    let start = crc as u32 ^ u32::from(byte as u8);
    (0..8).fold(start, |crc, _| crc >> 1 ^ polynomial & (crc & 1).wrapping_neg()).into()
}

fn swap_fields(x: u64, width: u32, mask: u64) -> u64 {
    x >> width & mask | (x & mask) << width
}

tricks! {
    prefix_xor(x, _) { x ^= x << 1; x ^= x << 2; x ^= x << 4; x ^= x << 8; x ^= x << 16; x ^ x << 32 }
    suffix_xor(x, _) { x ^= x >> 1; x ^= x >> 2; x ^= x >> 4; x ^= x >> 8; x ^= x >> 16; x ^ x >> 32 }
    multiply_by_constant(x, _) {
        x ^ x << 1 ^ x << 2 ^ x << 4 ^ x << 5 ^ x << 7 ^ x << 8 ^ x << 10 ^ x << 11 ^ x << 12
            ^ x << 16 ^ x << 22 ^ x << 23 ^ x << 26 ^ x << 32
    }
    multiply(x, y) { (0..64).fold(0, |sum, bit| sum ^ x << bit & (y >> bit & 1).wrapping_neg()) }
    multiply_bytes(x, y) { (0..8).fold(0, |sum, bit| sum ^ (x & 0xff) << bit & (y >> bit & 1).wrapping_neg()) }
    spread(x, _) {
        x &= 0xffff_ffff;
        x = (x | x << 16) & 0x0000_ffff_0000_ffff;
        x = (x | x << 8) & 0x00ff_00ff_00ff_00ff;
        x = (x | x << 4) & bytes(0x0f);
        x = (x | x << 2) & bytes(0x33);
        (x | x << 1) & bytes(0x55)
    }
    gather(x, _) {
        x &= bytes(0x55);
        x = (x | x >> 1) & bytes(0x33);
        x = (x | x >> 2) & bytes(0x0f);
        x = (x | x >> 4) & 0x00ff_00ff_00ff_00ff;
        x = (x | x >> 8) & 0x0000_ffff_0000_ffff;
        (x | x >> 16) & 0xffff_ffff
    }
    spread_3d(x, _) {
        x &= 0x1f_ffff;
        x = (x | x << 32) & 0x001f_0000_0000_ffff;
        x = (x | x << 16) & 0x001f_0000_ff00_00ff;
        x = (x | x << 8) & 0x100f_00f0_0f00_f00f;
        x = (x | x << 4) & 0x10c3_0c30_c30c_30c3;
        (x | x << 2) & 0x1249_2492_4924_9249
    }
    gather_3d(x, _) {
        x &= 0x1249_2492_4924_9249;
        x = (x | x >> 2) & 0x10c3_0c30_c30c_30c3;
        x = (x | x >> 4) & 0x100f_00f0_0f00_f00f;
        x = (x | x >> 8) & 0x001f_0000_ff00_00ff;
        x = (x | x >> 16) & 0x001f_0000_0000_ffff;
        (x | x >> 32) & 0x1f_ffff
    }
    crc32c(x, y) { crc_byte(x, y, 0x82f6_3b78) }
    crc32(x, y) { crc_byte(x, y, 0xedb8_8320) }
    swap_bytes(x, _) {
        x = swap_fields(swap_fields(x, 8, 0x00ff_00ff_00ff_00ff), 16, 0x0000_ffff_0000_ffff);
        swap_fields(x, 32, 0xffff_ffff)
    }
    reverse_bits(x, y) {
        x = swap_fields(swap_fields(x, 1, bytes(0x55)), 2, bytes(0x33));
        swap_bytes(swap_fields(x, 4, bytes(0x0f)), y)
    }
    triple_each_byte(x, _) { x ^ (x & bytes(0x7f)) << 1 ^ (x >> 7 & bytes(1)) * 0x1b }
    parity(x, y) { suffix_xor(x, y) & 1 }
    popcount(x, _) {
        x -= x >> 1 & bytes(0x55);
        x = (x & bytes(0x33)) + (x >> 2 & bytes(0x33));
        ((x + (x >> 4)) & bytes(0x0f)).wrapping_mul(bytes(1)) >> 56
    }
    broadcast_byte(x, _) { x &= 0xff; x |= x << 8; x |= x << 16; x | x << 32 }
    has_byte(x, y) { (0..8).fold(0, |found, byte| found | u64::from((x >> 8 * byte) as u8 == y as u8)) }
    rotate(x, _) { x << 3 | x >> 61 }
    run_starts(x, _) { x & !(x << 1) }
    clear_lowest(x, _) { x & x.wrapping_sub(1) }
}

map!(add_u64 "_plain", u64, u64, u64::wrapping_add);
map!(add_u8 "_plain", u8, u8, u8::wrapping_add);
map!(multiply_add_u32 "_plain", u32, u32, |x, y| x.wrapping_mul(y).wrapping_add(7));
map!(multiply_u64 "_plain", u64, u64, u64::wrapping_mul);
map!(hash_u32 "_plain", u32, u32, |mut x, _| {
    x = (x ^ x >> 16).wrapping_mul(0x85eb_ca6b);
    x = (x ^ x >> 13).wrapping_mul(0xc2b2_ae35);
    x ^ x >> 16
});
map!(min_i16 "_plain", i16, i16, i16::min);
map!(select_u32 "_plain", u32, u32, |x, y| if x & 1 != 0 { x.wrapping_add(y) } else { x ^ y });
map!(lower_case "_plain", u8, u8, |x, _| if x.wrapping_sub(b'A') < 26 { x + 32 } else { x });
map!(average_u8 "_plain", u8, u8, |x, y| (u32::from(x) + u32::from(y) + 1 >> 1) as u8);
map!(widen_u16 "_plain", u16, u32, |x, y| u32::from(x) + u32::from(y));
map!(narrow_u32 "_plain", u32, u16, |x, _| (x >> 5) as u16);

reduce!(sum_u32 "_plain", u32, u32, |total, x, _| total.wrapping_add(x));
reduce!(sum_bytes "_plain", u8, u32, |total, x, _| total.wrapping_add(x.into()));
reduce!(xor_u64 "_plain", u64, u64, |total, x, _| total ^ x);
reduce!(max_u32 "_plain", u32, u32, |total, x, _| total.max(x));
reduce!(dot_i16 "_plain", i16, u32, |total, x, y| total.wrapping_add_signed(i32::from(x) * i32::from(y)));
reduce!(count_newlines "_plain", u8, u32, |total, x, _| total + u32::from(x == b'\n'));
reduce!(hamming "_plain", u64, u64, |total, x, y| total + popcount(x ^ y, 0));

static CRC32_TABLE: [u32; 256] = {
    let (mut table, mut step) = ([0; 256], 0);
    while step < 8 * 256 {
        let crc = if step % 8 == 0 { step as u32 / 8 } else { table[step / 8] };
        table[step / 8] = crc >> 1 ^ 0xedb8_8320 & (crc & 1).wrapping_neg();
        step += 1;
    }
    table
};

checksum!(crc32, u32, |crc, byte| crc32(crc.into(), byte.into()) as u32);
checksum!(crc32c, u32, |crc, byte| crc32c(crc.into(), byte.into()) as u32);
checksum!(crc64_xz, u64, |crc, byte| {
    (0..8).fold(crc ^ byte, |crc, _| crc >> 1 ^ 0xc96c_5795_d787_0f42 & (crc & 1).wrapping_neg())
});
checksum!(crc32_bzip2, u32, |crc, byte| {
    (0..8).fold(crc ^ byte << 24, |crc, _| crc << 1 ^ 0x04c1_1db7 & (crc >> 31).wrapping_neg())
});
checksum!(crc16_genibus, u16, |crc, byte| {
    (0..8).fold(crc ^ byte << 8, |crc, _| crc << 1 ^ 0x1021 & (crc >> 15).wrapping_neg())
});
checksum!(crc32_table, u32, |crc, byte| crc >> 8 ^ CRC32_TABLE[(crc ^ byte) as usize & 0xff]);

#[inline(always)]
fn positions(block: &[u64; 8], byte: u8) -> u64 {
    (0..8).fold(0, |found, word| {
        let x = block[word] ^ bytes(byte.into());
        let equal = !((x & bytes(0x7f)) + bytes(0x7f) | x) & bytes(0x80);
        found | equal.wrapping_mul(0x0002_0408_1020_4081) >> 56 << 8 * word
    })
}

export!(json "_job", |a: u64, b, out: u64| {
    let (mut inside, mut pending) = (0, 0);
    for (block, out) in a.as_chunks().0.iter().zip(out) {
        let slashes = positions(block, b'\\') & !pending;
        let follows = slashes << 1 | pending;
        let ends = (slashes & bytes(0xaa) & !follows).wrapping_add(slashes);
        let escaped = (bytes(0x55) ^ ends << 1) & follows;
        pending = u64::from(ends < slashes);
        *out = prefix_xor(positions(block, b'"') & !escaped, 0) ^ inside;
        inside = (*out as i64 >> 63) as u64;
    }
    inside
});

map!(morton "_job", u64, u64, |point, _| spread(point, 0) | spread(point >> 32, 0) << 1);
