//! The language model, and the agents' adapters on it.

use std::collections::BTreeMap;

use aura_infer::{Adapter, Call, Completion, Model, Stopped};

use super::Models;
use super::files::{Stamp, at_hand};
use super::meter::{Meter, ModelTurn, Run};

pub(super) struct Loaded {
    model: Model,
    adapters: BTreeMap<String, (Stamp, Adapter)>,
}

/// The model as one agent has it, for one metered call.
pub(super) struct Speaker<'a> {
    model: &'a Model,
    adapter: Option<&'a Adapter>,
    meter: &'a mut Meter,
}

impl Speaker<'_> {
    /// None if the task was cut short.
    pub fn run<T>(
        &mut self,
        task: impl FnOnce(&Model, &Call) -> aura_infer::Result<Completion<T>>,
    ) -> aura_infer::Result<Option<T>> {
        let call = Call { adapter: self.adapter, tokens: self.meter.tokens_left(), stop: &|| self.meter.must_stop() };
        let outcome = task(self.model, &call)?;
        self.meter.spend(outcome.tokens_in + outcome.tokens_out);
        if matches!(outcome.answer, Err(Stopped::Allowance)) {
            self.meter.meet_token_limit();
        }
        Ok(outcome.answer.ok())
    }
}

impl Models {
    /// Loads the model that the turn's settings name, and the agent's adapter, unless they are at hand.
    pub(super) fn speak<T: Send + 'static>(
        &self,
        turn: &mut ModelTurn,
        agent: &str,
        work: impl FnOnce(&mut Speaker) -> aura_infer::Result<Option<T>> + Send + 'static,
    ) -> Run<T> {
        let (settings, agent) = (turn.limits.settings.clone(), agent.to_owned());
        turn.run(&self.language, move |slot, meter| {
            let Some(path) = settings.path.as_deref() else { return Ok(None) };
            let open = |threads| Ok(Loaded { model: Model::open(path, threads)?, adapters: BTreeMap::new() });
            let Loaded { model, adapters } = at_hand(slot, path, &settings, open)?;
            adapters.retain(|agent, (stamp, _)| settings.adapters.get(agent).is_some_and(|at| Stamp::of(at) == *stamp));
            if let Some(folder) = settings.adapters.get(&agent).filter(|_| !adapters.contains_key(&agent)) {
                adapters.insert(agent.clone(), (Stamp::of(folder), model.network().adapter(folder)?));
            }
            work(&mut Speaker { model, adapter: adapters.get(&agent).map(|(_, adapter)| adapter), meter })
        })
    }
}
