//! Weights that always meet many tokens at once, on the caller's thread: an encoder's, and those of a backward pass.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use super::simd::rounded;
use super::{Compute, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// A byte for each weight and input, where the CPU has a kernel for that.
    Rounded,
    /// For checking the other, and gradients.
    Float,
}

pub struct Linear {
    pub rows: usize,
    pub columns: usize,
    weights: Weights,
}

enum Weights {
    /// Column by column.
    Float(Vec<f32>),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    Rounded(rounded::Weights),
}

impl Linear {
    /// `values` are row by row.
    pub fn new(values: &[f32], columns: usize, precision: Precision, compute: &Compute) -> Self {
        let weights = match precision {
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            // SAFETY: the CPU has the features.
            Precision::Rounded if compute.simd => Weights::Rounded(unsafe { rounded::Weights::new(values, columns) }),
            _ => Weights::Float(View::new(values, columns).transposed().to_vec()),
        };
        Self { rows: values.len() / columns, columns, weights }
    }

    /// The matrix that takes a gradient from the outputs back to the inputs.
    pub fn transposed(&self, compute: &Compute) -> Self {
        match &self.weights {
            Weights::Float(values) => Self::new(values, self.rows, Precision::Float, compute),
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            Weights::Rounded(weights) => Self::new(&weights.by_column(), self.rows, Precision::Rounded, compute),
        }
    }

    /// Adds the product with each row of `input` to a row of `out`.
    pub fn add_to(&self, out: &mut [f32], input: &[f32], compute: &Compute) {
        assert!(input.len().is_multiple_of(self.columns) && out.len() == input.len() / self.columns * self.rows);
        match &self.weights {
            Weights::Float(values) => {
                compute.add_product(out, self.rows, View::new(input, self.columns), View::new(values, self.rows));
            }
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            // SAFETY: weights are rounded only on a CPU that has the features.
            Weights::Rounded(weights) => unsafe { weights.add_to(out, input) },
        }
    }
}

/// A LoRA's change to one matrix.
pub struct LowRank {
    pub rank: usize,
    /// Both column by column, and `b` already scaled.
    a: Vec<f32>,
    b: Vec<f32>,
}

impl LowRank {
    /// `a` and `b` are row by row.
    pub fn new(rank: usize, a: &[f32], b: &[f32]) -> Self {
        let [a, b] = [View::new(a, a.len() / rank), View::new(b, rank)].map(|half| half.transposed().to_vec());
        Self { rank, a, b }
    }

    /// Adds the change for each row of `input` to a row of `out`, and returns the inputs times `a` alone.
    pub fn add_to(&self, out: &mut [f32], input: &[f32], compute: &Compute) -> Vec<f32> {
        let (rank, columns, rows) = (self.rank, self.a.len() / self.rank, self.b.len() / self.rank);
        let mut narrow = vec![0.0; input.len() / columns * rank];
        compute.add_product(&mut narrow, rank, View::new(input, columns), View::new(&self.a, rank));
        compute.add_product(out, rows, View::new(&narrow, rank), View::new(&self.b, rows));
        narrow
    }
}
