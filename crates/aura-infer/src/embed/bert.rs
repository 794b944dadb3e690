//! A BERT encoder.

use candle_core::{Module, Result, Tensor};
use candle_nn::ops::softmax_last_dim;
use candle_nn::{Embedding, LayerNorm, Linear, VarBuilder, embedding, layer_norm, linear};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Config {
    pub model_type: String,
    pub hidden_act: String,
    pub hidden_size: usize,
    pub max_position_embeddings: usize,
    pub num_attention_heads: usize,
    vocab_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    type_vocab_size: usize,
    layer_norm_eps: f64,
}

pub struct Bert {
    words: Embedding,
    /// Each with the first token type's embedding added.
    positions: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

struct Layer {
    heads: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: LayerNorm,
    up: Linear,
    down: Linear,
    down_norm: LayerNorm,
}

impl Bert {
    pub fn new(config: &Config, weights: &VarBuilder) -> Result<Self> {
        let (width, embeddings) = (config.hidden_size, weights.pp("embeddings"));
        let positions = embeddings.get((config.max_position_embeddings, width), "position_embeddings.weight")?;
        let types = embeddings.get((config.type_vocab_size, width), "token_type_embeddings.weight")?;
        let layer = |index| Layer::new(config, &weights.pp("encoder.layer").pp(index));
        Ok(Self {
            words: embedding(config.vocab_size, width, embeddings.pp("word_embeddings"))?,
            positions: positions.broadcast_add(&types.get(0)?)?,
            norm: layer_norm(width, config.layer_norm_eps, embeddings.pp("LayerNorm"))?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
        })
    }

    /// Each token's state. `ids` and `mask` have a row for each text, and the mask is 0 where that is padded.
    pub fn forward(&self, ids: &Tensor, mask: &Tensor) -> Result<Tensor> {
        let positions = self.positions.narrow(0, 0, ids.dim(1)?)?;
        let states = self.norm.forward(&self.words.forward(ids)?.broadcast_add(&positions)?)?;
        let penalty = mask.affine(1e9, -1e9)?.unsqueeze(1)?.unsqueeze(1)?;
        self.layers.iter().try_fold(states, |states, layer| layer.forward(&states, &penalty))
    }
}

impl Layer {
    fn new(config: &Config, weights: &VarBuilder) -> Result<Self> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let square = |name| linear(width, width, weights.pp(name));
        let norm = |name| layer_norm(width, config.layer_norm_eps, weights.pp(name));
        Ok(Self {
            heads: config.num_attention_heads,
            query: square("attention.self.query")?,
            key: square("attention.self.key")?,
            value: square("attention.self.value")?,
            attended: square("attention.output.dense")?,
            attended_norm: norm("attention.output.LayerNorm")?,
            up: linear(width, inner, weights.pp("intermediate.dense"))?,
            down: linear(inner, width, weights.pp("output.dense"))?,
            down_norm: norm("output.LayerNorm")?,
        })
    }

    fn forward(&self, states: &Tensor, penalty: &Tensor) -> Result<Tensor> {
        let (texts, length, width) = states.dims3()?;
        let by_head = |projection: &Linear| {
            projection.forward(states)?.reshape((texts, length, self.heads, ()))?.transpose(1, 2)?.contiguous()
        };
        let scores = (by_head(&self.query)?.matmul(&by_head(&self.key)?.t()?)? / ((width / self.heads) as f64).sqrt())?;
        let mixed = softmax_last_dim(&scores.broadcast_add(penalty)?)?.matmul(&by_head(&self.value)?)?;
        let attended = self.attended.forward(&mixed.transpose(1, 2)?.reshape((texts, length, width))?)?;
        let states = self.attended_norm.forward(&(attended + states)?)?;
        self.down_norm.forward(&(self.down.forward(&self.up.forward(&states)?.gelu_erf()?)? + states)?)
    }
}
