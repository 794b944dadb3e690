use std::fs;
use std::io::{Seek, Write};

use aura_infer::{Error, Gguf, Network};
use candle_core::quantized::GgmlDType::{F32, Q4_0};
use candle_core::quantized::gguf_file::Value;
use tempfile::TempDir;

use crate::tiny::*;

fn refusal(tiny: &Tiny) -> String {
    Network::open(tiny.write(Q4_0), 1).err().unwrap().to_string()
}

#[test]
fn missing_foreign_and_truncated_files_are_told_apart() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("model.gguf");
    assert!(matches!(Gguf::open(&path), Err(Error::Missing(_))));
    assert!(matches!(Gguf::open(&folder), Err(Error::File(..))));
    fs::write(&path, "<html>Sign in</html>").unwrap();
    assert!(matches!(Gguf::open(&path), Err(Error::Foreign(_))));

    let whole = fs::read(Tiny::new("llama").write(Q4_0)).unwrap();
    for len in (0..600).chain((600..whole.len() - 32).step_by(997)) {
        fs::write(&path, &whole[..len]).unwrap();
        assert!(matches!(Gguf::open(&path), Err(Error::Truncated(_))), "{len} bytes");
    }
}

#[test]
fn metadata_is_read_by_type() {
    let mut tiny = Tiny::new("llama");
    tiny.keys.insert("names", Value::Array(vec![Value::String("é".into()), Value::String(String::new())]));
    tiny.keys.insert("ids", Value::Array(vec![Value::I16(-1), Value::I16(2)]));
    tiny.keys.insert("on", Value::Bool(true));
    let file = Gguf::open(tiny.write(Q4_0)).unwrap();
    assert_eq!(file.texts("llama.names").unwrap(), ["é", ""]);
    assert_eq!((file.integers("llama.ids"), file.floats("llama.ids")), (Some(vec![-1, 2]), Some(vec![-1.0, 2.0])));
    assert_eq!((file.flag("llama.on"), file.integer("llama.block_count")), (Some(true), Some(3)));
    assert_eq!((file.text("llama.on"), file.integers("llama.names"), file.float("absent")), (None, None, None));
}

#[test]
fn an_inconsistent_model_is_refused_with_its_cause() {
    for (key, value, cause) in [
        ("block_count", Value::U32(4), "lacks the tensor blk.3.attn_q.weight"),
        ("block_count", Value::U32(2), "the tensor \"blk.2."),
        ("block_count", Value::U64(u64::MAX), "no usable llama.block_count"),
        ("feed_forward_length", Value::U32(64), "is 96 by 64, and should be 64 by 64"),
        ("attention.head_count", Value::U32(0), "no usable llama.attention.head_count"),
        ("attention.head_count_kv", Value::U32(3), "heads do not fit"),
        ("rope.dimension_count", Value::U32(26), "rope.dimension_count"),
        ("rope.freq_base", Value::F32(f32::NAN), "rope.freq_base"),
        ("rope.scaling.type", Value::String("yarn".into()), "yarn"),
        ("expert_count", Value::U32(8), "experts"),
    ] {
        let mut tiny = Tiny::new("llama");
        tiny.keys.insert(key, value);
        assert!(refusal(&tiny).contains(cause), "{}", refusal(&tiny));
    }
    assert!(refusal(&Tiny::new("mamba")).contains("the architecture \"mamba\""));
}

#[test]
fn weights_that_are_not_numbers_give_an_error() {
    for name in ["blk.1.ffn_up", "blk.1.ffn_norm", "blk.1.attn_k"] {
        let mut tiny = Tiny::new("llama");
        tiny.tensors.get_mut(name).unwrap()[0][3] = f32::NAN;
        let result = Network::open(tiny.write(F32), 1).and_then(|network| network.perplexity(&[1, 2], None));
        assert!(matches!(result, Err(Error::Damaged(..))), "{name}");
    }
}

#[test]
fn no_damaged_byte_of_the_header_causes_a_panic() {
    let mut file = Tiny::new("phi3").write(Q4_0);
    let (whole, mut refused) = (fs::read(&file).unwrap(), 0);
    for (at, flip) in (0..1500).flat_map(|at| [(at, 0x01), (at, 0xff)]) {
        file.rewind().unwrap();
        file.write_all(&[&whole[..at], &[whole[at] ^ flip]].concat()).unwrap();
        refused += usize::from(Network::open(&file, 1).and_then(|network| network.perplexity(&[1, 2], None)).is_err());
    }
    assert!(refused > 2000);
}
