//! Arguments that do not fit together are refused before any launch.

use super::vector;
use crate::support::stream;
use selvedge::{
    Device, Error, GroupGradient, GroupInput, GroupReduce, GroupSoftmax, Grouping, Reduce, Result,
    Stream, Tensor,
};

/// The error of a call, which must have launched nothing.
#[track_caller]
fn refusal<R>(stream: &Stream, call: impl FnOnce(&Stream) -> Result<R>) -> Error {
    let mut error = None;
    let plan = stream.device().plan(|stream| {
        error = call(stream).err();
        Ok(())
    });
    assert!(plan.unwrap().launches().is_empty(), "{error:?}");
    error.expect("the call was accepted")
}

/// Of 5 rows into 3 groups.
fn grouping(stream: &Stream) -> Grouping {
    Grouping::from_indices(stream, &vector(stream, &[0, 2, 2, 1, 0]), 3).unwrap()
}

/// All that the operations take, for rows of shape `[2, 4]` from a table of 3.
struct Arguments {
    grouping: Grouping,
    by_source: Grouping,
    sources: Tensor<i32>,
    winners: Tensor<i64>,
    rows: Tensor<f32>,
    table: Tensor<f32>,
    weights: Tensor<f32>,
    gradient: Tensor<f32>,
    of_groups: Tensor<f32>,
    of_rows: Tensor<f32>,
    of_weights: Tensor<f32>,
}

impl Arguments {
    fn new(stream: &Stream) -> Self {
        let zeros = |shape: &[usize]| stream.zeros(shape).unwrap();
        Self {
            grouping: grouping(stream),
            by_source: grouping(stream),
            sources: stream.zeros([5]).unwrap(),
            winners: stream.zeros([3, 2, 4]).unwrap(),
            rows: zeros(&[5, 2, 4]),
            table: zeros(&[3, 2, 4]),
            weights: zeros(&[5, 2]),
            gradient: zeros(&[3, 2, 4]),
            of_groups: zeros(&[3, 2, 4]),
            of_rows: zeros(&[5, 2, 4]),
            of_weights: zeros(&[5, 2]),
        }
    }

    /// Makes one argument anew on `stream`, in the shape that `change` makes of its own.
    fn replace(&mut self, name: &str, stream: &Stream, change: fn(&mut Vec<usize>)) {
        macro_rules! replace {
            ($($tensor:ident)*; $($grouping:ident)*) => {
                match name {
                    $(stringify!($tensor) => {
                        let mut shape = self.$tensor.shape().to_vec();
                        change(&mut shape);
                        self.$tensor = stream.zeros(shape).unwrap();
                    })*
                    $(stringify!($grouping) => {
                        let mut shape = vec![5];
                        change(&mut shape);
                        let offsets = stream.zeros::<i32>([4]).unwrap();
                        let rows = shape.iter().sum();
                        self.$grouping = Grouping::from_offsets(stream, &offsets, rows).unwrap();
                    })*
                    _ => unreachable!("{name}"),
                }
            };
        }
        replace!(
            sources winners rows table weights gradient of_groups of_rows of_weights;
            grouping by_source
        );
    }
}

type Call = fn(&Stream, &mut Arguments) -> Result<()>;

/// Each operation, with the arguments that it uses.
const CALLS: [(&str, Call); 7] = [
    ("grouping rows of_groups", |stream, all| {
        GroupReduce::new(Reduce::Add).run(stream, &all.grouping, &all.rows, &mut all.of_groups)
    }),
    ("grouping table sources weights of_groups winners", |stream, all| {
        let input = GroupInput::gather(&all.table, &all.sources).weighted(&all.weights);
        let (output, winners) = (&mut all.of_groups, &mut all.winners);
        GroupReduce::new(Reduce::Max).run_with_winners(
            stream,
            &all.grouping,
            input,
            output,
            winners,
        )
    }),
    ("grouping rows of_rows", |stream, all| {
        GroupSoftmax::new().run(stream, &all.grouping, &all.rows, &mut all.of_rows)
    }),
    ("grouping weights of_weights", |stream, all| {
        let gradient = all.rows.view().select(2, 0)?;
        GroupSoftmax::new().backward(
            stream,
            &all.grouping,
            &all.weights,
            gradient,
            &mut all.of_weights,
        )
    }),
    ("grouping gradient winners weights of_rows", |stream, all| {
        let backward = GroupGradient::of_winners(&all.grouping, &all.gradient, &all.winners);
        backward.weighted(&all.weights).to_rows(stream, &mut all.of_rows)
    }),
    ("grouping gradient weights by_source of_groups", |stream, all| {
        let backward = GroupGradient::of_mean(&all.grouping, &all.gradient).weighted(&all.weights);
        backward.to_table(stream, &all.by_source, &mut all.of_groups)
    }),
    ("grouping gradient table sources of_weights", |stream, all| {
        let input = GroupInput::gather(&all.table, &all.sources);
        let backward = GroupGradient::of_sum(&all.grouping, &all.gradient);
        backward.to_weights(stream, input, &mut all.of_weights)
    }),
];

/// Spoils each argument of each call in turn.
fn assert_refused(spoil: impl Fn(&mut Arguments, &str, &Stream), is_right: fn(&Error) -> bool) {
    let stream = stream();
    for (names, call) in CALLS {
        call(&stream, &mut Arguments::new(&stream)).unwrap();
        for name in names.split(' ') {
            let mut arguments = Arguments::new(&stream);
            spoil(&mut arguments, name, &stream);
            let error = refusal(&stream, |stream| call(stream, &mut arguments));
            assert!(is_right(&error), "{name} of {names}: {error}");
        }
    }
}

#[test]
fn every_argument_must_have_its_shape() {
    let is_shape = |error: &Error| matches!(error, Error::Shape { .. });
    let wider: fn(&mut Vec<usize>) = |shape| *shape.last_mut().unwrap() += 1;
    for change in [wider, |shape| shape.push(3), Vec::clear] {
        assert_refused(|all, name, stream| all.replace(name, stream, change), is_shape);
    }
    // A table may have any number of rows.
    let longer =
        |name: &str| if name == "table" { wider } else { |shape: &mut Vec<_>| shape[0] += 1 };
    assert_refused(|all, name, stream| all.replace(name, stream, longer(name)), is_shape);
}

#[test]
fn every_argument_must_be_on_the_device() {
    let elsewhere = Device::emulated().stream().unwrap();
    let is_device = |error: &Error| matches!(error, Error::WrongDevice { .. });
    assert_refused(|all, name, _| all.replace(name, &elsewhere, |_| ()), is_device);
    let (stream, foreign) = (stream(), vector(&elsewhere, &[0]));
    assert!(is_device(&refusal(&stream, |stream| Grouping::from_indices(stream, &foreign, 1))));
    assert!(is_device(&refusal(&stream, |stream| Grouping::from_offsets(stream, &foreign, 1))));
}

#[test]
fn only_some_reductions_are_grouped_and_fewer_have_winners() {
    let stream = stream();
    let Arguments { grouping, rows, mut of_groups, mut winners, .. } = Arguments::new(&stream);
    for reduce in [Reduce::None, Reduce::Mul] {
        let error =
            refusal(&stream, |stream| GroupReduce::new(reduce).apply(stream, &grouping, &rows));
        assert!(matches!(error, Error::Argument { .. }), "{error}");
    }
    for reduce in [Reduce::Add, Reduce::Mean].map(GroupReduce::new) {
        let error = refusal(&stream, |stream| {
            reduce.run_with_winners(stream, &grouping, &rows, &mut of_groups, &mut winners)
        });
        assert!(matches!(error, Error::Argument { .. }), "{error}");
    }
}

#[test]
fn a_grouping_needs_a_flat_index_and_sizes_below_two_billion() {
    let stream = stream();
    let one = vector(&stream, &[0]);
    let shaped = |shape: &[usize]| one.view().select(0, 0).unwrap().broadcast_to(shape).unwrap();
    for shape in [&[][..], &[5, 1]] {
        let errors = [
            refusal(&stream, |stream| Grouping::from_indices(stream, shaped(shape), 3)),
            refusal(&stream, |stream| Grouping::from_offsets(stream, shaped(shape), 3)),
        ];
        assert!(matches!(errors, [Error::Shape { .. }, Error::Shape { .. }]), "{errors:?}");
    }
    let error = refusal(&stream, |stream| Grouping::from_offsets(stream, shaped(&[0]), 3));
    assert!(matches!(error, Error::Shape { .. }), "{error}");
    let errors = [
        refusal(&stream, |stream| Grouping::from_indices(stream, shaped(&[1 << 31]), 3)),
        refusal(&stream, |stream| Grouping::from_offsets(stream, shaped(&[(1 << 31) + 1]), 3)),
        refusal(&stream, |stream| Grouping::from_indices(stream, &one, 1 << 31)),
        refusal(&stream, |stream| Grouping::from_offsets(stream, &one, 1 << 31)),
        refusal(&stream, |stream| Grouping::from_indices(stream, &one, usize::MAX)),
    ];
    assert!(errors.iter().all(|error| matches!(error, Error::Argument { .. })), "{errors:?}");
}
