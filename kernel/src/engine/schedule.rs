//! Switches between a block's threads, in an order that the seed decides.

use super::block::{Block, Collective, Launch, Site};
use crate::Entry;
use corosensei::{Coroutine, Yielder, stack::DefaultStack};
use std::{
    cell::{Cell, RefCell},
    panic, ptr,
};

const STACK_BYTES: usize = 256 << 10;

thread_local! {
    static BLOCK: Cell<*mut Block<'static>> = const { Cell::new(ptr::null_mut()) };
    static YIELDER: Cell<*const Yielder<(), ()>> = const { Cell::new(ptr::null()) };
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Runs a kernel to its end, or to the first rule that it breaks.
///
/// # Errors
/// What rule was broken, and by which thread.
///
/// # Safety
/// `params` points to the kernel's parameters. The launch's views are live host memory, padded to
/// 16 bytes, that nothing else accesses meanwhile.
pub unsafe fn run(entry: &Entry, params: *const (), launch: &Launch<'_>) -> Result<(), String> {
    struct Uninstall;
    impl Drop for Uninstall {
        fn drop(&mut self) {
            BLOCK.set(ptr::null_mut());
        }
    }

    if !BLOCK.get().is_null() {
        return Err("it was launched from inside another kernel".into());
    }
    let mut block = Block::new(launch, entry.needs);
    let blocks: u64 = launch.geometry.grid.into_iter().map(u64::from).product();
    let first = block.random.u64(..blocks);
    // A step with no factor in common with the count visits every block once.
    let step = (block.random.u64(..blocks)..).find(|&step| gcd(step, blocks) == 1).unwrap_or(1);
    BLOCK.set((&raw mut block).cast());
    let _uninstall = Uninstall;
    let mut serial = first;
    for _ in 0..blocks {
        with_block(|block| block.start(serial));
        run_block(entry, params, launch.geometry.threads)?;
        serial = (serial + step) % blocks;
    }
    Ok(())
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

unsafe fn run_block(entry: &Entry, params: *const (), count: u32) -> Result<(), String> {
    let emulate = entry.emulate;
    // The pool is gone if this runs from the destructor of a thread-local value.
    let mut stacks = SPARE_STACKS.try_with(RefCell::take).unwrap_or_default();
    let mut threads = Vec::with_capacity(count as usize);
    for _ in 0..count {
        let stack = stacks.pop().map_or_else(|| DefaultStack::new(STACK_BYTES), Ok);
        let stack = stack.map_err(|error| format!("no memory for a thread's stack: {error}"))?;
        threads.push(Coroutine::with_stack(stack, move |yielder: &Yielder<(), ()>, ()| {
            YIELDER.set(yielder);
            if let Err(payload) = panic::catch_unwind(|| emulate(params)) {
                let message = payload.downcast_ref::<String>().map(String::as_str);
                let message = message.or(payload.downcast_ref().copied()).unwrap_or("no message");
                with_block(|block| block.failure = Some(format!("it panicked: {message}")));
            }
        }));
    }
    while let Some(thread) = with_block(pick_next) {
        threads[thread].resume(());
    }
    stacks.extend(threads.into_iter().map(|mut thread| {
        // A kernel keeps nothing on its stack that needs dropping.
        if !thread.done() {
            thread.force_reset();
        }
        thread.into_stack()
    }));
    let _ = SPARE_STACKS.try_with(|spare| spare.replace(stacks));
    with_block(|block| {
        let index = block.index;
        if let Some(why) = block.failure.take() {
            return Err(format!("{why} (thread {} of block {index:?})", block.running));
        }
        let warp_site = block.warps.iter().find_map(|warp| warp.meeting.site);
        match warp_site.or(block.barrier.site) {
            Some(site) => {
                Err(format!("missed barrier: some threads of block {index:?} never reach {site}"))
            }
            None => Ok(()),
        }
    })
}

fn pick_next(block: &mut Block<'_>) -> Option<usize> {
    if block.failure.is_some() || block.ready.is_empty() {
        return None;
    }
    block.running = block.ready.swap_remove(block.random.usize(..block.ready.len()));
    Some(block.running)
}

/// Lends the running block. `action` must not suspend the thread or call this again.
#[inline]
pub(crate) fn with_block<R>(action: impl FnOnce(&mut Block<'_>) -> R) -> R {
    // SAFETY: `run` keeps the block alive while it is installed, and only one loan is out at a time.
    let block = unsafe { BLOCK.get().as_mut() };
    action(block.expect("kernel code runs only inside a launch"))
}

fn suspend() {
    let yielder = YIELDER.get();
    // SAFETY: the running coroutine set this to its own yielder, which lives as long as it does.
    unsafe { &*yielder }.suspend(());
    YIELDER.set(yielder);
}

/// Ends the launch with this reason.
#[cold]
pub(super) fn fail(why: String) -> ! {
    with_block(|block| block.failure = Some(why));
    loop {
        suspend();
    }
}

/// For an instruction that older cards lack, whose drivers would refuse the whole kernel.
pub(crate) fn require((major, minor): (u32, u32), instruction: &str) {
    if with_block(|block| block.needs < (major, minor)) {
        fail(format!("`{instruction}` is only for a kernel that `needs sm_{major}{minor}`"));
    }
}

pub(super) fn maybe_yield() {
    if with_block(|block| block.random.bool()) {
        with_block(|block| block.ready.push(block.running));
        suspend();
    }
}

pub(crate) fn block_barrier(site: Site) {
    with_block(|block| {
        let threads = block.geometry.threads as usize;
        if block.barrier.arrive(site, threads)? {
            block.barrier.epoch += 1;
            block.ready.extend(0..threads);
        }
        Ok(())
    })
    .unwrap_or_else(|why| fail(why));
    suspend();
}

pub(crate) fn warp_barrier(site: Site) {
    meet_warp(site, &[], |warp| warp.meeting.epoch += 1);
}

/// Takes part in a warp-wide instruction, and returns this lane's results.
pub(crate) fn collective(site: Site, operands: &[u32], instruction: Collective) -> [u32; 4] {
    meet_warp(site, operands, |warp| warp.results = instruction(&warp.operands));
    with_block(|block| block.warps[block.running / 32].results[block.running % 32])
}

fn meet_warp(site: Site, operands: &[u32], complete: impl FnOnce(&mut super::block::Warp)) {
    with_block(|block| {
        let (number, lane) = (block.running / 32, block.running % 32);
        let warp = &mut block.warps[number];
        warp.operands[lane][..operands.len()].copy_from_slice(operands);
        if warp.meeting.arrive(site, 32)? {
            complete(warp);
            block.ready.extend(32 * number..32 * number + 32);
        }
        Ok(())
    })
    .unwrap_or_else(|why| fail(why));
    suspend();
}
