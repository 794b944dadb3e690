//! The end of each run: the person erases, purges, prunes, changes the key, backs up and restores a store that has lived.
//!
//! Everything added here bears a mark of its own, so each move is held to exactly what should be left.

mod books;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use aura_engine::model::Rationales;
use aura_engine::{Engine, Kind, Options};
use serde_json::{Value, json};

use self::books::Books;
use crate::driver::input;
use crate::moves::{AGENTS, DAY_MS, HOUR_MS, MINUTE_MS};
use crate::random::Random;
use crate::tables::{KEY, Key, Tables};
use crate::tally::{Effect, Tally};

const MOVES: usize = 14;
const AGENT: &str = "finance";
const TYPES: [&str; 3] = ["Transaction", "Event", "HealthSnapshot"];

type Choice = fn(&mut Custody);

const CHOICES: [Choice; 11] = [
    Custody::remember,
    Custody::offer,
    Custody::offer,
    Custody::erase,
    Custody::erase,
    Custody::erase,
    Custody::purge,
    Custody::prune,
    Custody::change_key,
    Custody::back_up,
    Custody::restore,
];

struct Backup {
    path: PathBuf,
    key: Key,
    books: Books,
    content: BTreeMap<String, BTreeSet<String>>,
}

struct Custody {
    home: PathBuf,
    engine: Engine,
    key: Key,
    now: i64,
    random: Random,
    books: Books,
    /// Every mark so far, whether or not it is still in the books.
    marks: Vec<String>,
    backups: Vec<Backup>,
    tally: Tally,
}

/// Nothing else may have the store open.
pub fn run(home: &Path, seed: u64, now: i64) -> Tally {
    let (engine, random) = (open(home, &KEY).expect("the store opens"), Random::new(!seed));
    let (books, marks, backups, tally) = Default::default();
    let mut custody = Custody { home: home.into(), engine, key: KEY, now, random, books, marks, backups, tally };
    (0..3).for_each(|_| custody.remember());
    for _ in 0..MOVES {
        custody.now += MINUTE_MS;
        custody.random.pick(&CHOICES)(&mut custody);
        custody.books.check(&custody.marks, &custody.tables());
    }
    let report = custody.engine.verify_audit(None).expect("the log is read");
    assert_eq!(report.problem, None, "the audit log does not verify");
    custody.tally
}

impl Custody {
    /// Adds a payment, an event and a day of readings.
    fn remember(&mut self) {
        let mut nodes = json!({});
        for node_type in TYPES {
            let (key, start) = (format!("own{}", self.marks.len()), self.earlier());
            let add = |custody: &mut Self, span| {
                let mark = custody.mark();
                custody.books.add_part(&mark, node_type, &key, span);
                mark
            };
            nodes[format!("{node_type}:{key}")] = match node_type {
                "Transaction" => json!({"ts": start, "data": {"payee": add(self, start..start)}}),
                "Event" => {
                    let end = start + 3 * HOUR_MS;
                    json!({"ts": end, "start": start, "data": {"title": add(self, start..end)}})
                }
                _ => {
                    let times = [start, start + HOUR_MS, start + 2 * HOUR_MS];
                    let rows = times.map(|at| json!([at, add(self, at..at)]));
                    json!({"ts": times[2], "data": {"readings": rows}, "parts": {"readings": 0}})
                }
            };
        }
        let batch = json!({"turns": [{"agent": AGENT, "changes": {"nodes": nodes}}]});
        self.engine.ingest(input(&batch).expect("a batch"), Some(self.now)).expect("the nodes are kept");
    }

    /// Offers a note or a reminder, which may draw on a node.
    fn offer(&mut self) {
        let mark = self.mark();
        let mut offer = json!({"kind": "NOTE", "title": mark, "value": 0.9, "surface": "SILENT"});
        if self.random.percent(50) {
            (offer["surface"], offer["deliver_at"]) = ("PHONE_CARD".into(), (self.now + 5 * DAY_MS).into());
        }
        let node = self.random.recent(&self.books.nodes()).filter(|_| self.random.percent(70));
        if let Some((node_type, key)) = &node {
            offer["drew_on"] = json!([{"agent": AGENT, "type": node_type, "key": key}]);
        }
        self.engine.offer(input(&offer).expect("a candidate"), Rationales::MayAsk, Some(self.now)).expect("an answer");
        self.books.add_offer(&mark, self.now, node);
    }

    fn erase(&mut self) {
        let since = if self.random.percent(30) { self.now - 3 * MINUTE_MS } else { self.earlier() };
        let range = since..since + self.random.pick(&[1, 2 * MINUTE_MS, HOUR_MS, 2 * HOUR_MS, 9 * DAY_MS]);
        let (node_type, before) = (self.random.pick(&TYPES), self.books.counts());
        let selection = match (self.random.below(4), self.random.recent(&self.books.nodes())) {
            (0, Some((node_type, key))) => {
                self.books.erase_node(&key);
                let sql = "SELECT key, json_array(id) FROM nodes WHERE (agent, type, key) = (?, ?, ?)";
                json!({"ids": self.tables().values(sql, [AGENT, node_type, &key])[&key]})
            }
            (1, _) => {
                self.books.erase(Some(node_type), None);
                json!({"type": node_type})
            }
            (2, _) => {
                self.books.erase(Some(node_type), Some(&range));
                json!({"type": node_type, "since": range.start, "until": range.end})
            }
            _ => {
                self.books.erase(None, Some(&range));
                json!({"since": range.start, "until": range.end})
            }
        };
        self.engine.erase(&input(&selection).expect("a selection"), Some(self.now)).expect("it is erased");
        let ((parts, offers), is_ranged) = (self.books.counts(), selection["since"].is_i64());
        self.tally.note_if(parts < before.0, if is_ranged { Effect::RangeErased } else { Effect::TypeOrNodeErased });
        self.tally.note_if(offers < before.1 && !is_ranged, Effect::DependantErased);
    }

    fn purge(&mut self) {
        let (now, before) = (Some(self.now), self.books.counts());
        self.engine.configure("retention.transactions", json!(7), now).expect("it is set");
        self.engine.purge(now).expect("it is purged");
        self.engine.configure("retention.transactions", Value::Null, now).expect("it is unset");
        self.books.purge("Transaction", self.now - 7 * DAY_MS);
        self.tally.note_if(self.books.counts() != before, Effect::PaymentsPurged);
    }

    fn prune(&mut self) {
        let (before, checkpoint) = (self.tables().content(), self.engine.checkpoint().expect("the log verifies"));
        let pruned = self.engine.prune(&checkpoint, Some(self.now)).expect("the log is pruned");
        assert_eq!(self.tables().content(), before, "pruning changed more than the log");
        let report = self.engine.verify_audit(Some(&checkpoint)).expect("the log is read");
        assert_eq!(report.problem, None, "the pruned log does not verify");
        self.tally.note_if(pruned > 0, Effect::LogPruned);
    }

    fn change_key(&mut self) {
        let (before, old) = (self.tables().content(), self.key);
        self.key[0] += 1;
        self.engine.change_key(&self.key, Some(self.now)).expect("the key is changed");
        assert_eq!(self.tables().content(), before, "a new key changed the content");
        assert_eq!(open(&self.home, &old).err().map(|error| error.kind), Some(Kind::WrongKey), "the old key opens it");
        self.tally.note(Effect::KeyChanged);
    }

    fn back_up(&mut self) {
        let (path, content) = (self.home.join(format!("backup{}", self.backups.len())), self.tables().content());
        self.engine.back_up(&path, None, Some(self.now)).expect("it is backed up");
        assert_eq!(self.tables().content(), content, "a backup changed the store");
        self.backups.push(Backup { path, key: self.key, books: self.books.clone(), content });
    }

    fn restore(&mut self) {
        let Some(place) = self.random.recent(&Vec::from_iter(0..self.backups.len())) else { return self.back_up() };
        let Backup { path, key, books, content } = &self.backups[place];
        self.engine.restore(path, Some(key), Some(self.now)).expect("it is restored");
        assert_eq!(self.tables().content(), *content, "the store does not hold what the backup did");
        self.tally.note_if(books.counts() != self.books.counts(), Effect::BackupRestored);
        self.books = books.clone();
    }

    /// A whole hour of the last days, so that the ends of ranges meet the ends of things.
    fn earlier(&mut self) -> i64 {
        let days = self.random.pick(&[1, 1, 1, 10]);
        self.now - self.now % DAY_MS - days * DAY_MS + self.random.within(0..=5) * HOUR_MS
    }

    fn mark(&mut self) -> String {
        self.marks.push(format!("mark{}x", self.marks.len()));
        self.marks[self.marks.len() - 1].clone()
    }

    fn tables(&self) -> Tables {
        Tables::open(&self.home, &self.key)
    }
}

fn open(home: &Path, key: &Key) -> aura_engine::Result<Engine> {
    let agents = AGENTS[0].iter().map(|agent| agent.to_string()).collect();
    Engine::open(home, key, Options { zone: None, agents, deadlines: false, durable: false })
}
