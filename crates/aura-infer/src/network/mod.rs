//! A transformer of the Llama, Phi-3 or Gemma family: token ids in, logits out.

mod adapter;
mod config;
mod forward;
mod layer;
mod measure;
mod parts;
mod rope;
mod sequence;
mod weights;

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

pub use self::adapter::Adapter;
pub use self::config::Config;
use self::config::Keys;
use self::forward::Pass;
pub use self::layer::{Layer, Projection};
pub use self::measure::Speed;
use self::rope::Rope;
pub use self::sequence::Sequence;
use self::weights::{Loader, Slot};
use crate::kernels::{BATCH, Cache, Compute, Matrix, PANEL, Pages, soft_cap};
use crate::{Error, Gguf, Result};

/// The weights. Any number of threads and sequences may share them.
pub struct Network {
    id: Id,
    file: Gguf,
    weights: Pages,
    compute: Compute,
    config: Config,
    rope: Rope,
    embeddings: Slot,
    layers: Vec<Layer>,
    output_norm: Vec<f32>,
    output: Slot,
}

/// Tells networks and adapters apart, so that a sequence is never continued by another.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Id(u64);

impl Id {
    fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Network {
    /// With `threads` at 0, the number of cores decides.
    pub fn open(path: impl AsRef<Path>, threads: usize) -> Result<Self> {
        let compute = Compute::with_threads(threads)?;
        Self::on(Gguf::open(path)?, compute, |loader| loader.read_matrices())
    }

    /// For checking a file without reading its matrices, which are left as zeroes.
    pub(crate) fn without_weights(path: &Path) -> Result<Self> {
        Self::on(Gguf::open(path)?, Compute::general(), |loader| loader.skip_matrices())
    }

    fn on(file: Gguf, compute: Compute, finish: fn(Loader) -> Result<Pages>) -> Result<Self> {
        let keys = Keys::of(&file)?;
        let config = Config::read(&keys)?;
        let mut loader = Loader::new(&file, &compute);
        let layers = (0..config.layers).map(|index| Layer::read(index, &config, &mut loader)).collect::<Result<_>>()?;
        let rope = Rope::read(&keys, &config, &mut loader)?;
        let vocabulary = loader.rows_of("token_embd.weight").unwrap_or_default();
        let embeddings = loader.matrix("token_embd.weight", vocabulary, config.width)?;
        let output_norm = loader.vector("output_norm.weight", config.width)?;
        let output = match loader.rows_of("output.weight") {
            Some(_) => loader.matrix("output.weight", vocabulary, config.width)?,
            None => embeddings.clone(),
        };
        let weights = finish(loader)?;
        Ok(Self { id: Id::new(), file, weights, compute, config, rope, embeddings, layers, output_norm, output })
    }

    pub fn metadata(&self) -> &Gguf {
        &self.file
    }

    pub fn vocabulary_size(&self) -> usize {
        self.output.rows
    }

    pub fn context_size(&self) -> usize {
        self.config.context
    }

    pub fn threads(&self) -> usize {
        self.compute.threads()
    }

    /// Room for `capacity` tokens, or for the model's context if that is less. Unused room costs no memory.
    pub fn sequence(&self, capacity: usize) -> Result<Sequence> {
        let capacity = capacity.min(self.config.context);
        let cache = Cache::new(self.config.heads, self.layers.len(), capacity)?;
        let (tokens, outputs) = Default::default();
        Ok(Sequence { network: self.id, adapter: None, capacity, tokens, cache, outputs, first_output: 0 })
    }

    /// Appends tokens. `stop` is asked before each layer; after `Error::Stopped` the sequence holds some prefix of them.
    pub fn feed(
        &self,
        sequence: &mut Sequence,
        tokens: &[u32],
        adapter: Option<&Adapter>,
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        self.check_owner(sequence.network)?;
        adapter.map_or(Ok(()), |adapter| self.check_owner(adapter.network))?;
        self.check_tokens(tokens)?;
        let (needed, capacity) = (sequence.tokens.len() + tokens.len(), sequence.capacity);
        if needed > capacity {
            return Err(Error::ContextFull { needed, capacity });
        }
        if !sequence.tokens.is_empty() && sequence.adapter != adapter.map(Adapter::id) {
            return Err(Error::Invalid("the sequence was begun with another adapter".into()));
        }
        sequence.adapter = adapter.map(Adapter::id);
        let pass = Pass { network: self, adapter, stop };
        for (remaining, batch) in tokens.rchunks(BATCH).enumerate().rev() {
            sequence.outputs.clear();
            pass.run(sequence, batch, remaining == 0)?;
        }
        Ok(())
    }

    /// The logits of the token after the sequence's last: of the whole vocabulary, or of `only` in its order.
    pub fn logits(&self, sequence: &Sequence, only: Option<&[u32]>) -> Result<Vec<f32>> {
        let len = sequence.tokens.len();
        self.logits_at(sequence, len.saturating_sub(1)..len, only)
    }

    /// The same after each of `positions`, row by row. They must be among the last 64 that the last `feed` added.
    pub fn logits_at(&self, sequence: &Sequence, positions: Range<usize>, only: Option<&[u32]>) -> Result<Vec<f32>> {
        self.check_owner(sequence.network)?;
        self.check_tokens(only.unwrap_or_default())?;
        let outputs = sequence.outputs_at(positions.clone(), self.config.width)?;
        let (matrix, count) = (self.matrix(&self.output), positions.len());
        let mut logits = match only {
            Some(tokens) => self.some_logits(outputs, tokens),
            None => {
                let mut logits = vec![0.0; count * matrix.rows];
                self.compute.multiply(outputs, &mut [(matrix, &mut logits)]);
                logits
            }
        };
        if !logits.iter().fold(true, |finite, logit| finite & logit.is_finite()) {
            return Err(self.file.damaged("its weights give results that are not numbers"));
        }
        if let Some(cap) = self.config.logit_cap {
            soft_cap(&mut logits, cap);
        }
        Ok(logits)
    }

    /// Multiplies only the panels that hold the tokens' rows.
    fn some_logits(&self, outputs: &[f32], tokens: &[u32]) -> Vec<f32> {
        let (matrix, count) = (self.matrix(&self.output), outputs.len() / self.config.width);
        let mut panels: Vec<_> = tokens.iter().map(|&token| token as usize / PANEL).collect();
        panels.sort_unstable();
        panels.dedup();
        let mut results = vec![0.0; panels.len() * count * PANEL];
        let parts = panels.iter().map(|panel| matrix.around(panel * PANEL)).zip(results.chunks_mut(count * PANEL));
        let mut products: Vec<_> = parts.map(|(part, room)| (part, &mut room[..count * part.rows])).collect();
        self.compute.multiply(outputs, &mut products);
        let logit = |position: usize, token: usize| {
            let (part, results) = &products[panels.partition_point(|&panel| panel < token / PANEL)];
            results[position * part.rows + token % PANEL]
        };
        (0..count).flat_map(|position| tokens.iter().map(move |&token| logit(position, token as usize))).collect()
    }

    fn matrix(&self, slot: &Slot) -> Matrix<'_> {
        slot.matrix(&self.weights)
    }

    pub fn check_tokens(&self, tokens: &[u32]) -> Result<()> {
        let unknown = tokens.iter().find(|&&token| token as usize >= self.vocabulary_size());
        unknown.map_or(Ok(()), |token| Err(Error::Invalid(format!("the model has no LLM token {token}"))))
    }

    fn check_owner(&self, owner: Id) -> Result<()> {
        let foreign = || Error::Invalid("the sequence or adapter belongs to another model".into());
        (owner == self.id).then_some(()).ok_or_else(foreign)
    }
}
