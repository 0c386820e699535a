//! The lessons, and whether what they explain is what is measured.

use sgdem::experiment::{Metric, PRESETS};

use super::*;

#[test]
fn each_lesson_asks_first_then_trains_and_explains() {
    let lessons: Vec<Experiment> =
        PRESETS.iter().map(Preset::experiment).filter(|preset| preset.lesson.is_some()).collect();
    let mut user = User::with_results("");
    user.clicks("Lessons").clicks("1.  The gap and the number of examples");
    assert_eq!(lessons.len(), 8);
    for (index, lesson) in lessons.iter().map(|preset| preset.lesson.as_ref().unwrap()).enumerate() {
        assert!((2..=3).contains(&lesson.controls.len()) && lesson.choices.contains(&lesson.answer));
        user.waits_until(|app| app.lab.preview.is_some()).sees(&lesson.question);
        assert!(user.app().lab.results.is_none() && user.0.query_by_label(&lesson.explanation).is_none());
        user.clicks(&lesson.choices[1]).waits_until_done().waits_until(|app| !app.viewer.main.figure.panels.is_empty());
        user.sees(&format!("“{}”", lesson.choices[1]))
            .sees(if lesson.answer == lesson.choices[1] { "Yes, with" } else { "the answer is" })
            .sees("MEASURED")
            .sees(&lesson.explanation);
        user.clicks(if index < 7 { "Next lesson" } else { "All lessons" });
    }
}

#[test]
fn a_teachers_lesson_takes_a_typed_prediction_and_any_key() {
    let keys =
        "lesson.question=Why?; lesson.explanation=Because.; lesson.controls=[train.batch_size, radius, bias, method]";
    let mut user = User::opens(preset("quickstart", &format!("{SMALL}; {keys}")));
    user.0.get_by_label("Your prediction").focus();
    user.0.run_steps(2);
    user.0.event(egui::Event::Text("It will work".into()));
    user.clicks("Find out").waits_until_done().sees("Why? “It will work”").sees("Because.");
    assert_eq!(user.types("radius", "3").app().lab.experiment.settings().radius, Some(3.0));
}

#[test]
fn the_explanations_hold() {
    let means = |name: &str, keys: &str, metric: Metric| {
        let results = sgdem::run(&preset(name, &format!("record.curve_points=0; {keys}")), &cpu(2)).unwrap();
        (0..results.outline.points.len()).map(|point| results.estimate(point, metric).unwrap().mean).collect::<Vec<_>>()
    };
    let least = |means: Vec<f64>| (0..means.len()).min_by(|a, b| means[*a].total_cmp(&means[*b])).unwrap();
    assert!(means("lesson-gap", "", Metric::TrainLoss).is_sorted());
    let (gaps, shorter) = (means("lesson-gap", "", Metric::Gap), means("lesson-gap", "train.steps=200", Metric::Gap));
    assert!(gaps.iter().rev().is_sorted() && gaps.iter().zip(shorter).all(|(gap, shorter)| shorter < *gap));
    assert_eq!(least(means("lesson-ravine", "", Metric::TrainLoss)), 1);
    assert!(means("lesson-when-to-stop", "", Metric::Gap).is_sorted());
    let stops = ["", "data.train_size=2000"].map(|keys| least(means("lesson-when-to-stop", keys, Metric::TestLoss)));
    assert!(0 < stops[0] && stops[0] < stops[1] && stops[1] < 10, "{stops:?}");
    let accuracy = means("lesson-too-much", "train.momentum=0.99; sweep.step_size=[0.02, 0.002]", Metric::TestAccuracy);
    assert!(accuracy[0] < 0.3 && accuracy[1] > 0.7, "{accuracy:?}");
    let verdict =
        |keys| sgdem::results::Verdict::new(&sgdem::run(&preset("lesson-step-drop", keys), &cpu(2)).unwrap()).headline;
    assert!(verdict("").contains("no detectable difference from a plain step drop"));
    assert!(
        verdict("train.momentum=0.99").contains("beats a plain step drop (best at step 150; no better than a constant")
    );
}

#[test]
fn undoing_the_way_into_a_lesson_runs_again() {
    let mut user = User::with_results("");
    user.clicks("Lessons").clicks("4.  Too much momentum").clicks("Undo").waits_until_done().sees("(66 reused)");
}
