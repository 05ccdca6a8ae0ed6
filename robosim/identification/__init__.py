"""A robot's masses and losses, fitted to its recorded motion."""

from robosim.identification.excitation import ExcitingMotion, exciting_motion
from robosim.identification.fitting import identify
from robosim.identification.results import Fit, Parameter, Prediction

__all__ = ["ExcitingMotion", "Fit", "Parameter", "Prediction", "exciting_motion", "identify"]
