<!-- A delta robot: three motors move a platform that parallelogram arms keep level. -->
<mujoco model="delta">
  <option timestep="0.001"/>
  <default>
    <!-- The parts touch the ground and loose objects, but not each other. -->
    <geom conaffinity="0"/>
    <motor ctrlrange="-10 10"/>
    <default class="motor">
      <joint axis="0 1 0" range="-40 75" damping="0.1" armature="0.005"/>
      <geom type="cylinder" size="0.035 0.04" zaxis="0 1 0" mass="0.8" rgba="0.88 0.89 0.91 1"/>
    </default>
    <default class="arm">
      <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.014" mass="0.2" rgba="0.95 0.5 0.13 1"/>
    </default>
    <default class="crossbar">
      <geom type="capsule" fromto="0.2 -0.04 0 0.2 0.04 0" size="0.01" mass="0.04" rgba="0.22 0.24 0.28 1"/>
    </default>
    <!-- A rod hangs on two hinges where a real one has a ball, so that it cannot spin about its own length. -->
    <default class="rod">
      <joint axis="0 1 0"/>
      <geom type="capsule" fromto="0 0 0 -0.3 0 -0.4" size="0.005" mass="0.04" rgba="0.62 0.66 0.72 1"/>
      <default class="sway">
        <joint axis="0.8 0 -0.6"/>
      </default>
    </default>
  </default>
  <worldbody>
    <body name="base" pos="0 0 0.7">
      <geom type="cylinder" pos="0 0 0.045" size="0.19 0.01" mass="3" rgba="0.22 0.24 0.28 1"/>
      <geom class="motor" pos="0.15 0 0" zaxis="0 1 0"/>
      <geom class="motor" pos="-0.075 0.12990381056766578 0" zaxis="-0.866025 -0.5 0"/>
      <geom class="motor" pos="-0.075 -0.12990381056766578 0" zaxis="0.866025 -0.5 0"/>
      <body name="arm1" pos="0.15 0 0">
        <joint name="motor1" class="motor"/>
        <geom class="arm"/>
        <geom class="crossbar"/>
        <body name="rod1a" pos="0.2 -0.04 0" childclass="rod">
          <joint name="rod1a_swing"/>
          <joint name="rod1a_sway" class="sway"/>
          <geom/>
          <body name="platform" pos="-0.35 0.04 -0.4" childclass="main">
            <joint name="platform_ball" type="ball" pos="0.05 -0.04 0"/>
            <geom type="cylinder" size="0.068 0.007" mass="0.25" rgba="0.16 0.47 0.76 1"/>
          </body>
        </body>
        <body name="rod1b" pos="0.2 0.04 0" childclass="rod">
          <joint name="rod1b_swing"/>
          <joint name="rod1b_sway" class="sway"/>
          <geom/>
        </body>
      </body>
      <body name="arm2" pos="-0.075 0.12990381056766578 0" euler="0 0 120">
        <joint name="motor2" class="motor"/>
        <geom class="arm"/>
        <geom class="crossbar"/>
        <body name="rod2a" pos="0.2 -0.04 0" childclass="rod">
          <joint name="rod2a_swing"/>
          <joint name="rod2a_sway" class="sway"/>
          <geom/>
        </body>
        <body name="rod2b" pos="0.2 0.04 0" childclass="rod">
          <joint name="rod2b_swing"/>
          <joint name="rod2b_sway" class="sway"/>
          <geom/>
        </body>
      </body>
      <body name="arm3" pos="-0.075 -0.12990381056766578 0" euler="0 0 240">
        <joint name="motor3" class="motor"/>
        <geom class="arm"/>
        <geom class="crossbar"/>
        <body name="rod3a" pos="0.2 -0.04 0" childclass="rod">
          <joint name="rod3a_swing"/>
          <joint name="rod3a_sway" class="sway"/>
          <geom/>
        </body>
        <body name="rod3b" pos="0.2 0.04 0" childclass="rod">
          <joint name="rod3b_swing"/>
          <joint name="rod3b_sway" class="sway"/>
          <geom/>
        </body>
      </body>
    </body>
  </worldbody>
  <equality>
    <connect name="rod1b_ball" body1="rod1b" body2="platform" anchor="-0.3 0 -0.4"/>
    <connect name="rod2a_ball" body1="rod2a" body2="platform" anchor="-0.3 0 -0.4"/>
    <connect name="rod2b_ball" body1="rod2b" body2="platform" anchor="-0.3 0 -0.4"/>
    <connect name="rod3a_ball" body1="rod3a" body2="platform" anchor="-0.3 0 -0.4"/>
    <connect name="rod3b_ball" body1="rod3b" body2="platform" anchor="-0.3 0 -0.4"/>
  </equality>
  <actuator>
    <motor name="motor1" joint="motor1"/>
    <motor name="motor2" joint="motor2"/>
    <motor name="motor3" joint="motor3"/>
  </actuator>
</mujoco>
