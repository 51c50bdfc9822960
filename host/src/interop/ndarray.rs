//! `ndarray`'s arrays.

use crate::{
    Element, Error, Result, Stream, Tensor, TensorView, ops::copy::transfer::host_vec,
    tensor::RawLayout,
};
use ndarray::{Array, ArrayRef, Dimension};

impl Stream {
    /// A new dense tensor with the shape and elements of an array of any strides. It waits for the
    /// stream. Needs the feature `ndarray-0_17`.
    ///
    /// ```
    /// # let stream = selvedge::Device::emulated().stream()?;
    /// let array = ndarray::array![[1, 2, 3], [4, 5, 6]];
    /// let tensor = stream.upload_array(&array.t())?;
    /// let back: ndarray::Array2<i32> = stream.download_array(&tensor)?;
    /// assert_eq!(back, array.t());
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`upload`](Self::upload).
    pub fn upload_array<T: Element, D: Dimension>(
        &self,
        array: &ArrayRef<T, D>,
    ) -> Result<Tensor<T>> {
        RawLayout::contiguous("upload_array", array.shape())?;
        if let Some(elements) = array.as_slice() {
            return self.upload(elements, array.shape());
        }
        // Repeats are left out, and axes are put in the order of memory: the device undoes both
        // far faster than the host could.
        let mut stored = array.view().into_dyn();
        let axes = (0..array.ndim()).map(ndarray::Axis);
        for axis in
            axes.clone().filter(|&axis| array.stride_of(axis) == 0 && array.len_of(axis) > 1)
        {
            stored.collapse_axis(axis, 0);
        }
        let reversed = axes.filter(|&axis| array.stride_of(axis) < 0);
        reversed.clone().for_each(|axis| stored.invert_axis(axis));
        let mut order: Vec<_> = (0..array.ndim()).collect();
        order.sort_by_key(|&axis| std::cmp::Reverse(array.strides()[axis].unsigned_abs()));
        let stored = stored.permuted_axes(&order[..]);

        let dense = match stored.as_slice() {
            Some(elements) => self.upload(elements, stored.shape())?,
            None => {
                let mut elements = host_vec("upload_array", stored.shape())?;
                stored.iter().zip(&mut elements).for_each(|(from, to)| *to = *from);
                self.upload(&elements, stored.shape())?
            }
        };
        let mut inverse = vec![0; order.len()];
        (0..).zip(order).for_each(|(position, axis)| inverse[axis] = position);
        let mut view = dense.view().permute(inverse)?;
        for axis in reversed {
            view = view.flip(axis.index() as isize)?;
        }
        self.to_contiguous(view.broadcast_to(array.shape())?)
    }

    /// The elements of a view with any strides, as an array in standard layout. It waits for the
    /// stream. Needs the feature `ndarray-0_17`.
    ///
    /// # Errors
    /// As [`download`](Self::download), and [`Shape`](Error::Shape) if `D` has another rank.
    pub fn download_array<'a, T: Element, D: Dimension>(
        &self,
        from: impl Into<TensorView<'a, T>>,
    ) -> Result<Array<T, D>> {
        let from = from.into();
        let rank = D::NDIM.unwrap_or(from.rank());
        let refusal = || {
            let got = format!("of shape {:?}", from.shape());
            Error::shape("download_array", "from", got, format!("of rank {rank}"))
        };
        if rank != from.rank() {
            return Err(refusal());
        }
        let mut shape = D::zeros(rank);
        (0..rank).for_each(|axis| shape[axis] = from.shape()[axis]);
        Array::from_shape_vec(shape, self.download(from)?).map_err(|_| refusal())
    }
}
