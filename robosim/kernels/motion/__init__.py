"""How a mechanism moves under forces, drives and its own constraints."""
