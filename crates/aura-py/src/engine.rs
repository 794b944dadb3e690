//! The engine's methods. Each crosses into Rust once, with the GIL released.

use std::collections::BTreeMap;
use std::path::PathBuf;

use aura_engine::{Arrival, Batch, ExportCursor, Handle, Now, Options, Result, Sms, parse};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use serde::Serialize;

use crate::raise;

type Json = PyResult<Vec<u8>>;

/// A signal's type, its time in seconds, its identity, whether that is an id, a calendar event's id and an SMS's fields.
type SignalFields = (PyBackedStr, f64, PyBackedBytes, bool, Option<PyBackedStr>, Option<SmsFields>);
/// An SMS's sender and text, whether it is unstamped, and its live identity.
type SmsFields = (PyBackedStr, PyBackedStr, bool, Option<PyBackedBytes>);

#[pyclass(frozen, module = "aura._native")]
pub struct Engine(pub Handle);

/// A batch of signals, between `sort_signals` and `ingest`.
#[pyclass(frozen, module = "aura._native")]
pub struct Intake(aura_engine::Intake);

#[pymethods]
impl Intake {
    fn deliveries(&self) -> BTreeMap<String, Vec<usize>> {
        self.0.deliveries()
    }

    fn unerased(&self, agent: &str) -> Vec<usize> {
        self.0.unerased(agent)
    }
}

impl Engine {
    fn call<T: Send>(
        &self,
        py: Python,
        work: impl Send + FnOnce(&mut aura_engine::Engine) -> Result<T>,
    ) -> PyResult<T> {
        py.detach(|| self.0.with(work)).map_err(raise)
    }

    fn json<T: Serialize>(&self, py: Python, work: impl Send + FnOnce(&mut aura_engine::Engine) -> Result<T>) -> Json {
        self.unlocked(py, |handle| handle.with(work))
    }

    /// For work that takes the engine's lock as it needs it.
    fn unlocked<T: Serialize>(&self, py: Python, work: impl Send + FnOnce(&Handle) -> Result<T>) -> Json {
        let json = |value: T| serde_json::to_vec(&value).expect("Aura's own types can be written as JSON");
        py.detach(|| work(&self.0).map(json)).map_err(raise)
    }
}

#[pymethods]
impl Engine {
    #[new]
    #[pyo3(signature = (home, key, zone, agents, *, deadlines, durable))]
    fn new(
        py: Python,
        home: PathBuf,
        key: &[u8],
        zone: Option<String>,
        agents: Vec<String>,
        deadlines: bool,
        durable: bool,
    ) -> PyResult<Self> {
        py.detach(|| Handle::open(&home, key, Options { zone, agents, deadlines, durable })).map(Self).map_err(raise)
    }

    fn close(&self, py: Python) {
        py.detach(|| self.0.close());
    }

    fn check_process(&self) -> PyResult<()> {
        self.0.check_process().map_err(raise)
    }

    fn zone(&self, py: Python) -> PyResult<String> {
        self.call(py, |engine| Ok(engine.zone().name().to_owned()))
    }

    fn zone_is_chosen(&self, py: Python) -> PyResult<bool> {
        self.call(py, |engine| Ok(engine.zone_is_chosen()))
    }

    fn offer(&self, py: Python, candidate: &[u8], now_ms: Now) -> Json {
        self.unlocked(py, |handle| {
            handle.decide(|engine, rationales| engine.offer(parse(candidate)?, rationales, now_ms))
        })
    }

    fn submit(&self, py: Python, submissions: &[u8], now_ms: Now) -> Json {
        self.unlocked(py, |handle| {
            handle.decide(|engine, rationales| engine.submit(parse(submissions)?, rationales, now_ms))
        })
    }

    fn connections(&self, py: Python, command: &[u8], now_ms: Now) -> Json {
        self.json(py, |engine| engine.connections(parse(command)?, now_ms))
    }

    fn sort_signals(
        &self,
        py: Python,
        signals: Vec<SignalFields>,
        subscriptions: BTreeMap<String, Vec<String>>,
        restores: bool,
        now_ms: Now,
    ) -> PyResult<Intake> {
        let arrivals: Vec<_> = signals
            .iter()
            .map(|(signal_type, seconds, identity, has_id, event_id, sms)| Arrival {
                signal_type,
                seconds: *seconds,
                identity,
                has_id: *has_id,
                event_id: event_id.as_deref(),
                sms: sms.as_ref().map(|(sender, text, is_unstamped, live)| Sms {
                    sender,
                    text,
                    is_unstamped: *is_unstamped,
                    live_identity: live.as_deref(),
                }),
            })
            .collect();
        self.call(py, |engine| engine.sort_signals(&arrivals, subscriptions, restores, now_ms)).map(Intake)
    }

    fn ingest(&self, py: Python, intake: &Intake, observed: &[u8], now_ms: Now) -> Json {
        self.unlocked(py, |handle| {
            handle.decide(|engine, _| {
                let (batch, receipts) = intake.0.settle(parse(observed)?);
                engine.ingest_or_ask(batch, receipts, now_ms)
            })
        })
    }

    fn commit_turns(&self, py: Python, turns: &[u8], now_ms: Now) -> Json {
        self.json(py, |engine| engine.ingest(Batch { turns: parse(turns)?, ..Batch::default() }, now_ms))
    }

    fn tick(&self, py: Python, turns: &[u8], now_ms: Now) -> Json {
        self.unlocked(py, |handle| handle.decide(|engine, rationales| engine.tick(parse(turns)?, rationales, now_ms)))
    }

    fn next_deadline(&self, py: Python) -> Json {
        self.json(py, |engine| engine.next_deadline())
    }

    fn withdraw(&self, py: Python, candidate_id: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.withdraw(candidate_id, now_ms))
    }

    fn resolve(&self, py: Python, topic: &[u8], now_ms: Now) -> Json {
        self.json(py, |engine| engine.resolve(&parse(topic)?, now_ms))
    }

    fn save_last_tick(&self, py: Python) -> PyResult<()> {
        self.call(py, |engine| engine.save_last_tick())
    }

    fn pending(&self, py: Python, now_ms: Now) -> Json {
        self.json(py, |engine| engine.pending(now_ms))
    }

    fn outbox(&self, py: Python, now_ms: Now) -> Json {
        self.json(py, |engine| engine.outbox(now_ms))
    }

    fn ack(&self, py: Python, card_id: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.ack(card_id, now_ms))
    }

    fn delivery_failed(&self, py: Python, card_id: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.delivery_failed(card_id, now_ms))
    }

    fn tap(&self, py: Python, card_id: &str, action: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.tap(card_id, action, now_ms))
    }

    fn correct(&self, py: Python, id: &str, note: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.correct(id, note, now_ms))
    }

    fn start_action(&self, py: Python, card_id: &str, idempotent: bool, now_ms: Now) -> Json {
        self.json(py, |engine| engine.start_action(card_id, idempotent, now_ms))
    }

    fn finish_action(&self, py: Python, card_id: &str, error: Option<String>, turns: &[u8], now_ms: Now) -> Json {
        self.json(py, |engine| engine.finish_action(card_id, error, parse(turns)?, now_ms))
    }

    fn outlook(&self, py: Python, candidate_id: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.outlook(candidate_id, now_ms))
    }

    fn claim_action(&self, py: Python, card_id: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.claim_action(card_id, now_ms))
    }

    fn report_action(&self, py: Python, card_id: &str, error: Option<String>, now_ms: Now) -> Json {
        self.json(py, |engine| engine.report_action(card_id, error, now_ms))
    }

    fn release_action(&self, py: Python, card_id: &str) -> PyResult<()> {
        self.call(py, |engine| engine.release_action(card_id))
    }

    fn budget(&self, py: Python, now_ms: Now) -> Json {
        self.json(py, |engine| engine.budget(now_ms))
    }

    fn is_muted(&self, py: Python, app: &str, channel: &str, now_ms: Now) -> PyResult<bool> {
        self.call(py, |engine| engine.is_muted(app, channel, now_ms))
    }

    fn trace(&self, py: Python, id: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.trace(id, now_ms))
    }

    fn traces(&self, py: Python, limit: Option<i64>, now_ms: Now) -> Json {
        self.json(py, |engine| engine.traces(limit, now_ms))
    }

    fn decision(&self, py: Python, candidate_id: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.decision(candidate_id, now_ms))
    }

    fn cards(&self, py: Python, since_ms: Option<i64>, now_ms: Now) -> Json {
        self.json(py, |engine| engine.cards(since_ms, now_ms))
    }

    fn current(&self, py: Python, since_ms: i64, limit: u32, most_held: u32, now_ms: Now) -> Json {
        self.json(py, |engine| engine.current(since_ms, limit, most_held, now_ms))
    }

    fn why_not(&self, py: Python, since_ms: Option<i64>, limit: Option<u32>, now_ms: Now) -> Json {
        self.json(py, |engine| engine.why_not(since_ms, limit, now_ms))
    }

    fn what_if(&self, py: Python, changes: &[u8], now_ms: Now) -> Json {
        self.unlocked(py, |handle| handle.what_if(&parse(changes)?, now_ms))
    }

    fn checkup(&self, py: Python, now_ms: Now) -> Json {
        self.unlocked(py, |handle| handle.checkup(now_ms))
    }

    fn origins(&self, py: Python, now_ms: Now) -> Json {
        self.json(py, |engine| engine.origins(now_ms))
    }

    fn days(&self, py: Python, now_ms: Now) -> Json {
        self.json(py, |engine| engine.days(now_ms))
    }

    fn learned(&self, py: Python, now_ms: Now) -> Json {
        self.json(py, |engine| engine.learned(now_ms))
    }

    fn missed(&self, py: Python, candidate_id: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.missed(candidate_id, now_ms))
    }

    fn reset_learning(&self, py: Python, agent: Option<&str>, kind: Option<&str>, now_ms: Now) -> Json {
        self.json(py, |engine| engine.reset_learning(agent, kind, now_ms))
    }

    fn verify_audit(&self, py: Python, checkpoint: Option<&str>) -> Json {
        self.json(py, |engine| engine.verify_audit(checkpoint))
    }

    fn checkpoint(&self, py: Python) -> Json {
        self.json(py, |engine| engine.checkpoint())
    }

    fn roots(&self, py: Python, now_ms: Now) -> Json {
        self.json(py, |engine| engine.roots(now_ms))
    }

    fn prove(&self, py: Python, id: &str, checkpoint: Option<&str>, with_trace: bool, now_ms: Now) -> Json {
        self.json(py, |engine| engine.prove(id, checkpoint, with_trace, now_ms))
    }

    fn prove_consistency(&self, py: Python, earlier: &str) -> Json {
        self.json(py, |engine| engine.prove_consistency(earlier))
    }

    fn prune(&self, py: Python, checkpoint: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.prune(checkpoint, now_ms))
    }

    fn purge(&self, py: Python, now_ms: Now) -> Json {
        self.json(py, |engine| engine.purge(now_ms))
    }

    fn outside_version(&self, py: Python) -> Json {
        self.json(py, |engine| engine.outside_version())
    }

    fn idle_until(&self, py: Python, now_ms: Now) -> PyResult<Option<i64>> {
        self.call(py, |engine| engine.idle_until(now_ms))
    }

    fn next_chore(&self, py: Python) -> Json {
        self.json(py, |engine| engine.next_chore())
    }

    fn nodes(&self, py: Python, selection: &[u8], now_ms: Now) -> Json {
        self.json(py, |engine| engine.nodes(&parse(selection)?, now_ms))
    }

    /// Packed as native 64-bit integers, which take a fifth of the room of Python's.
    fn node_ids(&self, py: Python, selection: &[u8], now_ms: Now) -> PyResult<Vec<u8>> {
        let ids = self.call(py, |engine| engine.node_ids(&parse(selection)?, now_ms))?;
        Ok(ids.into_iter().flat_map(i64::to_ne_bytes).collect())
    }

    fn nodes_by_id(&self, py: Python, ids: Vec<i64>) -> Json {
        self.json(py, |engine| engine.nodes_by_id(&ids))
    }

    fn edges(&self, py: Python, node: i64, now_ms: Now) -> Json {
        self.json(py, |engine| engine.edges(node, now_ms))
    }

    fn counters(&self, py: Python, now_ms: Now) -> Json {
        self.json(py, |engine| engine.counters(now_ms))
    }

    fn export_memory(
        &self,
        py: Python,
        after: Option<ExportCursor>,
        size: usize,
        now_ms: Now,
    ) -> PyResult<(Vec<u8>, Option<ExportCursor>)> {
        self.call(py, |engine| engine.export_memory(after, size, now_ms)).map(|(text, next)| (text.into_bytes(), next))
    }

    fn export_traces(&self, py: Python, profile: &str, declared: &[u8], after: &str, now_ms: Now) -> Json {
        self.json(py, |engine| engine.export_traces(profile, &parse(declared)?, after, now_ms))
    }

    fn erase(&self, py: Python, selection: &[u8], now_ms: Now) -> Json {
        self.json(py, |engine| engine.erase(&parse(selection)?, now_ms))
    }

    fn back_up(&self, py: Python, path: PathBuf, key: Option<&[u8]>, now_ms: Now) -> PyResult<()> {
        self.call(py, |engine| engine.back_up(&path, key, now_ms))
    }

    fn restore(&self, py: Python, path: PathBuf, key: Option<&[u8]>, now_ms: Now) -> PyResult<()> {
        self.call(py, |engine| engine.restore(&path, key, now_ms))
    }

    fn change_key(&self, py: Python, key: &[u8], now_ms: Now) -> PyResult<()> {
        self.call(py, |engine| engine.change_key(key, now_ms))
    }

    fn settings(&self, py: Python) -> Json {
        self.json(py, |engine| engine.settings())
    }

    fn configure(&self, py: Python, key: &str, value: &[u8], now_ms: Now) -> Json {
        self.json(py, |engine| engine.configure(key, parse(value)?, now_ms))
    }

    fn override_setting(&self, py: Python, key: &str, value: &[u8], now_ms: Now) -> PyResult<()> {
        self.call(py, |engine| engine.override_setting(key, parse(value)?, now_ms))
    }

    fn set_defaults(&self, py: Python, defaults: &[u8]) -> PyResult<()> {
        self.call(py, |engine| engine.set_defaults(parse(defaults)?))
    }

    fn begin_replay(&self, py: Python, zone: Option<&str>) -> PyResult<()> {
        self.call(py, |engine| engine.begin_replay(zone))
    }

    fn try_lock_agents(&self, py: Python) -> PyResult<bool> {
        py.detach(|| self.0.try_lock_agents()).map_err(raise)
    }

    fn unlock_agents(&self) {
        self.0.unlock_agents();
    }

    fn view(&self, py: Python, now_ms: Now) -> Json {
        self.json(py, |engine| engine.view(now_ms))
    }

    fn agent_state(&self, py: Python, agent: &str, key: &str) -> PyResult<Option<Vec<u8>>> {
        self.call(py, |engine| Ok(engine.agent_state(agent, key)?.map(String::into_bytes)))
    }

    fn private_text(&self, py: Python, agent: &str, owner: &str, key: &str, now_ms: Now) -> PyResult<Option<String>> {
        self.call(py, |engine| engine.private_text(agent, owner, key, now_ms))
    }

    fn fate(&self, py: Python, agent: &str, candidate_id: &str) -> Json {
        self.json(py, |engine| engine.fate(agent, candidate_id))
    }

    fn recall(&self, py: Python, agent: &str, query: &[u8]) -> Json {
        self.json(py, |engine| engine.recall(agent, &parse(query)?))
    }

    fn ask_model(&self, py: Python, agent: &str, question: &[u8], limit_s: Option<f64>, now_ms: Now) -> Json {
        self.unlocked(py, |handle| handle.ask(agent, parse(question)?, limit_s, now_ms))
    }

    fn embed_some(&self, py: Python, now_ms: Now) -> Json {
        self.unlocked(py, |handle| handle.embed_some(now_ms))
    }

    fn nearest(&self, py: Python, words: &str, now_ms: Now) -> Json {
        self.unlocked(py, |handle| handle.nearest(words, now_ms))
    }

    fn training(&self, py: Python, command: &[u8], now_ms: Now) -> Json {
        self.unlocked(py, |handle| handle.training(parse(command)?, now_ms))
    }

    fn train(&self, py: Python, course: &[u8], progress: Py<PyAny>, now_ms: Now) -> Json {
        let reply = crate::model::reporting(py, &progress, |tell| self.0.train(parse(course)?, tell, now_ms))?;
        self.unlocked(py, |_| Ok(reply))
    }

    fn cancel_model_calls(&self) {
        self.0.cancel_model_calls();
    }

    fn keyed_hash(&self, py: Python, text: &str) -> PyResult<String> {
        self.call(py, |engine| Ok(engine.sender_hash(text)))
    }
}
