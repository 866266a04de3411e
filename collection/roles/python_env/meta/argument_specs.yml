---
argument_specs:
  main:
    short_description: Install the packages that are missing, and register the environment as python_env_result
    description:
      - Installs by the server's profile, through M(gpupool.core.python_env). When nothing is missing, no installer
        starts.
    examples: |
      - name: Install what the project lacks
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.python_env
            vars:
              python_env_requirements: [digits/requirements.txt]
    options:
      python_env_packages:
        description: A list of requirements.
        type: raw
        default: []
      python_env_requirements:
        description: C(requirements.txt) or C(pyproject.toml) files on the controller.
        type: list
        elements: str
        default: []
      python_env_extras:
        description: Optional dependency groups of the C(pyproject.toml).
        type: list
        elements: str
        default: []
      python_env_conda_packages:
        description: A list of conda specs.
        type: raw
        default: []
      python_env_installer:
        description: What installs Python packages.
        type: str
        choices: [auto, pip, uv]
        default: auto
      python_env_on_conflict:
        description: What to do when an installed package would have to change.
        type: str
        choices: [fail, replace, isolate]
        default: fail
      python_env_name:
        description: A named environment.
        type: str
      python_env_claim:
        description: A run's claim, to be kept alive while this installs.
        type: str
      python_env_src:
        description: The source folder on the controller, for requirements that are local paths.
        type: str
      python_env_remote_src:
        description: Its copy on the host; that of the workspace role unless given.
        type: str
