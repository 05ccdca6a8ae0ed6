"""USD stages with UsdPhysics, read through usd-core. Only `detection` imports this package, and only for USD."""
