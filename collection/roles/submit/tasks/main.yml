---
- name: Work once for the play # noqa: run-once[task]
  run_once: true
  block:
    - name: Send the job
      ansible.builtin.include_tasks: "{{ 'resubmit.yml' if submit_previous else 'submit.yml' }}"

    - name: Wait for the job
      gpupool.core.job:
        request_id: "{{ submit_sent.id }}"
        follow: "{{ submit_follow }}"
        wait_for: "{{ submit_wait_for }}"
        allow_failure: true
      when: submit_wait | bool and submit_sent is not skipped
      register: submit_ended

    - name: Keep the result
      ansible.builtin.set_fact:
        submit_result: "{{ submit_sent if submit_ended is skipped else submit_ended }}"

    - name: Diagnose the job
      gpupool.core.job_diagnosis_info:
        request_id: "{{ submit_result.id }}"
      when: submit_result.state | default('pending') in ['failed', 'lost', 'cancelled']
      register: submit_diagnosis

    - name: Report the result
      ansible.builtin.assert:
        that: submit_diagnosis is skipped or submit_allow_failure | bool
        success_msg: "{{ submit_diagnosis.summary | default(submit_result.summary) | default('Not submitted yet') }}"
        fail_msg: >-
          {{ submit_diagnosis.summary | default('') }}

          To run it again, set submit_previous={{ submit_result.id | default('') }} and a new submit_request_id.
