use aura_infer::{Adapter, Choice, Lesson, Network, Precision};
use aura_train::{LanguageTask, Lora, Matrices, Options, train};
use candle_core::quantized::GgmlDType::{F32, Q4_0, Q8_0};

use crate::tiny::*;
use crate::*;

/// After a shared opening, a token and some others. The answer is whether that token is odd, and comes twice.
fn lessons(count: u32, opening: usize) -> Vec<Lesson> {
    let lesson = |index: u32| {
        let tokens = [tokens(opening), vec![index % 6], vec![50 + index % 5; 2 + index as usize % 3]].concat();
        let choice = |back: usize, among: &[u32]| Choice {
            position: tokens.len() - back,
            among: among.into(),
            right: index as usize % 2,
        };
        Lesson { choices: vec![choice(2, &[7, 90]), choice(1, &[11, 12, 100])], tokens }
    };
    (0..count).map(lesson).collect()
}

/// The mean loss by the forward pass that answers questions.
fn loss_in_use(network: &Network, lessons: &[Lesson], adapter: Option<&Adapter>) -> f32 {
    let loss = |tokens: &[u32], choice: &Choice| {
        let mut sequence = network.sequence(Lesson::MOST_TOKENS).unwrap();
        network.feed(&mut sequence, &tokens[..=choice.position], adapter, &|| false).unwrap();
        let logits = network.logits(&sequence, Some(&choice.among)).unwrap();
        logits.iter().map(|logit| logit.exp()).sum::<f32>().ln() - logits[choice.right]
    };
    let losses = lessons.iter().flat_map(|lesson| lesson.choices.iter().map(|choice| loss(&lesson.tokens, choice)));
    losses.sum::<f32>() / lessons.len() as f32
}

#[test]
fn gradients_agree_with_finite_differences_in_every_family() {
    for (family, matrices) in
        FAMILIES.map(|family| (family, Matrices::All)).into_iter().chain([("llama", Matrices::Attention)])
    {
        let network = Tiny::new(family).open(F32);
        let task = LanguageTask::new(&network, lessons(3, WINDOW), Precision::Float).unwrap();
        assert_agrees_with_finite_differences(&task, &Options { matrices, ..Options::default() }, family);
    }
}

#[test]
fn a_saved_adapter_has_the_same_loss_in_use_as_in_training() {
    for (family, opening) in FAMILIES.into_iter().flat_map(|family| [(family, 0), (family, 70)]) {
        let (network, lessons) = (Tiny::new(family).open(F32), lessons(4, opening));
        let task = LanguageTask::new(&network, lessons.clone(), Precision::Float).unwrap();
        let lora = random_lora(&task, &Options::default());
        let (loss, adapter) = (gradient_of_all(&task, &lora).0, network.adapter(saved(&lora)).unwrap());
        assert!((loss_in_use(&network, &lessons, Some(&adapter)) - loss).abs() < 0.003, "{family}");
        // Lesson by lesson too, since the adapter's effects on them may cancel in the mean.
        let mut effect = 0.0;
        for (place, lesson) in lessons.chunks(1).enumerate() {
            let loss = aura_train::gradient(&task, &lora, &[place], &|| false).unwrap().0;
            assert!((loss_in_use(&network, lesson, Some(&adapter)) - loss).abs() < 0.003, "{family}");
            effect += (loss_in_use(&network, lesson, None) - loss).abs();
        }
        assert!(effect > 0.04, "{family} {effect}");
    }
}

#[test]
fn rounding_the_way_back_changes_the_gradient_little() {
    let network = Tiny::new("llama").open(Q8_0);
    let [exact, rounded] = [Precision::Float, Precision::Rounded].map(|precision| {
        let task = LanguageTask::new(&network, lessons(6, 5), precision).unwrap();
        gradient_of_all(&task, &random_lora(&task, &Options::default())).1
    });
    assert!(distance(&rounded, &exact) < 0.06);
}

#[test]
fn it_learns_over_quantized_weights() {
    for dtype in [Q8_0, Q4_0] {
        let (network, lessons) = (Tiny::new("llama").open(dtype), lessons(30, 5));
        let task = LanguageTask::new(&network, lessons.clone(), Precision::Rounded).unwrap();
        let options = Options { epochs: 20, learning_rate: 0.005, ..Options::default() };
        let mut lora = Lora::new(&task, &options).unwrap();
        train(&task, &mut lora, &options, &|| false, &mut |_| {}).unwrap();
        let adapter = network.adapter(saved(&lora)).unwrap();
        assert!(loss_in_use(&network, &lessons, Some(&adapter)) < 0.05 * loss_in_use(&network, &lessons, None));
    }
}

#[test]
fn a_lesson_that_does_not_fit_is_refused() {
    let network = Tiny::new("llama").open(Q8_0);
    let refusal = |spoil: fn(&mut Lesson)| {
        let mut lessons = lessons(2, 3);
        spoil(&mut lessons[1]);
        LanguageTask::new(&network, lessons, Precision::Rounded).err().unwrap().to_string()
    };
    assert!(refusal(|lesson| lesson.tokens = tokens(CONTEXT + 1)).contains("example 1 has 201 LLM tokens"));
    assert!(refusal(|lesson| lesson.choices[0].position = 99).contains("example 1 has no choice"));
    assert!(refusal(|lesson| lesson.choices[0].among[0] = 999).contains("no LLM token 999"));
}
