//! The network from outside, on tiny models with random weights.
#![allow(clippy::unwrap_used)]

mod adapters;
mod files;
mod reference;
mod tiny;

use std::cell::Cell;

use aura_infer::{Adapter, Error, Network, Sequence};
use candle_core::quantized::GgmlDType::{BF16, F16, F32, Q4_0, Q8_0};

use crate::tiny::*;

fn fed(network: &Network, tokens: &[u32], adapter: Option<&Adapter>) -> Sequence {
    let mut sequence = network.sequence(CONTEXT).unwrap();
    network.feed(&mut sequence, tokens, adapter, &|| false).unwrap();
    sequence
}

fn logits(network: &Network, tokens: &[u32], adapter: Option<&Adapter>) -> Vec<f32> {
    network.logits(&fed(network, tokens, adapter), None).unwrap()
}

#[test]
fn every_family_matches_the_plain_forward_pass() {
    for (family, capacity) in FAMILIES.into_iter().flat_map(|family| [(family, SHORT), (family, SHORT + 1)]) {
        let (tiny, tokens) = (Tiny::new(family), tokens(90));
        let expected = tiny.logits(&tokens, capacity)[26..].concat();
        for (dtype, tolerance) in [(F32, 0.002), (F16, 0.004), (BF16, 0.02), (Q8_0, 0.06)] {
            let network = tiny.open(dtype);
            let mut sequence = network.sequence(capacity).unwrap();
            network.feed(&mut sequence, &tokens, None, &|| false).unwrap();
            let distance = distance(&network.logits_at(&sequence, 26..90, None).unwrap(), &expected);
            assert!(distance < tolerance, "{family} in {dtype:?} is off by {distance}");
        }
    }
}

#[test]
fn perplexity_is_that_of_the_plain_logits() {
    let (tiny, tokens) = (Tiny::new("llama"), tokens(150));
    let surprise = |(logits, &next): (&Vec<f32>, &u32)| {
        f64::from(logits.iter().map(|logit| logit.exp()).sum::<f32>().ln() - logits[next as usize])
    };
    let expected = (tiny.logits(&tokens, 150).iter().zip(&tokens[1..]).map(surprise).sum::<f64>() / 149.0).exp();
    assert!((tiny.open(F32).perplexity(&tokens, None).unwrap() / expected - 1.0).abs() < 1e-3);
}

#[test]
fn batches_threads_and_reused_prefixes_change_no_bit() {
    for family in FAMILIES {
        let (file, tokens) = (Tiny::new(family).write(Q4_0), tokens(150));
        let expected = logits(&Network::open(&file, 1).unwrap(), &tokens, None);
        let network = Network::open(&file, 3).unwrap();
        let mut sequence = fed(&network, &[&tokens[..37], &[5; 60]].concat(), None);
        assert_eq!(sequence.keep_prefix(&tokens, None), 37);
        for batch in [37..38, 38..41, 41..149, 149..150] {
            network.feed(&mut sequence, &tokens[batch], None, &|| false).unwrap();
        }
        assert_eq!(network.logits(&sequence, None).unwrap(), expected, "{family}");
        assert_eq!(sequence.keep_prefix(&tokens, None), 149);
    }
}

#[test]
fn chosen_logits_are_those_of_the_whole_vocabulary() {
    for dtype in [F16, Q8_0] {
        let (network, only) = (Tiny::new("gemma2").open(dtype), [100, 0, 7, 8, 100, 55]);
        let sequence = fed(&network, &tokens(9), None);
        let all = network.logits_at(&sequence, 4..9, None).unwrap();
        let expected: Vec<_> = all.chunks(VOCABULARY).flat_map(|row| only.map(|token| row[token as usize])).collect();
        assert_eq!(network.logits_at(&sequence, 4..9, Some(&only)).unwrap(), expected);
        assert!(network.logits(&sequence, Some(&[])).unwrap().is_empty());
    }
}

#[test]
fn a_stopped_sequence_can_go_on() {
    let (network, tokens) = (Tiny::new("llama").open(Q8_0), tokens(150));
    for allowed in 0..3 * LAYERS {
        let (mut sequence, asked) = (network.sequence(CONTEXT).unwrap(), Cell::new(0));
        let stopped = network.feed(&mut sequence, &tokens, None, &|| asked.replace(asked.get() + 1) == allowed);
        assert!(matches!(stopped, Err(Error::Stopped)) && network.logits(&sequence, None).is_err());
        let kept = sequence.keep_prefix(&tokens, None);
        network.feed(&mut sequence, &tokens[kept..], None, &|| false).unwrap();
        assert_eq!(network.logits(&sequence, None).unwrap(), logits(&network, &tokens, None));
    }
}

#[test]
fn senseless_requests_are_errors_and_change_nothing() {
    let [network, other] = [(); 2].map(|()| Tiny::new("llama").open(Q8_0));
    let mut sequence = fed(&network, &tokens(70), None);
    let mut feed =
        |network: &Network, tokens: &[u32]| network.feed(&mut sequence, tokens, None, &|| false).unwrap_err();
    assert_eq!(feed(&network, &[1, 101]).to_string(), "the model has no LLM token 101");
    assert_eq!(feed(&network, &[1; 131]).to_string(), "201 LLM tokens do not fit in a context of 200");
    assert!(feed(&other, &[1]).to_string().contains("another model"));
    assert_eq!(network.logits(&sequence, None).unwrap(), logits(&network, &tokens(70), None));

    sequence.truncate(60);
    for positions in [5..7, 59..61, 9..9, 7..usize::MAX] {
        assert!(matches!(network.logits_at(&sequence, positions, None), Err(Error::Invalid(_))));
    }
    assert!(network.logits(&sequence, Some(&[101])).is_err());
    assert!(network.logits(&network.sequence(0).unwrap(), None).is_err());
    assert_eq!(network.sequence(usize::MAX).unwrap().capacity(), CONTEXT);
    assert!(network.perplexity(&[1], None).is_err() && network.perplexity(&[1, 101], None).is_err());
    assert!(network.bench(0, 1).is_err() && network.bench(usize::MAX, 1).is_err());
    assert!(network.bench(CONTEXT - 2, 2).unwrap().decode_tokens_per_s > 0.0);
}
