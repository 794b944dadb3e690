//! Teaches a language model to choose among whole answers, as `Model::score` asks it to.

use std::rc::Rc;

use aura_infer::parts::Projection::{self, *};
use aura_infer::parts::{Compute, LANGUAGE_TASK, Linear, Rotation, Span, TextAttention, dot, soft_cap};
use aura_infer::{Choice, Error, Lesson, Model, Network, Precision, Result};

use crate::Task;
use crate::tape::{Rows, Tape};
use crate::task::{Example, HeadShape, Loss, Target, add_scaled, check_examples};

const PROJECTIONS: [Projection; 7] = [Query, Key, Value, Output, Gate, Up, Down];

pub struct LanguageTask<'m> {
    network: &'m Network,
    /// Each target's matrix, transposed.
    back: Vec<Linear>,
    lessons: Vec<Lesson>,
    /// How many tokens all the lessons begin with, such as an instruction. A piece of a batch reads those once.
    opening: usize,
    /// Forwards and backwards: for all layers, and then for those with a window if theirs differs.
    rotations: Vec<[Rotation; 2]>,
    head: HeadShape,
}

impl<'m> LanguageTask<'m> {
    /// `precision` is that of the backward pass. The forward pass is the one that the model is used with.
    pub fn new(network: &'m Network, lessons: Vec<Lesson>, precision: Precision) -> Result<Self> {
        let capacity = Lesson::MOST_TOKENS.min(network.context_size());
        let mut opening = lessons.first().map_or(0, |first| first.tokens.len());
        for (place, Lesson { tokens, choices }) in lessons.iter().enumerate() {
            let is_sound = |choice: &Choice| choice.position < tokens.len() && choice.right < choice.among.len();
            if choices.is_empty() || !choices.iter().all(is_sound) {
                return Err(Error::Invalid(format!("example {place} has no choice to learn from")));
            }
            if tokens.len() > capacity {
                return Err(Error::Invalid(format!(
                    "example {place} has {} LLM tokens, and {capacity} is the most",
                    tokens.len()
                )));
            }
            network.check_tokens(tokens)?;
            choices.iter().try_for_each(|choice| network.check_tokens(&choice.among))?;
            let alike = tokens.iter().zip(&lessons[0].tokens).take_while(|(own, first)| own == first).count();
            opening = choices.iter().map(|choice| choice.position).fold(opening.min(alike), usize::min);
        }
        let back =
            network.compute().map(&matrices(network), |&(layer, part)| network.transposed(layer, part, precision));
        let (usual, local) = network.rotations(capacity, capacity);
        let rotations = [Some(usual), local].into_iter().flatten().map(|forth| (forth.reversed(), forth));
        let rotations = rotations.map(|(back, forth)| [forth, back]).collect();
        Ok(Self { network, back, lessons, opening, rotations, head: HeadShape::default() })
    }

    /// Teaches [`Model::judge`] each label's statement. A chance of a half or more counts as true.
    pub fn judging(
        model: &'m Model,
        labels: &[String],
        statements: &[String],
        examples: &[Example],
        precision: Precision,
    ) -> Result<Self> {
        check_examples(labels, examples)?;
        if statements.len() != labels.len() {
            return Err(Error::Invalid("a language model needs a statement for each label".into()));
        }
        let lessons = examples.iter().flat_map(|Example { text, chances }| {
            let known = statements.iter().zip(chances).filter_map(|(statement, chance)| Some((statement, (*chance)?)));
            known.map(|(statement, chance)| model.lesson_in_judging(statement, text, chance >= 0.5))
        });
        let (network, labels, statements) = (model.network(), labels.to_vec(), statements.to_vec());
        let head = HeadShape { labels, statements, width: 0, base: network.fingerprint() };
        Ok(Self { head, ..Self::new(network, lessons.collect::<Result<_>>()?, precision)? })
    }

    /// The opening, and then the rest of each lesson: the tokens, their positions, and the span of each part.
    fn lay_out(&self, examples: &[usize]) -> (Vec<u32>, Rc<[usize]>, Vec<Span>) {
        let (opening, mut tokens) = (self.opening, self.lessons[0].tokens[..self.opening].to_vec());
        let mut positions: Vec<_> = (0..opening).collect();
        let mut spans = Vec::from_iter((opening > 0).then_some(Span { opening: 0, own: 0..opening }));
        for lesson in examples.iter().map(|&example| &self.lessons[example]) {
            spans.push(Span { opening, own: tokens.len()..tokens.len() + lesson.tokens.len() - opening });
            tokens.extend(&lesson.tokens[opening..]);
            positions.extend(opening..lesson.tokens.len());
        }
        (tokens, positions.into(), spans)
    }

    fn rotate<'a>(&'a self, tape: &mut Tape<'a>, rows: Rows, layer: usize, positions: &Rc<[usize]>) -> Rows {
        let config = self.network.config();
        let rotations = config.window(layer).and(self.rotations.last()).unwrap_or(&self.rotations[0]);
        let [forth, back] = rotations.each_ref().map(|rotation| {
            let positions = Rc::clone(positions);
            move |rows: &mut [f32]| {
                for (row, &position) in rows.chunks_exact_mut(rows.len() / positions.len()).zip(&*positions) {
                    row.chunks_exact_mut(config.heads.size).for_each(|head| rotation.apply(position, head));
                }
            }
        });
        tape.transform(rows, forth, back)
    }

    /// The cross-entropy of one choice among its own tokens. It adds the gradient to `by_state`.
    fn choose(&self, Choice { among, right, .. }: &Choice, state: &[f32], by_state: &mut [f32]) -> f32 {
        let rows: Vec<_> = among.iter().map(|&token| self.network.output_row(token)).collect();
        let mut logits: Vec<_> = rows.iter().map(|row| dot(row, state)).collect();
        let cap = self.network.config().logit_cap;
        cap.iter().for_each(|&cap| soft_cap(&mut logits, cap));
        let most = logits.iter().copied().fold(f32::MIN, f32::max);
        let total = most + logits.iter().map(|logit| (logit - most).exp()).sum::<f32>().ln();
        for (place, (row, logit)) in rows.iter().zip(&logits).enumerate() {
            let slope = (logit - total).exp() - f32::from(place == *right);
            add_scaled(by_state, row, slope * cap.map_or(1.0, |cap| 1.0 - (logit / cap).powi(2)));
        }
        total - logits[*right]
    }
}

fn matrices(network: &Network) -> Vec<(usize, Projection)> {
    (0..network.layers().len()).flat_map(|layer| PROJECTIONS.map(|part| (layer, part))).collect()
}

impl Task for LanguageTask<'_> {
    fn peft_task(&self) -> &'static str {
        LANGUAGE_TASK
    }

    fn compute(&self) -> &Compute {
        self.network.compute()
    }

    fn targets(&self) -> Vec<Target> {
        let target = |((layer, part), back): ((usize, Projection), &Linear)| {
            let (module, rows) = self.network.peft_place(layer, part);
            Target { module, rows, columns: back.rows, is_attention: part <= Output }
        };
        matrices(self.network).into_iter().zip(&self.back).map(target).collect()
    }

    fn head(&self) -> HeadShape {
        self.head.clone()
    }

    fn examples(&self) -> usize {
        self.lessons.len()
    }

    fn tokens(&self, example: usize) -> usize {
        self.lessons[example].tokens.len() - self.opening
    }

    /// More would share the opening further, but each token's states wait in memory for the way back.
    fn tokens_at_once(&self) -> usize {
        160
    }

    fn forward<'a>(&'a self, tape: &mut Tape<'a>, examples: &[usize], _: &[f32]) -> Result<Loss> {
        let (network, config) = (self.network, self.network.config());
        let (tokens, positions, spans) = self.lay_out(examples);
        let mut embedded = vec![0.0; tokens.len() * config.width];
        network.embed(&tokens, &mut embedded);
        let mut residual = Rows::constant(embedded);
        let normalize = |tape: &mut Tape<'a>, rows: Rows, weights: Option<&'a Vec<f32>>| match weights {
            Some(weights) => tape.normalize(rows, weights, None, config.epsilon),
            None => rows,
        };
        for (index, layer) in network.layers().iter().enumerate() {
            let project = |tape: &mut Tape<'a>, part: Projection, input: &Rows, norm: Option<&'a Vec<f32>>| {
                let target = index * PROJECTIONS.len() + part as usize;
                let out = tape.project(target, input, network.project(index, part, &input.values), &self.back[target]);
                out.map(|out| normalize(tape, out, norm))
            };
            let x = normalize(tape, residual.clone(), Some(&layer.before_attention));
            let queries = project(tape, Query, &x, layer.query_norm.as_ref())?;
            let keys = project(tape, Key, &x, layer.key_norm.as_ref())?;
            let values = project(tape, Value, &x, None)?;
            let [queries, keys] = [queries, keys].map(|rows| self.rotate(tape, rows, index, &positions));
            let window = Some(config.window(index).unwrap_or(usize::MAX));
            let attention =
                TextAttention { heads: config.heads, scale: config.query_scale, cap: config.score_cap, window };
            let mixed = tape.attend(attention, [queries, keys, values], &spans);
            let change = project(tape, Output, &mixed, layer.after_attention.as_ref())?;
            residual = tape.add(change, &residual);

            let x = normalize(tape, residual.clone(), Some(&layer.before_feed_forward));
            let (gates, inner) = (project(tape, Gate, &x, None)?, project(tape, Up, &x, None)?);
            let inner = tape.gate(config.activation, gates, inner);
            let change = project(tape, Down, &inner, layer.after_feed_forward.as_ref())?;
            residual = tape.add(change, &residual);
        }
        let states = tape.normalize(residual, network.output_norm(), None, config.epsilon);
        let (mut value, mut by_states) = (0.0, vec![0.0; states.values.len()]);
        for (span, &example) in spans[spans.len() - examples.len()..].iter().zip(examples) {
            for choice in &self.lessons[example].choices {
                let at = (span.own.start + choice.position - self.opening) * config.width;
                value += self.choose(choice, &states.values[at..][..config.width], &mut by_states[at..]);
            }
        }
        Ok(Loss { value, states, by_states, by_head: Vec::new() })
    }
}
