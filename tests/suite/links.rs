//! Links: their round trip, their errors, and the files that they name.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::select;
use sgdem::experiment::{Experiment, Key, PRESETS, Preset, View};
use sgdem::link::{Layout, Link, Options, first_seed_of};

use crate::support::*;

const CHANGES: &[&str] = &[
    "train.momentum=0.3",
    "data.label=body mass",
    "data.label='3'",
    "data.drop=[id, 3, '4', 'a, b']",
    "data.sheet=2027",
    "sweep.momentum=[0, 0.5, 1.0]",
    "train.momentum_steps=5 epochs",
    "sweep.momentum_steps=[0, 12.5%, 3 epochs]",
    "sweep.step_size=[1e-12, 1, 1e+30]",
    "train.step_size=0.1234567890123",
    "train.step_drops=[[50%, 0.1], [7, 2]]",
    "sweep.momentum_shape=[early, [[0, 1], [50%, 0.25]]]",
    "sweep.method=[sgdem, matched-sgd]",
    "train.method=sgdem",
    "sweep.hidden=[[], [8, 8]]",
    "sweep.radius=[none, 2]",
    "data.classes=['1', 'true', 'a, b]']",
    "data.classes=all",
    "data.train_size=all",
    "sweep.train_size=[10, 50%]",
    "data.source=moons",
    "sweep.source=[spirals, 'https://example.org/a b.npz?x=1&y=2']",
    "sweep.first_seed=7",
    "compare.tune=[]",
    "compare.metric=test_accuracy",
    "compare.tune=[momentum]",
    "compare=none",
    "figure=[]",
    "figure.y=best_momentum_steps",
    "figure=[{y='train_loss', x='epoch', log='xy'}, {kind='heat-map', title='a \"b\"'}]",
    "figure.where={momentum=[0.5]}",
    "stability=none",
    "stability.change=flip",
    "stability.fixed_sets=false",
    "stability.probes=7",
    "lesson=none",
    "lesson.view=sweep",
    "lesson.controls=[step_size, seeds]",
];
const PROSE_KEYS: &[&str] =
    &["title", "figure.title", "lesson.text", "lesson.question", "lesson.answer", "lesson.choices"];

fn prose() -> impl Strategy<Value = String> {
    let pieces = [
        "", " ", "\n", "\"", "'", "&", "amp;", "#", "%", "%41", "+", "=", "[", "]", ",", "1", "none", "é", "動", "\\",
        "<b>", "\u{0}",
    ];
    prop::collection::vec(select(pieces.to_vec()), 0..6).prop_map(|pieces| pieces.concat())
}

fn read(fragment: &str) -> sgdem::Result<Link> {
    Link::read(&format!("#{fragment}"), true)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: proptest::test_runner::RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_experiment_round_trips_through_its_link(
        preset in 0..PRESETS.len(),
        changes in prop::collection::vec(select(CHANGES), 0..8),
        texts in prop::collection::vec((select(PROSE_KEYS), prose()), 0..3),
        (name, prediction) in (prose(), prose()),
        flags in any::<[bool; 5]>(),
    ) {
        let mut experiment = PRESETS[preset].experiment();
        // Some need a key to be swept, and are refused.
        changes.iter().for_each(|change| drop(experiment.apply(change)));
        texts.into_iter().for_each(|(key, text)| experiment.set(key, text).unwrap());
        let mut dials = sgdem::theory::Dials::default();
for (key, text) in [("name", "thm18"), ("mu", "1e-12"), ("against", "step"), ("projection", "1"), ("x", "n")].into_iter().zip(flags).filter_map(|(dial, is_set)| is_set.then_some(dial)) {
            dials.set(&format!("bounds.{key}"), text).unwrap();
        }
        dials.controls.extend((flags[2] && flags[0]).then_some("mu"));
        let options = Options {
            dials,
            view: flags[0].then_some(View::HeatMap),
            layout: if flags[1] { Layout::Embed } else { Layout::App },
            controls: flags[2].then(|| Key::named("steps").into_iter().filter(|_| flags[3]).collect()),
            autorun: flags[3].then_some(flags[0]),
            is_homework: flags[4],
            hides_verdict: flags[2],
            name,
            prediction,
            ..Options::default()
        };
        let link = Link { experiment, origin: None, options };
        let fragment = link.write("").unwrap().fragment;
        prop_assert!(fragment.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._,:/%&=".contains(letter)), "{}", fragment);
        let back = read(&fragment).unwrap();
        prop_assert_eq!((back.experiment.to_toml(), back.options), (link.experiment.to_toml(), link.options), "{}", fragment);
    }

    #[test]
    fn a_link_that_is_cut_anywhere_never_panics(changes in prop::collection::vec(select(CHANGES), 1..6), cut in any::<prop::sample::Index>()) {
        let mut link = Link::of(PRESETS[0].experiment());
        changes.iter().chain(&["title=動é"]).for_each(|change| drop(link.experiment.apply(change)));
        let fragment = link.write("").unwrap().fragment;
        let outcome = read(&fragment[..cut.index(fragment.len())]);
        prop_assert!(!matches!(outcome, Err(sgdem::Error::Failure(_))));
    }
}

#[test]
fn a_link_holds_only_what_differs_from_its_preset() {
    let fragment = |experiment: Experiment| Link::of(experiment).write("").unwrap().fragment;
    for preset in PRESETS {
        assert_eq!(fragment(preset.experiment()), format!("preset={}&v=1", preset.name));
    }
    let own = changed(&PRESETS[0].experiment(), "train.step_size=0.05; sweep.momentum_steps=[0, 50%]; sweep.seeds=4");
    assert_eq!(
        fragment(own),
        "preset=quickstart&train.step_size=0.05&sweep.seeds=4&sweep.momentum_steps=%5B0,50%25%5D&v=1"
    );
}

#[test]
fn a_link_as_people_pass_it_on_reads_the_same() {
    let clean = read("sweep.momentum_steps=%5B0,50%25%5D&train.step_size=1e%2B1&title=a%20b").unwrap();
    for other in [
        "sweep.momentum_steps=[0,50%]&train.step_size=1e+1&title=a b",
        "sweep.momentum_steps=%5B0%2C%2250%25%22%5D&amp;train.step_size=10&amp;title=a%20b&amp;v=1).&\n",
    ] {
        assert_eq!(read(other).unwrap(), clean);
    }
}

#[test]
fn a_bad_link_names_its_part() {
    for (fragment, words) in [
        ("preset=quikstart", "`preset`: no preset is called `quikstart`; the nearest is `quickstart`"),
        ("v=2&novel=1", "`v` is `2`"),
        ("embed=yes", "`embed` must be 0 or 1, not `yes`"),
        ("emded=1", "unknown key `emded`; the nearest known key is `embed`"),
        ("steps=5", "the nearest known key is `train.steps`"),
        ("train.stepz=5", "`train.stepz`"),
        ("controls=momentum,speed", "`controls`: unknown key `speed`"),
        ("view=pie", "`view` must be one of sweep"),
        ("device=tpu", "`device` must be auto, gpu or cpu, not `tpu`"),
        ("title=Q&A", "the part `A` must have the form key=value"),
        ("title=%E5%8B", "the part `title=%E5%8B` is cut short"),
        ("sweep.momentum=[0.5,", "`sweep.momentum` must be a list"),
        ("preset=spirals&results=a.zip", "both `preset` and `results`"),
    ] {
        let error = read(fragment).unwrap_err().to_string();
        assert!(error.contains(words), "{fragment}: {error}");
    }
    assert!(read(&"x".repeat(5_000_000)).unwrap_err().to_string().contains("at most"));
}

#[test]
fn a_name_gives_the_same_seeds_however_it_is_typed() {
    // The first four bytes of its SHA-256, modulo a thousand million.
    assert_eq!(first_seed_of("student one"), Some(275_211_664));
    assert_eq!(read("name=%20Student%E2%80%99%20ONE").unwrap().experiment.settings().first_seed, 275_211_664);
    assert_eq!(first_seed_of(" "), None);
}

#[test]
fn files_of_this_machine_are_named_for_hosting_and_those_of_the_site_stay_beside_it() {
    let (terminal, site) = (Terminal::new(), "https://example.edu/lab/index.html");
    terminal.write("pets/cat/1.png", "");
    let (folder, weights) =
        (terminal.path("pets").display().to_string(), terminal.path("w.safetensors").display().to_string());
    let mut link = Link::of(PRESETS[0].experiment());
    for (key, file) in [
        ("data.source", &*folder),
        ("model.weights", &weights),
        ("data.test_source", "https://example.edu/lab/sets/%231%25.npz"),
    ] {
        link.experiment.set(key, file).unwrap();
    }
    let written = link.write(site).unwrap();
    assert_eq!(
        written.fragment,
        "preset=quickstart&data.source=pets.zip&data.test_source=sets/%231%25.npz&model.weights=w.safetensors&v=1"
    );
    assert_eq!(written.to_host, [("pets.zip".into(), folder), ("w.safetensors".into(), weights)].into());
    let files = Link::read(&format!("{site}#{}", written.fragment), false).unwrap().experiment.files();
    assert_eq!(
        files,
        ["pets.zip", "sets/%231%25.npz", "w.safetensors"].map(|name| format!("https://example.edu/lab/{name}"))
    );

    link.experiment.set("data.test_source", terminal.path("other/pets").to_str().unwrap()).unwrap();
    assert!(link.write(site).unwrap_err().to_string().contains("has the name of another file"));
}

/// Serves a folder on loopback until the tests end, and returns its address.
fn host(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let file = std::fs::read(folder.join(&head[0].split(' ').nth(1).unwrap()[1..]));
            let (status, body) = file.map_or((404, Vec::new()), |body| (200, body));
            write!(stream, "HTTP/1.1 {status} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len())
                .unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    address
}

#[test]
fn the_terminal_runs_a_link_with_hosted_files_and_asks_before_other_sites() {
    let terminal = Terminal::new();
    terminal.write("lab/week/clothes.npz", std::fs::read("assets/data/fashion-small.npz").unwrap());
    terminal.write(
        "lab/week/ours.toml",
        "[data]\nsource = 'clothes.npz'\ntrain_size = 50\n[train]\nsteps = 9\n[sweep]\nseeds = 2",
    );
    let (site, other) = (host(terminal.path("")), host(terminal.path("")));
    terminal.expect(0, "run lab/week/ours.toml --set train.momentum=0.5 --out lab/local");
    let file_url = format!("file://{}", terminal.path("lab/index.html").display());
    for (place, link) in [
        format!("{site}/lab#experiment=week/ours.toml&train.momentum=0.5"),
        format!("{site}/lab/index.html?a=b/c#experiment=/lab/week/ours.toml&train.momentum=0.5&embed=1"),
        format!("{site}/lab/week/ours.toml --set train.momentum=0.5"),
        format!("{site}/lab/week/#results=../local"),
        format!("{file_url}#experiment=week/ours.toml&train.momentum=0.5"),
        format!("{other}/#experiment={site}/lab/week/ours.toml&train.momentum=0.5 --allow-other-sites"),
    ]
    .iter()
    .enumerate()
    {
        terminal.expect(0, &format!("run {link} --out {place}"));
        assert_eq!(terminal.read(&format!("{place}/runs.csv")), terminal.read("lab/local/runs.csv"), "{link}");
    }
    for (link, words) in [
        (format!("{other}/#experiment={site}/lab/week/ours.toml"), "add --allow-other-sites"),
        (format!("{other}/#data.source={site}/lab/week/clothes.npz"), "add --allow-other-sites"),
        (format!("{site}/#data.source=absent.npz"), "absent.npz: the server answered with status 404"),
    ] {
        assert!(terminal.expect(2, &format!("run {link}")).1.contains(words), "{link}");
    }
}

#[test]
fn a_page_needs_its_template_and_its_data() {
    let terminal = Terminal::new();
    terminal.write("other.html", "<p>");
    terminal.write("empty.html", r#"<script type="application/json" id="parcel">null</script>"#);
    for (arguments, words) in [
        ("quickstart", "put that beside the program"),
        ("quickstart --template other.html", "other.html is not the single-file page"),
        ("quickstart --template empty.html --set data.source=absent.npz", "absent.npz: no such file"),
    ] {
        assert!(terminal.expect(2, &format!("pack {arguments} --out page.html")).1.contains(words), "{arguments}");
    }
    assert!(!terminal.path("page.html").exists());
    let name = Preset::named("lesson-gap").unwrap().name;
    terminal.expect(0, &format!("pack #preset={name}&homework=1 --template empty.html --out page.html"));
    assert!(terminal.read("page.html").contains("preset=lesson-gap&homework=1&v=1"));
}

/// Every later version must read it as this experiment.
#[test]
fn a_link_of_format_1_opens_whole() {
    let link = Link::read(include_str!("../fixtures/link-v1/link.txt"), false).unwrap();
    let expected = Experiment::parse(include_str!("../fixtures/link-v1/experiment.toml"), "".as_ref()).unwrap();
    assert_eq!(link.experiment, expected);
    let Options {
        view,
        device,
        dark,
        autorun,
        layout,
        controls,
        dials,
        poster,
        is_homework,
        hides_verdict,
        name,
        prediction,
    } = link.options;
    assert_eq!(
        (view, device.as_deref(), dark, autorun, layout),
        (Some(View::HeatMap), Some("cpu"), Some(true), Some(false), Layout::Embed)
    );
    assert_eq!(controls.unwrap().iter().map(|key| key.name).collect::<Vec<_>>(), ["momentum", "step_size"]);
    assert_eq!(dials.pairs().collect::<Vec<_>>(), [("bounds.n".into(), "2000".into())]);
    assert_eq!(
        (poster.as_deref(), is_homework, hides_verdict, &*name, &*prediction),
        (Some("a.png"), true, true, "", "It grows & grows")
    );
}
