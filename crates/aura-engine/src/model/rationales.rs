//! A decision that wants a model's rationale is rolled back, and made again once that is written.

use std::mem;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use aura_core::RATIONALE_LIMIT_MS;
use aura_core::trace::{Passage, Request, Written};

use super::meter::{ModelLimits, ModelTurn};
use super::{Models, Readings};
use crate::call::Call;
use crate::{Engine, Handle, Now, Reply, Result};

/// What a decision has of the model's wording.
#[derive(Clone)]
pub enum Rationales {
    /// None yet, and it may ask for some.
    MayAsk,
    /// All that it will get. A card that has none keeps its template.
    Written(Vec<Written>),
}

/// The rationales that a decision asks for, and what writing them may cost.
pub struct RationaleRequest {
    requests: Vec<Request>,
    limits: ModelLimits,
}

/// What a call needs of a model before it can be made.
pub enum ModelRequest {
    Rationales(Box<RationaleRequest>),
    /// Texts for the encoder to read, and the call's time.
    Meanings(Vec<String>, Now),
}

/// A decision that is committed, or one that was rolled back because it needs a model.
pub enum Decided<T> {
    Made(Reply<T>),
    Needs(ModelRequest),
}

impl Handle {
    /// Runs an offer or a tick. If it needs a model, that works with no lock held, and it is run again.
    pub fn decide<T>(&self, work: impl Fn(&mut Engine, Rationales) -> Result<Decided<T>>) -> Result<Reply<T>> {
        let (mut rationales, mut failures) = (Rationales::MayAsk, Vec::new());
        let mut readings = Readings::open();
        loop {
            let decided = self.with(|engine| {
                failures.drain(..).for_each(|failure| engine.models.note_failure(failure));
                engine.readings = mem::take(&mut readings);
                let decided = work(engine, rationales.clone());
                readings = mem::take(&mut engine.readings);
                decided
            })?;
            let RationaleRequest { requests, limits } = match decided {
                Decided::Made(reply) => return Ok(reply),
                Decided::Needs(ModelRequest::Rationales(request)) => *request,
                Decided::Needs(ModelRequest::Meanings(texts, now)) => {
                    self.read_texts(texts, &mut readings.meanings, now)?;
                    continue;
                }
            };
            let mut turn = ModelTurn::new(&self.models, limits, Some(Duration::from_millis(RATIONALE_LIMIT_MS)));
            let written;
            (written, failures) = requests.into_iter().map(|request| self.models.write(&mut turn, request)).unzip();
            rationales = Rationales::Written(written);
        }
    }
}

impl Engine {
    /// As `write`, for a call that deliberates.
    pub(crate) fn write_decision<T>(
        &mut self,
        now: Now,
        work: impl FnOnce(&mut Call) -> Result<ControlFlow<ModelRequest, T>>,
    ) -> Result<Decided<T>> {
        let unsaved =
            self.unsaved_state(|settings| settings.model.path.is_some() || settings.model.embeddings.is_some());
        match self.write_or_roll_back(now, work)? {
            Continue(reply) => Ok(Decided::Made(reply)),
            Break(request) => self.reload(unsaved).map(|()| Decided::Needs(request)),
        }
    }
}

impl Call<'_> {
    /// Deliberates with `rationales`, and returns a request for those that it lacks, if it may still ask.
    pub(crate) fn with_rationales(
        &mut self,
        rationales: Rationales,
        deliberate: impl FnOnce(&mut Self),
    ) -> Option<Box<RationaleRequest>> {
        let (may_ask, written) = match rationales {
            Rationales::MayAsk => (true, Vec::new()),
            Rationales::Written(written) => (false, written),
        };
        self.arbiter.wording.written = written;
        deliberate(self);
        let requests = mem::take(&mut self.arbiter.wording.wanted);
        (may_ask && !requests.is_empty()).then(|| {
            let limits = self.models.limits(None, self.arbiter, self.options, self.now);
            Box::new(RationaleRequest { requests, limits })
        })
    }
}

impl Models {
    fn write(&self, turn: &mut ModelTurn, request: Request) -> (Written, Option<String>) {
        let topics = request.topics.clone();
        let run = self.speak(turn, &request.agent, move |speaker| {
            let mut passages = Vec::new();
            for topic in &topics {
                let phrases: Vec<&str> = topic.phrases.iter().map(String::as_str).collect();
                let written =
                    speaker.run(|model, call| model.rationale(&topic.title, &phrases, topic.max_chars, call))?;
                let Some(written) = written else { return Ok(None) };
                passages.push(Passage { chosen: written.chosen, text: written.text });
            }
            Ok(Some(passages))
        });
        (Written { request, passages: run.answer.unwrap_or_default(), used: run.used }, run.failure)
    }
}
