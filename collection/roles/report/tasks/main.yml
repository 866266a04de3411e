---
- name: Read the history
  gpupool.core.report_info:
    since: "{{ report_since | string }}"
    until: "{{ report_until | string }}"
    servers: "{{ report_servers }}"
    holders: "{{ report_holders }}"
    by: "{{ report_by }}"
    format: "{{ report_dest | split('.') | last | lower }}"
  register: report_result

- name: Write the report
  ansible.builtin.copy:
    content: "{{ report_result.content }}"
    dest: "{{ report_dest }}"
    mode: "{{ report_mode }}"
  when: report_dest | length > 0

- name: Get the metrics
  gpupool.core.metrics_info:
  register: report_metrics
  when: report_metrics_dest | length > 0

- name: Write the metrics
  ansible.builtin.copy:
    content: "{{ report_metrics.content }}"
    dest: "{{ report_metrics_dest }}"
    mode: "{{ report_mode }}"
  when: report_metrics_dest | length > 0
