//! Reading data, and each seed's split of it.

use sgdem::data::{DataSpec, Dataset, Rows, Set, Sizes, Split};
use std::collections::HashSet;
use std::io::Cursor;

use crate::files::*;
use crate::support::*;

/// Twelve grey images of 3×2 pixels, six of each class in turn.
fn pixels() -> Vec<u8> {
    (0..72).map(|k| (k * 37 % 251) as u8).collect()
}

const LABELS: [u8; 12] = [2, 2, 2, 2, 2, 2, 10, 10, 10, 10, 10, 10];

fn image_files() -> Files {
    pixels()
        .chunks(6)
        .zip(LABELS)
        .enumerate()
        .map(|(k, (image, label))| (format!("set/{label}/{k:02}.png"), png(3, image)))
        .collect()
}

fn npz(x: Vec<u8>, y: Vec<u8>) -> Vec<u8> {
    zip(&[("x.npy", x), ("y.npy", y)])
}

fn plain_npz() -> Vec<u8> {
    npz(npy("|u1", &[12, 2, 3], false, &pixels()), npy("|u1", &[12], false, &LABELS))
}

#[test]
fn every_format_gives_the_same_examples() {
    let expected = load_one(plain_npz(), "").unwrap();
    assert_eq!((expected.features, &expected.classes[..]), (6, &["2".to_owned(), "10".into()][..]));
    assert_close(
        &examples(&expected)[0].1,
        &[0.0, 37.0, 74.0, 111.0, 148.0, 185.0].map(|byte| byte / 255.0),
        1e-6,
        "pixels",
    );

    let pair = vec![
        ("train-images-idx3-ubyte.gz".into(), gzip(&idx(&[12, 2, 3], &pixels()))),
        ("train-labels-idx1-ubyte".into(), idx(&[12], &LABELS)),
    ];
    let fortran: Vec<u8> = (0..72).map(|k| pixels()[k % 12 * 6 + k / 12 % 2 * 3 + k / 24]).collect();
    let big_endian: Vec<u8> = LABELS.iter().flat_map(|label| i64::from(*label).to_be_bytes()).collect();
    let mut littered = image_files();
    littered.extend(
        [("set/.DS_Store", "x"), ("set/2/._00.png", "x"), ("set/2/empty.png", "")]
            .map(|(name, text)| (name.into(), text.into())),
    );
    for (name, found) in [
        ("an IDX folder", load(pair.clone(), "", "")),
        ("an IDX file", load(pair, "train-images-idx3-ubyte.gz", "")),
        (
            "Fortran order",
            load_one(npz(npy("|u1", &[12, 2, 3], true, &fortran), npy(">i8", &[12, 1], false, &big_endian)), ""),
        ),
        ("a folder of images", load(image_files(), "set", "")),
        ("a littered archive", load_one(tar_gz(&littered), "")),
    ] {
        assert_eq!(examples(&found.unwrap()), examples(&expected), "{name}");
    }
    assert!(load(littered, "set", "").unwrap().account.notes[0].contains("2/empty.png"));
}

#[test]
fn damaged_data_is_refused_with_its_cause() {
    let labels = || npy("|u1", &[12], false, &LABELS);
    let mut with_nan = vec![1.0f32; 24];
    with_nan[7] = f32::NAN;
    let mut uneven = image_files();
    uneven.push(("set/2/big.png".into(), png(4, &[0; 16])));
    for (bytes, cause) in [
        (Vec::new(), "the file is empty"),
        (plain_npz()[..100].to_vec(), "damaged or cut short"),
        (npz(npy("|u1", &[11, 6], false, &pixels()[..66]), labels()), "x.npy has 11 examples, but y.npy has 12 labels"),
        (npz(npy("<f4", &[12, 2], false, bytemuck::cast_slice(&with_nan)), labels()), "example 3, feature 1"),
        (npz(npy("<f4", &[1 << 30, 1 << 30], false, &[]), labels()), "too short"),
        (npz(npy("|u1", &[12, 6], false, &pixels()), npy("|u1", &[12], false, &[1; 12])), "two or more classes"),
        (zip(&[("a.npy", labels()), ("b.npy", labels())]), "name the arrays x and y"),
    ] {
        let error = load_one(bytes, "").unwrap_err();
        assert!(matches!(&error, sgdem::Error::Input(message) if message.contains(cause)), "{error}");
    }
    let mixed = load_one(tar_gz(&uneven), "").unwrap();
    assert!(mixed.features == 4 && mixed.account.notes[0].contains("resized to 2×2"));
    assert_eq!(load_one(tar_gz(&uneven), "data.image_size=3").unwrap().features, 9);
}

#[test]
fn no_damage_to_a_file_panics() {
    let (x, y) = (npy("|u1", &[12, 2, 3], false, &pixels()), npy("|u1", &[12], false, &LABELS));
    let pairs = [
        [("x.npy", x), ("y.npy", y)],
        [("images-idx3", idx(&[12, 2, 3], &pixels())), ("labels-idx1", idx(&[12], &LABELS))],
    ];
    crate::properties::check(
        400,
        (0..2usize, 0..2usize, 0..140usize, 0..=255u8, 0..2),
        |(pair, file, place, byte, cuts)| {
            let mut files: Files = pairs[pair].iter().map(|(name, bytes)| (name.to_string(), bytes.clone())).collect();
            let (place, bytes) = (place % files[file].1.len(), &mut files[file].1);
            if cuts == 1 {
                bytes.truncate(place)
            } else {
                bytes[place] = byte
            }
            match load(files, "", "") {
                Ok(data) => assert_eq!(data.stored().len(), data.labels.len() * data.stored_row_bytes()),
                Err(error) => assert!(matches!(error, sgdem::Error::Input(_))),
            }
        },
    );
}

#[test]
fn scaling_is_fitted_without_the_test_part() {
    let problem = Problem::new(&[1.0, 7.0, 3.0, 7.0, 102.0, 8.0], &[0, 1, 1], 2);
    let rows = |keys| examples(&DataSpec::new(problem.with(keys).settings()).unwrap().load(None).unwrap());
    assert_eq!(rows("data.scale=auto"), [(0, vec![-1.0, 0.0]), (1, vec![1.0, 0.0]), (1, vec![100.0, 1.0])]);
    assert_close(&rows("data.scale=unit-norm")[0].1, &[1.0 / 50f64.sqrt(), 7.0 / 50f64.sqrt()], 1e-6, "unit-norm");
    let small = examples(&load_one(plain_npz(), "data.downsample=2").unwrap());
    assert_close(&small[0].1, &[(37.0 + 111.0 + 148.0) / 4.0 / 255.0], 1e-6, "downsample");
}

fn split(data: &Dataset, keys: &str, seed: u32) -> Split {
    let settings = experiment(keys).settings().clone();
    Split::new(data, Sizes::new(data, &settings).unwrap(), &settings, seed)
}

fn rows(split: &Split, set: Set) -> HashSet<u32> {
    split.rows(Rows { set, whole: true }).iter().map(|entry| entry.row).collect()
}

#[test]
fn seeds_draw_their_own_sets_and_small_sets_lie_in_large_ones() {
    let bundled = DataSpec::new(experiment("").settings()).unwrap().load(None).unwrap();
    let drawn = |size: usize, seed| split(&bundled, &format!("data.train_size={size}; data.validation_size=100"), seed);
    assert!(rows(&drawn(50, 1), Set::Train).is_subset(&rows(&drawn(500, 1), Set::Train)));
    assert!(rows(&drawn(3900, 1), Set::Train).is_disjoint(&rows(&drawn(3900, 1), Set::Validation)));
    assert_ne!(rows(&drawn(50, 1), Set::Train), rows(&drawn(50, 2), Set::Train));
    assert_eq!(rows(&drawn(50, 1), Set::Test), (4000..6000).collect());

    let undivided = load_one(plain_npz(), "").unwrap();
    let tests: HashSet<Vec<u32>> =
        (0..10).map(|seed| split(&undivided, "", seed).evaluated[3].iter().map(|entry| entry.row).collect()).collect();
    assert!(tests.len() > 5 && tests.iter().all(|test| test.len() == 2));
    assert!(rows(&split(&undivided, "", 3), Set::Train).is_disjoint(&rows(&split(&undivided, "", 3), Set::Test)));

    let noisy = split(&bundled, "data.label_noise=0.5", 0);
    let changed = noisy.train.iter().filter(|entry| entry.label != bundled.labels[entry.row as usize]).count();
    assert!((1700..1900).contains(&changed), "{changed}");
}

#[test]
fn a_shuffled_epoch_visits_every_example_once() {
    let bundled = DataSpec::new(experiment("").settings()).unwrap().load(None).unwrap();
    let split = split(&bundled, "data.train_size=60; train.sampling=shuffle", 0);
    let epoch = |first: u32| (0..60).map(|k| split.draw(first + k / 10, k % 10, 10).row).collect::<Vec<_>>();
    assert_eq!(epoch(7).into_iter().collect::<HashSet<_>>(), rows(&split, Set::Train));
    assert_ne!(epoch(1), epoch(7));
}

fn arrays(names: &[(&str, usize)]) -> Vec<u8> {
    let array = |(name, rows): &(&str, usize)| match name.starts_with('y') {
        true => npy("|u1", &[*rows], false, &[0, 1].repeat(rows / 2)),
        false => npy("|u1", &[*rows, 6], false, &pixels()[..6 * rows]),
    };
    let files: Vec<String> = names.iter().map(|(name, _)| format!("{name}.npy")).collect();
    zip(&files.iter().map(String::as_str).zip(names.iter().map(array)).collect::<Vec<_>>())
}

#[test]
fn parts_follow_the_names_of_arrays_before_those_of_files() {
    let parts = |files: &[(&str, Vec<u8>)], source| {
        let found = load(files.iter().map(|(name, bytes)| (name.to_string(), bytes.clone())).collect(), source, "");
        found.map(|data| (data.parts.train, data.parts.test))
    };
    let (plain, small) = (arrays(&[("x", 10), ("y", 10), ("x_mean", 1)]), arrays(&[("x", 4), ("y", 4)]));
    let with_validation = arrays(&[("x", 10), ("y", 10), ("x_val", 2), ("y_val", 2)]);
    assert_eq!(parts(&[("test.npz", with_validation.clone())], "test.npz"), Ok((10, 2)));
    assert_eq!(parts(&[("test.npz", plain.clone())], "test.npz"), Ok((10, 0)));
    assert_eq!(parts(&[("train.npz", plain.clone()), ("test.npz", small)], ""), Ok((10, 4)));
    assert_eq!(parts(&[("a.npz", plain), ("p/1.png", png(1, &[0])), ("q/2.png", png(1, &[9]))], ""), Ok((10, 0)));
    assert_eq!(parts(&[("a.npz", arrays(&[("xtr", 10), ("ytr", 10), ("xte", 4), ("yte", 4)]))], ""), Ok((10, 4)));
    assert_eq!(parts(&[("a.npz", arrays(&[("x_train", 10), ("y_train", 10), ("x_test", 4)]))], ""), Ok((10, 0)));
    let untrained = arrays(&[("x_val", 2), ("y_val", 2), ("x_test", 4), ("y_test", 4)]);
    assert!(parts(&[("a.npz", untrained)], "").unwrap_err().to_string().contains("no training part"));

    let folder = Terminal::new();
    folder.write("other.npz", &with_validation);
    let error =
        load_one(with_validation, &format!("data.test_source={}", folder.path("other.npz").display())).unwrap_err();
    assert!(error.to_string().contains("no test part"), "{error}");
}

#[test]
fn tables_keep_their_digits_and_flags_are_no_images() {
    let labels = || npy("|u1", &[4], false, &[0, 0, 1, 1]);
    let table = |kind, width, body: &[u8]| {
        let data = load_one(npz(npy(kind, &[4, width], false, body), labels()), "").unwrap();
        examples(&data).into_iter().map(|example| example.1[0]).collect::<Vec<_>>()
    };
    let expected = [-1.0, -1.0, 1.0, 1.0];
    assert_eq!(table("<i8", 1, bytemuck::cast_slice(&[0i64, 0, 2, 2].map(|x| x + 1_700_000_000))), expected);
    assert_eq!(table("<f8", 1, bytemuck::cast_slice(&[0.0, 0.0, 2f64.powi(140), 2f64.powi(140)])), expected);
    assert_eq!(table("|u1", 100, &[[0; 200], [1; 200]].concat()), expected);
}

fn encoded(image: impl Into<image::DynamicImage>, format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn images_are_read_as_a_viewer_shows_them() {
    let two =
        |first: Vec<u8>, second: Vec<u8>, keys| load(vec![("a/1".into(), first), ("b/2".into(), second)], "", keys);
    let deep =
        |level| encoded(image::ImageBuffer::from_pixel(1, 1, image::Luma::<u16>([level])), image::ImageFormat::Png);
    assert_eq!(examples(&two(deep(3), deep(9), "").unwrap()), [(0, vec![-1.0]), (1, vec![1.0])]);
    let clear = encoded(image::GrayAlphaImage::new(1, 1), image::ImageFormat::Png);
    assert_eq!(examples(&two(clear, png(1, &[7]), "data.scale=none").unwrap()), [(0, vec![255.0]), (1, vec![7.0])]);
    assert_eq!(two(png(40_000, &[200; 40_000]), png(1, &[7]), "data.image_size=1024").unwrap().features, 1 << 20);

    // An EXIF segment that says "upside down".
    let jpeg =
        encoded(image::GrayImage::from_fn(64, 64, |x, y| [(x * y % 251) as u8].into()), image::ImageFormat::Jpeg);
    let exif = b"\xFF\xE1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x03\0\0\0\0\0\0";
    let pair = examples(&two(jpeg.clone(), [&jpeg[..2], exif, &jpeg[2..], b"trailer"].concat(), "").unwrap());
    assert!(pair[0].1.iter().eq(pair[1].1.iter().rev()));

    let cut = jpeg[..jpeg.len() / 2].to_vec();
    let data =
        load(vec![("a/1".into(), jpeg.clone()), ("b/2".into(), jpeg.clone()), ("b/cut".into(), cut)], "", "").unwrap();
    assert!(data.labels.len() == 2 && data.account.notes[0].contains("b/cut"));
    let error = load(vec![("train/cat.jpg".into(), jpeg.clone()), ("test/1.jpg".into(), jpeg)], "", "").unwrap_err();
    assert!(error.to_string().contains("a folder for each class"), "{error}");
}

#[test]
fn a_named_data_set_is_found_and_its_results_say_where() {
    let terminal = Terminal::new();
    terminal.write("sets/mnist/data.npz", plain_npz());
    let keys = "--set data.source=mnist --set data.train_size=all";
    assert!(
        terminal
            .command(&format!("{} {keys} --out a", Terminal::TINY))
            .env("SGDEM_DATA", "sets")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(terminal.command("run a/experiment.toml --out b").env("SGDEM_DATA", "").output().unwrap().status.success());
    assert_eq!(terminal.read("a/runs.csv"), terminal.read("b/runs.csv"));
}

#[test]
fn images_of_mixed_sizes_and_kinds_are_read_in_their_parts() {
    use image::ImageFormat::{Jpeg, Png};
    let files = [
        ("train/red/1.png", encoded(image::RgbaImage::from_pixel(9, 30, [255, 0, 0, 255].into()), Png)),
        ("train/grey/1.jpg", encoded(image::GrayImage::from_pixel(40, 16, [128].into()), Jpeg)),
        ("val/red/1.JPG", encoded(image::RgbImage::from_pixel(8, 8, [255, 0, 0].into()), Jpeg)),
        ("test/grey/1.png", png(8, &[128; 96])),
        ("test/grey/empty=.png", Vec::new()),
        ("__MACOSX/train/red/._1.png", vec![0, 5, 22, 7]),
        ("train/.DS_Store", vec![0, 0, 0, 1]),
    ];
    let data = load_one(zip(&files), "data.scale=none").unwrap();
    assert_eq!(
        data.account.size(),
        "4 examples (2 for training, 1 for validation, 1 for testing) of 9×9×3 pixels, in 2 classes"
    );
    for (label, pixels) in examples(&data) {
        assert_close(&pixels, &[[128.0; 3], [255.0, 0.0, 0.0]][label as usize].repeat(81), 0.01, "pixels");
    }
    assert_eq!(data.account.skipped, 1);
}
