//! The embedding model, and the agents' adapters on it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use aura_infer::{AdapterFiles, Embedder, EncoderAdapter, Error, Result, Saved};
use serde_json::{Value, json};

use super::Models;
use super::files::{Stamp, at_hand};
use super::meter::{Meter, ModelTurn, Run};

/// Between these, the budget and the deadline are looked at.
pub(super) const TEXTS_AT_ONCE: usize = 16;
const MOST_ADAPTERS: usize = 16;
/// Of the tokens that an encoder reads of one text.
const MOST_TOKENS: usize = 512;

pub(super) struct Loaded {
    embedder: Embedder,
    /// By folder, or by agent for a personal one. None if it was made for another model.
    adapters: BTreeMap<String, (Stamp, Option<EncoderAdapter>)>,
}

/// Which adapter to classify with.
pub(super) enum Choice {
    Folder(String),
    /// An agent, the stamp of its adapter, and that one's files.
    Personal(String, Stamp, Arc<AdapterFiles>),
}

impl Models {
    pub(super) fn embed(&self, turn: &mut ModelTurn, texts: Vec<String>) -> Run<Vec<Vec<f32>>> {
        self.encode(turn, move |Loaded { embedder, .. }, meter| {
            metered(&texts, meter, |some| embedder.embed(some, None))
        })
    }

    /// For each text, the chance of each of the adapter's labels.
    pub(super) fn classify(&self, turn: &mut ModelTurn, choice: Choice, texts: Vec<String>) -> Run<Value> {
        self.encode(turn, move |Loaded { embedder, adapters, .. }, meter| {
            let (name, stamp, saved) = match &choice {
                Choice::Folder(folder) => (folder, Stamp::of(folder), Saved::Folder(Path::new(folder))),
                Choice::Personal(agent, stamp, files) => (agent, stamp.clone(), Saved::Held(files)),
            };
            if adapters.get(name).is_none_or(|(known, _)| *known != stamp) {
                let adapter = unless_misfit(embedder.adapter_from(saved))?;
                if adapters.len() >= MOST_ADAPTERS {
                    adapters.clear();
                }
                adapters.insert(name.clone(), (stamp, adapter));
            }
            let Some(adapter) = &adapters[name].1 else { return Ok(None) };
            let by_label = |logits: Vec<f32>| -> Value {
                let chances = logits.into_iter().map(|logit| json!(1.0 / (1.0 + f64::from(-logit).exp())));
                adapter.labels().unwrap_or_default().iter().cloned().zip(chances).collect()
            };
            let scores = metered(&texts, meter, |some| embedder.score(some, adapter))?;
            Ok(scores.map(|scores| scores.into_iter().map(by_label).collect()))
        })
    }

    /// Loads the model that the turn's settings name, unless it is at hand.
    fn encode<T: Send + 'static>(
        &self,
        turn: &mut ModelTurn,
        work: impl FnOnce(&mut Loaded, &mut Meter) -> Result<Option<T>> + Send + 'static,
    ) -> Run<T> {
        let settings = turn.limits.settings.clone();
        turn.run(&self.encoder, move |slot, meter| {
            let Some(folder) = settings.embeddings.as_deref() else { return Ok(None) };
            let open = |threads| Ok(Loaded { embedder: Embedder::open(folder, threads)?, adapters: BTreeMap::new() });
            work(at_hand(slot, folder, &settings, open)?, meter)
        })
    }
}

/// None if it was made for another model.
pub(super) fn unless_misfit(adapter: Result<EncoderAdapter>) -> Result<Option<EncoderAdapter>> {
    if let Err(Error::Misfit(..)) = adapter { Ok(None) } else { adapter.map(Some) }
}

/// About four bytes make a token, and two more mark the ends.
pub(super) fn tokens_in(text: &str) -> usize {
    MOST_TOKENS.min(text.len().div_ceil(4) + 2)
}

/// None if it was cut short.
fn metered<T>(texts: &[String], meter: &mut Meter, read: impl Fn(&[&str]) -> Result<Vec<T>>) -> Result<Option<Vec<T>>> {
    let mut results = Vec::new();
    for some in texts.chunks(TEXTS_AT_ONCE) {
        let tokens = some.iter().map(|text| tokens_in(text)).sum();
        if meter.must_stop() || !meter.has_room_for(tokens) {
            return Ok(None);
        }
        meter.spend(tokens);
        results.extend(read(&Vec::from_iter(some.iter().map(String::as_str)))?);
    }
    Ok(Some(results))
}
