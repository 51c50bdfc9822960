//! Declares an instruction that computes on registers.

/// Defines a function that is one instruction, with the result as operand 0.
macro_rules! instruction {
    ($name:ident($($arg:ident: $type:ty as $class:ident),*) -> $out:ty as $out_class:ident, $text:literal) => {
        #[inline(always)]
        pub fn $name($($arg: $type),*) -> $out {
            let result;
            // SAFETY: the instruction reads and writes its operand registers alone.
            unsafe {
                core::arch::asm!($text, out($out_class) result, $(in($class) $arg,)* options(pure, nomem, nostack));
            }
            result
        }
    };
}
pub(super) use instruction;
