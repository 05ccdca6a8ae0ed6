# A changed fragment, YAML file or mesh can break a robot that did not change, so the hook looks at the whole
# repository (or at the folders in `args`). It always runs, since pre-commit tells no hook of a deleted file.
- id: robosim-validate
  name: robosim validate
  description: Find wrong limits, inertia and structure in URDF, xacro, MJCF and SDFormat files.
  entry: robosim validate
  language: python
  always_run: true
  pass_filenames: false
