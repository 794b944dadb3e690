//! What one training learns from: an agent's examples, with the person's corrections and kept examples.

use std::collections::BTreeMap;
use std::path::PathBuf;

use aura_core::closure::Allowance;
use aura_core::training::{self as rules, Example, Mark, ModelKind};
use aura_core::{Arbiter, is_reserved_name};
use aura_infer::AdapterFiles;
use aura_store::{Op, PersonalAdapter, Tx};
use serde::Deserialize;

use super::base::LabelSet;
use super::files::Stamp;
use crate::training::refuse_if_paused;
use crate::{Checked, Engine, Error, Now, Result};

const MOST_GENERAL: usize = 1000;

/// What an agent gives for its training.
#[derive(Deserialize)]
pub struct Course {
    pub(super) agent: String,
    pub(super) model: ModelKind,
    pub(super) set: LabelSet,
    pub(super) start: Option<PathBuf>,
    /// The place of the label that taps set.
    pub(super) tapped: Option<usize>,
    pub(super) epochs: usize,
    pub(super) learning_rate: f32,
    pub(super) examples: Vec<Example>,
    pub(super) general: Vec<Example>,
    /// The cycle has one thread and a turn's budget. What the person asked for has no limit.
    pub(super) is_cycle: bool,
    /// The store's count of erasures before the examples were read.
    pub(super) erasures: u64,
}

impl Checked for Course {
    fn check(&self) -> Result<()> {
        let (agent, labels) = (&self.agent, self.set.labels.len());
        let is_chance = |chance: &f32| (0.0..=1.0).contains(chance);
        let fits = |own: &Example| own.chances.len() == labels && own.chances.iter().flatten().all(is_chance);
        if !self.examples.iter().chain(&self.general).all(fits) || self.tapped.is_some_and(|place| place >= labels) {
            return Err(Error::input(format!("{agent} gave an example with a chance that is not from 0 to 1")));
        }
        if self.general.len() > MOST_GENERAL || !rules::can_judge(&self.general, labels) {
            return Err(Error::input(format!(
                "{agent} must give up to {MOST_GENERAL} general examples, with at least 5 for which a label holds and \
                 5 for which it does not"
            )));
        }
        Ok(())
    }
}

/// What the store held when the training began.
pub(super) struct Setting {
    /// The model's file or folder.
    pub place: String,
    pub threads: usize,
    pub allowance: Allowance,
    pub in_use: Option<(PersonalAdapter, AdapterFiles)>,
    /// How far the last training had read, and how far this one has.
    pub marks: (Mark, Mark),
    pub new: usize,
    pub kept: usize,
}

impl Course {
    pub(super) fn plugin(&self) -> Option<&str> {
        Some(&*self.agent).filter(|name| !is_reserved_name(name))
    }
}

impl Engine {
    /// Adds the person's taps and kept examples to the course, and leaves in it the examples to use.
    pub(super) fn prepare(&mut self, course: &mut Course, now: Now) -> Result<Setting> {
        let limits = self.model_limits_for(course.plugin(), now)?;
        let no_model = || Error::input(format!("the model that {} trains on is not in use", course.agent));
        let place = course.model.place(&limits.settings).ok_or_else(no_model)?.to_owned();
        let threads = if course.is_cycle { 1 } else { limits.settings.threads.unwrap_or_default() as usize };
        self.audit_read(Op::MemoryRead, "training", now)?;
        let read = self.read(|arbiter, tx, _| {
            refuse_if_paused(arbiter)?;
            for example in std::mem::take(&mut course.examples) {
                let sent = example.sender.as_deref().zip(example.ts);
                let is_erased = sent.map_or(Ok(false), |(key, ts)| tx.has_erased_sender(&course.agent, key, ts))?;
                course.examples.extend((!is_erased).then_some(example));
            }
            if let Some(label) = course.tapped.filter(|_| !course.examples.is_empty()) {
                let taps = corrections(&course.agent, arbiter, tx)?;
                for example in &mut course.examples {
                    let tap = example.signal_id.as_deref().and_then(|id| taps.get(id));
                    example.chances[label] = tap.map(|holds| f32::from(*holds)).or(example.chances[label]);
                }
            }
            let kept = tx.examples(Some(&course.agent))?;
            course.examples.extend(kept.iter().map(|(id, own)| Example {
                text: own.text.clone(),
                chances: course.set.labels.iter().map(|label| own.labels.get(label).copied().map(f32::from)).collect(),
                ts: Some(own.message_ts),
                signal_id: own.signal_id.clone(),
                sender: None,
                kept: Some((*id, own.ts)),
            }));
            let newest = tx.adapters(&course.agent)?.into_iter().next();
            let files = newest.as_ref().map(|adapter| tx.adapter_files(adapter.id)).transpose()?.flatten();
            Ok((kept.len(), newest.zip(files), tx.last_training(&course.agent)?.map(|last| last.mark)))
        })?;
        let ((kept, in_use, mark), allowance) = (read.value, limits.budget.allowance());
        let first = first_mark(&place);
        let mark = mark.filter(|mark| mark.model == first.model).unwrap_or(first);
        let marks = (mark, mark.past(&course.examples));
        let new = course.examples.iter().filter(|example| mark.is_before(example)).count();
        course.examples = rules::select(std::mem::take(&mut course.examples), usize::MAX, |_| 0);
        Ok(Setting { place, threads, allowance, in_use, marks, new, kept })
    }
}

/// By a message's id, whether the person said that they wanted it: by a tap, or by "you should have told me".
fn corrections(agent: &str, arbiter: &Arbiter, tx: &Tx) -> Result<BTreeMap<String, bool>> {
    let cards = tx.tapped_cards(agent)?;
    let taps = cards.iter().filter_map(|card| card.lesson());
    let mut corrections: BTreeMap<_, _> = taps.map(|(id, holds)| (id.to_owned(), holds)).collect();
    for serial in arbiter.missed(agent) {
        corrections.extend(tx.entry(serial)?.and_then(|entry| Some((entry.candidate.signal_id()?.to_owned(), true))));
    }
    Ok(corrections)
}

/// The mark of a training that has read nothing yet, with the model at `place`.
pub(crate) fn first_mark(place: &str) -> Mark {
    Mark { model: Stamp::of(place).weights(), ..Mark::default() }
}
