//! Tables as people save them.

use proptest::strategy::Strategy;
use serde_json::json;
use sgdem::data::Dataset;

use crate::files::*;
use crate::support::*;

/// Thirty rows: two columns of numbers with fractions, one of a few words, and the label.
fn clean() -> String {
    let row = |k: usize| {
        let (length, mass) = (4.0 + (k * 7 % 23) as f64 / 8.0, 950.5 + (k * 37 % 101) as f64 * 13.0);
        format!("{length},{mass},{},{}\n", ["north", "south"][k / 3 % 2], ["Bär", "Löwe", "Möwe"][k % 3])
    };
    format!("length,mass,side,class\n{}", (0..30).map(row).collect::<String>())
}

fn read(text: impl Into<Vec<u8>>, keys: &str) -> sgdem::Result<Dataset> {
    load_one(text.into(), keys)
}

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(number, line)| change(number, line) + "\n").collect()
}

fn with_cell(text: &str, at: (usize, usize), cell: &str) -> String {
    each_line(text, |row, line| {
        line.split(',')
            .enumerate()
            .map(|(column, own)| if (row, column) == at { cell } else { own })
            .collect::<Vec<_>>()
            .join(",")
    })
}

fn german(text: &str) -> String {
    text.replace(',', ";").replace('.', ",")
}

fn headerless(text: &str) -> String {
    text.split_once('\n').unwrap().1.into()
}

type Quirk = fn(&str) -> String;

/// Each quirk, which leaves a table of commas a table of commas.
const QUIRKS: [(&str, Quirk); 10] = [
    ("stray spaces", |text| each_line(text, |_, line| format!(" {} ", line.replace(',', " , ")))),
    ("quotes", |text| each_line(text, |_, line| format!("\"{}\"", line.replace(',', "\",\"")))),
    ("pandas' index", |text| {
        each_line(text, |row, line| if row == 0 { format!(",{line}") } else { format!("{},{line}", row - 1) })
    }),
    ("a last separator", |text| each_line(text, |_, line| format!("{line},"))),
    ("empty rows", |text| each_line(text, |row, line| format!("{line}{}", ["\n", "", "\n,,,", ""][row % 4]))),
    ("a padded title", |text| format!("Animals of the year,,,\n,,,\n{text}")),
    ("a title", |text| format!("Measured on 3 May, by the lab\n\n{text}")),
    ("a footnote", |text| format!("{text}\nSource: the lab\n")),
    ("CRLF", |text| text.replace('\n', "\r\n")),
    ("no last line end", |text| text.trim_end().into()),
];

#[test]
fn a_table_is_read_as_it_is_written() {
    let data = read("x,colour,label\n1,red,b\n,blue,a\n3,?,b\n8,red,a\n5,blue,\n", "data.scale=none").unwrap();
    let rows = [(0, [4.0, 1.0, 0.0]), (0, [8.0, 0.0, 1.0]), (1, [1.0, 0.0, 1.0]), (1, [3.0, 0.0, 1.0])];
    assert_eq!(examples(&data), rows.map(|(label, row)| (label, row.to_vec())));
    assert_eq!((data.account.skipped, data.account.filled), (1, 2));
}

#[test]
fn a_table_as_people_save_it_gives_the_same_result_as_the_clean_one() {
    let (clean, expected) = (clean(), read(clean(), "").unwrap());
    assert_eq!((expected.features, expected.classes.join(" ")), (4, "Bär Löwe Möwe".into()));
    let utf16: Vec<u8> =
        format!("\u{FEFF}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let masses = |spell: fn(&str, &str) -> String| {
        each_line(&clean, |row, line| {
            let mass = line.split(',').nth(1).unwrap();
            let (high, low) = mass.split_at(mass.len().saturating_sub(5));
            if row == 0 || high.is_empty() { line.into() } else { line.replace(mass, &spell(high, low)) }
        })
    };
    let shuffled_index =
        each_line(
            &clean,
            |row, line| if row == 0 { format!("Unnamed: 0,{line}") } else { format!("{},{line}", row * 17 % 31) },
        );
    let mut saved: Vec<(&str, Vec<u8>)> = vec![
        ("semicolons with decimal commas", german(&clean).into()),
        ("tabs", clean.replace(',', "\t").into()),
        ("tabs with decimal commas", german(&clean).replace(';', "\t").into()),
        ("spaces with decimal commas", german(&clean).replace(';', " ").into()),
        (
            "an index that repeats",
            each_line(&clean, |row, line| if row == 0 { format!(",{line}") } else { format!("{},{line}", row % 10) })
                .into(),
        ),
        (
            "times",
            each_line(
                &clean,
                |row, line| if row == 0 { format!("{line},at") } else { format!("{line},2027-01-02 10:{row:02}") },
            )
            .into(),
        ),
        (
            "sums beside it",
            each_line(&clean, |row, line| format!("{line},,{}", if row % 20 == 2 { "mean,0.5" } else { "," })).into(),
        ),
        ("aligned spaces", clean.replace(',', "   ").into()),
        ("a byte-order mark", format!("\u{FEFF}{clean}").into()),
        ("CR", clean.replace('\n', "\r").into()),
        ("Windows-1252", clean.chars().map(|letter| letter as u8).collect()),
        ("UTF-16", utf16),
        ("decomposed accents", clean.replacen('ö', "o\u{308}", 3).into()),
        ("Excel's hint", format!("sep=;\n{}", german(&clean)).into()),
        ("thousands", masses(|high, low| format!("\"{high},{low}\"")).into()),
        ("German thousands", german(&masses(|high, low| format!("{high}_{low}"))).replace('_', ".").into()),
        ("a currency", masses(|high, low| format!("{high} {low} €")).into()),
        ("a shuffled index", shuffled_index.into()),
        (
            "R's row names",
            each_line(&clean, |row, line| if row == 0 { line.into() } else { format!("{row},{line}") }).into(),
        ),
        ("NumPy's header", format!("# {clean}").into()),
        (
            "a header again",
            each_line(&clean, |row, line| format!("{}{line}", if row == 9 { "length,mass,side,class\n" } else { "" }))
                .into(),
        ),
        ("a total", format!("{clean}Total,48000,,\n").into()),
        ("a workbook", xlsx(&[("About", "Our animals"), ("Data", &format!("Animals\n\n{clean}"))], 2)),
        ("gzip", gzip(clean.as_bytes())),
        (
            "an archive",
            zip(&[
                ("a/README.md", b"Animals, 30".into()),
                ("a/t.csv", clean.clone().into()),
                ("__MACOSX/a/._t.csv", vec![0, 5]),
                ("a/.DS_Store", vec![0]),
            ]),
        ),
    ];
    saved.extend(QUIRKS.map(|(name, quirk)| (name, quirk(&clean).into())));
    for (name, bytes) in saved {
        let found = read(bytes, "").unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!((&found.classes, examples(&found)), (&expected.classes, examples(&expected)), "{name}");
    }
    for bare in [headerless(&clean), german(&headerless(&clean)), format!("Animals\n{}", german(&headerless(&clean)))] {
        assert_eq!(read(bare, "").unwrap().hash, expected.hash);
    }
}

#[test]
fn quirks_may_come_together() {
    let expected = read(clean(), "").unwrap().hash;
    let all = proptest::sample::subsequence((0..QUIRKS.len()).collect::<Vec<_>>(), 0..6);
    crate::properties::check(150, (all, 0..3), |(quirks, dialect)| {
        let text = quirks.iter().fold(clean(), |text, quirk| QUIRKS[*quirk].1(&text));
        let text = [text.clone(), german(&text), text.replace(',', "\t")][dialect as usize].clone();
        assert_eq!(read(text.clone(), "").map(|data| data.hash), Ok(expected), "{text}");
    });
}

#[test]
fn what_is_wrong_or_in_doubt_is_named() {
    let clean = clean();
    let counts = |mark: &str| {
        format!(
            "n;class\n{}",
            (0..9).map(|k| format!("{}{mark}500;{}\n987;a\n", k + 1, ["a", "b"][k % 2])).collect::<String>()
        )
    };
    for (text, keys, cause) in [
        (with_cell(&clean, (7, 1), "heavy"), "", "line 8: column `mass`: `heavy` is not a number"),
        (with_cell(&clean, (7, 1), "heavy").replace('\n', "\r\n\r\n"), "", "line 15: column `mass`"),
        (with_cell(&clean, (1, 0), "inf"), "", "line 2: column `length`: `inf` is infinite"),
        (with_cell(&clean, (30, 0), "1e999"), "", "line 31: column `length`: `1e999` is infinite"),
        (with_cell(&headerless(&clean), (0, 1), "x"), "", "line 1: column 2: `x` is not a number"),
        (with_cell(&clean, (4, 0), "\"4,5\""), "", "line 5: column `length`: `4,5` does not have a decimal point"),
        (with_cell(&with_cell(&headerless(&clean), (0, 0), "inf"), (0, 1), "inf"), "", "line 1: column 1: `inf`"),
        ("n\tclass\n950\ta\n1.200\tb\n".into(), "", "`1.200` could have a decimal mark"),
        ("n;class\n1.250;a\n12.400;b\n".into(), "", "`1.250` could have a decimal mark"),
        (table("n,class\n", 40, |k| format!("{},{}", ["1", "2", "-", "4"][k % 4], k / 20)), "", "`-` is not a number"),
        (
            table("#DIV/0!,3.5,1.4,0.2,a\n", 20, |k| format!("{k}.1,3.{k},1.{k},0.{k},{}", ["a", "b"][k % 2])),
            "",
            "line 1: column 1",
        ),
        (
            table("about 5,3.5,1.4,0.2,0\n", 20, |k| format!("{k}.1,3.{k},1.{k},0.{k},{}", k % 2)),
            "",
            "line 1: column 1",
        ),
        (with_cell(&clean, (4, 0), "4,5"), "", "line 5: it has 5 cells, but the other rows have 4"),
        (clean.clone() + "4.5,1000", "", "line 32: it has 2 cells"),
        (with_cell(&clean, (20, 3), "\"Bär"), "", "line 21: a quote"),
        (counts(","), "", "`1,500` could have a decimal mark or one of thousands"),
        (counts("."), "", "`1.500` could have a decimal mark or one of thousands"),
        (clean.replace("class", "animal"), "", "any of the columns `side`, `animal`"),
        (clean.clone(), "data.label=clas", "no column is called `clas`; the nearest is `class`"),
        (clean.clone(), "data.label=9", "there is no column 9"),
        (clean.clone(), "data.label=mass", "the label is 950.5"),
        (clean.clone(), "data.drop=[1, mass, side]", "no column is left"),
        (clean.clone(), "data.label=4; data.drop=class", "both the label and dropped"),
        (clean.replace("Löwe", "Bär").replace("Möwe", "Bär"), "", "two or more classes"),
        (table("a,label\n", 60, |k| format!("0.5,{}", k * k)), "", "has 60 values in 60 rows"),
        ("a,b,class\n".into(), "", "a header and no rows"),
        ("one\ntwo\nthree\n".into(), "", "this is no table"),
    ] {
        assert_refused(read(text, keys), cause);
    }
    let first = |text: String, decimal: &str| {
        examples(&read(text, &format!("data.scale=none; data.decimal={decimal}")).unwrap())[0].1[0]
    };
    assert_eq!(
        [first(counts(","), "comma"), first(counts(","), "point"), first(counts("."), "comma")],
        [1.5, 1500.0, 1500.0]
    );
    assert_refused(read(xlsx(&[("Data", &with_cell(&clean, (3, 0), "#DIV/0!"))], 5), ""), "line 8: column `length`");
    assert_refused(read(xlsx(&[("Data", &clean)], 1), "data.sheet=2027"), "no sheet is called `2027`; there are: Data");
}

fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    header.to_owned() + &(0..rows).map(|k| row(k) + "\n").collect::<String>()
}

/// Each has the quirks of a well-known published file.
#[test]
fn the_command_reports_what_was_read() {
    let pixels = |k: usize| {
        (0..64)
            .map(|at| if at < 8 || at == 63 { 0 } else { (k * at * 7) % 256 }.to_string())
            .collect::<Vec<_>>()
            .join(",")
    };
    let names = (0..64).map(|at| format!(",pixel{at}")).collect::<String>();
    let gap = |k: usize, every: usize, mark: &str, own: String| if k % every == 5 { mark.into() } else { own };
    let passengers = table("PassengerId,Lived,Name,Sex,Age,Ticket\n", 60, |k| {
        let ticket = if k % 4 == 0 { format!("PC {k}") } else { (1000 + k * k).to_string() };
        format!(
            "{},{},\"Doe, No. {k}\",{},{},{ticket}",
            k + 1,
            k % 2,
            ["f", "m"][k / 2 % 2],
            gap(k, 10, "", format!("{k}.5"))
        )
    });
    let birds = table("species,island,bill,sex\n", 60, |k| {
        format!(
            "{},{},{},{}",
            ["A", "B"][k % 2],
            ["p", "q", "r"][k % 3],
            gap(k, 30, "NA", format!("{k}.1")),
            gap(k, 20, "NA", ["f", "m"][k / 2 % 2].into())
        )
    });
    let cells = table("", 60, |k| {
        format!("{},{},{},{}", 100_000 + k * k % 997, k % 10, gap(k, 20, "?", (k % 7).to_string()), 2 + 2 * (k % 2))
    });
    for (text, label, expected) in [
        (table("", 60, |k| format!("{k}.5,0.{k},kind-{}", k / 30)).trim_end().into(), "", json!([2, 3, 0, []])),
        (table("\"acid\";\"quality\"\n", 60, |k| format!("{k}.25;{}", 5 + k % 2)), "", json!([1, "quality", 0, []])),
        (birds, "--label species", json!([6, "species", 5, []])),
        (passengers, "--label lived", json!([3, "Lived", 6, ["PassengerId", "Name", "Ticket"]])),
        (cells, "", json!([2, 4, 3, [1]])),
        (
            table(&format!("label{names}\n"), 60, |k| format!("{},{}", k % 2, pixels(k))),
            "",
            json!([64, "label", 0, []]),
        ),
        (table("", 60, |k| format!("{},{}", k % 2, pixels(k))), "", json!([64, 1, 0, []])),
        (table("", 60, |k| format!("{} 1:0.{k} 3:-1 ", ["+1", "-1"][k % 2])), "", json!([3, 1, 0, []])),
        (table("x,y,kind\n", 60, |k| format!("0.{k},{k}.5,{}", k % 2)), "", json!([2, "kind", 0, []])),
        (table(",0,1,2,3\n", 60, |k| format!("{k},0.{k},{k}.5,7,{}", k % 2)), "", json!([3, "3", 0, [1]])),
        (
            table("", 60, |k| {
                format!("{},{},{}", ["low", "high"][k % 2], ["2", "3", "5more"][k % 3], ["no", "yes"][k / 30])
            }),
            "--label 3",
            json!([5, 3, 0, []]),
        ),
    ] {
        let terminal = Terminal::new();
        terminal.write("data", &text);
        let found: serde_json::Value =
            serde_json::from_str(&terminal.expect(0, &format!("data data --json {label}")).0).unwrap();
        assert_eq!(json!(["features", "label", "filled", "left_out"].map(|key| &found[key])), expected, "{text}");
        assert_eq!((&found["examples"], &found["skipped"]), (&json!(60), &json!(0)), "{text}");
        assert!(found["classes"].as_object().unwrap().values().eq(&[json!(30), json!(30)]), "{found}");
        let label = label.replace("--label ", "--set data.label=");
        terminal.expect(0, &format!("{} --set data.source=data --set data.train_size=all {label}", Terminal::TINY));
    }
}

#[test]
fn headers_labels_and_wide_rows_are_not_mistaken() {
    let fractions = |header: &str| table(header, 12, |k| format!("0.{k}1,{k}.5,1.{k}2,{}", k % 2));
    let wide = table(&((0..3000).map(|at| format!("f{at},")).collect::<String>() + "label\n"), 12, |k| {
        (0..3000).map(|at| format!("{},", f64::from(at * 7 + k as u32) / 13.0)).collect::<String>() + ["0", "1"][k % 2]
    });
    let mixed = table("at,label\n", 120, |k| {
        format!("{},{}", if k % 15 == 0 { "X".into() } else { (k % 15).to_string() }, k % 2)
    });
    for (text, keys, rows, features, classes) in [
        (fractions("0,1,2,0\n"), "", 12, 3, "0 1"),
        (fractions("4000,3998,3996,kind\n"), "", 12, 3, "0 1"),
        (fractions("1,2,3,4\n"), "", 12, 3, "0 1"),
        (fractions("0,0,0,1\n"), "", 13, 3, "0 1"),
        (fractions("0,0,0,1\n"), "data.header=true", 12, 3, "0 1"),
        (fractions("1,2,3,1\n"), "data.header=no", 13, 3, "0 1"),
        (german(&wide), "", 12, 3000, "0 1"),
        (wide, "", 12, 3000, "0 1"),
        ("colour,kind\nred,cat\nblue,dog\nred,cat\n".into(), "data.label=kind", 3, 2, "cat dog"),
        ("a,label\n.1,01\n.2,1\n.3,01\n.4,1\n".into(), "", 4, 1, "01 1"),
        ("a,label\n.1,1\n.2,2\n.3,other\n.4,other\n.5,1\n".into(), "", 5, 1, "1 2 other"),
        ("label,a,b\ngood,.1,.5\ngood,.3,.9\naverage,.5,.5\naverage,.7,.2\n".into(), "", 4, 2, "average good"),
        ("text,a,label\n\"one\nred, green, blue\",.1,x\nfine,.2,y\nok,.4,x\nso,.3,y\n".into(), "", 4, 1, "x y"),
        (mixed, "data.keep=at", 120, 15, "0 1"),
    ] {
        let data = read(text.clone(), keys).unwrap_or_else(|error| panic!("{error}\n{text:.200}"));
        assert_eq!(
            (data.labels.len(), data.features, &*data.classes.join(" ")),
            (rows, features, classes),
            "{text:.200}"
        );
    }
}

#[test]
fn a_merged_cell_counts_for_each_of_its_rows() {
    let merged = xlsx(&[("Data", "label,a\nx,0.5\n↑,1.5\n↑,2.5\ny,3.5\n↑,4.5")], 1);
    assert_eq!(read(merged, "").unwrap().labels, [0, 0, 0, 1, 1]);
}

#[test]
fn odd_columns_and_classes_are_kept_and_reported() {
    let text = table("time,flat,rank,side,label\n", 40, |k| {
        format!(
            "{},7,{k},{},{}",
            1_700_000_000 + 2 * (k % 2),
            if k == 9 { "North" } else { "north" },
            if k == 0 { "rare" } else { ["a", "b"][k % 2] }
        )
    });
    let data = read(text.clone(), "").unwrap();
    assert_eq!((data.features, &examples(&data)[0].1[..2]), (4, &[-1.0, 0.0][..]));
    for words in [
        "`rank` (an identifier)",
        "1 column with one value",
        "look alike, and are kept apart: North, north",
        "one example only",
    ] {
        assert!(data.account.notes.concat().contains(words), "{:?}", data.account.notes);
    }
    assert_eq!(read(text, "data.keep=rank; data.drop=[side, 2]").unwrap().features, 2);
}

#[test]
fn a_test_table_is_read_by_the_training_table() {
    let (train, test) = ("a,colour,y\n1,red,0\n3,blue,1\n2,red,1\n", "y;colour;a\n1;green;100\n0;?;\n");
    let files = |test: &str| vec![("set/train.csv".into(), train.into()), ("set/test.csv".into(), test.into())];
    let data = load(files(test), "set", "data.scale=none").unwrap();
    let row = |row| {
        let mut features = [0.0; 3];
        data.gather(row, &mut features);
        features
    };
    assert_eq!((data.parts.test, row(3), row(4)), (2, [100.0, 0.0, 0.0], [2.0, 0.0, 1.0]));

    let named = |names: [&str; 2]| {
        let pictures = ["plots/a.png", "figs/a.png"].map(|name| (name.into(), png(1, &[0])));
        load(
            [(names[0].into(), train.into()), (names[1].into(), test.into())].into_iter().chain(pictures).collect(),
            "",
            "data.scale=none",
        )
    };
    for names in [["train/data.csv", "test/data.csv"], ["train.csv", "test.txt"], ["dna.tr", "dna.t"]] {
        assert_eq!(named(names).map(|found| found.hash), Ok(data.hash), "{names:?}");
    }

    let unlabelled = load(files("a,colour\n1,red\n2,red\n"), "set", "").unwrap();
    assert_eq!((unlabelled.parts.test, unlabelled.account.skipped), (0, 2));
    assert_refused(load(files("y,a,b,c\n1,2,3,4\n0,1,1,1\n"), "set", ""), "no column is called `colour`");
    assert_refused(load(files("<html>Not found</html>"), "set", ""), "test.csv is a web page");
    assert_refused(load(vec![("a.csv".into(), train.into()), ("b.csv".into(), test.into())], "", ""), "several tables");
}

#[test]
fn numbers_are_read_to_the_nearest_value() {
    let spelt = (-1e9..1e9f64, 0..9i32, 0..12usize)
        .prop_map(|(x, power, digits)| format!("{:.digits$}", x / 10f64.powi(power)));
    crate::properties::check(20, proptest::collection::vec(spelt, 100), |numbers| {
        let text = table("x,label\n", 100, |k| format!("{},{}", numbers[k], k / 50));
        let expected: Vec<f32> = numbers.iter().map(|text| text.parse::<f64>().unwrap() as f32).collect();
        for text in [german(&text), text] {
            let found = examples(&read(text, "data.scale=none").unwrap());
            assert_eq!(found.iter().map(|example| example.1[0]).collect::<Vec<_>>(), expected);
        }
    });
}

#[test]
fn no_damage_to_a_table_panics() {
    let samples = [
        clean(),
        german(&headerless(&clean())),
        QUIRKS[5].1(&QUIRKS[2].1(&clean())),
        "1 1:0.5 3:2\n-1 2:1e3\n1 qid:1 4:1 # a\n".repeat(3),
    ];
    let letters = proptest::sample::select(&b"\0\t\n\r \"#%,-.019:;?e\xC3\xFF"[..]);
    let edits = proptest::collection::vec((0..2000usize, letters), 0..12);
    crate::properties::check(1500, (0..samples.len(), 1..1200usize, edits), |(sample, length, edits)| {
        let mut bytes = samples[sample].clone().into_bytes();
        bytes.truncate(length);
        let length = bytes.len();
        edits.into_iter().for_each(|(place, byte)| bytes[place % length] = byte);
        match read(bytes, "") {
            Ok(data) => assert!(examples(&data).iter().flat_map(|example| &example.1).all(|x| x.is_finite())),
            Err(error) => assert!(matches!(error, sgdem::Error::Input(_))),
        }
    });
}
