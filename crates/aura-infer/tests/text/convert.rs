use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;

use aura_infer::{Error, Gguf, Quantization, convert};
use candle_core::quantized::{GgmlDType, gguf_file};
use candle_core::{DType, Device, Tensor};
use serde_json::json;

use crate::support::{Folder, HEAD, WIDTH, noise, write_json};
use crate::vocabularies::{sentencepiece, smollm, split_by};

/// Through Candle's reader, which shares no code with our writer.
fn read(path: &Path, name: &str) -> (GgmlDType, Tensor) {
    let mut file = File::open(path).unwrap();
    let tensor = gguf_file::Content::read(&mut file).unwrap().tensor(&mut file, name, &Device::Cpu).unwrap();
    (tensor.dtype(), tensor.dequantize(&Device::Cpu).unwrap())
}

fn gap(a: &Tensor, b: &Tensor) -> f32 {
    (a - b).unwrap().abs().unwrap().max_all().unwrap().to_scalar().unwrap()
}

fn llama() -> Folder {
    Folder::new("llama", smollm())
}

#[test]
fn weights_survive_to_within_a_step_of_their_quantization() {
    let folder = llama();
    folder.save();
    for (quantization, dtype, step) in
        [(Quantization::Q8_0, GgmlDType::Q8_0, 0.004), (Quantization::Q4_0, GgmlDType::Q4_0, 0.063)]
    {
        let out = folder.convert_as_saved(quantization).unwrap();
        for (from, to, dtype, step) in [
            ("model.layers.0.mlp.down_proj.weight", "blk.0.ffn_down.weight", dtype, step),
            ("model.embed_tokens.weight", "token_embd.weight", GgmlDType::Q8_0, 0.004),
            ("lm_head.weight", "output.weight", GgmlDType::Q8_0, 0.004),
            ("model.norm.weight", "output_norm.weight", GgmlDType::F32, 0.0),
        ] {
            let (found, values) = read(&out, to);
            assert_eq!(found, dtype);
            assert!(gap(&values, &folder.tensors[from]) <= step, "{to}");
        }
    }
}

#[test]
fn only_llama_has_the_halves_of_its_heads_interleaved() {
    let interleaved = (0..WIDTH).map(|row| (row / HEAD * HEAD + row % HEAD / 2 + row % 2 * HEAD / 2) as u32).collect();
    for (family, order) in [("llama", interleaved), ("gemma", Vec::from_iter(0..WIDTH as u32))] {
        let folder = Folder::new(family, sentencepiece(false));
        let order = Tensor::new(order, &Device::Cpu).unwrap();
        let expected = folder.tensors["model.layers.0.self_attn.q_proj.weight"].index_select(&order, 0).unwrap();
        assert!(gap(&read(&folder.convert().unwrap(), "blk.0.attn_q.weight").1, &expected) < 0.004, "{family}");
    }
}

#[test]
fn gemma_norms_gain_one() {
    for (family, from) in [("gemma", "post_attention_layernorm"), ("gemma2", "pre_feedforward_layernorm")] {
        let folder = Folder::new(family, sentencepiece(false));
        let expected = (&folder.tensors[&format!("model.layers.0.{from}.weight")] + 1.0).unwrap();
        assert_eq!(gap(&read(&folder.convert().unwrap(), "blk.0.ffn_norm.weight").1, &expected), 0.0);
    }
}

#[test]
fn llama3_stretches_only_its_slow_waves() {
    let mut folder = llama();
    folder.config["rope_parameters"] = json!({"rope_type": "llama3", "rope_theta": 500_000.0, "factor": 32.0,
        "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 8192});
    let out = folder.convert().unwrap();
    let factors: Vec<f32> = read(&out, "rope_freqs.weight").1.to_vec1().unwrap();
    assert_eq!((&factors[..8], &factors[9..]), (&[1.0; 8][..], &[32.0; 7][..]));
    assert!((factors[8] - 3.292).abs() < 0.001);
    assert_eq!(Gguf::open(out).unwrap().float("llama.rope.freq_base"), Some(500_000.0));
}

#[test]
fn shards_in_half_precision_give_the_same_file() {
    let mut folder = llama();
    let narrow = |tensor: &Tensor| tensor.to_dtype(DType::BF16).unwrap();
    folder.tensors.values_mut().for_each(|tensor| *tensor = narrow(tensor).to_dtype(DType::F32).unwrap());
    let whole = fs::read(folder.convert().unwrap()).unwrap();

    fs::remove_file(folder.path("model.safetensors")).unwrap();
    let mut index = json!({});
    for (number, (name, tensor)) in folder.tensors.iter().enumerate() {
        let shard = format!("part-{number}.safetensors");
        candle_core::safetensors::save(&HashMap::from([(name, narrow(tensor))]), folder.path(&shard)).unwrap();
        index["weight_map"][name] = shard.into();
    }
    write_json(&folder.path("model.safetensors.index.json"), &index);
    assert!(fs::read(folder.convert_as_saved(Quantization::Q8_0).unwrap()).unwrap() == whole);
}

#[test]
fn progress_ends_at_the_files_size_and_stopping_leaves_the_old_file() {
    let folder = llama();
    folder.save();
    let (out, mut heard) = (folder.path("tiny.gguf"), vec![]);
    let mut listen = |done, total| {
        heard.push((done, total));
        true
    };
    convert(folder.home.path(), &out, Quantization::Q8_0, &mut listen).unwrap();
    let old = fs::read(&out).unwrap();
    assert!(heard.is_sorted() && heard.len() > 10);
    assert_eq!(heard.last(), Some(&(old.len() as u64, old.len() as u64)));

    let stopped = convert(folder.home.path(), &out, Quantization::Q4_0, &mut |done, total| done < total / 2);
    assert!(matches!(stopped, Err(Error::Stopped)));
    assert!(fs::read(&out).unwrap() == old);
    assert_eq!(fs::read_dir(folder.home.path()).unwrap().count(), 5);
}

#[test]
fn a_folder_that_would_give_a_wrong_model_is_refused_with_the_cause() {
    type Spoil = fn(&mut Folder);
    let cases: [(Spoil, &str); 9] = [
        (|folder| folder.config["model_type"] = "gpt2".into(), "the model type \"gpt2\""),
        (|folder| folder.config["num_attention_heads"] = 0.into(), "sizes is 0"),
        (|folder| folder.config["intermediate_size"] = 32.into(), "config.json calls for"),
        (|folder| folder.config["num_hidden_layers"] = u32::MAX.into(), "lacks the tensor model.layers.1."),
        (|folder| folder.config["rope_scaling"] = json!({"type": "yarn"}), "the RoPE scaling \"yarn\""),
        (|folder| folder.tokenizer = split_by(r"\w+"), "its pre-tokenizer"),
        (|folder| folder.tokenizer["model"]["vocab"]["far"] = 9999.into(), "more LLM tokens than"),
        (|folder| drop(folder.tensors.insert("lm_head.bias".into(), noise(4, 1))), "the tensor \"lm_head.bias\""),
        (
            |folder| drop(folder.tensors.insert("model.norm.weight".into(), (noise(WIDTH, 1) * f64::NAN).unwrap())),
            "not all numbers",
        ),
    ];
    for (spoil, cause) in cases {
        let mut folder = llama();
        spoil(&mut folder);
        let message = folder.convert().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        assert!(!folder.path("tiny.gguf").exists());
    }
}

#[test]
fn weights_that_are_cut_short_foreign_missing_or_elsewhere_are_named() {
    let folder = llama();
    folder.save();
    let weights = folder.path("model.safetensors");
    let whole = fs::read(&weights).unwrap();
    let message = || folder.convert_as_saved(Quantization::Q8_0).unwrap_err().to_string();
    for kept in [100, whole.len() - 1] {
        fs::write(&weights, &whole[..kept]).unwrap();
        assert!(message().contains("truncated"), "{}", message());
    }
    fs::write(&weights, "version 1 of a pointer to a large file").unwrap();
    assert!(message().contains("not a safetensors file"));
    fs::remove_file(&weights).unwrap();
    assert!(message().contains("model.safetensors: there is no such file"));
    write_json(&folder.path("model.safetensors.index.json"), &json!({"weight_map": {"a": "../other.safetensors"}}));
    assert!(message().contains("a file outside it"));
}
