"""A throw-away Slurm cluster on this machine. It needs root.

Each node has its own host name, address, processes, /dev/shm and temporary folder, and all other
files are shared. The nodes' network reaches nothing else, and everything dies with this process.
"""

import os
import re
import signal
import subprocess
import time
from contextlib import suppress

import psutil
from helpers import BIN, ENV, ROOT, wait_until

NODES = "n1", "n2", "n3"
ADDRESSES = {name: f"10.0.0.{place}" for place, name in enumerate([*NODES, "login"], 1)}
NAMESPACES = "--net", "--uts", "--ipc", "--mount", "--pid"
LAUNCHERS = {
    "Open MPI": {},  # the system's, which slurm/sweep.sh prefers to the venv's
    "MPICH": {"CGP_LAUNCHER": f"{BIN}/mpirun"},
    "Open MPI, srun": {"CGP_LAUNCHER": "srun --mpi=pmix"},
    "MPICH, srun": {"CGP_LAUNCHER": "srun --mpi=pmi2"},
}
CONFIGURATION = """
ClusterName=test
SlurmctldHost=login
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}
SlurmctldPidFile={folder}/local/slurmctld.pid
SlurmdPidFile={folder}/local/slurmd.pid
SlurmdSpoolDir={folder}/local
TmpFS={folder}/local
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1000
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
{settings}
KillWait=10
ReturnToService=2
NodeName=n[1-3] CPUs=64 RealMemory=200000
PartitionName=all Nodes=ALL Default=YES
"""


def has_committed(log):
    text = log.read_text(errors="replace") if log.exists() else ""
    return len(set(re.findall(r"\S+ of \S+ runs done", text))) > 1


class Cluster:
    def __init__(self, folder, settings="", pause=0.3):
        self.folder, self._pause, self._inits, self._started = folder, pause, {}, []
        (folder / "local").mkdir(parents=True)
        hosts = {"localhost": "127.0.0.1"} | ADDRESSES
        (folder / "hosts").write_text("".join(f"{at} {name}\n" for name, at in hosts.items()))
        configuration = folder / "slurm.conf"
        configuration.write_text(CONFIGURATION.format(folder=folder, settings=settings))
        self.env = ENV | {
            "SLURM_CONF": str(configuration),
            "TMPDIR": str(folder / "local"),
            "CGP_VENV": str(BIN.parent),
            "OMPI_MCA_hwloc_base_binding_policy": "none",  # the nodes claim cores that they lack
        }

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in self._inits:
            self.kill(name)
        for process in self._started:
            process.kill()
            process.wait()

    def _start(self):
        for name in ("login", *NODES):
            self._boot(name)
        self._shell("login", "ip link add switch up type bridge")
        self._shell("login", f"ip address add {ADDRESSES['login']}/24 dev switch")
        for name in NODES:
            cable = "name", name, "netns", self._inits["login"].pid, "type", "veth"
            other_end = "peer", "name", "eth0", "netns", self._inits[name].pid
            login = "nsenter", "--net", "--target", self._inits["login"].pid
            subprocess.run(map(str, (*login, "ip", "link", "add", *cable, *other_end)), check=True)
            self._shell("login", f"ip link set {name} master switch up")
            self._shell(name, f"ip address add {ADDRESSES[name]}/24 dev eth0; ip link set eth0 up")
        self("mungekey", "--create", "--keyfile", self.folder / "munge.key")
        files = [f"--{name}-file={self.folder}/munge.{name}" for name in ("key", "pid", "seed")]
        self._daemon("login", "munged", "-F", "-f", f"--socket={self.folder}/munge.socket", *files)
        wait_until((self.folder / "munge.socket").exists)
        self._daemon("login", "slurmctld", "-D")
        for name in NODES:
            self._daemon(name, "slurmd", "-D")
        self.wait_until(lambda: self("sinfo", "-h", "-o", "%T", check=False) == "idle")

    def _boot(self, name):
        """The node's first process reaps orphans, and ends when our end of its input closes."""
        line = "unshare", *NAMESPACES, "--mount-proc", "--kill-child", "bash", "-c", "echo; read"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self._started.append(unshare := subprocess.Popen(line, **pipes))
        assert unshare.stdout.readline(), unshare.stderr.read()
        [self._inits[name]] = psutil.Process(unshare.pid).children()
        self._shell(
            name,
            f"hostname {name}; ip link set lo up; mount --bind hosts /etc/hosts;"
            "mount -t tmpfs shm /dev/shm; mount -t tmpfs local local",
        )

    def _entering(self, node, words):
        enter = "nsenter", *NAMESPACES, "--target", self._inits[node].pid
        return [str(word) for word in (*enter, "env", "-C", self.folder, *words)]

    def _shell(self, node, script):
        self("sh", "-ec", script, node=node)

    def _daemon(self, node, *words):
        with (self.folder / f"{node}.log").open("a") as log:
            self.start(*words, node=node, stderr=log)

    def start(self, *words, node="login", env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "env": self.env | (env or {})} | options
        self._started.append(subprocess.Popen(self._entering(node, words), **options))
        return self._started[-1]

    def __call__(self, *words, check=True, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = self.start(*words, **pipes, **options)
        out, err = process.communicate(timeout=200)
        assert not (check and process.returncode), f"{words}: {out}{err}"
        return out.strip()

    def wait_until(self, condition, timeout=300):
        """Asking Slurm costs more than looking at a file."""
        return wait_until(lambda: condition() or time.sleep(self._pause), timeout)

    def sweep(self, log, options, *words, **env):
        """Submit slurm/sweep.sh, and return the job's id."""
        script = ROOT / "slurm/sweep.sh"
        return self("sbatch", "--parsable", "-o", log, *options.split(), script, *words, env=env)

    def job(self, job):
        fields = self("scontrol", "--oneliner", "show", "job", job).split()
        return dict(field.split("=", 1) for field in fields if "=" in field)

    def wait_for_end(self, job):
        self.wait_until(lambda: not self("squeue", "-h", "-j", job))
        return self.job(job)

    def processes(self, node):
        """Any of them may end while it is looked at."""
        found, namespace = [], None
        with suppress(OSError):
            namespace = os.readlink(f"/proc/{self._inits[node].pid}/ns/pid")
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.readlink(f"/proc/{pid}/ns/pid") == namespace:
                    found.append(psutil.Process(pid))
        return found

    def ranks(self):
        """The process of each rank, by its number."""
        found = {}
        for process in (process for node in NODES for process in self.processes(node)):
            with suppress(psutil.Error):
                words, env = process.cmdline(), process.environ()
                if words[1:3] == ["-m", "cgp_hpc"] and "python" in words[0]:
                    names = "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"
                    found[next(int(env[name]) for name in names if name in env)] = process
        return found

    def kill(self, node):
        with suppress(psutil.NoSuchProcess):
            self._inits[node].kill()

    def freeze(self, node):
        for process in self.processes(node):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGSTOP)

    def cut_off(self, node):
        self._shell("login", f"ip link set {node} nomaster")
