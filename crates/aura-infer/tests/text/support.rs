use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use aura_infer::{Model, Quantization, Result, convert};
use candle_core::{Device, Shape, Tensor};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::vocabularies::CONTROLS;

pub const WIDTH: usize = 64;
pub const HEAD: usize = 32;
const INNER: usize = 96;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Blanks of every kind, contractions, figures, several scripts, and the spellings of control tokens.
pub fn awkward_text() -> impl Strategy<Value = String> {
    let part = prop_oneof![
        3 => "[ \n\r\t\u{a0}\u{3000}]{1,5}",
        4 => "the|there|The|Hello|a{1,7}|'ll|'LL|'s|1234|12,5|null|[!?.\"\\\\/]{1,3}|é|e\u{301}|नमस्ते|٣²|👩‍👩‍👧|<0x41>",
        1 => prop::sample::select(&CONTROLS[..]).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(part, 0..12).prop_map(|parts| parts.concat())
}

pub fn noise(shape: impl Into<Shape>, seed: u64) -> Tensor {
    let (shape, mut state) = (shape.into(), seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let values = (0..shape.elem_count()).map(|_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 40) as f32 / (1 << 24) as f32 - 0.5
    });
    Tensor::from_iter(values, &Device::Cpu).unwrap().reshape(shape).unwrap()
}

pub fn write_json(path: &Path, json: &Value) {
    fs::write(path, json.to_string()).unwrap();
}

/// A Hugging Face folder, to be altered and then saved.
pub struct Folder {
    pub config: Value,
    pub tokenizer: Value,
    pub settings: Value,
    pub tensors: HashMap<String, Tensor>,
    pub home: TempDir,
}

impl Folder {
    pub fn new(family: &str, tokenizer: Value) -> Self {
        // Real models have room for more tokens than they use, too.
        let size = tokenizer["model"]["vocab"].as_object().unwrap().len() + 3;
        let mut layer = vec![
            ("input_layernorm", vec![WIDTH]),
            ("post_attention_layernorm", vec![WIDTH]),
            ("self_attn.o_proj", vec![WIDTH, WIDTH]),
            ("mlp.down_proj", vec![WIDTH, INNER]),
        ];
        if family == "phi3" {
            layer.push(("self_attn.qkv_proj", vec![WIDTH + 2 * HEAD, WIDTH]));
            layer.push(("mlp.gate_up_proj", vec![2 * INNER, WIDTH]));
        } else {
            layer.push(("self_attn.q_proj", vec![WIDTH, WIDTH]));
            layer.extend(["self_attn.k_proj", "self_attn.v_proj"].map(|name| (name, vec![HEAD, WIDTH])));
            layer.extend(["mlp.gate_proj", "mlp.up_proj"].map(|name| (name, vec![INNER, WIDTH])));
        }
        if family == "gemma2" {
            layer.extend(["pre_feedforward_layernorm", "post_feedforward_layernorm"].map(|name| (name, vec![WIDTH])));
        }
        let mut shapes: Vec<_> =
            layer.into_iter().map(|(name, shape)| (format!("model.layers.0.{name}"), shape)).collect();
        shapes.push(("model.norm".into(), vec![WIDTH]));
        shapes.extend(["model.embed_tokens", "lm_head"].map(|name| (name.into(), vec![size, WIDTH])));
        let tensors = shapes.into_iter().zip(1..).map(|((name, shape), seed)| (name + ".weight", noise(shape, seed)));
        Self {
            config: json!({
                "model_type": family, "vocab_size": size, "hidden_size": WIDTH, "intermediate_size": INNER,
                "num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 1,
                "max_position_embeddings": 2048, "rms_norm_eps": 1e-5, "rope_scaling": null,
            }),
            tokenizer,
            settings: json!({"bos_token": "<s>", "eos_token": {"content": "</s>"}}),
            tensors: tensors.collect(),
            home: TempDir::new().unwrap(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn save(&self) {
        write_json(&self.path("config.json"), &self.config);
        write_json(&self.path("tokenizer.json"), &self.tokenizer);
        write_json(&self.path("tokenizer_config.json"), &self.settings);
        candle_core::safetensors::save(&self.tensors, self.path("model.safetensors")).unwrap();
    }

    pub fn convert_as_saved(&self, quantization: Quantization) -> Result<PathBuf> {
        let out = self.path("tiny.gguf");
        convert(self.home.path(), &out, quantization, &mut |_, _| true).map(|()| out)
    }

    pub fn convert(&self) -> Result<PathBuf> {
        self.save();
        self.convert_as_saved(Quantization::Q8_0)
    }

    pub fn model(&self) -> Model {
        Model::open(self.convert().unwrap(), 1).unwrap()
    }
}
