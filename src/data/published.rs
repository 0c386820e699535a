//! The named data sets: where their makers publish them, and what the files must hash to.

use super::Library;
use crate::error::{Error, bad_input, some_of};
use crate::experiment::OWN_COPY_SOURCE;

#[derive(Clone, Copy, Debug)]
pub enum Checksum<'a> {
    Sha256(&'a str),
    /// Where no other has been published.
    Md5(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub struct Published<'a> {
    pub name: &'a str,
    /// Folders that hold all its files, to be tried in turn. There are none if its makers ask for a registration.
    pub addresses: &'a [&'a str],
    pub files: &'a [(&'a str, Checksum<'a>)],
    /// Roughly, of all its files.
    pub megabytes: u64,
}

use Checksum::{Md5, Sha256};

static ALL: [Published; 6] = [
    Published {
        name: "mnist",
        addresses: &[
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
        ],
        files: &[
            ("train-images-idx3-ubyte.gz", Sha256("440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609")),
            ("train-labels-idx1-ubyte.gz", Sha256("3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c")),
            ("t10k-images-idx3-ubyte.gz", Sha256("8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6")),
            ("t10k-labels-idx1-ubyte.gz", Sha256("f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6")),
        ],
        megabytes: 12,
    },
    Published {
        name: "fashion-mnist",
        addresses: &["http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"],
        files: &[
            ("train-images-idx3-ubyte.gz", Sha256("3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84")),
            ("train-labels-idx1-ubyte.gz", Sha256("a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845")),
            ("t10k-images-idx3-ubyte.gz", Sha256("346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073")),
            ("t10k-labels-idx1-ubyte.gz", Sha256("67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5")),
        ],
        megabytes: 31,
    },
    Published {
        name: "notmnist",
        addresses: &["https://commondatastorage.googleapis.com/books1000/", "http://yaroslavvb.com/upload/notMNIST/"],
        files: &[("notMNIST_small.tar.gz", Md5("c9890a473a9769fda4bdf314aaf500dd"))],
        megabytes: 8,
    },
    Published {
        name: "cifar10",
        addresses: &["https://www.cs.toronto.edu/~kriz/"],
        files: &[(
            "cifar-10-binary.tar.gz",
            Sha256("c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"),
        )],
        megabytes: 170,
    },
    Published {
        name: "imagenette",
        addresses: &["https://s3.amazonaws.com/fast-ai-imageclas/"],
        files: &[("imagenette2-320.tgz", Md5("3df6f0d01a2c9592104656642f5e78a3"))],
        megabytes: 340,
    },
    Published { name: OWN_COPY_SOURCE, addresses: &[], files: &[], megabytes: 150_000 },
];

impl Published<'_> {
    pub fn named(name: &str) -> Option<&'static Published<'static>> {
        ALL.iter().find(|published| published.name == name)
    }

    /// Says that it is not here, and how to get a copy.
    pub(super) fn absence(&self, library: Option<&Library>) -> Error {
        match cfg!(target_arch = "wasm32") {
            true if self.addresses.is_empty() => bad_input!("it is too large for a browser; use the desktop program"),
            false if self.addresses.is_empty() => bad_input!(
                "it cannot be downloaded without registering at image-net.org. Put your copy, as train/<class>/ and \
                 val/<class>/, into DIR/{} with DIR as the data folder (--data-dir), or set `data.source` to its path",
                self.name
            ),
            true => bad_input!(
                "a page may not fetch this data set from its makers' site. Download {}, and drop that here",
                self.files_and_address()
            ),
            false => bad_input!("it is not on this machine. {}", self.how_to_copy(library)),
        }
    }

    pub(super) fn how_to_copy(&self, library: Option<&Library>) -> String {
        let folder = library.and_then(|library| library.data_dir.as_ref().or(library.cache.as_ref()));
        let place = folder.map_or(format!("DIR/{}, with DIR as the data folder (--data-dir)", self.name), |folder| {
            folder.join(self.name).display().to_string()
        });
        format!(
            "Put {} into {place}. For a folder of your own with this name, write \"./{}\"",
            self.files_and_address(),
            self.name
        )
    }

    fn files_and_address(&self) -> String {
        format!("{} from {}", some_of(self.files.iter().map(|file| file.0)), self.addresses[0])
    }
}
