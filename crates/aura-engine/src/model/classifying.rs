//! The adapters that classify texts, on either model.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use aura_core::training::ModelKind;
use aura_infer::{AdapterFiles, Error, Result, Saved};
use serde_json::{Value, json};

use super::files::Stamp;

const MOST_ADAPTERS: usize = 16;

/// Which adapter to classify with.
pub(super) enum Choice {
    Folder(String),
    /// An agent, the stamp of its adapter, and that one's files.
    Personal(String, Stamp, Arc<AdapterFiles>),
}

/// Those that have been read, by folder, or by agent for a personal one. None if it was made for another model.
pub(super) struct Classifiers<A>(BTreeMap<String, (Stamp, Option<A>)>);

impl Choice {
    pub fn saved(&self) -> Saved<'_> {
        match self {
            Self::Folder(folder) => Saved::Folder(Path::new(folder)),
            Self::Personal(_, _, files) => Saved::Held(files),
        }
    }
}

impl<A> Classifiers<A> {
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// It is read again if it has changed.
    pub fn get(&mut self, choice: &Choice, read: impl FnOnce(Saved) -> Result<A>) -> Result<Option<&A>> {
        let (name, stamp) = match choice {
            Choice::Folder(folder) => (folder, Stamp::of(folder)),
            Choice::Personal(agent, stamp, _) => (agent, stamp.clone()),
        };
        if self.0.get(name).is_none_or(|(known, _)| *known != stamp) {
            let adapter = unless_misfit(read(choice.saved()))?;
            if self.0.len() >= MOST_ADAPTERS {
                self.0.clear();
            }
            self.0.insert(name.clone(), (stamp, adapter));
        }
        Ok(self.0[name].1.as_ref())
    }
}

pub(super) fn kind_of(saved: Saved) -> ModelKind {
    if saved.is_for_language() { ModelKind::Language } else { ModelKind::Encoder }
}

/// None if it was made for another model.
pub(super) fn unless_misfit<A>(adapter: Result<A>) -> Result<Option<A>> {
    if let Err(Error::Misfit(..)) = adapter { Ok(None) } else { adapter.map(Some) }
}

/// One text's answer.
pub(super) fn by_label(labels: &[String], chances: impl IntoIterator<Item = f64>) -> Value {
    labels.iter().cloned().zip(chances.into_iter().map(|chance| json!(chance))).collect()
}
