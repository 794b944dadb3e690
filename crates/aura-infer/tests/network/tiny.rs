//! Tiny models with random weights, kept as Transformers keeps them and written as converters write them.

use std::collections::BTreeMap;
use std::fs::File;

use aura_infer::Network;
use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor};
use tempfile::NamedTempFile;

pub const FAMILIES: [&str; 5] = ["llama", "phi3", "gemma", "gemma2", "gemma3"];
pub const LAYERS: usize = 3;
pub const WIDTH: usize = 64;
pub const INNER: usize = 96;
pub const HEADS: usize = 4;
pub const SHARED: usize = 2;
pub const SIZE: usize = 24;
pub const VOCABULARY: usize = 101;
pub const CONTEXT: usize = 200;
pub const WINDOW: usize = 21;
/// The context that the tiny Phi-3 was "first trained with".
pub const SHORT: usize = 100;

pub type Rows = Vec<Vec<f32>>;

pub struct Random(pub u64);

impl Random {
    pub fn rows(&mut self, rows: usize, columns: usize, middle: f32, spread: f32) -> Rows {
        let mut next = || {
            self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            middle + spread * ((self.0 >> 40) as f32 / (1 << 23) as f32 - 1.0)
        };
        (0..rows).map(|_| (0..columns).map(|_| next()).collect()).collect()
    }
}

pub fn tokens(count: usize) -> Vec<u32> {
    (0..count).map(|i| ((i * i * 31 + i * 7 + 3) % VOCABULARY) as u32).collect()
}

#[derive(Clone)]
pub struct Tiny {
    pub family: &'static str,
    pub keys: BTreeMap<&'static str, Value>,
    pub tensors: BTreeMap<String, Rows>,
}

impl Tiny {
    pub fn new(family: &'static str) -> Self {
        let size = |size: usize| Value::U32(size as u32);
        let mut keys = BTreeMap::from([
            ("block_count", size(LAYERS)),
            ("context_length", size(CONTEXT)),
            ("embedding_length", size(WIDTH)),
            ("feed_forward_length", size(INNER)),
            ("attention.head_count", size(HEADS)),
            ("attention.head_count_kv", size(SHARED)),
            ("attention.key_length", size(SIZE)),
            ("attention.layer_norm_rms_epsilon", Value::F32(1e-5)),
            ("rope.freq_base", Value::F32(500.0)),
        ]);
        let mut vectors = vec![("output_norm", WIDTH)];
        let mut matrices = vec![("token_embd", VOCABULARY, WIDTH)];
        let mut norms = vec![("attn_norm", WIDTH), ("ffn_norm", WIDTH)];
        match family {
            "llama" => vectors.push(("rope_freqs", SIZE / 2)),
            "phi3" => {
                matrices.push(("output", VOCABULARY, WIDTH));
                vectors.extend([("rope_factors_short", 8), ("rope_factors_long", 8)]);
                keys.extend([("rope.dimension_count", size(16)), ("rope.scaling.attn_factor", Value::F32(1.2))]);
                keys.insert("rope.scaling.original_context_length", size(SHORT));
            }
            "gemma2" => {
                keys.extend([("attn_logit_softcapping", Value::F32(3.0)), ("final_logit_softcapping", Value::F32(4.0))])
            }
            "gemma3" => {
                norms.extend([("attn_q_norm", SIZE), ("attn_k_norm", SIZE)]);
                keys.extend([("attention.sliding_window_pattern", size(3)), ("rope.scaling.factor", Value::F32(8.0))]);
            }
            _ => {}
        }
        if matches!(family, "gemma2" | "gemma3") {
            norms.extend([("post_attention_norm", WIDTH), ("post_ffw_norm", WIDTH)]);
        }
        if !matches!(family, "llama" | "gemma") {
            keys.insert("attention.sliding_window", size(WINDOW));
        }

        let (mut random, mut tensors) = (Random(7), BTreeMap::new());
        let mut add = |prefix: &str, vectors: &[(&str, usize)], matrices: &[(&str, usize, usize)]| {
            tensors
                .extend(vectors.iter().map(|&(name, len)| (format!("{prefix}{name}"), random.rows(1, len, 1.0, 0.5))));
            for &(name, rows, columns) in matrices {
                tensors.insert(format!("{prefix}{name}"), random.rows(rows, columns, 0.0, 0.2));
            }
        };
        add("", &vectors, &matrices);
        let (queries, shared) = (HEADS * SIZE, SHARED * SIZE);
        let mut matrices = vec![("attn_output", WIDTH, queries), ("ffn_down", WIDTH, INNER)];
        if family == "phi3" {
            matrices.extend([("attn_qkv", queries + 2 * shared, WIDTH), ("ffn_up", 2 * INNER, WIDTH)]);
        } else {
            matrices.extend([("attn_q", queries, WIDTH), ("attn_k", shared, WIDTH), ("attn_v", shared, WIDTH)]);
            matrices.extend([("ffn_gate", INNER, WIDTH), ("ffn_up", INNER, WIDTH)]);
        }
        (0..LAYERS).for_each(|layer| add(&format!("blk.{layer}."), &norms, &matrices));
        Self { family, keys, tensors }
    }

    pub fn write(&self, dtype: GgmlDType) -> NamedTempFile {
        let mut keys = vec![("general.architecture".to_owned(), Value::String(self.family.into()))];
        keys.extend(self.keys.iter().map(|(key, value)| (format!("{}.{key}", self.family), value.clone())));
        let mut tensors = Vec::new();
        for (name, rows) in &self.tensors {
            let mut tensor = Tensor::new(rows.clone(), &Device::Cpu).unwrap();
            if self.family == "llama" && (name.ends_with("attn_q") || name.ends_with("attn_k")) {
                let halves = tensor.reshape(((), 2, SIZE / 2, WIDTH)).unwrap();
                tensor = halves.transpose(1, 2).unwrap().reshape(((), WIDTH)).unwrap();
            }
            let dtype = if rows.len() == 1 { GgmlDType::F32 } else { dtype };
            tensors.push((format!("{name}.weight"), QTensor::quantize(&tensor, dtype).unwrap()));
        }
        fn borrowed<T>(entries: &[(String, T)]) -> Vec<(&str, &T)> {
            entries.iter().map(|(name, entry)| (name.as_str(), entry)).collect()
        }
        let file = NamedTempFile::new().unwrap();
        gguf_file::write(&mut File::create(&file).unwrap(), &borrowed(&keys), &borrowed(&tensors)).unwrap();
        file
    }

    pub fn open(&self, dtype: GgmlDType) -> Network {
        Network::open(self.write(dtype), 2).unwrap()
    }
}

/// The size of the difference, as a share of the size of `expected`.
pub fn distance(got: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(got.len(), expected.len());
    let difference: f32 = got.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (difference / expected.iter().map(|b| b * b).sum::<f32>()).sqrt()
}
