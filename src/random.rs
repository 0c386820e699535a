//! Counter-based random numbers: a pure function of seed, purpose and position.
//!
//! `shaders/shared/random.wgsl` is the same generator, so a seed means the same thing on every device, and a run can
//! fork without any generator state. Changing anything here changes every result.

/// What the numbers are for. Each purpose is a stream of its own.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    Batches = 0,
    EpochOrder = 1,
    Weights = 2,
    Split = 3,
    TestSubset = 4,
    CurveSubset = 5,
    LabelNoise = 6,
    Generated = 7,
    Twins = 8,
    Counterexample = 9,
    Crops = 10,
    CropPlaces = 11,
    MaxT = 12,
}

#[derive(Clone, Copy, Debug)]
pub struct Stream {
    key: [u32; 2],
}

impl Stream {
    pub fn new(seed: u32, purpose: Purpose) -> Self {
        Self { key: [seed, purpose as u32] }
    }

    /// Threefry-2x32 with 20 rounds (Salmon et al., 2011), which needs no wide multiplication.
    #[inline(always)]
    pub fn at(self, a: u32, b: u32) -> [u32; 2] {
        const ROTATIONS: [[u32; 4]; 2] = [[13, 15, 26, 6], [17, 29, 16, 24]];
        let keys = [self.key[0], self.key[1], self.key[0] ^ self.key[1] ^ 0x1BD1_1BDA];
        let (mut x, mut y) = (a.wrapping_add(keys[0]), b.wrapping_add(keys[1]));
        for block in 0..5 {
            for rotation in ROTATIONS[block % 2] {
                x = x.wrapping_add(y);
                y = y.rotate_left(rotation) ^ x;
            }
            x = x.wrapping_add(keys[(block + 1) % 3]);
            y = y.wrapping_add(keys[(block + 2) % 3]).wrapping_add(block as u32 + 1);
        }
        [x, y]
    }

    /// The first `count` places of a uniform shuffle of `0..n`. A smaller count gives a prefix of a larger one.
    pub fn shuffle(self, n: usize, count: usize) -> Vec<u32> {
        let mut order: Vec<u32> = (0..n as u32).collect();
        for place in 0..count {
            let draw = self.at(place as u32, 0)[0] as usize;
            order.swap(place, place + draw % (n - place));
        }
        order.truncate(count);
        order
    }

    /// Where permutation number `which` of `0..n` sends `index`, without building the permutation.
    ///
    /// This is the swap-or-not shuffle (Hoang, Morris and Rogaway, 2012), which takes the same time for any `n`.
    #[inline]
    pub fn permute(self, which: u32, mut index: u32, n: u32) -> u32 {
        let [pivot_key, swap_key] = self.at(which, 0);
        for round in 0..32u32 {
            let pivot = mix(pivot_key.wrapping_add(round)) % n;
            let partner = if pivot >= index { pivot - index } else { pivot + (n - index) };
            if mix(mix(swap_key.wrapping_add(round)) ^ index.max(partner)) & 1 == 1 {
                index = partner;
            }
        }
        index
    }
}

/// Maps random bits to [0, 1), exactly.
#[inline(always)]
pub fn unit(bits: u32) -> f32 {
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// Maps random bits to a standard normal number, by Box and Muller's method.
pub fn normal(bits: [u32; 2]) -> f64 {
    let [radius, angle] = bits.map(|bits| f64::from(unit(bits)));
    (-2.0 * libm::log(1.0 - radius)).sqrt() * libm::cos(std::f64::consts::TAU * angle)
}

/// MurmurHash3's finaliser.
#[inline(always)]
pub(crate) fn mix(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x85EB_CA6B);
    x = (x ^ (x >> 13)).wrapping_mul(0xC2B2_AE35);
    x ^ (x >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threefry_gives_the_published_vectors() {
        assert_eq!(Stream { key: [0, 0] }.at(0, 0), [0x6B20_0159, 0x99BA_4EFE]);
        assert_eq!(Stream { key: [!0, !0] }.at(!0, !0), [0x1CB9_96FC, 0xBB00_2BE7]);
        assert_eq!(Stream { key: [0x1319_8A2E, 0x0370_7344] }.at(0x243F_6A88, 0x85A3_08D3), [0xC492_3A9C, 0x483D_F7A0]);
    }

    #[test]
    fn permutations_visit_every_index_once() {
        for n in [1, 2, 3, 63, 64, 1000] {
            let mut seen: Vec<u32> = (0..n).map(|i| Stream::new(n, Purpose::EpochOrder).permute(5, i, n)).collect();
            seen.sort_unstable();
            assert!(seen.into_iter().eq(0..n));
        }
    }

    #[test]
    fn all_orders_of_four_are_equally_likely() {
        let permuted = |k| (0..4).map(|i| Stream::new(1, Purpose::EpochOrder).permute(k, i, 4)).collect();
        let shuffled = |k| Stream::new(k, Purpose::Split).shuffle(4, 4);
        for order in [&permuted as &dyn Fn(u32) -> Vec<u32>, &shuffled] {
            let mut counts = std::collections::HashMap::new();
            (0..24_000).for_each(|k| *counts.entry(order(k)).or_insert(0.0) += 1.0);
            let chi_squared: f64 = counts.values().map(|count: &f64| (count - 1000.0).powi(2) / 1000.0).sum();
            // 49.7 is the 99.9% point for 23 degrees of freedom.
            assert!(counts.len() == 24 && chi_squared < 49.7, "{chi_squared}");
        }
    }
}
