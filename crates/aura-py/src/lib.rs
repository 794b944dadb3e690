//! `aura._native`: conversions and exceptions, nothing else. `python/aura/_native.pyi` gives its types.

mod closure;
mod engine;
mod model;

use std::path::PathBuf;

use aura_engine::{Candidate, Error, Kind, Reason, Settings, Turn, parse};
use pyo3::prelude::*;

mod exceptions {
    pyo3::import_exception!(aura, AuditError);
    pyo3::import_exception!(aura, AuraError);
    pyo3::import_exception!(aura, DamagedError);
    pyo3::import_exception!(aura, InputError);
    pyo3::import_exception!(aura, NewerFormatError);
    pyo3::import_exception!(aura, NotFoundError);
    pyo3::import_exception!(aura, StoreError);
    pyo3::import_exception!(aura, WrongKeyError);
}

fn raise(Error { kind, message, .. }: Error) -> PyErr {
    match kind {
        Kind::Input => exceptions::InputError::new_err(message),
        Kind::NotFound => exceptions::NotFoundError::new_err(message),
        Kind::Store => exceptions::StoreError::new_err(message),
        Kind::WrongKey => exceptions::WrongKeyError::new_err(message),
        Kind::NewerFormat => exceptions::NewerFormatError::new_err(message),
        Kind::Damaged => exceptions::DamagedError::new_err(message),
        Kind::Audit => exceptions::AuditError::new_err(message),
        Kind::Internal => exceptions::AuraError::new_err(message),
    }
}

#[pyfunction]
fn check_candidate(candidate: &[u8]) -> PyResult<()> {
    parse::<Candidate>(candidate).map(drop).map_err(raise)
}

#[pyfunction]
fn check_proof(proof: &[u8], checkpoint: Option<&str>) -> PyResult<bool> {
    parse(proof).and_then(|proof| aura_engine::check_proof(&proof, checkpoint)).map_err(raise)
}

#[pyfunction]
fn check_backup(py: Python, home: PathBuf, path: PathBuf, key: &[u8]) -> PyResult<()> {
    py.detach(|| aura_engine::check_backup(&home, &path, key)).map_err(raise)
}

#[pyfunction]
fn set_aside(py: Python, home: PathBuf) -> PyResult<()> {
    py.detach(|| aura_engine::set_aside(&home)).map_err(raise)
}

#[pyfunction]
fn wipe(py: Python, home: PathBuf) -> PyResult<()> {
    py.detach(|| aura_engine::wipe(&home)).map_err(raise)
}

/// Returns its candidates' kinds.
#[pyfunction]
fn check_turn(turn: &[u8]) -> PyResult<Vec<String>> {
    parse(turn).and_then(Turn::traceable_kinds).map_err(raise)
}

#[pyfunction]
fn is_link(url: &str) -> bool {
    aura_engine::is_link(url)
}

#[pyfunction]
fn is_reserved_name(name: &str) -> bool {
    aura_engine::is_reserved_name(name)
}

#[pyfunction]
fn may_report_state(agent: &str) -> bool {
    aura_engine::may_report_state(agent)
}

#[pyfunction]
fn agent_in_words(agent: &str) -> Option<&'static str> {
    aura_engine::agent_in_words(agent)
}

#[pyfunction]
fn describe_settings() -> Vec<u8> {
    serde_json::json!([Settings::described(), Settings::default().listing()]).to_string().into_bytes()
}

#[pyfunction]
fn reason_in_words(code: &str) -> Option<&'static str> {
    serde_json::from_value(code.into()).ok().map(Reason::in_words)
}

#[pyfunction]
fn validate_trace(trace: &[u8]) -> Option<(String, String)> {
    aura_engine::trace::validate(trace).err().map(|fault| (fault.path, fault.keyword))
}

#[pyfunction]
fn zone_name(name: Option<&str>) -> PyResult<String> {
    Ok(aura_engine::find_zone(name).map_err(raise)?.name().to_owned())
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        agent_in_words, check_backup, check_candidate, check_proof, check_turn, describe_settings,
        engine::{Engine, Intake},
        is_link, is_reserved_name, may_report_state, reason_in_words, set_aside, validate_trace, wipe, zone_name,
    };

    #[pymodule_export]
    use super::closure::{Session, energy};

    #[pymodule_export]
    use super::model::{
        Encoder, bench_model, check_model, check_model_source, convert_model, perplexity, score_labels, train_adapter,
    };

    #[pymodule_export]
    const LISTENING_LIMIT_MS: i64 = aura_engine::LISTENING_LIMIT_MS;
    #[pymodule_export]
    const MOST_EXAMPLE_CHARS: usize = aura_engine::MOST_EXAMPLE_CHARS;
    #[pymodule_export]
    const MOST_EXAMPLES: usize = aura_engine::MOST_EXAMPLES;
    #[pymodule_export]
    const KIND_MARKS: &str = aura_engine::KIND_MARKS;
    #[pymodule_export]
    const MAX_BODY_CHARS: usize = aura_engine::MAX_BODY_CHARS;
    #[pymodule_export]
    const MAX_KIND_CHARS: usize = aura_engine::MAX_KIND_CHARS;
    #[pymodule_export]
    const MAX_TAG_CHARS: usize = aura_engine::MAX_TAG_CHARS;
    #[pymodule_export]
    const MAX_TAGS: usize = aura_engine::MAX_TAGS;
    #[pymodule_export]
    const STORE_FILE: &str = aura_engine::FILE_NAME;
}
