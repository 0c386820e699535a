//! The program with MPI, under Open MPI's `mpirun` on loopback.

mod failures;
#[path = "../suite/peer.rs"]
mod peer;
mod replicas;
#[allow(dead_code, reason = "the suite uses the rest")]
#[path = "../suite/support.rs"]
mod support;
mod sweeps;

use support::{Terminal, expect};

impl Terminal {
    /// Returns stdout and stderr.
    #[track_caller]
    fn on_ranks(&self, ranks: usize, arguments: &str) -> (String, String) {
        expect(self.mpirun(&format!("-n {ranks} sgdem {arguments}")), 0)
    }

    /// A folder `images` of three classes, in `train` and `val`.
    fn write_images(&self, count: u32) {
        for number in 0..count {
            let noise = support::pattern(3 * 20 * 20, number).into_iter().map(|x| (128.0 + 100.0 * x) as u8);
            let path = format!("images/{}/{}/{number}.png", if number % 4 == 0 { "val" } else { "train" }, number % 3);
            self.write(&path, "");
            image::RgbImage::from_vec(20, 20, noise.collect()).unwrap().save(self.path(&path)).unwrap();
        }
    }
}
