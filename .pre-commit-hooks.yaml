# A changed fragment or YAML file can break the robot that includes it, so the hook looks at the
# whole repository (or at the folders in `args`) and not at the changed files alone.
- id: robosim-validate
  name: robosim validate
  description: Find wrong limits, inertia and structure in URDF, xacro and MJCF files.
  entry: robosim validate
  language: python
  files: (?i)\.(urdf|xacro|mjcf|xml|ya?ml|toml|stl|obj|dae|glb)$
  pass_filenames: false
