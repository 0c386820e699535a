//! Downloads on the desktop.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use ureq::tls::{RootCerts, TlsConfig};

use crate::error::{Error, Result, bad_input, require};
use crate::limits;

const LONGEST_SILENCE: Duration = Duration::from_secs(30);

/// The app reads its data again for each change, so a file is kept until the program ends.
static FILES: Mutex<BTreeMap<String, Vec<u8>>> = Mutex::new(BTreeMap::new());

pub(super) fn download(address: &str) -> Result<Vec<u8>> {
    let files = || FILES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(bytes) = files().get(address) {
        return Ok(bytes.clone());
    }
    let mut bytes = Vec::new();
    stream(address, limits::FETCHED_BYTES, |chunk, _| {
        bytes.extend_from_slice(chunk);
        Ok(())
    })?;
    files().insert(address.into(), bytes.clone());
    Ok(bytes)
}

/// Gives `take` each piece of a file of at most so many bytes, with its whole size if the server says it.
/// While nothing comes it gives empty ones, so that `take` can stop it.
pub(crate) fn stream(address: &str, most: u64, mut take: impl FnMut(&[u8], Option<u64>) -> Result<()>) -> Result<()> {
    let url = url::Url::parse(address).map_err(|error| bad_input!("this is not a web address ({error})"))?;
    let failure = |cause: &dyn std::fmt::Display| Error::Failure(format!("it did not load ({cause})"));
    // ureq can limit the whole time but not a silence, so it reads on a thread that can be left behind.
    let (sender, pieces) = mpsc::sync_channel::<Result<(Vec<u8>, Option<u64>)>>(16);
    std::thread::spawn(move || {
        let read = || -> Result<()> {
            // The system's certificates include those of an institution's proxy.
            let trust = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
            let response =
                ureq::get(url.as_str()).config().tls_config(trust).build().call().map_err(|error| match error {
                    ureq::Error::StatusCode(status @ 400..500) => {
                        bad_input!("the server answered with status {status}")
                    }
                    error => failure(&error),
                });
            let body = response?.into_body();
            let (total, mut reader, mut piece) = (body.content_length(), body.into_reader(), vec![0; 1 << 16]);
            loop {
                let size =
                    reader.read(&mut piece).map_err(|error| failure(&format!("the connection was cut: {error}")))?;
                if sender.send(Ok((piece[..size].to_vec(), total))).is_err() || size == 0 {
                    return Ok(());
                }
            }
        };
        read().unwrap_or_else(|error| drop(sender.send(Err(error))));
    });
    let (mut size, mut total, mut heard) = (0, None, Instant::now());
    loop {
        let Ok(next) = pieces.recv_timeout(Duration::from_millis(200)) else {
            if heard.elapsed() > LONGEST_SILENCE {
                return Err(failure(&format!("the server was silent for {LONGEST_SILENCE:?}")));
            }
            take(&[], total)?;
            continue;
        };
        let piece;
        ((piece, total), heard) = (next?, Instant::now());
        size += piece.len() as u64;
        require!(
            size.max(total.unwrap_or(0)) <= most,
            "it is over the limit of {} MB for a download",
            most / 1_000_000
        );
        if piece.is_empty() {
            return Ok(());
        }
        take(&piece, total)?;
    }
}
