/* The bit tricks, in portable C. */

TRICK(prefix_xor) {
    x ^= x << 1; x ^= x << 2; x ^= x << 4; x ^= x << 8; x ^= x << 16;
    return x ^ x << 32;
}
TRICK(suffix_xor) {
    x ^= x >> 1; x ^= x >> 2; x ^= x >> 4; x ^= x >> 8; x ^= x >> 16;
    return x ^ x >> 32;
}
TRICK(multiply_by_constant) {
    return x ^ x << 1 ^ x << 2 ^ x << 4 ^ x << 5 ^ x << 7 ^ x << 8 ^ x << 10 ^ x << 11 ^ x << 12
        ^ x << 16 ^ x << 22 ^ x << 23 ^ x << 26 ^ x << 32;
}
TRICK(multiply) {
    u64 sum = 0;
    for (int bit = 0; bit < 64; bit++) sum ^= x << bit & -(y >> bit & 1);
    return sum;
}
TRICK(multiply_bytes) {
    u64 sum = 0;
    for (int bit = 0; bit < 8; bit++) sum ^= (x & 0xff) << bit & -(y >> bit & 1);
    return sum;
}
TRICK(spread) {
    x &= 0xffffffff;
    x = (x | x << 16) & 0x0000ffff0000ffff;
    x = (x | x << 8) & 0x00ff00ff00ff00ff;
    x = (x | x << 4) & 0x0f0f0f0f0f0f0f0f;
    x = (x | x << 2) & 0x3333333333333333;
    return (x | x << 1) & 0x5555555555555555;
}
TRICK(gather) {
    x &= 0x5555555555555555;
    x = (x | x >> 1) & 0x3333333333333333;
    x = (x | x >> 2) & 0x0f0f0f0f0f0f0f0f;
    x = (x | x >> 4) & 0x00ff00ff00ff00ff;
    x = (x | x >> 8) & 0x0000ffff0000ffff;
    return (x | x >> 16) & 0xffffffff;
}
TRICK(spread_3d) {
    x &= 0x1fffff;
    x = (x | x << 32) & 0x001f00000000ffff;
    x = (x | x << 16) & 0x001f0000ff0000ff;
    x = (x | x << 8) & 0x100f00f00f00f00f;
    x = (x | x << 4) & 0x10c30c30c30c30c3;
    return (x | x << 2) & 0x1249249249249249;
}
TRICK(gather_3d) {
    x &= 0x1249249249249249;
    x = (x | x >> 2) & 0x10c30c30c30c30c3;
    x = (x | x >> 4) & 0x100f00f00f00f00f;
    x = (x | x >> 8) & 0x001f0000ff0000ff;
    x = (x | x >> 16) & 0x001f00000000ffff;
    return (x | x >> 32) & 0x1fffff;
}
static inline u32 crc_byte(u32 crc, u8 byte, u32 polynomial) {
    crc ^= byte;
    for (int step = 0; step < 8; step++) crc = crc >> 1 ^ (polynomial & -(crc & 1));
    return crc;
}
TRICK(crc32c) { return crc_byte(x, y, 0x82f63b78); }
TRICK(crc32) { return crc_byte(x, y, 0xedb88320); }
static inline u64 swap_fields(u64 x, int width, u64 mask) { return (x >> width & mask) | (x & mask) << width; }
TRICK(swap_bytes) {
    x = swap_fields(swap_fields(x, 8, 0x00ff00ff00ff00ff), 16, 0x0000ffff0000ffff);
    return swap_fields(x, 32, 0xffffffff);
}
TRICK(reverse_bits) {
    x = swap_fields(swap_fields(x, 1, BYTES(0x55)), 2, BYTES(0x33));
    return swap_bytes(swap_fields(x, 4, BYTES(0x0f)), y);
}
TRICK(triple_each_byte) { return x ^ (x & BYTES(0x7f)) << 1 ^ (x >> 7 & BYTES(1)) * 0x1b; }
TRICK(parity) { return suffix_xor(x, y) & 1; }
TRICK(popcount) {
    x -= x >> 1 & BYTES(0x55);
    x = (x & BYTES(0x33)) + (x >> 2 & BYTES(0x33));
    return ((x + (x >> 4)) & BYTES(0x0f)) * BYTES(1) >> 56;
}
TRICK(broadcast_byte) {
    x &= 0xff; x |= x << 8; x |= x << 16;
    return x | x << 32;
}
TRICK(has_byte) {
    u64 found = 0;
    for (int start = 0; start < 64; start += 8) found |= (u8)(x >> start) == (u8)y;
    return found;
}
TRICK(rotate) { return x << 3 | x >> 61; }
TRICK(run_starts) { return x & ~(x << 1); }
TRICK(clear_lowest) { return x & (x - 1); }
static inline u64 gather_top_bits(u64 x) { return (x & BYTES(0x80)) * 0x0002040810204081 >> 56; }
