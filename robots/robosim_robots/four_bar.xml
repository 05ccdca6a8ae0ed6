<!-- A crank-rocker linkage: one loop, one degree of freedom, and a motor on the crank. -->
<mujoco model="four_bar">
  <option timestep="0.001"/>
  <default>
    <joint axis="0 1 0"/>
    <!-- The bars touch the ground and loose objects, but not each other. -->
    <geom type="capsule" size="0.01" conaffinity="0"/>
    <default class="pin">
      <geom type="cylinder" size="0.014 0.024" zaxis="0 1 0" mass="0" contype="0" rgba="0.88 0.89 0.91 1"/>
    </default>
  </default>
  <worldbody>
    <body name="frame" pos="0 0 0.2">
      <geom type="box" pos="0.17 0.035 0" size="0.21 0.012 0.025" mass="1" rgba="0.22 0.24 0.28 1"/>
      <geom type="box" pos="0.17 0.035 -0.11" size="0.03 0.012 0.09" mass="0.5" rgba="0.22 0.24 0.28 1"/>
      <body name="crank">
        <joint name="crank"/>
        <geom fromto="0 0 0 0.06 0 0.08" mass="0.1" rgba="0.95 0.5 0.13 1"/>
        <geom class="pin"/>
        <body name="coupler" pos="0.06 0 0.08">
          <joint name="coupler"/>
          <geom fromto="0 -0.02 0 0.28 -0.02 0.16" mass="0.3" rgba="0.16 0.47 0.76 1"/>
          <geom class="pin" pos="0 -0.01 0"/>
          <geom class="pin" pos="0.28 -0.01 0.16"/>
        </body>
      </body>
      <body name="rocker" pos="0.34 0 0">
        <joint name="rocker"/>
        <geom fromto="0 0 0 0 0 0.24" mass="0.2" rgba="0.2 0.64 0.5 1"/>
        <geom class="pin"/>
      </body>
    </body>
  </worldbody>
  <equality>
    <!-- Two points on one line make a hinge. -->
    <connect name="pin" body1="rocker" body2="coupler" anchor="0 -0.02 0.24"/>
    <connect name="pin_far_end" body1="rocker" body2="coupler" anchor="0 0.02 0.24"/>
  </equality>
  <actuator>
    <motor name="crank" joint="crank" ctrlrange="-2 2"/>
  </actuator>
</mujoco>
