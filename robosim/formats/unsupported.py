"""One warning for each feature that a model uses and robosim does not simulate."""

from robosim.description import codes
from robosim.diagnostics import Finding, Source

LEFT_OUT = "the robot moves as if they were not there"


class Unsupported:
    """Collects the uses of such features."""

    def __init__(self) -> None:
        self._uses: dict[str, tuple[Source, str, str, int]] = {}

    def add(self, feature: str, source: Source, hint: str = LEFT_OUT, subject: str = "") -> None:
        """Note one use of a feature, which is named in the plural. `subject` says where, if a line does not."""
        source, hint, subject, count = self._uses.get(feature, (source, hint, subject, 0))
        self._uses[feature] = source, hint, subject, count + 1

    def findings(self) -> list[Finding]:
        """Return the warnings, each at the first use."""
        findings = []
        for feature, (source, hint, subject, count) in self._uses.items():
            message = f"{feature} are not simulated" + f" ({count} of them)" * (count > 1)
            findings.append(codes.NOT_SIMULATED.at(source, f"{subject}: {message}" if subject else message, hint))
        return findings
