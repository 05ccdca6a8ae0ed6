"""Pure functions of a configuration: kinematics, the equations of motion, and assembly."""
