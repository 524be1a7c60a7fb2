"""slurm/sweep.sh under a real one-node Slurm on loopback."""

import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from helpers import BIN, ENV, ROOT, assert_same_results, committed, tool, wait_until, write_study

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=128 RealMemory=200000
PartitionName=p Nodes=ALL Default=YES
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def slurm():
    tool("slurmctld")
    if os.geteuid():
        pytest.skip("starting Slurm needs root")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chmod(folder, 0o755)
        host, ports = socket.gethostname().split(".")[0], (free_port(), free_port())
        configuration = Path(folder, "slurm.conf")
        configuration.write_text(CONFIGURATION.format(host=host, ports=ports, folder=folder))
        env = ENV | {"SLURM_CONF": str(configuration), "CGP_VENV": str(BIN.parent)}

        def call(*words, **extra):
            words = [str(word) for word in words]
            return subprocess.check_output(words, env=env | extra, text=True, cwd=folder).strip()

        call("mungekey", "-c", "-k", f"{folder}/munge.key")
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "log", "seed")]
        quiet = {"env": env, "stderr": subprocess.DEVNULL}
        daemons = [
            subprocess.Popen(["munged", "-F", f"--socket={folder}/munge.sock", *files], **quiet)
        ]
        try:
            wait_until(Path(folder, "munge.sock").exists)
            daemons += [subprocess.Popen([name, "-D"], **quiet) for name in ("slurmctld", "slurmd")]
            wait_until(lambda: call("sinfo", "-h", "-o", "%T") == "idle")
            yield call
            call("scancel", "--partition=p")
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


def submit(slurm, folder, study, *options, **env):
    log = folder / "job.log"
    words = ROOT / "slurm/sweep.sh", study, "--out", folder / "my results; $(x)", "--no-report"
    return slurm("sbatch", "--parsable", "-n", 3, "-o", log, *options, *words, **env), log


def described(slurm, job):
    return slurm("scontrol", "show", "job", job)


def wait_for_end(slurm, job):
    wait_until(lambda: not slurm("squeue", "-h", "-j", job))
    return described(slurm, job)


@pytest.mark.parametrize("launcher", ["", "srun --mpi=pmi2"])
def test_sweep_runs_to_the_end(slurm, tmp_path, reference, launcher):
    job, log = submit(slurm, tmp_path, write_study(tmp_path), CGP_LAUNCHER=launcher)
    assert "JobState=COMPLETED" in wait_for_end(slurm, job), log.read_text()
    assert_same_results(tmp_path / "my results; $(x)", reference)


def test_sweep_asks_for_128_tasks(slurm):
    job = slurm("sbatch", "--parsable", "--hold", ROOT / "slurm/sweep.sh")
    assert "NumTasks=128" in described(slurm, job)


def test_plain_srun_with_the_wrong_mpi_is_refused(slurm, tmp_path):
    job, log = submit(slurm, tmp_path, write_study(tmp_path), CGP_LAUNCHER="srun --mpi=none")
    assert "ExitCode=2:0" in wait_for_end(slurm, job)
    assert log.read_text().count("does not match the MPI library") == 1


def test_the_time_limits_warning_requeues(slurm, tmp_path):
    job, log = submit(slurm, tmp_path, write_study(tmp_path, final={"repeats": 10_000}))
    wait_until(lambda: committed(tmp_path / "my results; $(x)"))
    slurm("scancel", "--batch", "--signal=USR1", job)
    wait_until(lambda: "Restarts=1" in described(slurm, job))
    assert "requeueing" in log.read_text()
    slurm("scancel", job)


def test_a_round_with_no_runs_does_not_requeue(slurm, tmp_path):
    study = write_study(tmp_path, datasets=["abalone"], algorithm={"iterations": 10**9})
    job, log = submit(slurm, tmp_path, study)
    wait_until(lambda: log.exists() and "runs done" in log.read_text())
    slurm("scancel", "--batch", "--signal=USR1", job)
    assert "ExitCode=75:0" in wait_for_end(slurm, job)
    assert "not requeued" in log.read_text()
