//! How fast each pair of a head's dimensions turns with the position.

use std::ops::Range;

use super::config::{Config, Family, Keys};
use super::weights::Loader;
use crate::Result;
use crate::kernels::Rotation;

pub struct Rope {
    usual: Vec<f64>,
    /// Phi-3's, for sequences with room for more than this many tokens.
    long: Option<(usize, Vec<f64>)>,
    /// Gemma 3's, for the layers that have a window.
    local: Option<Vec<f64>>,
    gain: f32,
    adjacent: bool,
}

impl Rope {
    pub fn read(keys: &Keys, config: &Config, loader: &mut Loader) -> Result<Self> {
        let dimensions = keys.optional_size("rope.dimension_count")?.unwrap_or(config.heads.size);
        if dimensions > config.heads.size || dimensions % 2 != 0 {
            return Err(keys.wrong("rope.dimension_count"));
        }
        let stretch = match keys.text("rope.scaling.type") {
            None | Some("linear") => keys.number("rope.scaling.factor")?.or(keys.number("rope.scale_linear")?),
            Some("none" | "longrope") => None,
            Some(other) => return Err(keys.file.unsupported(format!("the rope scaling {other:?}"))),
        };
        let pairs = dimensions / 2;
        let frequencies = |base: Option<f32>, stretch: Option<f32>, factors: Option<Vec<f32>>| -> Vec<f64> {
            let slowing = |pair: usize| stretch.unwrap_or(1.0) * factors.as_ref().map_or(1.0, |factors| factors[pair]);
            let plain = |pair: usize| base.map_or(10_000.0, f64::from).powf(-(pair as f64) / pairs as f64);
            (0..pairs).map(|pair| plain(pair) / f64::from(slowing(pair))).collect()
        };
        let (base, local_base) = (keys.number("rope.freq_base")?, keys.number("rope.freq_base_swa")?);
        let mut factors = |name| loader.optional_vector(name, pairs);
        let usual = factors("rope_freqs.weight")?.or(factors("rope_factors_short.weight")?);
        let long = factors("rope_factors_long.weight")?.map(|long| frequencies(base, stretch, Some(long)));
        Ok(Self {
            usual: frequencies(base, stretch, usual),
            long: keys.optional_size("rope.scaling.original_context_length")?.zip(long),
            local: (config.family == Family::Gemma3).then(|| frequencies(local_base, None, None)),
            gain: keys.number("rope.scaling.attn_factor")?.unwrap_or(1.0),
            adjacent: config.family == Family::Llama,
        })
    }

    /// For all layers, and for those with a window if theirs differs.
    pub fn rotations(&self, positions: Range<usize>, capacity: usize) -> (Rotation, Option<Rotation>) {
        let rotation = |frequencies: &Vec<f64>| Rotation::new(positions.clone(), frequencies, self.gain, self.adjacent);
        let long = self.long.as_ref().filter(|(trained, _)| capacity > *trained);
        (rotation(long.map_or(&self.usual, |(_, long)| long)), self.local.as_ref().map(rotation))
    }
}
