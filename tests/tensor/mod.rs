#[cfg(feature = "ndarray-0_17")]
mod arrays;
mod axpby;
mod cast;
mod copy;
mod huge;
#[cfg(feature = "image-0_25")]
mod images;
pub mod layouts;
mod reinterpret;
mod reshape;
mod shapes;
mod shared;
mod views;
