//! What the host's and the GPU's builds of a kernel must agree on.

/// The launch bounds, the architecture, the size and the alignment of the parameters, a number that
/// stands for the types behind their pointers, and one for where the kernel is declared.
pub type Interface = [u64; 7];

/// Fails to compile for a kernel that no card could run.
pub const fn describe<P: Copy>(
    threads: u64,
    blocks: u64,
    sm: &[u64],
    signature: u64,
    (file, line): (&str, u32),
) -> Interface {
    assert!(1 <= threads && threads <= 1024, "`threads` must be from 1 to 1024");
    assert!(1 <= blocks && blocks <= 32, "`blocks` must be from 1 to 32");
    assert!(threads * blocks <= 2048, "no multiprocessor holds over 2048 threads: lower `blocks`");
    assert!(
        size_of::<P>() <= 4096 && align_of::<P>() <= 16,
        "a kernel's parameters take at most 4096 bytes, aligned to at most 16"
    );
    let sm = if let [sm] = sm { *sm } else { sm::sm_75 };
    [
        threads,
        blocks,
        sm,
        size_of::<P>() as u64,
        align_of::<P>() as u64,
        signature,
        site(file, line),
    ]
}

/// A hash of the line and the file's name. The folders above it differ between the two builds.
const fn site(file: &str, line: u32) -> u64 {
    let (mut hash, mut rest) = (line as u64, file.as_bytes());
    while let [before @ .., last] = rest
        && !matches!(last, b'/' | b'\\')
    {
        (hash, rest) = (hash.wrapping_mul(257).wrapping_add(*last as u64), before);
    }
    hash
}

/// What can follow `needs`.
#[allow(missing_docs, non_upper_case_globals)]
pub mod sm {
    pub const sm_75: u64 = 75;
    pub const sm_80: u64 = 80;
    pub const sm_86: u64 = 86;
    pub const sm_89: u64 = 89;
    pub const sm_90: u64 = 90;
    pub const sm_100: u64 = 100;
    pub const sm_120: u64 = 120;
}

/// Fails to compile if they differ.
pub const fn check_agreement(host: Interface, gpu: Interface) {
    assert!(
        host[0] == gpu[0] && host[1] == gpu[1] && host[2] == gpu[2],
        "this kernel's `threads`, `blocks` or `needs` differ between the host and the GPU"
    );
    assert!(
        host[3] == gpu[3] && host[4] == gpu[4] && host[5] == gpu[5],
        "this kernel's parameters are laid out otherwise on the GPU than on the host: \
         look for a field or a type that depends on the target"
    );
}
