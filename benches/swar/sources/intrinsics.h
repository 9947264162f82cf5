/* The kernels by hand, one word at a time. */
#include <immintrin.h>

static inline __m128i product(u64 x, u64 y) { return _mm_clmulepi64_si128(_mm_cvtsi64_si128(x), _mm_cvtsi64_si128(y), 0); }
static inline u64 low(__m128i both) { return _mm_cvtsi128_si64(both); }
static inline u64 high(__m128i both) { return _mm_extract_epi64(both, 1); }
static inline u64 map_bytes(u64 x, u64 rows) {
    return low(_mm_gf2p8affine_epi64_epi8(_mm_cvtsi64_si128(x), _mm_cvtsi64_si128(rows), 0));
}

KERNEL(prefix_xor) { return low(product(x, -1)); }
KERNEL(suffix_xor) { return x ^ high(product(x, -1)); }
KERNEL(multiply_by_constant) { return low(product(x, 0x104c11db7)); }
KERNEL(multiply) { return low(product(x, y)); }
KERNEL(multiply_bytes) { return low(product(x & 0xff, y & 0xff)); }
KERNEL(spread) { return _pdep_u64(x, 0x5555555555555555); }
KERNEL(gather) { return _pext_u64(x, 0x5555555555555555); }
KERNEL(spread_3d) { return _pdep_u64(x, 0x1249249249249249); }
KERNEL(gather_3d) { return _pext_u64(x, 0x1249249249249249); }
KERNEL(crc32c) { return _mm_crc32_u8(x, y); }
KERNEL(crc32) {
    u32 state = x ^ (u8)y;
    __m128i quotient = product(state, (u64)0x41 << 56);
    return state >> 8 ^ high(_mm_clmulepi64_si128(quotient, _mm_cvtsi64_si128(0x1db710640), 0));
}
KERNEL(swap_bytes) { return __builtin_bswap64(x); }
KERNEL(reverse_bits) { return map_bytes(__builtin_bswap64(x), 0x8040201008040201); }
KERNEL(triple_each_byte) { return low(_mm_gf2p8mul_epi8(_mm_cvtsi64_si128(x), _mm_set1_epi8(3))); }
KERNEL(parity) { return _mm_popcnt_u64(x) & 1; }
KERNEL(popcount) { return _mm_popcnt_u64(x); }
KERNEL(broadcast_byte) { return (x & 0xff) * BYTES(1); }
KERNEL(has_byte) {
    x ^= (y & 0xff) * BYTES(1);
    return ((x - BYTES(1)) & ~x & BYTES(0x80)) != 0;
}
KERNEL(rotate) { return x << 3 | x >> 61; }
KERNEL(run_starts) { return _andn_u64(x << 1, x); }
KERNEL(clear_lowest) { return _blsr_u64(x); }
static inline u64 gather_top_bits(u64 x) { return _pext_u64(x, BYTES(0x80)); }
