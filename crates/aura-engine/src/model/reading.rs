//! A call that wants the encoder to read something is rolled back, and made again once it has.

use std::mem;
use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use aura_core::meaning::{Meanings, Reworded};
use aura_core::{Candidate, Earlier, Kinship, Moment, RATIONALE_LIMIT_MS, Topic, fold};
use aura_store::Op;
use serde_json::{Map, Value};

use super::meter::ModelTurn;
use super::rationales::{Decided, ModelRequest};
use crate::call::Call;
use crate::review::WhatIf;
use crate::{Batch, Engine, Handle, Now, Result};

/// Of the titles that one call may have compared. In a larger burst, the rest keep topics of their own.
const MOST_TITLES: usize = 128;
/// A rehearsal's texts are read in batches, so that a budget that runs out costs only the oldest.
const TEXTS_PER_BATCH: usize = 256;

/// What the encoder has read for one call, and what the call may still ask of it. By default that is nothing.
#[derive(Default)]
pub(crate) struct Readings {
    pub meanings: Meanings,
    may_ask_for_rules: bool,
    may_ask_for_titles: bool,
    titles: Vec<String>,
}

impl Readings {
    pub(super) fn open() -> Self {
        Self { may_ask_for_rules: true, may_ask_for_titles: true, ..Self::default() }
    }
}

impl Handle {
    /// Has the encoder read `texts`, with no lock held. What it cannot read in time goes by its words.
    pub(super) fn read_texts(&self, texts: Vec<String>, meanings: &mut Meanings, now: Now) -> Result<()> {
        let limits = self.with(|engine| engine.model_limits(now))?;
        let mut turn = ModelTurn::new(&self.models, limits, Some(Duration::from_millis(RATIONALE_LIMIT_MS)));
        self.read_in_turn(&mut turn, texts, meanings).map(drop)
    }

    /// Replays the stored candidates under other settings, once the encoder has read them for the rules of both sides.
    pub fn what_if(&self, changes: &Map<String, Value>, now: Now) -> Result<WhatIf> {
        let sides = self.with(|engine| engine.sides_to_rehearse(changes))?;
        let past = self.with(|engine| engine.look(Op::Read, "candidates", now, |tx, _| Ok(tx.past()?)))?;
        let (mut meanings, mut limits) = (Meanings::default(), self.with(|engine| engine.model_limits(now))?);
        limits.settings = sides[usize::from(sides[1].model.embeddings.is_some())].model.clone();
        let mut turn = ModelTurn::new(&self.models, limits, None);
        for settings in &sides {
            for batch in settings.texts_to_rehearse(&past.entries).chunks(TEXTS_PER_BATCH) {
                if !self.read_in_turn(&mut turn, batch.to_vec(), &mut meanings)? {
                    break;
                }
            }
        }
        self.with(|engine| engine.what_if(past, sides, &meanings, now))
    }

    /// Returns whether the encoder answered.
    fn read_in_turn(&self, turn: &mut ModelTurn, mut texts: Vec<String>, meanings: &mut Meanings) -> Result<bool> {
        texts.retain(|text| !meanings.was_asked(text));
        texts.sort_unstable();
        texts.dedup();
        if texts.is_empty() {
            return Ok(true);
        }
        let run = self.models.embed(turn, texts.clone());
        let vectors = self.with(|engine| Ok(engine.models.note(run)))?;
        let has_answered = vectors.is_some();
        meanings.add(texts, vectors);
        Ok(has_answered)
    }
}

impl Engine {
    /// As `ingest`, for a batch whose candidates may be reworded repeats. The rules read them when they are decided.
    pub fn ingest_or_ask<T>(&mut self, batch: Batch, answer: T, now: Now) -> Result<Decided<T>> {
        self.write_decision(now, |call| {
            call.ingest(batch)?;
            let titles = call.titles_to_read();
            Ok(if titles.is_empty() { Continue(answer) } else { Break(ModelRequest::Meanings(titles, now)) })
        })
    }

    /// What the rules will want read of an offer. Asking before its transaction spares a rollback.
    pub(crate) fn texts_for_offer(&mut self, candidate: &Candidate) -> Vec<String> {
        let arbiter = self.cache.as_ref().map(|cache| &cache.arbiter).filter(|_| self.readings.may_ask_for_rules);
        let texts = arbiter.map(|arbiter| arbiter.texts_to_read(Some(candidate), &self.private)).unwrap_or_default();
        self.readings.may_ask_for_rules &= texts.is_empty();
        texts
    }
}

impl Call<'_> {
    /// What the encoder should read before this call decides.
    pub(crate) fn texts_to_read(&mut self) -> Vec<String> {
        let mut texts = self.titles_to_read();
        if self.readings.may_ask_for_rules {
            let for_rules = self.arbiter.texts_to_read(None, &self.arbiter.private);
            self.readings.may_ask_for_rules = for_rules.is_empty();
            texts.extend(for_rules);
        }
        texts
    }

    pub(crate) fn titles_to_read(&mut self) -> Vec<String> {
        self.readings.may_ask_for_titles &= self.readings.titles.is_empty();
        mem::take(&mut self.readings.titles)
    }

    /// Gives a new candidate the topic of one that it rewords, unless its own topic has an episode running.
    pub(crate) fn find_reworded(
        &mut self,
        agent: &str,
        new: &Candidate,
        at: Moment,
        earlier: &mut Earlier,
    ) -> Result<()> {
        let Some(own) = &earlier.reworded else { return Ok(()) };
        if earlier.same_topic.as_ref().is_some_and(|last| self.arbiter.is_running(last, new, at)) {
            return Ok(());
        }
        let hash = self.store.sender_hash(&fold(&new.title));
        let others = self.tx.last_of_gist(agent, new.source.as_deref(), &own.gist)?;
        for last in others {
            match self.arbiter.kinship(&last, new, &hash, at) {
                Kinship::Reworded(topic, reworded) => {
                    (earlier.topic, earlier.reworded, earlier.same_topic) = (Some(topic), Some(reworded), Some(last));
                    break;
                }
                Kinship::Depends(titles)
                    if self.readings.may_ask_for_titles && self.readings.titles.len() < MOST_TITLES =>
                {
                    self.readings.titles.extend(titles);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The topic that a title has joined as a rewording, if it has.
    pub(crate) fn topic_joined_by(&mut self, agent: &str, Topic { topic, source }: &Topic) -> Result<Option<String>> {
        let Some(own) = Reworded::of(topic) else { return Ok(None) };
        self.flush()?;
        let hash = self.store.sender_hash(&fold(topic));
        let others = self.tx.last_of_gist(agent, source.as_deref(), &own.gist)?.into_iter().map(|last| last.standing);
        let mut joined = others.filter(|last| last.reworded.as_ref().is_some_and(|its| its.titles.contains(&hash)));
        Ok(joined.next().and_then(|last| last.topic))
    }
}
