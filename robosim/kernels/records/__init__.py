"""The memory that stages share."""

# The first release's pickles of a batch look for these here.
from robosim.kernels.records.mechanism import Actuator, Dof, Law, Mechanism  # noqa: F401
