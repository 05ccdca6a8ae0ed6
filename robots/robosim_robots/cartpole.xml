<!-- A pole on a cart, upright at hinge = 0, with a motor on the slider. -->
<mujoco model="cartpole">
  <option timestep="0.001"/>
  <default>
    <!-- The parts touch the ground and loose objects, but not each other. -->
    <geom conaffinity="0"/>
  </default>
  <worldbody>
    <geom name="rail" type="capsule" fromto="-2.2 0 0.8 2.2 0 0.8" size="0.015" contype="0" rgba="0.22 0.24 0.28 1"/>
    <body name="cart" pos="0 0 0.8">
      <joint name="slider" type="slide" axis="1 0 0" range="-2 2" damping="0.05"/>
      <geom type="box" size="0.12 0.06 0.05" mass="1" rgba="0.16 0.47 0.76 1"/>
      <body name="pole" pos="0 -0.08 0">
        <joint name="hinge" axis="0 1 0" damping="0.001"/>
        <geom type="capsule" fromto="0 0 0 0 0 0.6" size="0.015" mass="0.15" rgba="0.95 0.5 0.13 1"/>
        <site name="tip" pos="0 0 0.6"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="slider" joint="slider" ctrlrange="-20 20"/>
  </actuator>
</mujoco>
