//! Finds the line at which a script is, by sampling its thread with a signal, as a profiler does.
//!
//! A process that ends with its run need not interrupt the script, and so can do without wasmtime's epoch checks, which
//! slow every loop and call. This is how it can still say where the time ran out.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{mem, ptr, thread};

use sabline_abi::Location;

use crate::runtime::Module;

/// Elsewhere, a run that has a timeout is made interruptible.
pub const IS_AVAILABLE: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

/// The script may be inside a call of the host, where a sample tells nothing.
const ATTEMPTS: usize = 20;
const PAUSE: Duration = Duration::from_micros(250);

// What the handler needs and finds. Only one run in a process ends it.
static CODE: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
static STACK_END: AtomicUsize = AtomicUsize::new(0);
static FRAMES: [AtomicUsize; 16] = [const { AtomicUsize::new(0) }; 16];
static DEPTH: AtomicUsize = AtomicUsize::new(0);
static SAMPLED: Mutex<Option<(libc::pthread_t, Module)>> = Mutex::new(None);

/// While it lives, the thread that made it can be sampled in the calls that its maker goes on to make.
pub struct Sampled(());

impl Sampled {
    #[expect(unsafe_code)]
    #[inline(never)]
    pub fn begin(module: &Module) -> Option<Sampled> {
        let mut sampled = SAMPLED.lock().ok().filter(|sampled| IS_AVAILABLE && sampled.is_none())?;
        let Range { start, end } = module.code.text().as_ptr_range();
        CODE.iter().zip([start, end]).for_each(|(bound, address)| bound.store(address.addr(), SeqCst));
        STACK_END.store((&raw const sampled).addr(), SeqCst);
        // SAFETY: it takes nothing and cannot fail.
        *sampled = Some((unsafe { libc::pthread_self() }, module.clone()));
        Some(Sampled(()))
    }
}

impl Drop for Sampled {
    fn drop(&mut self) {
        _ = SAMPLED.lock().map(|mut sampled| sampled.take());
    }
}

/// The line of the innermost call that has one.
#[expect(unsafe_code)]
pub fn location() -> Option<Location> {
    let sampled = SAMPLED.lock().ok()?;
    let (script_thread, module) = sampled.as_ref()?;
    // SAFETY: all zeros is a valid `sigaction`, and the handler uses only atomics and its own thread's stack.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = record_frames as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(libc::SIGURG, &action, ptr::null_mut());
    }
    let (manifest, offsets) = (module.artifact.claims(), Vec::from_iter(module.code.address_map()?));
    let line_of = |frame: &AtomicUsize| {
        let after = offsets.partition_point(|&(native, _)| native <= frame.load(SeqCst));
        // An instruction that Cranelift made up has no offset, and goes with the next that has.
        manifest
            .location_at(offsets[after.checked_sub(1)?..].iter().find_map(|&(_, offset)| offset)? as usize)
    };
    (0..ATTEMPTS).find_map(|_| {
        // SAFETY: the thread is alive, since it would take the lock before it ended.
        unsafe { libc::pthread_kill(*script_thread, libc::SIGURG) };
        thread::sleep(PAUSE);
        FRAMES[..DEPTH.swap(0, SeqCst)].iter().find_map(line_of)
    })
}

/// Follows the frame pointers, which wasmtime's code always keeps, for as long as the frames are the module's.
#[expect(unsafe_code)]
extern "C" fn record_frames(_: libc::c_int, _: *mut libc::siginfo_t, context: *mut libc::c_void) {
    let [mut at, mut frame, stack_start] = registers(context);
    let code = CODE[0].load(SeqCst)..CODE[1].load(SeqCst);
    let stack = stack_start..STACK_END.load(SeqCst).saturating_sub(size_of::<[usize; 2]>());
    let mut depth = 0;
    while depth < FRAMES.len() && code.contains(&at) {
        FRAMES[depth].store(at - code.start, SeqCst);
        depth += 1;
        if !stack.contains(&frame) {
            break;
        }
        // SAFETY: both words lie in the part of this thread's stack that is in use.
        [frame, at] = unsafe { ptr::with_exposed_provenance::<[usize; 2]>(frame).read_unaligned() };
        // A return address is just past its call.
        at = at.wrapping_sub(1);
    }
    DEPTH.store(depth, SeqCst);
}

/// The instruction, frame and stack pointers of the interrupted code.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[expect(unsafe_code)]
fn registers(context: *mut libc::c_void) -> [usize; 3] {
    // SAFETY: the kernel passes a `ucontext_t` to a handler that has `SA_SIGINFO`.
    let saved = unsafe { (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs };
    [libc::REG_RIP, libc::REG_RBP, libc::REG_RSP].map(|register| saved[register as usize] as usize)
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn registers(_: *mut libc::c_void) -> [usize; 3] {
    [0; 3]
}
