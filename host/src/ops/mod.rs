//! The operations. Each validates its arguments, plans, and launches.

mod copy;
