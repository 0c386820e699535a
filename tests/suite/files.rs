//! Files of data for tests, and what they read as.

use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use sgdem::data::{DataSpec, Dataset};

use crate::support::*;

pub type Files = Vec<(String, Vec<u8>)>;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn tar_gz(files: &Files) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in files.iter().rev() {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, bytes.as_slice()).unwrap();
    }
    gzip(&builder.into_inner().unwrap())
}

pub fn idx(shape: &[u32], body: &[u8]) -> Vec<u8> {
    [&[0, 0, 8, shape.len() as u8][..], &shape.iter().flat_map(|size| size.to_be_bytes()).collect::<Vec<_>>(), body]
        .concat()
}

pub fn png(width: u32, pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = image::GrayImage::from_raw(width, pixels.len() as u32 / width, pixels.into()).unwrap();
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub fn load(files: Files, source: &str, keys: &str) -> sgdem::Result<Dataset> {
    let folder = Terminal::new();
    files.iter().for_each(|(name, bytes)| folder.write(name, bytes));
    let mut experiment = experiment(keys);
    experiment.set("data.source", folder.path(source).to_str().unwrap()).unwrap();
    DataSpec::new(experiment.settings())?.load(None)
}

pub fn load_one(bytes: Vec<u8>, keys: &str) -> sgdem::Result<Dataset> {
    load(vec![("data".into(), bytes)], "data", keys)
}

/// Each example's label and features, in an order that does not depend on the file's.
pub fn examples(data: &Dataset) -> Vec<(u32, Vec<f32>)> {
    let example = |(label, row): (&u32, u32)| {
        let mut features = vec![0.0; data.features];
        data.gather(row, &mut features);
        (*label, features)
    };
    let mut examples: Vec<_> = data.labels.iter().zip(0..).map(example).collect();
    examples.sort_by_key(|example| example.0);
    examples
}

#[track_caller]
pub fn assert_refused(read: sgdem::Result<Dataset>, cause: &str) {
    let error = read.map(|data| data.account).expect_err(cause);
    assert!(matches!(&error, sgdem::Error::Input(message) if message.contains(cause)), "{error}\nshould say: {cause}");
}

/// A workbook of sheets with commas between their cells, whose tables start at the row `top` and the column B.
/// In that column, ↑ merges a cell with the one above.
pub fn xlsx(sheets: &[(&str, &str)], top: usize) -> Vec<u8> {
    let cell = |row: usize, (column, text): (usize, &str)| {
        let letter = |number: usize| char::from(b'A' + (number % 26) as u8);
        let place = format!(
            "{}{}{row}",
            if column < 25 { String::new() } else { letter((column + 1) / 26 - 1).into() },
            letter(column + 1)
        );
        match text.parse::<f64>() {
            _ if text.is_empty() || text == "↑" => String::new(),
            Ok(number) => format!("<c r='{place}'><v>{number}</v></c>"),
            Err(_) => format!("<c r='{place}' t='inlineStr'><is><t>{text}</t></is></c>"),
        }
    };
    let row = |(line, row): (&str, usize)| {
        format!("<row r='{row}'>{}</row>", line.split(',').enumerate().map(|own| cell(row, own)).collect::<String>())
    };
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut listed, mut related, mut files) = (String::new(), String::new(), Vec::new());
    for (number, (name, text)) in sheets.iter().enumerate() {
        listed += &format!("<sheet name='{name}' sheetId='{number}' r:id='s{number}'/>");
        related += &format!("<Relationship Id='s{number}' Type='{KINDS}/worksheet' Target='worksheets/{number}.xml'/>");
        let rows: String = text.lines().zip(top..).map(row).collect();
        let lines: Vec<_> = text.lines().zip(top..).collect();
        let spans = lines.chunk_by(|_, next| next.0.starts_with('↑')).filter(|span| span.len() > 1);
        let merged: String =
            spans.map(|span| format!("<mergeCell ref='B{}:B{}'/>", span[0].1, span[span.len() - 1].1)).collect();
        let sheet = format!("<worksheet><sheetData>{rows}</sheetData><mergeCells>{merged}</mergeCells></worksheet>");
        files.push((format!("xl/worksheets/{number}.xml"), sheet));
    }
    let root = format!("<Relationship Id='w' Type='{KINDS}/officeDocument' Target='xl/workbook.xml'/>");
    files.push(("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")));
    files.push(("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{related}</Relationships>")));
    files.push(("xl/workbook.xml".into(), format!("<workbook xmlns:r='{KINDS}'><sheets>{listed}</sheets></workbook>")));
    zip(&files.iter().map(|(name, text)| (&**name, text.clone().into_bytes())).collect::<Vec<_>>())
}
