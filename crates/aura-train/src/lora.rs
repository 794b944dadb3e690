//! The numbers that are trained, and how they map onto a model's matrices.

use std::ops::Range;

use aura_infer::parts::LowRank;
use aura_infer::{Error, Result};

use crate::tape::{FactorGradient, Factors};
use crate::task::{HeadShape, Target, add_scaled};
use crate::{Matrices, Options, Task};

/// An adapter in training, with its head if the task has one.
#[derive(Clone)]
pub struct Lora {
    /// Each module's A and B as PEFT keeps them, and then the head's weights and biases.
    pub values: Vec<f32>,
    pub(crate) rank: usize,
    pub(crate) alpha: f32,
    pub(crate) modules: Vec<Module>,
    pub(crate) head_shape: HeadShape,
    pub(crate) head: Range<usize>,
    pub(crate) peft_task: &'static str,
    /// For each of the task's targets that is adapted: its module, and that module's row for each of its own.
    places: Vec<Option<(usize, Vec<usize>)>>,
}

#[derive(Clone)]
pub struct Module {
    pub name: String,
    pub a: Range<usize>,
    pub b: Range<usize>,
}

impl Lora {
    /// It changes nothing yet: as in PEFT, each A is random and each B is zeroes.
    pub fn new(task: &dyn Task, options: &Options) -> Result<Self> {
        options.check()?;
        let (rank, targets, mut random) = (options.rank, task.targets(), fastrand::Rng::with_seed(options.seed));
        let (mut values, mut modules, mut places) = (Vec::new(), Vec::<Module>::new(), Vec::new());
        for Target { module: name, rows, columns, is_attention } in &targets {
            if options.matrices == Matrices::Attention && !is_attention {
                places.push(None);
                continue;
            }
            if modules.last().is_none_or(|last| last.name != *name) {
                let stack = targets.iter().filter(|other| other.module == *name);
                let (start, bound) = (values.len(), (*columns as f32).sqrt().recip());
                values.extend((0..rank * columns).map(|_| bound * (2.0 * random.f32() - 1.0)));
                let middle = values.len();
                values.resize(middle + rank * stack.map(|other| other.rows.len()).sum::<usize>(), 0.0);
                modules.push(Module { name: name.clone(), a: start..middle, b: middle..values.len() });
            }
            places.push(Some((modules.len() - 1, rows.clone())));
        }
        if modules.is_empty() {
            return Err(Error::Invalid("the model has no layers to adapt".into()));
        }
        let (head_shape, peft_task) = (task.head(), task.peft_task());
        let head = values.len()..values.len() + head_shape.size();
        values.resize(head.end, 0.0);
        Ok(Self { values, rank, alpha: options.alpha, modules, head_shape, head, peft_task, places })
    }

    pub(crate) fn scale(&self) -> f32 {
        self.alpha / self.rank as f32
    }

    /// The change to each of the task's targets, in the target's own order of rows.
    pub(crate) fn factors(&self) -> Vec<Option<Factors>> {
        let (rank, scale) = (self.rank, self.scale());
        let factors = |(module, rows): &(usize, Vec<usize>)| {
            let Module { a, b, .. } = &self.modules[*module];
            let (a, mut scaled) = (self.values[a.clone()].to_vec(), vec![0.0; rows.len() * rank]);
            for (scaled, row) in scaled.chunks_exact_mut(rank).zip(rows) {
                add_scaled(scaled, &self.values[b.start + row * rank..], scale);
            }
            Factors { forward: LowRank::new(rank, &a, &scaled), a, b: scaled }
        };
        self.places.iter().map(|place| place.as_ref().map(factors)).collect()
    }

    /// Adds `share` of the gradients of [`Self::factors`] to `sums`, which are laid out as the values are.
    pub(crate) fn add_gradients(&self, sums: &mut [f32], gradients: &[FactorGradient], share: f32) {
        for (place, gradient) in self.places.iter().zip(gradients) {
            let Some((module, rows)) = place else { continue };
            let Module { a, b, .. } = &self.modules[*module];
            add_scaled(&mut sums[a.clone()], &gradient.a, share);
            for (values, row) in gradient.b.chunks_exact(self.rank).zip(rows) {
                add_scaled(&mut sums[b.start + row * self.rank..], values, share * self.scale());
            }
        }
    }
}
