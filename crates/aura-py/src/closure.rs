//! Closure sessions and the meter. Each call crosses into Rust once, with the GIL released.

use aura_engine::closure::{self, Charge, ScopeId};
use aura_engine::{Now, Result, parse};
use pyo3::prelude::*;
use pyo3::types::PyBool;
use serde::Serialize;

use crate::engine::Engine;
use crate::raise;

type Json = PyResult<Vec<u8>>;

#[pyclass(frozen, module = "aura._native")]
pub struct Session {
    engine: Py<Engine>,
    session: closure::Session,
}

#[pymethods]
impl Session {
    #[staticmethod]
    fn open(py: Python, engine: Py<Engine>, opening: &[u8], now_ms: Now) -> PyResult<(Self, Vec<u8>)> {
        let opened = py.detach(|| closure::Session::open(&engine.get().0, parse(opening)?, now_ms));
        let (session, events) = opened.map_err(raise)?;
        Ok((Self { engine, session }, json(Ok(events))?))
    }

    fn id(&self) -> &str {
        self.session.id()
    }

    /// Takes numbers and not JSON, and mostly returns nothing, since a host may call it for every token.
    fn charge(
        &self,
        py: Python,
        scope: (u32, usize),
        grant: Option<u64>,
        amounts: (Bound<PyAny>, Bound<PyAny>, Bound<PyAny>),
        now_ms: Now,
    ) -> PyResult<Option<Vec<u8>>> {
        let charge = Charge::new(number(&amounts.0), number(&amounts.1), number(&amounts.2));
        let scope = ScopeId(scope.0, scope.1);
        let events = py.detach(|| self.session.charge(&self.engine.get().0, scope, grant, charge?, now_ms));
        if events.as_ref().is_ok_and(Vec::is_empty) { Ok(None) } else { json(events).map(Some) }
    }

    fn run(&self, py: Python, command: &[u8], now_ms: Now) -> Json {
        json(py.detach(|| self.session.run(&self.engine.get().0, parse(command)?, now_ms)))
    }

    fn close(&self, py: Python, now_ms: Now) -> Json {
        json(py.detach(|| self.session.close(&self.engine.get().0, now_ms)))
    }
}

#[pyfunction]
pub fn energy(py: Python, engine: &Engine, question: &[u8], now_ms: Now) -> Json {
    json(py.detach(|| engine.0.with(|engine| engine.energy(parse(question)?, now_ms))))
}

/// What is not a number becomes NaN, which the core refuses by name.
fn number(value: &Bound<PyAny>) -> f64 {
    value.extract().ok().filter(|_| !value.is_instance_of::<PyBool>()).unwrap_or(f64::NAN)
}

fn json(answer: Result<impl Serialize>) -> Json {
    Ok(serde_json::to_vec(&answer.map_err(raise)?).expect("Aura's own types can be written as JSON"))
}
