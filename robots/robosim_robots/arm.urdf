<?xml version="1.0"?>
<!-- A six-joint arm with a spherical wrist, 0.83 m of reach and a parallel gripper that opens 8 cm. -->
<robot name="arm">
  <material name="shell"><color rgba="0.88 0.89 0.91 1"/></material>
  <material name="graphite"><color rgba="0.22 0.24 0.28 1"/></material>
  <material name="orange"><color rgba="0.95 0.5 0.13 1"/></material>

  <link name="base">
    <inertial>
      <origin xyz="0 0 0.0391"/>
      <mass value="3.0"/>
      <inertia ixx="0.00641" iyy="0.00641" izz="0.00839" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.09" length="0.02"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.055"/>
      <geometry><cylinder radius="0.065" length="0.07"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.09" length="0.02"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.055"/>
      <geometry><cylinder radius="0.065" length="0.07"/></geometry>
    </collision>
  </link>

  <joint name="shoulder_pan" type="revolute">
    <parent link="base"/>
    <child link="shoulder"/>
    <origin xyz="0 0 0.09"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="80" velocity="3"/>
    <dynamics damping="0.5"/>
  </joint>
  <link name="shoulder">
    <inertial>
      <origin xyz="0 0 0.0727"/>
      <mass value="2.5"/>
      <inertia ixx="0.00604" iyy="0.00516" izz="0.00492" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.045"/>
      <geometry><cylinder radius="0.055" length="0.09"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.09" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.058" length="0.13"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.09" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.046" length="0.142"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.045"/>
      <geometry><cylinder radius="0.055" length="0.09"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.09" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.058" length="0.13"/></geometry>
    </collision>
  </link>

  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.09"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.7" upper="1.7" effort="80" velocity="3"/>
    <dynamics damping="0.5"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.2318"/>
      <mass value="2.4"/>
      <inertia ixx="0.0345" iyy="0.0341" izz="0.00239" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.175"/>
      <geometry><cylinder radius="0.038" length="0.35"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.35" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.047" length="0.11"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.35" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.037" length="0.122"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.175"/>
      <geometry><cylinder radius="0.038" length="0.35"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.35" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.047" length="0.11"/></geometry>
    </collision>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.35"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.8" upper="1.1" effort="50" velocity="3"/>
    <dynamics damping="0.3"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.11 0 0"/>
      <mass value="1.2"/>
      <inertia ixx="0.000614" iyy="0.00515" izz="0.00515" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.11 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.032" length="0.22"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.216 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.034" length="0.012"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0.11 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.032" length="0.22"/></geometry>
    </collision>
  </link>

  <joint name="wrist_roll" type="revolute">
    <parent link="forearm"/>
    <child link="wrist"/>
    <origin xyz="0.22 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-3.1" upper="3.1" effort="15" velocity="4"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0.0771 0 0"/>
      <mass value="0.6"/>
      <inertia ixx="0.000375" iyy="0.000843" izz="0.000923" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.05 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.028" length="0.1"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.1 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.034" length="0.08"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.1 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.026" length="0.09"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0.05 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.028" length="0.1"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.1 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.034" length="0.08"/></geometry>
    </collision>
  </link>

  <!-- The hand points down at rest, a quarter turn away from the wrist's singular pose. -->
  <joint name="wrist_pitch" type="revolute">
    <parent link="wrist"/>
    <child link="flange"/>
    <origin xyz="0.1 0 0" rpy="0 3.141592653589793 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.6" upper="0.5" effort="15" velocity="4"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="flange">
    <inertial>
      <origin xyz="0 0 0.03"/>
      <mass value="0.3"/>
      <inertia ixx="0.000141" iyy="0.000141" izz="0.000101" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.026" length="0.06"/></geometry>
      <material name="shell"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.026" length="0.06"/></geometry>
    </collision>
  </link>

  <joint name="wrist_turn" type="revolute">
    <parent link="flange"/>
    <child link="hand"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="10" velocity="4"/>
    <dynamics damping="0.02"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0.0221"/>
      <mass value="0.4"/>
      <inertia ixx="0.000387" iyy="0.000105" izz="0.000399" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.006"/>
      <geometry><cylinder radius="0.028" length="0.012"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.026"/>
      <geometry><box size="0.04 0.11 0.028"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.006"/>
      <geometry><cylinder radius="0.028" length="0.012"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.026"/>
      <geometry><box size="0.04 0.11 0.028"/></geometry>
    </collision>
  </link>

  <!-- Each finger travels 4 cm from closed. -->
  <joint name="gripper" type="prismatic">
    <parent link="hand"/>
    <child link="left_finger"/>
    <origin xyz="0 0 0.04"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="40" velocity="0.2"/>
    <dynamics damping="2"/>
  </joint>
  <link name="left_finger">
    <inertial>
      <origin xyz="0 0.006 0.036"/>
      <mass value="0.05"/>
      <inertia ixx="2.22e-05" iyy="2.4e-05" izz="3e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0.006 0.036"/>
      <geometry><box size="0.024 0.012 0.072"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0 0.006 0.036"/>
      <geometry><box size="0.024 0.012 0.072"/></geometry>
    </collision>
  </link>

  <joint name="gripper_mirror" type="prismatic">
    <parent link="hand"/>
    <child link="right_finger"/>
    <origin xyz="0 0 0.04"/>
    <axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.04" effort="40" velocity="0.2"/>
    <dynamics damping="2"/>
    <mimic joint="gripper"/>
  </joint>
  <link name="right_finger">
    <inertial>
      <origin xyz="0 -0.006 0.036"/>
      <mass value="0.05"/>
      <inertia ixx="2.22e-05" iyy="2.4e-05" izz="3e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.006 0.036"/>
      <geometry><box size="0.024 0.012 0.072"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0 -0.006 0.036"/>
      <geometry><box size="0.024 0.012 0.072"/></geometry>
    </collision>
  </link>

  <!-- Between the fingertips, 12 mm from their ends. z points out of the hand; the fingers open along y. -->
  <joint name="tool_mount" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0 0 0.1"/>
  </joint>
  <link name="tool">
    <!-- PyBullet would give 1 kg to a link with no inertial element. -->
    <inertial>
      <mass value="0"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
</robot>
