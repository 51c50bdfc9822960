//! A `cust` program shares its buffer and its stream with selvedge, and launches a module of its own
//! on a selvedge tensor. `docs/interop.md` lists the traps.

use cust::{
    context::Context,
    launch,
    memory::{DeviceBuffer, DevicePointer},
    module::Module,
    stream::{Stream, StreamFlags},
};
use selvedge::{Border, Convolution, Device, ForeignTensor};
use std::sync::Arc;

const HEIGHT: usize = 480;
const WIDTH: usize = 640;
const LEN: u32 = (HEIGHT * WIDTH) as u32;
const THREADS: u32 = 256;

/// The program's own kernel: `values[i] = abs(values[i])`, for `len` of `i16`.
const PTX: &str = "
.version 7.0
.target sm_75
.address_size 64

.visible .entry absolute(.param .u64 values, .param .u32 len) {
    .reg .pred %past;
    .reg .s16 %value;
    .reg .u32 %block, %threads, %i, %len;
    .reg .u64 %at;

    mov.u32 %block, %ctaid.x;
    mov.u32 %threads, %ntid.x;
    mov.u32 %i, %tid.x;
    mad.lo.u32 %i, %block, %threads, %i;
    ld.param.u32 %len, [len];
    setp.ge.u32 %past, %i, %len;
    @%past ret;

    ld.param.u64 %at, [values];
    cvta.to.global.u64 %at, %at;
    mad.wide.u32 %at, %i, 2, %at;
    ld.global.s16 %value, [%at];
    abs.s16 %value, %value;
    st.global.s16 [%at], %value;
    ret;
}
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Locals drop in reverse order. So the context outlives all of cust's objects, and those outlive
    // our stream, whose drop waits for the work on them.
    cust::init(cust::CudaFlags::empty())?;
    let _context = Context::new(cust::device::Device::get_device(0)?)?;
    let module = Module::from_ptx(PTX, &[])?;
    let absolute = module.get_function("absolute")?;
    let theirs = Arc::new(Stream::new(StreamFlags::DEFAULT, None)?);
    let pixels: Vec<u8> = (0..HEIGHT * WIDTH).map(|at| (at * 37 % 251) as u8).collect();
    // This copies on the legacy default stream, which every stream of cust's waits for.
    let buffer = DeviceBuffer::from_slice(&pixels)?;

    // 1. We take their stream and their buffer. Both libraries use the GPU's primary context.
    let device = Device::cuda(0)?;
    // SAFETY: the clone keeps the stream alive, and nothing captures it.
    let stream = unsafe { device.adopt_stream(theirs.as_inner().cast(), theirs.clone())? };
    let pointer = buffer.as_device_ptr().as_raw();
    // SAFETY: the buffer is this large, nothing writes it again, and it outlives `stream`.
    let image = unsafe {
        ForeignTensor::<u8>::new(&device, pointer, [HEIGHT, WIDTH], [WIDTH as isize, 1])?
    };
    let difference = Convolution::new([[-1, 0, 1]])?.border(Border::Replicate);
    let mut edges = difference.apply::<i16>(&stream, &image)?;

    // 2. They launch on our tensor. Inside a loan, their work is ordered like one of our operations.
    stream.lend_mut(&mut edges, |pointer| {
        let (values, len) = (DevicePointer::<i16>::from_raw(pointer), LEN);
        // SAFETY: these are the kernel's parameters, the tensor is dense and holds `len` elements,
        // and the work goes on the stream that it is lent to.
        unsafe { launch!(absolute<<<len.div_ceil(THREADS), THREADS, 0, theirs>>>(values, len)) }
    })??;

    // 3. So even another stream waits for it.
    let found = device.stream()?.download(&edges)?;
    let magnitude = |row: &[u8], x: usize| {
        i16::from(row[(x + 1).min(WIDTH - 1)].abs_diff(row[x.saturating_sub(1)]))
    };
    let expected = pixels.chunks(WIDTH).flat_map(|row| (0..WIDTH).map(move |x| magnitude(row, x)));
    assert!(found.iter().copied().eq(expected), "the result differs from the CPU's");
    println!("selvedge filtered a cust buffer on a cust stream of {}", device.info());
    println!("cust's kernel took the magnitudes, and all {LEN} are right: {:?}..", &found[..8]);
    Ok(())
}
