"""Contacts as rows, and the solver that finds their impulses."""
