//! The NVTX ranges, as a profiler sees them. NVTX takes one that is linked into the program.

use crate::support;
use selvedge::{
    Border, Convolution, DepthwiseFilter, DeviceTaps, FillBorder, Filter, FusedFilter, Gather,
    GroupGradient, GroupReduce, GroupSoftmax, Grouping, Pad, Reduce, Reshape, Result, RunMap,
    Scatter, ScatterNd, VolumeFilter,
};
use selvedge_test_kernels::{closures, fused};
use std::{
    cell::RefCell,
    ffi::{CStr, c_char, c_int, c_void},
    ptr,
};

thread_local! {
    /// The name of each range that began, and "end" for each that ended. The profiler sees the
    /// whole suite, so it logs only when asked: other tests watch the heap.
    static LOG: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

fn log(entry: &CStr) -> c_int {
    LOG.with_borrow_mut(|log| {
        if let Some(log) = log {
            log.push(entry.to_string_lossy().into());
        }
    });
    0
}

/// `NvtxExportTableCallbacks`, whose function gives the slots of a module's functions.
#[repr(C)]
struct Callbacks {
    size: usize,
    slots_of: unsafe extern "C" fn(c_int, *mut *const *mut *const c_void, *mut u32) -> c_int,
}

type ExportTable = unsafe extern "C" fn(u32) -> *const Callbacks;

#[unsafe(export_name = "InitializeInjectionNvtx2_fnptr")]
static INJECTION: unsafe extern "C" fn(ExportTable) -> c_int = inject;

unsafe extern "C" fn inject(export_table: ExportTable) -> c_int {
    unsafe extern "C" fn push(name: *const c_char) -> c_int {
        // SAFETY: a range's name ends in a zero.
        log(unsafe { CStr::from_ptr(name) })
    }
    extern "C" fn pop() -> c_int {
        log(c"end")
    }
    // From `nvtxTypes.h`.
    let (callbacks, core, range_push_a, range_pop) = (1, 1, 9, 11);
    let mut slots = ptr::null();
    // SAFETY: the module has those slots, for functions of these types.
    unsafe {
        ((*export_table(callbacks)).slots_of)(core, &mut slots, &mut 0);
        **slots.add(range_push_a) = push as _;
        **slots.add(range_pop) = pop as _;
    }
    1
}

/// Checks that the call made one range, of this name.
#[track_caller]
fn in_range<T>(name: &str, call: impl FnOnce() -> Result<T>) -> T {
    LOG.set(Some(Vec::new()));
    let result = call().unwrap();
    assert_eq!(LOG.take().unwrap(), [&format!("selvedge::{name}"), "end"]);
    result
}

#[test]
fn each_operation_is_one_range_of_its_name() -> Result<()> {
    let stream = &support::stream();
    let image = in_range("upload", || stream.upload(&[1.0f32; 16], [4, 4]));
    let mut out = in_range("zeros", || stream.zeros::<f32>([4, 4]));
    let bytes = in_range("cast", || stream.cast::<u8, _>(&image));
    in_range("download", || stream.download(image.view().transpose(0, 1)?));
    in_range("copy", || stream.copy(&image, &mut out));
    in_range("fill", || stream.fill(2.0, &mut out));
    in_range("axpby", || stream.axpby(1.0, &image, 1.0, &mut out));
    in_range("Reshape", || Reshape::new([16]).apply(stream, &image));
    in_range("Gemm", || stream.matmul(&image, &image));

    let (blur, pad) = (Filter::box_blur([3, 3])?, Pad::new([1; 2], [1; 2], Border::Wrap));
    let (depthwise, taps) = (DepthwiseFilter::new([4, 4])?, DeviceTaps::matrix(&image));
    let (volume, cube) =
        (VolumeFilter::gaussian([3; 3], [1.0; 3])?, image.view().reshape([2, 2, 4])?);
    let padded = in_range("Pad", || pad.apply(stream, &image));
    in_range("Pad::backward", || pad.backward(stream, &padded, &mut out));
    let fill = FillBorder::new([1; 2], [1; 2], Border::Wrap);
    in_range("FillBorder", || fill.run_in_place(stream, &mut out, [1..3, 1..3]));
    in_range("Convolution", || Convolution::new([[1; 3]; 3])?.apply::<u8>(stream, &bytes));
    in_range("Filter", || blur.run(stream, &image, &mut out));
    in_range("Filter::backward", || blur.backward(stream, &image, &mut out));
    in_range("DepthwiseFilter", || depthwise.run(stream, &image, taps, &mut out));
    in_range("DepthwiseFilter::backward", || depthwise.backward(stream, taps, &image, &mut out));
    in_range("DepthwiseFilter::backward_matrix", || {
        depthwise.backward_matrix(stream, &image, &image, &mut out)
    });
    let mut smooth = in_range("VolumeFilter", || volume.apply::<f32, _>(stream, cube));
    in_range("VolumeFilter::backward", || volume.backward(stream, cube, &mut smooth));

    in_range("square", || closures::square.run(stream, &image, &mut out));
    in_range("square", || closures::square.sum().apply(stream, &image));
    let fused = FusedFilter::new(&fused::singles, [&blur])?;
    in_range("singles", || fused.apply(stream, &image));
    in_range("singles", || fused.sum().apply(stream, &image));

    let (rows, indices) = (stream.zeros::<i32>([4])?, stream.zeros::<i32>([4, 4])?);
    in_range("Scatter", || Scatter::along(0).apply(stream, &image, &indices, &image));
    in_range("ScatterNd", || {
        ScatterNd::new().apply(stream, &image, rows.view().reshape([4, 1])?, &image)
    });
    in_range("Gather", || Gather::along(0).apply(stream, &image, &indices));
    let grouping = &in_range("Grouping", || Grouping::from_indices(stream, &rows, 4));
    in_range("GroupReduce", || GroupReduce::new(Reduce::Add).apply(stream, grouping, &image));
    in_range("GroupSoftmax", || GroupSoftmax::new().apply(stream, grouping, &image));
    in_range("GroupGradient", || GroupGradient::of_sum(grouping, &image).to_rows(stream, &mut out));

    let (graph, ()) = stream.device().capture(|stream| stream.copy(&image, &mut out))?;
    in_range("replay", || graph.replay(stream, &mut out));
    Ok(())
}

#[test]
fn a_refused_call_ends_its_range() -> Result<()> {
    let stream = support::stream();
    let (input, mut output) = (stream.zeros::<u8>([4, 4])?, stream.zeros::<u8>([5, 4])?);
    let blur = Filter::box_blur([3, 3])?;
    assert!(in_range("Filter", || Ok(blur.run(&stream, &input, &mut output))).is_err());
    Ok(())
}
