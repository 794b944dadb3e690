//! Model files: making, checking and timing them, and noticing when one changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use aura_core::ModelSettings;
use aura_infer::{Embedder, Model, Network, Quantization, Speed};
use aura_store::PersonalAdapter;

use super::locked;
use crate::error::guarded;
use crate::{Error, Handle, Result};

/// A place, with the size and time of its file or of each file in its folder.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Stamp(PathBuf, Vec<(u64, u128)>);

/// The files that were last checked, and what was wrong with them.
pub(super) type Verdicts = (Vec<Stamp>, Vec<String>);

/// A model, with the files and the number of threads that it was loaded with.
pub(super) type Stamped<M> = ((Stamp, usize), M);

/// The model in `slot`. It is opened afresh if its files have changed, so one that was cut is never read as it was.
pub(super) fn at_hand<'a, M>(
    slot: &'a mut Option<Stamped<M>>,
    place: &str,
    settings: &ModelSettings,
    open: impl FnOnce(usize) -> aura_infer::Result<M>,
) -> aura_infer::Result<&'a mut M> {
    let made_from = (Stamp::of(place), settings.threads.unwrap_or_default() as usize);
    let kept = slot.take().filter(|(known, _)| *known == made_from);
    let model = kept.map_or_else(|| open(made_from.1), |(_, model)| Ok(model))?;
    Ok(&mut slot.insert((made_from, model)).1)
}

impl Stamp {
    /// Of a personal adapter, which has no files.
    pub fn of_stored(adapter: &PersonalAdapter) -> Self {
        Self(PathBuf::new(), vec![(adapter.id as u64, adapter.ts.ms() as u128)])
    }

    pub fn of(place: &str) -> Self {
        let inside = fs::read_dir(place).map(|entries| entries.flatten().map(|entry| entry.path()).collect());
        let paths: Vec<PathBuf> = inside.unwrap_or_else(|_| vec![place.into()]);
        let stamp = |file: fs::Metadata| {
            let changed = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            (file.len(), changed.unwrap_or_default().as_nanos())
        };
        let files = paths.iter().filter_map(|path| fs::metadata(path).ok()).filter(fs::Metadata::is_file);
        let mut stamps: Vec<_> = files.map(stamp).collect();
        stamps.sort_unstable();
        Self(place.into(), stamps)
    }

    /// The size and time of the weights, which are the largest file.
    pub fn weights(&self) -> (u64, u64) {
        self.1.last().map_or((0, 0), |&(size, changed)| (size, changed as u64))
    }

    pub fn tag(&self) -> String {
        let (size, changed) = self.weights();
        format!("{size:x}-{changed:x}")
    }
}

/// Sees that a language model with these adapters, or an embedding model, can be used.
pub fn check(language: Option<&Path>, adapters: &[PathBuf], embeddings: Option<&Path>) -> Result<()> {
    guarded(|| {
        language.map_or(Ok(()), |path| Model::check(path, adapters))?;
        Ok(embeddings.map(|folder| Embedder::open(folder, 1)).transpose().map(drop)?)
    })
}

/// Sees that a Hugging Face folder is of a kind that can be used, before its weights are there.
pub fn check_source(folder: &Path, is_embedder: bool) -> Result<()> {
    guarded(|| Ok(if is_embedder { Embedder::check_settings(folder) } else { aura_infer::check_convertible(folder) }?))
}

/// With `threads` at 0, the number of cores decides.
pub fn bench(path: &Path, threads: usize, prompt_tokens: usize, new_tokens: usize) -> Result<(Speed, usize)> {
    guarded(|| {
        let network = Network::open(path, threads)?;
        Ok((network.bench(prompt_tokens, new_tokens)?, network.threads()))
    })
}

/// Of every token but the first, for comparing with other implementations.
pub fn perplexity(path: &Path, tokens: &[u32], adapter: Option<&Path>) -> Result<f64> {
    guarded(|| {
        let network = Network::open(path, 0)?;
        let adapter = adapter.map(|folder| network.adapter(folder)).transpose()?;
        Ok(network.perplexity(tokens, adapter.as_ref())?)
    })
}

/// Quantizes a Hugging Face folder. `progress` hears bytes written and in all, and answers false to give up.
pub fn convert(folder: &Path, out: &Path, quant: &str, progress: &mut dyn FnMut(u64, u64) -> bool) -> Result<()> {
    let quantization = match quant.to_uppercase().as_str() {
        "Q8_0" => Quantization::Q8_0,
        "Q4_0" => Quantization::Q4_0,
        "F32" => Quantization::F32,
        _ => return Err(Error::input("a quantization is Q8_0 or Q4_0")),
    };
    guarded(|| Ok(aura_infer::convert(folder, out, quantization, progress)?))
}

impl Handle {
    /// What is wrong with the models that the settings name. They are checked again only if a file has changed.
    pub(crate) fn model_errors(&self) -> Result<Vec<String>> {
        let ModelSettings { path, embeddings, adapters, .. } = self.with(|engine| engine.model_limits(None))?.settings;
        let stamps = path.iter().chain(&embeddings).chain(adapters.values()).map(|place| Stamp::of(place)).collect();
        let mut verdicts = locked(&self.models.verdicts);
        if verdicts.0 != stamps {
            let adapters: Vec<PathBuf> = adapters.into_values().map(PathBuf::from).collect();
            let (language, embeddings) = (path.as_deref().map(Path::new), embeddings.as_deref().map(Path::new));
            let checks = [check(language, &adapters, None), check(None, &[], embeddings)];
            *verdicts = (stamps, checks.into_iter().filter_map(|check| Some(check.err()?.message)).collect());
        }
        Ok(verdicts.1.clone())
    }
}
