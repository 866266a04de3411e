"""A host whose logs hold only the logins that a test makes."""

import subprocess


def host_with_empty_logs(lab, user):
    host = lab.host("box", gpus=0, own_system=True, accounts={"alice": None})
    # Its /var is an overlay, which starts with whatever logs this machine has.
    host.run("cd /var/log && rm -rf auth.log* secure* wtmp* journal ../lib/wtmpdb && : >wtmp")
    user.enrol(host)
    return host


def log_in(host):
    ssh, *rest = host.ssh_command("alice")
    subprocess.run([ssh, "-tt", *rest, "true"], input=b"", capture_output=True, check=True)
