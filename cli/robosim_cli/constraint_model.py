"""Which constraint model holds and what decided it, for people and for programs."""

from robosim import Robot
from robosim.model.core import description_of


def model_in_words(robot: Robot, model: str) -> str:
    """Return the `model` in force, with the line that decided it."""
    source = description_of(robot).options.constraint_model_source
    place = str(source) if source.file else f"line {source.line}" if source.line else ""
    if model != robot.constraint_model:
        return f"{model}, as asked; the file's is {robot.constraint_model}" + (f", by {place}" if place else "")
    return f"{model}, by {place}" if place else model + ", since the file states no softness" * (model == "rigid")


def model_record(robot: Robot, model: str) -> dict[str, object]:
    """Return the entries for JSON. There is no source if no line of the file decided."""
    source = description_of(robot).options.constraint_model_source
    is_stated = any(source) and model == robot.constraint_model
    return {"constraint_model": model, "constraint_model_source": source._asdict() if is_stated else None}
