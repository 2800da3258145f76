<!-- A generic seven-joint arm of about 20 kg. It models no real product. -->
<mujoco model="arm7">
  <compiler angle="radian"/>
  <custom>
    <numeric name="tool_kg" data="1"/>
    <numeric name="friction_nm" data="0.3"/>
    <numeric name="viscous_nms" data="0.2"/>
  </custom>
  <default>
    <geom type="capsule" rgba="0.80 0.81 0.82 1" density="900"/>
    <joint armature="0.4" range="-2.96 2.96" actuatorfrcrange="-150 150"/>
    <default class="dark"><geom type="cylinder" rgba="0.30 0.32 0.35 1"/></default>
    <default class="wrist"><joint armature="0.2" actuatorfrcrange="-40 40"/></default>
  </default>
  <worldbody>
    <geom class="dark" fromto="0 0 0 0 0 0.12" size="0.09"/>
    <body name="link1" pos="0 0 0.34">
      <joint name="joint1"/>
      <geom fromto="0 0 -0.18 0 0 -0.03" size="0.065"/>
      <body name="link2">
        <joint name="joint2" axis="0 1 0" range="-2.1 2.1"/>
        <geom class="dark" fromto="0 -0.07 0 0 0.07 0" size="0.07"/>
        <body name="link3" pos="0 0 0.42">
          <joint name="joint3"/>
          <geom fromto="0 0 -0.38 0 0 -0.03" size="0.052"/>
          <body name="link4">
            <joint name="joint4" axis="0 1 0" range="-2.6 2.6"/>
            <geom class="dark" fromto="0 -0.06 0 0 0.06 0" size="0.06"/>
            <body name="link5" pos="0 0 0.42" childclass="wrist">
              <joint name="joint5"/>
              <geom fromto="0 0 -0.38 0 0 -0.03" size="0.042"/>
              <body name="link6">
                <joint name="joint6" axis="0 1 0" range="-2.4 2.4"/>
                <geom class="dark" fromto="0 -0.05 0 0 0.05 0" size="0.048"/>
                <body name="link7" pos="0 0 0.06">
                  <joint name="joint7"/>
                  <geom type="box" pos="0 0 0.005" size="0.022 0.036 0.022"/>
                  <geom type="cylinder" fromto="0 0 0.02 0 0 0.11" size="0.005"/>
                  <site name="tool" pos="0 0 0.11"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <keyframe>
    <key name="home" qpos="0 0.35 0 1.75 0 1.0416 0"/>
  </keyframe>
</mujoco>
