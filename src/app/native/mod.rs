//! The desktop: a window, threads that train, and files.

mod memory;
mod store;
mod threads;

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::mpsc;

pub(super) use self::memory::Memory;
use self::store::Store;
pub use self::store::usual_keep_dir;
pub use self::threads::ThreadRunner;
use super::keeper::Keepsake;
use super::{App, Page, Picture, Platform, Runner, Where};
use crate::error::{Error, Result, bad_input};
use crate::experiment::PRESETS;
use crate::export::{page_template, picture};
use crate::fetch;
use crate::link::Link;

/// Returns when the window is closed. With no `opening`, the app goes on where it was left.
pub fn open_window(opening: Option<Link>, place: Where) -> Result<()> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(all(unix, not(target_os = "macos")))
        && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set)
    {
        return Err(Error::Failure("there is no display".into()));
    }
    let viewport =
        egui::ViewportBuilder::default().with_inner_size([1440.0, 900.0]).with_min_inner_size([340.0, 400.0]);
    let options = eframe::NativeOptions { viewport: viewport.with_app_id("sgdem"), ..Default::default() };
    let create = Box::new(|creation: &eframe::CreationContext| {
        Ok(Box::new(App::on_desktop(&creation.egui_ctx, creation.storage, opening, place)) as Box<dyn eframe::App>)
    });
    // The window libraries panic where one of the system's is missing.
    match catch_unwind(AssertUnwindSafe(|| eframe::run_native("SGDEM", options, create))) {
        Ok(Ok(())) => Ok(()),
        Ok(Err(error)) => Err(Error::Failure(format!("the window did not open: {error}"))),
        Err(_) => Err(Error::Failure("the window failed".into())),
    }
}

impl App {
    /// The app, training on threads of its own.
    pub fn on_desktop(
        context: &egui::Context,
        storage: Option<&dyn eframe::Storage>,
        opening: Option<Link>,
        mut place: Where,
    ) -> Self {
        let (memory, goes_on) = (Memory::load(storage), opening.is_none());
        let data_dir = place.library.data_dir.or(memory.place.library.data_dir.clone());
        place.library.data_dir = data_dir.and_then(|dir| std::path::absolute(dir).ok());
        if goes_on {
            place.device = memory.place.device.clone();
        }
        let opening = opening.or_else(|| memory.opening()).unwrap_or_else(|| Link::of(PRESETS[0].experiment()));
        let desktop =
            Desktop { context: context.clone(), store: place.keep_dir.clone().map(Store::new), picks: mpsc::channel() };
        let mut app = Self::new(Rc::new(desktop), place, opening);
        app.install(context);
        app.share.site = memory.site;
        if goes_on && !memory.is_in_lesson && app.page != Page::Sweep {
            app.page = Page::Sweep;
            app.lab.release();
        }
        let downloads = std::env::home_dir().map(|home| home.join("Downloads")).filter(|folder| folder.is_dir());
        let usual = downloads.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
        app.exporter.folder = memory.export_folder.unwrap_or_else(|| usual.display().to_string());
        app
    }
}

struct Desktop {
    context: egui::Context,
    store: Option<Store>,
    picks: (mpsc::Sender<Result<String>>, mpsc::Receiver<Result<String>>),
}

impl Platform for Desktop {
    fn runner(&self) -> Box<dyn Runner> {
        Box::new(ThreadRunner::new(self.context.clone()))
    }

    fn has_folders(&self) -> bool {
        true
    }

    fn pick(&self, folder: bool) {
        // macOS opens the dialog only from this thread. Waiting for it is left to another.
        let dialog = rfd::AsyncFileDialog::new().set_title("Your data");
        let picked: std::pin::Pin<Box<dyn Future<Output = _> + Send>> =
            if folder { Box::pin(dialog.pick_folder()) } else { Box::pin(dialog.pick_file()) };
        let (sender, context) = (self.picks.0.clone(), self.context.clone());
        std::thread::spawn(move || {
            pollster::block_on(picked)
                .into_iter()
                .for_each(|file: rfd::FileHandle| drop(sender.send(Ok(file.path().to_string_lossy().into()))));
            context.request_repaint();
        });
    }

    fn take_picked(&self) -> Option<Result<String>> {
        self.picks.1.try_recv().ok()
    }

    fn kept(&self) -> Vec<String> {
        self.store.as_ref().map_or(Vec::new(), Store::first_lines)
    }

    fn recall(&self, name: &str) -> Option<String> {
        self.store.as_ref()?.read(name)
    }

    fn keep(&self, keepsake: Keepsake, dropped: Vec<String>) {
        if let Some(store) = &self.store {
            store.write(keepsake, dropped);
        }
    }

    fn keeping_trouble(&self) -> Option<String> {
        self.store.as_ref()?.trouble()
    }

    fn pictures(&self) -> &'static [Picture] {
        &[Picture::Svg, Picture::Png, Picture::Pdf]
    }

    fn page_template(&self, site: &str) -> Result<String> {
        page_template(site)
    }

    /// Takes the next free name, so that nothing is overwritten.
    fn save(&self, folder: &str, name: &str, bytes: &[u8]) -> Result<String> {
        let (folder, (stem, ending)) =
            (PathBuf::from(fetch::typed_path(folder)), name.rsplit_once('.').unwrap_or((name, "")));
        let write = || {
            std::fs::create_dir_all(&folder)?;
            for number in 1.. {
                let name = if number == 1 { name.into() } else { format!("{stem}-{number}.{ending}") };
                let path = std::path::absolute(folder.join(name))?;
                match std::fs::File::create_new(&path) {
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                    file => return file?.write_all(bytes).map(|()| format!("Saved {}", path.display())),
                }
            }
            unreachable!("the numbered names never end")
        };
        write()
            .map_err(|error: io::Error| bad_input!("Cannot save in {}: {error}. Try another folder.", folder.display()))
    }

    fn save_picture(&self, folder: &str, name: &str, svg: &str, kind: Picture) -> Result<String> {
        match kind {
            Picture::Svg => self.save(folder, name, svg.as_bytes()),
            Picture::Png => self.save(folder, name, &picture::png(svg)?),
            Picture::Pdf => self.save(folder, name, &picture::pdf(svg)?),
        }
    }
}
