//! Models apart from an engine. The GIL is released throughout, but for reports of progress.

use std::path::PathBuf;

use aura_engine::{model, parse};
use pyo3::prelude::*;

use crate::raise;

#[pyfunction]
pub fn check_model(
    py: Python,
    language: Option<PathBuf>,
    adapters: Vec<PathBuf>,
    embeddings: Option<PathBuf>,
) -> PyResult<()> {
    py.detach(|| model::check(language.as_deref(), &adapters, embeddings.as_deref())).map_err(raise)
}

#[pyfunction]
pub fn check_model_source(py: Python, folder: PathBuf, is_embedder: bool) -> PyResult<()> {
    py.detach(|| model::check_source(&folder, is_embedder)).map_err(raise)
}

#[pyfunction]
pub fn bench_model(
    py: Python,
    path: PathBuf,
    threads: usize,
    prompt_tokens: usize,
    new_tokens: usize,
) -> PyResult<(f64, f64, usize)> {
    let (speed, threads) = py.detach(|| model::bench(&path, threads, prompt_tokens, new_tokens)).map_err(raise)?;
    Ok((speed.prefill_tokens_per_s, speed.decode_tokens_per_s, threads))
}

#[pyfunction]
#[pyo3(signature = (path, tokens, adapter=None))]
pub fn perplexity(py: Python, path: PathBuf, tokens: Vec<u32>, adapter: Option<PathBuf>) -> PyResult<f64> {
    py.detach(|| model::perplexity(&path, &tokens, adapter.as_deref())).map_err(raise)
}

#[pyfunction]
pub fn convert_model(py: Python, folder: PathBuf, out: PathBuf, quant: &str, progress: Py<PyAny>) -> PyResult<()> {
    reporting(py, &progress, |tell| model::convert(&folder, &out, quant, tell))
}

#[pyfunction]
pub fn train_adapter(py: Python, job: &[u8], progress: Py<PyAny>) -> PyResult<()> {
    let job: model::TrainingJob = parse(job).map_err(raise)?;
    reporting(py, &progress, |tell| job.run(&mut |done| tell(done.step as u64, done.steps as u64)))
}

#[pyfunction]
pub fn score_labels(
    py: Python,
    path: PathBuf,
    adapter: Option<PathBuf>,
    instruction: &str,
    labels: Vec<String>,
    texts: Vec<String>,
) -> PyResult<Vec<Vec<f32>>> {
    py.detach(|| model::score(&path, adapter.as_deref(), instruction, &labels, &texts)).map_err(raise)
}

#[pyclass(frozen, module = "aura._native")]
pub struct Encoder(model::Encoder);

#[pymethods]
impl Encoder {
    #[new]
    #[pyo3(signature = (folder, adapter=None, threads=0, floats=false))]
    fn new(py: Python, folder: PathBuf, adapter: Option<PathBuf>, threads: usize, floats: bool) -> PyResult<Self> {
        py.detach(|| model::Encoder::open(&folder, adapter.as_deref(), threads, floats)).map(Self).map_err(raise)
    }

    fn embed(&self, py: Python, texts: Vec<String>) -> PyResult<Vec<Vec<f32>>> {
        py.detach(|| self.0.embed(&Vec::from_iter(texts.iter().map(String::as_str)))).map_err(raise)
    }

    fn score(&self, py: Python, texts: Vec<String>) -> PyResult<Vec<Vec<f32>>> {
        py.detach(|| self.0.score(&Vec::from_iter(texts.iter().map(String::as_str)))).map_err(raise)
    }
}

/// Gives `work` a way to tell `progress` how much is done, and of how much. False, an exception or a signal stops it.
pub fn reporting<T: Send>(
    py: Python,
    progress: &Py<PyAny>,
    work: impl FnOnce(&mut dyn FnMut(u64, u64) -> bool) -> aura_engine::Result<T> + Send,
) -> PyResult<T> {
    let mut raised = Ok(());
    let result = py.detach(|| {
        work(&mut |done, total| {
            let goes_on = Python::attach(|py| {
                py.check_signals()?;
                Ok(!matches!(progress.call1(py, (done, total))?.extract(py), Ok(false)))
            });
            goes_on.map_err(|error| raised = Err(error)).unwrap_or_default()
        })
    });
    raised.and(result.map_err(raise))
}
