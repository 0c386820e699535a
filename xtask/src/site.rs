//! Builds the site.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use serde_json::json;
use sha2::{Digest, Sha256};

pub const SINGLE_FILE: &str = "offline.html";
const TARGET: &str = "wasm32-unknown-unknown";
/// In the order in which they run.
const PAGE_SCRIPTS: [&str; 9] = ["dom", "files", "drop", "store", "lane", "host", "controls", "sheet", "page"];
const LICENCES: [(&str, &str); 3] = [
    ("LICENSE-MIT", "LICENSE.txt"),
    ("assets/data/LICENSE.txt", "LICENSE-fashion-mnist.txt"),
    ("assets/fonts/LICENSE.txt", "LICENSE-inter.txt"),
];

/// Returns the folder.
pub fn build(root: &Path) -> Result<PathBuf> {
    let read = |name: &str| fs::read_to_string(root.join(name)).with_context(|| format!("cannot read {name}"));
    let ((glue, wasm), (decoder_glue, decoder)) = (compile(root, "sgdem")?, compile(root, "sgdem-decoder")?);
    // One script serves the page and its workers.
    let worker =
        format!("function newDecoder() {{\n{decoder_glue}\nreturn wasm_bindgen;\n}}\n{}", read("web/worker.js")?);
    let script = format!("{glue}\nif (typeof document === \"undefined\") {{\n{worker}}}\n");
    let stamp: String =
        Sha256::digest([script.as_bytes(), &wasm, &decoder].concat())[..6].iter().map(|b| format!("{b:02x}")).collect();

    let mut files = BTreeMap::from([
        ("sgdem.js".to_owned(), script.into_bytes()),
        ("sgdem_bg.wasm".into(), wasm),
        ("decoder.wasm".into(), decoder),
    ]);
    for stored in fs::read_dir(root.join("stored"))? {
        let stored = stored?;
        files.insert(stored.file_name().to_string_lossy().into(), fs::read(stored.path())?);
    }
    let gzipped: BTreeMap<&str, Vec<u8>> =
        files.iter().map(|(name, bytes)| Ok((&**name, gzip(bytes)?))).collect::<Result<_>>()?;
    let megabytes = (gzipped["sgdem_bg.wasm"].len() as f64 / 1e6).round();
    let facts = json!({ "stamp": stamp, "megabytes": megabytes, "titles": preset_titles(root)? });

    // All that the cover needs is in the page, so that it shows after one request.
    let scripts: String = PAGE_SCRIPTS.iter().map(|name| read(&format!("web/{name}.js"))).collect::<Result<_>>()?;
    let page = read("index.html")?
        .replace("<!-- style -->", &format!("<style>\n{}</style>", read("web/page.css")?))
        .replace("<!-- script -->", &format!("<script>\n\"use strict\";\nconst BUILD = {facts};\n{scripts}</script>"));
    let packed: BTreeMap<_, _> =
        gzipped.iter().map(|(name, bytes)| (name, base64::engine::general_purpose::STANDARD.encode(bytes))).collect();
    let licences: String = LICENCES.iter().map(|(from, _)| read(from)).collect::<Result<Vec<_>>>()?.join("\n\n");
    let inside = format!(
        "<script type=\"text/plain\">\n{licences}</script>\n<script type=\"application/json\" id=\"files\">{}</script>",
        json!(packed)
    );

    files.insert(SINGLE_FILE.into(), page.replace("<!-- files -->", &inside).into());
    files.insert("index.html".into(), page.into());
    for (from, to) in LICENCES.into_iter().chain([("web/course.html", "course.html")]) {
        files.insert(to.into(), read(from)?.into());
    }
    let dist = root.join("dist");
    fs::create_dir_all(&dist)?;
    for (name, bytes) in files {
        fs::write(dist.join(&name), bytes).with_context(|| format!("cannot write {name}"))?;
    }
    println!("Built {}", dist.display());
    Ok(dist)
}

/// Returns wasm-bindgen's glue, and the wasm.
fn compile(root: &Path, package: &str) -> Result<(String, Vec<u8>)> {
    let target_dir = std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
    // The script installs the wasm target where it is missing. Windows has rustup, and perhaps no shell.
    let mut cargo = Command::new(if cfg!(windows) { "cargo".into() } else { root.join("scripts/wasm-cargo.sh") });
    cargo.args(["rustc", "--locked", "--lib", "--crate-type", "cdylib", "--profile", "web", "--target", TARGET]);
    cargo.args(["--package", package]);
    let status = cargo.arg("--target-dir").arg(std::path::absolute(&target_dir)?).current_dir(root).status()?;
    ensure!(status.success(), "the build for {TARGET} failed");

    let (built, mut bindgen) = (target_dir.join(TARGET).join("web"), wasm_bindgen_cli_support::Bindgen::new());
    // Without modules, the glue also runs in a classic worker.
    let name = package.replace('-', "_");
    bindgen.input_path(built.join(format!("{name}.wasm"))).no_modules(true)?;
    bindgen.omit_default_module_path(true).typescript(false).remove_name_section(true).generate(built.join("bound"))?;
    Ok((
        fs::read_to_string(built.join(format!("bound/{name}.js")))?,
        fs::read(built.join(format!("bound/{name}_bg.wasm")))?,
    ))
}

fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut gzipped = Vec::new();
    flate2::read::GzEncoder::new(bytes, flate2::Compression::default()).read_to_end(&mut gzipped)?;
    Ok(gzipped)
}

/// For the cover, which shows before the program has loaded.
fn preset_titles(root: &Path) -> Result<BTreeMap<String, toml::Value>> {
    let title = |file: std::io::Result<fs::DirEntry>| {
        let path = file?.path();
        let title =
            fs::read_to_string(&path)?.parse::<toml::Table>()?.remove("title").context("a preset has a title")?;
        Ok((path.file_stem().unwrap_or_default().to_string_lossy().into(), title))
    };
    fs::read_dir(root.join("experiments"))?.map(title).collect()
}
