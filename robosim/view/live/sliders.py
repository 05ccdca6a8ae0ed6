"""The sliders of joints and actuators. None ever shows a clamped number."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import viser

from robosim.description import Actuator
from robosim.model.cables import position_servos, resting_control
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.view.live.panels import Panel, paragraph, set_value
from robosim.view.posing import Knob


class _Slider:
    """It is stretched for a value beyond its marks. `on_move` hears the user's moves only; None disables it."""

    def __init__(
        self,
        gui: viser.GuiApi,
        label: str,
        ends: tuple[float, float],
        hint: str,
        on_move: Callable[[float], None] | None,
    ) -> None:
        (lower, upper), width = ends, ends[1] - ends[0]
        self._ends = lower, upper if width else upper + 1e-4
        self._slider: Any = gui.add_slider(
            label,
            *self._ends,
            step=1e-3 if width > 0.5 else 1e-4,
            initial_value=lower,
            marks=((lower, f"{lower:.3g}"), (upper, f"{upper:.3g}")) if width else (),
            disabled=on_move is None or not width,
            hint=hint,
        )
        self._remark = gui.add_html("")

        @self._slider.on_update
        async def _(event: Any) -> None:
            if event.client is not None and on_move is not None:
                on_move(self._slider.value)

    def show(self, value: float, remark: str = "") -> None:
        value = round(value, 4) if math.isfinite(value) else 0.0
        self._slider.min, self._slider.max = min(self._ends[0], value), max(self._ends[1], value)
        set_value(self._slider, value)
        self._remark.content = paragraph(remark)


class Sliders:
    """A slider for each knob. One that has a target stands at that, with the real value under it."""

    def __init__(self, panel: Panel, knobs: Sequence[Knob], on_turn: Callable[[Knob, float], None] | None) -> None:
        self._sliders = {}
        with panel.joints:
            for knob in knobs:
                hint = f"moves {knob.joint.child}" + ", following another joint" * knob.follows
                on_move = None if on_turn is None or knob.follows else partial(on_turn, knob)
                self._sliders[knob] = _Slider(panel.gui, knob.label, (knob.lower, knob.upper), hint, on_move)

    def show(self, q: Array, targets: Mapping[str, float] | None = None) -> None:
        for knob, slider in self._sliders.items():
            target = (targets or {}).get(knob.joint.name)
            slider.show(knob.read(q)) if target is None else slider.show(
                target, f"is at {round(knob.read(q), 4) + 0.0:.4f}"
            )


class Controls:
    """A slider for each actuator."""

    def __init__(self, panel: Panel, robot: Robot, on_set: Callable[[str, float], None]) -> None:
        self._sliders = {}
        if actuators := [actuator for actuator in robot.actuators if not actuator.is_idle]:
            with panel.joints, panel.gui.add_folder("Actuators"):
                for own in actuators:
                    hint = f"the control of a {own.kind} on {own.joint or own.tendon or own.site or own.link}"
                    ends = _control_range(robot, own)
                    self._sliders[own.name] = _Slider(
                        panel.gui, f"{own.name} ctrl", ends, hint, partial(on_set, own.name)
                    )

    def show(self, controls: Mapping[str, float]) -> None:
        for name, slider in self._sliders.items():
            slider.show(controls.get(name, 0.0))


def _control_range(robot: Robot, actuator: Actuator) -> tuple[float, float]:
    lower, upper = actuator.control_range
    if 0 < upper - lower < 1e5:
        return lower, upper
    if actuator in position_servos(robot):
        middle = float(resting_control(robot, robot.rest_pose, actuator))
        return middle - math.pi, middle + math.pi
    most = max(map(abs, actuator.force_range)) / (abs(actuator.gain[0]) or 1.0)
    return (-most, most) if 0 < most < 1e5 else (-10.0, 10.0)


def joint_targets(robot: Robot, ctrl: Array) -> dict[str, float]:
    """Return where the position servos on single joints want them."""
    servos = (servo for servo in position_servos(robot) if servo.joint and servo.gear[0])
    return {str(s.joint): -(ctrl[s.index] * s.gain[0] + s.bias[0]) / (s.bias[1] * s.gear[0]) for s in servos}
