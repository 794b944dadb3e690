//! What the engine keeps about model calls from one commit to the next.

use std::collections::BTreeMap;

use aura_core::closure::{Deliberation, ModelBudget, ModelUse};
use aura_core::{Arbiter, Moment};
use serde_json::json;

use super::meter::{ModelLimits, Run};
use crate::call::{Call, moment};
use crate::{Engine, Now, Options, Result};

#[derive(Debug, Default)]
pub(crate) struct PendingModelUsage {
    /// The next commit counts these calls, and tells of their failures. Each third-party agent's make one turn,
    /// and all the others another.
    unsettled: BTreeMap<Option<String>, Vec<ModelUse>>,
    failures: Vec<String>,
}

impl PendingModelUsage {
    pub(super) fn note<T>(&mut self, run: Run<T>) -> Option<T> {
        self.note_for(None, run)
    }

    pub(super) fn note_for<T>(&mut self, plugin: Option<&str>, run: Run<T>) -> Option<T> {
        self.unsettled.entry(plugin.map(str::to_owned)).or_default().push(run.used);
        self.note_failure(run.failure);
        run.answer
    }

    pub(super) fn note_failure(&mut self, failure: Option<String>) {
        let is_new = |failure: &String| !self.failures.contains(failure);
        let new = failure.filter(is_new);
        self.failures.extend(new);
    }

    pub(super) fn limits(
        &self,
        plugin: Option<&str>,
        arbiter: &Arbiter,
        options: &Options,
        now: Moment,
    ) -> ModelLimits {
        let mut budget = arbiter.model_budget(plugin, now);
        for (payer, calls) in &self.unsettled {
            let count = if payer.as_deref() == plugin { ModelBudget::pay } else { ModelBudget::allow_for };
            calls.iter().for_each(|used| count(&mut budget, used));
        }
        ModelLimits { settings: arbiter.settings().model.clone(), budget, is_timed: options.deadlines }
    }

    /// Follows a commit.
    pub(crate) fn clear(&mut self) {
        self.unsettled.clear();
        self.failures.clear();
    }
}

impl Engine {
    pub(super) fn model_limits(&mut self, now: Now) -> Result<ModelLimits> {
        self.model_limits_for(None, now)
    }

    pub(super) fn model_limits_for(&mut self, plugin: Option<&str>, now: Now) -> Result<ModelLimits> {
        let now = moment(now)?;
        let (usage, options) = (std::mem::take(&mut self.models), self.options.clone());
        let limits = self.read(|arbiter, _, _| Ok(usage.limits(plugin, arbiter, &options, now)));
        self.models = usage;
        Ok(limits?.value)
    }
}

impl Call<'_> {
    /// Ends each call that writes. It follows deliberating, so that a model's breach holds back no card.
    pub(crate) fn settle_model_use(&mut self) -> Result<()> {
        for error in &self.models.failures {
            self.arbiter.emit("model_failed", self.now, json!({"error": error}));
        }
        let mut turns = self.models.unsettled.clone();
        for rationale in std::mem::take(&mut self.arbiter.wording.written) {
            turns.entry(None).or_default().push(rationale.used);
        }
        for (plugin, calls) in turns {
            let turn = Deliberation::new(&self.arbiter.settings().closure, &|| 0.0);
            self.arbiter.add_model_use(plugin.as_deref(), &calls, &turn, self.now);
            self.report_breaches(&turn)?;
        }
        Ok(())
    }
}
