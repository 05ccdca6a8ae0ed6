"""Cycles, couplings, limits and drives as equations and rows, and their solvers."""
