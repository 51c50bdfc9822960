mod cases;
mod epilogues;
mod huge;
mod plans;
mod problem;
mod properties;
mod refusals;
