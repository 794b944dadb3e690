//! Our own kernels: for x86-64 with AVX2, FMA and F16C, and for 64-bit Arm with NEON's dot products.
//!
//! Layouts and loops are written once, on vectors of eight lanes. `cpu` is the part that each instruction set supplies.

#[cfg_attr(target_arch = "x86_64", path = "avx2/mod.rs")]
#[cfg_attr(target_arch = "aarch64", path = "neon/mod.rs")]
mod cpu;
mod floats;
mod quantized;
pub mod rounded;
mod unpack;

pub use self::cpu::is_available;
pub use self::floats::weigh;
pub use self::quantized::{GROUP, Group, quantize};
use super::matrix::{Tile, with_tiles};
use crate::gguf::Encoding::{self, *};

/// How far ahead of the arithmetic memory is fetched, in bytes.
const LOOKAHEAD: usize = 2048;

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
pub fn run<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Fills zeroed tiles. Float weights meet `input`, and quantized ones meet `groups`, which is that input quantized.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "dotprod"))]
pub fn multiply(encoding: Encoding, panels: &[&[u8]], input: &[f32], groups: &[Group], tiles: &mut Tile) {
    macro_rules! specialised {
        ($($float:ident)* ; $($quantized:ident)*) => {
            match encoding {
                $($float => for (panel, tile) in with_tiles(panels, tiles) {
                    floats::multiply::<{ $float as u32 }>(panel, input, tile)
                },)*
                $($quantized => quantized::multiply::<{ $quantized as u32 }>(panels, groups, tiles),)*
            }
        };
    }
    specialised!(F32 F16 Bf16; Q4_0 Q4_1 Q5_0 Q5_1 Q8_0 Q2K Q3K Q4K Q5K Q6K Iq4Nl Iq4Xs)
}

/// An enum cannot be a const parameter, so the kernels take its id.
const fn encoding(id: u32) -> Encoding {
    Encoding::from_id(id).expect("a kernel is made only for a known encoding")
}
