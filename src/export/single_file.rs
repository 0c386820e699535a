//! One HTML file that holds the app, an experiment and its files, and so needs no server.

use std::collections::BTreeMap;
use std::io::Read;

use base64::Engine;
use serde::{Deserialize, Serialize};

use crate::data::Library;
use crate::data::zip_source;
use crate::error::{Error, Result, bad_input, require};
use crate::experiment::{NAMED_SOURCES, Preset};
use crate::link::{Link, Origin};
use crate::results::{Extras, Results, Verdict};
use crate::{fetch, figure, limits};

/// The page with nothing in it but the app, as `cargo xtask web` writes it.
pub const TEMPLATE_NAME: &str = "offline.html";
const PARCEL_START: &str = "<script type=\"application/json\" id=\"parcel\">";
const RESULTS_NAME: &str = "sgdem-results.zip";

/// The empty single-file page: the one beside the program, or else the site's.
pub fn page_template(site: &str) -> Result<String> {
    let own = std::env::current_exe().ok().map(|program| program.with_file_name(TEMPLATE_NAME));
    let hosted = || fetch::is_url(site).then(|| fetch::beside(fetch::folder_of(site).as_ref(), TEMPLATE_NAME));
    own.filter(|page| page.is_file()).map(|page| page.display().to_string()).or_else(hosted).ok_or_else(|| {
        bad_input!("a single file starts from {TEMPLATE_NAME}; put that beside the program, or say where the site is")
    })
}

/// What goes into the page beside the app.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parcel {
    /// Where the app is hosted, for the links that the page gives out. It may be empty.
    site: String,
    fragment: String,
    /// The addresses of files to read, by the names that the page gives them.
    sources: BTreeMap<String, String>,
    others: BTreeMap<String, String>,
    results: Option<Results>,
}

impl Parcel {
    pub fn new(link: &Link, site: &str) -> Result<Self> {
        let (mut sources, mut others) = (BTreeMap::<String, String>::new(), BTreeMap::new());
        let stored = link.origin.as_ref().and_then(|origin| origin.results.as_deref());
        let is_shown = |stored: &&Results| {
            stored.outline.experiment.trains_like(&link.experiment) || stored.subset(&link.experiment).is_some()
        };
        // Homework has seeds of its own.
        let mut results = stored.filter(is_shown).filter(|_| !link.options.is_homework).cloned();
        // Stored results are shown without their data, which is often large.
        let takes_files = match Preset::with_results_of(&link.experiment) {
            Some(_) => link.options.is_homework,
            None => results.is_none() || link.outgrows_stored(),
        };
        let mut rename = |file: &str| {
            if !takes_files && (NAMED_SOURCES.contains(&file) || fetch::is_url(file)) {
                return file.into();
            }
            let mut name = link.experiment.hosted_name(file);
            while sources.get(&name).or(others.get(&name)).is_some_and(|other| other != file) {
                name.insert(0, '_');
            }
            if takes_files {
                if link.experiment.is_weights(file) { &mut others } else { &mut sources }
                    .insert(name.clone(), file.into());
            }
            name
        };

        let (experiment, mut options) = (link.experiment.with_files(&mut rename), link.options.clone());
        results
            .iter_mut()
            .for_each(|results| results.outline.experiment = results.outline.experiment.with_files(&mut rename));
        let origin = results.as_ref().map(|results| Origin {
            address: RESULTS_NAME.into(),
            experiment: results.outline.experiment.clone(),
            results: Some(results.clone().into()),
        });
        // With nothing to download, there is no need of a poster.
        options.poster = None;
        let fragment = Link { experiment, origin, options }.write("")?.fragment;
        Ok(Self { site: site.into(), fragment, sources, others, results })
    }

    pub fn holds_data(&self) -> bool {
        !self.sources.is_empty()
    }

    /// `template` is the address of a single-file page, whose own parcel is replaced.
    pub fn to_page(&self, template: &str, library: Option<&Library>) -> Result<String> {
        let page = fetch::read(template, 2 * limits::FETCHED_BYTES).map_err(|error| error.at(template))?;
        let page = String::from_utf8_lossy(&page);
        let halves =
            page.split_once(PARCEL_START).and_then(|(head, rest)| Some((head, rest.split_once("</script>")?.1)));
        let (head, tail) = halves.ok_or_else(|| bad_input!("{template} is not the single-file page of sgdem"))?;

        let failure = |error: std::io::Error| Error::Failure(error.to_string());
        let mut files = BTreeMap::new();
        for (name, source) in &self.sources {
            files.insert(
                &**name,
                zip_source(source, library).map_err(|error| error.at(format!("the page must hold {source}")))?,
            );
        }
        for (name, file) in &self.others {
            files.insert(name, fetch::read(file, limits::FETCHED_BYTES).map_err(|error| error.at(file))?);
        }
        if let Some(results) = &self.results {
            let verdict = &Verdict::new(results);
            let extras = Extras { verdict, svg: &figure::to_svg(results, verdict), command: None };
            files.insert(RESULTS_NAME, results.to_zip(&extras).map_err(failure)?);
        }
        let [size, most] = [files.values().map(|file| file.len() as u64).sum(), limits::FETCHED_BYTES];
        require!(size <= most, "its files have {} MB, and a page may hold {}", size / 1_000_000, most / 1_000_000);

        let packed = |(name, bytes): (&str, Vec<u8>)| {
            let mut gzip = Vec::new();
            flate2::read::GzEncoder::new(&*bytes, flate2::Compression::fast()).read_to_end(&mut gzip)?;
            Ok((name.to_owned(), base64::engine::general_purpose::STANDARD.encode(gzip)))
        };
        let files: BTreeMap<_, _> = files.into_iter().map(packed).collect::<Result<_, _>>().map_err(failure)?;
        let json = serde_json::json!({ "fragment": self.fragment, "site": self.site, "files": files });
        // Then no text can end the script.
        Ok(format!("{head}{PARCEL_START}{}</script>{tail}", json.to_string().replace('<', "\\u003c")))
    }
}
