import re
import resource

import pytest
from helpers import cli, write_study

from cgp_hpc.data.memory import cgroup_limits


@pytest.mark.parametrize(
    ("line", "root", "name", "none"),
    [
        ("0::/slurm/job/step", "", "memory.max", "max"),
        ("4:memory:/slurm/job/step", "memory", "memory.limit_in_bytes", 2**63 - 4096),
    ],
)
def test_the_limit_of_a_group_above_counts(tmp_path, line, root, name, none):
    (tmp_path / "groups").write_text(f"3:cpu:/other\n{line}\n")
    (step := tmp_path / root / "slurm/job/step").mkdir(parents=True)
    (step / name).write_text(f"{none}\n")
    (step.parent / name).write_text("1000\n")
    assert min(cgroup_limits(tmp_path / "groups", tmp_path)) == 1000


def test_a_limit_on_addresses_is_heeded(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))

    options = {"preexec_fn": limit, "cwd": tmp_path}
    large = write_study(tmp_path, algorithm={"nodes": 10**6, "parents": 20})
    assert "`ulimit -v` allows 2.0 GB" in cli(large, status=2, **options).stderr
    cli(write_study(tmp_path, datasets=["cancer"], redundancy=None), **options)


def test_a_study_whose_record_would_not_fit_is_refused_before_it_runs(tmp_path):
    study = write_study(tmp_path, tuning={"repeats": 60_000})
    said = cli(study, env={"SLURM_MEM_PER_NODE": "1000"}, status=2, cwd=tmp_path)
    [planned] = re.findall(r"and ([\d.]+ GB) for rank 0", said.stdout)
    assert f"storing and analysing the runs needs about {planned}" in said.stderr
