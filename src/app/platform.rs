//! What the app needs from the desktop or the browser.

use super::keeper::Keepsake;
use super::worker::Runner;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Picture {
    Svg,
    Png,
    Pdf,
}

impl Picture {
    pub fn ending(self) -> &'static str {
        ["svg", "png", "pdf"][self as usize]
    }
}

pub trait Platform {
    /// A line to a worker of its own.
    fn runner(&self) -> Box<dyn Runner>;

    /// Whether there are folders to read data from and to save into.
    fn has_folders(&self) -> bool;

    /// Asks the user for a file of data, or for a folder. The answer may come much later.
    fn pick(&self, folder: bool);

    /// The path or the address of what was picked, or dropped on a page, once there is one.
    fn take_picked(&self) -> Option<Result<String>>;

    /// The first line of each kept sweep, the latest first.
    fn kept(&self) -> Vec<String>;

    /// All the text of one.
    fn recall(&self, name: &str) -> Option<String>;

    /// Replaces any of its name, and then removes those that are `dropped`.
    fn keep(&self, keepsake: Keepsake, dropped: Vec<String>);

    /// Why the last one could not be kept.
    fn keeping_trouble(&self) -> Option<String>;

    fn pictures(&self) -> &'static [Picture];

    /// The address of the empty single-file page. `site` is where the app is hosted, or empty.
    fn page_template(&self, site: &str) -> Result<String>;

    /// Saves a new file, and says where it went. `folder` counts only where there are folders.
    fn save(&self, folder: &str, name: &str, bytes: &[u8]) -> Result<String>;

    fn save_picture(&self, folder: &str, name: &str, svg: &str, kind: Picture) -> Result<String>;
}
