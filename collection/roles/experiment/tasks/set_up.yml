---
- name: Set up the workspace
  ansible.builtin.import_role:
    name: gpupool.core.workspace
    rolespec_validate: false
  vars:
    workspace_name: "{{ experiment_run.name }}"
    workspace_claim: "{{ experiment_claim }}"
    workspace_src: "{{ experiment_src }}"
    workspace_exclude: "{{ experiment_exclude }}"
    workspace_datasets: "{{ experiment_datasets }}"
    workspace_resume_from: "{{ experiment_resume_from }}"
    workspace_models: "{{ experiment_models }}"

- name: Set up the environment
  ansible.builtin.import_role:
    name: gpupool.core.python_env
    rolespec_validate: false
  vars:
    python_env_claim: "{{ experiment_claim }}"
    python_env_name: "{{ experiment_environment }}"
    python_env_src: "{{ experiment_src }}"
    python_env_packages: "{{ experiment_packages }}"
    python_env_requirements: "{{ experiment_requirements }}"
    python_env_extras: "{{ experiment_extras }}"
    python_env_conda_packages: "{{ experiment_conda_packages }}"
    python_env_installer: "{{ experiment_installer }}"
    python_env_on_conflict: "{{ experiment_on_conflict }}"
