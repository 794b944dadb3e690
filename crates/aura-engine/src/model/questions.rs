//! What agents may ask the models.

use std::sync::Arc;
use std::time::Duration;

use aura_core::meaning::Meanings;
use aura_core::training::ModelKind;
use aura_core::{CardInMind, is_reserved_name};
use aura_infer::{Labels, Shape};
use serde::Deserialize;
use serde_json::{Value, json};

use super::classifying::{Choice, kind_of};
use super::files::Stamp;
use super::locked;
use super::meter::ModelTurn;
use crate::call::moment;
use crate::{Checked, Handle, Now, Result};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Score {
        instruction: String,
        text: String,
        labels: Vec<String>,
    },
    Fill {
        instruction: String,
        text: String,
        shape: Value,
    },
    /// For the model that the adapter was made for. `adapter` is a folder, or None for the agent's personal one.
    Classify {
        texts: Vec<String>,
        adapter: Option<String>,
    },
    /// For the person's rules, which answer by words alone if there is no embedding model.
    Wanted {
        card: CardInMind,
        by_meaning: bool,
    },
}

impl Checked for Question {
    /// A wrong question is an error even with no model, so that an agent's author meets it at once.
    fn check(&self) -> Result<()> {
        match self {
            Self::Score { labels, .. } => Ok(Labels::new(labels).map(drop)?),
            Self::Fill { shape, .. } => Ok(Shape::from_json(shape).map(drop)?),
            Self::Classify { .. } | Self::Wanted { .. } => Ok(()),
        }
    }
}

impl Handle {
    /// None if there is no model, or it failed, or ran out of time or budget. The next commit counts what it spent.
    pub fn ask(&self, agent: &str, question: Question, limit_s: Option<f64>, now: Now) -> Result<Option<Value>> {
        let plugin = Some(agent).filter(|name| !is_reserved_name(name));
        let limits = self.with(|engine| engine.model_limits_for(plugin, now))?;
        let can_answer = match question {
            Question::Wanted { .. } => true,
            Question::Classify { .. } => limits.settings.embeddings.is_some() || limits.settings.path.is_some(),
            _ => limits.settings.path.is_some(),
        };
        if !can_answer {
            return Ok(None);
        }
        let limit = limit_s.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default());
        let turn = &mut ModelTurn::new(&self.models, limits, limit);
        let run = match question {
            Question::Score { instruction, text, labels: names } => self.models.speak(turn, agent, move |speaker| {
                let labels = Labels::new(&names)?;
                let odds = speaker.run(|model, call| model.score(&instruction, &text, &labels, call))?;
                Ok(odds.map(|odds| names.into_iter().zip(odds).map(|(name, odds)| (name, json!(odds))).collect()))
            }),
            Question::Fill { instruction, text, shape } => self.models.speak(turn, agent, move |speaker| {
                let shape = Shape::from_json(&shape)?;
                Ok(speaker.run(|model, call| model.fill(&instruction, &text, &shape, call))?.map(Value::Object))
            }),
            Question::Classify { texts, adapter } => {
                let choice =
                    adapter.map_or_else(|| self.personal_adapter(agent), |folder| Ok(Some(Choice::Folder(folder))))?;
                let Some(choice) = choice else { return Ok(None) };
                match kind_of(choice.saved()) {
                    kind if kind.place(&turn.limits.settings).is_none() => return Ok(None),
                    ModelKind::Encoder => self.models.classify(turn, choice, texts),
                    ModelKind::Language => self.models.judge(turn, choice, texts),
                }
            }
            Question::Wanted { card, by_meaning } => {
                let mut meanings = Meanings::default();
                if by_meaning && turn.limits.settings.embeddings.is_some() {
                    let texts = self.with(|engine| engine.read(|own, _, _| Ok(card.texts(agent, own.settings()))))?;
                    let run = self.models.embed(turn, texts.value.clone());
                    meanings.add(texts.value, self.with(|engine| Ok(engine.models.note_for(plugin, run)))?);
                }
                let now = moment(now)?;
                let is_wanted = self.with(|engine| {
                    engine.read(|own, _, zone| Ok(card.is_wanted(agent, own.settings(), &meanings, (zone, now))))
                })?;
                return Ok(is_wanted.value.map(Value::Bool));
            }
        };
        self.with(|engine| Ok(engine.models.note_for(plugin, run)))
    }

    /// The store is asked each time, so that any process's promotion, rollback or erasure holds at once.
    pub(super) fn personal_adapter(&self, agent: &str) -> Result<Option<Choice>> {
        self.with(|engine| {
            let (tx, mut held) = (engine.store.read()?, locked(&self.models.personal));
            let known = held.remove(agent);
            let Some(adapter) = tx.adapters(agent)?.into_iter().next() else { return Ok(None) };
            let stamp = Stamp::of_stored(&adapter);
            let files = match known.filter(|(known, _)| *known == stamp) {
                Some((_, files)) => files,
                None => Arc::new(tx.adapter_files(adapter.id)?.ok_or(aura_store::Error::Damaged)?),
            };
            held.insert(agent.to_owned(), (stamp.clone(), files.clone()));
            Ok(Some(Choice::Personal(agent.to_owned(), stamp, files)))
        })
    }
}
