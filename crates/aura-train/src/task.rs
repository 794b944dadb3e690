//! What the trainer needs of a model and its examples.

use std::collections::BTreeSet;

use aura_infer::parts::Compute;
use aura_infer::{Error, Result};
use serde::Deserialize;

use crate::tape::{Rows, Tape};

/// A frozen matrix that an adapter may change.
pub struct Target {
    /// PEFT's name for the module. Matrices that Transformers stacks in one module share it.
    pub module: String,
    /// The module's row for each of the matrix's.
    pub rows: Vec<usize>,
    pub columns: usize,
    pub is_attention: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Example {
    pub text: String,
    /// For each label, the chance that it holds: 0 or 1, a teacher's odds, or None where that is not known.
    pub chances: Vec<Option<f32>>,
}

/// The head that is trained with an adapter. It has no labels if the task has none.
#[derive(Clone, Default)]
pub struct HeadShape {
    pub labels: Vec<String>,
    /// What a language model is asked for each label. Its head has no weights, and a `width` of 0.
    pub statements: Vec<String>,
    pub width: usize,
    /// The fingerprint of the model under it.
    pub base: String,
}

impl HeadShape {
    /// How many weights and biases it has.
    pub fn size(&self) -> usize {
        if self.width == 0 { 0 } else { self.labels.len() * (self.width + 1) }
    }
}

pub fn check_examples(labels: &[String], examples: &[Example]) -> Result<()> {
    if labels.is_empty() || labels.iter().collect::<BTreeSet<_>>().len() < labels.len() {
        return Err(Error::Invalid("`labels` must be one or more different texts".into()));
    }
    let fits = |Example { chances, .. }: &Example| {
        chances.len() == labels.len() && chances.iter().flatten().all(|chance| (0.0..=1.0).contains(chance))
    };
    let unfit = |place| Error::Invalid(format!("example {place} needs a chance from 0 to 1, or none, for each label"));
    examples.iter().position(|example| !fits(example)).map_or(Ok(()), |place| Err(unfit(place)))
}

/// A model with its examples, which are known by their places.
pub trait Task: Sync {
    /// PEFT's name for the kind of model.
    fn peft_task(&self) -> &'static str;

    fn compute(&self) -> &Compute;

    fn targets(&self) -> Vec<Target>;

    fn head(&self) -> HeadShape;

    fn examples(&self) -> usize;

    /// How many tokens an example adds to a batch.
    fn tokens(&self, example: usize) -> usize;

    /// About how many tokens a thread should take through the model at once.
    fn tokens_at_once(&self) -> usize;

    /// Runs the examples through the model. `head` is its weights and then its biases.
    fn forward<'a>(&'a self, tape: &mut Tape<'a>, examples: &[usize], head: &[f32]) -> Result<Loss>;
}

/// The sum of some examples' losses, and its gradients.
pub struct Loss {
    pub value: f32,
    pub states: Rows,
    pub by_states: Vec<f32>,
    pub by_head: Vec<f32>,
}

pub fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}
