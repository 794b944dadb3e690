//! A BERT encoder's weights, and its forward pass over texts that lie end to end.

use std::collections::BTreeMap;
use std::path::Path;

use candle_core::DType;
use half::f16;
use half::slice::HalfFloatSliceExt;
use serde::Deserialize;

use super::EncoderAdapter;
use crate::Result;
use crate::files::damaged;
use crate::kernels::{Activation, Compute, Heads, Linear, Precision, Span, TextAttention};
use crate::shards::{self, Stored};

/// A layer's matrices, as Transformers names them.
pub const MATRICES: [&str; 6] = [
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
];
const WORDS_AT_ONCE: usize = 512;

#[derive(Deserialize)]
pub struct Config {
    pub model_type: String,
    pub hidden_act: String,
    pub hidden_size: usize,
    pub max_position_embeddings: usize,
    pub num_attention_heads: usize,
    pub vocab_size: usize,
    pub intermediate_size: usize,
    num_hidden_layers: usize,
    pub type_vocab_size: usize,
    layer_norm_eps: f32,
}

pub struct Bert {
    pub width: usize,
    pub epsilon: f32,
    pub attention: TextAttention,
    pub layers: Vec<BertLayer>,
    words: Vec<f16>,
    /// Each with the first token type's embedding added.
    positions: Vec<f32>,
    norm: Norm,
}

pub struct BertLayer {
    /// In the order of [`MATRICES`], each with its bias.
    pub matrices: Vec<(Linear, Vec<f32>)>,
    pub after_attention: Norm,
    pub after_feed_forward: Norm,
}

pub struct Norm {
    pub weights: Vec<f32>,
    pub biases: Vec<f32>,
}

impl Bert {
    pub(super) fn read(folder: &Path, config: &Config, precision: Precision, compute: &Compute) -> Result<Self> {
        let (width, inner, heads) = (config.hidden_size, config.intermediate_size, config.num_attention_heads);
        let file = Tensors(folder, shards::list(folder)?);
        let layer = |index: usize| {
            let name = |part: &str| format!("encoder.layer.{index}.{part}");
            let shapes = [[width; 2], [width; 2], [width; 2], [width; 2], [inner, width], [width, inner]];
            let matrix = |(part, shape): (&str, [usize; 2])| {
                let weights = file.floats(&format!("{}.weight", name(part)), &shape)?;
                let biases = file.floats(&format!("{}.bias", name(part)), &shape[..1])?;
                Ok((Linear::new(&weights, shape[1], precision, compute), biases))
            };
            Ok(BertLayer {
                matrices: MATRICES.into_iter().zip(shapes).map(matrix).collect::<Result<_>>()?,
                after_attention: file.norm(&name("attention.output"), width)?,
                after_feed_forward: file.norm(&name("output"), width)?,
            })
        };
        let stored = file.find("embeddings.word_embeddings.weight", &[config.vocab_size, width])?;
        let mut words = Vec::with_capacity(config.vocab_size * width);
        for first in (0..config.vocab_size).step_by(WORDS_AT_ONCE) {
            let rows = stored.rows(first..config.vocab_size.min(first + WORDS_AT_ONCE))?;
            words.extend(rows.to_dtype(DType::F16)?.flatten_all()?.to_vec1::<f16>()?);
        }
        let types = file.floats("embeddings.token_type_embeddings.weight", &[config.type_vocab_size, width])?;
        let mut positions =
            file.floats("embeddings.position_embeddings.weight", &[config.max_position_embeddings, width])?;
        positions.iter_mut().zip(types[..width].iter().cycle()).for_each(|(value, kind)| *value += kind);
        let heads = Heads { queries: heads, shared: heads, size: width / heads };
        Ok(Self {
            width,
            epsilon: config.layer_norm_eps,
            attention: TextAttention { heads, scale: (heads.size as f32).sqrt().recip(), cap: None, window: None },
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            words,
            positions,
            norm: file.norm("embeddings", width)?,
        })
    }

    /// Tells apart models of one shape, by their biases.
    pub fn fingerprint(&self) -> String {
        crate::peft::fingerprint(self.layers.iter().flat_map(|layer| &layer.matrices).flat_map(|(_, biases)| biases))
    }

    pub(super) fn vocabulary_size(&self) -> usize {
        self.words.len() / self.width
    }

    /// The states that enter the first layer, and where each text is among them.
    pub fn embed(&self, texts: &[&[u32]], compute: &Compute) -> (Vec<f32>, Vec<Span>) {
        let (width, mut spans) = (self.width, Vec::<Span>::new());
        let mut states = vec![0.0; texts.iter().map(|tokens| tokens.len() * width).sum()];
        for tokens in texts {
            let start = spans.last().map_or(0, |span| span.own.end);
            let rows = states[start * width..].chunks_exact_mut(width).zip(self.positions.chunks_exact(width));
            for ((row, position), &token) in rows.zip(*tokens) {
                self.words[token as usize * width..][..width].convert_to_f32_slice(row);
                row.iter_mut().zip(position).for_each(|(value, position)| *value += position);
            }
            spans.push(Span { opening: 0, own: start..start + tokens.len() });
        }
        compute.standardize(&mut states, &self.norm.weights, &self.norm.biases, self.epsilon);
        (states, spans)
    }

    /// The mean of each text's last states.
    pub(super) fn forward(
        &self,
        texts: &[&[u32]],
        adapter: Option<&EncoderAdapter>,
        compute: &Compute,
    ) -> Vec<Vec<f32>> {
        let (mut states, spans) = self.embed(texts, compute);
        let tokens = states.len() / self.width;
        let [mut queries, mut keys, mut values, mut mixed, mut inner] = [const { Vec::new() }; 5];
        for (index, layer) in self.layers.iter().enumerate() {
            let add = |part: usize, out: &mut [f32], input: &[f32]| {
                let (linear, biases) = &layer.matrices[part];
                compute.add_to_rows(out, biases);
                linear.add_to(out, input, compute);
                if let Some(update) = adapter.and_then(|adapter| adapter.update(index, part)) {
                    update.add_to(out, input, compute);
                }
            };
            for (part, out) in [&mut queries, &mut keys, &mut values].into_iter().enumerate() {
                add(part, zeroed(out, states.len()), &states);
            }
            self.attention.add_to(zeroed(&mut mixed, states.len()), [&queries, &keys, &values], &spans, compute);
            add(3, &mut states, &mixed);
            compute.standardize(
                &mut states,
                &layer.after_attention.weights,
                &layer.after_attention.biases,
                self.epsilon,
            );

            add(4, zeroed(&mut inner, tokens * layer.matrices[4].0.rows), &states);
            compute.activate(Activation::Gelu, &mut inner);
            add(5, &mut states, &inner);
            let Norm { weights, biases } = &layer.after_feed_forward;
            compute.standardize(&mut states, weights, biases, self.epsilon);
        }
        spans.iter().map(|span| self.mean(&states, span)).collect()
    }

    pub fn mean(&self, states: &[f32], span: &Span) -> Vec<f32> {
        let (mut mean, share) = (vec![0.0; self.width], (span.own.len() as f32).recip());
        for row in states[span.cells(self.width)].chunks_exact(self.width) {
            mean.iter_mut().zip(row).for_each(|(mean, value)| *mean += share * value);
        }
        mean
    }
}

fn zeroed(buffer: &mut Vec<f32>, len: usize) -> &mut [f32] {
    buffer.clear();
    buffer.resize(len, 0.0);
    buffer
}

struct Tensors<'a>(&'a Path, BTreeMap<String, Stored>);

impl Tensors<'_> {
    fn find(&self, name: &str, shape: &[usize]) -> Result<&Stored> {
        let stored = self.1.get(name).ok_or_else(|| damaged(self.0, format!("it lacks the tensor {name}")))?;
        stored.check_shape(name, shape).map(|()| stored)
    }

    fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let rows = if let [rows, _] = shape { *rows } else { 1 };
        Ok(self.find(name, shape)?.rows(0..rows)?.flatten_all()?.to_vec1()?)
    }

    fn norm(&self, owner: &str, width: usize) -> Result<Norm> {
        let part = |part| self.floats(&format!("{owner}.LayerNorm.{part}"), &[width]);
        Ok(Norm { weights: part("weight")?, biases: part("bias")? })
    }
}
