// Reads elements offset, offset + stride and so on, eight at a time. FOLD puts each element where it lies in its
// 32-bit word, so that every width gives the same checksum.
#define ACCESS_KERNEL(BYTES, Element, FOLD)                                                                   \
  KERNEL(access_##BYTES,                                                                                      \
         (GLOBAL const Element* __restrict__ in, u32 rounds, u32 stride, u32 offset, GLOBAL u32* checksum)) { \
    u32 sum = 0;                                                                                              \
    const u32 step = BLOCK_SIZE * stride;                                                                     \
    u64 at = offset + tile_start(8 * rounds) * stride;                                                        \
    NO_UNROLL for (u32 round = 0; round < rounds; ++round, at += 8 * step) {                                  \
      Element loaded[8];                                                                                      \
      UNROLL for (u32 i = 0; i < 8; ++i) loaded[i] = LOAD(in + at + i * step);                                \
      UNROLL for (u32 i = 0; i < 8; ++i) sum += FOLD(loaded[i], (u32)at + i * step);                          \
    }                                                                                                         \
    add_to_checksum(checksum, sum);                                                                           \
  }

#define FOLD_1(element, index) ((u32)(element) << ((index) % 4 * 8))
#define FOLD_2(element, index) ((u32)(element) << ((index) % 2 * 16))
#define FOLD_4(element, index) (element)
#define FOLD_8(element, index) ((u32)(element) + (u32)((element) >> 32))
#define FOLD_16(element, index) sum_of(element)

ACCESS_KERNEL(1, u8, FOLD_1)
ACCESS_KERNEL(2, u16, FOLD_2)
ACCESS_KERNEL(4, u32, FOLD_4)
ACCESS_KERNEL(8, u64, FOLD_8)
ACCESS_KERNEL(16, u32x4, FOLD_16)
