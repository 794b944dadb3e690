//! What agents may ask the model.

use std::time::Duration;

use aura_core::is_reserved_name;
use aura_infer::{Labels, Shape};
use serde::Deserialize;
use serde_json::{Value, json};

use super::meter::ModelTurn;
use crate::{Checked, Handle, Now, Result};

#[derive(Debug, Deserialize)]
pub struct Question {
    instruction: String,
    text: String,
    #[serde(flatten)]
    form: Form,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    Labels(Vec<String>),
    Shape(Value),
}

impl Checked for Question {
    /// A wrong question is an error even with no model, so that an agent's author meets it at once.
    fn check(&self) -> Result<()> {
        match &self.form {
            Form::Labels(labels) => Ok(Labels::new(labels).map(drop)?),
            Form::Shape(shape) => Ok(Shape::from_json(shape).map(drop)?),
        }
    }
}

impl Handle {
    /// None if there is no model, or it failed, or ran out of time or budget. The next commit counts what it spent.
    pub fn ask(&self, agent: &str, question: Question, limit_s: Option<f64>, now: Now) -> Result<Option<Value>> {
        let plugin = Some(agent).filter(|name| !is_reserved_name(name));
        let limits = self.with(|engine| engine.model_limits_for(plugin, now))?;
        if limits.settings.path.is_none() {
            return Ok(None);
        }
        let limit = limit_s.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default());
        let Question { instruction, text, form } = question;
        let run =
            self.models.speak(&mut ModelTurn::new(&self.models, limits, limit), agent, move |speaker| match form {
                Form::Labels(names) => {
                    let labels = Labels::new(&names)?;
                    let odds = speaker.run(|model, call| model.score(&instruction, &text, &labels, call))?;
                    Ok(odds.map(|odds| names.into_iter().zip(odds).map(|(name, odds)| (name, json!(odds))).collect()))
                }
                Form::Shape(shape) => {
                    let shape = Shape::from_json(&shape)?;
                    Ok(speaker.run(|model, call| model.fill(&instruction, &text, &shape, call))?.map(Value::Object))
                }
            });
        self.with(|engine| Ok(engine.models.note_for(plugin, run)))
    }
}
