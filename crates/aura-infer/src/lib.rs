//! Language and embedding models, from local files only.

mod convert;
mod embed;
mod error;
mod files;
mod gguf;
mod kernels;
mod network;
mod peft;
mod shards;
mod tasks;
mod tokenizer;

pub use crate::convert::{Quantization, check_convertible, convert};
pub use crate::embed::{Embedder, EncoderAdapter};
pub use crate::error::{Error, Result};
pub use crate::gguf::Gguf;
pub use crate::kernels::Precision;
pub use crate::network::{Adapter, Network, Sequence, Speed};
pub use crate::peft::{ADAPTER_FILES, AdapterFiles, Saved};
pub use crate::tasks::{Call, Choice, Classifier, Completion, Labels, Lesson, Model, Rationale, Shape, Stopped};
pub use crate::tokenizer::Tokenizer;

/// The kernels and weights that a trainer builds its own passes from.
pub mod parts {
    pub use crate::embed::{Bert, Head, MATRICES, Norm};
    pub use crate::kernels::{Activation, Compute, Heads, Linear, LowRank, Rotation, Span, TextAttention, View};
    pub use crate::kernels::{dot, in_pieces, soft_cap, sum};
    pub use crate::network::{Config, Layer, Projection};
    pub use crate::peft::{CONFIG_FILE, HEAD_FILE, LANGUAGE_TASK, Module, WEIGHTS_FILE, read as read_peft};
}
