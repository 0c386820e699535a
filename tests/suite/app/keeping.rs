//! Long sweeps, from one start of the app to the next.

use super::*;

fn opens_in(folder: &Terminal, experiment: &Experiment) -> User {
    let place = Where { keep_dir: Some(folder.path("kept")), ..Where::default() };
    let link = Link { options: Options { autorun: Some(false), ..Options::default() }, ..Link::of(experiment.clone()) };
    let mut user = User::starts_in(place, Some(link), None);
    user.app_mut().lab.keeper.every = Duration::from_millis(20);
    user
}

#[test]
fn closing_the_app_keeps_a_long_sweep_whether_or_not_it_has_finished() {
    let (folder, experiment) =
        (Terminal::new(), preset("quickstart", "sweep.seeds=3; train.steps=4000; data.test_size=100"));
    let expected = sgdem::run(&experiment, &cpu(2)).unwrap();
    let mut user = opens_in(&folder, &experiment);
    user.app_mut().lab.run();
    while user.app().lab.current().is_none_or(|results| results.finished < 3) {
        user.app_mut().poll();
        std::thread::sleep(Duration::from_millis(1));
    }
    user.app_mut().lab.keep();
    let finished = user.app().lab.current().unwrap().finished;
    drop(user);

    let mut user = opens_in(&folder, &experiment);
    user.waits_until(|app| app.lab.preview.is_some()).sees(&format!("kept, with {finished} of its 99 runs finished"));
    let results = user.clicks("Run").waits_until_done().results();
    assert_eq!((results.reused, &results.outcomes, &results.curves), (finished, &expected.outcomes, &expected.curves));
    drop(user);

    // A sweep opens even if the version that kept it rounded in another way.
    for file in std::fs::read_dir(folder.path("kept")).unwrap().map(|entry| entry.unwrap().path()) {
        let text = std::fs::read_to_string(&file).unwrap();
        let version = format!("\"version\":\"{}\"", env!("CARGO_PKG_VERSION"));
        assert!(text.contains(&version));
        std::fs::write(file, text.replace(&version, "\"version\":\"0.1.0\"")).unwrap();
    }
    let mut user = opens_in(&folder, &preset("quickstart", SMALL));
    let results = user
        .clicks("Experiment")
        .sees("LONG SWEEPS THAT WERE KEPT")
        .clicks_on("99 of 99 runs")
        .waits_until_done()
        .results();
    assert_eq!((results.steps_computed, &results.outcomes), (0, &expected.outcomes));
}

#[test]
fn kept_runs_go_by_their_data_and_not_by_their_settings() {
    let (folder, table) = (Terminal::new(), |rows| super::data::birds(rows).replace("species", "label"));
    let of = |name: &str, keys: &str| {
        preset("quickstart", &format!("data.source={}; data.train_size=20; {keys}", folder.path(name).display()))
    };
    ["a.csv", "b.csv"].into_iter().for_each(|name| folder.write(name, table(50)));
    let mut user = opens_in(&folder, &of("a.csv", ""));
    user.app_mut().lab.keeper.every = Duration::from_millis(1);
    user.clicks("Run").waits_until_done();
    drop(user);

    folder.write("a.csv", table(49));
    let mut user = opens_in(&folder, &of("a.csv", ""));
    user.waits_until(|app| app.lab.preview.is_some()).sees("Their data has changed");
    assert_eq!(user.clicks("Run").waits_until_done().results().reused, 0);
    drop(user);

    for (keys, reused) in [("sweep.seeds=7; train.momentum=0.9", 77), ("sweep.seeds=9", 264)] {
        assert_eq!(opens_in(&folder, &of("b.csv", keys)).clicks("Run").waits_until_done().results().reused, reused);
    }
}

#[test]
fn a_short_sweep_is_not_kept_and_a_failure_to_keep_is_shown() {
    let (folder, experiment) = (Terminal::new(), preset("quickstart", SMALL));
    let mut user = opens_in(&folder, &experiment);
    user.app_mut().lab.keeper.every = Duration::from_secs(1000);
    user.clicks("Run").waits_until_done();
    drop(user);
    assert!(!folder.path("kept").exists());

    folder.write("kept", "in the way");
    let mut user = opens_in(&folder, &experiment);
    user.app_mut().lab.keeper.every = Duration::from_millis(1);
    user.clicks("Run")
        .waits_until_done()
        .waits_until(|app| app.lab.keeper.trouble().is_some())
        .sees("cannot be kept for later");
}

impl User {
    fn clicks_on(&mut self, words: &str) -> &mut Self {
        self.0.get_by_label_contains(words).click_accesskit();
        self.0.run_steps(4);
        self
    }
}
