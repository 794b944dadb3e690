//! Trains an agent's personal adapter, and puts it to use if it is better. The engine is locked only before and after.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use aura_core::closure::{Allowance, ModelUse};
use aura_core::training::{self as rules, Area, ENOUGH_NEW, Example, Lineage, Mark, Verdict};
use aura_core::{Moment, is_reserved_name};
use aura_infer::{AdapterFiles, Embedder, EncoderAdapter, Saved};
use aura_store::{LastTraining, Op, PersonalAdapter};
use aura_train::{EncoderTask, Lora, Options};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::encoder::{TEXTS_AT_ONCE, unless_misfit};
use super::locked;
use super::meter::Run;
use crate::call::{Call, moment};
use crate::error::guarded;
use crate::training::refuse_if_paused;
use crate::{Checked, Engine, Error, Handle, Now, Reply, Result};

/// A few examples are gone through more often, since fewer steps than this teach next to nothing.
const LEAST_STEPS: usize = 20;
const MOST_ADDED_EPOCHS: usize = 10;
const MOST_GENERAL: usize = 1000;
/// Fewer than the usual four, which leaves a turn's tokens room for the general set.
const CHARS_A_TOKEN: usize = 3;

/// What an agent gives for its training.
#[derive(Deserialize)]
pub struct Course {
    agent: String,
    labels: Vec<String>,
    start: Option<PathBuf>,
    /// The place of the label that taps set.
    tapped: Option<usize>,
    epochs: usize,
    learning_rate: f32,
    examples: Vec<Example>,
    general: Vec<Example>,
    /// The cycle has one thread and a turn's budget. What the person asked for has no limit.
    is_cycle: bool,
    /// The store's count of erasures before the examples were read.
    erasures: u64,
}

impl Checked for Course {
    fn check(&self) -> Result<()> {
        let (agent, labels) = (&self.agent, self.labels.len());
        let is_chance = |chance: &f32| (0.0..=1.0).contains(chance);
        let fits = |own: &Example| own.chances.len() == labels && own.chances.iter().flatten().all(is_chance);
        if !self.examples.iter().chain(&self.general).all(fits) || self.tapped.is_some_and(|place| place >= labels) {
            return Err(Error::input(format!("{agent} gave an example with a chance that is not from 0 to 1")));
        }
        if self.general.len() > MOST_GENERAL || !rules::can_judge(&self.general, labels) {
            return Err(Error::input(format!(
                "{agent} must give up to {MOST_GENERAL} general examples, with at least 5 for which a label holds and \
                 5 for which it does not"
            )));
        }
        Ok(())
    }
}

#[derive(Default, Serialize)]
struct Figures {
    examples: usize,
    held_out: usize,
    score: Option<f64>,
    score_before: Option<f64>,
    general: Option<f64>,
    general_before: Option<f64>,
}

/// What the store held when the training began.
struct Setting {
    encoder: String,
    threads: usize,
    allowance: Allowance,
    in_use: Option<(PersonalAdapter, AdapterFiles)>,
    /// How far the last training had read, and how far this one has.
    marks: (Mark, Mark),
    new: usize,
    kept: usize,
}

struct Training<'a> {
    handle: &'a Handle,
    course: &'a Course,
    setting: &'a Setting,
    now: Now,
    progress: &'a mut dyn FnMut(u64, u64) -> bool,
    steps: (usize, usize),
    figures: Figures,
    used: ModelUse,
    /// The end of the last step. The time that `progress` takes is not the model's.
    since: Instant,
    cut: Option<Verdict>,
    /// The new adapter, and whether it went on from the one in use.
    made: Option<(AdapterFiles, bool)>,
}

impl Handle {
    /// `progress` hears the steps done and in all, and answers false to stop.
    pub fn train(
        &self,
        mut course: Course,
        progress: &mut dyn FnMut(u64, u64) -> bool,
        now: Now,
    ) -> Result<Reply<Value>> {
        let cancelled = locked(&self.models.cancelled).clone();
        let setting = self.with(|engine| engine.prepare(&mut course, now))?;
        let mut training = Training {
            handle: self,
            course: &course,
            setting: &setting,
            now,
            progress: &mut |done, total| progress(done, total) && !cancelled.load(Ordering::Relaxed),
            steps: (0, 0),
            figures: Figures { examples: course.examples.len(), ..Figures::default() },
            used: ModelUse::default(),
            since: Instant::now(),
            cut: None,
            made: None,
        };
        let verdict = guarded(|| training.run());
        let verdict = training.cut.map_or(verdict, Ok);
        self.with(|engine| {
            engine.models.note_for(course.plugin(), Run::<()> { answer: None, used: training.used, failure: None });
            let verdict = verdict?;
            engine.write(now, |call| training.commit(verdict, call))
        })
    }
}

impl Course {
    fn plugin(&self) -> Option<&str> {
        Some(&*self.agent).filter(|name| !is_reserved_name(name))
    }
}

impl Engine {
    /// Adds the person's taps and kept examples to the course, and leaves in it the examples to use.
    fn prepare(&mut self, course: &mut Course, now: Now) -> Result<Setting> {
        let limits = self.model_limits_for(course.plugin(), now)?;
        let no_encoder = || Error::input("training needs an embedding model; get one with `aura model pull minilm`");
        let encoder = limits.settings.embeddings.ok_or_else(no_encoder)?;
        let threads = if course.is_cycle { 1 } else { limits.settings.threads.unwrap_or_default() as usize };
        self.audit_read(Op::MemoryRead, "training", now)?;
        let read = self.read(|arbiter, tx, _| {
            refuse_if_paused(arbiter)?;
            for example in std::mem::take(&mut course.examples) {
                let sent = example.sender.as_deref().zip(example.ts);
                let is_erased = sent.map_or(Ok(false), |(key, ts)| tx.has_erased_sender(&course.agent, key, ts))?;
                course.examples.extend((!is_erased).then_some(example));
            }
            if let Some(label) = course.tapped.filter(|_| !course.examples.is_empty()) {
                let cards = tx.tapped_cards(&course.agent)?;
                let taps: std::collections::BTreeMap<_, _> = cards.iter().filter_map(|card| card.lesson()).collect();
                for example in &mut course.examples {
                    let tap = example.signal_id.as_deref().and_then(|id| taps.get(id));
                    example.chances[label] = tap.map(|holds| f32::from(*holds)).or(example.chances[label]);
                }
            }
            let kept = tx.examples(Some(&course.agent))?;
            course.examples.extend(kept.iter().map(|(id, own)| Example {
                text: own.text.clone(),
                chances: course.labels.iter().map(|label| own.labels.get(label).copied().map(f32::from)).collect(),
                ts: Some(own.message_ts),
                signal_id: own.signal_id.clone(),
                sender: None,
                kept: Some((*id, own.ts)),
            }));
            let newest = tx.adapters(&course.agent)?.into_iter().next();
            let files = newest.as_ref().map(|adapter| tx.adapter_files(adapter.id)).transpose()?.flatten();
            Ok((kept.len(), newest.zip(files), tx.last_training(&course.agent)?.map(|last| last.mark)))
        })?;
        let ((kept, in_use, mark), allowance) = (read.value, limits.budget.allowance());
        let mark = mark.unwrap_or_default();
        let marks = (mark, mark.past(&course.examples));
        let new = course.examples.iter().filter(|example| mark.is_before(example)).count();
        let room = if course.is_cycle { allowance.tokens.0 * CHARS_A_TOKEN / (course.epochs + 1) } else { usize::MAX };
        course.examples = rules::select(std::mem::take(&mut course.examples), room);
        Ok(Setting { encoder, threads, allowance, in_use, marks, new, kept })
    }
}

impl Training<'_> {
    fn run(&mut self) -> Result<Verdict> {
        let (course, setting) = (self.course, self.setting);
        if course.is_cycle && setting.new < ENOUGH_NEW {
            return Ok(Verdict::NothingNew);
        }
        let Some(split) = rules::split(&course.examples, course.labels.len()) else { return Ok(Verdict::TooFew) };
        let (lessons, held_out) = course.examples.split_at(split);
        self.figures.held_out = held_out.len();
        self.step(0, 0)?;

        let encoder = Embedder::open(&setting.encoder, setting.threads)?;
        let saved = setting.in_use.iter().map(|(_, files)| Saved::Held(files));
        let mut rivals = Vec::new();
        for saved in saved.chain(course.start.as_deref().map(Saved::Folder)) {
            // The embedding model or the agent's labels may have changed since.
            let adapter = unless_misfit(encoder.adapter_from(saved))?;
            rivals.extend(adapter.filter(|own| own.labels() == Some(&course.labels)).map(|own| (saved, own)));
        }
        let mut options = Options { learning_rate: course.learning_rate, ..Options::default() };
        let steps = lessons.len().div_ceil(options.batch);
        options.epochs = course.epochs.max(LEAST_STEPS.div_ceil(steps).min(MOST_ADDED_EPOCHS));
        let batches = |examples: &[Example]| examples.len().div_ceil(TEXTS_AT_ONCE);
        self.steps.1 = steps * options.epochs
            + batches(held_out) * (1 + rivals.len().min(1))
            + batches(&course.general) * (1 + rivals.len());

        let files = self.fit(&encoder, lessons, &options, rivals.first().map(|(saved, _)| *saved))?;
        let adapter = encoder.adapter_from(Saved::Held(&files))?;
        self.made = Some((files, matches!(rivals.first(), Some((Saved::Held(_), _)))));
        let (own, general) =
            (self.area(&encoder, &adapter, held_out)?, self.area(&encoder, &adapter, &course.general)?);
        (self.figures.score, self.figures.general) = (Some(own.value), Some(general.value));
        for (_, rival) in &rivals {
            if self.figures.score_before.is_none() {
                self.figures.score_before = Some(self.area(&encoder, rival, held_out)?.value);
            }
            // The shipped adapter counts too, so that small losses cannot add up.
            let area = self.area(&encoder, rival, &course.general)?.value;
            self.figures.general_before = Some(area.max(self.figures.general_before.unwrap_or_default()));
        }
        Ok(rules::judge((own, self.figures.score_before), (general, self.figures.general_before)))
    }

    fn fit(
        &mut self,
        encoder: &Embedder,
        lessons: &[Example],
        options: &Options,
        start: Option<Saved>,
    ) -> Result<AdapterFiles> {
        let lesson = |own: &Example| aura_train::Example { text: own.text.clone(), chances: own.chances.clone() };
        let task = EncoderTask::new(encoder, &self.course.labels, &lessons.iter().map(lesson).collect::<Vec<_>>())?;
        let mut lora = Lora::new(&task, options)?;
        start.into_iter().try_for_each(|saved| lora.resume(saved))?;
        let (is_cut, read, mut stepped) = (AtomicBool::new(false), Cell::new(0), Ok(()));
        let trained = aura_train::train(&task, &mut lora, options, &|| is_cut.load(Ordering::Relaxed), &mut |done| {
            stepped = self.step(1, done.tokens - read.replace(done.tokens));
            is_cut.store(stepped.is_err(), Ordering::Relaxed);
        });
        stepped?;
        trained?;
        let files = lora.files().map_err(|error| Error::input(error.to_string()))?;
        let contents: Vec<_> = files.into_iter().map(|(_, bytes)| bytes).collect();
        Ok(contents.try_into().expect("an encoder's adapter has a head"))
    }

    fn area(&mut self, encoder: &Embedder, adapter: &EncoderAdapter, examples: &[Example]) -> Result<Area> {
        let mut scores = Vec::new();
        for some in examples.chunks(TEXTS_AT_ONCE) {
            let texts: Vec<_> = some.iter().map(|example| &*example.text).collect();
            scores.extend(encoder.score(&texts, adapter)?);
            self.step(1, texts.iter().map(|text| super::encoder::tokens_in(text)).sum())?;
        }
        Ok(Area::of(examples, &scores, self.course.labels.len()))
    }

    /// Counts what was done, and fails if the training is not to go on. `cut` then says why.
    fn step(&mut self, steps: usize, tokens: usize) -> Result<()> {
        self.steps.0 += steps;
        self.used.seconds += self.since.elapsed().as_secs_f64();
        if !(self.progress)(self.steps.0 as u64, self.steps.1 as u64) {
            self.cut = Some(Verdict::Stopped);
        } else if self.course.is_cycle {
            self.used.tokens += tokens;
            let Allowance { tokens, seconds } = self.setting.allowance;
            let is_over = [(self.used.tokens > tokens.0, tokens.1), (self.used.seconds > seconds.0, seconds.1)];
            self.used.met = is_over.into_iter().find_map(|(is_over, limit)| is_over.then_some(limit));
            let now = moment(self.now)?;
            let is_put_off = self.handle.with(|engine| {
                engine.read(|arbiter, _, _| {
                    Ok(!arbiter.settings().model.trains() || arbiter.puts_off_training(now).is_some())
                })
            })?;
            self.cut = self.used.met.map(|_| Verdict::Stopped).or(is_put_off.value.then_some(Verdict::PutOff));
        }
        self.since = Instant::now();
        self.cut.map_or(Ok(()), |_| Err(aura_infer::Error::Stopped.into()))
    }

    fn commit(&self, verdict: Verdict, call: &mut Call) -> Result<Value> {
        let (Course { agent, examples, erasures, .. }, setting) = (self.course, self.setting);
        let identity = |adapter: &PersonalAdapter| -> (i64, Moment) { (adapter.id, adapter.ts) };
        let was_in_use = setting.in_use.as_ref().map(|(adapter, _)| adapter);
        let is_overtaken = call.arbiter.state().erasures() != *erasures
            || refuse_if_paused(call.arbiter).is_err()
            || call.tx.count_examples(agent, 0..setting.marks.1.kept + 1)? != setting.kept
            || call.tx.adapters(agent)?.first().map(identity) != was_in_use.map(identity);
        let verdict = if is_overtaken { Verdict::Overtaken } else { verdict };
        let mut result = json!(self.figures);
        (result["agent"], result["reason"]) = (json!(agent), json!(verdict));
        result["promoted"] = json!(verdict == Verdict::Better);
        if let (Verdict::Better, Some((files, went_on))) = (verdict, &self.made) {
            let parent = was_in_use.filter(|_| *went_on).map(|adapter| adapter.lineage);
            let lineage = Lineage::of(&examples[..examples.len() - self.figures.held_out], parent, call.now);
            call.tx.put_adapter(agent, lineage, &result, files, call.now)?;
            call.tx.audit(Op::AdapterPromote, agent, None, call.now)?;
        }
        // One that was put off or overtaken is still due.
        if !matches!(verdict, Verdict::PutOff | Verdict::Overtaken) {
            let mark = if verdict == Verdict::NothingNew { setting.marks.0 } else { setting.marks.1 };
            call.tx.put_training(agent, &LastTraining { ts: call.now, mark, result: result.clone() })?;
        }
        call.arbiter.emit("training_ended", call.now, result.clone());
        result["ts"] = call.zone.format(call.now).into();
        Ok(result)
    }
}
