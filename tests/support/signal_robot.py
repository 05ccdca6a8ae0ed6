"""A red ball on a blue post, with names that a careless page would run."""

from xml.sax.saxutils import quoteattr

LINK = "</script><script>alert(1)</script>"
JOINT = "<img src=x onerror=alert(2)>{alert(3)}$x_$"


def signal_urdf(color="1 0 0 1"):
    return f"""<robot name={quoteattr(LINK)}>
      <link name="post"><visual><origin xyz="0 0 0.5"/><geometry><box size="0.1 0.1 1"/></geometry>
        <material name="blue"><color rgba="0 0 1 1"/></material></visual></link>
      <link name={quoteattr(LINK)}>
        <inertial><origin xyz="0.5 0 0"/><mass value="1"/>
          <inertia ixx="0.01" iyy="0.01" izz="0.03" ixy="0" ixz="0" iyz="0"/></inertial>
        <visual><origin xyz="0.5 0 0"/><geometry><sphere radius="0.12"/></geometry>
          <material name="ball"><color rgba="{color}"/></material></visual></link>
      <joint name={quoteattr(JOINT)} type="revolute"><parent link="post"/><child link={quoteattr(LINK)}/>
        <origin xyz="0 -0.2 1"/><axis xyz="0 1 0"/><limit lower="-1" upper="1.5" effort="20" velocity="3"/>
        <dynamics damping="1"/></joint>
    </robot>"""
