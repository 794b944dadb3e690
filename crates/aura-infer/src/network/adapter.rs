//! LoRA adapters. They stay apart from the weights, so that any call can use any of them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::config::Family;
use super::layer::Projection::{self, *};
use super::{Id, Network};
use crate::gguf::Encoding;
use crate::kernels::{Compute, Matrix};
use crate::peft::{self, Module, Saved};
use crate::{Error, Result};

/// Transformers' names for a layer's matrices. Phi-3 has the first two, which are stacks.
const MODULES: [(&str, &[Projection]); 9] = [
    ("self_attn.qkv_proj", &[Query, Key, Value]),
    ("mlp.gate_up_proj", &[Gate, Up]),
    ("self_attn.q_proj", &[Query]),
    ("self_attn.k_proj", &[Key]),
    ("self_attn.v_proj", &[Value]),
    ("self_attn.o_proj", &[Output]),
    ("mlp.gate_proj", &[Gate]),
    ("mlp.up_proj", &[Up]),
    ("mlp.down_proj", &[Down]),
];

/// A LoRA adapter. Its clones share their weights.
#[derive(Clone)]
pub struct Adapter {
    id: Id,
    pub(super) network: Id,
    updates: Arc<BTreeMap<(usize, Projection), Update>>,
}

/// Adds `b * a` to a matrix. Both are the bytes of `f32` rows, and `b` is already scaled.
pub struct Update {
    rank: usize,
    a: Vec<u8>,
    b: Vec<u8>,
}

impl PartialEq for Adapter {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Adapter {
    pub(super) fn id(&self) -> Id {
        self.id
    }

    pub(super) fn update(&self, layer: usize, projection: Projection) -> Option<&Update> {
        self.updates.get(&(layer, projection))
    }
}

impl Update {
    pub fn add_to(&self, out: &mut [f32], input: &[f32], compute: &Compute) {
        let [columns, rows] = [&self.a, &self.b].map(|bytes| bytes.len() / size_of::<f32>() / self.rank);
        let matrix = |rows, columns, bytes| Matrix { encoding: Encoding::F32, rows, columns, bytes };
        let (mut narrow, mut change) = (vec![0.0; input.len() / columns * self.rank], vec![0.0; out.len()]);
        compute.multiply(input, &mut [(matrix(self.rank, columns, &self.a), &mut narrow)]);
        compute.multiply(&narrow, &mut [(matrix(rows, self.rank, &self.b), &mut change)]);
        out.iter_mut().zip(change).for_each(|(value, change)| *value += change);
    }
}

impl Network {
    /// Reads a folder in PEFT's format.
    pub fn adapter(&self, folder: impl AsRef<Path>) -> Result<Adapter> {
        self.adapter_from(Saved::Folder(folder.as_ref()))
    }

    /// Tells apart models of one shape, by their last norm.
    pub fn fingerprint(&self) -> String {
        peft::fingerprint(&self.output_norm)
    }

    pub fn adapter_from(&self, saved: Saved) -> Result<Adapter> {
        let folder = saved.place();
        let misfit = |why| Error::Misfit(folder.to_owned(), why);
        let mut updates = BTreeMap::new();
        for module in peft::read(saved)? {
            let Module { ref name, rank, ref a, ref b } = module;
            let (index, projections) = target(name)
                .ok_or_else(|| Error::Unsupported(folder.to_owned(), format!("adapters that change {name:?}")))?;
            let layer = self.layers.get(index).ok_or_else(|| misfit(format!("the model has no layer {index}")))?;
            let rows: usize = projections.iter().map(|&projection| layer.slot(projection).rows).sum();
            module.check_shape(folder, rows, layer.slot(projections[0]).columns)?;
            let mut first = 0;
            for &projection in projections {
                let rows = 0..layer.slot(projection).rows;
                let b = rows.clone().flat_map(|row| &b[(first + self.peft_row(projection, row)) * rank..][..rank]);
                if updates.insert((index, projection), Update { rank, a: bytes(a.iter()), b: bytes(b) }).is_some() {
                    return Err(misfit(format!("it changes {name:?} twice")));
                }
                first += rows.len();
            }
        }
        Ok(Adapter { id: Id::new(), network: self.id, updates: Arc::new(updates) })
    }

    /// PEFT's name for the module that holds a matrix, and the row in that module of each of the matrix's.
    pub fn peft_place(&self, layer: usize, projection: Projection) -> (String, Vec<usize>) {
        let modules = if self.config.family == Family::Phi3 { &MODULES[..] } else { &MODULES[2..] };
        let (part, stack) = modules.iter().find(|(_, stack)| stack.contains(&projection)).expect("all are listed");
        let rows = |projection: &Projection| self.layers[layer].slot(*projection).rows;
        let first: usize = stack.iter().take_while(|&&other| other != projection).map(rows).sum();
        let places = (0..rows(&projection)).map(|row| first + self.peft_row(projection, row));
        (format!("model.layers.{layer}.{part}"), places.collect())
    }

    /// A Llama GGUF interleaves the two halves of each query and key head, so that rotated pairs are neighbours.
    fn peft_row(&self, projection: Projection, row: usize) -> usize {
        if self.config.family != Family::Llama || !matches!(projection, Query | Key) {
            return row;
        }
        let size = self.config.heads.size;
        let within = row % size;
        row - within + within / 2 + within % 2 * (size / 2)
    }
}

/// The layer, and the matrices stacked in it, that a name such as `model.layers.3.self_attn.q_proj` stands for.
fn target(name: &str) -> Option<(usize, &'static [Projection])> {
    let (layer, part) = name.split_once("layers.")?.1.split_once('.')?;
    Some((layer.parse().ok()?, MODULES.iter().find(|(known, _)| *known == part)?.1))
}

fn bytes<'a>(values: impl Iterator<Item = &'a f32>) -> Vec<u8> {
    values.flat_map(|value| value.to_le_bytes()).collect()
}
