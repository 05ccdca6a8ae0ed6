"""Pure functions of a state, and the ways in for arrays of states."""
