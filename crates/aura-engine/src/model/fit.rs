//! Whether a personal adapter still fits, since the model or the agent's labels may have changed.

use std::path::Path;

use aura_core::training::ModelKind;
use aura_infer::{Embedder, Model};
use serde::Deserialize;

use super::base::{Base, LabelSet};
use super::classifying::Choice;
use super::files::Stamp;
use super::locked;
use crate::error::guarded;
use crate::{Handle, Result};

/// A trainable agent.
#[derive(Debug, Deserialize)]
pub struct Trainee {
    pub(crate) agent: String,
    pub(crate) model: ModelKind,
    set: LabelSet,
    /// Whether it has a personal adapter that can answer.
    #[serde(skip)]
    pub(crate) is_adapted: bool,
}

impl Handle {
    /// The model is opened with no lock held, and again only when it or the adapter has changed.
    pub(crate) fn is_adapted(&self, Trainee { agent, model, set, .. }: &Trainee) -> Result<bool> {
        let settings = self.with(|engine| engine.read(|arbiter, _, _| Ok(arbiter.settings().model.clone())))?.value;
        let Some(place) = model.place(&settings) else { return Ok(false) };
        let Some(ref choice @ Choice::Personal(_, ref stamp, _)) = self.personal_adapter(agent)? else {
            return Ok(false);
        };
        let stamps = [Stamp::of(place), stamp.clone()];
        if let Some((_, fits)) = locked(&self.models.fits).get(agent).filter(|(known, _)| *known == stamps) {
            return Ok(*fits);
        }
        let fits = guarded(|| {
            Ok(match model {
                ModelKind::Encoder => Embedder::open(place, 1)?.fitting(choice.saved(), set)?.is_some(),
                ModelKind::Language => {
                    Model::without_weights(Path::new(place))?.fitting(choice.saved(), set)?.is_some()
                }
            })
        });
        let fits = fits.unwrap_or_default(); // the checkup says what is wrong with a model
        locked(&self.models.fits).insert(agent.clone(), (stamps, fits));
        Ok(fits)
    }
}
