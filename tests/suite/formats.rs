//! LIBSVM and CIFAR, and input that is hostile or too large.

use crate::files::*;
use crate::support::*;

#[test]
fn libsvm_is_dense_from_its_first_index_to_its_last() {
    let expected = [(0, vec![0.0, 2.0, 0.0]), (1, vec![0.5, 0.0, -1.0]), (1, vec![0.0; 3])];
    for text in
        ["+1 1:0.5 3:-1 \n-1 2:2\n\n1\n", "# made by a script\r\n1.0 qid:7 0:.5 2:-1 # first\r\n-1\t1:2\r\n1\r\n"]
    {
        let data = load_one(text.into(), "data.scale=none").unwrap();
        assert_eq!((examples(&data), data.classes.join(" ")), (expected.to_vec(), "-1 1".into()));
    }
    assert_eq!(
        examples(&load_one(b"0 1:1700000000\n1 1:1700000002\n".into(), "").unwrap()),
        [(0, vec![-1.0]), (1, vec![1.0])]
    );
    let pair =
        load(vec![("a1a".into(), b"1 1:1\n0 2:1\n".into()), ("a1a.t".into(), b"1 5:1\n".into())], "", "").unwrap();
    assert_eq!((pair.features, pair.parts.train, pair.parts.test), (5, 2, 1));
    for (line, cause) in [
        ("1 2:x", "line 4: `2:x` must have the form"),
        ("1 2:inf", "line 4: the value of `2:inf`"),
        ("0.5 1:1", "line 4: the label is `0.5`"),
        ("1 2:1 2:3", "given twice"),
        ("1 4000000000:1", "over the limit of 4000000 features"),
    ] {
        assert_refused(load_one(format!("1 1:1\n0 1:2\n1 1:3\n{line}").into(), ""), cause);
    }
}

/// Each image has a colour of its own.
fn batch(labels: &[&[u8]]) -> Vec<u8> {
    labels
        .iter()
        .zip(1..)
        .flat_map(|(label, k)| [*label, &[k; 1024], &[k + 100; 1024], &[k + 200; 1024]].concat())
        .collect()
}

fn batches() -> Files {
    let files = [
        ("batches.meta.txt", b"ship\ncat\n\n".to_vec()),
        ("data_batch_1.bin", batch(&[&[0], &[1]])),
        ("data_batch_2.bin", batch(&[&[1]])),
        ("readme.html", b"<meta>".into()),
        ("test_batch.bin", batch(&[&[0]])),
    ];
    files.map(|(name, bytes)| (format!("cifar/{name}"), bytes)).into()
}

#[test]
fn cifar_batches_give_images_by_row_then_column_then_channel() {
    let data = load_one(tar_gz(&batches()), "data.scale=none").unwrap();
    assert_eq!((&data.labels[..], data.classes.join(" "), data.parts.test), (&[1, 0, 0, 1][..], "cat ship".into(), 1));
    assert_eq!(examples(&data)[0].1, [2.0, 102.0, 202.0].repeat(1024));
    assert_eq!(load_one(batch(&[&[19, 99], &[3, 42]]), "").unwrap().classes, ["42", "99"]);

    let pair = |names: [&str; 2], cut: usize| {
        let test = batch(&[&[1]]);
        load(vec![(names[0].into(), batch(&[&[0], &[1]])), (names[1].into(), test[cut..].into())], "", "")
    };
    assert_eq!(
        pair(["train/batch.bin", "test/batch.bin"], 0).map(|data| (data.parts.train, data.parts.test)),
        Ok((2, 1))
    );
    assert_refused(pair(["train.bin", "test.bin"], 9), "test.bin is damaged or cut short");

    crate::properties::check(100, (0..5usize, 0..7000usize, 0..=255u8, 0..2), |(file, place, byte, cuts)| {
        let mut files = batches();
        let (place, bytes) = (place % files[file].1.len(), &mut files[file].1);
        if cuts == 1 {
            bytes.truncate(place)
        } else {
            bytes[place / 3073 * 3073] = byte
        }
        match load(files, "", "") {
            Ok(data) => assert!(data.labels.len() == 4 || (cuts == 1 && place % 3073 == 0)),
            Err(error) => assert!(matches!(error, sgdem::Error::Input(_))),
        }
    });
}

#[test]
fn hostile_files_are_refused_with_their_cause() {
    let pair = |images: Vec<u8>| vec![("images-idx3.gz".into(), images), ("labels-idx1".into(), idx(&[2], &[0, 1]))];
    let one = |name: &str, bytes: &[u8]| vec![(name.to_owned(), bytes.to_vec())];
    let mut lying = zip(&[("a.csv", b"1,a\n2,b\n".into())]);
    let entry = lying.windows(4).position(|magic| magic == b"PK\x01\x02").unwrap();
    lying[entry + 24..][..4].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    for (files, source, cause) in [
        (one("a.gz", b"\n<!DOCTYPE HTML><title>404</title>"), "a.gz", "a web page, perhaps a failed download"),
        (pair(b"<html>Forbidden</html>".into()), "", "a web page"),
        (pair(gzip(&idx(&[2, 2, 2], &[1; 7]))), "", "takes 8 bytes, but 7 follow"),
        (pair(gzip(&idx(&[2, 2, 2], &[1; 8]))[..20].into()), "", "damaged or cut short"),
        (pair(idx(&[1_000_000_000, 28, 28], &[1; 784])), "", "takes 784000000000 bytes"),
        (one("a.gz", &gzip(&vec![0; 10_000_000]).repeat(150)), "a.gz", "of an unknown kind"),
        (one("a.gz", &gzip(&vec![b'1'; 10_000_000]).repeat(250)), "a.gz", "over the limit of 2000 MB unpacked"),
        (one("a.zip", &lying), "a.zip", "over the limit of 2000 MB unpacked"),
        (one("a.xlsx", &xlsx(&[("S", "1,2")], 900_000_000)), "a.xlsx", "the workbook is damaged"),
        (one("a.xlsx", &xlsx(&[("S", &format!("1,2\n{}x", ",".repeat(300)))], 1_000_000)), "a.xlsx", "a stray cell"),
        (one("data_batch_1.bin", &batch(&[&[0], &[1]])[..5000]), "", "cut short"),
        (one("a.csv", "1,a\n2,b\n".repeat(5_000_001).as_bytes()), "a.csv", "over 10000000 rows"),
        (one("a.csv", "1,".repeat(600_000).as_bytes()), "a.csv", "over 500000 columns"),
        (one("a.xls", b"\xD0\xCF\x11\xE0\xA1"), "a.xls", "save it as .xlsx or CSV"),
        (one("a.csv", b"version https://git-lfs.github.com/spec/v1\n"), "a.csv", "Git LFS pointer"),
    ] {
        assert_refused(load(files, source, ""), cause);
    }
}

#[test]
fn a_sweep_takes_only_as_many_threads_as_fit_in_memory() {
    let plan = sgdem::sweep::Plan::new(&experiment("model.hidden=[400000]; sweep.seeds=1024"), None).unwrap();
    let mut notes = String::new();
    let sink = |event| {
        if let sgdem::sweep::Event::Started { outline, .. } = event {
            notes = outline.facts.notes.concat();
        }
        std::ops::ControlFlow::Break(())
    };
    pollster::block_on(plan.run(&cpu(1024), false, sink)).unwrap();
    assert!(notes.contains("There is memory for only") && notes.contains("of the 1024 threads"), "{notes}");
}
