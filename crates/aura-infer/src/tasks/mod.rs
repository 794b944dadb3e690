//! What a language model is asked to do. It never writes freely: each task's grammar says which tokens may come next.

mod choice;
mod classifier;
mod fill;
mod labels;
mod rationale;
mod run;
mod shape;
mod value;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::choice::{Choice, Lesson};
pub use self::classifier::Classifier;
pub use self::labels::Labels;
pub use self::rationale::Rationale;
use self::run::{Halt, Run};
pub use self::shape::Shape;
use crate::tokenizer::Chat;
use crate::{Adapter, Error, Network, Result, Sequence, Tokenizer};

/// Of a prompt and its answer together. It bounds the memory that a call can take.
const MOST_TOKENS: usize = 1024;
/// No tokenizer gets so many bytes into `MOST_TOKENS`, so longer text is refused unread.
const MOST_BYTES: usize = 64 * MOST_TOKENS;
/// Of the sequences that wait while another is in use.
const MOST_IDLE_BYTES: usize = 40 << 20;
const MOST_IDLE: usize = 8;

/// A language model. Any number of threads may ask it at once.
pub struct Model {
    network: Network,
    tokenizer: Tokenizer,
    chat: Chat,
    /// The one used last comes last.
    prefixes: Mutex<Vec<Prefix>>,
}

/// The part of a prompt that is the same for each call with one instruction, already fed.
struct Prefix {
    instruction: String,
    adapter: Option<Adapter>,
    sequence: Sequence,
    /// The most that the sequence has taken.
    bytes: usize,
}

/// The terms of one call.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub adapter: Option<&'a Adapter>,
    /// The most tokens, in and out together.
    pub tokens: usize,
    /// Asked between tokens, and between layers while a prompt is read.
    pub stop: &'a dyn Fn() -> bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Completion<T> {
    pub answer: std::result::Result<T, Stopped>,
    /// A cached prefix counts too, so that a call costs the same whatever came before it.
    pub tokens_in: usize,
    pub tokens_out: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    /// It needed more than `Call::tokens`.
    Allowance,
    /// `Call::stop` said so.
    Asked,
    /// The prompt and its answer do not fit in the context.
    Context,
}

impl Default for Call<'_> {
    fn default() -> Self {
        Self { adapter: None, tokens: usize::MAX, stop: &|| false }
    }
}

impl Model {
    /// With `threads` at 0, the number of cores decides.
    pub fn open(path: impl AsRef<Path>, threads: usize) -> Result<Self> {
        Self::on(Network::open(path, threads)?)
    }

    /// Finds what opening the model and its adapters would, without taking the memory for its weights.
    pub fn check(path: &Path, adapters: &[PathBuf]) -> Result<()> {
        let model = Self::without_weights(path)?;
        adapters.iter().try_for_each(|folder| model.network.adapter(folder).map(drop))
    }

    /// It can tell whether an adapter fits. Its answers mean nothing.
    pub fn without_weights(path: &Path) -> Result<Self> {
        Self::on(Network::without_weights(path)?)
    }

    fn on(network: Network) -> Result<Self> {
        let file = network.metadata();
        let tokenizer = Tokenizer::new(file)?;
        if tokenizer.size() > network.vocabulary_size() {
            return Err(file.damaged("its tokenizer has more LLM tokens than its weights"));
        }
        let chat = Chat::new(file, &tokenizer)?;
        Ok(Self { network, tokenizer, chat, prefixes: Mutex::default() })
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// The tokens of a conversation, up to where the model's answer begins.
    pub fn prompt(&self, system: &str, user: &str) -> Vec<u32> {
        self.chat.prompt(&self.tokenizer, system, user)
    }

    fn ask<T>(
        &self,
        instruction: &str,
        text: &str,
        call: &Call,
        task: impl FnOnce(&mut Run) -> std::result::Result<T, Halt>,
    ) -> Result<Completion<T>> {
        if instruction.len() + text.len() > MOST_BYTES {
            return Ok(Completion { answer: Err(Stopped::Context), tokens_in: 0, tokens_out: 0 });
        }
        let mut prefix = self.take_prefix(instruction, call.adapter)?;
        let mut run = Run::new(self, &mut prefix.sequence, self.prompt(instruction, text), call);
        let answer = match task(&mut run) {
            Ok(answer) => Ok(answer),
            Err(Halt::Stopped(why)) => Err(why),
            Err(Halt::Failed(error)) => return Err(error),
        };
        let (tokens_in, tokens_out) = run.used();
        prefix.bytes = prefix.bytes.max(prefix.sequence.bytes());
        prefix.sequence.keep_prefix(&self.prompt(instruction, ""), call.adapter);
        self.prefixes().push(prefix);
        Ok(Completion { answer, tokens_in, tokens_out })
    }

    /// The caller has it to itself, so no call waits on another's lock past its deadline.
    fn take_prefix(&self, instruction: &str, adapter: Option<&Adapter>) -> Result<Prefix> {
        let mut idle = self.prefixes();
        let is_wanted = |prefix: &Prefix| prefix.instruction == instruction && prefix.adapter.as_ref() == adapter;
        let found = idle.iter().position(is_wanted).map(|place| idle.remove(place));
        while idle.len() > MOST_IDLE || idle.iter().map(|prefix| prefix.bytes).sum::<usize>() > MOST_IDLE_BYTES {
            idle.remove(0);
        }
        match found {
            Some(prefix) => Ok(prefix),
            None => {
                let sequence = self.network.sequence(MOST_TOKENS)?;
                Ok(Prefix { instruction: instruction.into(), adapter: adapter.cloned(), sequence, bytes: 0 })
            }
        }
    }

    fn prefixes(&self) -> MutexGuard<'_, Vec<Prefix>> {
        self.prefixes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn damaged(&self, why: &str) -> Error {
        self.network.metadata().damaged(why)
    }
}
