//! Reads a group of 32 weights for each of a panel's eight rows. Offsets are those within one block of the file.

use std::arch::x86_64::*;

use crate::gguf::Encoding::{self, *};
use crate::kernels::PANEL;
use crate::kernels::general::IQ4_LEVELS;

/// A weight is its byte times a scale, plus an offset. Each 32-bit lane belongs to one row.
pub struct Weights {
    pub quads: [__m256i; 8],
    pub scales: [__m256; 2],
    pub offsets: [__m256; 2],
}

pub struct Traits {
    /// The greatest magnitude of a byte.
    pub largest: usize,
    /// Signed bytes have no offset.
    pub signed: bool,
    /// Whether each 16 weights have their own scale and offset. If not, the first of each serves all 32.
    pub halved: bool,
}

impl Traits {
    pub const fn of(encoding: Encoding) -> Self {
        let largest = match encoding {
            Q2K => 3,
            Q3K => 7,
            Q4_0 | Q4_1 | Q4K => 15,
            Q5_0 | Q5_1 | Q5K => 31,
            Q6K => 63,
            _ => 128,
        };
        Self { largest, signed: largest == 128, halved: matches!(encoding, Q2K | Q3K | Q6K) }
    }
}

/// `array::from_fn`, which the compiler would not inline into a function with more features than its own.
macro_rules! each {
    (|$i:ident in [$($value:literal)*]| $item:expr) => { [$({ let $i: usize = $value; $item }),*] };
}
macro_rules! quads {
    (|$j:ident| $item:expr) => { each!(|$j in [0 1 2 3 4 5 6 7]| $item) };
}
macro_rules! halves {
    (|$h:ident| $item:expr) => { each!(|$h in [0 1]| $item) };
}

/// `g` numbers the groups of a block. Each caller asks for a `COPY` of its own, which the compiler is sure to inline.
#[target_feature(enable = "avx2,fma,f16c")]
#[inline]
pub fn unpack<const E: u32, const COPY: usize>(block: &[u8], g: usize) -> Weights {
    // SAFETY: the slice has the 32 bytes.
    let word = |at: usize| unsafe { _mm256_loadu_si256(block[PANEL * at..][..32].as_ptr().cast()) };
    // SAFETY: the slice has the 16 bytes.
    let short = |at: usize| unsafe { _mm_loadu_si128(block[PANEL * at..][..16].as_ptr().cast()) };
    let float = |at| _mm256_cvtph_ps(short(at));
    let down = |v, by: usize| _mm256_srlv_epi32(v, _mm256_set1_epi32(by as i32));
    let up = |v, by: usize| _mm256_sllv_epi32(v, _mm256_set1_epi32(by as i32));
    let join = |low, high, width| _mm256_or_si256(low, up(high, width));
    // `count` bits from `shift` on: of each of the four bytes at `at`, or of the one byte there.
    let bits = |at, shift, count: u32| _mm256_and_si256(down(word(at), shift), _mm256_set1_epi8((1 << count) - 1));
    let field = |at: usize, shift: usize, count: u32| {
        _mm256_and_si256(down(word(at / 4 * 4), 8 * (at % 4) + shift), _mm256_set1_epi32((1 << count) - 1))
    };
    // 16 bytes, with the first 16 weights in their low halves.
    let nibbles = |at: usize, j: usize| bits(at + 4 * (j % 4), 4 * (j / 4), 4);
    // SAFETY: the table has 16 bytes.
    let levels = _mm256_broadcastsi128_si256(unsafe { _mm_loadu_si128(IQ4_LEVELS.as_ptr().cast()) });
    let times = |scale, factor| _mm256_mul_ps(scale, _mm256_cvtepi32_ps(factor));
    let minus_32 = |factor| _mm256_sub_epi32(factor, _mm256_set1_epi32(32));
    let minus = |scale, zero: f32| _mm256_mul_ps(scale, _mm256_set1_ps(-zero));
    let centred =
        |quads, scales: [__m256; 2], zero| Weights { quads, scales, offsets: halves!(|h| minus(scales[h], zero)) };
    let offset = |quads, scale, offset| Weights { quads, scales: [scale; 2], offsets: [offset; 2] };

    match const { super::encoding(E) } {
        Q4_0 => centred(quads!(|j| nibbles(2, j)), [float(0); 2], 8.0),
        Q4_1 => offset(quads!(|j| nibbles(4, j)), float(0), float(2)),
        Q5_0 => centred(quads!(|j| join(nibbles(6, j), bits(2, j, 1), 4)), [float(0); 2], 16.0),
        Q5_1 => offset(quads!(|j| join(nibbles(8, j), bits(4, j, 1), 4)), float(0), float(2)),
        Q8_0 => centred(quads!(|j| word(2 + 4 * j)), [float(0); 2], 0.0),
        Iq4Nl => centred(quads!(|j| _mm256_shuffle_epi8(levels, nibbles(2, j))), [float(0); 2], 0.0),
        Iq4Xs => {
            let high = _mm256_and_si256(down(_mm256_cvtepu16_epi32(short(2)), 2 * g), _mm256_set1_epi32(3));
            let scale = times(float(0), minus_32(join(field(4 + g / 2, 4 * (g % 2), 4), high, 4)));
            centred(quads!(|j| _mm256_shuffle_epi8(levels, nibbles(8 + 16 * g, j))), [scale; 2], 0.0)
        }
        Q2K => Weights {
            quads: quads!(|j| bits(16 + 32 * (g / 4) + 4 * j, 2 * (g % 4), 2)),
            scales: halves!(|h| times(float(80), field(2 * g + h, 0, 4))),
            offsets: halves!(|h| times(minus(float(82), 1.0), field(2 * g + h, 4, 4))),
        },
        Q3K => {
            let factor = |i: usize| join(field(96 + i % 8, 4 * (i / 8), 4), field(104 + i % 4, 2 * (i / 4), 2), 4);
            let quads = quads!(|j| join(bits(32 + 32 * (g / 4) + 4 * j, 2 * (g % 4), 2), bits(4 * j, g, 1), 2));
            centred(quads, halves!(|h| times(float(108), minus_32(factor(2 * g + h)))), 4.0)
        }
        encoding @ (Q4K | Q5K) => {
            let [factor, least] = halves!(|h| match g {
                0..4 => field(4 + 4 * h + g, 0, 6),
                _ => join(field(8 + g, 4 * h, 4), field(4 * h + g, 6, 2), 4),
            });
            let low = |at: usize, j: usize| bits(at + 32 * (g / 2) + 4 * j, 4 * (g % 2), 4);
            let quads = quads!(|j| match encoding {
                Q4K => low(16, j),
                _ => join(low(48, j), bits(16 + 4 * j, g, 1), 4),
            });
            offset(quads, times(float(0), factor), times(minus(float(2), 1.0), least))
        }
        Q6K => {
            let low = |j: usize| bits(64 * (g / 4) + 32 * (g % 2) + 4 * j, 4 * (g % 4 / 2), 4);
            let quads = quads!(|j| join(low(j), bits(128 + 32 * (g / 4) + 4 * j, 2 * (g % 4), 2), 4));
            let signed = |at: usize| _mm256_srai_epi32::<24>(up(word(at / 4 * 4), 24 - 8 * (at % 4)));
            centred(quads, halves!(|h| times(float(208), signed(192 + 2 * g + h))), 32.0)
        }
        F32 | F16 | Bf16 => unreachable!("floats are not packed"),
    }
}
