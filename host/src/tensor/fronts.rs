//! What every pair of public tensor types has. Each pair is two fronts of one raw type: one with its
//! element type in its name, and one that knows it at run time.

/// Both have a field `raw`, and the typed one a marker `element`.
macro_rules! fronts {
    ($typed:ident, $erased:ident $(<$life:lifetime, $any:lifetime>)?: $raw:ty) => {
        impl<$($life,)? T: $crate::Element> $typed<$($life,)? T> {
            /// `raw` holds elements of type `T`, owned or borrowed as this type requires.
            pub(crate) fn from_raw(raw: $raw) -> Self {
                debug_assert_eq!(raw.element, T::TYPE);
                Self { raw, element: std::marker::PhantomData }
            }

            /// The device that holds the elements.
            pub fn device(&self) -> &$($life)? $crate::Device {
                self.raw.device()
            }
        }

        impl<$($life)?> $erased<$($life)?> {
            /// `raw` is owned or borrowed as this type requires.
            pub(crate) fn from_raw(raw: $raw) -> Self {
                Self { raw }
            }

            /// The type of the elements.
            pub fn element_type(&self) -> $crate::ElementType {
                self.raw.element
            }

            /// The device that holds the elements.
            pub fn device(&self) -> &$($life)? $crate::Device {
                self.raw.device()
            }
        }

        impl<$($life,)? T: $crate::Element> From<$typed<$($life,)? T>> for $erased<$($life)?> {
            fn from(typed: $typed<$($life,)? T>) -> Self {
                Self::from_raw(typed.raw)
            }
        }

        fronts!(@each $typed [T: $crate::Element] $typed<$($any,)? T>);
        fronts!(@each $erased [] $erased<$($any)?>);
        fronts!(@into_typed $typed, $erased $(<$life>)?);
    };
    (@each $name:ident [$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> std::ops::Deref for $type {
            type Target = $crate::Layout;

            fn deref(&self) -> &$crate::Layout {
                self.raw.layout.queries()
            }
        }

        impl<$($generics)*> std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}<{}>({:?})", stringify!($name), self.raw.element, self.raw.layout)
            }
        }
    };
    (@into_typed $typed:ident, $erased:ident<$life:lifetime>) => {
        impl<$life> $erased<$life> {
            /// The same borrow, with its type known at compile time. `From` converts the other way.
            ///
            /// # Errors
            /// [`Type`](crate::Error::Type) if the elements are not of type `T`.
            pub fn into_typed<T: $crate::Element>(self) -> $crate::Result<$typed<$life, T>> {
                $crate::element::check_type("into_typed", "self", self.raw.element, &[T::TYPE])?;
                Ok($typed::from_raw(self.raw))
            }
        }
    };
    (@into_typed $typed:ident, $erased:ident) => {
        impl $erased {
            /// The same tensor, with its type known at compile time. `From` converts the other way.
            /// Neither copies anything.
            ///
            /// # Errors
            /// [`Type`](crate::Error::Type), with the tensor, if the elements are not of type `T`.
            pub fn into_typed<T: $crate::Element>(
                self,
            ) -> Result<$typed<T>, $crate::ConversionError<Self>> {
                let got = self.raw.element;
                match $crate::element::check_type("into_typed", "self", got, &[T::TYPE]) {
                    Ok(()) => Ok($typed::from_raw(self.raw)),
                    Err(error) => Err($crate::ConversionError::new(error, self)),
                }
            }
        }
    };
}
pub(super) use fronts;

/// Lets a reference to either of a pair stand for a view, or for a span, in an operation.
macro_rules! lends {
    ([$($mut:tt)?] $typed:ident, $erased:ident $(<$any:lifetime>)?
        => $method:ident: $borrow:ident, $erased_borrow:ident) => {
        impl<'a, T: $crate::Element> From<&'a $($mut)? $typed<$($any,)? T>> for $borrow<'a, T> {
            fn from(tensor: &'a $($mut)? $typed<$($any,)? T>) -> Self {
                tensor.$method()
            }
        }

        impl<'a, T: $crate::Element> From<&'a $($mut)? $typed<$($any,)? T>> for $erased_borrow<'a> {
            fn from(tensor: &'a $($mut)? $typed<$($any,)? T>) -> Self {
                tensor.$method().into()
            }
        }

        impl<'a> From<&'a $($mut)? $erased<$($any)?>> for $erased_borrow<'a> {
            fn from(tensor: &'a $($mut)? $erased<$($any)?>) -> Self {
                tensor.$method()
            }
        }
    };
}
pub(super) use lends;
