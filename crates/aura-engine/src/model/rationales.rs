//! A decision that wants a model's rationale is rolled back, and made again once that is written.

use std::mem;
use std::time::Duration;

use aura_core::RATIONALE_LIMIT_MS;
use aura_core::trace::{Passage, Request, Written};

use super::Models;
use super::meter::{Shift, Terms};
use crate::call::Call;
use crate::{Engine, Error, Handle, Kind, Result};

enum Attempt<T> {
    Done(T),
    Paused(Box<(Vec<Request>, Terms)>),
}

impl Handle {
    /// As `with`, for an offer or a tick, which may be run twice. A card that only the second run chooses keeps its
    /// template.
    pub fn decide<T>(&self, work: impl Fn(&mut Engine) -> Result<T>) -> Result<T> {
        let (requests, terms) = match self.with(|engine| engine.attempt(&work))? {
            Attempt::Done(done) => return Ok(done),
            Attempt::Paused(order) => *order,
        };
        let mut shift = Shift::new(&self.models, terms, Some(Duration::from_millis(RATIONALE_LIMIT_MS)));
        let (written, failures): (Vec<_>, Vec<_>) =
            requests.into_iter().map(|request| self.models.write(&mut shift, request)).unzip();
        self.with(|engine| {
            failures.into_iter().for_each(|failure| engine.models.note_failure(failure));
            (engine.models.may_pause, engine.models.written) = (false, written);
            let done = work(engine);
            engine.models.written.clear();
            done
        })
    }
}

impl Engine {
    fn attempt<T>(&mut self, work: impl Fn(&mut Self) -> Result<T>) -> Result<Attempt<T>> {
        let unsaved = self.unsaved_state(|settings| settings.model.path.is_some());
        self.models.may_pause = true;
        let done = work(self);
        self.models.may_pause = false;
        let Some(order) = self.models.order.take() else { return done.map(Attempt::Done) };
        self.reload(unsaved)?;
        Ok(Attempt::Paused(order.into()))
    }
}

impl Call<'_> {
    /// Deliberates with the rationales that are written. Fails, so that nothing commits, if others may still be.
    pub(crate) fn with_wording(&mut self, deliberate: impl FnOnce(&mut Self)) -> Result<()> {
        self.arbiter.wording.written = mem::take(&mut self.models.written);
        deliberate(self);
        let wanted = mem::take(&mut self.arbiter.wording.wanted);
        if wanted.is_empty() || !self.models.may_pause {
            return Ok(());
        }
        self.models.order = Some((wanted, self.models.terms(None, self.arbiter, self.options, self.now)));
        Err(Error::new(Kind::Internal, "the decision waits for its rationale"))
    }
}

impl Models {
    fn write(&self, shift: &mut Shift, request: Request) -> (Written, Option<String>) {
        let topics = request.topics.clone();
        let run = self.speak(shift, &request.agent, move |speaker| {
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
