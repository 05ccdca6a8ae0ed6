"""Shapes, their meshes and their mass properties."""

from robosim.geometry.shapes import Mesh, Shape, ShapeKind, Surface

__all__ = ["Mesh", "Shape", "ShapeKind", "Surface"]
