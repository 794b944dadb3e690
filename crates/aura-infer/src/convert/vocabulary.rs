//! A folder's tokenizer files, as GGUF metadata.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::header::{Field, Metadata};
use crate::files::{damaged, read_json, read_json_if_there, unsupported};
use crate::tokenizer::{SPACE_MARK, TokenType, byte_of_piece, words};
use crate::{Error, Result};

#[derive(Deserialize)]
struct TokenizerFile {
    model: Bpe,
    #[serde(default)]
    added_tokens: Vec<Added>,
    #[serde(default)]
    normalizer: Value,
    #[serde(default)]
    pre_tokenizer: Value,
    #[serde(default)]
    post_processor: Value,
}

#[derive(Deserialize)]
struct Bpe {
    vocab: HashMap<String, usize>,
    merges: Vec<Merge>,
    #[serde(default)]
    byte_fallback: bool,
    unk_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Merge {
    Spaced(String),
    Pair(String, String),
}

#[derive(Deserialize)]
struct Added {
    id: usize,
    content: String,
    special: bool,
}

/// `size` is the model's count of tokens, which is often rounded up from the tokenizer's.
pub fn metadata(folder: &Path, size: usize) -> Result<Metadata> {
    let path = folder.join("tokenizer.json");
    let file: TokenizerFile = read_json(&path)?;
    let settings: Value = read_json_if_there(&folder.join("tokenizer_config.json"))?.unwrap_or_default();
    let config: Value = read_json(&folder.join("config.json"))?;
    let (tokens, types) =
        file.tokens(size).ok_or_else(|| damaged(&path, format!("it has more LLM tokens than the model's {size}")))?;

    let mut fields = file.algorithm(&tokens).ok_or_else(|| unsupported(&path, "its pre-tokenizer"))?;
    for (key, role) in [
        ("bos_token_id", "bos_token"),
        ("eos_token_id", "eos_token"),
        ("unknown_token_id", "unk_token"),
        ("padding_token_id", "pad_token"),
    ] {
        let text = settings[role].as_str().or(settings[role]["content"].as_str());
        let named = text.and_then(|text| tokens.iter().position(|token| token == text));
        let id = named.or(config[format!("{role}_id")].as_u64().map(|id| id as usize)).filter(|&id| id < size);
        fields.extend(id.map(|id| (key, Field::Count(id as u32))));
    }
    let adds_bos = settings["add_bos_token"].as_bool().unwrap_or_else(|| file.adds_bos());
    fields.push(("add_bos_token", Field::Flag(adds_bos)));
    fields.push(("tokens", Field::Texts(tokens)));
    fields.push(("token_type", Field::Integers(types.into_iter().map(|kind| kind as i32).collect())));

    let named = fields.into_iter().map(|(key, field)| (format!("tokenizer.ggml.{key}"), field));
    let template = chat_template(folder, &settings)?;
    Ok(named.chain(template.map(|text| ("tokenizer.chat_template".into(), Field::Text(text)))).collect())
}

fn chat_template(folder: &Path, settings: &Value) -> Result<Option<String>> {
    let path = folder.join("chat_template.jinja");
    if path.exists() {
        return std::fs::read_to_string(&path).map(Some).map_err(|error| Error::file(&path, error));
    }
    let given = &settings["chat_template"];
    let default = given.as_array().and_then(|all| all.iter().find(|each| each["name"] == "default"));
    Ok(default.map_or(given, |each| &each["template"]).as_str().map(str::to_owned))
}

impl TokenizerFile {
    fn tokens(&self, size: usize) -> Option<(Vec<String>, Vec<TokenType>)> {
        let mut ids = self.model.vocab.values().chain(self.added_tokens.iter().map(|added| &added.id));
        if ids.any(|&id| id >= size) {
            return None;
        }
        let mut tokens: Vec<_> = (0..size).map(|id| (format!("[PAD{id}]"), TokenType::Unused)).collect();
        for (text, &id) in &self.model.vocab {
            let is_byte = self.model.byte_fallback && byte_of_piece(text).is_some();
            tokens[id] = (text.clone(), if is_byte { TokenType::Byte } else { TokenType::Normal });
        }
        for Added { id, content, special } in &self.added_tokens {
            let kind = match special {
                true if self.model.unk_token.as_ref() == Some(content) => TokenType::Unknown,
                true => TokenType::Control,
                // Text holds spaces and not their marks, so only merging can reach these.
                false if content.contains(SPACE_MARK) => TokenType::Normal,
                false => TokenType::UserDefined,
            };
            tokens[*id] = (content.clone(), kind);
        }
        Some(tokens.into_iter().unzip())
    }

    fn algorithm(&self, tokens: &[String]) -> Option<Vec<(&'static str, Field)>> {
        let merges = self.model.merges.iter().map(|merge| match merge {
            Merge::Spaced(both) => both.clone(),
            Merge::Pair(left, right) => format!("{left} {right}"),
        });
        if !self.model.byte_fallback {
            let patterns = steps(&self.pre_tokenizer, "pretokenizers").iter().filter_map(pattern).collect::<Vec<_>>();
            let name = words::name_of(&patterns)?;
            return Some(vec![
                ("model", Field::Text("gpt2".into())),
                ("pre", Field::Text(name.into())),
                ("merges", Field::Texts(merges.collect())),
            ]);
        }
        // SentencePiece makes the piece of the highest score first, which is that of the earliest merge.
        let mut ranks = HashMap::new();
        for merge in merges {
            let next = ranks.len();
            ranks.entry(merge.replacen(' ', "", 1)).or_insert(next);
        }
        let scores = tokens.iter().map(|token| -(*ranks.get(token).unwrap_or(&ranks.len()) as f32));
        Some(vec![
            ("model", Field::Text("llama".into())),
            ("pre", Field::Text("default".into())),
            ("scores", Field::Reals(scores.collect())),
            ("add_space_prefix", Field::Flag(self.adds_space())),
        ])
    }

    fn adds_space(&self) -> bool {
        let marks = |step: &Value| {
            step["type"] == "Metaspace" && step["prepend_scheme"] != "never" && step["add_prefix_space"] != false
        };
        steps(&self.normalizer, "normalizers").iter().any(|step| step["type"] == "Prepend")
            || steps(&self.pre_tokenizer, "pretokenizers").iter().any(marks)
    }

    fn adds_bos(&self) -> bool {
        steps(&self.post_processor, "processors").iter().any(|step| step["single"][0]["SpecialToken"].is_object())
    }
}

/// A stage is one step, or a sequence of them under `key`.
fn steps<'a>(stage: &'a Value, key: &str) -> &'a [Value] {
    stage[key].as_array().map_or(std::slice::from_ref(stage), Vec::as_slice)
}

/// What a step splits by, if it splits. One that is not understood gets a pattern that names no pre-tokenizer.
fn pattern(step: &Value) -> Option<&str> {
    match step["type"].as_str() {
        Some("ByteLevel") if step["add_prefix_space"] != true => (step["use_regex"] != false).then_some(words::GPT2),
        Some("Digits") if step["individual_digits"] == true => Some(words::DIGIT),
        _ => Some(step["pattern"]["Regex"].as_str().unwrap_or_default()),
    }
}
