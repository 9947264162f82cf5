/* Every loop of the benchmark. Each reads `size` bytes of `a`, and may read as many of `b`. */
#include <stddef.h>
#include <stdint.h>
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int16_t i16;
typedef int32_t i32;

#define BYTES(byte) ((byte) * UINT64_C(0x0101010101010101))
#define LOOP(name, In, Out) \
    u64 name(const In *restrict a, const In *restrict b, Out *restrict out, size_t size)
#define EACH(i) for (size_t i = 0; i < size / sizeof *a; i++)

/* A bit trick, as a chain in which each result feeds the next, and as a stream. */
#define TRICK(name) \
    static inline __attribute__((always_inline)) u64 name(u64 x, u64 y); \
    LOOP(name##_chain, u64, u64) { \
        u64 x = 0; \
        EACH(i) x = name(x + a[i], b[i]); \
        return x; \
    } \
    LOOP(name##_stream, u64, u64) { \
        EACH(i) out[i] = name(a[i], b[i]); \
        return 0; \
    } \
    static inline u64 name(u64 x, u64 y)

#include "tricks.h"

/* Streams with no trick. */

#define MAP(name, In, Out, result) \
    LOOP(name##_plain, In, Out) { \
        EACH(i) { \
            In x = a[i], y = b[i]; \
            out[i] = result; \
        } \
        return 0; \
    }

static inline u32 mix(u32 x) {
    x = (x ^ x >> 16) * 0x85ebca6b;
    x = (x ^ x >> 13) * 0xc2b2ae35;
    return x ^ x >> 16;
}

MAP(add_u64, u64, u64, x + y)
MAP(add_u8, u8, u8, x + y)
MAP(multiply_add_u32, u32, u32, x * y + 7)
MAP(multiply_u64, u64, u64, x * y)
MAP(hash_u32, u32, u32, mix(x))
MAP(min_i16, i16, i16, x < y ? x : y)
MAP(select_u32, u32, u32, x & 1 ? x + y : x ^ y)
MAP(lower_case, u8, u8, (u8)(x - 'A') < 26 ? x + 32 : x)
MAP(average_u8, u8, u8, (x + y + 1) >> 1)
MAP(widen_u16, u16, u32, (u32)x + y)
MAP(narrow_u32, u32, u16, x >> 5)

#define REDUCE(name, In, Total, next) \
    LOOP(name##_plain, In, u64) { \
        Total total = 0; \
        EACH(i) { \
            In x = a[i], y = b[i]; \
            total = next; \
        } \
        return total; \
    }

REDUCE(sum_u32, u32, u32, total + x)
REDUCE(sum_bytes, u8, u32, total + x)
REDUCE(xor_u64, u64, u64, total ^ x)
REDUCE(max_u32, u32, u32, total > x ? total : x)
REDUCE(dot_i16, i16, u32, total + x * y)
REDUCE(count_newlines, u8, u32, total + (x == '\n'))
REDUCE(hamming, u64, u64, total + popcount(x ^ y, 0))

/* Checksums, bit by bit and by table. Each starts at all ones and ends by inverting. */

#define CHECKSUM(name, State, take_byte) \
    LOOP(name##_checksum, u8, u64) { \
        State crc = -1; \
        EACH(i) { take_byte; } \
        return (State)~crc; \
    }
#define RIGHT(polynomial) \
    crc ^= a[i]; \
    for (int step = 0; step < 8; step++) crc = crc >> 1 ^ (polynomial & -(crc & 1))
#define LEFT(polynomial, bits) \
    crc ^= (u32)a[i] << (bits - 8); \
    for (int step = 0; step < 8; step++) crc = crc << 1 ^ (polynomial & -(crc >> (bits - 1)))

/* The table of CRC-32: each entry is the xor of the entries for its index's single bits. */
#define TWO(x) x, x ^ 0x77073096
#define EIGHT(x) TWO(x), TWO(x ^ 0xee0e612c), TWO(x ^ 0x076dc419), TWO(x ^ 0xe963a535)
#define THIRTY_TWO(x) EIGHT(x), EIGHT(x ^ 0x0edb8832), EIGHT(x ^ 0x1db71064), EIGHT(x ^ 0x136c9856)
#define HALF(x) THIRTY_TWO(x), THIRTY_TWO(x ^ 0x3b6e20c8), THIRTY_TWO(x ^ 0x76dc4190), THIRTY_TWO(x ^ 0x4db26158)
static const u32 crc32_table[256] = {HALF(0), HALF(0xedb88320)};

CHECKSUM(crc32, u32, RIGHT(0xedb88320))
CHECKSUM(crc32c, u32, RIGHT(0x82f63b78))
CHECKSUM(crc64_xz, u64, RIGHT(0xc96c5795d7870f42))
CHECKSUM(crc32_bzip2, u32, LEFT(0x04c11db7, 32))
CHECKSUM(crc16_genibus, u16, LEFT(0x1021, 16))
CHECKSUM(crc32_table, u32, crc = crc >> 8 ^ crc32_table[(crc ^ a[i]) & 0xff])

/* Whole jobs. */

static inline u64 positions(const u64 *block, u8 byte) {
    u64 found = 0;
    for (int word = 0; word < 8; word++) {
        u64 x = block[word] ^ BYTES(byte);
        found |= gather_top_bits(~(((x & BYTES(0x7f)) + BYTES(0x7f)) | x)) << 8 * word;
    }
    return found;
}

LOOP(json_job, u64, u64) {
    u64 inside = 0, pending = 0;
    for (size_t i = 0; i < size / 64; i++) {
        u64 slashes = positions(a + 8 * i, '\\') & ~pending, follows = slashes << 1 | pending;
        u64 ends = (slashes & BYTES(0xaa) & ~follows) + slashes;
        u64 escaped = (BYTES(0x55) ^ ends << 1) & follows;
        pending = ends < slashes;
        out[i] = prefix_xor(positions(a + 8 * i, '"') & ~escaped, 0) ^ inside;
        inside = (int64_t)out[i] >> 63;
    }
    return inside;
}

LOOP(morton_job, u64, u64) {
    EACH(i) out[i] = spread(a[i], 0) | spread(a[i] >> 32, 0) << 1;
    return 0;
}
