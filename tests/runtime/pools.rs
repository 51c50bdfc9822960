//! What the device's pool keeps.

use crate::support;
use selvedge::{Emulator, Result};

const BYTES: u64 = if cfg!(cuda) { 256 << 20 } else { 1 << 20 };

#[test]
fn trimming_gives_back_what_a_busy_stream_has_yet_to_free() -> Result<()> {
    let device = support::device_apart(Emulator::new().queue_work(true));
    let stream = device.stream()?;
    let (kept, dropped) = (stream.upload(&[7], [1])?, stream.zeros::<u8>([BYTES as usize])?);
    support::keep_busy(&stream);
    drop(dropped);
    assert!(device.pool_bytes()? >= BYTES);
    device.trim_pool()?;
    assert!((1..BYTES / 4).contains(&device.pool_bytes()?));
    assert_eq!(stream.download(&kept)?, [7]);
    Ok(())
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn it_keeps_freed_memory_up_to_its_limit() -> Result<()> {
    let device = support::device_apart(Emulator::new());
    let stream = device.stream()?;
    let held_after_use = || {
        drop((stream.zeros::<u8>([BYTES as usize])?, stream.zeros::<u8>([BYTES as usize])?));
        stream.synchronize()?;
        assert_eq!(device.bytes_in_use()?, 0);
        device.pool_bytes()
    };
    assert!(held_after_use()? >= 2 * BYTES);
    for limit in [BYTES, 0] {
        device.set_pool_limit(limit)?;
        assert!(device.pool_bytes()? <= limit);
        assert!(held_after_use()? <= limit);
    }
    device.set_pool_limit(BYTES)?;
    let live = stream.zeros::<u8>([BYTES as usize])?;
    drop(stream.zeros::<u8>([BYTES as usize])?);
    stream.synchronize()?;
    assert!(device.pool_bytes()? < 2 * BYTES);
    drop(live);
    device.set_pool_limit(u64::MAX)?;
    assert!(held_after_use()? >= 2 * BYTES);
    Ok(())
}
