use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use aura_infer::{Embedder, Error, Precision};
use aura_train::{EncoderTask, Example, Lora, Matrices, Options, Progress, Task, train};

use crate::tiny::distance;
use crate::tiny_bert::{TinyBert, WORDS};
use crate::*;

fn open(threads: usize, precision: Precision) -> Embedder {
    Embedder::open_with(TinyBert::new().write(), threads, precision).unwrap()
}

/// Sentences of several lengths, with whether they have "rent", and for every other one whether they open with "lunch".
fn examples(count: usize, seed: u64) -> Vec<Example> {
    let mut random = fastrand::Rng::with_seed(seed);
    let example = |index: usize| {
        let words: Vec<_> = (0..random.usize(1..8)).map(|_| WORDS[random.usize(4..9)]).collect();
        let chances = [Some(words.contains(&"rent")), index.is_multiple_of(2).then(|| words[0] == "lunch")];
        Example { text: words.join(" "), chances: chances.map(|holds| holds.map(f32::from)).into() }
    };
    (0..count).map(example).collect()
}

fn task_of<'a>(encoder: &'a Embedder, examples: &[Example]) -> EncoderTask<'a> {
    EncoderTask::new(encoder, &["rent".into(), "lunch".into()], examples).unwrap()
}

fn trained(task: &dyn Task, options: &Options) -> (Lora, Vec<Progress>) {
    let (mut lora, mut heard) = (Lora::new(task, options).unwrap(), Vec::new());
    train(task, &mut lora, options, &|| false, &mut |progress| heard.push(progress)).unwrap();
    (lora, heard)
}

#[test]
fn gradients_agree_with_finite_differences() {
    let (encoder, mut examples) = (open(2, Precision::Float), examples(14, 1));
    examples[0].chances[0] = Some(0.3);
    for (matrices, rank) in [(Matrices::All, 8), (Matrices::Attention, 3)] {
        let options = Options { matrices, rank, ..Options::default() };
        assert_agrees_with_finite_differences(&task_of(&encoder, &examples), &options, "encoder");
    }
}

#[test]
fn rounding_changes_the_gradient_little() {
    let [exact, rounded] = [Precision::Float, Precision::Rounded].map(|precision| {
        let encoder = open(1, precision);
        let task = task_of(&encoder, &examples(20, 1));
        gradient_of_all(&task, &random_lora(&task, &Options::default())).1
    });
    assert!(distance(&rounded, &exact) < 0.06);
}

#[test]
fn a_saved_adapter_scores_new_texts_as_it_was_taught() {
    let (encoder, options) =
        (open(2, Precision::Rounded), Options { epochs: 6, learning_rate: 0.01, ..Options::default() });
    let (lora, heard) = trained(&task_of(&encoder, &examples(300, 1)), &options);
    assert_eq!(
        heard.iter().map(|done| (done.step, done.steps)).collect::<Vec<_>>(),
        Vec::from_iter((1..=114).map(|step| (step, 114)))
    );

    let (adapter, unseen) = (encoder.adapter(saved(&lora)).unwrap(), examples(100, 2));
    assert_eq!(adapter.labels().unwrap(), ["rent", "lunch"]);
    let scores = encoder.score(&Vec::from_iter(unseen.iter().map(|example| &*example.text)), &adapter).unwrap();
    let pairs = scores.iter().zip(&unseen).flat_map(|(scores, example)| scores.iter().zip(&example.chances));
    let margins: Vec<f32> = pairs.filter_map(|(logit, chance)| Some(logit * (2.0 * (*chance)? - 1.0))).collect();
    assert!(margins.iter().filter(|&&margin| margin < 0.0).count() <= 3, "{margins:?}");

    let loss = margins.iter().map(|margin| (-margin).exp().ln_1p()).sum::<f32>() / 100.0;
    let in_training = gradient_of_all(&task_of(&encoder, &unseen), &lora).0;
    assert!((loss - in_training).abs() < 0.05 * loss, "{loss} against {in_training}");
}

#[test]
fn the_seed_decides_the_result_and_the_threads_do_not() {
    let [alone, shared, reseeded] = [(1, 0), (3, 0), (1, 1)].map(|(threads, seed)| {
        let options = Options { seed, batch: 100, ..Options::default() };
        trained(&task_of(&open(threads, Precision::Rounded), &examples(200, 1)), &options).0.values
    });
    assert!(alone == shared && alone != reseeded);
}

#[test]
fn a_stop_within_a_step_leaves_the_last_whole_step() {
    let (encoder, options) = (open(1, Precision::Rounded), Options { batch: 4, ..Options::default() });
    let task = task_of(&encoder, &examples(12, 1));
    let stopped_at = |limit: usize| {
        let (mut lora, asked, mut ends) = (Lora::new(&task, &options).unwrap(), AtomicUsize::new(0), Vec::new());
        let result = train(&task, &mut lora, &options, &|| asked.fetch_add(1, Relaxed) >= limit, &mut |_| {
            ends.push(asked.load(Relaxed))
        });
        assert_eq!(matches!(result, Err(Error::Stopped)), ends.len() < 3);
        (lora.values, ends)
    };
    let (whole, ends) = stopped_at(usize::MAX);
    let (forwards, backwards) = (stopped_at(ends[1] + 1), stopped_at(ends[2] - 1));
    assert!(forwards == backwards && forwards.1 == ends[..2] && forwards.0 != whole);
}

#[test]
fn training_goes_on_from_a_saved_adapter_that_fits() {
    let (encoder, options, examples) = (open(1, Precision::Rounded), Options::default(), examples(2, 1));
    let task = task_of(&encoder, &examples);
    let lora = random_lora(&task, &options);
    let resumed = |task: &dyn Task, options: &Options| {
        let mut fresh = Lora::new(task, options).unwrap();
        fresh
            .resume(aura_infer::Saved::Folder(saved(&lora).path()))
            .map(|()| fresh.values)
            .map_err(|error| error.to_string())
    };
    assert_eq!(resumed(&task, &options).unwrap(), lora.values);
    assert!(resumed(&task, &Options { rank: 4, ..Options::default() }).unwrap_err().contains("rank"));
    assert!(
        resumed(&task, &Options { matrices: Matrices::Attention, ..Options::default() })
            .unwrap_err()
            .contains("matrices")
    );
    let other = EncoderTask::new(&encoder, &["lunch".into(), "rent".into()], &examples).unwrap();
    assert!(resumed(&other, &options).unwrap_err().contains("labels"));
}

#[test]
fn an_adapter_is_refused_by_other_weights_of_the_same_shape() {
    let (encoder, mut other) = (open(1, Precision::Rounded), TinyBert::new());
    let folder = saved(&random_lora(&task_of(&encoder, &[]), &Options::default()));
    let biases = other.0.get_mut("encoder.layer.1.output.dense.bias").unwrap();
    *biases = (&*biases + 0.01).unwrap();
    let error = Embedder::open(other.write(), 1).unwrap().adapter(&folder).err().unwrap();
    assert!(error.to_string().contains("trained on other weights"));
    assert!(open(1, Precision::Float).adapter(&folder).is_ok());
}

#[test]
fn training_ends_when_it_gives_what_is_not_a_number() {
    let (encoder, options) = (open(1, Precision::Rounded), Options::default());
    let task = task_of(&encoder, &examples(2, 1));
    let mut lora = random_lora(&task, &options);
    lora.values[0] = f32::INFINITY;
    let error = train(&task, &mut lora, &options, &|| false, &mut |_| {}).unwrap_err();
    assert!(error.to_string().contains("not a number"));
}

#[test]
fn saving_never_replaces_what_is_there() {
    let (encoder, parent) = (open(1, Precision::Rounded), TempDir::new().unwrap());
    let lora = random_lora(&task_of(&encoder, &[]), &Options::default());
    let folder = parent.path().join("adapter");
    lora.save(&folder).unwrap();
    fs::write(folder.join("adapter_config.json"), "mine").unwrap();
    assert!(lora.save(&folder).is_err());
    assert_eq!(fs::read_to_string(folder.join("adapter_config.json")).unwrap(), "mine");
    assert_eq!(fs::read_dir(&parent).unwrap().count(), 1);
}

#[test]
fn what_cannot_be_learned_from_is_refused_with_its_cause() {
    let (encoder, usual) = (open(1, Precision::Rounded), Options::default);
    let refusal = |labels: &[&str], chances: &[f32], count: usize, options: Options| {
        let examples =
            vec![Example { text: "rent".into(), chances: chances.iter().copied().map(Some).collect() }; count];
        let task = EncoderTask::new(&encoder, &Vec::from_iter(labels.iter().map(|&label| label.into())), &examples)?;
        train(&task, &mut Lora::new(&task, &options)?, &options, &|| false, &mut |_| {})
    };
    for (result, cause) in [
        (refusal(&[], &[], 1, usual()), "labels"),
        (refusal(&["a", "a"], &[0.0, 1.0], 1, usual()), "labels"),
        (refusal(&["a"], &[0.0, 1.0], 1, usual()), "example 0"),
        (refusal(&["a"], &[f32::NAN], 1, usual()), "example 0"),
        (refusal(&["a"], &[1.0], 0, usual()), "no examples"),
        (refusal(&["a"], &[1.0], 1, Options { rank: 0, ..usual() }), "rank"),
        (refusal(&["a"], &[1.0], 1, Options { batch: 0, ..usual() }), "batch"),
        (refusal(&["a"], &[1.0], 1, Options { alpha: 0.0, ..usual() }), "alpha"),
        (refusal(&["a"], &[1.0], 1, Options { learning_rate: 1e30, ..usual() }), "learning_rate"),
    ] {
        assert!(result.unwrap_err().to_string().contains(cause), "{cause}");
    }
}
