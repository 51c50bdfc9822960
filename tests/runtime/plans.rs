//! Asking what an operation would give the device to do.

use super::{assert_fails_with, doubler};
use crate::support;
use selvedge::{PlanStep, Stream};

#[test]
fn a_plan_names_the_kernel_and_runs_nothing() {
    let stream = support::stream();
    let input = stream.upload(&[3u8; 6], [2, 3]).unwrap();
    let mut output = stream.upload(&[9u8; 6], [2, 3]).unwrap();
    let plan = stream.device().plan(|stream| doubler().run(stream, &input, &mut output)).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [9; 6]);

    let [launch] = plan.launches() else { panic!("{plan:?}") };
    assert!(launch.name().starts_with("conv"), "{launch:?}");
    assert_eq!(launch.grid(), [1; 3]);
    let entry = format!(".entry {}(", launch.name());
    assert_eq!(launch.ptx().map(|ptx| ptx.contains(&entry)), cfg!(feature = "ptx").then_some(true));
    plan.load().unwrap();
}

#[test]
fn a_plan_lists_the_drivers_work_and_cublass_among_the_launches() {
    let stream = support::stream();
    let (a, b) = (stream.zeros::<f32>([2, 300, 200]), stream.zeros::<f32>([2, 200, 130]));
    let (a, b) = (a.unwrap(), b.unwrap());
    let plan = stream.device().plan(|stream| {
        stream.zeros::<i16>([5])?;
        stream.zeros::<i16>([0])?;
        let product = stream.matmul(&a, &b)?;
        stream.to_contiguous(&stream.cast::<u8, _>(&product)?)
    });
    let plan = plan.unwrap();
    let [
        PlanStep::Fill { bytes: 10, .. },
        PlanStep::Cublas { batch: 2, m: 300, n: 130, k: 200, .. },
        PlanStep::Launch(cast),
        PlanStep::Copy { bytes: 78_000, .. },
    ] = plan.steps()
    else {
        panic!("{plan:?}")
    };
    assert_eq!(cast.name(), "convert_narrow_quads");
    assert_eq!(Vec::from_iter(plan.launches().iter().map(|launch| launch.name())), [cast.name()]);
}

#[test]
fn a_tensor_made_by_work_that_did_not_run_holds_zeros() {
    let stream = support::stream();
    let input = stream.upload(&[3u8; 4096], [64, 64]).unwrap();
    // So that the pool has used memory to give out.
    drop(stream.to_contiguous(&input));
    stream.synchronize().unwrap();
    let mut made = Vec::new();
    let mut work =
        |stream: &Stream| doubler().apply::<u8>(stream, &input).map(|tensor| made.push(tensor));
    stream.device().plan(&mut work).unwrap();
    stream.device().capture(&mut work).unwrap();
    assert_eq!(made.len(), 2);
    made.iter().for_each(|tensor| assert_eq!(stream.download(tensor).unwrap(), [0; 4096]));
}

#[test]
fn what_must_really_run_is_refused() {
    let device = support::device();
    let stream = device.stream().unwrap();
    let (mut tensor, event) = (stream.zeros::<u8>([1]).unwrap(), stream.record().unwrap());
    let (graph, ()) = device.capture(|_| Ok(())).unwrap();
    let mut pitched = stream.zeros_pitched::<u8>([2, 3], 0).unwrap();
    let mut refuses = |stream: &Stream, state: &str| {
        assert_fails_with(stream.synchronize(), state);
        assert_fails_with(stream.record(), state);
        assert_fails_with(stream.wait(&event), state);
        assert_fails_with(stream.upload(&[1u8], [1]), state);
        assert_fails_with(stream.download(&tensor), state);
        assert_fails_with(stream.upload_async(device.pinned(1)?, &mut tensor), state);
        assert_fails_with(stream.download_async(&tensor, device.pinned(1)?), state);
        assert_fails_with(stream.lend(&tensor, drop), state);
        assert_fails_with(stream.clear_fault(&mut tensor), state);
        assert_fails_with(graph.replay(stream, ()), state);
        assert_fails_with(tensor.resize(stream, [2]), state);
        assert_fails_with(selvedge::Reshape::new([-1]).run_in_place(stream, &mut pitched), state);
        Ok(())
    };
    device.plan(|stream| refuses(stream, "making a plan")).unwrap();
    device.capture(|stream| refuses(stream, "capturing a graph")).unwrap();
}
