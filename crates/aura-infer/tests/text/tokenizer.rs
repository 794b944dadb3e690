use std::sync::LazyLock;

use aura_infer::{Gguf, Tokenizer};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Folder, awkward_text, seeded};
use crate::vocabularies::{CONTROLS, gpt2, llama3, sentencepiece, smollm};

fn ours(file: &Value) -> Tokenizer {
    Tokenizer::new(&Gguf::open(Folder::new("llama", file.clone()).convert().unwrap()).unwrap()).unwrap()
}

fn reference(file: &Value) -> tokenizers::Tokenizer {
    let mut reference = tokenizers::Tokenizer::from_bytes(file.to_string()).unwrap();
    reference.set_encode_special_tokens(true);
    reference
}

/// With an added token that is not special. As in published files, one that the vocabulary has keeps its id.
fn with_added(mut file: Value, content: &str) -> (Value, u32) {
    let vocab = file["model"]["vocab"].as_object().unwrap();
    let id = vocab.get(content).map_or(vocab.len() as u64, |id| id.as_u64().unwrap()) as u32;
    let mut added = file["added_tokens"][0].clone();
    (added["id"], added["content"], added["special"]) = (json!(id), json!(content), json!(false));
    file["added_tokens"].as_array_mut().unwrap().push(added);
    (file, id)
}

static PAIRS: LazyLock<[(Tokenizer, tokenizers::Tokenizer); 6]> = LazyLock::new(|| {
    let added = with_added(sentencepiece(false), "Hello").0;
    [gpt2(), smollm(), llama3(), sentencepiece(true), sentencepiece(false), added]
        .map(|file| (ours(&file), reference(&file)))
});

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn text_gets_the_tokens_that_hugging_face_gives_it(text in awkward_text()) {
        for (kind, (ours, reference)) in PAIRS.iter().enumerate() {
            let expected = reference.encode(&*text, false).unwrap();
            prop_assert_eq!(ours.encode(&text), expected.get_ids(), "kind {}", kind);
        }
    }

    #[test]
    fn text_comes_back_whole_and_never_holds_a_control_token(text in awkward_text()) {
        for (ours, _) in PAIRS.iter() {
            let tokens = ours.encode(&text);
            prop_assert!(tokens.iter().all(|&id| id as usize >= CONTROLS.len()));
            prop_assert_eq!(&ours.decode(&tokens), &text);
        }
    }
}

#[test]
fn a_marker_is_a_control_token_though_its_file_says_otherwise() {
    for marker in ["<|assistant|>", "<start_of_turn>"] {
        let (file, id) = with_added(sentencepiece(false), marker);
        assert!(!ours(&file).encode(marker).contains(&id));
    }
    let (file, id) = with_added(sentencepiece(false), "<table>");
    assert_eq!(ours(&file).encode("<table>"), [id]);
}

#[test]
fn a_very_long_word_is_no_trouble() {
    for (ours, _) in PAIRS.iter() {
        for text in ["a".repeat(100_000), " ".repeat(100_000) + "a"] {
            assert!(ours.decode(&ours.encode(&text)) == text);
        }
    }
}
