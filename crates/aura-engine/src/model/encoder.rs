//! The embedding model, and the agents' adapters on it.

use aura_infer::{Embedder, EncoderAdapter, Result};
use serde_json::Value;

use super::Models;
use super::classifying::{Choice, Classifiers, by_label};
use super::files::at_hand;
use super::meter::{Meter, ModelTurn, Run};

/// Between these, the budget and the deadline are looked at.
pub(super) const TEXTS_AT_ONCE: usize = 16;
/// Of the tokens that an encoder reads of one text.
const MOST_TOKENS: usize = 512;

pub(super) struct Loaded {
    embedder: Embedder,
    adapters: Classifiers<EncoderAdapter>,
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
            let Some(adapter) = adapters.get(&choice, |saved| embedder.adapter_from(saved))? else { return Ok(None) };
            let chance = |logit: f32| 1.0 / (1.0 + f64::from(-logit).exp());
            let answer = |own: Vec<f32>| by_label(adapter.labels().unwrap_or_default(), own.into_iter().map(chance));
            let scores = metered(&texts, meter, |some| embedder.score(some, adapter))?;
            Ok(scores.map(|scores| scores.into_iter().map(answer).collect()))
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
            let open =
                |threads| Ok(Loaded { embedder: Embedder::open(folder, threads)?, adapters: Classifiers::new() });
            work(at_hand(slot, folder, &settings, open)?, meter)
        })
    }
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
