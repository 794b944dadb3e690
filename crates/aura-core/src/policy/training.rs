//! Personal adapters: what one learns from, when the cycle is due, and whether a new one replaces the old.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{DAY_MS, ModelSettings, Moment};

pub const MOST_CHARS: usize = 1000;
pub const MOST_EXAMPLES: usize = 4000;
/// The adapter in use, and those that it can be rolled back to.
pub const GENERATIONS: u32 = 3;
/// So many examples since the last training make the cycle worth its cost.
pub const ENOUGH_NEW: usize = 10;
/// A label is judged only on so many examples where it holds, and as many where it does not.
const LEAST_OF_EACH: usize = 5;
const READ_EVERY_MS: i64 = 7 * DAY_MS;
/// A few examples are gone through more often, since fewer steps than this teach next to nothing.
const LEAST_STEPS: usize = 20;
const MOST_ADDED_EPOCHS: usize = 10;
/// Two areas under the ROC curve that are this near count as the same.
const TIE: f64 = 0.01;
/// Guessing lands this many standard errors above a half one time in twenty.
const BEYOND_LUCK: f64 = 1.645;

/// The model that an adapter is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelKind {
    Encoder,
    Language,
}

impl ModelKind {
    /// Its file or folder, if one is in use.
    pub fn place(self, settings: &ModelSettings) -> Option<&str> {
        if self == Self::Encoder { &settings.embeddings } else { &settings.path }.as_deref()
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Example {
    pub text: String,
    /// For each label, the chance that it holds. None where that is not known.
    pub chances: Vec<Option<f32>>,
    pub ts: Option<Moment>,
    pub signal_id: Option<String>,
    /// The key of its sender's Person node.
    pub sender: Option<String>,
    /// Its id, and when it was kept, if it is in the store.
    #[serde(skip)]
    pub kept: Option<(i64, Moment)>,
}

/// How far a training had read: the last kept example's id, and the time of the newest from a source.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Mark {
    pub kept: i64,
    pub read: Option<Moment>,
    /// Stands for the model that it trained. To another, everything is new.
    pub model: (u64, u64),
}

impl Mark {
    pub fn is_before(&self, example: &Example) -> bool {
        example.kept.map_or(example.ts > self.read, |(id, _)| id > self.kept)
    }

    pub fn past(self, examples: &[Example]) -> Self {
        examples.iter().fold(self, |mark, example| match example.kept {
            Some((id, _)) => Self { kept: mark.kept.max(id), ..mark },
            None => Self { read: mark.read.max(example.ts), ..mark },
        })
    }
}

/// What an adapter and those that it went on from have learned from, by which erasing finds it.
#[derive(Debug, Clone, Copy)]
pub struct Lineage {
    /// The first and the last message, in milliseconds.
    pub since: i64,
    pub until: i64,
    /// When the first of it was kept or read. Retention counts from then.
    pub learned: i64,
    pub last_kept: i64,
}

impl Lineage {
    pub fn of(examples: &[Example], parent: Option<Self>, now: Moment) -> Self {
        let first = parent.unwrap_or(Self { since: i64::MAX, until: i64::MIN, learned: now.ms(), last_kept: 0 });
        examples.iter().fold(first, |own, example| {
            let (at, (id, kept_at)) = (example.ts.unwrap_or(now).ms(), example.kept.unwrap_or((0, now)));
            Self {
                since: own.since.min(at),
                until: own.until.max(at),
                learned: own.learned.min(kept_at.ms()),
                last_kept: own.last_kept.max(id),
            }
        })
    }
}

/// Whether the cycle has cause to look. Only reading a source shows what is new in it, so that is done weekly.
pub fn is_due(newly_kept: usize, has_source: bool, last: Option<Moment>, now: Moment) -> bool {
    newly_kept >= ENOUGH_NEW || has_source && last.is_none_or(|last| (now - last).abs() >= READ_EVERY_MS)
}

/// The examples to use, oldest first: the kept ones and then the newest that fit, with each message and text once.
pub fn select(mut examples: Vec<Example>, mut room: usize, size: impl Fn(&str) -> usize) -> Vec<Example> {
    examples.sort_by_key(|example| std::cmp::Reverse((example.kept, example.ts)));
    let corrected: BTreeSet<_> =
        examples.iter().filter_map(|example| example.kept.and(example.signal_id.clone())).collect();
    let mut texts = BTreeSet::new();
    examples.retain_mut(|example| {
        example.text = example.text.trim().chars().take(MOST_CHARS).collect();
        let is_corrected =
            example.kept.is_none() && example.signal_id.as_ref().is_some_and(|id| corrected.contains(id));
        let teaches = !example.text.is_empty() && example.chances.iter().any(Option::is_some);
        teaches && !is_corrected && texts.insert(example.text.clone())
    });
    let fits = |example: &Example| room.checked_sub(size(&example.text)).map(|left| room = left).is_some();
    let mut chosen: Vec<_> = examples.into_iter().take(MOST_EXAMPLES).take_while(fits).collect();
    chosen.sort_by_key(|example| (example.ts, example.kept));
    chosen
}

/// The epochs that the agent `wanted`, or more if each has few `steps` and the budget can `afford` them.
pub fn epochs(wanted: usize, steps: usize, afford: usize) -> usize {
    wanted.max(LEAST_STEPS.div_ceil(steps.max(1)).min(MOST_ADDED_EPOCHS).min(afford))
}

/// Where the held-out examples begin: the newest fifth, or up to half if it takes that to judge a label.
///
/// None if there are too few, on either side.
pub fn split(examples: &[Example], labels: usize) -> Option<usize> {
    let count = examples.len();
    let start = (count.div_ceil(2)..=count - count / 5).rev().find(|&start| can_judge(&examples[start..], labels))?;
    can_judge(&examples[..start], labels).then_some(start)
}

pub fn can_judge(examples: &[Example], labels: usize) -> bool {
    (0..labels).any(|label| sizes(examples, label).is_some())
}

/// How many examples a label holds for and how many it does not, if both are enough.
fn sizes(examples: &[Example], label: usize) -> Option<(f64, f64)> {
    let count = |holds| examples.iter().filter(|example| truth(example, label) == Some(holds)).count();
    let (yes, no) = (count(true), count(false));
    (yes.min(no) >= LEAST_OF_EACH).then_some((yes as f64, no as f64))
}

fn truth(example: &Example, label: usize) -> Option<bool> {
    example.chances[label].map(|chance| chance >= 0.5)
}

/// The area under the ROC curve: the chance that a text for which a label holds outscores one for which it does not.
///
/// It asks only for the right order, so a person who answers more than most is not held against the general set.
#[derive(Debug, Clone, Copy)]
pub struct Area {
    pub value: f64,
    /// The standard error that guessing would have.
    luck: f64,
}

impl Area {
    /// The mean over the labels that can be judged, of which there must be one. `scores` has a row for each example.
    pub fn of(examples: &[Example], scores: &[Vec<f32>], labels: usize) -> Self {
        let of_label = |label: usize| {
            let (yes, no) = sizes(examples, label)?;
            let side = |holds| {
                let rows = examples.iter().zip(scores).filter(move |(own, _)| truth(own, label) == Some(holds));
                rows.map(|(_, row)| row[label])
            };
            let mut others: Vec<_> = side(false).collect();
            others.sort_by(f32::total_cmp);
            let halves = |own: f32| others.partition_point(|x| *x < own) + others.partition_point(|x| *x <= own);
            let value = side(true).map(halves).sum::<usize>() as f64 / (2.0 * yes * no);
            Some((value, (yes + no + 1.0) / (12.0 * yes * no)))
        };
        let (areas, variances): (Vec<_>, Vec<_>) = (0..labels).filter_map(of_label).unzip();
        let count = areas.len() as f64;
        Self { value: areas.iter().sum::<f64>() / count, luck: variances.iter().sum::<f64>().sqrt() / count }
    }
}

/// How a training ended. Only `Better` changes the adapter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Better,
    NotBetter,
    WorseInGeneral,
    TooFew,
    NothingNew,
    Stopped,
    OverBudget,
    PutOff,
    /// What it was learning from was erased meanwhile, or the adapter was changed.
    Overtaken,
}

/// Each has the new adapter's area, and the one to beat. Without an adapter in use that is None, and guessing is.
pub fn judge(held_out: (Area, Option<f64>), general: (Area, Option<f64>)) -> Verdict {
    let bar = held_out.1.map_or(0.5 + BEYOND_LUCK * held_out.0.luck, |old| old + TIE);
    if held_out.0.value <= bar {
        Verdict::NotBetter
    } else if general.0.value < general.1.unwrap_or(0.5) - TIE {
        Verdict::WorseInGeneral
    } else {
        Verdict::Better
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn examples(truths: impl IntoIterator<Item = bool>) -> Vec<Example> {
        let example = |(place, holds): (usize, bool)| Example {
            text: format!("text {place:03}"),
            chances: vec![Some(holds.into())],
            ts: Moment::from_ms(1_700_000_000_000 + place as i64).ok(),
            signal_id: Some(place.to_string()),
            sender: None,
            kept: None,
        };
        truths.into_iter().enumerate().map(example).collect()
    }

    #[test]
    fn the_newest_fifth_is_held_out_or_more_if_it_takes_that() {
        let every = |nth, count| examples((0..count).map(|place| place % nth == 0));
        assert_eq!(split(&every(2, 100), 1), Some(80));
        assert_eq!(split(&every(10, 100), 1), Some(50));
        assert_eq!(split(&every(11, 100), 1), Some(55));
        assert_eq!(split(&every(2, 20), 1), Some(10));
        for too_few in [every(2, 19), every(2, 0), every(12, 100), examples((0..100).map(|at| at > 80 && at % 2 == 0))]
        {
            assert_eq!(split(&too_few, 1), None);
        }
    }

    #[test]
    fn a_kept_example_stands_in_for_its_message_and_the_oldest_give_way() {
        let mut all = examples([true; 5]);
        let (at, text) = (all[0].ts.unwrap(), "as kept.".to_owned());
        all.push(Example { text, ts: Some(at), kept: Some((1, at)), ..all[4].clone() });
        all[2].text = format!(" {}\n", all[3].text);
        let texts: Vec<_> = select(all, 24, str::len).into_iter().map(|example| example.text).collect();
        assert_eq!(texts, ["as kept.", "text 001", "text 003"]);
    }

    #[test]
    fn a_few_examples_get_more_epochs_within_the_budget() {
        assert_eq!([epochs(1, 50, 99), epochs(1, 4, 99), epochs(1, 1, 99), epochs(1, 1, 3)], [1, 5, 10, 3]);
        assert_eq!(epochs(3, 50, 0), 3);
    }

    #[test]
    fn the_area_counts_pairs_in_the_right_order_and_half_of_each_tie() {
        let all = examples((0..10).map(|place| place < 5));
        let area = |scores: [f32; 10]| Area::of(&all, &scores.map(|score| vec![score]), 1).value;
        assert_eq!(area([0.0; 10]), 0.5);
        assert_eq!(area([9.0, 9.0, 9.0, 3.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0]), 17.5 / 25.0);
    }

    #[test]
    fn an_adapter_must_win_on_the_persons_examples_and_not_lose_in_general() {
        let area = |value| Area { value, luck: 0.1 };
        let verdict =
            |own, before, general, general_before| judge((area(own), before), (area(general), general_before));
        assert_eq!(verdict(0.72, Some(0.7), 0.795, Some(0.8)), Verdict::Better);
        assert_eq!(verdict(0.705, Some(0.7), 0.9, Some(0.8)), Verdict::NotBetter);
        assert_eq!(verdict(0.9, Some(0.7), 0.78, Some(0.8)), Verdict::WorseInGeneral);
        assert_eq!(verdict(0.65, None, 0.9, None), Verdict::NotBetter);
        assert_eq!(verdict(0.67, None, 0.5, None), Verdict::Better);
        assert_eq!(verdict(0.67, None, 0.4, None), Verdict::WorseInGeneral);
    }
}
