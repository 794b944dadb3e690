//! A model's sizes, and all that differs between the families.

use crate::kernels::{Activation, Heads};
use crate::{Gguf, Result};

/// Above every size of a real model, and small enough that products of two sizes cannot overflow.
const LARGEST: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Llama,
    Phi3,
    Gemma,
    Gemma2,
    Gemma3,
}

use Family::*;

pub struct Config {
    pub family: Family,
    pub layers: usize,
    pub width: usize,
    pub inner_width: usize,
    pub context: usize,
    pub heads: Heads,
    pub epsilon: f32,
    pub activation: Activation,
    pub embedding_scale: f32,
    pub query_scale: f32,
    pub score_cap: Option<f32>,
    pub logit_cap: Option<f32>,
    window: Option<usize>,
    /// One layer in this many sees past the window.
    global_every: Option<usize>,
}

impl Config {
    pub fn read(keys: &Keys) -> Result<Self> {
        let family = keys.family;
        let (layers, width) = (keys.size("block_count")?, keys.size("embedding_length")?);
        let queries = keys.size("attention.head_count")?;
        let shared = keys.optional_size("attention.head_count_kv")?.unwrap_or(queries);
        let size = keys.optional_size("attention.key_length")?.unwrap_or(width / queries);
        if size == 0 || queries % shared != 0 {
            return Err(keys.file.damaged("its numbers of attention heads do not fit together"));
        }
        if keys.optional_size("expert_count")?.is_some() {
            return Err(keys.file.unsupported("mixtures of experts"));
        }
        let gemma = matches!(family, Gemma | Gemma2 | Gemma3);
        // The files do not say that the 27B models scale their queries differently.
        let query_size = if matches!((family, layers), (Gemma2, 46) | (Gemma3, 62)) { width / queries } else { size };
        let window = keys.optional_size("attention.sliding_window")?;
        let pattern = keys.optional_size("attention.sliding_window_pattern")?;
        let (score_cap, logit_cap) = (keys.number("attn_logit_softcapping")?, keys.number("final_logit_softcapping")?);
        let (window, global_every, score_cap, logit_cap) = match family {
            Llama | Gemma => (None, None, None, None),
            Phi3 => (window, None, None, None),
            Gemma2 => (window.or(Some(4096)), pattern.or(Some(2)), score_cap.or(Some(50.0)), logit_cap.or(Some(30.0))),
            Gemma3 => (window, pattern.or(Some(6)), None, logit_cap),
        };
        let epsilon = "attention.layer_norm_rms_epsilon";
        Ok(Self {
            family,
            layers,
            width,
            inner_width: keys.size("feed_forward_length")?,
            context: keys.size("context_length")?,
            heads: Heads { queries, shared, size },
            epsilon: keys.number(epsilon)?.ok_or_else(|| keys.wrong(epsilon))?,
            activation: if gemma { Activation::Gelu } else { Activation::Silu },
            embedding_scale: if gemma { (width as f32).sqrt() } else { 1.0 },
            query_scale: (query_size as f32).sqrt().recip(),
            score_cap,
            logit_cap,
            window,
            global_every,
        })
    }

    pub fn window(&self, layer: usize) -> Option<usize> {
        self.window.filter(|_| self.global_every.is_none_or(|every| !(layer + 1).is_multiple_of(every)))
    }
}

/// The metadata under the architecture's name. Zero stands for absent, as converters write it.
pub struct Keys<'a> {
    pub file: &'a Gguf,
    pub family: Family,
    architecture: &'a str,
}

impl<'a> Keys<'a> {
    pub fn of(file: &'a Gguf) -> Result<Self> {
        let architecture = file.text("general.architecture").ok_or_else(|| file.damaged("it names no architecture"))?;
        if file.text("general.type") == Some("adapter") {
            return Err(file.unsupported("an adapter in place of a model"));
        }
        if file.integer("split.count").is_some_and(|count| count > 1) {
            return Err(file.unsupported("models that are split over several files"));
        }
        let family = match architecture {
            "llama" => Llama,
            "phi3" => Phi3,
            "gemma" => Gemma,
            "gemma2" => Gemma2,
            "gemma3" => Gemma3,
            other => return Err(file.unsupported(format!("the architecture {other:?}; use Llama, Phi-3 or Gemma"))),
        };
        Ok(Self { file, family, architecture })
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.file.text(&self.full(key))
    }

    pub fn size(&self, key: &str) -> Result<usize> {
        self.optional_size(key)?.ok_or_else(|| self.wrong(key))
    }

    pub fn optional_size(&self, key: &str) -> Result<Option<usize>> {
        match self.file.integer(&self.full(key)).map(usize::try_from) {
            None if !self.file.has(&self.full(key)) => Ok(None),
            Some(Ok(size @ ..=LARGEST)) => Ok((size > 0).then_some(size)),
            _ => Err(self.wrong(key)),
        }
    }

    pub fn number(&self, key: &str) -> Result<Option<f32>> {
        match self.file.float(&self.full(key)) {
            None if !self.file.has(&self.full(key)) => Ok(None),
            Some(number @ 0.0..=f32::MAX) => Ok((number > 0.0).then_some(number)),
            _ => Err(self.wrong(key)),
        }
    }

    pub fn wrong(&self, key: &str) -> crate::Error {
        self.file.damaged(format!("it has no usable {}", self.full(key)))
    }

    fn full(&self, key: &str) -> String {
        format!("{}.{key}", self.architecture)
    }
}
