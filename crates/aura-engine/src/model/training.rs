//! Trains and runs adapters outside any engine.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use aura_infer::{ADAPTER_FILES, AdapterFiles, Call, Embedder, EncoderAdapter, Labels, Model, Precision, Saved};
use aura_train::{Example, LanguageTask, Lora, Options, Progress, Task};
use serde::Deserialize;

use super::base::{Base, LabelSet};
use crate::error::guarded;
use crate::{Checked, Error, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrainingJob {
    /// An encoder's folder, or a language model's file.
    model: PathBuf,
    labels: Vec<String>,
    #[serde(default)]
    statements: Vec<String>,
    examples: Examples,
    /// A folder that is not there yet, or is empty.
    out: PathBuf,
    /// An adapter to go on from.
    start: Option<PathBuf>,
    #[serde(default)]
    options: Options,
    #[serde(default)]
    threads: usize,
    /// For comparing with other trainers: saves the gradient of all the examples in place of the trained values.
    #[serde(default)]
    gradient: bool,
    /// For comparing too: rounds no weights beyond what the model's file does.
    #[serde(default)]
    floats: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Examples {
    /// For an adapter that classifies.
    Classify(Vec<Example>),
    /// For one that a language model scores with. Each text has the place of its label.
    Score { instruction: String, texts: Vec<(String, usize)> },
}

impl Checked for TrainingJob {
    /// A place that cannot be written is better met before the training.
    fn check(&self) -> Result<()> {
        check_free(&self.out)
    }
}

fn precision(floats: bool) -> Precision {
    if floats { Precision::Float } else { Precision::Rounded }
}

fn check_free(out: &Path) -> Result<()> {
    let is_free = !out.exists() || out.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    let has_parent = std::path::absolute(out).is_ok_and(|out| out.parent().is_some_and(Path::is_dir));
    let taken = || Error::input(format!("{} must be a new or empty folder, in one that exists", out.display()));
    (is_free && has_parent).then_some(()).ok_or_else(taken)
}

pub(crate) fn export(files: &AdapterFiles, out: &Path) -> Result<()> {
    check_free(out)?;
    Ok(aura_train::save_files(&Vec::from_iter(ADAPTER_FILES.into_iter().zip(files)), out)?)
}

impl TrainingJob {
    /// `progress` hears of each step, and answers false to give up. Then nothing is saved.
    pub fn run(&self, progress: &mut dyn FnMut(Progress) -> bool) -> Result<()> {
        let precision = precision(self.floats);
        guarded(|| match &self.examples {
            Examples::Classify(examples) if self.model.is_dir() => {
                let encoder = Embedder::open_with(&self.model, self.threads, precision)?;
                self.classify(&encoder, examples, precision, progress)
            }
            Examples::Classify(examples) => {
                self.classify(&Model::open(&self.model, self.threads)?, examples, precision, progress)
            }
            Examples::Score { instruction, texts } => {
                let (labels, model) = (Labels::new(&self.labels)?, Model::open(&self.model, self.threads)?);
                let lessons = texts.iter().map(|(text, right)| model.lesson(instruction, text, &labels, *right));
                let lessons = lessons.collect::<aura_infer::Result<_>>()?;
                self.train(&LanguageTask::new(model.network(), lessons, precision)?, &self.options, progress)
            }
        })
    }

    /// On the matrices that a personal adapter has, so that one can go on from it.
    fn classify<B: Base>(
        &self,
        base: &B,
        examples: &[Example],
        precision: Precision,
        progress: &mut dyn FnMut(Progress) -> bool,
    ) -> Result<()> {
        let set = LabelSet { labels: self.labels.clone(), statements: self.statements.clone() };
        let options = Options { matrices: B::MATRICES, ..self.options.clone() };
        self.train(&base.task(&set, examples, precision)?, &options, progress)
    }

    fn train(&self, task: &dyn Task, options: &Options, progress: &mut dyn FnMut(Progress) -> bool) -> Result<()> {
        let (mut lora, given_up) = (Lora::new(task, options)?, AtomicBool::new(false));
        self.start.iter().try_for_each(|folder| lora.resume(Saved::Folder(folder)))?;
        let stop = || given_up.load(Ordering::Relaxed);
        if self.gradient {
            lora.values = aura_train::gradient(task, &lora, &Vec::from_iter(0..task.examples()), &stop)?.1;
        } else {
            let mut tell = |done| given_up.store(!progress(done), Ordering::Relaxed);
            aura_train::train(task, &mut lora, options, &stop, &mut tell)?;
        }
        Ok(if stop() { Err(aura_infer::Error::Stopped) } else { lora.save(&self.out) }?)
    }
}

/// An embedding model, with an adapter or without.
pub struct Encoder(Embedder, Option<EncoderAdapter>);

impl Encoder {
    /// `floats` is for comparing with other implementations, and rounds no weights.
    pub fn open(folder: &Path, adapter: Option<&Path>, threads: usize, floats: bool) -> Result<Self> {
        guarded(|| {
            let embedder = Embedder::open_with(folder, threads, precision(floats))?;
            let adapter = adapter.map(|folder| embedder.adapter(folder)).transpose()?;
            Ok(Self(embedder, adapter))
        })
    }

    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        guarded(|| Ok(self.0.embed(texts, self.1.as_ref())?))
    }

    pub fn score(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let adapter = self.1.as_ref().ok_or_else(|| Error::input("scoring needs an adapter"))?;
        guarded(|| Ok(self.0.score(texts, adapter)?))
    }
}

/// For each text, the chance that a language model answers with each label. It is empty for one that is too long.
pub fn score(
    path: &Path,
    adapter: Option<&Path>,
    instruction: &str,
    labels: &[String],
    texts: &[String],
) -> Result<Vec<Vec<f32>>> {
    guarded(|| {
        let (labels, model) = (Labels::new(labels)?, Model::open(path, 0)?);
        let adapter = adapter.map(|folder| model.network().adapter(folder)).transpose()?;
        let call = Call { adapter: adapter.as_ref(), ..Call::default() };
        texts
            .iter()
            .map(|text| Ok(model.score(instruction, text, &labels, &call)?.answer.unwrap_or_default()))
            .collect()
    })
}
