//! The user's own data, and named data sets.

use std::path::{Path, PathBuf};

use sgdem::data::Library;
use sgdem::experiment::ColumnName;

use super::*;
use crate::files::png;

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        unreachable!("a worker reads it")
    }
}

impl User {
    fn drops(&mut self, paths: &[PathBuf]) -> &mut Self {
        self.0
            .input_mut()
            .dropped_files
            .extend(paths.iter().map(|path| std::sync::Arc::new(Dropped(path.clone())) as _));
        self.waits_for_the_data()
    }

    fn waits_for_the_data(&mut self) -> &mut Self {
        self.waits_until(|app| !app.intake.is_reading)
    }
}

pub fn birds(rows: usize) -> String {
    let row =
        |k: usize| format!("{k},{},{},{}.5\n", ["gull", "tern"][k % 2], ["east", "west"][k / 2 % 2], k % 2 * 3 + k % 5);
    format!("id,species,coast,wing\n{}", (0..rows).map(row).collect::<String>())
}

#[test]
fn a_dropped_table_is_previewed_corrected_and_trained() {
    let (mut user, folder) = (User::with_results(""), Terminal::new());
    folder.write("birds.csv", birds(50));
    user.drops(&[folder.path("birds.csv")])
        .sees("any of the columns `species`, `coast`")
        .sees("left out: an identifier");
    user.clicks("Train");
    assert!(user.app().intake.is_open);

    user.clicks("Label column").0.get_by_role_and_label(Role::Button, "species").click_accesskit();
    user.waits_for_the_data().sees("50 examples of 3 features").sees("gull (25), tern (25)");
    user.clicks("coast").waits_for_the_data().clicks("id").waits_for_the_data().sees("of 2 features");
    user.clicks("id").waits_for_the_data().clicks("Train").waits_until_done();
    let (results, name) = (user.results(), |name: &str| ColumnName::Name(name.into()));
    let settings = results.outline.experiment.settings();
    assert_eq!(
        (&settings.label, &settings.drop, &settings.keep),
        (&Some(name("species")), &vec![name("coast")], &vec![])
    );
    assert_eq!(
        (&*results.outline.experiment.title, &results.outline.facts.train_sizes[..], results.all_diverged()),
        ("Early momentum on birds.csv", &[40][..], 0)
    );
    assert!(results.estimate(10, sgdem::results::Metric::TrainAccuracy).unwrap().mean > 0.7);

    // Another data set has none of these columns.
    user.clicks("Your data…").waits_for_the_data().sees("dropped").clicks("Close");
    user.clicks("Data set").clicks("Two moons").waits_until(|app| !app.lab.is_busy());
    assert!(!matches!(user.app().lab.status, Status::Failed(_)), "{:?}", user.app().lab.status);
}

#[test]
fn large_data_gets_settings_that_take_seconds_and_bad_data_a_message() {
    let (mut user, folder) = (User::with_results(""), Terminal::new());
    folder.write("train.csv", birds(9000).replace("species", "label"));
    folder.write("test.csv", birds(3000).replace("species", "label"));
    user.drops(&[folder.path("test.csv"), folder.path("train.csv")]).sees("9000 for training, 3000 for testing");
    let size = |user: &User, key: &str| {
        let experiment = user.app().intake.experiment().unwrap();
        sgdem::experiment::Key::named(key).unwrap().get(experiment.settings()).unwrap().to_string()
    };
    assert_eq!([size(&user, "train_size"), size(&user, "test_size")], ["5000", "2000"]);

    // Another file of the same name has nothing to do with that test file, nor with that size.
    user.clicks("Train").app_mut().lab.stop();
    folder.write("other/train.csv", birds(50).replace("species", "label"));
    user.drops(&[folder.path("other/train.csv")]).sees("50 examples of").clicks("Choose settings for its size");
    let settings = user.app().intake.experiment().unwrap().settings().clone();
    assert_eq!((settings.test_source, settings.train_size, settings.seeds), (None, None, 8));

    (0..4).for_each(|k| folder.write(&format!("pets/{}/{k}.png", k % 2), png(200, &[200; 20_000])));
    user.drops(&[folder.path("pets")]).sees("4 examples of 64×64 pixels");
    assert_eq!([size(&user, "image_size"), size(&user, "step_size")], ["64", "0.0003"]);

    folder.write("a.gz", "<html>");
    user.types("Path of the data", &format!("\"{}\"", folder.path("a.gz").display()))
        .waits_for_the_data()
        .sees("The file is a web page");
    user.clicks("Close");
    assert_eq!((user.app().intake.is_open, &*user.app().lab.experiment.title), (false, "Early momentum on train.csv"));
}

#[test]
fn a_named_data_set_is_downloaded_only_on_a_click() {
    let ((address, asked), folder) = (crate::downloads::serve(), Terminal::new());
    let library =
        Library { cache: Some(folder.path("cache")), mirror: Some(format!("{address}/page")), data_dir: None };
    let link =
        Link::of(preset("quickstart", &format!("{SMALL}; data.source=mnist; data.train_size=20; data.test_size=9")));
    let mut user = User::starts_in(Where { library, ..Where::default() }, Some(link), None);
    user.waits_until(|_| true).sees("Press Run to download mnist (about 12 MB)");
    assert!(asked.lock().unwrap().is_empty());
    user.clicks("Run").waits_until(|app| !app.lab.is_busy()).sees("what came is a web page");

    folder.write("mine/mnist/a.csv", birds(40).replace("species", "label"));
    user.types("Data folder", folder.path("mine").to_str().unwrap()).waits_until_done();
    assert_eq!(asked.lock().unwrap().len(), 1);
}

#[test]
fn a_changed_file_is_read_again() {
    let (folder, keys) = (Terminal::new(), "data.label=species; data.train_size=20");
    let write = |text: String, age: u64| {
        folder.write("a.csv", text);
        let file = std::fs::File::options().append(true).open(folder.path("a.csv")).unwrap();
        file.set_modified(std::time::SystemTime::now() - Duration::from_secs(age)).unwrap();
    };
    let experiment = preset("quickstart", &format!("{keys}; data.source={}", folder.path("a.csv").display()));
    let classes = || sgdem::sweep::Plan::new(&experiment, None).unwrap().outline.facts.classes;
    // Large enough to be kept in memory.
    write(birds(500_000), 100);
    assert_eq!([classes(), classes()], [["gull", "tern"]; 2]);
    write(birds(500_000).replace("tern", "skua"), 50);
    assert_eq!(classes(), ["gull", "skua"]);
}
