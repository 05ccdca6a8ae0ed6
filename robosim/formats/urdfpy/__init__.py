"""The objects of urdfpy, and of urchin, its maintained fork with the same classes."""
