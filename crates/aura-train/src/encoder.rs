//! Teaches the encoder, with a head, which labels hold for a text.

use aura_infer::parts::{Activation, Compute, Head, Linear, MATRICES, Span};
use aura_infer::{Embedder, Result};

use crate::Task;
use crate::tape::{Rows, Tape};
use crate::task::{Example, HeadShape, Loss, Target, add_scaled, check_examples};

/// It keeps the examples' tokens, and not their text.
pub struct EncoderTask<'m> {
    encoder: &'m Embedder,
    /// Each target's matrix, transposed.
    back: Vec<Linear>,
    labels: Vec<String>,
    tokens: Vec<Vec<u32>>,
    chances: Vec<Vec<Option<f32>>>,
}

impl<'m> EncoderTask<'m> {
    pub fn new(encoder: &'m Embedder, labels: &[String], examples: &[Example]) -> Result<Self> {
        check_examples(labels, examples)?;
        let compute = encoder.compute();
        let matrices: Vec<_> = encoder.bert().layers.iter().flat_map(|layer| &layer.matrices).collect();
        Ok(Self {
            encoder,
            back: compute.map(&matrices, |(linear, _)| linear.transposed(compute)),
            labels: labels.to_vec(),
            tokens: examples.iter().map(|example| encoder.tokens(&example.text)).collect::<Result<_>>()?,
            chances: examples.iter().map(|example| example.chances.clone()).collect(),
        })
    }

    /// The binary cross-entropy of each label that is known.
    fn loss(&self, states: Rows, spans: &[Span], examples: &[usize], head: &[f32]) -> Loss {
        let bert = self.encoder.bert();
        let (weights, biases) = head.split_at(self.labels.len() * bert.width);
        let (mut value, mut by_states, mut by_head) = (0.0, vec![0.0; states.values.len()], vec![0.0; head.len()]);
        for (span, &example) in spans.iter().zip(examples) {
            let mean = bert.mean(&states.values, span);
            for (label, logit) in Head::logits(weights, biases, &mean).into_iter().enumerate() {
                let Some(chance) = self.chances[example][label] else { continue };
                value += logit.max(0.0) - logit * chance + (-logit.abs()).exp().ln_1p();
                let slope = (1.0 + (-logit).exp()).recip() - chance;
                add_scaled(&mut by_head[label * bert.width..], &mean, slope);
                by_head[weights.len() + label] += slope;
                for row in by_states[span.cells(bert.width)].chunks_exact_mut(bert.width) {
                    add_scaled(row, &weights[label * bert.width..], slope / span.own.len() as f32);
                }
            }
        }
        Loss { value, states, by_states, by_head }
    }
}

impl Task for EncoderTask<'_> {
    fn peft_task(&self) -> &'static str {
        "FEATURE_EXTRACTION"
    }

    fn compute(&self) -> &Compute {
        self.encoder.compute()
    }

    fn targets(&self) -> Vec<Target> {
        let target = |(index, back): (usize, &Linear)| {
            let (layer, part) = (index / MATRICES.len(), MATRICES[index % MATRICES.len()]);
            let (module, is_attention) = (format!("encoder.layer.{layer}.{part}"), part.starts_with("attention"));
            Target { module, rows: (0..back.columns).collect(), columns: back.rows, is_attention }
        };
        self.back.iter().enumerate().map(target).collect()
    }

    fn head(&self) -> HeadShape {
        let bert = self.encoder.bert();
        HeadShape { labels: self.labels.clone(), statements: Vec::new(), width: bert.width, base: bert.fingerprint() }
    }

    fn examples(&self) -> usize {
        self.tokens.len()
    }

    fn tokens(&self, example: usize) -> usize {
        self.tokens[example].len()
    }

    fn tokens_at_once(&self) -> usize {
        64
    }

    fn forward<'a>(&'a self, tape: &mut Tape<'a>, examples: &[usize], head: &[f32]) -> Result<Loss> {
        let (bert, compute) = (self.encoder.bert(), self.compute());
        let texts: Vec<_> = examples.iter().map(|&example| &self.tokens[example][..]).collect();
        let (states, spans) = bert.embed(&texts, compute);
        let mut states = Rows::constant(states);
        for (index, layer) in bert.layers.iter().enumerate() {
            let project = |tape: &mut Tape<'a>, part: usize, input: &Rows| {
                let ((linear, biases), target) = (&layer.matrices[part], index * MATRICES.len() + part);
                let mut out = biases.repeat(input.values.len() / linear.columns);
                linear.add_to(&mut out, &input.values, compute);
                tape.project(target, input, out, &self.back[target])
            };
            let inputs = [project(tape, 0, &states)?, project(tape, 1, &states)?, project(tape, 2, &states)?];
            let mixed = tape.attend(bert.attention, inputs, &spans);
            let change = project(tape, 3, &mixed)?;
            let (sums, norm) = (tape.add(change, &states), &layer.after_attention);
            states = tape.normalize(sums, &norm.weights, Some(&norm.biases), bert.epsilon);

            let inner = project(tape, 4, &states)?;
            let inner = tape.activate(Activation::Gelu, inner);
            let change = project(tape, 5, &inner)?;
            let (sums, norm) = (tape.add(change, &states), &layer.after_feed_forward);
            states = tape.normalize(sums, &norm.weights, Some(&norm.biases), bert.epsilon);
        }
        Ok(self.loss(states, &spans, examples, head))
    }
}
