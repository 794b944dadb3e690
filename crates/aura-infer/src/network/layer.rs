//! One layer's weights.

use super::config::{Config, Family};
use super::weights::{Loader, Slot};
use crate::Result;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Projection {
    Query,
    Key,
    Value,
    Output,
    Gate,
    Up,
    Down,
}

pub struct Layer {
    /// In the order of [`Projection`], as are the biases.
    slots: [Slot; 7],
    biases: Vec<Option<Vec<f32>>>,
    pub before_attention: Vec<f32>,
    pub before_feed_forward: Vec<f32>,
    /// Norms that only the later Gemmas have.
    pub after_attention: Option<Vec<f32>>,
    pub after_feed_forward: Option<Vec<f32>>,
    pub query_norm: Option<Vec<f32>>,
    pub key_norm: Option<Vec<f32>>,
}

impl Layer {
    pub fn read(index: usize, config: &Config, loader: &mut Loader) -> Result<Self> {
        let name = |part: &str| format!("blk.{index}.{part}.weight");
        let &Config { family, width, inner_width: inner, heads, .. } = config;
        let (queries, shared) = (heads.queries * heads.size, heads.shared * heads.size);

        let [query, key, value] = if loader.rows_of(&name("attn_qkv")).is_some() {
            loader.stacked(&name("attn_qkv"), [queries, shared, shared], width)?
        } else {
            let mut read = |part, rows| loader.matrix(&name(part), rows, width);
            [read("attn_q", queries)?, read("attn_k", shared)?, read("attn_v", shared)?]
        };
        let output = loader.matrix(&name("attn_output"), width, queries)?;
        let [gate, up] = if family == Family::Phi3 {
            loader.stacked(&name("ffn_up"), [inner, inner], width)?
        } else {
            [loader.matrix(&name("ffn_gate"), inner, width)?, loader.matrix(&name("ffn_up"), inner, width)?]
        };
        let slots = [query, key, value, output, gate, up, loader.matrix(&name("ffn_down"), width, inner)?];
        let parts = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"];
        let bias = |(part, slot): (_, &Slot)| loader.optional_vector(&format!("blk.{index}.{part}.bias"), slot.rows);
        let biases = parts.into_iter().zip(&slots).map(bias).collect::<Result<_>>()?;

        let before_attention = loader.vector(&name("attn_norm"), width)?;
        let before_feed_forward = loader.vector(&name("ffn_norm"), width)?;
        let mut norm_if = |has: bool, part, len| has.then(|| loader.vector(&name(part), len)).transpose();
        let norms_after = matches!(family, Family::Gemma2 | Family::Gemma3);
        Ok(Self {
            slots,
            biases,
            before_attention,
            before_feed_forward,
            after_attention: norm_if(norms_after, "post_attention_norm", width)?,
            after_feed_forward: norm_if(norms_after, "post_ffw_norm", width)?,
            query_norm: norm_if(family == Family::Gemma3, "attn_q_norm", heads.size)?,
            key_norm: norm_if(family == Family::Gemma3, "attn_k_norm", heads.size)?,
        })
    }

    pub fn slot(&self, projection: Projection) -> &Slot {
        &self.slots[projection as usize]
    }

    pub fn bias(&self, projection: Projection) -> Option<&[f32]> {
        self.biases[projection as usize].as_deref()
    }
}
