//! Trains LoRA adapters for the encoder and the language models, over their frozen quantized weights.
//!
//! A [`Task`] is a model with examples. It runs its forward pass on a tape, which then runs backwards. [`train`] is the
//! same for every task, and gives a [`Lora`], which is saved in PEFT's format.

mod encoder;
mod language;
mod lora;
mod options;
mod peft;
mod tape;
mod task;
mod trainer;

pub use crate::encoder::EncoderTask;
pub use crate::language::LanguageTask;
pub use crate::lora::Lora;
pub use crate::options::{Matrices, Options};
pub use crate::peft::save_files;
pub use crate::task::{Example, Task};
pub use crate::trainer::{Progress, Stop, gradient, train};
