//! The arithmetic of the forward pass. Its instructions are chosen when the program runs, so that one build serves
//! every CPU: our own AVX2 or NEON kernels where they can run, and Candle's or plain loops elsewhere.
#![allow(unsafe_code)]

mod attention;
mod cache;
mod general;
mod linear;
mod matrix;
mod memory;
mod panel;
mod pool;
mod product;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod simd;
mod steps;
#[cfg(test)]
mod tests;
mod texts;

use std::thread;

pub use self::attention::Attention;
pub use self::cache::{Cache, Heads};
pub use self::general::decode;
pub use self::linear::{Linear, LowRank, Precision};
pub use self::matrix::Matrix;
pub use self::memory::Pages;
pub use self::panel::{PANEL, packed_size};
use self::pool::Pool;
pub use self::product::View;
pub use self::steps::{Activation, Rotation, dot, soft_cap, sum};
pub use self::texts::{Span, TextAttention};
use crate::gguf::Encoding;
use crate::{Error, Result};

/// The most tokens that a kernel takes at once. Their inputs should fit in a core's L2 cache.
pub const BATCH: usize = 64;
/// Memory is the limit before this many threads are, so more would only use up the battery.
const MOST_THREADS_UNASKED: usize = 8;
const MOST_THREADS: usize = 256;

pub struct Compute {
    pool: Pool,
    /// Only ever true if the CPU has the features that `simd` needs. The calls into it rest on that.
    simd: bool,
}

impl Compute {
    pub fn new(threads: usize) -> Self {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        let simd = simd::is_available();
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let simd = false;
        Self { pool: Pool::new(threads), simd }
    }

    /// With `threads` at 0, the number of cores decides.
    pub fn with_threads(threads: usize) -> Result<Self> {
        Ok(Self::new(match threads {
            0 => thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS_UNASKED)),
            1..=MOST_THREADS => threads,
            _ => return Err(Error::Invalid(format!("a model runs on at most {MOST_THREADS} threads, not {threads}"))),
        }))
    }

    /// The path for every CPU, on one thread. It leaves the weights in their file.
    pub fn general() -> Self {
        Self { pool: Pool::new(1), simd: false }
    }

    pub fn threads(&self) -> usize {
        self.pool.threads()
    }

    /// Shares the items out among the threads. A kernel that `work` calls meanwhile stays on its caller's thread.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let mut results: Vec<_> = items.iter().map(|_| None).collect();
        self.pool.for_chunks(&mut results, 1, |index, result| result[0] = Some(work(&items[index])));
        results.into_iter().flatten().collect()
    }

    #[cfg(test)]
    pub fn name(&self) -> &'static str {
        if self.simd { "simd" } else { "general" }
    }

    /// Whether weights of this encoding have to go through [`Self::pack`] before they are multiplied.
    pub fn packs(&self, encoding: Encoding) -> bool {
        self.simd && encoding.block_len() > 1
    }

    /// Lets the compiler use the widest vectors for `work`, which must be `#[inline(always)]`, as must what it calls.
    #[inline(always)]
    pub fn widened<T>(&self, work: impl FnOnce() -> T) -> T {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if self.simd {
            // SAFETY: the CPU has the features.
            return unsafe { simd::run(work) };
        }
        work()
    }
}

/// Cuts `items` into runs of much the same size, which is about `size` or less where the items allow.
pub fn in_pieces<T>(items: &[T], size: usize, size_of: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let total: usize = items.iter().map(&size_of).sum();
    let count = total.div_ceil(size).max(1);
    let (mut pieces, mut start, mut reached) = (Vec::new(), 0, 0);
    for (index, item) in items.iter().enumerate() {
        let before = reached;
        reached += size_of(item);
        if index + 1 == items.len() || reached < total && reached * count / total > before * count / total {
            pieces.push(&items[start..=index]);
            start = index + 1;
        }
    }
    pieces
}
