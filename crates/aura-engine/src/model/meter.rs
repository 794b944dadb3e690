//! Holds one model call to its Closure Budget, its deadline and cancelling.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use aura_core::ModelSettings;
use aura_core::closure::{Allowance, ModelBudget, ModelUse};

use super::resident::Resident;
use super::{Models, locked};

/// For a model that has been told to stop, to say what it spent.
const GRACE: Duration = Duration::from_millis(50);

/// What a turn's model calls go by. They are read under the engine's lock, and used outside it.
#[derive(Debug)]
pub(crate) struct ModelLimits {
    pub settings: ModelSettings,
    pub budget: ModelBudget,
    /// A replay is not, and then time costs nothing and stops nothing.
    pub is_timed: bool,
}

/// What came of a call. It has no answer if it was cut short or failed.
pub(super) struct Run<T> {
    pub answer: Option<T>,
    pub used: ModelUse,
    pub failure: Option<String>,
}

#[derive(Clone)]
pub(super) struct Meter {
    allowance: Allowance,
    started: Option<Instant>,
    limit_s: f64,
    cancelled: Arc<AtomicBool>,
    used: ModelUse,
}

/// A turn's calls, under one deadline.
pub(super) struct ModelTurn {
    pub limits: ModelLimits,
    deadline: Option<Instant>,
    cancelled: Arc<AtomicBool>,
}

impl ModelTurn {
    pub fn new(models: &Models, limits: ModelLimits, limit: Option<Duration>) -> Self {
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        Self { limits, deadline, cancelled: locked(&models.cancelled).clone() }
    }

    pub fn run<M: 'static, T: Send + 'static>(
        &mut self,
        resident: &Resident<M>,
        work: impl FnOnce(&mut Option<M>, &mut Meter) -> aura_infer::Result<Option<T>> + Send + 'static,
    ) -> Run<T> {
        let meter = self.meter();
        let patience = meter.started.and(Duration::try_from_secs_f64(meter.limit_s).ok());
        let keep_for = Duration::from_secs(self.limits.settings.idle_s().into());
        let mut own = meter.clone();
        let done = resident.run(patience.map(|time| time.saturating_add(GRACE)), keep_for, move |model| {
            let answer = if own.must_stop() || !own.has_room_for(1) { Ok(None) } else { work(model, &mut own) };
            own.end(answer.map_err(|error| error.to_string()))
        });
        let run = done.unwrap_or_else(|cause| match cause {
            RecvTimeoutError::Timeout => meter.end(Ok(None)),
            RecvTimeoutError::Disconnected => meter.end(Err("the model hit a bug of Aura's own".into())),
        });
        self.limits.budget.pay(&run.used);
        run
    }

    fn meter(&self) -> Meter {
        let (allowance, now) = (self.limits.budget.allowance(), Instant::now());
        let left_s = self.deadline.map_or(f64::INFINITY, |end| end.saturating_duration_since(now).as_secs_f64());
        Meter {
            allowance,
            started: self.limits.is_timed.then_some(now),
            limit_s: left_s.min(allowance.seconds.0),
            cancelled: self.cancelled.clone(),
            used: ModelUse::default(),
        }
    }
}

impl Meter {
    pub fn must_stop(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed) || self.started.is_some() && self.seconds() >= self.limit_s
    }

    pub fn tokens_left(&self) -> usize {
        self.allowance.tokens.0.saturating_sub(self.used.tokens)
    }

    /// If it has not, the limit is met.
    pub fn has_room_for(&mut self, tokens: usize) -> bool {
        let has_room = tokens <= self.tokens_left();
        if !has_room {
            self.meet_token_limit();
        }
        has_room
    }

    pub fn meet_token_limit(&mut self) {
        self.used.met = Some(self.allowance.tokens.1);
    }

    pub fn spend(&mut self, tokens: usize) {
        self.used.tokens += tokens;
    }

    fn seconds(&self) -> f64 {
        self.started.map_or(0.0, |started| started.elapsed().as_secs_f64())
    }

    fn end<T>(self, answer: Result<Option<T>, String>) -> Run<T> {
        let (seconds, (allowed_s, limit)) = (self.seconds(), self.allowance.seconds);
        let was_cut = matches!(answer, Ok(None)) && seconds >= allowed_s;
        let used = ModelUse { seconds, met: self.used.met.or(was_cut.then_some(limit)), ..self.used };
        match answer {
            Ok(answer) => Run { answer, used, failure: None },
            Err(failure) => Run { answer: None, used, failure: Some(failure) },
        }
    }
}
