#!/bin/bash
# Run a study under Slurm, and requeue at the time limit until it is done.
#
#   sbatch --account=A --partition=P slurm/sweep.sh [STUDY] [OPTIONS]
#
# sbatch's options override the lines below. docs/cluster.md covers a site's own MPI and srun.
#SBATCH --job-name=cgp_hpc
#SBATCH --ntasks=128
#SBATCH --time=01:00:00
#SBATCH --mem-per-cpu=1G
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

# Load the site's modules here, such as: module load python openmpi

# Slurm runs a copy of this file, so the checkout is found from the path that was submitted.
script=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=\(.*\.sh\)\( .*\)\{0,1\}$/\1/p')
for venv in "${CGP_VENV:-}" "${VIRTUAL_ENV:-}" "$PWD/.venv" "${script%/*}/../.venv"; do
    if [ -n "$venv" ] && [ -x "$venv/bin/python" ]; then
        export PATH="$venv/bin:$PATH"
        break
    fi
done
if ! python -c 'import cgp_hpc, mpi4py' 2>/dev/null; then
    echo "sweep.sh: cgp_hpc is not installed in $(command -v python || echo 'any venv')." \
        "Activate its venv before sbatch, or set CGP_VENV." >&2
    exit 2
fi
read -r -a launch <<<"${CGP_LAUNCHER:-mpirun -n $SLURM_NTASKS}"

messages=$(mktemp) || exit 1
trap 'rm -f "$messages"' EXIT
exec 3> >(trap '' TERM; exec tee -a "$messages" >&2)
copier=$!
"${launch[@]}" python -m cgp_hpc "$@" 2>&3 &
launcher=$!
exec 3>&-

# USR1 warns of the time limit. TERM comes from scancel or preemption, so it never requeues. Both go
# on as USR1, the one signal that every launcher forwards without killing the ranks.
warned=false
trap 'warned=true; kill -USR1 "$launcher" 2>/dev/null' USR1
trap 'warned=false; kill -USR1 "$launcher" 2>/dev/null' TERM
while kill -0 "$launcher" 2>/dev/null; do
    wait "$launcher"  # returns early on a signal
done
wait "$launcher"
status=$?
wait "$copier"

if $warned && [ "$status" = 75 ]; then
    if grep -q '^Stopped after committing [1-9]' "$messages"; then
        echo "sweep.sh: requeueing at the time limit."
        rm -f "$messages"
        scontrol requeue "$SLURM_JOB_ID"
    else
        echo "sweep.sh: this round committed no run, so it is not requeued. Raise --time." >&2
    fi
fi
exit "$status"
