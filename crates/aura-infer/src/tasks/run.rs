//! One call's dealings with the network, within its limits.

use super::{Call, Model, Stopped};
use crate::{Error, Sequence};

pub enum Halt {
    Stopped(Stopped),
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        match error {
            Error::Stopped => Self::Stopped(Stopped::Asked),
            error => Self::Failed(error),
        }
    }
}

pub struct Run<'a> {
    pub model: &'a Model,
    sequence: &'a mut Sequence,
    prompt: Vec<u32>,
    call: &'a Call<'a>,
    tokens_in: usize,
    tokens_out: usize,
}

impl<'a> Run<'a> {
    pub fn new(model: &'a Model, sequence: &'a mut Sequence, prompt: Vec<u32>, call: &'a Call<'a>) -> Self {
        Self { model, sequence, prompt, call, tokens_in: 0, tokens_out: 0 }
    }

    pub fn used(&self) -> (usize, usize) {
        (self.tokens_in, self.tokens_out)
    }

    pub fn encode(&self, text: &str) -> Vec<u32> {
        self.model.tokenizer.encode(text)
    }

    /// The logits of the token that would follow `answer`: of all tokens, or of `only` in its order.
    ///
    /// Whatever of the prompt and the answer is not yet in the sequence is fed in one batch. So tokens that the grammar
    /// forces cost no step of their own, and a task may go back on its answer.
    pub fn logits(&mut self, answer: &[u32], only: Option<&[u32]>) -> Result<Vec<f32>, Halt> {
        let (network, Call { adapter, stop, .. }) = (&self.model.network, *self.call);
        let wanted = [&self.prompt, answer].concat();
        if wanted.len() > self.sequence.capacity() {
            return Err(Halt::Stopped(Stopped::Context));
        }
        let kept = self.sequence.keep_prefix(&wanted, adapter);
        let answered = kept.max(self.prompt.len());
        if self.prompt.len() + self.tokens_out + (wanted.len() - answered) > self.call.tokens {
            return Err(Halt::Stopped(Stopped::Allowance));
        }
        if stop() {
            return Err(Halt::Stopped(Stopped::Asked));
        }
        // A batch that is stopped has still been worked on, so it counts.
        self.tokens_in = self.prompt.len();
        self.tokens_out += wanted.len() - answered;
        network.feed(self.sequence, &wanted[kept..], adapter, stop)?;
        let logits = network.logits(self.sequence, only)?;
        if logits.iter().any(|logit| !logit.is_finite()) {
            return Err(self.model.damaged("its weights give results that are not numbers").into());
        }
        Ok(logits)
    }
}
