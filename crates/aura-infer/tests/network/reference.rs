//! The tiny models' forward pass, as plainly as it can be written.

use crate::tiny::*;

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Tiny {
    /// The logits after each token, in a sequence with room for `capacity`.
    pub fn logits(&self, tokens: &[u32], capacity: usize) -> Rows {
        let scale = if self.family.starts_with("gemma") { (WIDTH as f32).sqrt() } else { 1.0 };
        let embed = |&token: &u32| self.tensors["token_embd"][token as usize].iter().map(|x| x * scale).collect();
        let mut states: Rows = tokens.iter().map(embed).collect();
        for layer in 0..LAYERS {
            let name = |part: &str| format!("blk.{layer}.{part}");
            let mut past = Vec::new();
            for state in &mut states {
                let mixed = self.attend(layer, &self.norm(&name("attn_norm"), state), &mut past, capacity);
                let change = self.norm(&name("post_attention_norm"), &self.times(&[name("attn_output")], &mixed));
                state.iter_mut().zip(change).for_each(|(x, change)| *x += change);

                let both = self.times(&[name("ffn_gate"), name("ffn_up")], &self.norm(&name("ffn_norm"), state));
                let inner: Vec<_> = (0..INNER).map(|i| self.activate(both[i]) * both[INNER + i]).collect();
                let change = self.norm(&name("post_ffw_norm"), &self.times(&[name("ffn_down")], &inner));
                state.iter_mut().zip(change).for_each(|(x, change)| *x += change);
            }
        }
        let output = [if self.family == "phi3" { "output" } else { "token_embd" }.to_owned()];
        let logits = |state: &Vec<f32>| self.times(&output, &self.norm("output_norm", state));
        states.iter().map(|state| logits(state).into_iter().map(|x| self.cap(x, 4.0)).collect()).collect()
    }

    /// `past` has each position's heads: queries, then keys, then values.
    fn attend(&self, layer: usize, x: &[f32], past: &mut Vec<Rows>, capacity: usize) -> Vec<f32> {
        let name = |part: &str| format!("blk.{layer}.attn_{part}");
        let local = matches!((self.family, layer), ("phi3", _) | ("gemma2", 0 | 2) | ("gemma3", 0 | 1));
        let all = self.times(&["qkv", "q", "k", "v"].map(name), x);
        let mut heads: Rows = all.chunks(SIZE).map(<[f32]>::to_vec).collect();
        for (index, head) in heads.iter_mut().enumerate().take(HEADS + SHARED) {
            *head = self.norm(&name(if index < HEADS { "q_norm" } else { "k_norm" }), head);
            self.rotate(head, past.len(), local, capacity);
        }
        past.push(heads);
        let seen = &past[if local { past.len().saturating_sub(WINDOW) } else { 0 }..];
        let mut mixed = Vec::new();
        for (head, query) in past[past.len() - 1][..HEADS].iter().enumerate() {
            let key = HEADS + head / (HEADS / SHARED);
            let weight = |heads: &Rows| self.cap(dot(query, &heads[key]) / (SIZE as f32).sqrt(), 3.0).exp();
            let weights: Vec<_> = seen.iter().map(weight).collect();
            let values = |i: usize| seen.iter().map(|heads| heads[key + SHARED][i]).collect::<Vec<_>>();
            mixed.extend((0..SIZE).map(|i| dot(&weights, &values(i)) / weights.iter().sum::<f32>()));
        }
        mixed
    }

    fn rotate(&self, head: &mut [f32], position: usize, local: bool, capacity: usize) {
        let factors = |name: &str| self.tensors[name][0].clone();
        let (base, gain, factors) = match self.family {
            "llama" => (500.0_f32, 1.0, factors("rope_freqs")),
            "phi3" => (500.0, 1.2, factors(if capacity > SHORT { "rope_factors_long" } else { "rope_factors_short" })),
            "gemma3" if local => (10_000.0, 1.0, vec![1.0; SIZE / 2]),
            "gemma3" => (500.0, 1.0, vec![8.0; SIZE / 2]),
            _ => (500.0, 1.0, vec![1.0; SIZE / 2]),
        };
        let half = factors.len();
        for (i, factor) in factors.into_iter().enumerate() {
            let (sin, cos) = (position as f32 / base.powf(i as f32 / half as f32) / factor).sin_cos();
            let (x, y) = (gain * head[i], gain * head[i + half]);
            (head[i], head[i + half]) = (x * cos - y * sin, x * sin + y * cos);
        }
    }

    /// With those of the matrices that the model has, stacked.
    fn times(&self, names: &[String], x: &[f32]) -> Vec<f32> {
        names.iter().filter_map(|name| self.tensors.get(name)).flatten().map(|row| dot(row, x)).collect()
    }

    fn norm(&self, name: &str, x: &[f32]) -> Vec<f32> {
        let Some(weights) = self.tensors.get(name) else { return x.to_vec() };
        let size = (dot(x, x) / x.len() as f32 + 1e-5).sqrt();
        x.iter().zip(&weights[0]).map(|(x, weight)| x / size * weight).collect()
    }

    fn activate(&self, x: f32) -> f32 {
        if self.family.starts_with("gemma") {
            return 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044715 * x.powi(3))).tanh());
        }
        x / (1.0 + (-x).exp())
    }

    fn cap(&self, x: f32, cap: f32) -> f32 {
        if self.family == "gemma2" { cap * (x / cap).tanh() } else { x }
    }
}
