mod cases;
mod epilogues;
mod huge;
mod problem;
mod properties;
mod refusals;
