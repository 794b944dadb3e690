//! The arithmetic of the forward pass. Its instructions are chosen when the program runs, so that one build serves
//! every CPU: our own AVX2 kernels where they can run, and Candle's or plain loops elsewhere.
#![allow(unsafe_code)]

mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod cache;
mod general;
mod matrix;
mod memory;
mod panel;
mod pool;
mod steps;
#[cfg(test)]
mod tests;

pub use self::attention::Attention;
pub use self::cache::{Cache, Heads};
pub use self::general::decode;
pub use self::matrix::Matrix;
pub use self::memory::Pages;
pub use self::panel::{PANEL, packed_size};
use self::pool::Pool;
pub use self::steps::{Activation, Rotation, soft_cap};
use crate::gguf::Encoding;

/// The most tokens that a kernel takes at once. Their inputs should fit in a core's L2 cache.
pub const BATCH: usize = 64;

pub struct Compute {
    pool: Pool,
    /// Only ever true if the CPU has AVX2, FMA and F16C. The calls into `avx2` rest on that.
    avx2: bool,
}

impl Compute {
    pub fn new(threads: usize) -> Self {
        #[cfg(target_arch = "x86_64")]
        let avx2 = avx2::is_available();
        #[cfg(not(target_arch = "x86_64"))]
        let avx2 = false;
        Self { pool: Pool::new(threads), avx2 }
    }

    /// The path for every CPU, on one thread. It leaves the weights in their file.
    pub fn general() -> Self {
        Self { pool: Pool::new(1), avx2: false }
    }

    pub fn threads(&self) -> usize {
        self.pool.threads()
    }

    #[cfg(test)]
    pub fn name(&self) -> &'static str {
        if self.avx2 { "avx2" } else { "general" }
    }

    /// Whether weights of this encoding have to go through [`Self::pack`] before they are multiplied.
    pub fn packs(&self, encoding: Encoding) -> bool {
        self.avx2 && encoding.block_len() > 1
    }

    /// Lets the compiler use the widest vectors for `work`, which must be `#[inline(always)]`, as must what it calls.
    #[inline(always)]
    fn widened<T>(&self, work: impl FnOnce() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        if self.avx2 {
            // SAFETY: the CPU has the features.
            return unsafe { avx2::run(work) };
        }
        work()
    }
}
