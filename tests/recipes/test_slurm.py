"""recipe.sbatch under a real Slurm with two nodes. These take many minutes: run them as root with `pytest -m slow`.

They need Debian's slurmctld, slurmd, slurm-client, munge and iproute2. The cluster has namespaces of its own, so its
only network is its own loopback, and all its processes end with it.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import toy_wmt
from commands import PLUGIN

pytestmark = pytest.mark.slow

NODES = ["127.0.0.1", "127.0.0.2"]  # fairseq and torchrun take a node's name for its address
SYSTEM = "bbf_f8w"  # which compresses on every node, and trains no compressor
NAMESPACES = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=20
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool.%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
SlurmctldLogFile={folder}/controller.log
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
SlurmdParameters=config_overrides
MailProg=/bin/true
MinJobAge=3600
KillWait=5
NodeName={0} NodeHostname=localhost NodeAddr=127.0.0.1 Port=7001 CPUs=2 RealMemory=4000
NodeName={1} NodeHostname=localhost NodeAddr=127.0.0.1 Port=7002 CPUs=2 RealMemory=4000
PartitionName=all Nodes=ALL Default=YES
"""
DAEMONS = """\
ip link set lo up
ip address add 127.0.1.1/8 dev lo  # without a second address, getaddrinfo's AI_ADDRCONFIG finds no IPv4
mungekey --create --keyfile "$PWD/munge.key"
munged --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" --pid-file "$PWD/munge.pid" \
    --log-file "$PWD/munge.log" --seed-file "$PWD/munge.seed"
slurmctld
for node; do slurmd -N "$node"; done
echo started
cat; exit  # when pytest ends, however that happens
"""


def wait_for(condition, seconds=600):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.1)
    return found


class Cluster:
    def __init__(self, folder, holder, environment):
        self.folder, self.environment = folder, environment
        self.first_process = Path(f"/proc/{holder}/task/{holder}/children").read_text().strip()

    def run(self, *command, cwd=PLUGIN.parent, **more):
        inside = ["nsenter", "--target", self.first_process, "--net", "--pid", *map(str, command)]
        return subprocess.check_output(inside, text=True, cwd=cwd, env=self.environment | more).strip()

    def submit(self, *arguments, **options):
        script, output = PLUGIN.parent / "scripts/slurm/recipe.sbatch", self.folder / "%j.out"
        sbatch = ["sbatch", "--parsable", "--nodes", 2, "--time", 60, "--output", output]
        return self.run(*sbatch, script, *arguments, **options)

    def output(self, job):
        return path.read_text() if (path := self.folder / f"{job}.out").exists() else ""

    def field(self, job, name):
        return re.search(rf"\b{name}=(\S+)", self.run("scontrol", "show", "job", job))[1]

    def state_after(self, job, *states):
        while (state := self.field(job, "JobState")) in states:
            time.sleep(1)
        return state

    def finish(self, job):
        return self.state_after(job, "PENDING", "RUNNING", "COMPLETING")

    def rank_on(self, node):
        """The process of this cluster that trains on `node`: the one that has torch.distributed's threads."""
        ours, found = Path(f"/proc/{self.first_process}/ns/pid").readlink(), []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (
                    (process / "ns/pid").readlink() == ours
                    and f"SLURMD_NODENAME={node}".encode() in (process / "environ").read_bytes().split(b"\0")
                    and any("gloo" in name.read_text() for name in process.glob("task/*/comm"))
                ):
                    found.append(int(process.name))
        (rank,) = found
        return rank


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    tools = ["slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter"]
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"no Slurm to start: {', '.join(missing)} not on PATH")
    if subprocess.run([*NAMESPACES, "true"]).returncode:
        pytest.skip("a Slurm of our own needs root, and the right to make namespaces")
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "slurm.conf").write_text(CONFIGURATION.format(*NODES, folder=folder))
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SBATCH"))} | {
        "SLURM_CONF": str(folder / "slurm.conf"),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "GPUS": "0",
        "CUDA_VISIBLE_DEVICES": "",
        "OMP_NUM_THREADS": "1",
        "GLOO_SOCKET_IFNAME": "lo",
    }
    command = [*NAMESPACES, "bash", "-ec", DAEMONS, "daemons", *NODES]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as holder:
        assert holder.stdout.readline() == "started\n"
        started = Cluster(folder, holder.pid, environment)
        wait_for(lambda: started.run("sinfo", "--noheader", "--format", "%D %T") == "2 idle", 60)
        yield started


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    data = toy_wmt.write_loose(toy_wmt.draw(folder / "drawn"), folder / "data")
    return ["wmt14_en_de", "--data", data, "--profile", toy_wmt.write_profile(folder / "tiny.sh"), "--systems", SYSTEM]


@pytest.fixture(scope="module")
def unbroken(cluster, recipe, tmp_path_factory):
    job = cluster.submit(*recipe, "--work", work := tmp_path_factory.mktemp("unbroken"))
    assert cluster.finish(job) == "COMPLETED", cluster.output(job)
    for step in ("preflight", f"checkpoints/{SYSTEM}"):
        assert "training on 2 devices" in (work / f"logs/{step}.log").read_text()
    return toy_wmt.outcome(work, SYSTEM)


@pytest.mark.parametrize("launcher", ["fairseq", "torchrun"])
def test_a_killed_rank_and_a_requeue_change_no_output(cluster, recipe, unbroken, tmp_path, launcher):
    profile = toy_wmt.write_profile(tmp_path / "loaders.sh", "LOADERS=1\n")  # which the GPU profiles use too
    job = cluster.submit(*recipe, "--profile", profile, "--work", tmp_path, LAUNCHER=launcher)
    log = tmp_path / f"logs/checkpoints/{SYSTEM}.log"

    def signal_a_rank(update, node, number):
        def is_saved():
            assert "error:" not in cluster.output(job), cluster.output(job)
            return log.exists() and re.search(f"Saved checkpoint .* @ {update} updates", log.read_text())

        wait_for(is_saved)
        os.kill(cluster.rank_on(node), number)

    signal_a_rank(60, NODES[1], signal.SIGKILL)  # within an epoch; update 160 ends one
    signal_a_rank(160, NODES[0], signal.SIGSTOP)  # the training stands still until the job's time is nearly up
    minutes = sum(int(n) * unit for n, unit in zip(cluster.field(job, "RunTime").split(":"), (60, 1), strict=False))
    cluster.run("scontrol", "update", f"JobId={job}", f"TimeLimit={minutes + 2}")
    assert cluster.state_after(job, "RUNNING", "COMPLETING") == "PENDING", cluster.output(job)
    cluster.run("scontrol", "update", f"JobId={job}", "TimeLimit=60")

    assert cluster.finish(job) == "COMPLETED", cluster.output(job)
    assert cluster.field(job, "Restarts") == "1" and "restart 1 of 3" in cluster.output(job)
    assert log.read_text().count("Loaded checkpoint") >= 2
    assert ("env://" in log.read_text()) == (launcher == "torchrun")
    assert toy_wmt.outcome(tmp_path, SYSTEM) == unbroken


def test_ranks_that_cannot_meet_fail_in_the_preflight(cluster, recipe, tmp_path):
    """The second node never starts its rank."""
    (timeout := tmp_path / "timeout").write_text(
        f'#!/bin/sh\n[ $SLURMD_NODENAME != {NODES[1]} ] || sleep 999\nexec {shutil.which("timeout")} "$@"\n'
    )
    timeout.chmod(0o755)
    path = f"{tmp_path}:{cluster.environment['PATH']}"
    job = cluster.submit(*recipe, "--work", tmp_path / "work", PATH=path, PREFLIGHT_SECONDS="30")
    assert cluster.finish(job) == "FAILED"
    assert re.search("(?s)timeout: sending signal.*making preflight failed.*PREFLIGHT_SECONDS", cluster.output(job))
    assert "restart" not in cluster.output(job) and not (tmp_path / "work/text").exists()


def submit_steps(cluster, folder, steps):
    """A recipe of these steps, in a checkout of its own."""
    (recipe := folder / "examples/own").mkdir(parents=True)
    (recipe / "systems.txt").touch()
    (recipe / "run.sh").write_text(
        f'DEFAULT_SYSTEMS=none\nsource "{PLUGIN.parent}/scripts/lib.sh"\n'
        f'choose_systems() {{ :; }}\nstart_recipe "$@"\n{steps}\n'
    )
    return cluster.submit("own", "--work", folder / "work", cwd=folder)


def test_a_job_gets_all_the_memory_of_its_nodes(cluster, tmp_path):
    job = submit_steps(cluster, tmp_path, "")
    assert cluster.finish(job) == "COMPLETED"
    assert "mem=8000M" in cluster.run("squeue", "--states", "all", "--jobs", job, "--Format", "tres-alloc:99")


def test_a_real_fault_ends_the_job(cluster, tmp_path):
    job = submit_steps(cluster, tmp_path, "fail() { on_each_node false; }; step output fail")
    assert (cluster.finish(job), cluster.field(job, "Restarts")) == ("FAILED", "0")
    assert re.search("restart 3 of 3\nfailed\n(?s:.*)making output failed", cluster.output(job))


def test_a_job_that_saves_nothing_is_not_queued_for_ever(cluster, tmp_path):
    steps = 'make() { run touch "$1"; }; step "made/$((${SLURM_RESTART_COUNT:-0} > 0))" make\n'
    steps += 'echo "run ${SLURM_RESTART_COUNT:-0}"; [[ $DRY_RUN ]] || run sleep 999'
    job = submit_steps(cluster, tmp_path, steps)  # which finishes a step in each of its first two runs
    for run in range(3):
        wait_for(lambda run=run: f"run {run}" in cluster.output(job), 200)
        cluster.run("scancel", "--batch", "--signal", "USR1", job)
    wait_for(lambda: "has saved nothing" in cluster.output(job), 60)
    assert (cluster.field(job, "JobState"), cluster.field(job, "Restarts")) == ("RUNNING", "2")
    cluster.run("scancel", job)
    assert cluster.finish(job) == "CANCELLED"
