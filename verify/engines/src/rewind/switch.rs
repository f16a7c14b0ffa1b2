//! Switching stacks, which is all that depends on the processor.
//!
//! A coroutine library will not do, as it hides where a paused stack ends. The code here also clears
//! what is no longer used, since left-over bytes make equal states look different.

pub use processor::{IS_SUPPORTED, call_on, freeze, scrub, switch, with_wide_vectors};

/// How many registers [`switch`] pushes after its return address.
const SAVED_REGISTERS: usize = 6;

/// Makes a stack on which [`switch`] calls `entry`, and returns its stack pointer.
///
/// # Safety
/// `base` is the upper end of an unused stack, and is aligned to 16 bytes.
pub unsafe fn prepare(base: *mut u8, entry: extern "C" fn() -> !) -> *mut u8 {
    // The last word is the return address of `entry`. A zero there ends a backtrace.
    let mut frame = [0; SAVED_REGISTERS + 2];
    frame[SAVED_REGISTERS] = entry as usize;
    let pointer = base.wrapping_sub(size_of_val(&frame));
    // SAFETY: invariant 3: nothing on the stack is in use.
    unsafe { pointer.cast::<[usize; SAVED_REGISTERS + 2]>().write(frame) };
    pointer
}

#[cfg(all(target_arch = "x86_64", target_pointer_width = "64", unix))]
mod processor {
    use std::arch::{asm, naked_asm};
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Relaxed;

    pub const IS_SUPPORTED: bool = true;

    /// Lets [`scrub`] use wider stores. It is all assembly and cannot detect features, so
    /// [`with_wide_vectors`] sets this for it.
    static HAS_AVX: AtomicBool = AtomicBool::new(false);

    /// Zeroes the registers that a call need not keep.
    macro_rules! clear_scratch {
        () => {
            "xor eax, eax; xor ecx, ecx; xor edx, edx; xor esi, esi; xor edi, edi
            .irp n, 8, 9, 10, 11; xor r\\n, r\\n; .endr
            .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15; xorps xmm\\n, xmm\\n; .endr"
        };
    }

    /// Pauses this stack, leaving its pointer in `save`, and goes on with the one at `to`.
    ///
    /// # Safety
    /// Invariant 3 holds for `to`.
    #[unsafe(naked)]
    pub unsafe extern "C" fn switch(save: *mut *mut u8, to: *mut u8) {
        naked_asm!(
            "push rbp; push rbx; push r12; push r13; push r14; push r15",
            "mov [rdi], rsp",
            "mov rsp, rsi",
            "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
            clear_scratch!(),
            "ret",
        )
    }

    /// Calls `function(argument)` on the paused stack at `on`, below what is in use there.
    ///
    /// # Safety
    /// Invariant 3 holds for `on`.
    #[unsafe(naked)]
    pub unsafe extern "C" fn call_on<T>(
        argument: &mut T,
        function: extern "C" fn(&mut T),
        on: *mut u8,
    ) {
        naked_asm!(
            "xchg rsp, rdx",
            "and rsp, -16",
            "push rdx; push 0",
            "call rsi",
            "mov rsp, [rsp + 8]",
            clear_scratch!(),
            "ret",
        )
    }

    /// Zeroes the kilobyte below the caller's frame, where the frames of its next calls will lie.
    // SAFETY: invariant 3: a function that makes a call keeps nothing below its stack pointer.
    #[unsafe(naked)]
    pub extern "C" fn scrub() {
        naked_asm!(
            "xorps xmm0, xmm0",
            "mov rax, -1024",
            "cmp byte ptr [rip + {has_avx}], 0",
            "je 2f",
            "vxorps xmm0, xmm0, xmm0",
            // An aligned store is twice as fast. These two cover what the rounding leaves.
            "vmovups [rsp - 1024], ymm0; vmovups [rsp - 32], ymm0",
            "mov rax, rsp",
            "and rax, -32",
            ".irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31",
            "vmovaps [rax - 32 * \\n], ymm0",
            ".endr",
            "xor eax, eax",
            "vzeroupper",
            "ret",
            "2:",
            "movups [rsp + rax], xmm0; movups [rsp + rax + 16], xmm0",
            "movups [rsp + rax + 32], xmm0; movups [rsp + rax + 48], xmm0",
            "add rax, 64",
            "jnz 2b",
            "ret",
            has_avx = sym HAS_AVX,
        )
    }

    /// Runs `work`, compiled for AVX2 if this processor has that.
    #[inline]
    pub fn with_wide_vectors(work: impl FnOnce()) {
        #[target_feature(enable = "avx2")]
        fn run(work: impl FnOnce()) {
            work();
        }
        let has_avx2 = is_x86_feature_detected!("avx2");
        if has_avx2 && !HAS_AVX.load(Relaxed) {
            HAS_AVX.store(true, Relaxed);
        }
        match has_avx2 {
            // SAFETY: the processor has just been asked.
            true => unsafe { run(work) },
            false => work(),
        }
    }

    /// Makes the compiler take the bytes at `start` as initialised, with whatever values they have.
    pub fn freeze(start: *mut u8) {
        // SAFETY: it runs no instruction.
        unsafe { asm!("/* {} */", in(reg) start, options(nostack, preserves_flags)) };
    }
}

#[cfg(not(all(target_arch = "x86_64", target_pointer_width = "64", unix)))]
mod processor {
    pub const IS_SUPPORTED: bool = false;

    pub unsafe fn switch(_: *mut *mut u8, _: *mut u8) {
        unreachable!("no sandbox is made on this processor")
    }

    pub unsafe fn call_on<T>(_: &mut T, _: extern "C" fn(&mut T), _: *mut u8) {
        unreachable!("no sandbox is made on this processor")
    }

    pub fn scrub() {}

    pub fn with_wide_vectors(work: impl FnOnce()) {
        work();
    }

    pub fn freeze(_: *mut u8) {}
}
