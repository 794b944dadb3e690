//! Trains an agent's personal adapter, and puts it to use if it is better. The engine is locked only before and after.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use aura_core::Moment;
use aura_core::closure::{Allowance, Limit, ModelUse};
use aura_core::training::{self as rules, Area, ENOUGH_NEW, Example, Lineage, ModelKind, Verdict};
use aura_infer::{AdapterFiles, Embedder, Model, Precision, Saved};
use aura_store::{LastTraining, Op, PersonalAdapter};
use aura_train::{Lora, Options};
use serde::Serialize;
use serde_json::{Value, json};

use super::base::Base;
use super::course::{Course, Setting};
use super::encoder::TEXTS_AT_ONCE;
use super::locked;
use super::meter::Run;
use crate::call::{Call, moment};
use crate::error::guarded;
use crate::training::refuse_if_paused;
use crate::{Error, Handle, Now, Reply, Result};

/// Training on a text takes about three times as long as scoring it. The rest is for a machine that gets busier.
const TRAINING_TIMES: f64 = 4.0;
/// Of the cycle's budget. The rest is for texts that have more LLM tokens than their length suggests.
const PLANNED_SHARE: f64 = 0.75;

#[derive(Default, Serialize)]
struct Figures {
    examples: usize,
    held_out: usize,
    score: Option<f64>,
    score_before: Option<f64>,
    general: Option<f64>,
    general_before: Option<f64>,
}

struct Training<'a> {
    handle: &'a Handle,
    course: &'a Course,
    setting: &'a Setting,
    now: Now,
    progress: &'a mut dyn FnMut(u64, u64) -> bool,
    steps: (usize, usize),
    /// Those of the course that fit the budget.
    examples: Vec<Example>,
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
            examples: Vec::new(),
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

impl Training<'_> {
    fn run(&mut self) -> Result<Verdict> {
        let (course, Setting { place, threads, new, .. }) = (self.course, self.setting);
        if course.is_cycle {
            self.step(0, 0)?; // it may have been stopped while it read
            if *new < ENOUGH_NEW {
                return Ok(Verdict::NothingNew);
            }
        }
        if rules::split(&course.examples, course.set.labels.len()).is_none() {
            return Ok(Verdict::TooFew);
        }
        self.step(0, 0)?;
        match course.model {
            ModelKind::Encoder => self.run_on(&Embedder::open(place, *threads)?),
            ModelKind::Language => self.run_on(&Model::open(place, *threads)?),
        }
    }

    fn run_on<B: Base>(&mut self, base: &B) -> Result<Verdict> {
        let (course, setting, set) = (self.course, self.setting, &self.course.set);
        let saved = setting.in_use.iter().map(|(_, files)| Saved::Held(files));
        let mut rivals = Vec::new();
        // The model or the agent's labels may have changed since.
        for saved in saved.chain(course.start.as_deref().map(Saved::Folder)) {
            rivals.extend(base.fitting(saved, set)?.map(|own| (saved, own)));
        }
        let tokens = |examples: &[Example]| examples.iter().map(|own| B::tokens(&own.text, set)).sum::<usize>();
        let (budget, limit) = self.budget(base)?;
        let room = budget.saturating_sub(tokens(&course.general) * (1 + rivals.len()));
        // Up to half are held out, and those are read twice.
        let once = room / (2 * course.epochs + 1) * 2;
        let examples = rules::select(course.examples.clone(), once, |text| B::tokens(text, set));
        let Some(split) = rules::split(&examples, set.labels.len()) else {
            self.used.met = Some(limit);
            return Ok(Verdict::OverBudget);
        };
        let (lessons, held_out) = examples.split_at(split);
        (self.figures.examples, self.figures.held_out) = (examples.len(), held_out.len());

        let mut options = Options { learning_rate: course.learning_rate, matrices: B::MATRICES, ..Options::default() };
        let steps = lessons.iter().map(|own| B::lessons(&own.chances)).sum::<usize>().div_ceil(options.batch);
        let afford = room.saturating_sub(2 * tokens(held_out)) / tokens(lessons);
        options.epochs = rules::epochs(course.epochs, steps, afford);
        let batches = |examples: &[Example]| examples.len().div_ceil(TEXTS_AT_ONCE);
        self.steps.1 = steps * options.epochs
            + batches(held_out) * (1 + rivals.len().min(1))
            + batches(&course.general) * (1 + rivals.len());

        let files = self.fit(base, lessons, &options, rivals.first().map(|(saved, _)| *saved))?;
        let adapter = base.adapter(Saved::Held(&files), set)?.expect("it was trained on these labels");
        self.made = Some((files, matches!(rivals.first(), Some((Saved::Held(_), _)))));
        let (own, general) = (self.area(base, &adapter, held_out)?, self.area(base, &adapter, &course.general)?);
        (self.figures.score, self.figures.general) = (Some(own.value), Some(general.value));
        for (_, rival) in &rivals {
            if self.figures.score_before.is_none() {
                self.figures.score_before = Some(self.area(base, rival, held_out)?.value);
            }
            // The shipped adapter counts too, so that small losses cannot add up.
            let area = self.area(base, rival, &course.general)?.value;
            self.figures.general_before = Some(area.max(self.figures.general_before.unwrap_or_default()));
        }
        self.examples = examples;
        Ok(rules::judge((own, self.figures.score_before), (general, self.figures.general_before)))
    }

    /// How many LLM tokens to plan for, and the limit that says so. The cycle times a few texts, so that a large model or
    /// a slow device learns from fewer examples, and is not cut each time.
    fn budget<B: Base>(&mut self, base: &B) -> Result<(usize, Limit)> {
        let (Course { set, general, is_cycle, .. }, Allowance { tokens, seconds }) =
            (self.course, self.setting.allowance);
        if !is_cycle {
            return Ok((usize::MAX, tokens.1));
        }
        let texts: Vec<_> = general.iter().take(TEXTS_AT_ONCE).map(|example| &*example.text).collect();
        base.scores(&texts[..1], set, None)?; // the first is slow, as the weights are not yet in memory
        let (read, started) = (texts.iter().map(|text| B::tokens(text, set)).sum(), Instant::now());
        base.scores(&texts, set, None)?;
        let per_second = read as f64 / started.elapsed().as_secs_f64() / TRAINING_TIMES;
        self.step(0, read)?;
        let by_tokens = PLANNED_SHARE * tokens.0.saturating_sub(self.used.tokens) as f64;
        let by_time = PLANNED_SHARE * (seconds.0 - self.used.seconds) * per_second;
        Ok(if by_time < by_tokens { (by_time as usize, seconds.1) } else { (by_tokens as usize, tokens.1) })
    }

    fn fit(
        &mut self,
        base: &impl Base,
        lessons: &[Example],
        options: &Options,
        start: Option<Saved>,
    ) -> Result<AdapterFiles> {
        let lesson = |own: &Example| aura_train::Example { text: own.text.clone(), chances: own.chances.clone() };
        let lessons: Vec<_> = lessons.iter().map(lesson).collect();
        let task = base.task(&self.course.set, &lessons, Precision::Rounded)?;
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
        Ok(contents.try_into().expect("an adapter that classifies has a head"))
    }

    fn area<B: Base>(&mut self, base: &B, adapter: &B::Adapter, examples: &[Example]) -> Result<Area> {
        let (mut scores, set) = (Vec::new(), &self.course.set);
        for some in examples.chunks(TEXTS_AT_ONCE) {
            let texts: Vec<_> = some.iter().map(|example| &*example.text).collect();
            scores.extend(base.scores(&texts, set, Some(adapter))?);
            self.step(1, texts.iter().map(|text| B::tokens(text, set)).sum())?;
        }
        Ok(Area::of(examples, &scores, set.labels.len()))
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
            self.cut = self.used.met.map(|_| Verdict::OverBudget).or(is_put_off.value.then_some(Verdict::PutOff));
        }
        self.since = Instant::now();
        self.cut.map_or(Ok(()), |_| Err(aura_infer::Error::Stopped.into()))
    }

    fn commit(&self, verdict: Verdict, call: &mut Call) -> Result<Value> {
        let (Course { agent, erasures, .. }, setting, examples) = (self.course, self.setting, &self.examples);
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
