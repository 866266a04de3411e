---
- name: Work under the claim
  block:
    - name: Set up
      ansible.builtin.import_tasks: set_up.yml
      when: not experiment_run.launched

    - name: Run
      ansible.builtin.import_role:
        name: gpupool.core.job
        rolespec_validate: false
      vars:
        job_request_id: "{{ experiment_run.id }}"
        job_command: "{{ experiment_run.command }}"
        job_claim: "{{ none if experiment_run.launched else experiment_claim }}"
        job_allow_failure: true
        job_env: "{{ experiment_env }}"
        job_variables: "{{ experiment_variables }}"
        job_detach: "{{ experiment_detach }}"
        job_follow: "{{ experiment_follow }}"

    - name: Back up
      ansible.builtin.import_role:
        name: gpupool.core.backup
        rolespec_validate: false
      vars:
        backup_run: "{{ experiment_run.id }}"
        backup_scope: "{{ experiment_backup_scope }}"
        # A new run has these on record; one that is picked up may be given others.
        backup_to: "{{ experiment_backup_to if experiment_run.launched else none }}"
        backup_dest: "{{ experiment_backup_dest if experiment_run.launched else none }}"
      when: job_result.state | default('running') != 'running'

  always:
    # A job that still runs keeps its GPUs; its lease ends with it.
    - name: Release
      ansible.builtin.import_role:
        name: gpupool.core.release
        rolespec_validate: false
      vars:
        release_claim: "{{ experiment_claim }}"
      when: job_result.state | default(job_started.state) | default('pending') != 'running'
