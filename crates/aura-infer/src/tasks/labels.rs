//! Scores over a fixed set of labels.

use super::choice::weigh;
use super::{Call, Model, Outcome};
use crate::{Error, Result};

const MOST_LABELS: usize = 64;

impl Model {
    /// How likely the model is to answer with each label. The scores sum to 1.
    pub fn score(&self, instruction: &str, text: &str, labels: &[&str], call: &Call) -> Result<Outcome<Vec<f32>>> {
        if !(1..=MOST_LABELS).contains(&labels.len()) {
            return Err(Error::Invalid(format!("there must be from 1 to {MOST_LABELS} labels")));
        }
        if labels.iter().enumerate().any(|(place, label)| label.trim().is_empty() || labels[..place].contains(label)) {
            return Err(Error::Invalid("a label is blank, or is given twice".into()));
        }
        // With its closing quote, no label is the beginning of another.
        let quoted: Vec<String> = labels.iter().map(|&label| serde_json::Value::from(label).to_string()).collect();
        let instruction = format!("{}\nAnswer with one of: {}.", instruction.trim(), quoted.join(", "));
        let answers: Vec<String> = quoted.iter().map(|label| format!("The answer is {label}.")).collect();
        self.ask(&instruction, text, call, |run| weigh(run, &answers))
    }
}
