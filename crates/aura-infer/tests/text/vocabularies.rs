//! Small `tokenizer.json` files of each kind.

use serde_json::{Map, Value, json};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::{OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer};

pub const CONTROLS: [&str; 10] =
    ["<unk>", "<s>", "</s>", "<|im_start|>", "<|im_end|>", "<|user|>", "<|end|>", "<|endoftext|>", "[INST]", "[/INST]"];
const WORDS: [&str; 19] = [
    " the", " there", "aaaa", "    ", "\n\n", " \n", "'ll", "'LL", "1234", " 12,5", "0.5}", " null", " \"a\",", "\\\"",
    "é", "नम", "!!?", "<s>x", "HelloThe",
];

pub fn gpt2() -> Value {
    byte_level(json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true}), false)
}

pub fn smollm() -> Value {
    let steps = [json!({"type": "Digits", "individual_digits": true}), gpt2()["pre_tokenizer"].take()];
    byte_level(json!({"type": "Sequence", "pretokenizers": steps}), false)
}

pub fn llama3() -> Value {
    split_by(concat!(
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+",
        r"|\s+(?!\S)|\s+"
    ))
}

pub fn split_by(pattern: &str) -> Value {
    let steps = [
        json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false}),
        json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": false}),
    ];
    byte_level(json!({"type": "Sequence", "pretokenizers": steps}), true)
}

/// Llama 2 and Phi-3 put a space before the text, and Gemma does not.
pub fn sentencepiece(adds_space: bool) -> Value {
    let bytes = (0..=255).map(|byte| format!("<0x{byte:02X}>"));
    let letters = ('!'..='~').chain("▁\néनम".chars()).map(String::from);
    let mut file = bpe(bytes.chain(letters).collect(), WORDS.map(|word| word.replace(' ', "▁")));
    let mut steps = vec![json!({"type": "Replace", "pattern": {"String": " "}, "content": "▁"})];
    steps.extend(adds_space.then(|| json!({"type": "Prepend", "prepend": "▁"})));
    file["normalizer"] = json!({"type": "Sequence", "normalizers": steps});
    file["model"]["byte_fallback"] = true.into();
    file["model"]["unk_token"] = "<unk>".into();
    file
}

fn byte_level(pre_tokenizer: Value, ignore_merges: bool) -> Value {
    let masked = |word: &str| {
        let mut text = PreTokenizedString::from(word);
        ByteLevel::new(false, false, false).pre_tokenize(&mut text).unwrap();
        text.get_splits(OffsetReferential::Original, OffsetType::Byte)[0].0.to_owned()
    };
    let mut alphabet: Vec<String> = ByteLevel::alphabet().into_iter().map(String::from).collect();
    alphabet.sort();
    let mut file = bpe(alphabet, WORDS.map(masked));
    file["pre_tokenizer"] = pre_tokenizer;
    file["model"]["ignore_merges"] = ignore_merges.into();
    file
}

/// Each stretch of each word is a token, made from any two that spell it.
fn bpe(alphabet: Vec<String>, words: [String; WORDS.len()]) -> Value {
    let mut tokens: Vec<String> = CONTROLS.map(String::from).into_iter().chain(alphabet).collect();
    let mut merges = vec![];
    for length in 2..10 {
        for word in &words {
            for letters in word.chars().collect::<Vec<_>>().windows(length) {
                let token = String::from_iter(letters);
                if !tokens.contains(&token) && !token.contains("<s>") {
                    let halves =
                        (1..length).map(|at| [String::from_iter(&letters[..at]), String::from_iter(&letters[at..])]);
                    merges.extend(halves);
                    tokens.push(token);
                }
            }
        }
    }
    let added = |(id, content): (usize, &str)| {
        json!({"id": id, "content": content, "special": true, "single_word": false, "lstrip": false, "rstrip": false,
               "normalized": false})
    };
    let vocab: Map<String, Value> = tokens.into_iter().zip((0..).map(Value::from)).collect();
    json!({
        "version": "1.0",
        "added_tokens": CONTROLS.into_iter().enumerate().map(added).collect::<Vec<_>>(),
        "model": {"type": "BPE", "vocab": vocab, "merges": merges},
    })
}
