<!-- A 12 kg four-legged robot with twelve position servos. At zero control it stands on z = 0. -->
<mujoco model="quadruped">
  <compiler angle="radian"/>
  <option timestep="0.001" integrator="implicitfast"/>
  <default>
    <position kp="150" kv="3" forcerange="-30 30" inheritrange="1"/>
    <default class="robot">
      <joint axis="0 1 0" damping="0.05" armature="0.01"/>
      <!-- The parts touch the ground and loose objects, but not each other. -->
      <geom conaffinity="0"/>
      <default class="hip">
        <joint axis="1 0 0" range="-0.7 0.7"/>
        <geom type="cylinder" size="0.042 0.025" zaxis="0 1 0" mass="0.6" rgba="0.22 0.24 0.28 1"/>
      </default>
      <default class="thigh">
        <joint range="-1.6 1.6"/>
        <geom type="capsule" fromto="0 0 0 -0.12 0 -0.16" size="0.022" mass="0.65" rgba="0.88 0.89 0.91 1"/>
      </default>
      <default class="shank">
        <joint range="-1.3 1.1"/>
        <geom type="capsule" fromto="0 0 0 0.114 0 -0.152" size="0.012" mass="0.16" rgba="0.22 0.24 0.28 1"/>
      </default>
      <default class="foot">
        <geom type="sphere" size="0.02" mass="0.04" rgba="0.95 0.5 0.13 1"/>
      </default>
    </default>
  </default>
  <worldbody>
    <body name="trunk" pos="0 0 0.34" childclass="robot">
      <freejoint name="root"/>
      <geom type="box" size="0.23 0.075 0.05" mass="6.2" rgba="0.95 0.5 0.13 1"/>
      <geom type="box" pos="0.23 0 0.012" size="0.008 0.055 0.018" mass="0" contype="0" rgba="0.22 0.24 0.28 1"/>
      <site name="imu"/>
      <body name="front_left_hip" pos="0.18 0.06 0">
        <joint name="front_left_roll" class="hip"/>
        <geom class="hip" pos="0 0.03 0"/>
        <body name="front_left_thigh" pos="0 0.07 0">
          <joint name="front_left_pitch" class="thigh"/>
          <geom class="thigh"/>
          <body name="front_left_shank" pos="-0.12 0 -0.16">
            <joint name="front_left_knee" class="shank"/>
            <geom class="shank"/>
            <body name="front_left_foot" pos="0.12 0 -0.16">
              <geom class="foot"/>
            </body>
          </body>
        </body>
      </body>
      <body name="front_right_hip" pos="0.18 -0.06 0">
        <joint name="front_right_roll" class="hip"/>
        <geom class="hip" pos="0 -0.03 0"/>
        <body name="front_right_thigh" pos="0 -0.07 0">
          <joint name="front_right_pitch" class="thigh"/>
          <geom class="thigh"/>
          <body name="front_right_shank" pos="-0.12 0 -0.16">
            <joint name="front_right_knee" class="shank"/>
            <geom class="shank"/>
            <body name="front_right_foot" pos="0.12 0 -0.16">
              <geom class="foot"/>
            </body>
          </body>
        </body>
      </body>
      <body name="rear_left_hip" pos="-0.18 0.06 0">
        <joint name="rear_left_roll" class="hip"/>
        <geom class="hip" pos="0 0.03 0"/>
        <body name="rear_left_thigh" pos="0 0.07 0">
          <joint name="rear_left_pitch" class="thigh"/>
          <geom class="thigh"/>
          <body name="rear_left_shank" pos="-0.12 0 -0.16">
            <joint name="rear_left_knee" class="shank"/>
            <geom class="shank"/>
            <body name="rear_left_foot" pos="0.12 0 -0.16">
              <geom class="foot"/>
            </body>
          </body>
        </body>
      </body>
      <body name="rear_right_hip" pos="-0.18 -0.06 0">
        <joint name="rear_right_roll" class="hip"/>
        <geom class="hip" pos="0 -0.03 0"/>
        <body name="rear_right_thigh" pos="0 -0.07 0">
          <joint name="rear_right_pitch" class="thigh"/>
          <geom class="thigh"/>
          <body name="rear_right_shank" pos="-0.12 0 -0.16">
            <joint name="rear_right_knee" class="shank"/>
            <geom class="shank"/>
            <body name="rear_right_foot" pos="0.12 0 -0.16">
              <geom class="foot"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="front_left_roll" joint="front_left_roll"/>
    <position name="front_left_pitch" joint="front_left_pitch"/>
    <position name="front_left_knee" joint="front_left_knee"/>
    <position name="front_right_roll" joint="front_right_roll"/>
    <position name="front_right_pitch" joint="front_right_pitch"/>
    <position name="front_right_knee" joint="front_right_knee"/>
    <position name="rear_left_roll" joint="rear_left_roll"/>
    <position name="rear_left_pitch" joint="rear_left_pitch"/>
    <position name="rear_left_knee" joint="rear_left_knee"/>
    <position name="rear_right_roll" joint="rear_right_roll"/>
    <position name="rear_right_pitch" joint="rear_right_pitch"/>
    <position name="rear_right_knee" joint="rear_right_knee"/>
  </actuator>
</mujoco>
