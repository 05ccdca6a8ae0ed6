"""The soft constraint model, which is MuJoCo's.

Each row resists the speed by which it misses that of a spring and damper, with an impulse of `weight` times that
speed, brought within its bounds or its friction cone. The change of velocity x is then the minimum of a strictly
convex cost, whose gradient is M x − h f − Jᵀ λ. `newton` finds it.
"""
