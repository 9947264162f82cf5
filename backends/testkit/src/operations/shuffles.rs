//! Masks for `shuffle`: those that some instruction does alone, and others that none does.

use fastrand::Rng;

pub fn masks() -> Vec<[u8; 16]> {
    let mut masks = Vec::new();
    let mut rng = Rng::with_seed(0);
    for size in [1, 2, 4, 8] {
        let (n, half) = (16 / size, 8 / size);
        // `lane` gives the source of each lane. Those of the second operand count from `n`.
        let mut add = |lane: &mut dyn FnMut(u8) -> u8| {
            let lanes: Vec<u8> = (0..n).map(lane).collect();
            masks.push(std::array::from_fn(|byte| {
                lanes[byte / size as usize] * size + byte as u8 % size
            }));
        };
        for other in [0, n] {
            for part in [0, 1] {
                add(&mut |i| part * half + i / 2 + i % 2 * other); // Interleaved.
                add(&mut |i| (2 * i + part) % (n + other)); // The even or the odd lanes.
                add(&mut |i| (i & !1) + part + i % 2 * other); // Transposed.
            }
            for start in [1, n - 1] {
                add(&mut |i| (start + i) % (n + other)); // Slid along.
            }
            for lane in [0, n - 1] {
                add(&mut |_| other + lane); // One lane everywhere.
                add(&mut |i| if i == lane { other + half } else { i }); // One lane replaced.
            }
            for group in [2, 4, 8, 16].into_iter().filter(|&group| group <= n) {
                add(&mut |i| other + (i ^ (group - 1))); // Reversed within groups.
            }
            add(&mut |i| other + i);
            add(&mut |_| other + rng.u8(..n));
            // One half permuted, and the other kept.
            add(&mut |i| other + if i < half { rng.u8(..half) } else { i });
            add(&mut |i| other + if i < half { i } else { rng.u8(half..n) });
            // Each half from one operand.
            add(&mut |i| rng.u8(..n) + if i < half { other } else { n - other });
            // Blended, and with no pattern at all.
            add(&mut |i| i + rng.u8(..2) * n);
            add(&mut |_| rng.u8(..2 * n));
        }
    }
    masks.sort_unstable();
    masks.dedup();
    masks
}
