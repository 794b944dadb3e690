//! Filling a JSON shape. The keys and the punctuation are ours, and the model writes only the values.

use serde_json::{Map, Value};

use super::choice::choose;
use super::run::{Halt, Run};
use super::shape::{Field, Kind};
use super::value::{Reading, read};
use super::{Call, Completion, Model, Shape};
use crate::Result;

impl Model {
    /// The answer has each of the shape's fields, in its order and of its type.
    pub fn fill(
        &self,
        instruction: &str,
        text: &str,
        shape: &Shape,
        call: &Call,
    ) -> Result<Completion<Map<String, Value>>> {
        let instruction = format!("{}\nAnswer in JSON: {shape}", instruction.trim());
        self.ask(&instruction, text, call, |run| {
            let (mut filled, mut answer) = (Map::new(), String::from("{"));
            for (place, (name, field)) in shape.fields.iter().enumerate() {
                answer += &format!("{}:", Value::from(name.as_str()));
                let end = if place + 1 < shape.fields.len() { ", " } else { "}" };
                let value = match field {
                    Field::Free { kind, nullable } => write(run, &answer, *kind, *nullable)?,
                    Field::OneOf(choices) => {
                        let answers: Vec<_> = choices.iter().map(|choice| format!("{answer} {choice}{end}")).collect();
                        choices[choose(run, &answers)?].clone()
                    }
                };
                answer += &format!(" {value}{end}");
                filled.insert(name.clone(), value);
            }
            Ok(filled)
        })
    }
}

/// Greedy decoding of one value, a token at a time.
fn write(run: &mut Run, answer: &str, kind: Kind, nullable: bool) -> std::result::Result<Value, Halt> {
    let tokenizer = &run.model.tokenizer;
    let opening = if kind == Kind::String && !nullable { " \"" } else { "" };
    let (mut tokens, mut written) = (run.encode(&format!("{answer}{opening}")), opening.as_bytes().to_vec());
    loop {
        let mut trial = written.clone();
        let mut allows = |id: &u32| {
            trial.truncate(written.len());
            trial.extend(tokenizer.bytes(*id));
            trial.len() > written.len() && read(&trial, kind, nullable) != Reading::Dead
        };
        let vocabulary = 0..tokenizer.size() as u32;
        // Inside a string nearly every token is allowed, and it is quicker to check only those that would win.
        let only: Option<Vec<u32>> =
            (!written.starts_with(b" \"")).then(|| vocabulary.clone().filter(&mut allows).collect());
        let logits = run.logits(&tokens, only.as_deref())?;
        let mut best: Option<(u32, f32)> = None;
        for (id, logit) in only.unwrap_or_else(|| vocabulary.collect()).into_iter().zip(logits) {
            if best.is_none_or(|(_, highest)| logit > highest) && allows(&id) {
                best = Some((id, logit));
            }
        }
        let (id, _) = best.ok_or_else(|| run.model.damaged("its vocabulary cannot spell JSON"))?;
        tokens.push(id);
        written.extend(tokenizer.bytes(id));
        if let Reading::Done(value) = read(&written, kind, nullable) {
            return Ok(value);
        }
    }
}
