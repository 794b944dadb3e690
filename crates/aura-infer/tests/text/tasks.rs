use std::cell::Cell;
use std::collections::HashMap;
use std::sync::LazyLock;

use aura_infer::{Adapter, Call, Completion, Labels, Model, Rationale, Shape, Stopped};
use proptest::prelude::*;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::support::{Folder, WIDTH, awkward_text, noise, seeded, write_json};
use crate::vocabularies::{sentencepiece, smollm};

static MODELS: LazyLock<[Model; 3]> = LazyLock::new(|| {
    [("llama", smollm()), ("phi3", sentencepiece(true)), ("gemma", sentencepiece(false))]
        .map(|(family, tokenizer)| Folder::new(family, tokenizer).model())
});
const LABELS: [&str; 4] = ["the", "there", "the \"end\"", "é"];

fn llama() -> Model {
    Folder::new("llama", smollm()).model()
}

fn scored(model: &Model, text: &str, call: &Call) -> Completion<Vec<f32>> {
    model.score("Sort it.", text, &Labels::new(&LABELS).unwrap(), call).unwrap()
}

fn are_close(a: &Completion<Vec<f32>>, b: &Completion<Vec<f32>>) -> bool {
    let mut pairs = a.answer.as_ref().unwrap().iter().zip(b.answer.as_ref().unwrap());
    pairs.all(|(a, b)| (a - b).abs() < 1e-3) && (a.tokens_in, a.tokens_out) == (b.tokens_in, b.tokens_out)
}

/// Whether the text is the chosen phrases, each perhaps with a capital, and joiners between them.
fn keeps_to(text: &str, chosen: &[&str]) -> bool {
    let Some((phrase, later)) = chosen.split_first() else { return false };
    let first = phrase.chars().next().unwrap();
    let capital = first.to_uppercase().collect::<String>() + &phrase[first.len_utf8()..];
    [phrase, &*capital].iter().filter_map(|spelt| text.strip_prefix(spelt)).any(|rest| match later {
        [] => matches!(rest, "" | "."),
        _ => [", and ", ". ", " "]
            .iter()
            .filter_map(|joiner| rest.strip_prefix(joiner))
            .any(|rest| keeps_to(rest, later)),
    })
}

fn any_field() -> impl Strategy<Value = Value> {
    let choice = prop_oneof![awkward_text().prop_map(Value::from), (0..200).prop_map(Value::from), Just(Value::Null)];
    prop_oneof![
        3 => "(string|number|integer|boolean)\\??".prop_map(Value::from),
        1 => prop::collection::vec(choice, 1..4).prop_map(Value::from),
    ]
}

fn fits(value: &Value, field: &Value) -> bool {
    match field.as_str() {
        None => field.as_array().unwrap().contains(value),
        Some(name) if value.is_null() => name.ends_with('?'),
        Some("string" | "string?") => value.is_string(),
        Some("number" | "number?") => value.is_number(),
        Some("integer" | "integer?") => value.is_i64(),
        Some(_) => value.is_boolean(),
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_rationale_holds_its_phrases_and_nothing_else(
        model in 0..3_usize,
        title in awkward_text(),
        others in prop::collection::vec(awkward_text(), 0..6),
        max_chars in 15..120_usize,
    ) {
        let phrases: Vec<&str> = others.iter().map(String::as_str).chain(["load 81 of 100"]).collect();
        let outcome = MODELS[model].rationale(&title, &phrases, max_chars, &Call::default()).unwrap();
        let Rationale { chosen, text } = outcome.answer.unwrap();
        let used: Vec<&str> = chosen.iter().map(|&place| phrases[place].trim()).collect();
        prop_assert!(keeps_to(&text, &used), "{:?}", text);
        prop_assert!(text.chars().count() <= max_chars);
        prop_assert!(used.iter().enumerate().all(|(place, phrase)| !used[..place].contains(phrase)));
    }

    #[test]
    fn a_filled_shape_has_each_field_of_its_type(
        model in 0..3_usize,
        text in awkward_text(),
        fields in prop::collection::vec(("[a-z\"é ]{0,4}", any_field()), 1..3),
    ) {
        let fields: Map<String, Value> = fields.into_iter().collect();
        let shape = Shape::from_json(&fields.clone().into()).unwrap();
        let filled = MODELS[model].fill("Read it.", &text, &shape, &Call::default()).unwrap().answer.unwrap();
        prop_assert!(filled.keys().eq(fields.keys()));
        prop_assert!(filled.values().zip(fields.values()).all(|(value, field)| fits(value, field)), "{:?}", filled);
    }

    #[test]
    fn scores_sum_to_one(model in 0..3_usize, labels in prop::collection::btree_set("(the|re|\"|\\.| |é){0,3}a?t", 2..6)) {
        let labels: Vec<&str> = labels.iter().map(String::as_str).collect();
        let Ok(checked) = Labels::new(&labels) else { return Err(TestCaseError::reject("two differ only in blanks")) };
        let scores = MODELS[model].score("Sort it.", "Hi", &checked, &Call::default()).unwrap().answer.unwrap();
        prop_assert_eq!(scores.len(), labels.len());
        prop_assert!((scores.iter().sum::<f32>() - 1.0).abs() < 1e-4 && scores.iter().all(|&score| score >= 0.0));
    }
}

#[test]
fn only_a_plain_word_gets_a_capital() {
    for (phrase, expected) in [
        ("leave by 8", "Leave by 8."),
        ("iPhone is low", "iPhone is low."),
        ("µg are up", "µg are up."),
        ("ana@example.org wrote", "ana@example.org wrote."),
        ("who is in?", "Who is in?"),
    ] {
        assert_eq!(MODELS[0].rationale("", &[phrase], 50, &Call::default()).unwrap().answer.unwrap().text, expected);
    }
}

#[test]
fn what_came_before_changes_neither_an_answer_nor_its_cost() {
    let (model, call) = (llama(), Call::default());
    let first = scored(&model, "the rent", &call);
    for text in ["the rent", "the rent is due", "lunch"] {
        scored(&model, text, &call);
        model.rationale(text, &["a", "b", "c"], 50, &call).unwrap();
        assert!(are_close(&scored(&model, "the rent", &call), &first));
    }
    assert_ne!(scored(&model, "the tent", &call).answer, first.answer);
}

fn adapter(model: &Model, seed: u64) -> Adapter {
    let folder = TempDir::new().unwrap();
    let name = |half| format!("base_model.model.model.layers.0.self_attn.o_proj.lora_{half}.weight");
    let tensors = HashMap::from([(name("A"), noise((4, WIDTH), seed)), (name("B"), noise((WIDTH, 4), seed + 1))]);
    candle_core::safetensors::save(&tensors, folder.path().join("adapter_model.safetensors")).unwrap();
    let config = json!({"peft_type": "LORA", "r": 4, "lora_alpha": 32, "target_modules": ["o_proj"]});
    write_json(&folder.path().join("adapter_config.json"), &config);
    model.network().adapter(&folder).unwrap()
}

#[test]
fn adapters_take_turns_on_any_thread_without_mixing() {
    let alone = [None, Some(50), Some(60)].map(|seed| {
        let model = llama();
        let adapter = seed.map(|seed| adapter(&model, seed));
        scored(&model, "Hi", &Call { adapter: adapter.as_ref(), ..Call::default() })
    });
    assert!(!are_close(&alone[0], &alone[1]) && !are_close(&alone[1], &alone[2]));

    let model = llama();
    let adapters = [None, Some(adapter(&model, 50)), Some(adapter(&model, 60))];
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for (adapter, expected) in adapters.iter().zip(&alone).cycle().take(12) {
                    let call = Call { adapter: adapter.as_ref(), ..Call::default() };
                    assert!(are_close(&scored(&model, "Hi", &call), expected));
                }
            });
        }
    });
}

#[test]
fn a_call_never_passes_its_allowance() {
    let model = llama();
    let whole = scored(&model, "Hi", &Call::default());
    let needed = whole.tokens_in + whole.tokens_out;
    assert!(are_close(&scored(&model, "Hi", &Call { tokens: needed, ..Call::default() }), &whole));
    for tokens in 0..needed {
        let cut = scored(&model, "Hi", &Call { tokens, ..Call::default() });
        assert_eq!(cut.answer, Err(Stopped::Allowance));
        assert!(cut.tokens_in + cut.tokens_out <= tokens);
        assert!(tokens < needed - 1 || cut.tokens_in == whole.tokens_in, "what was read is reported");
    }
}

#[test]
fn a_call_stopped_at_any_point_leaves_the_model_sound() {
    let whole = scored(&llama(), "Hi", &Call::default());
    for allowed in 0.. {
        let (model, asked) = (llama(), Cell::new(0));
        let stop = || asked.replace(asked.get() + 1) >= allowed;
        let cut = scored(&model, "Hi", &Call { stop: &stop, ..Call::default() });
        if cut.answer.is_ok() {
            assert!(allowed > 3 && asked.get() == allowed);
            break;
        }
        assert_eq!((cut.answer, cut.tokens_in), (Err(Stopped::Asked), if allowed == 0 { 0 } else { whole.tokens_in }));
        assert!(are_close(&scored(&model, "Hi", &Call::default()), &whole));
    }
}

#[test]
fn text_that_does_not_fit_is_not_read() {
    for length in [2_000, 10_000_000] {
        let outcome = scored(&MODELS[0], &"z".repeat(length), &Call::default());
        assert_eq!(outcome, Completion { answer: Err(Stopped::Context), tokens_in: 0, tokens_out: 0 });
    }
}

#[test]
fn a_request_that_makes_no_sense_is_an_error() {
    let (model, call) = (&MODELS[0], Call::default());
    for labels in [&[][..], &["a"], &["a", "a"], &["a", "a "], &["a", " "]] {
        assert!(Labels::new(labels).unwrap_err().to_string().contains("label"));
    }
    for phrases in [&[][..], &[" "], &["too long to fit"]] {
        assert!(model.rationale("", phrases, 10, &call).unwrap_err().to_string().contains("phrase"));
    }
    for field in [json!("date"), json!([]), json!([[1]]), json!({"b": "string"})] {
        assert!(Shape::from_json(&json!({"a": field})).unwrap_err().to_string().contains("the field \"a\""));
    }
    assert!(Shape::from_json(&json!({})).is_err());
}
