//! The ways in which a tensor's numbers are stored: in blocks, each with its own scales.

/// The discriminants are GGUF's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    F32 = 0,
    F16 = 1,
    Q4_0 = 2,
    Q4_1 = 3,
    Q5_0 = 6,
    Q5_1 = 7,
    Q8_0 = 8,
    Q2K = 10,
    Q3K = 11,
    Q4K = 12,
    Q5K = 13,
    Q6K = 14,
    Iq4Nl = 20,
    Iq4Xs = 23,
    Bf16 = 30,
}

use Encoding::*;

impl Encoding {
    pub const ALL: [Self; 15] = [F32, F16, Bf16, Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q2K, Q3K, Q4K, Q5K, Q6K, Iq4Nl, Iq4Xs];

    pub const fn from_id(id: u32) -> Option<Self> {
        let mut rest = Self::ALL.as_slice();
        while let [encoding, others @ ..] = rest {
            if *encoding as u32 == id {
                return Some(*encoding);
            }
            rest = others;
        }
        None
    }

    /// How many numbers a block holds.
    pub const fn block_len(self) -> usize {
        match self {
            F32 | F16 | Bf16 => 1,
            Q4_0 | Q4_1 | Q5_0 | Q5_1 | Q8_0 | Iq4Nl => 32,
            Q2K | Q3K | Q4K | Q5K | Q6K | Iq4Xs => 256,
        }
    }

    pub const fn block_bytes(self) -> usize {
        match self {
            F32 => 4,
            F16 | Bf16 => 2,
            Q4_0 | Iq4Nl => 18,
            Q4_1 => 20,
            Q5_0 => 22,
            Q5_1 => 24,
            Q8_0 => 34,
            Q2K => 84,
            Q3K => 110,
            Iq4Xs => 136,
            Q4K => 144,
            Q5K => 176,
            Q6K => 210,
        }
    }

    pub const fn row_bytes(self, columns: usize) -> usize {
        columns / self.block_len() * self.block_bytes()
    }
}
