mod cases;
mod properties;
mod refusals;
