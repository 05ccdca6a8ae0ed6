default_velocity_scaling_factor: 0.1
joint_limits:
  slew:
    has_velocity_limits: true
    max_velocity: 1.2
    has_acceleration_limits: false
    max_acceleration: 0
  luff:
    has_position_limits: true
    min_position: -1.0
    max_position: 1.9
    has_velocity_limits: true
    max_velocity: 1.5
    has_acceleration_limits: true
    max_acceleration: 4.0
    has_effort_limits: true
    max_effort: 25.0
