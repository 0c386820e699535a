//! Named data sets, from a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex};

use md5::Digest;
use sgdem::data::{Checksum, Library, Published};

use crate::support::*;

const TABLE: &str = "x,label\n1,a\n2,b\n3,a\n4,b\n";

/// Its address, and the paths that were asked for. The first part of a path says how it answers.
pub fn serve() -> (String, Arc<Mutex<Vec<String>>>) {
    let (listener, asked) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
    let (address, log) = (format!("http://{}", listener.local_addr().unwrap()), asked.clone());
    std::thread::spawn(move || {
        let mut stalled = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap().to_owned();
            let (status, length, body) = match path.split('/').nth(1).unwrap() {
                "good" => ("200 OK", TABLE.len(), TABLE),
                "moved" => ("302 Found\r\nLocation: /good/t.csv", 0, ""),
                "cut" => ("200 OK", TABLE.len(), &TABLE[..9]),
                "page" => ("200 OK", 13, "<html></html>"),
                "other" => ("200 OK", 8, &TABLE[..8]),
                "stall" => ("200 OK", TABLE.len(), &TABLE[..9]),
                "huge" => ("200 OK", 1 << 30, TABLE),
                _ => ("404 Not Found", 0, ""),
            };
            let stalls = path.starts_with("/stall");
            log.lock().unwrap().push(path);
            let _ = write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}");
            stalled.extend(stalls.then_some(stream));
        }
    });
    (address, asked)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn files_with_content(folder: &Path) -> usize {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.filter(|entry| entry.metadata().unwrap().len() > 0).count()
}

#[test]
fn only_a_whole_and_checked_file_lands_in_the_cache() {
    let ((address, asked), sums) = (serve(), [hex(&sha2::Sha256::digest(TABLE)), hex(&md5::Md5::digest(TABLE))]);
    for checksum in [Checksum::Sha256(&sums[0]), Checksum::Md5(&sums[1])] {
        let folder = Terminal::new();
        let library = Library { cache: Some(folder.path("cache")), ..Library::default() };
        let download = |ways: &[&str], goes_on: bool| {
            let addresses: Vec<String> = ways.iter().map(|way| format!("{address}/{way}/")).collect();
            let (addresses, mut last) = (addresses.iter().map(String::as_str).collect::<Vec<_>>(), None);
            let published =
                Published { name: "set", addresses: &addresses, files: &[("t.csv", checksum)], megabytes: 1 };
            let done = library.download(&published, &mut |progress| {
                last = Some((progress.bytes, progress.total));
                if goes_on || progress.bytes == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            done.map(|()| last).map_err(|error| error.to_string())
        };
        for (way, cause) in [
            ("cut", "connection was cut"),
            ("page", "a web page"),
            ("other", "checksum"),
            ("huge", "limit"),
            ("gone", "404"),
        ] {
            let error = download(&[way], true).unwrap_err();
            assert!(
                error.contains(cause) && error.contains(&format!("into {}", folder.path("cache/set").display())),
                "{error}"
            );
            assert_eq!(files_with_content(&folder.path("cache")), 0, "{way}");
        }
        assert!(download(&["good"], false).is_err() && files_with_content(&folder.path("cache")) == 0);

        let (stalling, mut calls) = (format!("{address}/stall/"), 0);
        let published = Published { name: "set", addresses: &[&stalling], files: &[("t.csv", checksum)], megabytes: 1 };
        let stopped = library.download(&published, &mut |_| {
            calls += 1;
            if calls < 5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        assert!(stopped.unwrap_err().to_string().contains("it was stopped"));

        let size = TABLE.len() as u64;
        assert_eq!(download(&["cut", "page", "moved"], true), Ok(Some((size, Some(size)))));
        assert_eq!((folder.read("cache/set/t.csv"), files_with_content(&folder.path("cache"))), (TABLE.into(), 1));
        let before = asked.lock().unwrap().len();
        assert_eq!((download(&["good"], true), asked.lock().unwrap().len()), (Ok(None), before));
    }
}

/// A second download runs whole in the middle of the first.
#[test]
fn two_downloads_with_no_lock_between_them_both_succeed() {
    let (address, sum, folder) = (serve().0 + "/good/", hex(&sha2::Sha256::digest(TABLE)), Terminal::new());
    let files = ["a.csv", "b.csv"].map(|file| (file, Checksum::Sha256(&sum)));
    let published = Published { name: "set", addresses: &[&address], files: &files, megabytes: 1 };
    let (library, mut second) = (Library { cache: Some(folder.path("cache")), ..Library::default() }, None);
    folder.write("cache/set.1f.part", "left by a process that was killed");
    let first = library.download(&published, &mut |progress| {
        if progress.bytes > 0 && second.is_none() {
            std::fs::remove_file(folder.path("cache/set.lock")).unwrap();
            second = Some(library.download(&published, &mut |_| ControlFlow::Continue(())));
        }
        ControlFlow::Continue(())
    });
    assert_eq!((first, second), (Ok(()), Some(Ok(()))));
    assert_eq!([folder.read("cache/set/a.csv"), folder.read("cache/set/b.csv")], [TABLE; 2]);
    assert_eq!(files_with_content(&folder.path("cache")), 2);
}

#[test]
fn the_program_downloads_only_what_it_lacks_and_says_where_a_copy_goes() {
    let ((address, asked), terminal) = (serve(), Terminal::new());
    let run = |arguments: &str| {
        let output = terminal.command(arguments).env("SGDEM_MIRROR", format!("{address}/page")).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    let (status, error) = run("data notmnist");
    let wanted = format!(
        "notMNIST_small.tar.gz from https://commondatastorage.googleapis.com/books1000/ into {}",
        terminal.path("cache/notmnist").display()
    );
    assert!(status == 1 && error.contains("Downloading notmnist") && error.contains(&wanted), "{error}");

    terminal.write("empty/notmnist/.DS_Store", "");
    terminal.write("mine/notmnist/t.csv", TABLE);
    assert_eq!(run("data notmnist --data-dir mine").0, 0);
    terminal.write("cache/notmnist/notMNIST_small.tar.gz", TABLE);
    assert_eq!(
        run(&format!(
            "{} --set data.source=notmnist --set data.train_size=all --data-dir empty --out o",
            Terminal::TINY
        ))
        .0,
        0
    );
    assert!(terminal.read("o/experiment.toml").contains("source = \"notmnist\""));
    assert_eq!(*asked.lock().unwrap(), ["/page/notmnist/notMNIST_small.tar.gz"]);
}
