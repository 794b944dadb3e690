//! Puts the models to work. None of it runs under the engine's lock or inside a transaction.

mod base;
mod classifying;
mod course;
mod encoder;
mod files;
mod fit;
mod language;
mod meaning;
mod meter;
mod personal;
mod questions;
mod rationales;
mod reading;
mod resident;
mod training;
mod usage;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use aura_infer::AdapterFiles;

pub use self::course::Course;
pub(crate) use self::course::first_mark;
pub use self::files::{bench, check, check_source, convert, perplexity};
pub use self::fit::Trainee;
pub use self::questions::Question;
pub use self::rationales::{Decided, ModelRequest, RationaleRequest, Rationales};
pub(crate) use self::reading::Readings;
use self::resident::Resident;
pub(crate) use self::training::export;
pub use self::training::{Encoder, TrainingJob, score};
pub(crate) use self::usage::PendingModelUsage;

#[derive(Default)]
pub(crate) struct Models {
    language: Resident<files::Stamped<language::Loaded>>,
    encoder: Resident<files::Stamped<encoder::Loaded>>,
    /// Shared by the calls that are under way, and replaced when they are cancelled.
    cancelled: Mutex<Arc<AtomicBool>>,
    progress: Mutex<meaning::Progress>,
    /// Each agent's personal adapter as it was last read from the store.
    personal: Mutex<BTreeMap<String, (files::Stamp, Arc<AdapterFiles>)>>,
    /// Whether each of those fits its model, by the stamps of both.
    fits: Mutex<BTreeMap<String, ([files::Stamp; 2], bool)>>,
    verdicts: Mutex<files::Verdicts>,
}

impl Models {
    /// Stops the calls that are under way, at their next token.
    pub fn cancel(&self) {
        std::mem::take(&mut *locked(&self.cancelled)).store(true, Ordering::Relaxed);
    }

    pub fn close(&self) {
        self.cancel();
        locked(&self.personal).clear();
        self.language.dismiss();
        self.encoder.dismiss();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
