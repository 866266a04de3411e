"""Stand-ins for AWX and Semaphore. Each reads its exported files, and launches Ansible as its source does.

Ansible, ansible-runner, ssh-agent and the hosts are real. A job gets a new HOME, a copy of the project and the
collection from the exported tarball, but no container.
"""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import jinja2
import yaml

from tests.user import PROGRAMS


class Loader(yaml.SafeLoader):
    pass


Loader.add_constructor("!unsafe", Loader.construct_scalar)


@dataclass
class Job:
    ok: bool
    output: str
    artifacts: dict


class Console:
    def __init__(self, project, key):
        self.project, self.key = project, key
        self.scratch = project.parent
        self.launched = set()
        self.base = {
            "PATH": f"{PROGRAMS}{os.pathsep}/usr/bin:/bin",
            "LC_ALL": "C.UTF-8",
            "LOGNAME": "runner",
            "ANSIBLE_NOCOLOR": "true",
            "ANSIBLE_COLLECTIONS_PATH": str(self.scratch / "installed"),
            "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
        }
        install = ["ansible-galaxy", "collection", "install", "--offline", "-r", "collections/requirements.yml"]
        done = self.execute(install, self.new_job(), {})
        assert done.returncode == 0, done.stdout

    def new_job(self):
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        shutil.copytree(self.project, folder / "project")
        for name in ("home", "env", "inventory"):
            (folder / name).mkdir()
        return folder

    def execute(self, argv, folder, env):
        return subprocess.run(
            argv,
            cwd=folder / "project",
            env=self.base | {"HOME": str(folder / "home")} | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )

    def play(self, folder, playbook, arguments, env):
        shutil.copy(self.key, folder / "env" / "ssh_key")  # ansible-runner loads it into an agent of its own.
        (folder / "env" / "cmdline").write_text(shlex.join(arguments))
        (folder / "env" / "settings").write_text("pexpect_timeout: 0.1")
        done = self.execute(["ansible-runner", "run", str(folder), "-p", playbook, "--ident", "job"], folder, env)
        events = (json.loads(path.read_text()) for path in folder.glob("artifacts/job/job_events/*.json"))
        stats = [event["event_data"] for event in events if event["event"] == "playbook_on_stats"]
        assert not list((folder / "home").glob(".local/share/gpupool/[mb]*")), "a memory or backup in a job's HOME"
        shutil.rmtree(folder)
        return Job(done.returncode == 0, done.stdout, stats[0].get("artifact_data", {}) if stats else {})

    def launch(self, name, /, by="grace", ok=True, **answers):
        """Answers are named without their role. Those not given are sent as blanks."""
        self.launched.add(f"gpupool {name}")
        job = self.run_template(f"gpupool {name}", by, answers)
        assert job.ok == ok, job.output
        return job.output


def fill(blanks, answers):
    def variable(name):
        return min((each for each in blanks if each.endswith(f"_{name}")), key=len)

    return blanks | {variable(name): answer for name, answer in answers.items()}


class Awx(Console):
    def __init__(self, project, key):
        super().__init__(project, key)
        self.tasks = yaml.load((project / "configure_awx.yml").read_text(), Loader)[0]["tasks"]
        self.templates = {each["name"]: each for each in self.objects("job_template")}
        self.inputs = self.objects("credential")[0]["inputs"]
        if "memory_key" in self.inputs:
            self.inputs["memory_key"] = key.read_text()
        self.hosts = None

    def objects(self, module):
        return [task[f"awx.awx.{module}"] for task in self.tasks if f"awx.awx.{module}" in task]

    def inject(self, folder):
        if self.inputs is None:
            return {}
        injectors = self.objects("credential_type")[0]["injectors"]
        file = folder / "env" / "credential"
        names = {name: value for name, value in self.inputs.items() if value} | {"tower": {"filename": file}}
        file.touch(0o600)
        file.write_text(jinja2.Template(injectors["file"]["template"]).render(names))
        return {name: jinja2.Template(text).render(names) for name, text in injectors["env"].items()}

    def update_inventory(self):
        """With the source's one credential, and so without an agent."""
        folder = self.new_job()
        source, output = self.objects("inventory_source")[0]["source_path"], folder / "output.json"
        done = self.execute(
            ["ansible-inventory", "--list", "--export", "-i", source, "--output", str(output)],
            folder,
            self.inject(folder) | {"ANSIBLE_INVENTORY_UNPARSED_FAILED": "True"},
        )
        if done.returncode == 0:
            self.hosts = output.read_text()
        return done

    def run_template(self, name, by, answers):
        return self.run_job(name, by, self.survey(self.templates[name], answers))

    def survey(self, template, answers):
        items = template.get("survey_spec", {}).get("spec", [])
        return fill({item["variable"]: item["default"] for item in items}, answers)

    def run_job(self, name, by, variables):
        template, folder = self.templates[name], self.new_job()
        stored = self.hosts if template["inventory"] == "gpupool" else json.dumps({"_meta": {"hostvars": {}}})
        script = folder / "inventory" / "hosts"
        script.write_text(f"#!/bin/sh\nprintf %s {shlex.quote(stored)}\n")
        script.chmod(0o700)
        variables = variables | ({"awx_user_name": by} if by else {"awx_schedule_name": name})
        lines = [f"{key}: !unsafe {json.dumps(value, ensure_ascii=False)}\n" for key, value in variables.items()]
        (folder / "env" / "extravars").write_text("".join(lines) + "awx_job_id: 7\n")
        return self.play(folder, template["playbook"], ["-u", "root"], self.inject(folder))

    def launch_workflow(self, by="grace", **answers):
        """Whether AWX would call it successful, and the jobs of the nodes that ran."""
        variables = self.survey(self.objects("workflow_job_template")[0], answers)
        nodes = {node["identifier"]: node for node in self.objects("workflow_job_template_node")}
        jobs, name = {}, "start"
        while name:
            node = nodes[name]
            self.launched.add(node["unified_job_template"])
            jobs[name] = job = self.run_job(node["unified_job_template"], by, variables)
            variables = job.artifacts | variables
            [name] = node.get("always_nodes") or node.get("success_nodes" if job.ok else "failure_nodes") or [None]
        return job.ok, jobs


class Semaphore(Console):
    def __init__(self, project, key):
        super().__init__(project, key)
        self.backup = json.loads((project / "semaphore-project.json").read_text())
        self.templates = {each["name"]: each for each in self.backup["templates"]}
        self.environment = json.loads(self.backup["environments"][0]["env"])

    def run_template(self, name, by, answers):
        template = self.templates[name]
        variables = fill({each["name"]: "" for each in template["survey_vars"]}, answers)
        variables["semaphore_vars"] = {"task_details": {"id": 7, "username": by or "", "message": "{{ undefined }}"}}
        arguments = ["-i", self.backup["inventories"][0]["inventory"], "--extra-vars", json.dumps(variables)]
        folder = self.new_job()
        (folder / "inventory").rmdir()
        return self.play(folder, template["playbook"], arguments, self.environment)
