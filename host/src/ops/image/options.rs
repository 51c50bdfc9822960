//! The builder methods that the filters share.

/// The options of a filter that has a `stencil` field. Clones share their tables of taps, so the key
/// must hold every option that the contents depend on. Anchors are too many to keep a table for
/// each, so a new one calls `on_anchor`. The options that may take a call beyond a job call `on_form`.
/// Only taps on the host have a `method`.
macro_rules! stencil_options {
    (host_taps, $($hooks:tt)*) => {
        stencil_options!($($hooks)*);

        /// Forces a way to go through the taps.
        #[must_use]
        pub fn method(mut self, method: $crate::Method) -> Self {
            self.stencil.method = method;
            self
        }
    };
    ($(on_anchor: $on_anchor:ident)? $(, on_form: $on_form:ident)?) => {
        /// How the image continues past its edges. The default is [`Reflect101`](crate::Border::Reflect101).
        #[must_use]
        pub fn border(mut self, border: $crate::Border) -> Self {
            self.stencil.border = border;
            self
        }

        /// Which axes form the image. Tensors of rank 3 and up need this.
        #[must_use]
        pub fn layout(mut self, layout: $crate::ImageLayout) -> Self {
            (self.stencil.layout, self.stencil.axis) = (Some(layout), None);
            $(self.$on_form();)?
            self
        }

        /// The `[row, column]` of the tap that lies on the output pixel. The default is
        /// `[height / 2, width / 2]`.
        #[must_use]
        pub fn anchor(mut self, anchor: [usize; 2]) -> Self {
            if self.stencil.anchor.replace(anchor) != Some(anchor) {
                $(self.$on_anchor();)?
            }
            self
        }

        /// Turns the taps by 180° about their anchor, which makes the correlation a true
        /// convolution, as in NPP, OpenVX and SciPy's `convolve`.
        #[must_use]
        pub fn flipped(mut self, flipped: bool) -> Self {
            self.stencil.flipped = flipped;
            self
        }

        /// Keeps every `stride[0]`th row and `stride[1]`th column of the result, from the first. An axis of
        /// `n` pixels gives `n / stride` outputs, rounded up. The default is `[1, 1]`.
        #[must_use]
        pub fn stride(mut self, stride: [usize; 2]) -> Self {
            self.stencil.stride = stride;
            $(self.$on_form();)?
            self
        }

        /// The layout of the output. The default is that of the input. Where they differ, the channels of
        /// the planar one are its third axis from the end.
        #[must_use]
        pub fn output_layout(mut self, layout: $crate::ImageLayout) -> Self {
            self.stencil.output_layout = Some(layout);
            $(self.$on_form();)?
            self
        }

        /// The height and width of the taps.
        pub fn size(&self) -> [usize; 2] {
            self.stencil.size
        }

        /// The shape of the output, for an input of this shape.
        ///
        /// # Errors
        /// [`Shape`](crate::Error::Shape) if the shape is no image in the layout named;
        /// [`Argument`](crate::Error::Argument) if a stride is 0, or the output's layout does not suit.
        pub fn output_shape(&self, input: impl AsRef<[usize]>) -> $crate::Result<Vec<usize>> {
            self.stencil.output_shape(input.as_ref())
        }

        /// The pixels of the output that are written for an input of this shape: all of them, unless the
        /// border is [`Undefined`](crate::Border::Undefined).
        ///
        /// # Errors
        /// As [`output_shape`](Self::output_shape), and [`Argument`](crate::Error::Argument) if the anchor
        /// is outside the taps.
        pub fn valid_region(&self, shape: impl AsRef<[usize]>) -> $crate::Result<$crate::Region> {
            self.stencil.valid_region(shape.as_ref())
        }
    };
}
pub(crate) use stencil_options;
