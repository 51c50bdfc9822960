//! Products with a bias or an activation, by cuBLASLt. A handle of cuBLAS is also one of its own.

use super::cublas_call::{Encoded, call, operation, pointer};
use crate::{
    Error, Result,
    backend::{
        Activation, GemmCall, Order,
        cublas_library::{Functions, Handle, SetAttribute, Status, lt},
    },
};
use std::{
    ffi::{c_int, c_void},
    ptr,
};

/// One call, described to cuBLASLt.
pub(super) struct Matmul<'a> {
    call: &'a GemmCall,
    functions: &'static Functions,
    description: Descriptor,
    /// Of `a`, `b` and `c`.
    layouts: [Descriptor; 3],
    preference: Descriptor,
}

/// A set of attributes, in the host's memory.
struct Descriptor {
    raw: Handle,
    functions: &'static Functions,
    set: SetAttribute,
    destroy: unsafe extern "C" fn(Handle) -> Status,
}

impl Descriptor {
    /// # Safety
    /// The attribute is one of this kind of descriptor, and of type `T`.
    unsafe fn set<T>(&self, attribute: c_int, value: T) -> Result<()> {
        // SAFETY: the caller's promise. The value is copied before the call returns.
        let status = unsafe {
            (self.set)(self.raw, attribute, ptr::from_ref(&value).cast(), size_of::<T>())
        };
        self.functions.check("cublasLt*SetAttribute", status)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: it is ours, and is not used again.
        unsafe { (self.destroy)(self.raw) };
    }
}

impl<'a> Matmul<'a> {
    pub fn new(functions: &'static Functions, call: &'a GemmCall) -> Result<Self> {
        let (encoded, [m, n, k]) = (Encoded::new(call), call.sizes);
        let layout = |index: usize, element, [rows, columns]: [usize; 2]| -> Result<Descriptor> {
            let (matrices, mut raw) = (call.operands[index], ptr::null_mut());
            let [rows, columns] = match matrices.order {
                Order::ColumnMajor => [rows as u64, columns as u64],
                Order::RowMajor => [columns as u64, rows as u64],
            };
            let (set, destroy) =
                (functions.cublasLtMatrixLayoutSetAttribute, functions.cublasLtMatrixLayoutDestroy);
            // SAFETY: the out pointer is valid, and these are the attributes' types in the header.
            unsafe {
                let leading = matrices.leading as i64;
                call!(
                    functions.cublasLtMatrixLayoutCreate(&mut raw, element, rows, columns, leading)
                )?;
                let layout = Descriptor { raw, functions, set, destroy };
                layout.set(lt::LAYOUT_BATCH_COUNT, call.batch as i32)?;
                layout.set(lt::LAYOUT_STRIDED_BATCH_OFFSET, matrices.stride as i64)?;
                Ok(layout)
            }
        };
        let layouts = [
            layout(0, encoded.data, [m, k])?,
            layout(1, encoded.data, [k, n])?,
            layout(2, encoded.results, [m, n])?,
        ];
        let (description, preference) = (describe(functions, call)?, prefer(functions, call)?);
        Ok(Self { call, functions, description, layouts, preference })
    }

    /// Whether it has an algorithm that rounds each result once.
    ///
    /// # Safety
    /// The handle is live.
    pub unsafe fn is_supported(&self, handle: Handle) -> Result<bool> {
        let Self { call, functions, .. } = *self;
        // SAFETY: the caller's promise.
        let algorithm = match unsafe { self.algorithm(handle) } {
            Err(Error::Driver { code: lt::STATUS_NOT_SUPPORTED, .. }) => return Ok(false),
            outcome => outcome?.algo,
        };
        if !call.has_narrow_results() || alignments(call) == [16; 4] {
            return Ok(true);
        }
        // On unaligned matrices it was seen to round before GELU, and before a bias if blocks share
        // a sum.
        let (mut splits, attribute) = (0i32, lt::ALGO_CONFIG_SPLITK_NUM);
        // SAFETY: that is the attribute's type, and the last argument may be null.
        unsafe {
            let (to, bytes) = ((&raw mut splits).cast(), size_of::<i32>());
            call!(functions.cublasLtMatmulAlgoConfigGetAttribute(
                &algorithm,
                attribute,
                to,
                bytes,
                ptr::null_mut()
            ))?;
        }
        Ok(call.scaling.activation != Activation::Gelu && (call.bias.is_none() || splits == 1))
    }

    /// # Safety
    /// The handle and the stream are live, and the call's memory is valid in the stream's order.
    pub unsafe fn run(&self, handle: Handle, stream: *mut c_void) -> Result<()> {
        let (Self { call, functions, .. }, encoded) = (self, Encoded::new(self.call));
        let [alpha, beta] = encoded.factors();
        let [a, b, c] = call.operands.map(|matrices| pointer(matrices.address));
        let [a_layout, b_layout, c_layout] = self.layouts.each_ref().map(|layout| layout.raw);
        let (description, (workspace, bytes)) = (self.description.raw, call.workspace);
        // SAFETY: the caller's promise. All that is in the host's memory is read before it returns.
        unsafe {
            call!(functions.cublasLtMatmul(
                handle,
                description,
                alpha,
                a,
                a_layout,
                b,
                b_layout,
                beta,
                c,
                c_layout,
                c,
                c_layout,
                &self.algorithm(handle)?.algo,
                pointer(workspace),
                bytes,
                stream,
            ))
        }
    }

    /// The one that cuBLASLt expects to be the fastest. It remembers its answers.
    unsafe fn algorithm(&self, handle: Handle) -> Result<lt::HeuristicResult> {
        let (functions, mut best, mut found) = (self.functions, Default::default(), 0);
        let [a, b, c] = self.layouts.each_ref().map(|layout| layout.raw);
        let (description, preference) = (self.description.raw, self.preference.raw);
        // SAFETY: the caller vouches for the handle, and there is room for the one result.
        let status = unsafe {
            let find = functions.cublasLtMatmulAlgoGetHeuristic;
            find(handle, description, a, b, c, c, preference, 1, &mut best, &mut found)
        };
        let status = if status == 0 && found == 0 { lt::STATUS_NOT_SUPPORTED } else { status };
        functions.check("cublasLtMatmulAlgoGetHeuristic", status).map(|()| best)
    }
}

fn describe(functions: &'static Functions, call: &GemmCall) -> Result<Descriptor> {
    let activation = match call.scaling.activation {
        Activation::None => 0,
        Activation::Relu => lt::EPILOGUE_RELU,
        Activation::Gelu => lt::EPILOGUE_GELU,
    };
    let (encoded, mut raw) = (Encoded::new(call), ptr::null_mut());
    let (set, destroy) =
        (functions.cublasLtMatmulDescSetAttribute, functions.cublasLtMatmulDescDestroy);
    // SAFETY: the out pointer is valid, and these are the attributes' types in the header.
    unsafe {
        call!(functions.cublasLtMatmulDescCreate(
            &mut raw,
            encoded.compute,
            encoded.factor_type()
        ))?;
        let description = Descriptor { raw, functions, set, destroy };
        description.set(lt::DESC_TRANSA, operation(call.operands[0].order))?;
        description.set(lt::DESC_TRANSB, operation(call.operands[1].order))?;
        description
            .set(lt::DESC_EPILOGUE, activation | call.bias.map_or(0, |_| lt::EPILOGUE_BIAS))?;
        description.set(lt::DESC_BIAS_POINTER, pointer(call.bias.unwrap_or(0)))?;
        Ok(description)
    }
}

/// What an algorithm may count on.
fn prefer(functions: &'static Functions, call: &GemmCall) -> Result<Descriptor> {
    let (set, destroy) =
        (functions.cublasLtMatmulPreferenceSetAttribute, functions.cublasLtMatmulPreferenceDestroy);
    let mut raw = ptr::null_mut();
    // SAFETY: the out pointer is valid, and these are the attributes' types in the header.
    unsafe {
        call!(functions.cublasLtMatmulPreferenceCreate(&mut raw))?;
        let preference = Descriptor { raw, functions, set, destroy };
        preference.set(lt::PREF_MAX_WORKSPACE_BYTES, call.workspace.1 as u64)?;
        // Otherwise the partial sums of a half-precision product may be added in that type.
        preference.set(lt::PREF_REDUCTION_SCHEME_MASK, lt::REDUCTION_SCHEME_COMPUTE_TYPE)?;
        for (attribute, alignment) in (lt::PREF_MIN_ALIGNMENT_A_BYTES..).zip(alignments(call)) {
            preference.set::<u32>(attribute, alignment)?;
        }
        Ok(preference)
    }
}

/// Of `a`, `b`, and `c` as an input and as an output.
fn alignments(call: &GemmCall) -> [u32; 4] {
    let [a, b, c] = call.operands.map(|matrices| matrices.alignment as u32);
    // The bias has no attribute of its own, and is read as the results are written.
    let c = 1 << (u64::from(c) | call.bias.unwrap_or(0)).trailing_zeros();
    [a, b, c, c]
}
