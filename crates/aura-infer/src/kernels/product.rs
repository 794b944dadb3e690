//! Products of small matrices of floats, on the caller's thread: for adapters, attention and their gradients.

use super::Compute;

/// A matrix within a slice.
#[derive(Clone, Copy)]
pub struct View<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_step: usize,
    column_step: usize,
}

impl<'a> View<'a> {
    /// All of `values`, row by row.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, rows: values.len() / columns, columns, row_step: columns, column_step: 1 }
    }

    pub fn columns(self, first: usize, count: usize) -> Self {
        assert!(first + count <= self.columns);
        Self { values: &self.values[first * self.column_step..], columns: count, ..self }
    }

    pub fn transposed(self) -> Self {
        let Self { values, rows, columns, row_step, column_step } = self;
        Self { values, rows: columns, columns: rows, row_step: column_step, column_step: row_step }
    }

    /// A copy, row by row, in which zeroes fill each row up to `width`.
    pub fn padded(self, width: usize) -> Vec<f32> {
        let mut copy = vec![0.0; self.rows * width];
        for (row, out) in copy.chunks_exact_mut(width).enumerate() {
            let values = self.values[row * self.row_step..].iter().step_by(self.column_step);
            out[..self.columns].iter_mut().zip(values).for_each(|(out, value)| *out = *value);
        }
        copy
    }

    pub fn to_vec(self) -> Vec<f32> {
        self.padded(self.columns)
    }
}

impl Compute {
    /// Adds `a` times `b` to `out`, whose rows begin `out_step` apart. `b` must not be transposed.
    pub fn add_product(&self, out: &mut [f32], out_step: usize, a: View, b: View) {
        assert!(a.columns == b.rows && b.column_step == 1);
        if self.simd {
            self.widened(
                #[inline(always)]
                || add_product::<true>(out, out_step, a, b),
            );
        } else {
            add_product::<{ cfg!(target_arch = "aarch64") }>(out, out_step, a, b);
        }
    }
}

/// `FUSED` is for CPUs that multiply and add in one instruction.
#[inline(always)]
fn add_product<const FUSED: bool>(out: &mut [f32], out_step: usize, a: View, b: View) {
    let mut column = 0;
    while column < b.columns {
        let (out, b) = (&mut out[column..], b.columns(column, b.columns - column));
        column += match b.columns {
            16.. => add_strip::<FUSED, 4, 16>(out, out_step, a, b),
            8.. => add_strip::<FUSED, 8, 8>(out, out_step, a, b),
            _ => add_strip::<FUSED, 8, 1>(out, out_step, a, b),
        };
    }
}

/// Does the first `WIDTH` columns, with the sums of `ROWS` rows in registers, and returns `WIDTH`.
#[inline(always)]
fn add_strip<const FUSED: bool, const ROWS: usize, const WIDTH: usize>(
    out: &mut [f32],
    out_step: usize,
    a: View,
    b: View,
) -> usize {
    assert!(a.columns == b.rows && WIDTH <= b.columns && b.column_step == 1);
    for first in (0..a.rows).step_by(ROWS) {
        // Where rows run out, the last one stands in, and its copies are ignored.
        let mut starts = [0; ROWS];
        for (row, start) in starts.iter_mut().enumerate() {
            *start = (first + row).min(a.rows - 1) * a.row_step;
        }
        let mut sums = [[0.0; WIDTH]; ROWS];
        for step in 0..a.columns {
            // SAFETY: every cell of a view is within its slice, and `b` has this row and these columns.
            let values: [f32; WIDTH] = unsafe { *b.values.as_ptr().add(step * b.row_step).cast() };
            for row in 0..ROWS {
                // SAFETY: `a` has this row and this column.
                let factor = unsafe { *a.values.get_unchecked(starts[row] + step * a.column_step) };
                for lane in 0..WIDTH {
                    let sum = sums[row][lane];
                    sums[row][lane] =
                        if FUSED { factor.mul_add(values[lane], sum) } else { factor * values[lane] + sum };
                }
            }
        }
        for (row, sums) in (first..a.rows).zip(sums) {
            let out = &mut out[row * out_step..][..WIDTH];
            for lane in 0..WIDTH {
                out[lane] += sums[lane];
            }
        }
    }
    WIDTH
}
