//! Reads a group of 32 weights for each of a panel's eight rows. Offsets are those within one block of the file.

use super::cpu::lanes::*;
use crate::gguf::Encoding::{self, *};
use crate::kernels::PANEL;
use crate::kernels::general::IQ4_LEVELS;

/// A weight is its byte times a scale, plus an offset. Each 32-bit lane belongs to one row.
pub struct Weights {
    pub quads: [Words; 8],
    pub scales: [Floats; 2],
    pub offsets: [Floats; 2],
}

pub struct Traits {
    /// Signed bytes have no offset.
    pub signed: bool,
    /// Whether each 16 weights have their own scale and offset. If not, the first of each serves all 32.
    pub halved: bool,
}

impl Traits {
    pub const fn of(encoding: Encoding) -> Self {
        Self { signed: matches!(encoding, Q8_0 | Iq4Nl | Iq4Xs), halved: matches!(encoding, Q2K | Q3K | Q6K) }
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
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
#[inline]
pub fn unpack<const E: u32, const COPY: usize>(block: &[u8], g: usize) -> Weights {
    let word = |at: usize| load_words(&block[PANEL * at..]);
    let float = |at: usize| load_halves(&block[PANEL * at..]);
    let join = |low, high, width| or(low, up(high, width));
    // `count` bits from `shift` on: of each of the four bytes at `at`, or of the one byte there.
    let bits = |at, shift, count| bits_of_bytes(word(at), shift, count);
    let field = |at: usize, shift: usize, count: u32| {
        and(down(word(at / 4 * 4), 8 * (at % 4) + shift), splat_word((1 << count) - 1))
    };
    // 16 bytes, with the first 16 weights in their low halves.
    let nibbles = |at: usize, j: usize| bits(at + 4 * (j % 4), 4 * (j / 4), 4);
    let times = |scale, factor| multiply(scale, to_floats(factor));
    let minus_32 = |factor| subtract(factor, splat_word(32));
    let minus = |scale, zero: f32| multiply(scale, splat(-zero));
    let centred =
        |quads, scales: [Floats; 2], zero| Weights { quads, scales, offsets: halves!(|h| minus(scales[h], zero)) };
    let offset = |quads, scale, offset| Weights { quads, scales: [scale; 2], offsets: [offset; 2] };

    match const { super::encoding(E) } {
        Q4_0 => centred(quads!(|j| nibbles(2, j)), [float(0); 2], 8.0),
        Q4_1 => offset(quads!(|j| nibbles(4, j)), float(0), float(2)),
        Q5_0 => centred(quads!(|j| join(nibbles(6, j), bits(2, j, 1), 4)), [float(0); 2], 16.0),
        Q5_1 => offset(quads!(|j| join(nibbles(8, j), bits(4, j, 1), 4)), float(0), float(2)),
        Q8_0 => centred(quads!(|j| word(2 + 4 * j)), [float(0); 2], 0.0),
        Iq4Nl => centred(quads!(|j| look_up(&IQ4_LEVELS, nibbles(2, j))), [float(0); 2], 0.0),
        Iq4Xs => {
            let high = and(down(load_shorts(&block[PANEL * 2..]), 2 * g), splat_word(3));
            let scale = times(float(0), minus_32(join(field(4 + g / 2, 4 * (g % 2), 4), high, 4)));
            centred(quads!(|j| look_up(&IQ4_LEVELS, nibbles(8 + 16 * g, j))), [scale; 2], 0.0)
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
            let signed = |at: usize| down(up(word(at / 4 * 4), 24 - 8 * (at % 4)), 24);
            centred(quads, halves!(|h| times(float(208), signed(192 + 2 * g + h))), 32.0)
        }
        F32 | F16 | Bf16 => unreachable!("floats are not packed"),
    }
}
