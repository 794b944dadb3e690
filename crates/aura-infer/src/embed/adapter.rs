//! An encoder's LoRA adapter, and the head that scores texts with it.

use std::collections::BTreeMap;
use std::path::Path;

use safetensors::SafeTensors;

use super::Embedder;
use super::bert::MATRICES;
use crate::files::{damaged, unsupported};
use crate::kernels::{LowRank, dot};
use crate::peft::{self, HEAD_FILE, Module, Saved};
use crate::{Error, Result};

pub struct EncoderAdapter {
    updates: BTreeMap<(usize, usize), LowRank>,
    pub(super) head: Option<Head>,
}

/// A logistic regression for each label, on the mean of a text's states. Any number of labels may hold at once.
pub struct Head {
    pub labels: Vec<String>,
    /// A row for each label.
    pub weights: Vec<f32>,
    pub biases: Vec<f32>,
}

impl EncoderAdapter {
    /// None if it has no head.
    pub fn labels(&self) -> Option<&[String]> {
        self.head.as_ref().map(|head| &head.labels[..])
    }

    pub(super) fn update(&self, layer: usize, part: usize) -> Option<&LowRank> {
        self.updates.get(&(layer, part))
    }
}

impl Head {
    pub fn read(saved: Saved, width: usize, base: &str) -> Result<Self> {
        let (labels, file) = (saved.head_list("labels", base)?, saved.read(HEAD_FILE)?);
        let path = saved.place().join(HEAD_FILE);
        let unreadable = |error: safetensors::SafeTensorError| damaged(&path, error.to_string());
        let tensors = SafeTensors::deserialize(&file).map_err(unreadable)?;
        let read = |name: &str, shape: &[usize]| {
            let tensor = tensors.tensor(name).map_err(unreadable)?;
            if tensor.shape() != shape {
                return Err(Error::Misfit(
                    path.clone(),
                    format!("its {name} is {:?}, and not {shape:?}", tensor.shape()),
                ));
            }
            peft::floats(&tensor).ok_or_else(|| damaged(&path, format!("its {name} is not all finite numbers")))
        };
        Ok(Self { weights: read("weight", &[labels.len(), width])?, biases: read("bias", &[labels.len()])?, labels })
    }

    /// The log-odds of each label.
    pub fn logits(weights: &[f32], biases: &[f32], mean: &[f32]) -> Vec<f32> {
        weights.chunks_exact(mean.len()).zip(biases).map(|(weights, bias)| dot(weights, mean) + bias).collect()
    }
}

impl Embedder {
    /// Reads a folder in PEFT's format, and its head if it has one.
    pub fn adapter(&self, folder: impl AsRef<Path>) -> Result<EncoderAdapter> {
        self.adapter_from(Saved::Folder(folder.as_ref()))
    }

    pub fn adapter_from(&self, saved: Saved) -> Result<EncoderAdapter> {
        let folder = saved.place();
        let misfit = |why| Error::Misfit(folder.to_owned(), why);
        let mut updates = BTreeMap::new();
        // PEFT's "all-linear" takes in the pooler, which a mean never goes through.
        for module in peft::read(saved)?.iter().filter(|module| module.name != "pooler.dense") {
            let Module { name, rank, a, b } = module;
            let (index, part) =
                target(name).ok_or_else(|| unsupported(folder, format!("adapters that change {name:?}")))?;
            let layer = self.bert.layers.get(index).ok_or_else(|| misfit(format!("the model has no layer {index}")))?;
            let linear = &layer.matrices[part].0;
            module.check_shape(folder, linear.rows, linear.columns)?;
            if updates.insert((index, part), LowRank::new(*rank, a, b)).is_some() {
                return Err(misfit(format!("it changes {name:?} twice")));
            }
        }
        let head =
            saved.has(HEAD_FILE).then(|| Head::read(saved, self.bert.width, &self.bert.fingerprint())).transpose()?;
        Ok(EncoderAdapter { updates, head })
    }
}

/// The layer and the matrix that a name such as `encoder.layer.3.attention.self.query` stands for.
fn target(name: &str) -> Option<(usize, usize)> {
    let (layer, part) = name.split_once("encoder.layer.")?.1.split_once('.')?;
    Some((layer.parse().ok()?, MATRICES.iter().position(|known| *known == part)?))
}
