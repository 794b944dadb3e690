//! The merging that byte-level BPE and SentencePiece share.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Joins neighbouring parts of a text, lowest rank first and then leftmost first, until no pair has a rank.
///
/// The parts begin at `starts`, and the last ends at `length`. `rank` is asked about a pair's span and where in the
/// text its halves meet.
pub fn merge(
    starts: impl Iterator<Item = usize>,
    length: usize,
    rank: impl Fn(Range<usize>, usize) -> Option<u32>,
) -> Vec<Range<usize>> {
    let cuts: Vec<usize> = starts.chain([length]).collect();
    let last = cuts.len() - 1;
    // A list of the cuts that are left. One that is gone has no `next`.
    let mut previous: Vec<usize> = (0..=last).map(|cut| cut.saturating_sub(1)).collect();
    let mut next: Vec<Option<usize>> = (0..=last).map(|cut| (cut < last).then_some(cut + 1)).collect();
    let pair = |left: usize, next: &[Option<usize>]| {
        let middle = next[left]?;
        let right = next[middle]?;
        Some(Reverse((rank(cuts[left]..cuts[right], cuts[middle])?, left, middle, right)))
    };

    let mut queue: BinaryHeap<_> = (0..last).filter_map(|left| pair(left, &next)).collect();
    while let Some(Reverse((_, left, middle, right))) = queue.pop() {
        if next[left] != Some(middle) || next[middle] != Some(right) {
            continue;
        }
        (next[left], next[middle], previous[right]) = (Some(right), None, left);
        queue.extend(pair(left, &next));
        queue.extend(pair(previous[left], &next).filter(|_| left > 0));
    }
    (0..last).filter_map(|cut| Some(cuts[cut]..cuts[next[cut]?])).collect()
}
