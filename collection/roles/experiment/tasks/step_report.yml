---
- name: Read the run
  gpupool.core.run_info:
    request_id: "{{ experiment_request_id }}"
  register: experiment_report

- name: Report the result
  ansible.builtin.assert:
    that:
      - experiment_result.state == 'succeeded'
      - experiment_result.backup is not none
    success_msg: "{{ experiment_report.summary }}"
    fail_msg: "{{ experiment_report.summary }}{{ '' if experiment_result.backup else ' It has no backup.' }}"
