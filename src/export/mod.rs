//! What leaves the program beside the results folder: pictures of figures, PyTorch scripts and single-file pages.

#[cfg(not(target_arch = "wasm32"))]
pub mod picture;
mod pytorch;
mod single_file;

pub use self::pytorch::pytorch_script;
pub use self::single_file::{Parcel, TEMPLATE_NAME, page_template};

/// The fonts of the app and of its pictures: regular and bold.
pub(crate) static FONTS: [&[u8]; 2] =
    [include_bytes!("../../assets/fonts/Inter-Regular.otf"), include_bytes!("../../assets/fonts/Inter-SemiBold.otf")];
