//! Folders of images that are decoded as training needs them.

use std::fs;
use std::ops::ControlFlow;

use image::{ImageFormat, RgbImage};
use sgdem::data::DataSpec;
use sgdem::experiment::Experiment;
use sgdem::sweep::{Event, Plan};

use crate::files::assert_refused;
use crate::support::*;

/// PNG and JPEG images of mixed sizes, a grey one, a damaged one, and one that is in both parts.
fn folder() -> (Terminal, Experiment) {
    let terminal = Terminal::new();
    for number in 0..24 {
        let (width, noise) = (9 + number % 4, pattern(3 * 12 * 9, number % 23));
        let image = RgbImage::from_fn(width - u32::from(number == 23) * 3, 9, |x, y| {
            [0, 1, 2].map(|channel| (128.0 + 100.0 * noise[(3 * (12 * y + x) + channel) as usize]) as u8).into()
        });
        let (part, format) = (
            if number < 17 { "train" } else { "val" },
            if number % 5 == 1 { ImageFormat::Jpeg } else { ImageFormat::Png },
        );
        let path = format!("images/{part}/class{}/{number}", number % 3);
        terminal.write(&path, "");
        let image = image::DynamicImage::from(image);
        (if number == 2 { image.grayscale() } else { image }).save_with_format(terminal.path(&path), format).unwrap();
    }
    terminal.write("images/train/class1/cut.png", &fs::read(terminal.path("images/train/class0/0")).unwrap()[..60]);
    let mut experiment = experiment("data.image_size=7; train.steps=7; train.batch_size=3; record.curve_points=2");
    experiment.set("data.source", terminal.path("images").to_str().unwrap()).unwrap();
    (terminal, experiment)
}

#[test]
fn streamed_images_give_the_bits_of_held_ones() {
    let (_terminal, base) = folder();
    for (backend, device) in [("one thread", cpu(1)), ("threads", cpu(3)), ("GPU", gpu())] {
        for keys in [
            "model.kind=resnet20; train.steps=2; train.augment=true; data.scale=standard; train.sampling=shuffle",
            "sweep.seeds=3; sweep.momentum_steps=[0, 3, 7]; stability.probes=4; data.classes=[class0, class2]",
            "model.kind=linear; data.scale=standard; record.gradient_norm=true; train.sampling=in-order",
        ] {
            let [(held, weights), (streamed, own)] =
                ["no", "yes"].map(|stream| train(&changed(&base, &format!("{keys}; data.stream={stream}")), &device));
            assert!(
                held.outcomes == streamed.outcomes && held.curves == streamed.curves && weights == own,
                "{backend}: {keys}"
            );
            let [facts, own] = [&held.outline.facts, &streamed.outline.facts];
            assert!(own.notes[0].contains("decoded as training needs them") && own.notes[1..] == facts.notes);
            assert!(facts.notes.concat().contains("cut.png") && held.outline.samples == streamed.outline.samples);
            let norms =
                [facts, own].map(|facts| facts.linear.iter().map(|linear| linear.largest_norm).collect::<Vec<_>>());
            assert_close(&norms[1], &norms[0], 1e-6, "the largest norm");
        }
    }
    let notes = Plan::new(&changed(&base, "data.stream=yes"), None).unwrap().outline.facts.notes;
    assert!(notes.concat().contains("1 of the 7 test examples are also in the training set"), "{notes:?}");
}

#[test]
fn a_gpu_with_room_for_few_rows_streams_the_same() {
    let (_terminal, base) = folder();
    let sweep = changed(&base, "model.kind=linear; data.image_size=40; data.stream=yes; sweep.seeds=2");
    let sweep = changed(&sweep, "train.steps=40; train.batch_size=100; train.step_size=1e-4");
    assert!(train(&sweep, &gpu()).1 == train(&sweep, &gpu_with_buffers(2_400_000)).1);
}

#[test]
fn many_images_are_streamed_unasked_and_none_is_held() {
    let terminal = Terminal::new();
    terminal.write("images/a/0.png", "");
    image::GrayImage::new(2000, 2000).save(terminal.path("images/a/0.png")).unwrap();
    fs::create_dir(terminal.path("images/b")).unwrap();
    (1..=50).for_each(|k| {
        fs::hard_link(terminal.path("images/a/0.png"), terminal.path(&format!("images/b/{k}.png"))).unwrap()
    });
    let mut experiment = experiment("model.kind=resnet18");
    experiment.set("data.source", terminal.path("images").to_str().unwrap()).unwrap();
    let data = DataSpec::new(experiment.settings()).unwrap().load(None).unwrap();
    assert!(data.is_streamed() && data.stored().is_empty() && data.labels.len() == 51);
}

#[test]
fn a_held_test_set_joins_a_streamed_training_set() {
    let (terminal, base) = folder();
    let arrays = Problem::images([7, 7, 3], 3, [3, 4]);
    (0..3).for_each(|k| {
        fs::rename(terminal.path(&format!("images/train/class{k}")), terminal.path(&format!("images/train/{k}")))
            .unwrap()
    });
    let sources = format!(
        "data.source='{}'; data.test_source='{}'",
        terminal.path("images/train").display(),
        arrays.folder.path().display()
    );
    let [held, streamed] =
        ["no", "yes"].map(|stream| train(&changed(&base, &format!("{sources}; data.stream={stream}")), &cpu(1)).0);
    assert!(held.outcomes == streamed.outcomes);
}

#[test]
fn an_image_that_changes_or_goes_ends_the_sweep_by_name() {
    for (device, is_removed) in [(cpu(1), false), (cpu(2), true), (gpu(), false)] {
        let (terminal, base) = folder();
        let plan = Plan::new(&changed(&base, "data.stream=yes; sweep.seeds=4"), None).unwrap();
        let [path, other] = ["class1/4", "class0/3"].map(|name| terminal.path(&format!("images/train/{name}")));
        if is_removed { fs::remove_file(&path) } else { fs::copy(other, &path).map(drop) }.unwrap();
        let sink = |event| {
            assert!(!matches!(event, Event::Finished { .. } | Event::Done { .. }));
            ControlFlow::Continue(())
        };
        let error = pollster::block_on(plan.run(&device, false, sink)).unwrap_err().to_string();
        assert!(error.starts_with(path.to_str().unwrap()) && (is_removed || error.contains("has changed")), "{error}");
    }
}

#[test]
fn what_cannot_be_streamed_is_refused() {
    let (terminal, base) = folder();
    let read = |keys| DataSpec::new(changed(&base, keys).settings())?.load(None);
    assert_refused(read("data.stream=yes; data.downsample=2"), "downsampled or scaled to unit norm cannot be streamed");
    image::ImageBuffer::from_pixel(9, 9, image::Luma([300u16]))
        .save(terminal.path("images/val/class0/deep.png"))
        .unwrap();
    assert_refused(read("data.stream=yes"), "images of 16 bits, such as val/class0/deep.png, cannot be streamed");
    assert!(read("").unwrap().account.notes.concat().contains("val/class0/deep.png has 16 bits, so all"));
}

#[test]
fn a_part_that_is_not_sorted_or_not_unpacked_is_told_of() {
    let (terminal, base) = folder();
    let read = || DataSpec::new(base.settings())?.load(None);
    let image = fs::read(terminal.path("images/train/class0/0")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", terminal.path("images/.lock")).unwrap();
    terminal.write("images/test/1.png", &image);
    terminal.write("images/val/labels.txt", "a");
    let notes = read().unwrap().account.notes.concat();
    assert!(notes.contains("test/ has no folder of images for each class") && !notes.contains("val/ has"), "{notes}");

    fs::remove_dir_all(terminal.path("images/train")).unwrap();
    terminal.write("images/train/class0.tar", [0; 1024]);
    assert_refused(read(), "train/ has no folder of images for each class; unpack");

    let arrays = Problem::images([2, 2, 1], 2, [3, 2]);
    (0..11).for_each(|k| fs::write(arrays.folder.path().join(format!("{k}.png")), &image).unwrap());
    assert_eq!(DataSpec::new(arrays.experiment.settings()).unwrap().load(None).unwrap().account.skipped, 11);
}

#[test]
fn a_header_may_lie_far_into_its_file() {
    let (terminal, base) = folder();
    let (path, read) =
        (terminal.path("images/train/class1/1"), || DataSpec::new(base.settings()).unwrap().load(None).unwrap().hash);
    let (plain, hash) = (fs::read(&path).unwrap(), read());
    fs::write(&path, [&plain[..2], &[0xFF, 0xFE, 0x80, 0x02], &[b' '; 0x8000], &plain[2..]].concat()).unwrap();
    assert_eq!(read(), hash);
}
