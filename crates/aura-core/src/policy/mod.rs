//! What decides: the gates, the score, pacing, learning, the budget, and the settings that they go by.

pub mod attention;
pub mod budget;
pub mod copies;
pub(crate) mod described;
pub mod gates;
pub mod learning;
pub mod model;
pub mod night;
pub mod pacing;
pub mod rule;
pub mod score;
pub mod sending;
pub mod settings;
pub mod training;
pub mod trust;
pub mod urgency;
