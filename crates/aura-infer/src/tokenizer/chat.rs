//! The chat template. It is rendered once, around two placeholders, so a prompt's own text never passes through Jinja
//! and is never searched for control tokens.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, ErrorKind, context};
use serde_json::json;

use super::algorithm::Algorithm;
use super::{Part, Tokenizer, finder, parts};
use crate::{Gguf, Result};

const SYSTEM: &str = "\u{e000}system\u{e000}";
const USER: &str = "\u{e000}user\u{e000}";
/// Published templates need a few hundred.
const FUEL: u64 = 20_000;
const MOST_BYTES: usize = 4096;

/// For a file with no template that works: by a control token that it has, or else Llama 2's.
const USUAL: [(&str, &str); 4] = [
    ("<start_of_turn>", "<start_of_turn>user\n{system}\n\n{user}<end_of_turn>\n<start_of_turn>model\n"),
    ("<|assistant|>", "<|user|>\n{system}\n\n{user}<|end|>\n<|assistant|>\n"),
    (
        "<|eot_id|>",
        "<|start_header_id|>system<|end_header_id|>\n\n{system}<|eot_id|><|start_header_id|>user<|end_header_id|>\n\n\
         {user}<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n",
    ),
    (
        "<|im_start|>",
        "<|im_start|>system\n{system}<|im_end|>\n<|im_start|>user\n{user}<|im_end|>\n<|im_start|>assistant\n",
    ),
];
const LLAMA2: &str = "[INST] <<SYS>>\n{system}\n<</SYS>>\n\n{user} [/INST]";

enum Piece {
    Control(u32),
    Text(String),
    System,
    User,
}

pub struct Chat {
    pieces: Vec<Piece>,
}

impl Chat {
    pub fn new(file: &Gguf, tokenizer: &Tokenizer) -> Result<Self> {
        let controls = &tokenizer.vocabulary.controls;
        let rendered = rendered(file, tokenizer).unwrap_or_else(|| {
            let usual = USUAL.iter().find(|(marker, _)| controls.iter().any(|(text, _)| text == marker));
            usual.map_or(LLAMA2, |(_, layout)| layout).replace("{system}", SYSTEM).replace("{user}", USER)
        });
        // Phi-3's markers swallow the blanks after them.
        let swallows = file.text("general.architecture") == Some("phi3")
            && matches!(tokenizer.algorithm, Algorithm::SentencePiece { .. });

        let mut pieces = vec![];
        for part in parts(&rendered, &finder(file, controls)?, controls) {
            match part {
                Part::Token(id) => pieces.push(Piece::Control(id)),
                Part::Text(text) => {
                    let text = if swallows { text.trim_start() } else { text };
                    pieces.extend(text.split('\u{e000}').zip([false, true].into_iter().cycle()).map(piece));
                }
            }
        }
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        if let Some(bos) = tokenizer.bos.filter(|&bos| !matches!(pieces[0], Piece::Control(first) if first == bos)) {
            pieces.insert(0, Piece::Control(bos));
        }
        Ok(Self { pieces })
    }

    /// A conversation up to where the model's answer begins.
    pub fn prompt(&self, tokenizer: &Tokenizer, system: &str, user: &str) -> Vec<u32> {
        let (mut tokens, mut text) = (vec![], String::new());
        for piece in &self.pieces {
            match piece {
                Piece::Text(fixed) => text += fixed,
                Piece::System => text += system.trim(),
                Piece::User => text += user.trim(),
                Piece::Control(id) => {
                    tokens.extend(tokenizer.encode(&std::mem::take(&mut text)));
                    tokens.push(*id);
                }
            }
        }
        tokens.extend(tokenizer.encode(&text));
        tokens
    }
}

fn piece((text, is_placeholder): (&str, bool)) -> Piece {
    match text {
        "system" if is_placeholder => Piece::System,
        "user" if is_placeholder => Piece::User,
        _ => Piece::Text(text.into()),
    }
}

/// Some templates refuse a system message, and some drop it. Then it opens the user's.
fn rendered(file: &Gguf, tokenizer: &Tokenizer) -> Option<String> {
    let source = file.text("tokenizer.chat_template")?;
    let spelling = |role: &str| {
        let id = file.integer(&format!("tokenizer.ggml.{role}_token_id"));
        let found = tokenizer.vocabulary.controls.iter().find(|(_, control)| Some(i64::from(*control)) == id);
        found.map_or("", |(text, _)| text)
    };
    let mut jinja = Environment::new();
    jinja.set_fuel(Some(FUEL));
    jinja.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build().ok()?);
    jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    jinja.add_function("raise_exception", |why: String| Err::<(), _>(Error::new(ErrorKind::InvalidOperation, why)));

    let apart = json!([{"role": "system", "content": SYSTEM}, {"role": "user", "content": USER}]);
    let folded = json!([{"role": "user", "content": format!("{SYSTEM}\n\n{USER}")}]);
    [apart, folded].into_iter().find_map(|messages| {
        let given = context! {
            messages => Serde(messages),
            add_generation_prompt => true,
            bos_token => spelling("bos"),
            eos_token => spelling("eos"),
        };
        let text = jinja.render_str(source, given).ok()?;
        let is_whole =
            [SYSTEM, USER].iter().all(|mark| text.matches(mark).count() == 1) && text.matches('\u{e000}').count() == 4;
        (is_whole && text.len() <= MOST_BYTES).then_some(text)
    })
}
