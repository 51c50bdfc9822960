//! Eight threads on one device.

use crate::support;
use selvedge::{Border, Convolution, Error, Reduce, Scatter, Stream};
use std::thread;

const THREADS: usize = 8;
const ROUNDS: usize = if cfg!(cuda) { 1000 } else { 100 };

fn on_each_thread(work: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        for number in 0..THREADS {
            let work = &work;
            scope.spawn(move || work(number));
        }
    });
}

#[test]
fn threads_with_their_own_streams_share_operations_and_a_tensor() {
    let device = support::device_apart(Default::default());
    let taps = [[0, 0, 0], [1, 2, 0], [0, 0, 0]];
    let convolution = Convolution::new(taps).unwrap().scale(1).border(Border::Wrap);
    let scatter = Scatter::along(1).reduce(Reduce::Add);
    let reversed = device.stream().unwrap().upload(&[7, 6, 5, 4, 3, 2, 1, 0], [1, 8]).unwrap();
    on_each_thread(|number| {
        let (stream, mut rng) = (device.stream().unwrap(), fastrand::Rng::with_seed(number as u64));
        for _ in 0..ROUNDS {
            let pixels = [0; 8].map(|_| rng.u8(..));
            let sums = convolution
                .apply::<i16>(&stream, &stream.upload(&pixels, [1, 8]).unwrap())
                .unwrap();
            let folded = scatter.apply(&stream, &sums, &reversed, &sums).unwrap();
            let sum = |at: usize| i16::from(pixels[(at + 7) % 8]) + 2 * i16::from(pixels[at]);
            assert_eq!(
                stream.download(&folded).unwrap(),
                std::array::from_fn::<_, 8, _>(|at| sum(at) + sum(7 - at))
            );
        }
    });
}

#[test]
fn threads_write_disjoint_spans_of_one_tensor() {
    let device = support::device();
    let mut tensor = device.stream().unwrap().zeros::<u8>([1000, THREADS]).unwrap();
    let mut rest = tensor.span();
    thread::scope(|scope| {
        for number in 0..THREADS {
            let (mut column, stream);
            (column, rest) = rest.split_at(1, 1).unwrap();
            stream = device.stream().unwrap();
            scope.spawn(move || {
                (0..=20).for_each(|step| stream.fill((step + number) as u8, &mut column).unwrap())
            });
        }
    });
    let row: Vec<_> = (20..).take(THREADS).collect();
    assert_eq!(device.stream().unwrap().download(&tensor).unwrap(), row.repeat(1000));
}

/// On one stream an error may go to any thread, but faulty data must go to none.
#[test]
fn threads_that_share_a_stream_never_download_faulty_data() {
    let stream: Stream = support::stream();
    let (data, update) = (stream.zeros::<i32>([2]).unwrap(), stream.upload(&[5], [1]).unwrap());
    on_each_thread(|number| {
        let index = number as i32 % 3;
        let indices = stream.upload(&[index], [1]).unwrap();
        for _ in 0..ROUNDS / 10 {
            let output = Scatter::along(0).apply(&stream, &data, &indices, &update).unwrap();
            match stream.download(&output) {
                Ok(output) => assert_eq!(output, [[5, 0], [0, 5]][index as usize]),
                Err(error) => assert!(matches!(error, Error::Index { index: 2, .. }), "{error}"),
            }
        }
    });
}

/// cuBLAS splits a long inner axis over blocks, and adds their sums from its workspace afterwards.
#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn threads_that_share_a_stream_keep_their_partial_products_apart() {
    const DEPTH: usize = 1 << 16;
    let stream = support::stream();
    let ones = stream.upload(&vec![1f32; DEPTH * 32], [DEPTH, 32]).unwrap();
    on_each_thread(|number| {
        let rows = stream.upload(&vec![number as f32; DEPTH * 32], [32, DEPTH]).unwrap();
        let products: Vec<_> = (0..200).map(|_| stream.matmul(&rows, &ones).unwrap()).collect();
        for product in &products {
            assert_eq!(stream.download(product).unwrap(), [(number * DEPTH) as f32; 32 * 32]);
        }
    });
}
