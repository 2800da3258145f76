<!-- PUMA 560, first three joints, wrist locked at zero. The tool point is the wrist centre.
     Kinematics and inertia: Armstrong, Khatib and Burdick (1986), as tabulated in Corke's Robotics Toolbox.
     Torque limits and shapes are our own choice. Armature is rotor inertia times gear ratio squared. -->
<mujoco model="puma560">
  <compiler angle="degree" inertiafromgeom="false"/>
  <custom>
    <numeric name="tool_kg" data="5"/>
    <numeric name="friction_nm" data="0.8"/>
    <numeric name="viscous_nms" data="0.5"/>
  </custom>
  <default>
    <geom rgba="0.80 0.81 0.82 1"/>
    <default class="dark"><geom rgba="0.30 0.32 0.35 1"/></default>
  </default>
  <worldbody>
    <geom type="cylinder" fromto="0 0 -0.66 0 0 -0.63" size="0.2" class="dark"/>
    <geom type="cylinder" fromto="0 0 -0.63 0 0 -0.1" size="0.08"/>
    <body name="link1">
      <!-- The source has only Izz. Mass on the axis, Ixx and Iyy do not affect the dynamics. -->
      <inertial pos="0 0 0" mass="1" diaginertia="0.35 0.35 0.35"/>
      <joint name="waist" armature="1.140763604" actuatorfrcrange="-100 100"/>
      <geom type="cylinder" fromto="0 0 -0.1 0 0 -0.06" size="0.088" class="dark"/>
      <geom type="cylinder" fromto="0 -0.1 0 0 0.19 0" size="0.082"/>
      <body name="link2" pos="0 0.2435 0" euler="-90 0 0">
        <inertial pos="0.068 0.006 -0.016" mass="17.4" diaginertia="0.13 0.524 0.539"/>
        <joint name="shoulder" armature="4.754246358" actuatorfrcrange="-180 180"/>
        <geom type="cylinder" fromto="0 0 -0.054 0 0 0.04" size="0.095" class="dark"/>
        <geom type="box" pos="0.15 0 -0.008" size="0.28 0.058 0.042"/>
        <geom type="cylinder" fromto="0.4318 0 -0.058 0.4318 0 0.038" size="0.064" class="dark"/>
        <body name="link3" pos="0.4318 0 -0.0934">
          <inertial pos="0 -0.070 0.014" mass="4.8" diaginertia="0.066 0.0125 0.066"/>
          <joint name="elbow" armature="0.862425631" actuatorfrcrange="-90 90"/>
          <geom type="box" pos="-0.012 -0.09 0" size="0.042 0.16 0.033"/>
          <geom type="cylinder" fromto="-0.0203 -0.25 0 -0.0203 -0.33 0" size="0.026" class="dark"/>
          <geom type="cylinder" fromto="-0.0203 -0.33 0 -0.0203 -0.4331 0" size="0.005"/>
          <body name="link4" pos="-0.0203 -0.4331 0" euler="90 0 0">
            <inertial pos="0 0 -0.019" mass="0.82" diaginertia="1.8e-3 1.8e-3 1.3e-3"/>
            <site name="tool"/>
            <body name="link5" euler="-90 0 0">
              <inertial pos="0 0 0" mass="0.34" diaginertia="3e-4 3e-4 4e-4"/>
              <body name="link6" euler="90 0 0">
                <inertial pos="0 0 0.032" mass="0.09" diaginertia="1.5e-4 1.5e-4 4e-5"/>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <keyframe>
    <key name="home" qpos="-0.27 -0.95 3.4"/>
  </keyframe>
</mujoco>
