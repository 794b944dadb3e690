//! A language model as a classifier: for each label, it is asked whether a statement is true of the text.

use super::{Call, Completion, Labels, Lesson, Model};
use crate::files::damaged;
use crate::peft::{HEAD_FILE, Saved};
use crate::{Adapter, Result};

const ANSWERS: [&str; 2] = ["no", "yes"];
/// Of a text. Even at one LLM token for each byte, that leaves a prompt room for its statement.
const MOST_BYTES_READ: usize = 700;

/// An adapter, with the statement that it was trained on for each of its labels.
pub struct Classifier {
    pub adapter: Adapter,
    pub labels: Vec<String>,
    pub statements: Vec<String>,
}

impl Classifier {
    /// As much of `text` as is read.
    pub fn opening(text: &str) -> &str {
        &text[..text.floor_char_boundary(MOST_BYTES_READ)]
    }
}

fn instruction(statement: &str) -> String {
    format!("Is this true of the text?\n{statement}")
}

impl Model {
    /// Reads an adapter whose head lists `labels` and `statements`.
    pub fn classifier(&self, saved: Saved) -> Result<Classifier> {
        let base = self.network.fingerprint();
        let (labels, statements) = (saved.head_list("labels", &base)?, saved.head_list("statements", &base)?);
        if labels.len() != statements.len() {
            return Err(damaged(&saved.place().join(HEAD_FILE), "it needs one statement for each label"));
        }
        Ok(Classifier { adapter: self.network.adapter_from(saved)?, labels, statements })
    }

    /// The chance that `statement` is true of `text`.
    pub fn judge(&self, statement: &str, text: &str, call: &Call) -> Result<Completion<f32>> {
        let Completion { answer, tokens_in, tokens_out } =
            self.score(&instruction(statement), Classifier::opening(text), &Labels::new(&ANSWERS)?, call)?;
        Ok(Completion { answer: answer.map(|odds| odds[1]), tokens_in, tokens_out })
    }

    /// What to train on, so that [`Self::judge`] says whether the statement `holds`.
    pub fn lesson_in_judging(&self, statement: &str, text: &str, holds: bool) -> Result<Lesson> {
        self.lesson(&instruction(statement), Classifier::opening(text), &Labels::new(&ANSWERS)?, holds.into())
    }
}
