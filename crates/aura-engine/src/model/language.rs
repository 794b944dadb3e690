//! The language model, and the agents' adapters on it.

use std::collections::BTreeMap;

use aura_core::ModelSettings;
use aura_infer::{Adapter, Call, Classifier, Completion, Model, Stopped};
use serde_json::Value;

use super::Models;
use super::classifying::{Choice, Classifiers, by_label};
use super::files::{Stamp, at_hand};
use super::meter::{Meter, ModelTurn, Run};

pub(super) struct Loaded {
    model: Model,
    adapters: BTreeMap<String, (Stamp, Adapter)>,
    classifiers: Classifiers<Classifier>,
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
    /// Loads the agent's adapter, unless it is at hand.
    pub(super) fn speak<T: Send + 'static>(
        &self,
        turn: &mut ModelTurn,
        agent: &str,
        work: impl FnOnce(&mut Speaker) -> aura_infer::Result<Option<T>> + Send + 'static,
    ) -> Run<T> {
        let agent = agent.to_owned();
        self.with_language(turn, move |Loaded { model, adapters, .. }, settings, meter| {
            adapters.retain(|agent, (stamp, _)| settings.adapters.get(agent).is_some_and(|at| Stamp::of(at) == *stamp));
            if let Some(folder) = settings.adapters.get(&agent).filter(|_| !adapters.contains_key(&agent)) {
                adapters.insert(agent.clone(), (Stamp::of(folder), model.network().adapter(folder)?));
            }
            work(&mut Speaker { model, adapter: adapters.get(&agent).map(|(_, adapter)| adapter), meter })
        })
    }

    /// For each text, the chance of each of the adapter's labels.
    pub(super) fn judge(&self, turn: &mut ModelTurn, choice: Choice, texts: Vec<String>) -> Run<Value> {
        self.with_language(turn, move |Loaded { model, classifiers, .. }, _, meter| {
            let Some(classifier) = classifiers.get(&choice, |saved| model.classifier(saved))? else { return Ok(None) };
            let mut speaker = Speaker { model, adapter: Some(&classifier.adapter), meter };
            let mut answers = Vec::new();
            for text in &texts {
                let mut chances = Vec::new();
                for statement in &classifier.statements {
                    let chance = speaker.run(|model, call| model.judge(statement, text, call))?;
                    let Some(chance) = chance else { return Ok(None) };
                    chances.push(chance.into());
                }
                answers.push(by_label(&classifier.labels, chances));
            }
            Ok(Some(answers.into()))
        })
    }

    /// Loads the model that the turn's settings name, unless it is at hand.
    fn with_language<T: Send + 'static>(
        &self,
        turn: &mut ModelTurn,
        work: impl FnOnce(&mut Loaded, &ModelSettings, &mut Meter) -> aura_infer::Result<Option<T>> + Send + 'static,
    ) -> Run<T> {
        let settings = turn.limits.settings.clone();
        turn.run(&self.language, move |slot, meter| {
            let Some(path) = settings.path.as_deref() else { return Ok(None) };
            let (adapters, classifiers) = (BTreeMap::new(), Classifiers::new());
            let open = |threads| Ok(Loaded { model: Model::open(path, threads)?, adapters, classifiers });
            work(at_hand(slot, path, &settings, open)?, &settings, meter)
        })
    }
}
