mod copy;
pub mod layouts;
