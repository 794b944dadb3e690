//! `config.json`, and the metadata that llama.cpp expects in its place.

use std::f64::consts::TAU;
use std::path::Path;

use serde::Deserialize;

use super::header::{Field, Metadata};
use crate::Result;
use crate::files::{damaged, read_json, unsupported};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// GGUF files call Mistral "llama" too.
    #[serde(alias = "mistral")]
    Llama,
    Phi3,
    Gemma,
    Gemma2,
}

#[derive(Deserialize)]
pub struct Config {
    #[serde(rename = "model_type")]
    pub kind: Kind,
    pub vocab_size: u32,
    pub hidden_size: u32,
    pub intermediate_size: u32,
    pub num_hidden_layers: u32,
    pub num_attention_heads: u32,
    pub tie_word_embeddings: Option<bool>,
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    max_position_embeddings: u32,
    original_max_position_embeddings: Option<u32>,
    rms_norm_eps: f32,
    sliding_window: Option<u32>,
    attn_logit_softcapping: Option<f32>,
    final_logit_softcapping: Option<f32>,
    rope_theta: Option<f64>,
    partial_rotary_factor: Option<f64>,
    rope_scaling: Option<Rope>,
    /// Where Transformers 5 keeps the three above.
    rope_parameters: Option<Rope>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rope {
    rope_type: Option<String>,
    r#type: Option<String>,
    rope_theta: Option<f64>,
    partial_rotary_factor: Option<f64>,
    original_max_position_embeddings: Option<u32>,
    factor: Option<f64>,
    low_freq_factor: Option<f64>,
    high_freq_factor: Option<f64>,
    long_factor: Vec<f32>,
    short_factor: Vec<f32>,
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        let json: serde_json::Value = read_json(&path)?;
        if Kind::deserialize(&json["model_type"]).is_err() {
            let what = format!("the model type {}, only llama, mistral, phi3, gemma and gemma2", json["model_type"]);
            return Err(unsupported(&path, what));
        }
        let config = Self::deserialize(json).map_err(|error| damaged(&path, error.to_string()))?;
        config.check(&path)?;
        Ok(config)
    }

    fn check(&self, path: &Path) -> Result<()> {
        let sizes = [self.vocab_size, self.hidden_size, self.intermediate_size, self.num_hidden_layers];
        if sizes.contains(&0) || self.num_attention_heads == 0 || self.kv_heads() == 0 {
            return Err(damaged(path, "one of its sizes is 0"));
        }
        if self.head_size() == 0 || !self.head_size().is_multiple_of(2) {
            return Err(damaged(path, "its attention heads are not of an even size"));
        }
        let one_a_pair = |factors: &[f32]| factors.len() == self.rotated() as usize / 2;
        match (self.scaling(), self.kind) {
            (None, _) | (Some(("llama3", _)), Kind::Llama) => Ok(()),
            (Some(("longrope" | "su", rope)), Kind::Phi3) => (one_a_pair(&rope.long_factor)
                && one_a_pair(&rope.short_factor))
            .then_some(())
            .ok_or_else(|| damaged(path, "its RoPE factors do not match its heads")),
            (Some((other, _)), _) => Err(unsupported(path, format!("the RoPE scaling {other:?}"))),
        }
    }

    pub fn kv_heads(&self) -> u32 {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub fn head_size(&self) -> u32 {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    pub fn metadata(&self) -> Metadata {
        let mut fields = vec![
            ("vocab_size", Field::Count(self.vocab_size)),
            ("context_length", Field::Count(self.max_position_embeddings)),
            ("embedding_length", Field::Count(self.hidden_size)),
            ("feed_forward_length", Field::Count(self.intermediate_size)),
            ("block_count", Field::Count(self.num_hidden_layers)),
            ("attention.head_count", Field::Count(self.num_attention_heads)),
            ("attention.head_count_kv", Field::Count(self.kv_heads())),
            ("attention.key_length", Field::Count(self.head_size())),
            ("attention.value_length", Field::Count(self.head_size())),
            ("attention.layer_norm_rms_epsilon", Field::Real(self.rms_norm_eps)),
            ("rope.dimension_count", Field::Count(self.rotated())),
            ("rope.freq_base", Field::Real(self.theta() as f32)),
        ];
        let architecture = match self.kind {
            Kind::Llama => "llama",
            Kind::Gemma => "gemma",
            Kind::Phi3 => {
                let trained = self.trained_context();
                fields.push(("attention.sliding_window", Field::Count(self.sliding_window.unwrap_or(0))));
                fields.push(("rope.scaling.original_context_length", Field::Count(trained)));
                if self.scaling().is_some() {
                    let stretch = (self.max_position_embeddings as f32 / trained as f32).max(1.0);
                    let factor = (1.0 + stretch.ln() / (trained as f32).ln()).sqrt();
                    fields.push(("rope.scaling.attn_factor", Field::Real(factor)));
                }
                "phi3"
            }
            Kind::Gemma2 => {
                fields.push(("attention.sliding_window", Field::Count(self.sliding_window.unwrap_or(4096))));
                fields.push(("attn_logit_softcapping", Field::Real(self.attn_logit_softcapping.unwrap_or(50.0))));
                fields.push(("final_logit_softcapping", Field::Real(self.final_logit_softcapping.unwrap_or(30.0))));
                "gemma2"
            }
        };
        let named = fields.into_iter().map(|(key, field)| (format!("{architecture}.{key}"), field));
        [("general.architecture".into(), Field::Text(architecture.into()))].into_iter().chain(named).collect()
    }

    /// What each RoPE frequency is divided by, as GGUF's tensors of those names hold it.
    pub fn rope_factors(&self) -> Vec<(&'static str, Vec<f32>)> {
        match self.scaling() {
            None => vec![],
            Some(("llama3", rope)) => vec![("rope_freqs.weight", self.llama3_factors(rope))],
            Some((_, rope)) => vec![
                ("rope_factors_long.weight", rope.long_factor.clone()),
                ("rope_factors_short.weight", rope.short_factor.clone()),
            ],
        }
    }

    /// Slow waves are stretched by the whole factor, fast ones not at all, and those between by a blend.
    fn llama3_factors(&self, rope: &Rope) -> Vec<f32> {
        let (low, high) = (rope.low_freq_factor.unwrap_or(1.0), rope.high_freq_factor.unwrap_or(4.0));
        let factor = |index: u32| {
            let wavelength = TAU * self.theta().powf(f64::from(index) / f64::from(self.rotated()));
            let turns = f64::from(self.trained_context()) / wavelength;
            let kept = ((turns - low) / (high - low).max(f64::EPSILON)).clamp(0.0, 1.0);
            (1.0 / (kept + (1.0 - kept) / rope.factor.unwrap_or(8.0))) as f32
        };
        (0..self.rotated()).step_by(2).map(factor).collect()
    }

    fn rope(&self) -> Option<&Rope> {
        self.rope_parameters.as_ref().or(self.rope_scaling.as_ref())
    }

    fn scaling(&self) -> Option<(&str, &Rope)> {
        let rope = self.rope()?;
        let kind = rope.rope_type.as_deref().or(rope.r#type.as_deref())?;
        (kind != "default").then_some((kind, rope))
    }

    fn theta(&self) -> f64 {
        self.rope().and_then(|rope| rope.rope_theta).or(self.rope_theta).unwrap_or(10_000.0)
    }

    fn rotated(&self) -> u32 {
        let share = self.rope().and_then(|rope| rope.partial_rotary_factor).or(self.partial_rotary_factor);
        (f64::from(self.head_size()) * share.unwrap_or(1.0).min(1.0)) as u32
    }

    fn trained_context(&self) -> u32 {
        let stated = self.rope().and_then(|rope| rope.original_max_position_embeddings);
        stated.or(self.original_max_position_embeddings).unwrap_or(self.max_position_embeddings)
    }
}
