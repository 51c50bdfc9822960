//! The kernel's parameters, at offsets known only at run time.

/// The number `offset` bytes into `params`. Plain indexing would copy them all to local memory;
/// this reads the constant bank, so a uniform value needs no register of the thread's own.
///
/// # Safety
/// `params` holds the running kernel's parameters, and has an `f32` at `offset`.
pub unsafe fn load_f32<P>(params: &P, offset: u32) -> f32 {
    assert!(offset as usize + 4 <= size_of::<P>(), "a read past the kernel's parameters");
    std::ptr::from_ref(params).byte_add(offset as usize).cast::<f32>().read()
}
