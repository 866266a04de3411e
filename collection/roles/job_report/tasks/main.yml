---
- name: Look at the jobs # noqa: run-once[task]
  gpupool.core.job_info:
    request_id: "{{ job_report_id }}"
    tail: "{{ job_report_lines if job_report_id else none }}"
    last: "{{ none if job_report_id else job_report_last }}"
  run_once: true
  register: job_report_result

- name: Show the job # noqa: run-once[task]
  ansible.builtin.debug:
    msg:
      job: "{{ job_report_result.summary }}"
      stdout: "{{ job_report_result.stdout.splitlines() }}"
      stderr: "{{ job_report_result.stderr.splitlines() }}"
  run_once: true
  when: job_report_result.job is defined

- name: List the jobs # noqa: run-once[task]
  ansible.builtin.debug:
    msg: >-
      {% for job in job_report_result.jobs %}{{ job.id }} {{ job.state }}: {{ job.name }}, by {{ job.agent }}
      {{- ' on ' ~ job.server if job.server else '' }}. {% else %}There are no jobs{% endfor %}
  run_once: true
  when: job_report_result.jobs is defined
