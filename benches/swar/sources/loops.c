/* Wraps each kernel of the header named by KERNELS in its loops, and builds the jobs from them. */
#include <stdint.h>
typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;

#define BYTES(byte) ((byte) * UINT64_C(0x0101010101010101))
#define LOOP(name) u64 name(const u64 *restrict a, const u64 *restrict b, u64 *restrict out, u64 n)
#define KERNEL(name) \
    static inline __attribute__((always_inline)) u64 name(u64 x, u64 y); \
    u64 name##_once(u64 x, u64 y) { return name(x, y); } \
    LOOP(name##_chain) { \
        u64 x = 0; \
        for (u64 i = 0; i < n; i++) x = name(x + a[i], b[i]); \
        return x; \
    } \
    LOOP(name##_stream) { \
        for (u64 i = 0; i < n; i++) out[i] = name(a[i], b[i]); \
        return 0; \
    } \
    static inline u64 name(u64 x, u64 y)

#include KERNELS

static inline u64 positions(const u64 *block, u8 byte) {
    u64 found = 0;
    for (int word = 0; word < 8; word++) {
        u64 x = block[word] ^ BYTES(byte);
        found |= gather_top_bits(~(((x & BYTES(0x7f)) + BYTES(0x7f)) | x)) << 8 * word;
    }
    return found;
}

LOOP(json_job) {
    u64 inside = 0, pending = 0;
    for (u64 i = 0; i < n / 8; i++) {
        u64 slashes = positions(a + 8 * i, '\\') & ~pending, follows = slashes << 1 | pending;
        u64 ends = (slashes & BYTES(0xaa) & ~follows) + slashes;
        u64 escaped = (BYTES(0x55) ^ ends << 1) & follows;
        pending = ends < slashes;
        out[i] = prefix_xor(positions(a + 8 * i, '"') & ~escaped, 0) ^ inside;
        inside = (int64_t)out[i] >> 63;
    }
    return inside;
}

LOOP(crc32c_job) {
    u32 crc = -1;
    for (u64 i = 0; i < 8 * n; i++) crc = crc32c(crc, ((const u8 *)a)[i]);
    return (u32)~crc;
}

LOOP(morton_job) {
    for (u64 i = 0; i < n; i++) out[i] = spread(a[i], 0) | spread(a[i] >> 32, 0) << 1;
    return 0;
}
