use std::collections::HashMap;
use std::fs;

use aura_infer::Embedder;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::support::{noise, write_json};

const WIDTH: usize = 16;
const MOST_TOKENS: usize = 10;

fn tiny_bert() -> TempDir {
    let words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "rent", "is", "due", "lunch", "today"];
    let mut shapes = vec![
        ("embeddings.word_embeddings.weight".to_owned(), vec![words.len(), WIDTH]),
        ("embeddings.position_embeddings.weight".to_owned(), vec![64, WIDTH]),
        ("embeddings.token_type_embeddings.weight".to_owned(), vec![2, WIDTH]),
    ];
    let dense = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"];
    let dense = dense.into_iter().chain(["intermediate.dense", "output.dense"]).map(|name| (name, vec![WIDTH, WIDTH]));
    let norms = ["attention.output.LayerNorm", "output.LayerNorm"].map(|name| (name, vec![WIDTH]));
    let layer = dense.chain(norms).map(|(name, shape)| (format!("encoder.layer.0.{name}"), shape));
    for (name, shape) in layer.chain([("embeddings.LayerNorm".to_owned(), vec![WIDTH])]) {
        shapes.extend([(format!("{name}.weight"), shape), (format!("{name}.bias"), vec![WIDTH])]);
    }
    let tensors: HashMap<_, _> =
        shapes.into_iter().zip(1..).map(|((name, shape), seed)| (name, noise(shape, seed))).collect();

    let folder = TempDir::new().unwrap();
    candle_core::safetensors::save(&tensors, folder.path().join("model.safetensors")).unwrap();
    let vocab: Map<String, Value> = words.into_iter().map(String::from).zip((0..).map(Value::from)).collect();
    let tokenizer = json!({
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                  "max_input_chars_per_word": 100, "vocab": vocab},
    });
    let config = json!({
        "model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "intermediate_size": WIDTH,
        "max_position_embeddings": 64, "num_attention_heads": 2, "num_hidden_layers": 1, "vocab_size": words.len(),
        "type_vocab_size": 2, "layer_norm_eps": 1e-12,
    });
    write_json(&folder.path().join("tokenizer.json"), &tokenizer);
    write_json(&folder.path().join("config.json"), &config);
    write_json(&folder.path().join("sentence_bert_config.json"), &json!({"max_seq_length": MOST_TOKENS}));
    folder
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
}

#[test]
fn a_text_gets_the_same_unit_vector_alone_as_among_others() {
    let embedder = Embedder::open(tiny_bert()).unwrap();
    let texts = ["lunch", "rent is due today", "", "due is rent today", "ñ 👩‍👩‍👧 \0"].repeat(40);
    let together = embedder.embed(&texts).unwrap();
    for (text, vector) in texts.iter().zip(&together) {
        assert!(distance(vector, &embedder.embed(&[text]).unwrap()[0]) < 1e-5);
        assert!((distance(vector, &[0.0; WIDTH]) - 1.0).abs() < 1e-5);
    }
    assert!(distance(&together[1], &together[3]) > 1e-4, "the order of words counts");
    assert!(embedder.embed(&[]).unwrap().is_empty());
}

#[test]
fn a_long_text_is_read_as_far_as_the_model_reads() {
    let texts = [MOST_TOKENS - 3, MOST_TOKENS - 2, 100_000].map(|count| "rent ".repeat(count) + "é");
    let vectors = Embedder::open(tiny_bert()).unwrap().embed(&texts.each_ref().map(String::as_str)).unwrap();
    assert!(distance(&vectors[1], &vectors[2]) < 1e-6);
    assert!(distance(&vectors[0], &vectors[2]) > 1e-4);
}

#[test]
fn a_file_that_is_cut_short_or_missing_is_named() {
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        let folder = tiny_bert();
        let path = folder.path().join(name);
        let whole = fs::read(&path).unwrap();
        fs::write(&path, &whole[..whole.len() / 2]).unwrap();
        let message = || Embedder::open(&folder).err().unwrap().to_string();
        assert!(message().contains(&format!("{name}: the file is damaged")), "{}", message());
        fs::remove_file(&path).unwrap();
        assert!(message().contains(&format!("{name}: there is no such file")));
    }
}
