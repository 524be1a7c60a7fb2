#!/bin/bash
# Run a study under Slurm, and requeue until it is done.
#
#   sbatch --account=A --partition=P slurm/sweep.sh [STUDY] [OPTIONS]
#   sbatch --array=1-5 slurm/sweep.sh paper --set seed=%a --out results/seed-%a
#
# docs/cluster.md covers sbatch's options, a site's own MPI and srun.
#SBATCH --job-name=cgp_hpc
#SBATCH --ntasks=128
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

# Load the site's modules here, such as: module load python openmpi

job=$SLURM_JOB_ID
if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
    job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID  # one task's own id names the whole array
    set -- "${@//%a/$SLURM_ARRAY_TASK_ID}"
fi

# Slurm runs a copy of this file, so the checkout is found from the path that was submitted.
script=$(scontrol show job "$job" | sed -n 's/^ *Command=\(.*\.sh\)\( .*\)\{0,1\}$/\1/p')
python=$(command -v python)
for venv in "${CGP_VENV:-}" "${VIRTUAL_ENV:-}" "$PWD/.venv" "${script%/*}/../.venv"; do
    # A mistake in CGP_VENV must not lead to another version.
    if [ -n "$venv" ] && [[ -x $venv/bin/python || -n ${CGP_VENV:-} ]]; then
        python=$(realpath -ms "$venv/bin/python")
        break
    fi
done
if ! "$python" -c 'import cgp_hpc, mpi4py' 2>/dev/null; then
    echo "sweep.sh: cgp_hpc is not installed in ${python:-any venv}." \
        "Activate its venv before sbatch, or set CGP_VENV." >&2
    exit 2
fi

# The mpich wheel that `make smoke` installs is for machines with no MPI, so it comes last.
bin=${python%/*}
wheel=$(compgen -G "$bin/../lib/python*/site-packages/mpich-*.dist-info")
if [ -n "$wheel" ]; then
    IFS=: read -r -a folders <<<"$PATH"
    PATH=$(for one in "${folders[@]}"; do [ "$one" -ef "$bin" ] || printf '%s:' "$one"; done)$bin
else
    PATH=$bin:$PATH
fi

tasks=${SLURM_NTASKS:-1}
read -r -a launch <<<"${CGP_LAUNCHER:-mpiexec -n $tasks}"
if [ -z "${CGP_LAUNCHER:-}" ] && [ "$tasks" = 1 ]; then
    launch=(env)  # one task uses all its cores, as on a laptop
fi
if ! starter=$(command -v "${launch[0]}"); then
    echo "sweep.sh: there is no ${launch[0]}. Load the site's MPI module, or set CGP_LAUNCHER." >&2
    exit 2
fi
if [[ $starter == */mpirun && -x ${starter%/*}/mpiexec ]]; then
    launch[0]=${starter%/*}/mpiexec  # Intel's mpirun is a wrapper, which a signal would kill
fi
if [ -n "$wheel" ] && [ -z "${MPI4PY_LIBMPI:-}" ]; then
    # mpi4py loads the first library in these folders. An empty entry stands for the system's,
    # which is usually an Open MPI without PMI-2.
    [[ ${starter##*/} == mpi* ]] || starter=$(PATH=${PATH%:*} command -v mpiexec)
    export MPI4PY_LIBMPI=${starter:+${starter%/*/*}/lib:${starter%/*/*}/lib64:}
    MPI4PY_LIBMPI+=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}
    [[ ${launch[*]} == *pmi2* ]] || MPI4PY_LIBMPI+=:
    MPI4PY_LIBMPI+=$bin/../lib
fi
export SLURM_KILL_BAD_EXIT=${SLURM_KILL_BAD_EXIT:-1}

messages=$(mktemp) || exit 1
trap 'rm -f "$messages"' EXIT
exec 3> >(trap '' TERM USR1; exec tee -a "$messages" >&2)
copier=$!
"${launch[@]}" "$python" -m cgp_hpc "$@" 2>&3 &
launcher=$!
exec 3>&-

# USR1 warns of the time limit. TERM comes from scancel or preemption, so it never requeues. Both go
# on as USR1, the one signal that every launcher forwards without killing the ranks.
signal='' deadline=''
give() { if [ -z "$deadline" ] || ((SECONDS + $1 < deadline)); then deadline=$((SECONDS + $1)); fi; }
stop() { signal=$1; give 90; kill -USR1 "$launcher" 2>/dev/null; }
trap 'stop USR1' USR1
trap 'stop TERM' TERM

# A launcher may wait for ever for a lost node, so once the ranks have ended it gets a deadline.
while kill -0 "$launcher" 2>/dev/null; do
    grep -q 'Rank [0-9]* ends with status' "$messages" && give 15
    if [ -n "$deadline" ] && ((SECONDS >= deadline)); then
        echo "sweep.sh: ${launch[0]} does not end, so it is killed." >&2
        kill -KILL "$launcher"
        break
    fi
    sleep 0.5 &
    wait $!  # returns early on a signal
done
wait "$launcher" 2>/dev/null
status=$?
timeout 3 tail --pid="$copier" -s 0.1 -f /dev/null

# Once ranks are lost, a launcher's status says little.
said=$(sed -n 's/.*Rank 0 ends with status \([0-9]*\).*/\1/p' "$messages" | tail -n 1)
# When a rank dies, a launcher may stop the others with TERM, and then reports the death.
if [ -z "$signal" ] && [ "$said" = 75 ]; then
    if [ "$status" != 75 ] || grep -q 'No answer from rank' "$messages"; then said=69; fi
fi
status=${said:-$status}
if [ "$signal" = TERM ] || [ "$status" = 0 ]; then
    exit "$status"
elif [ "$signal" = USR1 ] && [ "${said:-75}" = 75 ]; then
    cause='at the time limit' remedy=' Raise --time.'
elif [ "${said:-69}" = 69 ] && [ "$status" != 2 ]; then
    cause='after losing a rank' remedy=''
else
    exit "$status"
fi

if [ "$(grep -ao '[0-9,]* of [0-9,]* runs done' "$messages" | uniq | wc -l)" -lt 2 ]; then
    echo "sweep.sh: ended $cause. This round committed no run, so it is not requeued.$remedy" >&2
elif [ "$(squeue -h -j "$job" -o %T)" = RUNNING ]; then  # a requeue would revive a cancelled job
    echo "sweep.sh: requeueing $cause."
    rm -f "$messages"
    scontrol requeue "$job"
fi
exit "$status"
