<?xml version="1.0"?>
<!-- A parallel gripper that opens 8 cm. Like most vendors' files, it is fixed to a link named world. -->
<robot name="gripper">
  <material name="steel"><color rgba="0.45 0.48 0.52 1"/></material>
  <material name="rubber"><color rgba="0.95 0.5 0.13 1"/></material>
  <link name="world"/>
  <joint name="world_joint" type="fixed"><parent link="world"/><child link="palm"/></joint>
  <link name="palm">
    <inertial><origin xyz="0 0 0.015"/><mass value="0.3"/><inertia ixx="3e-4" iyy="6e-5" izz="3e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.015"/><geometry><box size="0.036 0.104 0.03"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0 0 0.015"/><geometry><box size="0.036 0.104 0.03"/></geometry></collision>
  </link>
  <joint name="opening" type="prismatic">
    <parent link="palm"/><child link="left_pad"/><origin xyz="0 0.005 0.065"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="40" velocity="0.2"/><dynamics damping="2"/>
  </joint>
  <link name="left_pad">
    <inertial><mass value="0.04"/><inertia ixx="1.7e-5" iyy="1.8e-5" izz="2e-6" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><box size="0.022 0.01 0.07"/></geometry><material name="rubber"/></visual>
    <collision><geometry><box size="0.022 0.01 0.07"/></geometry></collision>
  </link>
  <joint name="opening_mirror" type="prismatic">
    <parent link="palm"/><child link="right_pad"/><origin xyz="0 -0.005 0.065"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.04" effort="40" velocity="0.2"/><dynamics damping="2"/><mimic joint="opening"/>
  </joint>
  <link name="right_pad">
    <inertial><mass value="0.04"/><inertia ixx="1.7e-5" iyy="1.8e-5" izz="2e-6" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><box size="0.022 0.01 0.07"/></geometry><material name="rubber"/></visual>
    <collision><geometry><box size="0.022 0.01 0.07"/></geometry></collision>
  </link>
  <joint name="tcp_joint" type="fixed"><parent link="palm"/><child link="tcp"/><origin xyz="0 0 0.088"/></joint>
  <link name="tcp"/>
</robot>
