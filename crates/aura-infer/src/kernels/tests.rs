//! Each kernel against plain scalar arithmetic, on the path that this CPU gets and on the general one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{panic, thread};

use half::{bf16, f16};

use super::*;
use crate::gguf::Encoding::*;

struct Random(u64);

impl Random {
    fn byte(&mut self) -> u8 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 56) as u8
    }

    fn numbers(&mut self, count: usize) -> Vec<f32> {
        (0..count).map(|_| f32::from(i16::from_le_bytes([self.byte(), self.byte()])) / 32768.0).collect()
    }
}

fn paths() -> [Compute; 2] {
    [Compute::new(3), Compute { pool: Pool::new(2), simd: false }]
}

/// Any bytes are a valid block, as long as its scales are finite.
fn weights(encoding: Encoding, count: usize, random: &mut Random, mut byte: impl FnMut() -> u8) -> Vec<u8> {
    let scales: &[usize] = match encoding {
        F32 => return random.numbers(count).into_iter().flat_map(f32::to_le_bytes).collect(),
        Bf16 => return random.numbers(count).into_iter().flat_map(|x| bf16::from_f32(x).to_le_bytes()).collect(),
        F16 | Q4_0 | Q5_0 | Q8_0 | Iq4Nl | Iq4Xs => &[0],
        Q4_1 | Q5_1 | Q4K | Q5K => &[0, 2],
        Q2K => &[80, 82],
        Q3K => &[108],
        Q6K => &[208],
    };
    let mut bytes: Vec<_> = (0..encoding.row_bytes(count)).map(|_| byte()).collect();
    for block in bytes.chunks_exact_mut(encoding.block_bytes()) {
        for (&at, scale) in scales.iter().zip(random.numbers(2)) {
            block[at..at + 2].copy_from_slice(&f16::from_f32(scale).to_le_bytes());
        }
    }
    bytes
}

fn check_product(compute: &Compute, plain: Matrix, input: &[f32]) {
    let Matrix { encoding, rows, columns, .. } = plain;
    let case = format!("{} {encoding:?} {rows}x{columns}", compute.name());
    let mut packed = vec![0; packed_size(encoding, rows, columns)];
    let mut matrix = plain;
    if compute.packs(encoding) {
        compute.pack(plain, &mut packed);
        matrix.bytes = &packed;
    }
    let mut out = vec![f32::NAN; input.len() / columns * rows];
    compute.multiply(input, &mut [(matrix, &mut out)]);

    let (mut expected, mut read) = (vec![0.0; columns], vec![0.0; columns]);
    for (row, bytes) in plain.bytes.chunks_exact(plain.row_bytes()).enumerate() {
        decode(encoding, bytes, &mut expected);
        compute.read_row(matrix, row, &mut read);
        assert_eq!(read, expected, "{case}");
        for (token, input) in input.chunks_exact(columns).enumerate() {
            let terms = expected.iter().zip(input).map(|(&w, &x)| f64::from(w) * f64::from(x));
            let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
            let got = f64::from(out[token * rows + row]);
            // Candle rounds the sums that go with these offsets to 16 bits.
            let tolerance = if !compute.simd && matches!(encoding, Q4_1 | Q5_1) { 1e-3 } else { 1e-5 };
            assert!((got - sum).abs() <= tolerance * size, "{case}, row {row}, token {token}: {got} for {sum}");
        }
    }
}

#[test]
fn products_match_scalar_arithmetic_on_odd_shapes() {
    let random = &mut Random(1);
    for (compute, encoding) in paths().iter().flat_map(|compute| Encoding::ALL.map(|encoding| (compute, encoding))) {
        for (rows, blocks, tokens) in [(1, 1, 1), (7, 3, 2), (8, 2, 3), (9, 9, 5), (33, 17, 1), (101, 5, BATCH)] {
            let (columns, mut bits) = (blocks * encoding.block_len(), Random(rows as u64));
            let bytes = weights(encoding, rows * columns, random, || bits.byte());
            // Inputs that 8 bits hold exactly, so that no fault can hide in their rounding.
            let exact = |i: usize| {
                let byte = if i % 32 == i / 32 % 32 { -127 } else { (random.byte() as i8).max(-127) };
                f32::from(byte) / f32::from(1_u8 << (i / encoding.block_len() % 3))
            };
            let input: Vec<_> = (0..tokens * columns).map(exact).collect();
            check_product(compute, Matrix { encoding, rows, columns, bytes: &bytes }, &input);
        }
    }
}

#[test]
fn extreme_values_overflow_no_sum() {
    let compute = Compute::new(1);
    for encoding in Encoding::ALL {
        for (byte, input) in [(0xff, 127.0), (0xff, -127.0), (0x80, -127.0), (0x7f, 127.0), (0, -127.0), (0xff, 0.0)] {
            let bytes = weights(encoding, 8 * 256, &mut Random(2), || byte);
            check_product(&compute, Matrix { encoding, rows: 8, columns: 256, bytes: &bytes }, &[input; 512]);
        }
    }
}

#[test]
fn inputs_are_rounded_to_the_nearest_of_255_levels() {
    let identity: Vec<u8> = (0..32).flat_map(|row| (0..34).map(move |i| [0x3c, 1, 0][unit(i, row)])).collect();
    fn unit(byte: usize, row: usize) -> usize {
        [1, row + 2].iter().position(|&at| at == byte).unwrap_or(2)
    }
    for compute in paths() {
        let (mut matrix, mut packed) = (Matrix { encoding: Q8_0, rows: 32, columns: 32, bytes: &identity }, [0; 1088]);
        if compute.packs(Q8_0) {
            compute.pack(matrix, &mut packed);
            matrix.bytes = &packed;
        }
        let (input, mut out) = (Random(3).numbers(32 * 9), vec![0.0; 32 * 9]);
        compute.multiply(&input, &mut [(matrix, &mut out)]);
        assert!(input.iter().zip(out).all(|(x, rounded)| (x - rounded).abs() < 0.6 / 127.0));
    }
}

#[test]
fn attention_matches_scalar_arithmetic_on_odd_shapes() {
    let cases =
        [(1, 1, 2, usize::MAX, None), (15, 5, 64, usize::MAX, None), (7, 1, 22, 5, Some(2.0)), (4, 2, 100, 19, None)];
    for (compute, (queries, shared, size, window, cap)) in
        paths().iter().flat_map(|path| cases.map(|case| (path, case)))
    {
        let (random, total) = (&mut Random(4), 53);
        let [q, k, v] = [queries, shared, shared].map(|heads| random.numbers(total * heads * size));
        let mut cache = Cache::new(Heads { queries, shared, size }, 2, total).unwrap();
        let mut mixed = vec![f32::NAN; q.len()];
        for batch in [0..1, 1..18, 18..20, 20..52, 52..53] {
            let rotation = &Rotation::new(batch.clone(), &[], 1.0, false);
            let attention = Attention { layer: 1, start: batch.start, rotation, scale: 0.7, cap, window };
            let of = |heads: usize| batch.start * heads * size..batch.end * heads * size;
            compute.remember(attention, &k[of(shared)], &v[of(shared)], &mut cache);
            compute.attend(attention, &q[of(queries)], &mut cache, &mut mixed[of(queries)]);
        }
        for (row, (query, got)) in q.chunks(size).zip(mixed.chunks(size)).enumerate() {
            let (end, head) = (row / queries + 1, row % queries / (queries / shared));
            let stored =
                |all: &[f32], at: usize, i: usize| f16::from_f32(all[(at * shared + head) * size + i]).to_f32();
            let weight = |at| {
                let score = 0.7 * (0..size).map(|i| query[i] * stored(&k, at, i)).sum::<f32>();
                (at, cap.map_or(score, |cap| cap * (score / cap).tanh()).exp())
            };
            let weights: Vec<_> = (end.saturating_sub(window)..end).map(weight).collect();
            let sum: f32 = weights.iter().map(|(_, weight)| weight).sum();
            for (i, got) in got.iter().enumerate() {
                let expected: f32 = weights.iter().map(|&(at, weight)| weight / sum * stored(&v, at, i)).sum();
                assert!((got - expected).abs() < 2e-5, "{} {queries}x{size}: {got} for {expected}", compute.name());
            }
        }
    }
}

#[test]
fn norms_and_gates_match_scalar_arithmetic() {
    let close = |got: f32, expected: f32| assert!((got - expected).abs() < 2e-5 * (1.0 + expected.abs()));
    for compute in paths() {
        let (random, width, count) = (&mut Random(5), 333, 333 * 61);
        let (weights, a, b) = (random.numbers(width), random.numbers(count), random.numbers(count));
        let (mut rows, mut residual) = (a.clone(), b.clone());
        compute.add_and_normalize(&mut rows, &mut residual, &weights, 0.01);
        assert!((0..count).all(|i| residual[i] == a[i] + b[i]));
        for (got, sums) in rows.chunks(width).zip(residual.chunks(width)) {
            let size = (sums.iter().map(|x| x * x).sum::<f32>() / width as f32 + 0.01).sqrt();
            (0..width).for_each(|i| close(got[i], sums[i] / size * weights[i]));
        }
        compute.normalize(&mut residual, &weights, 0.01);
        assert_eq!(residual, rows);

        let silu = |x: f32| x / (1.0 + (-x).exp());
        let gelu = |x: f32| 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044715 * x.powi(3))).tanh());
        let wide: Vec<_> = a.iter().map(|x| 300.0 * x.powi(5)).collect();
        for (activation, plain) in [(Activation::Silu, silu as fn(f32) -> f32), (Activation::Gelu, gelu)] {
            let mut gates = wide.clone();
            compute.gate(activation, &mut gates, &b);
            (0..count).for_each(|i| close(gates[i], plain(wide[i]) * b[i]));
        }
    }
}

#[test]
fn the_pool_runs_each_task_once_for_callers_at_the_same_time() {
    let pool = Pool::new(5);
    let call = || {
        for count in (0..40).cycle().take(2000) {
            let runs: Vec<_> = (0..count).map(|_| AtomicUsize::new(0)).collect();
            pool.run(count, &|task| _ = runs[task].fetch_add(1, Relaxed));
            assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
        }
    };
    thread::scope(|scope| _ = [scope.spawn(call), scope.spawn(call)]);
}

#[test]
fn a_panic_reaches_the_caller_and_spares_the_pool() {
    let pool = Pool::new(3);
    assert!(panic::catch_unwind(|| pool.run(9, &|task| assert_ne!(task, 8))).is_err());
    let mut items = [0; 9];
    pool.for_chunks(&mut items, 2, |index, items| items.fill(index));
    assert_eq!(items, [0, 0, 1, 1, 2, 2, 3, 3, 4]);
}

/// Each row of `input` times each row of `weights`.
fn products(input: &[f32], weights: &[f32], columns: usize) -> Vec<f32> {
    let pairs = input.chunks(columns).flat_map(|x| weights.chunks(columns).map(move |w| (x, w)));
    pairs.map(|(x, w)| x.iter().zip(w).map(|(x, w)| x * w).sum()).collect()
}

#[test]
fn a_linear_and_its_transpose_add_their_products() {
    let mut random = Random(5);
    for (compute, precision) in paths().iter().flat_map(|path| [(path, Precision::Float), (path, Precision::Rounded)]) {
        for (tokens, rows, columns) in [(1, 1, 1), (7, 27, 3), (13, 48, 128), (6, 17, 301)] {
            let weights = random.numbers(rows * columns);
            let forth = Linear::new(&weights, columns, precision, compute);
            let back = (forth.transposed(compute), View::new(&weights, columns).transposed().to_vec());
            for (linear, weights) in [(forth, weights), back] {
                let (input, mut out) = (random.numbers(tokens * linear.columns), vec![1.0; tokens * linear.rows]);
                linear.add_to(&mut out, &input, compute);
                let tolerance =
                    (linear.columns as f32).sqrt() * if precision == Precision::Float { 1e-5 } else { 0.04 };
                for (got, expected) in out.iter().zip(products(&input, &weights, linear.columns)) {
                    assert!(
                        (got - 1.0 - expected).abs() < tolerance,
                        "{} {precision:?} {rows} {columns}",
                        compute.name()
                    );
                }
            }
        }
    }
}

#[test]
fn rounded_sums_do_not_overflow_when_inputs_and_weights_line_up() {
    let (compute, mut random) = (Compute::new(1), Random(6));
    // Each row meets itself and its opposite: with every count of equal numbers, in one lane and in both, and at random.
    let even = (1..=128).flat_map(|count| (0..128).map(move |at| f32::from(at < count)));
    let one_lane = (1..=128).flat_map(|count| (0..128).map(move |at| f32::from(at < count && at % 4 > 1)));
    let rows: Vec<f32> = even.chain(one_lane).chain(random.numbers(50 * 128)).collect();
    for (row, size) in rows.chunks(128).zip([1.0, 1e-9, 1e9].into_iter().cycle()) {
        let both: Vec<f32> = [size, -size].iter().flat_map(|size| row.iter().map(move |value| size * value)).collect();
        let mut out = [0.0; 4];
        Linear::new(&both, 128, Precision::Rounded, &compute).add_to(&mut out, &both, &compute);
        for (got, expected) in out.iter().zip(products(&both, &both, 128)) {
            assert!((got - expected).abs() <= 0.05 * expected.abs(), "{got} {expected}");
        }
    }
}

#[test]
fn pieces_are_even_and_leave_nothing_out() {
    let sizes =
        |items: &[usize]| in_pieces(items, 10, |&size| size).iter().map(|piece| piece.len()).collect::<Vec<_>>();
    assert_eq!(
        [sizes(&[]), sizes(&[0, 0]), sizes(&[2; 6]), sizes(&[50, 1, 0])],
        [vec![], vec![2], vec![3, 3], vec![1, 2]]
    );
}

#[test]
fn an_input_that_is_not_a_number_shows_in_a_linear_s_result() {
    for (compute, bad) in paths().iter().flat_map(|path| [(path, f32::NAN), (path, f32::INFINITY)]) {
        let linear = Linear::new(&[1.0; 140], 140, Precision::Rounded, compute);
        for at in [0, 2, 77, 139] {
            let (mut input, mut out) = ([1.0; 140], [0.0]);
            input[at] = bad;
            linear.add_to(&mut out, &input, compute);
            assert!(!out[0].is_finite(), "{} {bad} at {at}", compute.name());
        }
    }
}

/// Each job runs between two marks on stderr, where `scripts/arm` has the emulator list what it executes.
#[test]
#[ignore = "it checks nothing, and serves only to count instructions"]
fn jobs_for_counting_instructions() {
    let (rows, columns) = (256, 1024);
    let input = Random(7).numbers(16 * columns);
    let mut out = vec![0.0; 16 * rows];
    for compute in [Compute::general(), Compute::new(1)] {
        let mut counted = |job: String, work: &dyn Fn(&mut [f32])| {
            // A formatted line would be written in pieces, with the emulator's lines between them.
            let end = format!("end {} {job}\n", compute.name());
            eprintln!("begin");
            work(&mut out);
            eprint!("{end}");
        };
        for encoding in [Q8_0, Q4_0, Q5_0, Q4K, Q6K] {
            // No kernel branches on a weight, so zeroes serve, packed or not.
            let bytes = vec![0; packed_size(encoding, rows, columns)];
            let matrix = Matrix { encoding, rows, columns, bytes: &bytes };
            for tokens in [1, 16] {
                counted(format!("{encoding:?}x{tokens}"), &|out| {
                    compute.multiply(&input[..tokens * columns], &mut [(matrix, &mut out[..tokens * rows])]);
                });
            }
        }
        let linear = Linear::new(&input.repeat(rows / 16), columns, Precision::Rounded, &compute);
        counted("encoderx16".into(), &|out| linear.add_to(out, &input, &compute));
    }
}
