//! The kernels, loops and jobs of portable.h and loops.c, in Rust.

use std::slice::{from_raw_parts, from_raw_parts_mut};

/// Exports a loop under the C signature that all share.
macro_rules! export {
    ($symbol:expr, |$a:ident, $b:ident, $out:ident| $body:expr) => {
        const _: () = {
            #[allow(unused_variables)]
            fn body($a: &[u64], $b: &[u64], $out: &mut [u64]) -> u64 {
                $body
            }
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn entry(a: *const u64, b: *const u64, out: *mut u64, n: usize) -> u64 {
                // SAFETY: the caller passes three separate arrays of `n` words.
                unsafe { body(from_raw_parts(a, n), from_raw_parts(b, n), from_raw_parts_mut(out, n)) }
            }
        };
    };
}

macro_rules! kernels {
    ($($name:ident($x:ident, $y:pat) $body:block)*) => {$(
        #[inline(always)]
        #[allow(unused_mut)]
        fn $name(mut $x: u64, $y: u64) -> u64 $body
        export!(concat!(stringify!($name), "_chain"), |a, b, out| {
            a.iter().zip(b).fold(0, |x, (&a, &b)| $name(x.wrapping_add(a), b))
        });
        export!(concat!(stringify!($name), "_stream"), |a, b, out| {
            out.iter_mut().zip(a).zip(b).for_each(|((out, &a), &b)| *out = $name(a, b));
            0
        });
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

kernels! {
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

#[inline(always)]
fn positions(block: &[u64; 8], byte: u8) -> u64 {
    (0..8).fold(0, |found, word| {
        let x = block[word] ^ bytes(byte.into());
        let equal = !((x & bytes(0x7f)) + bytes(0x7f) | x) & bytes(0x80);
        found | equal.wrapping_mul(0x0002_0408_1020_4081) >> 56 << 8 * word
    })
}

export!("json_job", |a, b, out| {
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

export!("crc32c_job", |a, b, out| {
    // SAFETY: words can be read as bytes.
    let data = unsafe { a.align_to::<u8>().1 };
    data.iter().fold(0xffff_ffff, |crc, &byte| crc32c(crc, byte.into())) ^ 0xffff_ffff
});

export!("morton_job", |a, b, out| {
    out.iter_mut().zip(a).for_each(|(out, &point)| *out = spread(point, 0) | spread(point >> 32, 0) << 1);
    0
});
