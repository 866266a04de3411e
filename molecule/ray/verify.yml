---
- name: Verify the cluster
  hosts: head
  gather_facts: false
  tasks:
    - name: Describe it
      gpupool.core.ray_cluster_info:
      register: found

    - name: Ask Ray itself for its nodes
      ansible.builtin.uri:
        url: "{{ found.clusters[0].dashboard }}/api/v0/nodes"
        headers:
          Authorization: Bearer {{ lookup('ansible.builtin.file', found.clusters[0].token_file) }}
      register: listed

    - name: Two are alive, each with the one GPU of its claim
      vars:
        nodes: "{{ listed.json.data.result.result }}"
      ansible.builtin.assert:
        that:
          - nodes | map(attribute='state') == ['ALIVE', 'ALIVE']
          - nodes | map(attribute='resources_total.GPU') == [1, 1]
          - found.clusters[0].nodes | map(attribute='gpu_uuids') | sort == lab.claims.values() | map(attribute='gpus') | sort

    - name: Take it down
      ansible.builtin.import_role:
        name: gpupool.core.ray
      vars:
        ray_state: absent

    - name: Its dashboard is closed
      ansible.builtin.wait_for:
        port: "{{ found.clusters[0].dashboard | urlsplit('port') }}"
        state: stopped
        timeout: 30
