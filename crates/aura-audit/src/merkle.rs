//! RFC 6962 Merkle trees. A proof is the hashes of some ranges of leaves, so the tree is never held in memory.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Hash;

pub fn leaf_hash(data: &[u8]) -> Hash {
    Hash(Sha256::new().chain_update([0]).chain_update(data).finalize().into())
}

/// The leaf of the row with this chain hash.
pub fn row_leaf(hash_chain: Hash) -> Hash {
    leaf_hash(&hash_chain.0)
}

fn node_hash(left: Hash, right: Hash) -> Hash {
    Hash(Sha256::new().chain_update([1]).chain_update(left.0).chain_update(right.0).finalize().into())
}

/// The roots of a tree's perfect subtrees, largest first. That is enough to grow it, and to prove later leaves.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frontier {
    size: u64,
    peaks: Vec<Hash>,
}

impl Frontier {
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn push(&mut self, leaf: Hash) {
        let merging = self.peaks.len().saturating_sub(self.size.trailing_ones() as usize);
        let peak = self.peaks.drain(merging..).rfold(leaf, |right, left| node_hash(left, right));
        self.peaks.push(peak);
        self.size += 1;
    }

    pub fn root(&self) -> Hash {
        let root = self.peaks.iter().copied().rev().reduce(|right, left| node_hash(left, right));
        root.unwrap_or_else(|| Hash(Sha256::digest([]).into()))
    }

    /// The part of this tree that lies in one range of a proof, as a tree of its own.
    pub fn within(&self, range: &Range<u64>) -> Self {
        let widths = (0..u64::BITS).rev().map(|bit| 1 << bit).filter(|width| self.size & width != 0);
        let (mut part, mut start) = (Self::default(), 0);
        for (width, peak) in widths.zip(&self.peaks) {
            if range.contains(&start) {
                part.size += width;
                part.peaks.push(*peak);
            }
            start += width;
        }
        part
    }
}

/// Walks from the root towards the leaf `index` until `has_arrived`. Returns that subtree, and the siblings passed
/// on the way, lowest first.
fn descend(size: u64, index: u64, has_arrived: impl Fn(&Range<u64>) -> bool) -> (Range<u64>, Vec<Range<u64>>) {
    let (mut tree, mut siblings) = (0..size, Vec::new());
    while tree.end - tree.start > 1 && !has_arrived(&tree) {
        let middle = tree.start + (1 << (tree.end - tree.start - 1).ilog2());
        let (left, right) = (tree.start..middle, middle..tree.end);
        let (next, sibling) = if index < middle { (left, right) } else { (right, left) };
        siblings.push(sibling);
        tree = next;
    }
    siblings.reverse();
    (tree, siblings)
}

/// The ranges whose hashes prove that leaf `index` is in a tree of `size` leaves.
pub fn inclusion_ranges(index: u64, size: u64) -> Vec<Range<u64>> {
    descend(size, index, |_| false).1
}

pub fn check_inclusion(leaf: Hash, index: u64, size: u64, path: &[Hash], root: Hash) -> bool {
    let ranges = inclusion_ranges(index, size);
    let join = |hash, (range, sibling): (&Range<u64>, &Hash)| {
        if range.start > index { node_hash(hash, *sibling) } else { node_hash(*sibling, hash) }
    };
    index < size && ranges.len() == path.len() && ranges.iter().zip(path).fold(leaf, join) == root
}

/// The ranges whose hashes prove that a tree of `new` leaves begins with one of `old`.
pub fn consistency_ranges(old: u64, new: u64) -> Vec<Range<u64>> {
    let Some(last) = old.checked_sub(1) else { return Vec::new() };
    let (shared, mut ranges) = descend(new, last, |tree| tree.end == old);
    // If the shared subtree is the whole old tree, the checker has its hash already.
    if shared.start > 0 {
        ranges.insert(0, shared);
    }
    ranges
}

pub fn check_consistency((old, old_root): (u64, Hash), (new, new_root): (u64, Hash), path: &[Hash]) -> bool {
    let ranges = consistency_ranges(old, new);
    if old > new || ranges.len() != path.len() {
        return false;
    }
    if old == 0 {
        return old_root == Frontier::default().root() && (new > 0 || new_root == old_root);
    }
    let mut steps = ranges.iter().zip(path.iter().copied()).peekable();
    let shared = steps.next_if(|(range, _)| range.end == old).map_or(old_root, |(_, hash)| hash);
    let roots = steps.fold((shared, shared), |(old_hash, new_hash), (range, sibling)| {
        if range.start >= old {
            (old_hash, node_hash(new_hash, sibling))
        } else {
            (node_hash(sibling, old_hash), node_hash(sibling, new_hash))
        }
    });
    roots == (old_root, new_root)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZES: u64 = 20;

    fn leaf(index: u64) -> Hash {
        leaf_hash(&index.to_be_bytes())
    }

    fn grown(mut tree: Frontier, leaves: Range<u64>) -> Frontier {
        leaves.for_each(|index| tree.push(leaf(index)));
        tree
    }

    fn root(size: u64) -> Hash {
        grown(Frontier::default(), 0..size).root()
    }

    /// As a store would hash them after pruning its first `pruned` rows.
    fn path(ranges: Vec<Range<u64>>, pruned: u64) -> Vec<Hash> {
        let base = grown(Frontier::default(), 0..pruned);
        ranges.iter().map(|range| grown(base.within(range), range.start.max(pruned)..range.end).root()).collect()
    }

    fn spoiled(path: &[Hash]) -> Vec<Vec<Hash>> {
        let edits = (0..path.len()).flat_map(|at| {
            [[&path[..at], &[leaf(99)], &path[at + 1..]].concat(), [&path[..at], &path[at + 1..]].concat()]
        });
        edits.chain([[path, &[leaf(99)]].concat()]).collect()
    }

    #[test]
    fn roots_match_the_check_values_of_rfc_6962() {
        let leaves =
            ["", "00", "10", "2021", "3031", "40414243", "5051525354555657", "606162636465666768696a6b6c6d6e6f"];
        for (size, expected) in [
            (0, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"),
            (1, "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d"),
            (3, "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77"),
            (5, "4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4"),
            (7, "ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c"),
            (8, "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328"),
        ] {
            let mut tree = Frontier::default();
            leaves[..size].iter().for_each(|data| tree.push(leaf_hash(&hex::decode(data).unwrap())));
            assert_eq!(tree.root().to_string(), expected, "{size} leaves");
        }
    }

    #[test]
    fn proofs_have_the_shapes_in_the_rfcs_example() {
        assert_eq!(inclusion_ranges(3, 7), [2..3, 0..2, 4..7]);
        assert_eq!(inclusion_ranges(6, 7), [4..6, 0..4]);
        assert_eq!(consistency_ranges(3, 7), [2..3, 3..4, 0..2, 4..7]);
        assert_eq!(consistency_ranges(4, 7), [Range { start: 4, end: 7 }]);
        assert_eq!(consistency_ranges(6, 7), [4..6, 6..7, 0..4]);
    }

    #[test]
    fn every_inclusion_proof_checks_and_no_spoiled_one_does() {
        for (size, index) in (1..SIZES).flat_map(|size| (0..size).map(move |index| (size, index))) {
            let proof = path(inclusion_ranges(index, size), 0);
            assert!(check_inclusion(leaf(index), index, size, &proof, root(size)));
            assert!(!check_inclusion(leaf(99), index, size, &proof, root(size)));
            assert!(!check_inclusion(leaf(index), index + 1, size, &proof, root(size)));
            assert!(!spoiled(&proof).iter().any(|bad| check_inclusion(leaf(index), index, size, bad, root(size))));
            assert!((0..=index).all(|pruned| path(inclusion_ranges(index, size), pruned) == proof));
        }
    }

    #[test]
    fn every_consistency_proof_checks_and_no_spoiled_one_does() {
        for (new, old) in (0..SIZES).flat_map(|new| (0..=new).map(move |old| (new, old))) {
            let proof = path(consistency_ranges(old, new), 0);
            let (before, after) = ((old, root(old)), (new, root(new)));
            assert!(check_consistency(before, after, &proof));
            assert!(!check_consistency((old, leaf(99)), after, &proof));
            assert!(old == 0 || !check_consistency(before, (new, leaf(99)), &proof));
            assert!(old == new || !check_consistency(after, before, &proof));
            assert!(!spoiled(&proof).iter().any(|bad| check_consistency(before, after, bad)));
            assert!((0..=old).all(|pruned| path(consistency_ranges(old, new), pruned) == proof));
        }
    }
}
