//! The seeded random source: SplitMix64, kept here so that no upgrade changes what a seed means.

use std::ops::RangeInclusive;

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn within(&mut self, range: RangeInclusive<i64>) -> i64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        range.start() + ((bits ^ (bits >> 31)) % (range.end() - range.start() + 1) as u64) as i64
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.within(0..=end as i64 - 1) as usize
    }

    pub fn percent(&mut self, chance: i64) -> bool {
        self.within(1..=100) <= chance
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Mostly one of the last two, and sometimes any.
    pub fn recent<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        let start = if self.percent(80) { items.len().saturating_sub(2) } else { 0 };
        (!items.is_empty()).then(|| self.pick(&items[start..]))
    }

    pub fn several<T>(&mut self, count: RangeInclusive<i64>, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.within(count)).map(|_| make(self)).collect()
    }
}
