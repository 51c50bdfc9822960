mod cases;
mod huge;
mod properties;
mod refusals;
