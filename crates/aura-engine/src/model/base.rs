//! What training an adapter that classifies needs of the model under it.

use aura_core::training::ModelKind;
use aura_infer::{Call, Classifier, Embedder, EncoderAdapter, Error, Model, Precision, Result, Saved};
use aura_train::{EncoderTask, Example, LanguageTask, Matrices, Task};
use serde::Deserialize;

use super::classifying::{kind_of, unless_misfit};
use super::encoder::tokens_in;

/// The LLM tokens that follow each text: the end of its turn, and the answer.
const ANSWER_TOKENS: usize = 12;

/// The labels' names, and for each what it says of a text. Only a language model reads those.
#[derive(Debug, Deserialize)]
pub(super) struct LabelSet {
    pub labels: Vec<String>,
    pub statements: Vec<String>,
}

pub(super) trait Base {
    type Adapter;
    const KIND: ModelKind;
    const MATRICES: Matrices;

    /// About how many LLM tokens reading `text` once takes, for all the labels.
    fn tokens(text: &str, set: &LabelSet) -> usize;

    /// How many of a task's examples one of the agent's makes.
    fn lessons(chances: &[Option<f32>]) -> usize;

    /// None if it has other labels.
    fn adapter(&self, saved: Saved, set: &LabelSet) -> Result<Option<Self::Adapter>>;

    /// None too if it was made for another model.
    fn fitting(&self, saved: Saved, set: &LabelSet) -> Result<Option<Self::Adapter>> {
        if kind_of(saved) == Self::KIND { Ok(unless_misfit(self.adapter(saved, set))?.flatten()) } else { Ok(None) }
    }

    fn task(&self, set: &LabelSet, examples: &[Example], precision: Precision) -> Result<impl Task>;

    /// For each text, a score for each label that is higher where it holds. With no adapter, only its time means anything.
    fn scores(&self, texts: &[&str], set: &LabelSet, adapter: Option<&Self::Adapter>) -> Result<Vec<Vec<f32>>>;
}

impl Base for Embedder {
    type Adapter = EncoderAdapter;
    const KIND: ModelKind = ModelKind::Encoder;
    const MATRICES: Matrices = Matrices::All;

    fn tokens(text: &str, _: &LabelSet) -> usize {
        tokens_in(text)
    }

    fn lessons(_: &[Option<f32>]) -> usize {
        1
    }

    fn adapter(&self, saved: Saved, set: &LabelSet) -> Result<Option<EncoderAdapter>> {
        Ok(Some(self.adapter_from(saved)?).filter(|own| own.labels() == Some(&set.labels)))
    }

    fn task(&self, set: &LabelSet, examples: &[Example], _: Precision) -> Result<impl Task> {
        EncoderTask::new(self, &set.labels, examples)
    }

    fn scores(&self, texts: &[&str], _: &LabelSet, adapter: Option<&EncoderAdapter>) -> Result<Vec<Vec<f32>>> {
        adapter.map_or_else(|| self.embed(texts, None), |adapter| self.score(texts, adapter))
    }
}

impl Base for Model {
    type Adapter = Classifier;
    const KIND: ModelKind = ModelKind::Language;
    const MATRICES: Matrices = Matrices::Attention;

    fn tokens(text: &str, set: &LabelSet) -> usize {
        set.labels.len() * (tokens_in(Classifier::opening(text)) + ANSWER_TOKENS)
    }

    fn lessons(chances: &[Option<f32>]) -> usize {
        chances.iter().flatten().count()
    }

    fn adapter(&self, saved: Saved, set: &LabelSet) -> Result<Option<Classifier>> {
        Ok(Some(self.classifier(saved)?).filter(|own| own.labels == set.labels && own.statements == set.statements))
    }

    fn task(&self, set: &LabelSet, examples: &[Example], precision: Precision) -> Result<impl Task> {
        LanguageTask::judging(self, &set.labels, &set.statements, examples, precision)
    }

    fn scores(&self, texts: &[&str], set: &LabelSet, classifier: Option<&Classifier>) -> Result<Vec<Vec<f32>>> {
        let call = Call { adapter: classifier.map(|own| &own.adapter), ..Call::default() };
        let too_long = |_| Error::Invalid("a label's words are too long for the model to read with a text".into());
        let judge = |text, statement: &String| self.judge(statement, text, &call)?.answer.map_err(too_long);
        texts.iter().map(|text| set.statements.iter().map(|statement| judge(text, statement)).collect()).collect()
    }
}
